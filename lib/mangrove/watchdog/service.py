"""Looks for what needs an operator, and logs it for the alert policies."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from mangrove.core.clock import MINUTE
from mangrove.core.errors import MangroveError
from mangrove.operations.xrpl.upkeep import Upkeep
from mangrove.predictions.funds.replies import SolvencyReply
from mangrove.predictions.funds.service import Funds
from mangrove.predictions.ledger import journal
from mangrove.predictions.markets.feed import FeedHealth, FeedState
from mangrove.registry import Services
from mangrove.watchdog.backups import note_home, stale_backups
from mangrove.watchdog.models import ALERTS, Finding
from mangrove.watchdog.stuck_work import endangered_escrows, stuck_settlements, unruled_disputes
from mangrove.watchdog.wallets import FeeWallet, FeeWallets, note_operator_addresses

log = logging.getLogger(__name__)

T = TypeVar("T")

WATCH_EVERY = 5 * MINUTE

# With the sweep's own 50 s, this still ends within its minute.
_CHECK_SECONDS = 8
_LOGGED_FOR_EACH_ALERT = 10
# A new deployment's first sync is up to 15 minutes away.
_FIRST_SYNC_WITHIN = 20 * MINUTE


@dataclass
class Survey:
    findings: list[Finding] = field(default_factory=list)
    wallets: dict[str, FeeWallet] = field(default_factory=dict)
    solvency: SolvencyReply | None = None
    """None while nothing is owed."""
    feed: str = "not in use"
    awaits_first_sync: bool = False
    unchecked: dict[str, str] = field(default_factory=dict)
    """The cause for each check that could not be made."""


async def attempt(work: Callable[[], Awaitable[T]], seconds: float) -> tuple[T | None, str | None]:
    """The result, or else a cause that is fit to print."""
    try:
        async with asyncio.timeout(seconds):
            return await work(), None
    except MangroveError as error:
        return None, error.message
    except TimeoutError:
        return None, f"There was no answer within {seconds:g} s."
    except Exception as error:
        # Its text may quote a key.
        return None, f"It failed with {type(error).__name__}."


class Watchdog:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.wallets = FeeWallets(services)
        self._next_at = 0
        self._has_written_notes = False
        self._first_sync_due_at = self._db.clock.now() + _FIRST_SYNC_WITHIN

    async def watch(self) -> None:
        """Each sweep calls this. It never raises."""
        if (now := self._db.clock.now()) < self._next_at:
            if not self._has_written_notes:
                await self._write_notes()
            return
        self._next_at = now + WATCH_EVERY
        await self._write_notes()
        upkeep = self._services.get(Upkeep)
        looks = (attempt(partial(upkeep.look, each), _CHECK_SECONDS) for each in upkeep.accounts)
        survey, _ = await asyncio.gather(self.survey(), asyncio.gather(*looks))
        is_too_early = survey.awaits_first_sync and now < self._first_sync_due_at
        for alert in ALERTS:
            if alert == "stale_oracle" and is_too_early:
                continue
            found = [each for each in survey.findings if each.alert == alert]
            for each in found[:_LOGGED_FOR_EACH_ALERT]:
                fields = {"alert": alert, "subject": each.subject, "found": len(found)}
                log.error(each.cause, extra=fields)
        for check, cause in survey.unchecked.items():
            log.warning("the watchdog could not check", extra={"check": check, "cause": cause})

    async def survey(self) -> Survey:
        survey = Survey()
        checks: dict[str, Callable[[], Awaitable[list[Finding]]]] = {
            "settlement": partial(stuck_settlements, self._db),
            "escrows": partial(endangered_escrows, self._db),
            "disputes": partial(unruled_disputes, self._db),
            "feed": partial(self._feed, survey),
            "solvency": partial(self._solvency, survey),
        }
        if self._services.settings.expects_backups:
            checks["backups"] = partial(stale_backups, self._db, self._services.settings)
        for chain in self.wallets.readers:
            checks[f"{chain} wallet"] = partial(self._wallet, survey, chain)
        results = await asyncio.gather(*(attempt(each, _CHECK_SECONDS) for each in checks.values()))
        for name, (findings, cause) in zip(checks, results, strict=True):
            survey.findings += findings or []
            if cause:
                survey.unchecked[name] = cause
        return survey

    async def _write_notes(self) -> None:
        """A new deployment's sales wait for these, so the next sweep repeats any that fails."""
        settings = self._services.settings
        notes: dict[str, Callable[[], Awaitable[object]]] = {
            "addresses": partial(note_operator_addresses, self._services)
        }
        if settings.store == "firestore":
            notes["home"] = partial(note_home, self._db, settings)
        failed = False
        for name, write in notes.items():
            _, cause = await attempt(write, _CHECK_SECONDS / 4)
            if cause:
                failed = True
                log.warning("the watchdog could not write", extra={"record": name, "cause": cause})
        self._has_written_notes = not failed

    async def needs_feed(self) -> bool:
        settings = self._services.settings
        if settings.football_source == "oracle" and not settings.icp_url:
            return False
        return settings.betting_is_on or await self._owes_bettors()

    async def _owes_bettors(self) -> bool:
        return any(await journal.book_totals(self._db))

    async def _feed(self, survey: Survey) -> list[Finding]:
        survey.feed = "unknown"
        if not await self.needs_feed():
            survey.feed = "not in use"
            return []
        source = self._services.settings.football_source
        survey.awaits_first_sync = await self._db.get(FeedState, source) is None
        problem = await self._services.get(FeedHealth).problem()
        survey.feed = problem or "ok"
        return [Finding("stale_oracle", source, problem)] if problem else []

    async def _solvency(self, survey: Survey) -> list[Finding]:
        if not await self._owes_bettors():
            return []
        books = survey.solvency = await self._services.get(Funds).solvency.read()
        cause = f"Custody holds {books.held} base units of {books.token}, and owes {books.owed}."
        return [] if books.solvent else [Finding("insolvent", books.custody, cause)]

    async def _wallet(self, survey: Survey, chain: str) -> list[Finding]:
        wallet = survey.wallets[chain] = await self.wallets.readers[chain]()
        finding = Finding("low_operator_wallet", wallet.address, wallet.summary)
        return [finding] if wallet.is_low else []
