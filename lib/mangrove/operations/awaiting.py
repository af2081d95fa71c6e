"""The calls of one instance that wait for their operations share each read of the store."""

import asyncio
from typing import cast

from more_itertools import chunked

from mangrove.core.sharing import SharedReading
from mangrove.operations.models import Operation
from mangrove.store.database import Database
from mangrove.store.queries import OPERATIONS_TO_REPORT
from mangrove.store.selection import MAX_DISJUNCTIONS

_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.25


class Awaiting:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: dict[asyncio.Future[Operation], str] = {}
        self._pause = _FIRST_PAUSE_SECONDS
        self._round = SharedReading(self._look)

    async def until_reportable(self, operation_id: str) -> Operation:
        """The caller sets the time limit."""
        if not self._waiting:
            self._pause = _FIRST_PAUSE_SECONDS
        found = asyncio.get_running_loop().create_future()
        self._waiting[found] = operation_id
        try:
            while not found.done():
                await self._round.get()
            return cast(Operation, found.result())
        finally:
            del self._waiting[found]

    async def _look(self) -> None:
        await asyncio.sleep(self._pause)
        self._pause = min(self._pause * 1.6, _LONGEST_PAUSE_SECONDS)
        pages = await asyncio.gather(
            *(
                self._db.query(
                    Operation, OPERATIONS_TO_REPORT, ids, limit=len(ids), skip_newer=True
                )
                for ids in chunked(dict.fromkeys(self._waiting.values()), MAX_DISJUNCTIONS)
            )
        )
        operations = {each.id: each for page in pages for each in page.records}
        for found, operation_id in self._waiting.items():
            if operation_id in operations and not found.done():
                found.set_result(operations[operation_id])
