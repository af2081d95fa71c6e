"""Two decisions about one sale, made at the same moment: exactly one stands."""

import asyncio
from unittest.mock import AsyncMock

import pytest

from mangrove.operations.ledger_watch import LedgerWatch
from mangrove.store.port import StoreUnavailableError
from tests.support.agents import anew
from tests.support.sales import (
    FREEING_FEE_DROPS,
    HOUR_SECONDS,
    NETWORK_FEE_DROPS,
    PRICE_DROPS,
    REASON,
    SELLER_DROPS,
    XRP,
    arbitrated_sale,
    owner_count,
    record_of,
)
from tests.support.stores import FaultyStore

pytestmark = pytest.mark.slow

PAID = (100 * XRP + SELLER_DROPS, 100 * XRP - PRICE_DROPS - 3 * NETWORK_FEE_DROPS)
REFUNDED = (100 * XRP, 100 * XRP - 3 * NETWORK_FEE_DROPS)
ENDINGS = {
    "confirm": ("completed", "settled"),
    "cancel": ("cancelled", "won_by_buyer"),
    "rule 0": ("cancelled", "won_by_buyer"),
    "rule 100": ("completed", "won_by_seller"),
}


def deciding(sale, decision, **arguments):
    if decision == "confirm":
        return sale.buyer.attempt("marketplace_confirm_delivery", **sale.as_buyer, **arguments)
    if decision == "cancel":
        mine = {"offer_id": sale.offer_id, "caller_address": sale.seller.address}
        return sale.seller.attempt("marketplace_cancel", **mine, **arguments)
    ruling = sale.ruling(int(decision.split()[1]))
    return sale.arbiter.attempt("marketplace_resolve_dispute", **ruling, **arguments)


def rejecting(sale):
    return sale.buyer.attempt("marketplace_reject_delivery", offer_id=sale.offer_id, reason=REASON)


async def balances(sale):
    return await sale.seller.balance_drops(), await sale.buyer.balance_drops()


async def ending_of(sale):
    offer = await sale.offer()
    return offer["status"], offer["dispute"] and offer["dispute"]["outcome"]


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    "pair", [("rule 0", "confirm"), ("rule 100", "cancel"), ("rule 0", "cancel")], ids=" and ".join
)
async def test_a_ruling_racing_a_party_ends_in_one_outcome(sandbox, new_job, pair, swap):
    sale = await new_job()
    sale.seller = await sale.seller.on(1)
    await sale.disputed()
    await sale.said_by(sale.seller)
    pair = pair[::-1] if swap else pair

    replies = await asyncio.gather(*(deciding(sale, each) for each in pair))
    await sandbox.advance(0)

    [winner] = [each for each, reply in zip(pair, replies, strict=True) if not reply.get("error")]
    assert await ending_of(sale) == ENDINGS[winner]
    is_paid = ENDINGS[winner][0] == "completed"
    assert await sale.seller.balance_drops() == 100 * XRP + is_paid * SELLER_DROPS
    seller = await record_of(sale.seller)
    assert seller["disputes_won"] + seller["disputes_lost"] == (winner != "confirm")


@pytest.fixture(params=["sqlite", "firestore"])
async def contested(request, start_sandbox, new_agent):
    """A delivered sale on two instances, whose every commit can be held or lost."""
    if request.param == "firestore":
        request.getfixturevalue("firestore_host")
    stores = []

    def wrap(store):
        stores.append(FaultyStore(store))
        return stores[-1]

    def on_commit(moment, action):
        for store in stores:
            setattr(store, moment, action)

    system = await start_sandbox(store=request.param, instances=2, wrap_store=wrap)
    sale = await arbitrated_sale(*[await new_agent(n % 2, sandbox=system) for n in range(3)])
    await sale.delivered()
    sale.on_commit = on_commit
    return sale


def offer_in(writes):
    offers = [getattr(each, "data", None) for each in writes if each.key.collection == "offers"]
    return next(filter(None, offers), None)


async def test_a_rejection_that_the_automatic_release_overtakes_is_refused(contested):
    """It has passed its checks just before `review_by`, and its commit is slow."""
    sale, system = contested, contested.buyer.sandbox

    async def overtake(writes):
        if (offer := offer_in(writes)) and offer["status"] == "disputed":
            sale.on_commit("before_commit", None)
            await system.advance(30)

    await sale.wait_until("review_by", -20)
    sale.on_commit("before_commit", overtake)

    assert (await rejecting(sale))["code"] == "OFFER_NOT_DELIVERED"
    assert (await ending_of(sale), await balances(sale)) == (("completed", None), PAID)


