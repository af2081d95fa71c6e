"""One reading for many callers."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedReading(Generic[T]):
    """Whoever asks while a reading is under way gets its result, or its error.

    The first caller does the work, and the next takes over if that one is cancelled. So nothing
    runs outside a request, where Cloud Run gives no CPU.
    """

    def __init__(self, read: Callable[[], Awaitable[T]]) -> None:
        self._read = read
        self._lock = asyncio.Lock()
        self._finished = 0
        self._last: T | Exception

    async def get(self) -> T:
        finished = self._finished
        async with self._lock:
            if self._finished == finished:
                try:
                    self._last = await self._read()
                except Exception as error:
                    self._last, self._origin = error, error.__traceback__
                self._finished += 1
            if isinstance(self._last, Exception):
                # Or it would gather the frames of every caller that it was raised to.
                raise self._last.with_traceback(self._origin)
            return self._last
