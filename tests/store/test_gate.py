"""Telling a restored copy from the database that the data was written in."""

import asyncio

import pytest

from mangrove.core.clock import SystemClock
from mangrove.core.settings import Settings
from mangrove.store.gate import HOME, GatedStore
from mangrove.store.opening import open_ungated_store
from mangrove.store.port import Key, Put, StoreUnavailableError


class SlowReads:
    """Lets other calls run during each read, as a store across a network does."""

    def __init__(self, inner):
        self._inner = inner

    async def get(self, key):
        await asyncio.sleep(0)
        return await self._inner.get(key)


@pytest.mark.parametrize(("database", "refused"), [("original", 0), ("restored", 8)])
async def test_an_instances_first_calls_all_get_the_same_answer(tmp_path, database, refused):
    settings = Settings(store="sqlite", sqlite_path=tmp_path / "store.db")
    inner = open_ungated_store(settings, SystemClock())
    await inner.commit([Put(HOME, {"database": "original"})])
    store = GatedStore(SlowReads(inner), database)

    calls = [store.get(Key("agents", "any")) for _ in range(8)]
    answers = await asyncio.gather(*calls, return_exceptions=True)
    await inner.close()

    assert sum(isinstance(each, StoreUnavailableError) for each in answers) == refused
    assert answers.count(None) == 8 - refused
