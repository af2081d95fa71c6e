"""A seller who is away does only so much work for buyers who may never pay."""

import pytest

from tests.support.sales import HOUR_SECONDS, PAYLOAD, Sale, arbitrated_sale

pytestmark = pytest.mark.slow

UNATTENDED = {"auto_accept": True, "quantity": 0, "delivery_payload": PAYLOAD}


async def statuses(sales):
    return [(await sale.offer())["status"] for sale in sales]


async def cause_told(seller):
    return (await seller.call("agent_inbox"))["events"][-1]["cause"]


async def test_three_newcomers_are_served_and_the_next_as_one_ends(sandbox, new_agent):
    seller = await new_agent()
    sales = [Sale(seller, await new_agent(n % 2), **UNATTENDED) for n in range(6)]
    for sale in sales:
        await sale.offered()
    assert await statuses(sales) == ["delivered"] * 3 + ["pending"] * 3
    assert "never paid" in await cause_told(seller)

    await sales[3].cancelled_by(sales[3].buyer)
    await sales[0].buyer.call("marketplace_confirm_delivery", **sales[0].as_buyer)
    await sandbox.advance(0)

    assert await statuses(sales[3:]) == ["cancelled", "delivered", "pending"]
    assert (await sales[1].with_buyer(sales[0].buyer).offered())["status"] == "delivered"
    assert (await sales[5].accepted())["status"] == "delivered"


async def test_a_buyer_in_dispute_or_who_lost_one_lately_is_passed_over(start_sandbox, new_agent):
    system = await start_sandbox()
    seller, other, buyer, arbiter = [await new_agent(sandbox=system) for _ in range(4)]
    sale = await arbitrated_sale(seller, buyer, arbiter)
    await sale.disputed()

    async def offer_to(agent):
        return (await Sale(agent, buyer, price_xrp=1, **UNATTENDED).offered())["status"]

    assert (await offer_to(seller), await offer_to(other)) == ("pending", "delivered")
    assert "open dispute" in await cause_told(seller)
    await sale.said_by(seller)
    await arbiter.call("marketplace_resolve_dispute", **sale.ruling(100))
    assert await offer_to(other) == "pending"
    assert "last 30 days" in await cause_told(other)

    await system.advance(4 * 24 * HOUR_SECONDS)
    await system.clock.move_to(system.clock.now() + 26 * 24 * HOUR_SECONDS * 1_000)
    assert await offer_to(other) == "delivered"
