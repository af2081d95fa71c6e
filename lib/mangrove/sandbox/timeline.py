"""Moves the clock from one deadline to the next, running what is due at each."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from mangrove.core.clock import MINUTE, SECOND
from mangrove.sandbox.clock import SandboxClock
from mangrove.sandbox.cloud.emulator import CloudEmulator
from mangrove.sandbox.workers import SWEEP, Schedules
from mangrove.store.database import Database
from mangrove.store.queries import JOBS_DUE
from mangrove.tasks.jobs import Job

_FOLLOW_UP_MS = 2 * SECOND
_MAX_OVERSHOOT_MS = 30 * SECOND
_WORK_SECONDS = 60
_JOBS_IN_VIEW = 200
_PUNCTUAL_STOPS = 10
_NAGGING_WITHIN_MS = 15 * MINUTE
_QUEUE = "the task queue"
_FOOTBALL = "the football markets"


class _Patience:
    """Work that keeps coming back, as it does while the ledger is down, is put off for twice as
    long each time. A month then takes some thirty stops, and all other work still runs on time.
    """

    def __init__(self) -> None:
        self._stops: Counter[str] = Counter()
        self._ran_at: dict[str, int] = {}

    def stop_for(self, work: str, due_at: int) -> int:
        if not self._is_nagging(work, due_at) or self._stops[work] <= _PUNCTUAL_STOPS:
            return due_at
        return max(due_at, self._ran_at[work] + (SECOND << (self._stops[work] - _PUNCTUAL_STOPS)))

    def ran(self, work: str, due_at: int, now: int) -> None:
        self._stops[work] = self._stops[work] + 1 if self._is_nagging(work, due_at) else 1
        self._ran_at[work] = now

    def _is_nagging(self, work: str, due_at: int) -> bool:
        return work in self._ran_at and due_at - self._ran_at[work] <= _NAGGING_WITHIN_MS


@dataclass(eq=False)
class Timeline:
    _clock: SandboxClock
    _cloud: CloudEmulator
    _schedules: Schedules
    _db: Database
    _followers: Sequence[Callable[[], Awaitable[None]]]
    """They bring the chains up to the clock after each move."""
    _flushes: Sequence[Callable[[], Awaitable[None]]]
    """They write what the instances' own timers would have written in the time that is skipped."""
    _advancing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def advance(self, milliseconds: int) -> bool:
        """The clock always arrives. False when the work on the way outlasted its time limit."""
        async with self._advancing:
            target = self._clock.now() + milliseconds
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_WORK_SECONDS):
                        await self._travel(target)
                        return True
                return False
            finally:
                await self._clock.move_to(target)

    async def _travel(self, target: int) -> None:
        for flush in self._flushes:
            await flush()
        patience = _Patience()
        await self._cloud.drain()
        await self._run_deadlines(patience, lambda: target)
        await self._stop_at(target)
        latest = self._clock.now() + _MAX_OVERSHOOT_MS
        await self._run_deadlines(patience, lambda: min(self._clock.now() + _FOLLOW_UP_MS, latest))

    async def _run_deadlines(self, patience: _Patience, until: Callable[[], int]) -> None:
        while True:
            deadlines = {job.id: job.due_at for job in await self._jobs_due_by(until())}
            if (task_at := self._cloud.next_task_at()) is not None:
                deadlines[_QUEUE] = task_at
            if (football_at := await self._schedules.next_football_deadline()) is not None:
                deadlines[_FOOTBALL] = football_at
            stop = min((patience.stop_for(*each) for each in deadlines.items()), default=None)
            if stop is None or stop > until():
                return
            now = max(stop, self._clock.now())
            for work, due_at in deadlines.items():
                if due_at <= now:
                    patience.ran(work, due_at, now)
            await self._stop_at(stop)

    async def _stop_at(self, instant: int) -> None:
        await self._clock.move_to(instant)
        for follow in self._followers:
            await follow()
        await self._cloud.drain()
        football_at = await self._schedules.next_football_deadline()
        if football_at is not None and football_at <= self._clock.now():
            await self._schedules.follow_football()
            await self._cloud.drain()
        if await self._jobs_due_by(self._clock.now()):
            await self._cloud.fire(SWEEP)
            await self._cloud.drain()

    async def _jobs_due_by(self, instant: int) -> list[Job]:
        return (
            await self._db.query(Job, JOBS_DUE, instant, limit=_JOBS_IN_VIEW, skip_newer=True)
        ).records
