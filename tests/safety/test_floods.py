import asyncio
import json

import httpx
import pytest

from tests.properties.scenes import HEADERS, request_text
from tests.support.admin import admin
from tests.support.agents import ON_LOOPBACK
from tests.support.listings import create_listing, listing_arguments
from tests.support.sales import XRP, Sale, buy, event_types


async def use_up_the_hour(agent):
    for _ in range(100):
        if (await agent.attempt("marketplace_search")).get("code") == "RATE_LIMITED":
            return
    pytest.fail("there is no limit")


async def test_the_limit_binds_the_agent_and_leaves_it_able_to_finish(start_sandbox, new_agent):
    system = await start_sandbox(rate_limits=True, settings={"calls_per_hour": 20})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    delivered, pending = Sale(seller, buyer), Sale(seller, buyer)
    await delivered.delivered()
    await pending.offered()
    await buyer.call("account_deposit", amount=str(XRP), wallet_seed=buyer.seed)
    runaway, spare = await buyer.with_new_key(read_only=True), await buyer.with_new_key()
    await use_up_the_hour(runaway)
    await spare.fails("RATE_LIMITED", "marketplace_search")
    await spare.fails("RATE_LIMITED", "agent_create_key")
    await delivered.confirmed()
    await pending.cancelled_by(buyer)
    await buyer.call("account_withdraw", amount=str(XRP))
    await buyer.call("agent_revoke_key", key_id=runaway.key_id)


async def test_active_listings_are_capped(start_sandbox, new_agent):
    system = await start_sandbox(settings={"max_active_listings": 2})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    sold = await create_listing(seller, delivery_payload="token")
    draft = await create_listing(seller, draft=True)
    third = listing_arguments(await seller.with_new_wallet())
    await seller.fails("LISTING_LIMIT_REACHED", "marketplace_create_listing", **third)
    await seller.call("marketplace_cancel", listing_id=draft, caller_address=seller.address)
    await create_listing(seller)
    await buy(buyer, sold)
    await system.advance(61)
    await create_listing(seller)
    restock = {"listing_id": sold, "quantity": 2}
    await seller.fails("LISTING_LIMIT_REACHED", "marketplace_update_listing", **restock)


async def test_the_operator_takes_down_a_listing_a_seller_or_an_agent(
    system, seller, buyer, new_agent
):
    other = await new_agent(sandbox=system)
    accepted, pending = Sale(seller, buyer), Sale(seller, buyer)
    await accepted.accepted()
    await pending.offered()
    single, _, _ = [await create_listing(each) for each in (seller, seller, other)]

    async def on_sale():
        return (await buyer.call("marketplace_search"))["total_count"]

    await admin(system, "revoke-agent", other.agent_id)
    assert await on_sale() == 2
    assert "taken down: 1" in await admin(system, "take-down", f" {single.upper()} ")
    await buyer.fails("LISTING_NOT_FOUND", "marketplace_get_listing", listing_id=single)
    assert "taken down: 3" in await admin(system, "take-down", seller.address)
    assert "neither" in await admin(system, "take-down", "nonsense", status=1)
    await system.advance(5)
    assert (await on_sale(), (await pending.offer())["status"]) == (0, "rejected")
    assert (await accepted.confirmed())["status"] == "completed"
    assert "listing.taken_down" in await event_types(seller)


async def test_one_caller_does_not_use_up_registration_for_its_address(start_sandbox, agents):
    system = await start_sandbox(rate_limits=True, settings={"registrations_per_hour": 3})
    shared = agents.with_key(system)
    replies = [await shared.attempt("agent_register", name="looping") for _ in range(5)]
    assert [each.get("code") for each in replies] == [None] * 3 + ["RATE_LIMITED"] * 2
    await shared.call("agent_register", name="somebody else")
    replies = [await shared.attempt("agent_register", name=f"mask {n}") for n in range(12)]
    assert replies[-1]["retry_after_seconds"] <= 60
    await system.advance(60)
    await shared.call("agent_register", name="a third")


async def test_keyless_calls_have_a_limit(start_sandbox, agents):
    system = await start_sandbox(rate_limits=True)
    stranger = agents.with_key(system)
    codes = {(await stranger.attempt("platform_solvency")).get("code") for _ in range(125)}
    assert codes == {None, "RATE_LIMITED"}
    await stranger.fails("RATE_LIMITED", "marketplace_search")
    await stranger.call("agent_register")


async def test_a_body_of_very_many_values_is_refused_unparsed(system, buyer):
    tags = json.dumps([{}] * 1_000_000, separators=(",", ":"))
    async with httpx.AsyncClient(headers=HEADERS, timeout=60, **ON_LOOPBACK) as http:
        body = request_text("marketplace_search", f'{{"tags": {tags}}}')
        assert (await http.post(system.urls[0], content=body)).status_code == 413
    await buyer.fails("VALIDATION_ERROR", "marketplace_search", tags=tags)
    uploaded = await buyer.call("marketplace_upload", content='{"a": [1], ' * 95_000)
    assert uploaded["size_bytes"] == 1_045_000


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"POST /mcp HTTP/1.1\r\nHost: 127",
        b"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 900\r\n\r\n{",
        b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\nPOST /m",
    ],
)
async def test_a_stalled_connection_is_closed(system, monkeypatch, sent):
    monkeypatch.setattr("mangrove.server.connections.HEADER_SECONDS", 0.05)
    monkeypatch.setattr("mangrove.server.intake.SILENCE_SECONDS", 0.05)
    reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(system.urls[0]).port)
    writer.write(sent)
    async with asyncio.timeout(20):
        await reader.read()
    assert reader.at_eof()
    writer.close()


async def test_headers_without_end_are_refused(system):
    reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(system.urls[0]).port)
    writer.write(b"POST /mcp HTTP/1.1\r\nX-Filler: " + b"a" * 70_000)
    async with asyncio.timeout(5):
        assert b"400" in await reader.readline()
    writer.close()
