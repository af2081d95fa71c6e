"""Time. Every instant inside Mangrove is whole Unix milliseconds, in a field named `*_at`."""

import time
from datetime import UTC, datetime, timedelta
from typing import Protocol

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Clock(Protocol):
    def now(self) -> int:
        """Unix milliseconds."""


class SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000


def seconds_to_next(period: int, now: int) -> int:
    """Until the next whole HOUR or DAY of UTC has begun."""
    return (period - now % period) // SECOND + 1


def to_datetime(instant: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=instant)


def to_instant(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def iso(instant: int) -> str:
    """The form that replies use: `2026-02-15T00:00:00Z`."""
    return to_datetime(instant).isoformat(timespec="seconds").replace("+00:00", "Z")


def iso_or_none(instant: int | None) -> str | None:
    return None if instant is None else iso(instant)
