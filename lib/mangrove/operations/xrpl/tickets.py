"""Numbers for the operator's and custody's transactions.

On tickets they wait for no other, and no two commits want the same record. A claim only spares a
lost ledger: of two transactions on one ticket, one lands and the other is signed again.
"""

import random
from dataclasses import dataclass
from typing import ClassVar

from cachetools import TTLCache

from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.client import XrplClient
from mangrove.core.clock import DAY, MINUTE, Clock
from mangrove.core.settings import Settings
from mangrove.core.sharing import SharedReading
from mangrove.operations.models import Operation
from mangrove.operations.xrpl.sequences import Terms, open_sequences, sequenced
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

UPKEEP_JOB = "xrpl_upkeep"
"""Its subject is the name of the account's secret."""

_TRIES = 8
_REMEMBERED_TICKETS = 1_000


class TicketClaim(Record):
    """Its id is the network, the account and the ticket."""

    collection: ClassVar[str] = "xrpl_tickets"

    last_ledger: int
    purge_at: int


@dataclass
class _Stock:
    terms: Terms
    tickets: list[int]
    is_reported: bool = False


def is_running_low(count: int, wanted: int) -> bool:
    return wanted - count >= max(10, wanted // 4)


class AccountTickets:
    """One account's, in one process. It reads the account once a ledger."""

    def __init__(
        self, client: XrplClient, address: str, jobs: Jobs, clock: Clock, settings: Settings
    ) -> None:
        self._client = client
        self._address = address
        self._jobs = jobs
        self._settings = settings
        self._stock: _Stock | None = None
        self._reading = SharedReading(self._read)
        self._given: TTLCache[int, None] = TTLCache(_REMEMBERED_TICKETS, MINUTE, clock.now)

    async def terms(self) -> Terms | None:
        """None if the account does not exist."""
        stock = await self._reading.get()
        return stock.terms if stock else None

    async def numbered(
        self, tx: Transaction, terms: Terms, operation: Operation, body: ChainTransaction
    ) -> ChainTransaction | None:
        """On a ticket, or else next in the sequence. None while new tickets are on their way."""
        body = {name: each for name, each in body.items() if name != "TicketSequence"}
        if body["TransactionType"] != "TicketCreate":
            self._report_shortage(tx, operation)
            if ticket := await self._claim(tx, terms):
                return body | transactions.envelope(
                    self._address,
                    operation.id,
                    terms.fee_drops,
                    terms.last_ledger,
                    TicketSequence=ticket,
                )
        # Behind tickets that are then refused, it would be stranded until it lapsed.
        book = await open_sequences(tx, terms, operation.id)
        if any(lease.count > 1 for lease in book.leases):
            return None
        return await sequenced(tx, terms, operation.id, body, signed=True)

    async def _read(self) -> _Stock | None:
        ledger, stock = await self._client.state(), self._stock
        fee_drops = transactions.plain_fee_drops(ledger, self._settings.xrpl_max_fee_drops)
        if stock and stock.tickets and stock.terms.ledger == ledger:
            return stock
        if (account := await self._client.account(self._address, "current")) is None:
            return None
        held = await self._client.tickets(self._address) if account.ticket_count else []
        free = [each for each in held if each not in self._given]
        random.shuffle(free)  # So that two processes seldom want the same one.
        self._stock = _Stock(Terms(self._client.network, ledger, account, fee_drops), free)
        return self._stock

    async def _claim(self, tx: Transaction, terms: Terms) -> int | None:
        for _ in range(_TRIES):
            if not (self._stock and self._stock.tickets):
                break
            self._given[ticket := self._stock.tickets.pop()] = None
            claim_id = f"{terms.network}:{self._address}:{ticket}"
            earlier = await tx.glance(TicketClaim, claim_id)
            if earlier is None or earlier.last_ledger <= terms.ledger.index:
                await tx.get(TicketClaim, claim_id)
                purge_at = tx.now + DAY
                tx.save(TicketClaim(id=claim_id, last_ledger=terms.last_ledger, purge_at=purge_at))
                return ticket
        return None

    def _report_shortage(self, tx: Transaction, operation: Operation) -> None:
        """Once a ledger. An account with no tickets gets its first ones from the sweep."""
        stock, wanted = self._stock, self._settings.xrpl_tickets
        if not (stock and operation.operator_secret) or stock.is_reported:
            return
        count = stock.terms.account.ticket_count
        if count and is_running_low(count, wanted):
            stock.is_reported = True
            self._jobs.schedule(tx, UPKEEP_JOB, operation.operator_secret)
