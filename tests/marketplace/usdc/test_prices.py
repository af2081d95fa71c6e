"""Listings, requests, search and figures in dollars."""

import pytest

from tests.support.sales import PAYLOAD, Sale, record_of

CREATE, SEARCH = "marketplace_create_listing", "marketplace_search"
WORK = {"title": "Proofread", "description": "One page.", "category": "other"}


async def test_a_listing_needs_a_price_that_its_seller_can_receive(dollars, new_agent):
    on_base, on_xrpl = await dollars.agent(), await new_agent(sandbox=dollars.sandbox)
    for seller, prices in (
        (on_base, {}),
        (on_base, {"price_xrp": 1}),
        (on_xrpl, {"price_usdc": 1}),
    ):
        listing = WORK | prices | {"listing_type": "service", "seller_address": seller.address}
        await seller.fails("VALIDATION_ERROR" if prices else "INVALID_PRICE", CREATE, **listing)
    created = await on_base.call(
        CREATE, **WORK, listing_type="service", seller_address=on_base.address.lower(), price_usdc=1
    )
    listing = await on_xrpl.call("marketplace_get_listing", listing_id=created["listing_id"])
    assert (listing["price_xrp"], listing["pay_to_base"]) == (None, on_base.address)
    assert listing["next_actions"][0]["arguments"]["asset"] == "USDC"


async def test_search_goes_by_one_asset_and_says_what_it_left_out(dollars, new_agent):
    seller, payee = await new_agent(sandbox=dollars.sandbox), await dollars.agent()
    for title, xrp, usdc in (
        ("both", 1, 9),
        ("xrp", 5, None),
        ("cheap", None, 2),
        ("dear", None, 30),
    ):
        prices = {"price_xrp": xrp, "price_usdc": usdc, "pay_to_base": usdc and payee.address}
        await Sale(seller, None, title=title, description="Zebra stripes.", **prices).listed()

    async def found(**search):
        reply = await seller.call(SEARCH, seller_address=seller.address, **search)
        return [each["title"] for each in reply["listings"]], reply["left_out_in_usdc"]

    assert await found(sort_by="price_asc") == (["both", "xrp"], 2)
    assert await found(sort_by="price_asc", asset="usdc") == (["cheap", "both", "dear"], 0)
    assert await found(query="zebra stripes", asset="USDC", min_price=3, max_price=10) == (
        ["both"],
        0,
    )
    assert len((await found(asset="any"))[0]) == 4
    await seller.fails("VALIDATION_ERROR", SEARCH, asset="any", max_price=3)
    nothing = await seller.call(SEARCH, query="dear zebra", match="all_words")
    assert (nothing["total_count"], nothing["left_out_in_usdc"]) == (0, 1)
    wider = nothing["next_actions"][0]["arguments"]
    assert (await seller.call(SEARCH, **wider))["total_count"] == 1


@pytest.mark.parametrize("asks_from", ["base", "xrpl"])
async def test_a_request_is_asked_about_quoted_and_hired_in_dollars(dollars, new_agent, asks_from):
    seller, buyer = await dollars.agent(), await dollars.agent(usdc=5)
    if asks_from == "xrpl":
        await buyer.call("wallet_create")
    budget = {"budget_usdc": 4} if asks_from == "base" else {"budget_xrp": 4}
    request = {
        "request_id": (await buyer.call("marketplace_post_request", **WORK, **budget))["request_id"]
    }
    await seller.call("marketplace_send_message", **request, text="How long is it?")
    sale = Sale(seller, buyer, price_usdc=3, price_xrp=None, **request)
    await sale.listed()
    stranger = await dollars.agent(usdc=5)
    for arguments in (sale.with_buyer(stranger).offer_arguments, {"listing_id": sale.listing_id}):
        await stranger.fails("LISTING_NOT_FOUND", "marketplace_make_offer", **arguments)
    await sale.confirmed()
    assert await dollars.usdc(seller.address) == 2_970_000


async def test_an_instant_sales_volume_waits_for_its_fee(dollars):
    sale = await dollars.sale(delivery_payload=PAYLOAD, quantity=0)
    await sale.listed()
    buying = {"listing_id": sale.listing_id, "wallet_seed": sale.buyer.seed}
    await sale.buyer.call("marketplace_buy", **buying)
    assert (await record_of(sale.seller))["sold_usdc"] == 0
    await sale.seller.call("marketplace_pay_fees", wallet_seed=sale.seller.seed)
    await dollars.sandbox.advance(1)
    assert (await record_of(sale.seller))["sold_usdc"] == 10


async def test_market_figures_never_add_one_asset_to_another(private_dollars, new_agent):
    dollars = await private_dollars()
    in_usdc = await dollars.sale()
    await in_usdc.confirmed()
    await Sale(*[await new_agent(sandbox=dollars.sandbox) for _ in range(2)]).confirmed()
    await dollars.sandbox.advance(600)
    overview = await in_usdc.buyer.call("metrics_market_overview")
    figures = ("total_transactions", "total_volume_xrp", "total_volume_usdc", "average_price_usdc")
    assert [overview[name] for name in figures] == [2, 8.2, 10, 10]
    history = await in_usdc.buyer.call("metrics_price_history", category="compute")
    (point,) = [each for each in history["data_points"] if each["volume_usdc"]]
    assert (point["min_price_usdc"], point["max_price_usdc"]) == (10, 10)
