"""Gives contract calls their nonces and gas prices."""

from dataclasses import dataclass

from mangrove.chains.evm.addresses import checksummed
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.signing import ChainTransaction
from mangrove.core.errors import UnavailableError
from mangrove.operations.evm.queue import WalletQueue


@dataclass(frozen=True)
class ContractCall:
    to: str
    data: str
    gas: int
    value_wei: int = 0


async def enveloped(
    client: EvmClient, queue: WalletQueue, sender: str, calls: list[ContractCall], max_fee_wei: int
) -> list[ChainTransaction]:
    """As eth-account signs them. Amounts of wei are hex text, since they may pass 64 bits."""
    usual_tip, base_fee = await client.tip_wei(), queue.head.base_fee_wei
    transactions = []
    for call, nonce in zip(calls, queue.free_nonces(len(calls)), strict=True):
        # A gas limit is generous, so the tip gives way to the cap, by up to half.
        most = max_fee_wei // call.gas
        tip = min(usual_tip, max(most - base_fee, usual_tip // 2))
        least = base_fee + tip
        if stuck := queue.lease_of(nonce):
            tip = max(tip, _outbidding(stuck.tip_wei_per_gas))
            least = max(base_fee + tip, _outbidding(stuck.fee_wei_per_gas))
        if least > most:
            message = f"Gas on {client.network.name} costs more than this deployment allows."
            raise UnavailableError("NETWORK_ERROR", message, 60)
        transactions.append(
            {
                "chainId": client.network.chain_id,
                "from": sender,
                "nonce": nonce,
                "to": checksummed(call.to),
                "value": hex(call.value_wei),
                "data": call.data,
                "gas": call.gas,
                "maxFeePerGas": hex(min(most, max(least, 2 * base_fee + tip))),
                "maxPriorityFeePerGas": hex(tip),
            }
        )
    return transactions


def _outbidding(wei: int) -> int:
    """Nodes replace a waiting transaction only for a tenth more."""
    return wei + wei // 8 + 1
