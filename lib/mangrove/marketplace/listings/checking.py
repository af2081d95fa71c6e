"""Checking a key against its file, for listings and offers alike. Only jobs run a check."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from mangrove.core.clock import HOUR, MINUTE, SECOND
from mangrove.core.errors import UnavailableError
from mangrove.goods.gateways import Gateways
from mangrove.goods.verdicts import Check
from mangrove.marketplace.listings.copies import Copies
from mangrove.marketplace.listings.models import Checked, Listing, PayloadCheck
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_RUNNING = 4
MAX_RUNNING_FOR_ONE_SELLER = 2
RETRY_WHEN_BUSY = 2 * SECOND
RENEW_EVERY_SECONDS = 15.0

_RECHECK_PAUSES = (MINUTE, 5 * MINUTE, 25 * MINUTE, HOUR)
_MAX_RUNS = 8
_TIME_LIMIT = 15 * MINUTE
_LEASE = 45 * SECOND
_CLOCK_SKEW = SECOND
_REFUSALS_KEPT = 50
_FIRST_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.4


def save(jobs: Jobs, tx: Transaction, goods: Checked) -> None:
    """Call after changing `goods.check`, so that its job follows."""
    tx.save(goods)
    if goods.check.due_at is None:
        jobs.finish(tx, goods.check_job, goods.id)
    else:
        jobs.schedule(tx, goods.check_job, goods.id, goods.check.due_at)


def begin(check: PayloadCheck, due_at: int | None) -> None:
    """A new key, or a new file for it. With no `due_at` there is nothing to check."""
    check.attempt += 1
    check.runs, check.due_at, check.cause, check.is_hopeless = 0, due_at, None, False


def is_due(check: PayloadCheck, now: int) -> bool:
    return check.due_at is not None and check.due_at <= now + _CLOCK_SKEW


def claim(check: PayloadCheck, now: int) -> None:
    """Put the job off while this run lasts, so that no other worker fetches the file too."""
    check.runs += 1
    check.due_at = now + _LEASE


def is_current(check: PayloadCheck, claimed: PayloadCheck) -> bool:
    return (check.attempt, check.runs) == (claimed.attempt, claimed.runs)


def conclude(goods: Checked, result: Check, now: int) -> None:
    """A file that could not be fetched or kept is tried again, unless that cannot change."""
    check = goods.check
    check.is_hopeless, goods.recheck = result.is_final, False
    may_pass = result.verdict == "unverified" and not result.is_final
    check.due_at, check.cause = None, None if result.verdict == "verified" else result.cause
    if result.verdict == "mismatch":
        check.refused_attempts = [*check.refused_attempts, check.attempt][-_REFUSALS_KEPT:]
    elif may_pass and check.runs <= len(_RECHECK_PAUSES):
        check.due_at = now + _RECHECK_PAUSES[check.runs - 1]


@dataclass(eq=False)
class Checker:
    """Listings and offers are limited apart, so that a flood of one cannot block the other."""

    _db: Database
    _jobs: Jobs
    _gateways: Gateways
    _copies: Copies
    _sealer: Sealer
    _sellers_running: list[str] = field(default_factory=list)

    @contextmanager
    def slot(self, seller: str) -> Iterator[bool]:
        """Whether a check may run now. It never waits, which would hold up payments in a sweep."""
        running = self._sellers_running
        if len(running) == MAX_RUNNING or running.count(seller) == MAX_RUNNING_FOR_ONE_SELLER:
            yield False
            return
        running.append(seller)
        try:
            yield True
        finally:
            running.remove(seller)

    async def run(self, goods: Checked, listing_id: str) -> Check:
        check = asyncio.create_task(self._check(goods, listing_id))
        try:
            while not (await asyncio.wait([check], timeout=RENEW_EVERY_SECONDS))[0]:
                try:
                    await self._db.transact(partial(self._renew_lease, goods))
                except UnavailableError as error:
                    log.warning("a check's lease was not renewed", extra={"cause": error.message})
            return check.result()
        finally:
            check.cancel()
            await asyncio.wait([check])

    async def _renew_lease(self, claimed: Checked, tx: Transaction) -> None:
        """The lease is short, so that a dead worker's check is soon run again."""
        goods = await tx.require(type(claimed), claimed.id)
        if is_current(goods.check, claimed.check) and goods.check.due_at is not None:
            goods.check.due_at = tx.now + _LEASE
            save(self._jobs, tx, goods)

    async def _check(self, goods: Checked, listing_id: str) -> Check:
        assert goods.sealed_payload
        if goods.check.runs > _MAX_RUNS:
            return Check("unverified", "The check was interrupted too often.")
        key_text = await self._sealer.open(goods.sealed_payload, listing_id)
        # An offer's listing is published, so its file is the offer's.
        listing = (
            goods if isinstance(goods, Listing) else await self._db.require(Listing, listing_id)
        )
        try:
            async with asyncio.timeout(_TIME_LIMIT / SECOND):
                return await self._copies.check(listing, key_text)
        except TimeoutError:
            return Check("unverified", "The gateways took too long.")

    async def is_fetchable(self, goods: Checked) -> bool:
        assert goods.storage_uri
        return await self._gateways.is_fetchable(goods.storage_uri)


async def await_verdict(
    call: Call, wait_seconds: float, read: Callable[[], Awaitable[T]], pending: Callable[[T], bool]
) -> T:
    """Read until the verdict is in, or the call's time is up."""
    loop = asyncio.get_running_loop()
    pause = _FIRST_POLL_SECONDS
    while pending(latest := await read()):
        time_left = call.started + wait_seconds - loop.time()
        if time_left <= 0:
            break
        await asyncio.sleep(min(pause, time_left))
        pause = min(pause * 1.4, _LONGEST_POLL_SECONDS)
    return latest
