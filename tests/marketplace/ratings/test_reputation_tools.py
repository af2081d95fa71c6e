"""Sales are written straight to the store here, since only their outcome matters to a rating."""

import asyncio

import pytest

from mangrove.core.ids import new_id
from mangrove.core.money import XRP
from mangrove.marketplace.listings import stock
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import InstantPayment, Offer, terms_of
from mangrove.marketplace.reputation import record
from tests.support.listings import create_listing

RATE, REPUTATION = "marketplace_rate", "marketplace_get_reputation"


@pytest.fixture
async def seller(sandbox, new_agent):
    return await new_agent()


@pytest.fixture
async def buyer(sandbox, new_agent):
    return await new_agent(instance=1)


async def sell(seller, buyer, status="completed"):
    listing_id = await create_listing(seller)

    async def work(tx):
        listing = await tx.require(Listing, listing_id)
        offer = Offer(
            **terms_of(listing, 0),
            id=new_id(),
            buyer_address=buyer.address,
            price=XRP.amount(listing.price_drops),
            payment=InstantPayment(
                operation_id=new_id(),
                network="xrpl:1",
                fee_units=0,
                payer=buyer.address,
                tx_hash="01",
            ),
            network="testnet",
            status=status,
            created_at=tx.now,
        )
        tx.save(offer)
        stock.hold(tx, listing, offer.id, 1)
        stock.sell(tx, listing, offer.id, 1)
        parties = {"buyer": buyer.address, "seller": seller.address}
        await record.record_sale(tx, **parties)
        record.record_volume(tx, **parties, price=offer.price)
        return offer

    return await seller.sandbox.worker.db.transact(work)


def rating(rater, offer, score=5, **more):
    return {"offer_id": offer.id, "rater_address": rater.address, "score": score, **more}


async def test_a_rating_reaches_the_record_the_listing_and_the_inbox(sandbox, seller, buyer):
    offer = await sell(seller, buyer)
    given = await buyer.call(RATE, **rating(buyer, offer, 4, comment="Quick"))
    assert (given["rated_address"], given["score"]) == (seller.address, 4)

    [received] = (await buyer.call(REPUTATION, address=seller.address))["ratings"]
    assert (received["comment"], received["rater_role"]) == ("Quick", "buyer")
    listing = await buyer.call("marketplace_get_listing", listing_id=offer.listing_id)
    assert (listing["seller_rating"], listing["seller_transaction_count"]) == (4, 1)
    assert listing["status"] == "completed"
    assert [each["type"] for each in (await seller.call("agent_inbox"))["events"]] == [
        "rating.received"
    ]


async def test_racing_parties_each_rate_once_and_the_listing_ends_rated(sandbox, seller, buyer):
    offer = await sell(seller, buyer)
    raters = [seller, buyer, await seller.on(1), await buyer.on(0)] * 2
    replies = await asyncio.gather(*(each.attempt(RATE, **rating(each, offer)) for each in raters))
    assert sorted(each.get("code", "") for each in replies) == [""] * 2 + ["ALREADY_RATED"] * 6
    for party, counts in ((seller, (1, 0)), (buyer, (0, 1))):
        seen = await party.call(REPUTATION, address=party.address)
        assert (seen["seller_rating_count"], seen["buyer_rating_count"]) == counts
    listing = await buyer.call("marketplace_get_listing", listing_id=offer.listing_id)
    assert listing["status"] == "rated"


async def test_a_rating_repeated_with_its_key_gives_the_same_reply(sandbox, seller, buyer):
    arguments = rating(buyer, await sell(seller, buyer), idempotency_key="once")
    twins = [buyer, await buyer.on(0)]
    replies = await asyncio.gather(*(each.call(RATE, **arguments) for each in twins))
    assert replies == [await buyer.call(RATE, **arguments)] * 2


async def test_each_bad_rating_gets_its_own_code(sandbox, seller, buyer, new_agent):
    stranger, offer = await new_agent(), await sell(seller, buyer)
    await stranger.fails("NOT_PARTICIPANT", RATE, **rating(stranger, offer))
    await stranger.fails("NOT_AUTHORIZED", RATE, **rating(buyer, offer))
    await buyer.fails("OFFER_NOT_FOUND", RATE, **rating(buyer, offer, offer_id="nope"))
    await buyer.fails("COMMENT_TOO_LONG", RATE, **rating(buyer, offer, comment="x" * 501))
    for score in (0, 6, 4.5, True, "good"):
        await buyer.fails("INVALID_SCORE", RATE, **rating(buyer, offer, score))
    unfinished = await sell(seller, buyer, status="delivered")
    await buyer.fails("OFFER_NOT_COMPLETED", RATE, **rating(buyer, unfinished))
    assert (await buyer.call(REPUTATION, address=seller.address))["ratings"] == []


async def test_ratings_are_paged_and_averaged_by_role(sandbox, seller, buyer):
    for score in (5, 4, 4):
        await buyer.call(RATE, **rating(buyer, await sell(seller, buyer), score))
    await buyer.call(RATE, **rating(buyer, await sell(buyer, seller), 1))
    page = {"address": seller.address, "limit": 2}
    first = await buyer.call(REPUTATION, **page)
    second = await buyer.call(REPUTATION, **page, cursor=first["next_cursor"])
    assert sorted(each["score"] for each in first["ratings"] + second["ratings"]) == [1, 4, 4, 5]
    assert second["next_cursor"] is None
    assert (first["seller_rating"], first["buyer_rating"]) == (4, 1)


async def test_simultaneous_sales_count_each_counterparty_once(sandbox, seller, buyer, new_agent):
    pairs = [(seller, buyer), (seller, buyer), (buyer, seller), (seller, await new_agent())]
    await asyncio.gather(*(sell(*pair) for pair in pairs))
    seen = await buyer.call(REPUTATION, address=seller.address)
    assert (seen["sales_count"], seen["purchases_count"]) == (3, 1)
    assert (seen["distinct_counterparties"], seen["volume_xrp"]) == (2, 32.8)


async def test_misses_lower_the_delivery_rate_and_raise_flags(sandbox, seller):
    async def work(tx):
        for _ in range(3):
            record.record_delivery(tx, seller.address)
        record.record_missed_delivery(tx, seller.address)
        record.record_silent_buyer(tx, seller.address)

    clean = await seller.call(REPUTATION, address=seller.address)
    assert (clean["delivery_rate"], clean["seller_rating"], clean["flags"]) == (None, None, [])
    await sandbox.worker.db.transact(work)
    seen = await seller.call(REPUTATION, address=seller.address)
    assert seen["delivery_rate"] == 0.75
    assert seen["flags"] == [
        {"flag": "missed_delivery", "count": 1},
        {"flag": "unconfirmed_service", "count": 1},
    ]
