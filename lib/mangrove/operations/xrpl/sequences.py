"""Leases an account's sequence numbers, so that concurrent operations never share one.

A TicketCreate at N takes N and turns the next numbers into tickets, so this leases tickets too.
"""

import asyncio
from dataclasses import dataclass
from typing import ClassVar

from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.models import Account, LedgerState
from mangrove.core.clock import MINUTE
from mangrove.core.errors import UnavailableError
from mangrove.core.stored import Stored
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

_MAX_LEASES = 250
# Long enough to outlast any reading still in use, short enough to survive a test network's reset.
_FLOOR_HOLDS_FOR = MINUTE


@dataclass(frozen=True)
class Terms:
    """One reading of the ledger, to build an account's transactions from."""

    network: str
    ledger: LedgerState
    account: Account
    fee_drops: int

    @property
    def last_ledger(self) -> int:
        return self.ledger.index + transactions.LANDING_WINDOW_LEDGERS


async def read_terms(client: XrplClient, address: str, max_fee_drops: int) -> Terms | None:
    """None if the account does not exist."""
    ledger, account = await asyncio.gather(client.state(), client.account(address, "current"))
    if account is None:
        return None
    return Terms(
        client.network, ledger, account, transactions.plain_fee_drops(ledger, max_fee_drops)
    )


class Lease(Stored):
    operation_id: str
    first: int
    count: int
    last_ledger: int
    signed: bool
    """Another operation may take an unsigned lease's numbers, as it may never be signed."""

    def overlaps(self, other: "Lease") -> bool:
        return self.first < other.first + other.count and other.first < self.first + self.count


class Sequences(Record):
    collection: ClassVar[str] = "xrpl_sequences"

    leases: list[Lease] = []
    floor: int = 0
    """The highest next sequence read so far. It corrects a caller whose reading is older."""
    floor_read_at: int = 0

    def next_free(self, *, after_unsigned: bool = False, start: int = 0) -> int:
        sequence = max(self.floor, start)
        for lease in sorted(self.leases, key=lambda lease: lease.first):
            if (lease.signed or after_unsigned) and lease.first <= sequence:
                sequence = max(sequence, lease.first + lease.count)
        return sequence

    def next_free_numbers(self, count: int) -> list[int]:
        """Consecutive, except that they fill a gap which other transactions wait behind."""
        numbers: list[int] = []
        for _ in range(count):
            numbers.append(self.next_free(start=numbers[-1] + 1 if numbers else 0))
        return numbers

    def take(self, operation_id: str, transaction: ChainTransaction, *, signed: bool) -> None:
        if len(self.leases) >= _MAX_LEASES:
            raise UnavailableError("WALLET_BUSY", "This wallet has too many transactions waiting.")
        lease = Lease(
            operation_id=operation_id,
            first=transaction["Sequence"],
            count=1 + transaction.get("TicketCount", 0),
            last_ledger=transaction["LastLedgerSequence"],
            signed=signed,
        )
        # Tickets may not fit the gap that they start in, and would void what waits behind it.
        if signed and any(each.signed and each.overlaps(lease) for each in self.leases):
            raise UnavailableError(
                "WALLET_BUSY",
                "A transaction of this wallet is waiting behind one that never landed. "
                "Any payment from the wallet frees it, or it lapses within about 20 minutes.",
                60,
            )
        self.leases.append(lease)


def _record_id(network: str, address: str) -> str:
    return f"{network}:{address}"


async def open_sequences(tx: Transaction, terms: Terms, operation_id: str) -> Sequences:
    """The account's live leases, other than this operation's, to be saved with `tx`."""
    record_id = _record_id(terms.network, terms.account.address)
    book = await tx.get_queued(Sequences, record_id) or Sequences(id=record_id)
    if terms.account.sequence >= book.floor or tx.now > book.floor_read_at + _FLOOR_HOLDS_FOR:
        book.floor, book.floor_read_at = terms.account.sequence, tx.now
    book.leases = [
        lease
        for lease in book.leases
        if lease.first >= book.floor
        and lease.last_ledger > terms.ledger.index
        and lease.operation_id != operation_id
    ]
    tx.save(book)
    return book


async def sequenced(
    tx: Transaction, terms: Terms, operation_id: str, body: ChainTransaction, *, signed: bool
) -> ChainTransaction:
    """`body` as the account's next transaction. It holds its number only if `signed` now."""
    return (await sequenced_all(tx, terms, operation_id, [body], signed=signed))[0]


async def sequenced_all(
    tx: Transaction,
    terms: Terms,
    operation_id: str,
    bodies: list[ChainTransaction],
    *,
    signed: bool,
) -> list[ChainTransaction]:
    """`sequenced`, for the steps of one operation."""
    book = await open_sequences(tx, terms, operation_id)
    completed = [
        complete(terms, operation_id, body, sequence)
        for body, sequence in zip(bodies, book.next_free_numbers(len(bodies)), strict=True)
    ]
    if signed:
        for transaction in completed:
            book.take(operation_id, transaction, signed=True)
    return completed


async def release(
    tx: Transaction, network: str, operation_id: str, unsent: list[ChainTransaction]
) -> None:
    """Free the numbers of one account's transactions that will never be sent."""
    book = await tx.get(Sequences, _record_id(network, unsent[0]["Account"]))
    if book:
        freed = {(operation_id, transaction["Sequence"]) for transaction in unsent}
        book.leases = [each for each in book.leases if (each.operation_id, each.first) not in freed]
        tx.save(book)


def complete(
    terms: Terms, operation_id: str, body: ChainTransaction, sequence: int
) -> ChainTransaction:
    return body | transactions.envelope(
        terms.account.address, operation_id, terms.fee_drops, terms.last_ledger, Sequence=sequence
    )
