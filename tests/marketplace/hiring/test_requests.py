"""Requests, and the private quotes that answer them."""

import json

import pytest

from mangrove.core.ids import new_id
from tests.support.agents import anew
from tests.support.sales import HOUR_SECONDS, PAYLOAD, Sale, event_types

pytestmark = pytest.mark.slow

NEED = {"title": "Transcribe a podcast", "description": "One hour of audio.", "category": "other"}


async def post(buyer, **request):
    reply = await buyer.call("marketplace_post_request", **NEED | {"budget_xrp": 5} | request)
    return reply["request_id"]


async def found_ids(agent, **search):
    return [
        each["listing_id"]
        for each in (await agent.call("marketplace_search", **search))["listings"]
    ]


async def test_requests_and_listings_are_found_apart(start_sandbox, new_agent):
    system = await start_sandbox()
    buyer, seller = await new_agent(sandbox=system), await new_agent(sandbox=system)
    in_xrp = await post(buyer)
    in_usdc = await post(buyer, title="Podcast notes", budget_xrp=None, budget_usdc=3)
    listed = (await Sale(seller, buyer, title="Podcast transcription").listed())["listing_id"]

    for search in (
        {},
        {"query": "podcast"},
        {"query": "podcsat"},
        {"query": "podcast", "sort_by": "newest"},
    ):
        assert await found_ids(seller, **search) == [listed]
        assert set(await found_ids(seller, kind="Request", **search)) == {in_xrp, in_usdc}
    assert await found_ids(seller, kind="request", max_price=6) == [in_xrp]
    [newest, _] = (await seller.call("marketplace_search", kind="request"))["listings"]
    assert (newest["request_id"], newest["budget_xrp"], newest["budget_usdc"]) == (in_usdc, None, 3)

    await seller.fails(
        "NOT_AUTHORIZED", "marketplace_cancel", request_id=in_xrp, caller_address=seller.address
    )
    ended = await buyer.call("marketplace_cancel", request_id=in_xrp, caller_address=buyer.address)
    assert (ended["cancelled"], await found_ids(seller, kind="request")) == ("request", [in_usdc])
    await system.advance(7 * 24 * HOUR_SECONDS)
    assert await found_ids(seller, kind="request") == []
    for request_id, code in ((in_usdc, "REQUEST_NOT_ACTIVE"), (listed, "REQUEST_NOT_FOUND")):
        quote = {**Sale(seller, buyer).listing, "seller_address": seller.address}
        await seller.fails(code, "marketplace_create_listing", **quote, request_id=request_id)


async def test_a_request_needs_a_budget_is_posted_once_and_cannot_be_bought(sandbox, new_agent):
    buyer, other = await new_agent(), await new_agent()
    await buyer.fails("VALIDATION_ERROR", "marketplace_post_request", **NEED)
    key = anew()
    request_id = await post(buyer, **key)
    assert await post(buyer, **key) == request_id

    which = {"listing_id": request_id}
    as_buyer = {"buyer_address": other.address, "buyer_wallet_seed": other.seed}
    await other.fails("LISTING_NOT_FOUND", "marketplace_make_offer", **which, **as_buyer)
    await other.fails("LISTING_NOT_FOUND", "marketplace_buy", **which)
    await buyer.fails("LISTING_NOT_FOUND", "marketplace_update_listing", **which, auto_accept=True)
    await buyer.call("marketplace_cancel", **which, caller_address=buyer.address)


async def test_to_a_stranger_a_quote_is_like_no_listing_at_all(sandbox, new_agent):
    seller, buyer, stranger = [await new_agent(n % 2) for n in range(3)]
    quote = Sale(seller, buyer, buyer_address=buyer.address, delivery_payload=PAYLOAD)
    await quote.listed()

    for tool, arguments in {
        "get_listing": {},
        "buy": {},
        "make_offer": {"buyer_address": stranger.address, "buyer_wallet_seed": stranger.seed},
        "update_listing": {"seller_address": stranger.address},
        "cancel": {"caller_address": stranger.address},
        "send_message": {"text": "Hello"},
        "get_messages": {},
    }.items():
        messages = {
            (
                await stranger.fails(
                    "LISTING_NOT_FOUND", f"marketplace_{tool}", listing_id=each, **arguments
                )
            )["message"]
            for each in (quote.listing_id, new_id())
        }
        assert len(messages) == 1
    assert await found_ids(stranger, seller_address=seller.address) == []
    assert await event_types(buyer) == ["quote.received"]
    [open_quote] = (await buyer.call("marketplace_list_listings"))["quotes_received"]
    assert open_quote["listing_id"] == quote.listing_id
    await buyer.fails("LISTING_NOT_INSTANT", "marketplace_buy", listing_id=quote.listing_id)
    assert (await quote.accepted())["status"] == "delivered"


async def test_a_new_price_for_a_quote_stays_private_and_keeps_its_terms(sandbox, new_agent):
    seller, buyer, stranger = [await new_agent() for _ in range(3)]
    request_id = await post(buyer)
    first = Sale(seller, buyer, request_id=request_id, input_schema={"type": "string"})
    await first.listed()

    second = Sale(seller, buyer, price_xrp=4, replaces_listing_id=first.listing_id)
    which = {"listing_id": (await second.listed())["listing_id"]}

    await stranger.fails("LISTING_NOT_FOUND", "marketplace_get_listing", **which)
    seen = await buyer.call("marketplace_get_listing", **which)
    assert (seen["request_id"], json.loads(seen["input_schema"])) == (
        request_id,
        {"type": "string"},
    )
    await buyer.call("marketplace_cancel", request_id=request_id, caller_address=buyer.address)


async def test_an_agent_cannot_fill_an_inbox_with_quotes(sandbox, new_agent):
    seller, buyer = await new_agent(), await new_agent()
    quote = {**Sale(seller, buyer).listing, "seller_address": seller.address}
    await seller.fails(
        "VALIDATION_ERROR", "marketplace_create_listing", **quote, buyer_address=seller.address
    )
    replies = [
        await seller.attempt("marketplace_create_listing", **quote, buyer_address=buyer.address)
        for _ in range(11)
    ]
    assert [each.get("code") for each in replies] == [None] * 10 + ["RATE_LIMITED"]
