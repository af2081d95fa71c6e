"""Finds the XRP that reaches one of the platform's accounts with no order behind it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import ClassVar

from mangrove.chains.xrpl.client import HistoryTooLongError, LedgerUnavailableError, XrplClient
from mangrove.chains.xrpl.models import Landed
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.transactions import claim_id, effect, operation_named_in
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Claim, Operation
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

_FRESH_FOR_SECONDS = 1
_CALLER_WAITS_SECONDS = 3
_MAX_WINDOWS = 40
_PAGES_PER_WINDOW = 5
_PAGES_PER_LEDGER = 100


class AccountScan(Record):
    """Its id is the network and the account's address."""

    collection: ClassVar[str] = "treasury_scans"

    through_ledger: int


class Arrivals(ABC):
    """Each payment is claimed in the commit that credits it, and so counts once."""

    def __init__(self, db: Database, networks: XrplNetworks, network: str, address: str) -> None:
        self.address = address
        self._db = db
        self._networks = networks
        self._network = network
        self._scan_id = f"{network}:{address}"
        self._looking = asyncio.Lock()
        self._looked_at = -float("inf")

    @abstractmethod
    async def _is_unordered(self, landed: Landed) -> bool:
        """Whether nothing else accounts for this payment."""

    @abstractmethod
    async def _credit(self, tx: Transaction, landed: Landed) -> None: ...

    async def catch_up_if_stale(self) -> None:
        """Catch up for a waiting caller: at most once a second, and with a short time limit."""
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(_CALLER_WAITS_SECONDS), self._looking:
                now = asyncio.get_running_loop().time()
                if now >= self._looked_at + _FRESH_FOR_SECONDS:
                    self._looked_at = now
                    await self.catch_up()

    async def catch_up(self) -> None:
        if not self.address:
            return
        client = self._networks.get(self._network)
        latest = (await client.state()).index
        scan = await self._db.get(AccountScan, self._scan_id)
        if scan is None:
            await self._credit_newest(client)
        # After a reset of a test network, the latest ledger is before the last one seen.
        if scan is None or scan.through_ledger > latest:
            await self._db.transact(partial(self._mark, latest))
            return
        try:
            await self._scan(client, scan.through_ledger, latest)
        except LedgerUnavailableError:
            # A gap in the server's history must not hold up the payments after it.
            await self._credit_newest(client)
            raise

    async def _scan(self, client: XrplClient, through: int, latest: int) -> None:
        """Each window is short and saved, so a flood of payments cannot undo a run's work."""
        window = latest - through
        for _ in range(_MAX_WINDOWS):
            if through == latest:
                return
            last = min(latest, through + window)
            pages = _PAGES_PER_WINDOW if window > 1 else _PAGES_PER_LEDGER
            try:
                await self._credit_all(
                    client.history(self.address, ledgers=(through + 1, last), max_pages=pages)
                )
            except HistoryTooLongError:
                window = max(1, window // 2)
            else:
                through = last
                await self._db.transact(partial(self._mark, through))

    async def _mark(self, through: int, tx: Transaction) -> None:
        # Going back does no harm, since each payment is claimed.
        tx.overwrite(AccountScan(id=self._scan_id, through_ledger=through))

    async def _credit_newest(self, client: XrplClient) -> None:
        with suppress(HistoryTooLongError):
            await self._credit_all(client.history(self.address, max_pages=_PAGES_PER_WINDOW))

    async def _credit_all(self, history: AsyncIterator[Landed]) -> None:
        async for landed in history:
            fields = landed.transaction
            if (
                fields["TransactionType"] == "Payment"
                and fields["Destination"] == self.address != fields["Account"]
                and landed.succeeded
                and landed.delivered_drops
                and not landed.opened_an_account
                and await self._is_unordered(landed)
            ):
                await self._db.transact(partial(self._claim, landed))

    async def _claim(self, landed: Landed, tx: Transaction) -> None:
        claim = Claim(id=claim_id(self._network, landed.transaction), operation_id="")
        if await tx.get(Claim, claim.id) is None:
            tx.save(claim)
            await self._credit(tx, landed)

    async def _operation_behind(self, landed: Landed) -> Operation | None:
        """Anybody can write our memo, so the operation must have planned this very payment."""
        operation_id = operation_named_in(landed.transaction)
        operation = await self._db.get(Operation, operation_id) if operation_id else None
        planned = [effect(step.transaction) for step in operation.steps] if operation else []
        return operation if effect(landed.transaction) in planned else None
