"""A release that runs beside a later one keeps its fields, and waits for its records."""

from typing import ClassVar

import pytest

from mangrove.core.clock import DAY
from mangrove.store.counters import Counters
from mangrove.store.port import Key, Put
from mangrove.store.records import NewerFormatError
from tests.support.football import fixture
from tests.support.listings import create_listing
from tests.support.sales import HOUR_SECONDS, Sale


async def rewrite(system, collection, record_id, change):
    store, key = system.worker.db.store, Key(collection, record_id)
    data = (await store.get(key)).data
    change(data)
    await store.commit([Put(key, data)])


def add_to_format(step):
    return lambda data: data.update(format=data["format"] + step)


async def test_fields_of_a_later_release_outlast_a_whole_sale(sandbox, new_agent):
    sale = Sale(await new_agent(), await new_agent())
    await sale.offered()

    def add(data):
        data["later"] = {"a": [1]}
        data["check"]["later"] = data["escrow"]["shares"][0]["later"] = 2

    await rewrite(sandbox, "offers", sale.offer_id, add)
    await sale.confirmed()
    data = (await sandbox.worker.db.store.get(Key("offers", sale.offer_id))).data
    kept = (
        data["status"],
        data["later"],
        data["check"]["later"],
        data["escrow"]["shares"][0]["later"],
    )
    assert kept == ("completed", {"a": [1]}, 2, 2)


async def test_a_newer_record_spoils_nothing_else(start_sandbox, new_agent):
    system = await start_sandbox(chains=["icp"])
    system.parts["icp"].handle.set_matches([fixture(901, system.clock.now() + DAY)])
    await system.cloud.fire("sync_fixtures")
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    newer, other = Sale(seller, buyer), Sale(seller, buyer)
    await newer.offered()
    await other.offered()
    hidden, shown = await create_listing(seller), await create_listing(seller)
    markets = (await buyer.call("markets_list_open"))["markets"]
    event_id = (await seller.call("agent_inbox"))["events"][0]["event_id"]
    records = {
        "offers": newer.offer_id,
        "listings": hidden,
        "markets": markets[0]["marketId"],
        "inbox_events": event_id,
    }
    for place in records.items():
        await rewrite(system, *place, add_to_format(1))

    for tool, field, count in (
        ("marketplace_list_offers", "offers", 1),
        ("marketplace_search", "listings", 1),
        ("markets_list_open", "markets", len(markets) - 1),
        ("agent_inbox", "events", 1),
    ):
        page = await seller.call(tool)
        assert (len(page[field]), page["left_out"]["count"]) == (count, 1), tool
    refusal = await buyer.fails(
        "STORE_UNAVAILABLE", "marketplace_get_offer", offer_id=newer.offer_id
    )
    assert refusal["retry_after_seconds"]
    await buyer.call("marketplace_get_listing", listing_id=shown)
    await other.confirmed()
    await system.advance(25 * HOUR_SECONDS)
    assert (await buyer.call("metrics_market_overview", time_window="7d"))[
        "total_transactions"
    ] == 1

    # Its job has waited, and goes on under a release that can read it.
    await rewrite(system, "offers", newer.offer_id, add_to_format(-1))
    assert (await newer.offer())["status"] == "pending"
    await system.advance(HOUR_SECONDS)
    assert (await newer.offer())["status"] == "expired"


class Metres(Counters):
    collection: ClassVar[str] = "distances"

    metres: int = 0


class Centimetres(Counters):
    collection: ClassVar[str] = "distances"
    format_version: ClassVar[int] = 2

    centimetres: int = 0

    @classmethod
    def upgrade(cls, data, from_version):
        return {"centimetres": 100 * data.get("metres", 0)}


async def test_counters_change_format_while_the_earlier_release_counts_on(sandbox):
    db = sandbox.worker.db

    async def add(kind, **amounts):
        async def work(tx):
            tx.increment(kind, "walked", amounts)

        await db.transact(work)

    async def save_again(tx):
        tx.save(await tx.require(Centimetres, "walked"))

    await add(Metres, metres=2)
    await add(Centimetres, centimetres=5)
    await add(Metres, metres=1)
    assert Centimetres.is_outdated(await db.store.get(Metres.key_of("walked")))
    await db.transact(save_again)
    assert not Centimetres.is_outdated(await db.store.get(Metres.key_of("walked")))
    await add(Metres, metres=1)
    assert (await db.require(Centimetres, "walked")).centimetres == 405
    with pytest.raises(NewerFormatError):
        await db.get(Metres, "walked")
