"""Looks once a ledger for all that one worker has just sent.

The first job to wait stays on as the watcher, and later ones leave their transactions with it.
Each job stays due until its outcome is recorded, so if the watcher dies the sweep has them.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from mangrove.core.errors import UnavailableError

log = logging.getLogger(__name__)

_PAUSES_SECONDS = (0, 0.1, 0.4)
# Later arrivals get a new watcher, so that no request lasts for ever.
_SHIFT_SECONDS = 60


@dataclass
class Watched:
    after_ledger: int
    for_seconds: float
    settle: Callable[[], Awaitable[bool]]
    """Records its outcome if it has landed."""
    give_up: Callable[[], Awaitable[None]]
    context: Context = field(default_factory=copy_context)
    since: float = field(default_factory=lambda: asyncio.get_running_loop().time())


class LedgerWatch:
    def __init__(self, latest_ledger: Callable[[], Awaitable[int]]) -> None:
        self._latest_ledger = latest_ledger
        self._open: list[Watched] | None = None
        self._open_since = 0.0

    async def follow(self, watched: Watched) -> None:
        if self._open is not None and watched.since < self._open_since + _SHIFT_SECONDS:
            self._open.append(watched)
            return
        own = self._open = [watched]
        self._open_since = watched.since
        try:
            await self._keep(own)
        finally:
            if self._open is own:
                self._open = None

    async def _keep(self, waiting: list[Watched]) -> None:
        looks: set[asyncio.Task[None]] = set()
        polls = 0
        async with asyncio.TaskGroup() as group:
            while waiting or (looks := {each for each in looks if not each.done()}):
                if not waiting:
                    polls = 0
                    await asyncio.wait(looks, timeout=_PAUSES_SECONDS[1])
                    continue
                await asyncio.sleep(_PAUSES_SECONDS[min(polls, len(_PAUSES_SECONDS) - 1)])
                polls += 1
                index = await self._index()
                for each in list(waiting):
                    if index is None or index > each.after_ledger or _is_overdue(each):
                        waiting.remove(each)
                        look = _look(each, index, waiting)
                        looks.add(group.create_task(look, context=each.context))

    async def _index(self) -> int | None:
        try:
            return await self._latest_ledger()
        except UnavailableError:
            return None


def _is_overdue(watched: Watched) -> bool:
    return asyncio.get_running_loop().time() >= watched.since + watched.for_seconds


async def _look(watched: Watched, index: int | None, waiting: list[Watched]) -> None:
    try:
        if index is not None and not _is_overdue(watched):
            with suppress(UnavailableError):
                if not await watched.settle():
                    watched.after_ledger = index
                    waiting.append(watched)
                return
        await watched.give_up()
    except Exception:
        log.exception("job left to the next sweep")
