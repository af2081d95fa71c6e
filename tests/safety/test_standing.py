import pytest

from tests.support.listings import create_listing
from tests.support.sales import Sale, buy

CHEAP = {"price_xrp": "1e-6", "quantity": 0, "delivery_payload": "token"}


@pytest.fixture
async def system(start_sandbox):
    """These tests read the whole market's figures."""
    return await start_sandbox()


async def rate(buyer, listing_id, score, times=1):
    for _ in range(times):
        key = f"at {buyer.sandbox.clock.now()}"
        bought = await buy(buyer, listing_id, idempotency_key=key)
        rating = {"offer_id": bought["offer_id"], "rater_address": buyer.address, "score": score}
        reply = await buyer.call("marketplace_rate", **rating)
    return reply


async def found(agent, **search):
    return (await agent.call("marketplace_search", **search))["listings"]


async def top_sellers(agent):
    await agent.sandbox.cloud.fire("metrics_rollup")
    overview = await agent.call("metrics_market_overview")
    return overview["total_volume_xrp"], [each["volume_xrp"] for each in overview["top_sellers"]]


async def test_each_counterparty_has_one_voice(system, seller, buyer, new_agent):
    listing_id = await create_listing(seller, **CHEAP)
    for _ in range(3):
        await rate(await new_agent(sandbox=system), listing_id, 1)
    await rate(buyer, listing_id, 5, times=10)
    for _ in range(3):
        await rate(await buyer.with_new_wallet(), listing_id, 5)
    [listing] = await found(buyer)
    assert (listing["seller_rating"], listing["seller_rating_count"]) == (2, 4)
    await rate(buyer, listing_id, 1)
    listing = await buyer.call("marketplace_get_listing", listing_id=listing_id)
    assert (listing["seller_rating"], listing["seller_rating_count"]) == (1, 4)


async def test_one_five_does_not_outrank_many_good_ratings(system, seller, buyer, new_agent):
    known = await create_listing(seller, **CHEAP)
    new = await create_listing(await new_agent(sandbox=system), **CHEAP)
    await rate(buyer, new, 5)
    for score in (5, 5, 5, 4):
        await rate(await new_agent(sandbox=system), known, score)
    assert [each["listing_id"] for each in await found(buyer, sort_by="rating")] == [known, new]


async def test_sales_within_one_agent_count_for_nothing(seller):
    itself = await seller.with_new_wallet()
    listing_id = await create_listing(seller, **CHEAP | {"price_xrp": 40})
    rated = await rate(itself, listing_id, 5)
    await Sale(seller, itself).confirmed()
    await seller.call("marketplace_pay_fees", wallet_seed=seller.seed)
    assert await top_sellers(seller) == (0, [])
    record = await seller.call("marketplace_get_reputation", address=seller.address)
    figures = ("sales_count", "volume_xrp", "seller_rating", "delivery_rate", "ratings")
    assert [record[name] for name in figures] == [0, 0, None, None, []]
    assert rated["counted"] is False


async def test_volume_counts_as_its_fee_is_paid(system, seller, buyer):
    for price_xrp in (30, 50):
        await buy(buyer, await create_listing(seller, **CHEAP | {"price_xrp": price_xrp}))
    assert await top_sellers(buyer) == (0, [])
    payment = {"sender_address": seller.address, "destination": system.treasury_address}
    await seller.call("wallet_send", **payment, amount_xrp=0.4, sender_seed=seller.seed)
    await system.advance(180)
    assert await top_sellers(buyer) == (30, [30])
    await seller.call("marketplace_pay_fees", wallet_seed=seller.seed)
    await system.advance(1)
    assert await top_sellers(buyer) == (80, [80])
    record = await buyer.call("marketplace_get_reputation", address=seller.address)
    assert (record["sales_count"], record["sold_xrp"]) == (2, 80)
    assert (await buyer.call("metrics_market_overview"))["total_transactions"] == 2
