"""Keeps everybody out of a store that is only partly there, or is a copy not yet adopted."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from mangrove.store.port import (
    Document,
    Key,
    Page,
    Query,
    Scalar,
    Store,
    StoreUnavailableError,
    Write,
)

IMPORT_UNDER_WAY = Key("controls", "importing")
"""The gate is shut while this document exists."""

HOME = Key("controls", "home")
"""It names the Firestore database that it was written in, so it gives a restored copy away."""

SHUTS_WITHIN_SECONDS = 2.0


class GatedStore:
    def __init__(self, inner: Store, database: str | None = None) -> None:
        self._unchecked_database = database
        self._inner = inner
        self._open_until = -float("inf")

    async def get(self, key: Key) -> Document | None:
        await self._require_open()
        return await self._inner.get(key)

    async def get_many(self, keys: Sequence[Key]) -> list[Document | None]:
        await self._require_open()
        return await self._inner.get_many(keys)

    async def query(
        self,
        query: Query,
        values: Sequence[Scalar | Sequence[Scalar]] = (),
        *,
        limit: int,
        cursor: str | None = None,
    ) -> Page:
        await self._require_open()
        return await self._inner.query(query, values, limit=limit, cursor=cursor)

    async def scan(
        self, collections: Sequence[str] | None = None
    ) -> AsyncGenerator[Document, None]:
        await self._require_open()
        async with aclosing(self._inner.scan(collections)) as documents:
            async for document in documents:
                yield document

    async def commit(self, writes: Sequence[Write]) -> None:
        await self._require_open()
        await self._inner.commit(writes)

    async def close(self) -> None:
        await self._inner.close()

    async def _require_open(self) -> None:
        if (now := time.monotonic()) < self._open_until:
            return
        if await self._inner.get(IMPORT_UNDER_WAY):
            raise StoreUnavailableError("is being restored, and the import has not finished")
        # Another call may clear it while this one reads.
        if database := self._unchecked_database:
            home = await self._inner.get(HOME)
            if home and home.data["database"] != database:
                raise StoreUnavailableError("is a restored copy that awaits `mangrove admin adopt`")
            self._unchecked_database = None
        self._open_until = now + SHUTS_WITHIN_SECONDS
