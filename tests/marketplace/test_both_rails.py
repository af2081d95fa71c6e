"""A deal's rules, which are the same whichever rail holds its money."""

import pytest

from tests.support.agents import balance_drops
from tests.support.dollars import Dollars
from tests.support.sales import PAYLOAD, Sale, record_of, tools_in

PRICE, SELLERS, FEE = 10_000_000, 9_900_000, 100_000
NETWORK_FEES = 100
RESOLVE = "marketplace_resolve_dispute"


class Deal(Sale):
    """A service for 10 of the rail's asset, with an arbiter."""

    async def begin(self, balance_of, treasury):
        self._balance_of = balance_of
        self._addresses = self.buyer.address, self.seller.address, treasury
        self._before = [await balance_of(each) for each in self._addresses]
        await self.offered(arbiter_address=self.arbiter.address)
        return self

    async def ends(self, status, reason=None):
        """Once every deadline has passed, the money is where the status says."""
        offer = await self.offer()
        assert (offer["status"], offer["end_reason"]) == (status, reason)
        if status != "completed":
            await self.wait_until("escrow_cancel_after", 60)
        now = [await self._balance_of(each) for each in self._addresses]
        buyer, seller, fee = (late - early for late, early in zip(now, self._before, strict=True))
        is_paid = status == "completed"
        assert (seller, fee) == (SELLERS * is_paid, FEE * is_paid)
        assert 0 <= -buyer - PRICE * is_paid < NETWORK_FEES
        assert await self.listing_status() == ("completed" if is_paid else "active")


@pytest.fixture(params=["xrpl", "base"])
def new_deal(request, start_sandbox, new_agent):
    async def make(**listing):
        if request.param == "base":
            dollars = await Dollars.start(start_sandbox, new_agent)
            people = [await dollars.agent(usdc=100) for _ in range(3)]
            listing |= {"price_usdc": 10, "price_xrp": None}
            accounts = dollars.usdc, dollars.treasury
        else:
            system = await start_sandbox()
            people = [await new_agent(sandbox=system) for _ in range(3)]
            listing["price_xrp"] = 10
            accounts = lambda address: balance_drops(system, address), system.treasury_address
        deal = Deal(*people[:2], arbiter_address=people[2].address, **listing)
        deal.arbiter = people[2]
        return await deal.begin(*accounts)

    return make


async def test_each_step_comes_in_its_turn_and_confirming_pays_once(new_deal):
    deal = await new_deal()
    delivery = deal.as_seller | {"delivery_payload": PAYLOAD}
    await deal.seller.fails("OFFER_NOT_ACCEPTED", "marketplace_deliver", **delivery)
    assert tools_in(await deal.accepted())[0] == "deliver"
    await deal.buyer.fails("OFFER_NOT_DELIVERED", "marketplace_confirm_delivery", **deal.as_buyer)
    assert await deal.confirmed() == await deal.confirmed()
    cancel = {"offer_id": deal.offer_id, "caller_address": deal.seller.address}
    await deal.seller.fails("CANNOT_CANCEL", "marketplace_cancel", **cancel)
    await deal.ends("completed")


async def test_an_offer_that_nobody_accepts_expires(new_deal):
    deal = await new_deal()
    await deal.wait_until("expires_at")
    await deal.ends("expired", "not_accepted")


async def test_a_buyer_may_cancel_at_first(new_deal):
    deal = await new_deal()
    await deal.accepted()
    await deal.cancelled_by(deal.buyer)
    await deal.ends("cancelled", "buyer_cancelled")


async def test_later_only_the_missed_delivery_ends_it(new_deal):
    deal = await new_deal()
    await deal.accepted()
    await deal.wait_until("accepted_at", 16 * 60)
    cancel = {"offer_id": deal.offer_id, "caller_address": deal.buyer.address}
    await deal.buyer.fails("CANNOT_CANCEL", "marketplace_cancel", **cancel)
    await deal.wait_until("deliver_by")
    await deal.ends("expired", "not_delivered")
    assert (await record_of(deal.seller))["flags"] == {"missed_delivery": 1}


@pytest.mark.parametrize(
    ("on_silence", "ending"), [("pay", ["completed"]), ("refund", ["expired", "not_released"])]
)
async def test_silence_does_what_the_listing_says(new_deal, on_silence, ending):
    deal = await new_deal(on_silence=on_silence)
    await deal.delivered()
    await deal.wait_until("review_by", 30)
    await deal.ends(*ending)


@pytest.mark.parametrize(
    ("percent", "ending"), [(100, ["completed"]), (0, ["cancelled", "ruled_for_buyer"])]
)
async def test_a_ruling_is_carried_out_and_final(new_deal, percent, ending):
    deal = await new_deal()
    await deal.disputed()
    await deal.arbiter.fails("CANNOT_RULE", RESOLVE, **deal.ruling(percent))
    await deal.wait_until("rule_by", -60)
    await deal.arbiter.call(RESOLVE, **deal.ruling(percent))
    await deal.arbiter.fails("OFFER_NOT_DISPUTED", RESOLVE, **deal.ruling(100 - percent))
    await deal.ends(*ending)


async def test_a_dispute_that_nobody_rules_on_is_refunded(new_deal):
    deal = await new_deal()
    await deal.disputed()
    await deal.wait_until("rule_by")
    await deal.ends("expired", "unresolved_dispute")


async def test_a_buyer_may_pay_for_a_new_delivery(new_deal):
    deal = await new_deal()
    await deal.disputed()
    await deal.delivered(delivery_payload="Mended.")
    await deal.confirmed()
    await deal.ends("completed")
