"""Export and import: the file, an interrupted import, and a deployment that moves."""

import asyncio
import stat

import pytest

from mangrove.admin.transfer.exporting import export_store
from mangrove.admin.transfer.importing import import_store
from mangrove.core.clock import SystemClock
from mangrove.core.errors import MangroveError
from mangrove.metrics.rollup.jobs import Rollup
from mangrove.store import gate, sqlite_writer
from mangrove.store.database import Database
from mangrove.store.port import Key, Put, StoreUnavailableError
from mangrove.store.queries import INBOX_FEED
from mangrove.store.sqlite import SqliteStore
from tests.support.restoring import deployment as deployment
from tests.support.sales import FEE_DROPS, PAYLOAD, SELLER_DROPS, XRP, Sale, treasury_drops
from tests.support.stores import FaultyStore

pytestmark = pytest.mark.slow

THINGS = {
    Key("things", f"é {n}"): {"n": n, "text": "a\nb\u2028", "deep": [{"x": 1.0, "y": None}]}
    for n in (*range(450), 2**63 - 1)
}


class Interruptible(FaultyStore):
    def scan(self):
        return self.inner.scan()


@pytest.fixture
async def stores(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "SHUTS_WITHIN_SECONDS", 0)
    pair = [Interruptible(SqliteStore(tmp_path / name)) for name in ("old.db", "new.db")]
    await pair[0].commit([Put(key, data) for key, data in THINGS.items()])
    yield pair
    for each in pair:
        await each.close()


async def exported(store, path):
    await export_store(Database(store, SystemClock()), "testnet", path)
    return path


async def load(store, path, network="testnet"):
    return await import_store(Database(store, SystemClock()), network, path)


async def contents(store, collection=None):
    found = store.inner.scan([collection] if collection else None)
    return {document.key: document.data async for document in found}


async def test_an_export_is_hidden_and_comes_back_exactly(stores, tmp_path):
    old, new = stores
    path = await exported(old, tmp_path / "export")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (await load(new, path)).documents == len(THINGS)
    assert await contents(new, "things") == THINGS
    for store, action in ((old, "export"), (new, "import")):
        assert [each["action"] for each in (await contents(store, "audit")).values()] == [action]
    with pytest.raises(MangroveError, match="exists"):
        await exported(old, path)


async def test_an_export_that_fails_leaves_no_file(stores, tmp_path):
    stores[0].fail_before_commit()
    with pytest.raises(StoreUnavailableError):
        await exported(stores[0], tmp_path / "export")
    assert list(tmp_path.glob("export*")) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda raw: raw[: len(raw) // 2], "cut off"),
        (lambda raw: b"".join(raw.splitlines(True)[:-1]), "cut off"),
        (lambda raw: raw.replace(b'"n":7,', b'"n":8,'), "checksum"),
        (lambda raw: raw.replace(b'"n":7,', b'"n":,'), "not a document"),
        (lambda raw: raw + raw, "not a document"),
        (lambda raw: raw.replace(b'"version":1', b'"version":2'), "format 2"),
        (lambda raw: b"", "not a Mangrove export"),
    ],
)
async def test_a_damaged_file_is_refused_before_anything_is_written(stores, tmp_path, spoil, cause):
    path = await exported(stores[0], tmp_path / "export")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(MangroveError, match=cause):
        await load(stores[1], path)
    assert await contents(stores[1]) == {}


async def test_an_import_refuses_a_used_store_another_network_and_a_slow_clock(
    stores, tmp_path, monkeypatch
):
    old, new = stores
    path = await exported(old, tmp_path / "export")
    before = await contents(old)
    with pytest.raises(MangroveError, match="not empty"):
        await load(old, path)
    with pytest.raises(MangroveError, match="from testnet"):
        await load(new, path, "mainnet")
    with monkeypatch.context() as patch, pytest.raises(MangroveError, match="clock is behind"):  # noqa: PT012
        patch.setattr(sqlite_writer.time, "time_ns", lambda: 10**18)
        await load(new, path)
    assert (await contents(old), await contents(new)) == (before, {})


@pytest.mark.parametrize("commits", range(4))
async def test_a_killed_import_shuts_the_store_until_it_is_run_again(stores, tmp_path, commits):
    old, new = stores
    path, other = [await exported(old, tmp_path / name) for name in ("export", "other")]
    new.fail_after_commit(skip=commits)
    with pytest.raises(StoreUnavailableError):
        await load(new, path)

    served = gate.GatedStore(new)
    for call in (served.get(Key("things", "é 1")), served.commit([Put(Key("a", "b"), {})])):
        with pytest.raises(StoreUnavailableError, match="being restored"):
            await call
    with pytest.raises(MangroveError, match="another export"):
        await load(new, other)

    await load(new, path)
    assert await contents(new, "things") == THINGS
    assert "custody" in (await served.get(Key("controls", "paused"))).data["features"]


async def test_of_two_imports_at_once_one_finishes(stores, tmp_path):
    old, new = stores
    path = await exported(old, tmp_path / "export")
    await asyncio.gather(load(new, path), load(new, path), return_exceptions=True)
    assert await contents(new, "things") == THINGS
    assert len(await contents(new, "audit")) == 1


async def test_an_inbox_keeps_its_order_and_an_old_cursor_misses_nothing(stores, tmp_path):
    old, new = stores
    ids = ["z", "m", "x", "a", "k"]
    for event_id in ids:
        await old.commit([Put(Key("inbox_events", event_id), {"address": "r1"})])
    cursor = (await old.query(INBOX_FEED, [["r1"]], limit=2)).cursor
    await load(new, await exported(old, tmp_path / "export"))
    page = await new.query(INBOX_FEED, [["r1"]], limit=10, cursor=cursor)
    assert [document.key.id for document in page.documents] == ids


@pytest.mark.parametrize(
    ("source", "target"), [("sqlite", "sqlite"), ("sqlite", "firestore"), ("firestore", "sqlite")]
)
async def test_a_sale_completes_after_a_move_half_way(
    request, deployment, new_agent, source, target
):
    if "firestore" in (source, target):
        request.getfixturevalue("firestore_host")
    system = await deployment.start(source)
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    sale, fees_before = Sale(seller, buyer), await treasury_drops(system)
    await sale.delivered()
    await system.advance(0)
    await system.worker.get(Rollup).run()
    await sale.seller.call(
        "marketplace_create_listing", seller_address=seller.address, **sale.listing
    )
    await system.advance(0)
    events = (await seller.call("agent_inbox"))["events"]

    path = await system.export()
    assert b"t0k3n" not in path.read_bytes()
    await system.restore(path, target)

    listing = {"seller_address": seller.address, **sale.listing}
    await seller.fails("SERVICE_PAUSED", "marketplace_create_listing", **listing)
    await buyer.fails("SERVICE_PAUSED", "account_withdraw", amount="100")
    assert (await seller.call("agent_inbox"))["events"] == events
    assert (await system.reconcile()).differences == []

    assert (await sale.confirmed())["delivery_payload"] == PAYLOAD
    await system.resume()
    assert await seller.balance_drops() == 100 * XRP + SELLER_DROPS
    assert await treasury_drops(system) == fees_before + FEE_DROPS
    assert len((await buyer.call("marketplace_search", query="GPU"))["listings"]) == 1

    # One listing was counted before the export, and one was still waiting.
    await system.worker.get(Rollup).run()
    assert (await system.worker.get(Rollup).progress()).total_listings == 2
    buckets = [each.data async for each in system.worker.db.store.scan(["metric_buckets"])]
    assert max(each["totals"]["listings"] for each in buckets) == 2
