"""functions/oracle_sync, under the real functions-framework."""

from contextlib import asynccontextmanager

import pytest

from mangrove.core.clock import HOUR, SystemClock
from mangrove.predictions.markets.models import Market
from mangrove.store.database import Database
from mangrove.store.sqlite import SqliteStore
from tests.support.cloud import INVOKER, StillClock, closing, running_cloud
from tests.support.football import final, fixture, running_oracle
from tests.support.functions import running_function

pytestmark = pytest.mark.slow


@asynccontextmanager
async def deployed(target, cloud, system, folder):
    oracle = system.settings.model_dump(exclude_unset=True)
    async with running_function("oracle_sync", target, cloud, folder, **oracle) as settings:
        url = getattr(settings, f"{target}_url")
        assert (await system.http.post(url, timeout=60)).status_code == 401
        cloud.schedule(target, every_seconds=60, url=url, body=b"{}", service_account=INVOKER)
        yield


async def test_one_target_opens_a_market_and_the_other_hears_its_result(tmp_path):
    clock = StillClock()
    clock.instant = now = SystemClock().now()
    async with (
        running_cloud(clock) as cloud,
        running_oracle(tmp_path, at=now) as system,
        closing(SqliteStore(tmp_path / "store.db")) as store,
    ):
        db = Database(store, SystemClock())
        system.oracle.set_matches([fixture(7, now + HOUR)])
        async with deployed("sync_fixtures", cloud, system, tmp_path):
            assert await cloud.fire("sync_fixtures") == 204
            assert (await db.require(Market, "oracle-7")).state == "open"
            system.oracle.set_matches([{"id": 7, "status": "InProgress"}])
            assert await cloud.fire("sync_fixtures") == 204
        system.oracle.set_matches([final(7, 2, 1)])
        assert (await db.require(Market, "oracle-7")).final is None
        async with deployed("resolve_markets", cloud, system, tmp_path):
            assert await cloud.fire("resolve_markets") == 204
        assert (await db.require(Market, "oracle-7")).final.outcome == "HomeWin"
