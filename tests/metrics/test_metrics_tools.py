from typing import get_args

import pytest

from mangrove.core.categories import Category
from mangrove.core.clock import HOUR, iso
from mangrove.metrics.reports import arguments
from tests.support.sales import Sale

OVERVIEW, TRENDS, HISTORY = (
    "metrics_market_overview",
    "metrics_category_trends",
    "metrics_price_history",
)


@pytest.fixture(params=["sqlite", "firestore"])
async def system(request, start_sandbox):
    if request.param == "firestore":
        request.getfixturevalue("firestore_host")
    return await start_sandbox(store=request.param, instances=2)


def test_the_categories_are_the_marketplaces():
    assert get_args(arguments.Category) == get_args(Category)


async def test_an_empty_market_has_zero_counts_and_null_prices(start_sandbox, new_agent):
    agent = await new_agent(sandbox=await start_sandbox())
    overview = await agent.call(OVERVIEW)
    assert overview["as_of"]
    assert (overview["total_listings"], overview["total_transactions"]) == (0, 0)
    assert (overview["average_price_xrp"], overview["top_categories"]) == (None, [])
    trends = await agent.call(TRENDS, category=" Data ")
    assert (trends["time_window"], trends["demand_supply_ratio"]) == ("7d", None)
    points = (await agent.call(HISTORY, category="data", interval="1D"))["data_points"]
    assert [(each["transaction_count"], each["avg_price_xrp"]) for each in points] == [
        (0, None)
    ] * 31


async def test_bad_arguments_get_their_own_codes_and_cost_nothing(sandbox, new_agent):
    agent = await new_agent()
    await agent.fails("INVALID_TIME_WINDOW", OVERVIEW, time_window="90d")
    await agent.fails("INVALID_INTERVAL", HISTORY, category="data", interval="1m")
    for tool in (TRENDS, HISTORY):
        await agent.fails("INVALID_CATEGORY", tool, category="all")
        await agent.fails("INVALID_TIME_WINDOW", tool, category="data", time_window="1y")
    assert (await agent.call(TRENDS, category="data"))["usage"]["calls_used"] == 1


async def test_trade_on_any_instance_shows_within_five_minutes(system, new_agent):
    seller, buyer = await new_agent(sandbox=system), await new_agent(1, sandbox=system)
    sale = Sale(seller, buyer, subcategory="GPU", tags=["A100"], quantity=2)
    await sale.confirmed()
    await buyer.call(
        "marketplace_rate", offer_id=sale.offer_id, rater_address=buyer.address, score=4
    )
    for query in ("gpu", "gpu", "a100", "hour"):
        await buyer.call("marketplace_search", query=query, category="compute", subcategory="gpu")
    await system.advance(300)

    [top] = (await seller.call(OVERVIEW))["top_sellers"]
    assert (top["seller_address"], top["volume_xrp"], top["rating"]) == (seller.address, 8.2, 4)
    trends = await seller.call(TRENDS, category="compute")
    assert (trends["search_count"], trends["listing_count"]) == (3, 1)
    assert (trends["demand_supply_ratio"], trends["top_tags"]) == (3, ["a100"])
    points = (await seller.call(HISTORY, category="compute", subcategory="Gpu"))["data_points"]
    assert [each["max_price_xrp"] for each in points if each["transaction_count"]] == [8.2]


async def test_listings_are_counted_as_they_sell_out_come_back_and_end(system, new_agent):
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)

    async def counts():
        await system.cloud.fire("metrics_rollup")
        await system.cloud.drain()
        overview = await seller.call(OVERVIEW)
        by_category = {
            each["category"]: each["listing_count"] for each in overview["top_categories"]
        }
        assert sum(by_category.values()) == overview["active_listings"]
        return overview["total_listings"], {name: n for name, n in by_category.items() if n}

    async def update(sale, **changes):
        await seller.call("marketplace_update_listing", listing_id=sale.listing_id, **changes)

    one = Sale(seller, buyer)
    brief = Sale(seller, buyer, category="data", expires_at=iso(system.clock.now() + HOUR))
    for each in (one, brief, Sale(seller, buyer, draft=True)):
        await each.listed()
    assert await counts() == (2, {"compute": 1, "data": 1})
    await one.confirmed()
    assert await counts() == (2, {"data": 1})
    await update(one, quantity=2, category="code")
    assert await counts() == (2, {"code": 1, "data": 1})
    await system.advance(3_601)
    assert await counts() == (2, {"code": 1})
    await update(brief, remove=["expires_at"])
    await seller.call(
        "marketplace_cancel", listing_id=one.listing_id, caller_address=seller.address
    )
    assert await counts() == (2, {"data": 1})


async def test_a_swap_shows_in_dex_activity(start_sandbox, new_agent):
    system = await start_sandbox()
    agent = await new_agent(sandbox=system)
    quote = await agent.call("dex_get_quote", input_token="XRP", output_token="USD", amount=10)
    await agent.call("dex_swap", quote_id=quote["best_quote"]["quote_id"], wallet_seed=agent.seed)
    await system.advance(300)
    dex = (await agent.call(OVERVIEW))["dex_activity"]
    assert (dex["swap_count"], dex["top_pairs"][0]["pair"]) == (1, "XRP/RLUSD")
    assert dex["volume_xrp"] == pytest.approx(10, rel=0.01)
