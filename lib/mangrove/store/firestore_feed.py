"""Feeds on Firestore, in true commit order.

The only time that Firestore can index is a server timestamp, the "stamp": whole milliseconds,
taken when the request is processed, which is before it commits. A cursor on stamps would skip a
commit that lands after one with a later stamp. A document's `update_time` is its real commit
time, and a read sees exactly the commits up to its `read_time`. So cursors hold `update_time`,
and stamps only narrow the search: a page starts far enough back to meet any slow commit.

A follower of a whole collection is spared reading those rows again. It reads what is stamped
after them, and checks by the sum of their write ids, which is one read, that no slow commit has
landed among them.
"""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, cast

from cachetools import LRUCache

from mangrove.store import firestore_wire as wire
from mangrove.store.limits import WRITE_ID
from mangrove.store.port import COMMITTED_AT, Page
from mangrove.store.selection import Selection

LONGEST_COMMIT_MICROSECONDS = 10_000_000
"""How long after its stamp a commit may land: twice the time limit that we give a commit."""

_CLOCK_SKEW_MICROSECONDS = 100_000
_SPARE_ROWS = 20
_LARGEST_BATCH = 1_000
_REMEMBERED_CURSORS = 2_000
_REMEMBERED_FOLLOWERS = 16


class Batch(NamedTuple):
    stored: list[Any]
    read_at: int
    """Unix microseconds."""


RunQuery = Callable[[wire.Message, int | None], Awaitable[Batch]]
"""Runs a query as of the given moment, or as of now."""


RunSum = Callable[[wire.Message, int], Awaitable[int]]


class _Recent(NamedTuple):
    """Every row that was stamped from `floor` on, when a page last reached the feed's end."""

    floor: int
    rows: dict[str, tuple[int, int]]
    """The stamp and the write id, by the row's id."""


class _Row(NamedTuple):
    committed_at: int
    id: str
    stamp: int
    stored: Any


class _Read(NamedTuple):
    rows: list[_Row]
    read_at: int
    seen: dict[str, tuple[int, int]] | None
    """As in _Recent, with the rows before the cursor. None if the feed's end was not reached."""


class FeedReader:
    def __init__(self, root: str, run_query: RunQuery, run_sum: RunSum) -> None:
        self._run_sum = run_sum
        self._recent: LRUCache[object, _Recent] = LRUCache(_REMEMBERED_FOLLOWERS)
        self._root = root
        self._run_query = run_query
        # For a cursor seen here, the least stamp that can still follow it. This spares a
        # follower of an idle feed, or of its history, from reading the same rows again.
        self._floors: LRUCache[object, int] = LRUCache(_REMEMBERED_CURSORS)

    async def page(self, selection: Selection) -> Page:
        after = cast(tuple[int, str], selection.after or (0, ""))
        feed = (selection.query, selection.filters)
        floor = self._floors.get((feed, selection.cursor), after[0] - LONGEST_COMMIT_MICROSECONDS)
        recent = self._recent.get((feed, selection.cursor))
        news = await self._news(selection, recent) if recent else None
        rows, read_at, seen = news or await self._rows_after(selection, after, max(floor, 0))
        given, kept = rows[: selection.limit], rows[selection.limit :]
        page = selection.page([wire.document_of(row.stored) for row in given])
        self._floors[feed, page.cursor] = min(
            [read_at - LONGEST_COMMIT_MICROSECONDS, *(row.stamp for row in kept)]
        )
        if seen is not None and not kept and not selection.filters:
            floor = max(0, read_at - LONGEST_COMMIT_MICROSECONDS)
            self._recent.pop((feed, selection.cursor), None)
            self._recent[feed, page.cursor] = _Recent(
                floor, {name: row for name, row in seen.items() if row[0] >= floor}
            )
        return page

    async def _news(self, selection: Selection, recent: _Recent) -> _Read | None:
        """None if there is much that is new, or if something has changed among the recent rows."""
        last_stamp = max((stamp for stamp, _ in recent.rows.values()), default=recent.floor - 1)
        size = selection.limit + _SPARE_ROWS
        query = wire.query_message(selection) | {
            "start_at": _from(last_stamp + 1),
            "limit": {"value": size},
        }
        batch = await self._run_query(query, None)
        if len(batch.stored) == size:
            return None
        rows = sorted(map(_row, batch.stored), key=lambda row: row[:2])
        new = _stamps_and_write_ids(rows)
        if recent.rows:
            expected = sum(
                write_id for name, (_, write_id) in recent.rows.items() if name not in new
            )
            total = wire.sum_of_write_ids_message(
                selection.query.collection, recent.floor, last_stamp
            )
            if await self._run_sum(total, batch.read_at) != expected:
                return None
        return _Read(rows, batch.read_at, recent.rows | new)

    async def _rows_after(self, selection: Selection, after: tuple[int, str], floor: int) -> _Read:
        """Rows in commit order, from one snapshot, until no unread one can belong on the page."""
        query = wire.query_message(selection)
        start, seen = _from(floor), dict[str, tuple[int, int]]()
        size = selection.limit + _SPARE_ROWS
        rows: list[_Row] = []
        read_at = None
        while True:
            query |= {"start_at": start, "limit": {"value": size}}
            batch = await self._run_query(query, read_at)
            read_at = read_at or batch.read_at
            read = [_row(stored) for stored in batch.stored]
            rows += (row for row in read if row[:2] > after)
            rows.sort(key=lambda row: row[:2])
            seen |= _stamps_and_write_ids(read)
            if len(read) < size:
                return _Read(rows, read_at, seen)
            if _page_is_settled(rows, selection.limit, read[-1].stamp):
                return _Read(rows, read_at, None)
            start = wire.start_after(self._root, selection, read[-1].stamp, read[-1].id)
            size = min(size * 2, _LARGEST_BATCH)


def _page_is_settled(rows: list[_Row], limit: int, last_stamp: int) -> bool:
    """No unread row has a stamp below `last_stamp`, and none commits before its stamp."""
    return (
        len(rows) > limit and rows[limit - 1].committed_at < last_stamp - _CLOCK_SKEW_MICROSECONDS
    )


def _row(stored: Any) -> _Row:
    stamp = stored.fields[COMMITTED_AT].timestamp_value.ToMicroseconds()
    return _Row(wire.commit_time_of(stored), wire.key_of(stored).id, stamp, stored)


def _from(stamp: int) -> wire.Message:
    return {"values": [{"timestamp_value": wire.timestamp(stamp)}], "before": True}


def _stamps_and_write_ids(rows: list[_Row]) -> dict[str, tuple[int, int]]:
    return {row.id: (row.stamp, row.stored.fields[WRITE_ID].integer_value) for row in rows}