async def test_a_rejection_that_overtakes_the_automatic_release_stops_it(contested, monkeypatch):
    """The buyer's instance has a clock that is behind the worker's."""
    sale, system, replies = contested, contested.buyer.sandbox, []
    now = system.clock.now

    async def overtake(writes):
        if (offer := offer_in(writes)) and offer["escrow"]["release_wanted"]:
            sale.on_commit("before_commit", None)
            with monkeypatch.context() as patch:
                patch.setattr(system.clock, "now", lambda: now() - 120_000)
                replies.append(await rejecting(sale))

    sale.on_commit("before_commit", overtake)
    await sale.wait_until("review_by", 30)
    await system.advance(HOUR_SECONDS)

    assert [reply.get("status") for reply in replies] == ["disputed"]
    assert await ending_of(sale) == ("disputed", None)
    assert await sale.seller.balance_drops() == 100 * XRP


async def test_a_ruling_whose_instance_dies_on_committing_it_stands(contested):
    sale, system = contested, contested.buyer.sandbox
    await sale.disputed()
    await sale.said_by(sale.seller)

    async def die(writes):
        sale.on_commit("after_commit", None)
        raise StoreUnavailableError("lost its caller")

    sale.on_commit("after_commit", die)
    assert (await deciding(sale, "rule 100"))["code"] == "STORE_UNAVAILABLE"
    assert (await deciding(sale, "cancel"))["code"] == "CANNOT_CANCEL"
    await system.advance(120)

    assert (await ending_of(sale), await balances(sale)) == (ENDINGS["rule 100"], PAID)


async def test_a_refund_that_overtakes_the_fees_lock_frees_its_ticket_and_leaves_no_debt(
    start_sandbox, new_agent, monkeypatch
):
    async def stop_settling(writes):
        if (offer := offer_in(writes)) and offer["status"] == "accepted":
            system.cloud.paused = True

    def wrap(store):
        faulty = FaultyStore(store)
        faulty.before_commit = stop_settling
        return faulty

    system = await start_sandbox(wrap_store=wrap)
    sale = await arbitrated_sale(*[await new_agent(sandbox=system) for _ in range(3)])
    await sale.disputed()
    await sale.said_by(sale.seller)
    assert (await deciding(sale, "rule 0"))["status"] == "cancelled"

    with monkeypatch.context() as patch:
        patch.setattr(LedgerWatch, "follow", watch := AsyncMock())
        await system.advance(5)
    watch.assert_not_called()  # The lock can no longer land, so no worker waits for it.
    await sale.wait_until("refund_at", 60)

    assert await balances(sale) == (
        100 * XRP,
        100 * XRP - 2 * NETWORK_FEE_DROPS - FREEING_FEE_DROPS,
    )
    assert await owner_count(sale.buyer) == 0
    assert (await sale.offer())["fee_owed"] is False


async def test_each_race_ends_in_one_outcome_across_a_kill(start_dev, new_agent):
    dev = await start_dev("--instances", "2")
    pairs = [("rule 0", "confirm"), ("rule 100", "cancel"), ("cancel", "rule 100")]
    sales = [
        await arbitrated_sale(*[await new_agent(n % 2, sandbox=dev) for n in range(3)])
        for _ in range(len(pairs) + 1)
    ]
    *disputed, late = sales
    for sale in disputed:
        await sale.disputed()
        await sale.said_by(sale.seller)
    await late.delivered()
    await dev.advance(58 * HOUR_SECONDS - 60)
    calls = [(s, each, anew()) for s, pair in zip(disputed, pairs, strict=True) for each in pair]

    racing = [deciding(sale, each, **key) for sale, each, key in calls]
    racing = [asyncio.ensure_future(each) for each in (*racing, rejecting(late), dev.advance(90))]
    await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    await dev.restart()
    for each in racing:
        each.cancel()
    await asyncio.gather(*racing, return_exceptions=True)
    replies = [await deciding(sale, each, **key) for sale, each, key in calls]
    await dev.advance(26 * HOUR_SECONDS)

    winners = [
        call[:2] for call, reply in zip(calls, replies, strict=True) if not reply.get("error")
    ]
    assert [sale for sale, _ in winners] == disputed
    for sale, decision in winners:
        assert await ending_of(sale) == ENDINGS[decision]
        assert await balances(sale) == (PAID if ENDINGS[decision][0] == "completed" else REFUNDED)
    assert (await ending_of(late), await balances(late)) in [
        (("completed", None), PAID),
        (("expired", "unresolved"), REFUNDED),
    ]
