"""ERC-20: the calls and events that Mangrove uses."""

from mangrove.chains.evm.abi import view

ETH = "ETH"
"""Stands where a token's address would, for the chain's own coin."""

APPROVE = "approve(address,uint256)"
TRANSFER = "transfer(address,uint256)"
ALLOWANCE = view("allowance", ["address", "address"], ["uint256"])
BALANCE_OF = view("balanceOf", ["address"], ["uint256"])
DECIMALS = view("decimals", [], ["uint256"])

TRANSFERRED = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"
WRAPPED = "0xe1fffcc4923d04b559f4d29a8bfc6cda04eb5b0d3c460751c2402c5c5cc9109c"
UNWRAPPED = "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65"
