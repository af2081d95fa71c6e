"""What calls cost on a chain today. A fork may price storage at several times what it was."""

import secrets

from mangrove.chains.evm.abi import encode_call, view
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.tokens import APPROVE
from mangrove.chains.signing import off_loop

_GAS_PRICE_ORACLE = "0x420000000000000000000000000000000000000F"
_L1_FEE = view("getL1FeeUpperBound", ["uint256"], ["uint256"])
_ENVELOPE_BYTES = 80


async def fresh_approval_gas(client: EvmClient, token: str, owner: str) -> int:
    """An approval of a spender that is new: one transaction that fills one storage slot."""
    data = await off_loop(encode_call, APPROVE, secrets.token_bytes(20), 1)
    return await client.estimate_gas({"from": owner, "to": token, "data": data})


async def l1_fee_wei(client: EvmClient, data: str) -> int:
    """The most that Base adds for posting a transaction to Ethereum. Other chains add none."""
    size_bytes = len(data) // 2 + _ENVELOPE_BYTES
    (fee,) = await client.read_all([(_GAS_PRICE_ORACLE, _L1_FEE, [size_bytes])])
    return int(fee[0]) if fee else 0
