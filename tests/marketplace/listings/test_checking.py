"""Checks that take long, lose their worker, or are overtaken by a new key."""

import asyncio
import base64

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from mangrove.marketplace.listings import checking
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.sandbox.ipfs.app import ipfs_app
from mangrove.sandbox.ipfs.blocks import Blocks
from mangrove.sandbox.loopback import Servers
from tests.support.goods import ipfs_add, seal
from tests.support.sales import Sale, event_types

WRONG_KEY = base64.b64encode(bytes(32)).decode()


class SlowGateway:
    """Holds one file, and answers nothing until it is opened."""

    def __init__(self):
        self.opened = asyncio.Event()
        self.asked = asyncio.Queue()

    async def relay(self, request):
        self.asked.put_nowait(request.url.path)
        await self.opened.wait()
        async with httpx.AsyncClient(verify=False, trust_env=False) as http:
            url = f"{self.origin}{request.url.path}?{request.url.query}"
            reply = await http.get(url, headers={"accept": request.headers["accept"]})
        return Response(reply.content, reply.status_code, media_type=reply.headers["content-type"])

    async def next_request(self):
        await asyncio.wait_for(self.asked.get(), 30)


@pytest.fixture
async def gateway(tmp_path):
    async with Servers() as servers:
        slow, front, back = SlowGateway(), servers.reserve(), servers.reserve()
        slow.url, slow.origin = front.origin, back.origin
        await servers.serve(ipfs_app(Blocks(tmp_path / "blocks")), back)
        await servers.serve(Starlette(routes=[Route("/{path:path}", slow.relay)]), front)
        sealed, goods = seal(b"prices")
        slow.key = goods.pop("decryption_key")
        uri = f"ipfs://{(await ipfs_add(back.origin, sealed))['Hash']}"
        slow.file = {"listing_type": "static", "storage_uri": uri, **goods}
        yield slow
        slow.opened.set()


@pytest.fixture
async def system(start_sandbox, gateway):
    settings = {"ipfs_gateways": [gateway.url], "operation_wait_seconds": 0}
    return await start_sandbox(settings=settings)


async def two_checks(sandbox, new_agent, gateway):
    """A delivery and a listing, each with a check that waits for the gateway."""
    seller, buyer = [await new_agent(sandbox=sandbox) for _ in range(2)]
    sale = Sale(seller, buyer, gateway.key, **gateway.file)
    for step in (sale.offered, sale.accepted):
        await step()
        await sandbox.advance(1)
    stocked = Sale(seller, buyer, delivery_payload=gateway.key, **gateway.file)
    for step in (sale.delivered, stocked.listed):
        assert (await step())["verification"] == "pending"
        await gateway.next_request()
    return sale, stocked


async def assert_verified(sale, stocked):
    assert (await sale.offer())["verification"] == "verified"
    assert (await sale.buyer.call("marketplace_get_listing", listing_id=stocked.listing_id))[
        "verified"
    ]


async def test_a_check_whose_worker_is_killed_is_soon_run_again(start_dev, new_agent, gateway):
    env = {"MANGROVE_IPFS_GATEWAYS": gateway.url, "MANGROVE_OPERATION_WAIT_SECONDS": "0"}
    dev = await start_dev(env=env)
    sale, stocked = await two_checks(dev, new_agent, gateway)
    await dev.restart()
    gateway.opened.set()
    await dev.advance(60)
    await assert_verified(sale, stocked)


async def test_a_long_check_keeps_its_lease(system, new_agent, gateway, monkeypatch):
    monkeypatch.setattr(checking, "RENEW_EVERY_SECONDS", 0.02)
    sale, stocked = await two_checks(system, new_agent, gateway)
    for kind, record_id in ((Offer, sale.offer_id), (Listing, stocked.listing_id)):
        first = (await system.worker.db.require(kind, record_id)).check
        async with asyncio.timeout(30):
            while (latest := (await system.worker.db.require(kind, record_id)).check) == first:
                await sale.offer()
        assert latest.due_at > first.due_at
        assert latest.runs == 1
    gateway.opened.set()
    await system.advance(1)
    await assert_verified(sale, stocked)


@pytest.mark.parametrize("right_key_is_last", [True, False])
async def test_a_verdict_on_a_replaced_key_is_dropped(
    system, new_agent, gateway, right_key_is_last
):
    seller = await new_agent(sandbox=system)
    first, last = (WRONG_KEY, gateway.key) if right_key_is_last else (gateway.key, WRONG_KEY)
    draft = Sale(seller, None, delivery_payload=first, draft=True, **gateway.file)
    named = {"listing_id": (await draft.listed())["listing_id"]}
    await gateway.next_request()
    await seller.call("marketplace_update_listing", **named, delivery_payload=last)
    await gateway.next_request()
    gateway.opened.set()
    await system.advance(1)

    assert (await seller.call("marketplace_get_listing", **named))["verified"] is right_key_is_last
    verdict = "listing.verified" if right_key_is_last else "listing.payload_refused"
    assert await event_types(seller) == [verdict]


async def test_a_listing_goes_on_sale_when_its_check_outlasts_the_call(system, new_agent, gateway):
    sale = Sale(await new_agent(sandbox=system), None, delivery_payload=gateway.key, **gateway.file)
    listed = await sale.listed()
    assert (listed["status"], listed["verification"]) == ("active", "pending")
    gateway.opened.set()
