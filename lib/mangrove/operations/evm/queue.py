"""A wallet's signed transactions that no block holds yet, and the nonces that they lease.

Only signed transactions lease: one that is never signed must not leave a gap. A lease lapses at
its swap's deadline, and the next swap then outbids whatever is stuck at that nonce.
"""

import asyncio
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import ClassVar

from mangrove.chains.evm.abi import decode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import Block, number
from mangrove.chains.evm.swap_calls import SwapCall
from mangrove.chains.evm.tokens import TRANSFER
from mangrove.chains.signing import ChainTransaction, off_loop
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import digest
from mangrove.core.money import Units
from mangrove.core.stored import Stored
from mangrove.operations.models import Claim
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

MAX_WAITING = 16
"""What geth is sure to keep for one account."""


_TRANSFER_LEASE_SECONDS = 600


class Lease(Stored):
    nonce: int
    operation_id: str
    deadline: int
    """Unix seconds, by the chain's clock."""
    fee_wei_per_gas: Units
    tip_wei_per_gas: Units
    cost_wei: Units
    """The most ETH that it can take, gas included."""
    token: str = ""
    token_units: Units = 0


class Leases(Record):
    collection: ClassVar[str] = "evm_wallet_nonces"

    leases: list[Lease] = []


@dataclass(frozen=True)
class WalletQueue:
    """As of the block `head`."""

    head: Block
    _tx: Transaction
    _record: Leases
    _mined: int
    _pooled: int

    @property
    def live(self) -> list[Lease]:
        return [each for each in self._record.leases if self.head.unix_seconds <= each.deadline]

    def free_nonces(self, wanted: int) -> list[int]:
        """The lowest free nonces, to fill gaps. Those that the wallet used itself are skipped."""
        live = {each.nonce for each in self.live}
        if len(live) + wanted > MAX_WAITING:
            raise UnavailableError(
                "RATE_LIMITED", f"The wallet has {len(live)} transactions waiting for a block.", 15
            )
        lapsed = sorted(each.nonce for each in self._record.leases if each.nonce < self._pooled)
        candidates = chain(lapsed, count(self._pooled))
        return list(islice((nonce for nonce in candidates if nonce not in live), wanted))

    def lease_of(self, nonce: int) -> Lease | None:
        return next((each for each in self._record.leases if each.nonce == nonce), None)

    def lease(
        self, operation_id: str, transactions: list[ChainTransaction], swap: SwapCall
    ) -> None:
        """`transactions` end with the swap."""
        taken = [_lease(operation_id, each, swap.deadline) for each in transactions]
        if not swap.pays_eth:
            taken[-1].token, taken[-1].token_units = swap.token_in.lower(), swap.input_units
        self._keep(taken)

    async def lease_transfer(self, operation_id: str, sent: ChainTransaction) -> None:
        """Two like transfers with one nonce would both be taken for the one that lands."""
        parts = (sent[name] for name in ("nonce", "to", "data", "value"))
        claim_id = digest(self._record.id, *parts)
        if (claim := await self._tx.get(Claim, claim_id)) and claim.operation_id != operation_id:
            raise MangroveError(
                "POSSIBLE_DUPLICATE",
                "This is the very transaction of an earlier call, so it was not sent again.",
                "Follow that one with agent_get_operation.",
                operation_id=claim.operation_id,
            )
        self._tx.save(Claim(id=claim_id, operation_id=operation_id))
        lease = _lease(operation_id, sent, self.head.unix_seconds + _TRANSFER_LEASE_SECONDS)
        if terms := await off_loop(decode_call, TRANSFER, sent["data"]):
            lease.token, lease.token_units = sent["to"].lower(), terms[1]
        self._keep([lease])

    def _keep(self, taken: list[Lease]) -> None:
        by_nonce = {each.nonce: each for each in self._record.leases + taken}
        self._record.leases = [each for each in by_nonce.values() if each.nonce >= self._mined]
        self._tx.save(self._record)


def _record_id(client: EvmClient, address: str) -> str:
    return f"{client.network.chain_id}:{address.lower()}"


async def release(
    tx: Transaction, client: EvmClient, address: str, operation_id: str, nonces: set[int]
) -> None:
    """Free the nonces of transactions that will never be sent."""
    if nonces and (record := await tx.get(Leases, _record_id(client, address))):
        record.leases = [
            each
            for each in record.leases
            if not (each.operation_id == operation_id and each.nonce in nonces)
        ]
        tx.save(record)


async def open_queue(tx: Transaction, client: EvmClient, address: str) -> WalletQueue:
    record_id = _record_id(client, address)
    record = await tx.get(Leases, record_id) or Leases(id=record_id)
    head, pooled = await asyncio.gather(client.head(), client.nonce(address, "pending"))
    mined = await client.nonce(address, head.number)
    record.leases = [each for each in record.leases if each.nonce >= mined]
    return WalletQueue(head, tx, record, mined, max(mined, pooled))


def most_wei(transaction: ChainTransaction) -> int:
    gas_wei = number(transaction["gas"]) * number(transaction["maxFeePerGas"])
    return gas_wei + number(transaction["value"])


def _lease(operation_id: str, transaction: ChainTransaction, deadline: int) -> Lease:
    return Lease(
        nonce=transaction["nonce"],
        operation_id=operation_id,
        deadline=deadline,
        fee_wei_per_gas=number(transaction["maxFeePerGas"]),
        tip_wei_per_gas=number(transaction["maxPriorityFeePerGas"]),
        cost_wei=most_wei(transaction),
    )
