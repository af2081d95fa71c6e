"""When the ledger, the store or the operator's funds give out, nothing is lost."""

import asyncio
from types import SimpleNamespace

import pytest

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.clock import DAY, SECOND
from mangrove.secrets.port import OPERATOR_XRPL_SEED
from mangrove.store import database
from mangrove.store.port import ConflictError
from tests.support.sales import (
    FEE_DROPS,
    HOUR_SECONDS,
    NETWORK_FEE_DROPS,
    PAYLOAD,
    PRICE_DROPS,
    SELLER_DROPS,
    XRP,
    Sale,
    owner_count,
    treasury_drops,
)
from tests.support.signing import broadcast
from tests.support.stores import FaultyStore

START_DROPS = 100 * XRP
WHOLE_DROPS = START_DROPS - 3 * NETWORK_FEE_DROPS
NO_WAITING = {"operation_wait_seconds": 0}


@pytest.fixture
def start_sale(start_sandbox, new_agent):
    async def start(listing=None, **options):
        system = await start_sandbox(**options)
        seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
        return system, Sale(seller, buyer, **(listing or {}))

    return start


def assert_says_why_and_when(envelope, cause):
    assert cause in envelope["message"]
    assert f"Try again in {envelope['retry_after_seconds']} s" in envelope["suggestion"]


async def assert_paid_once(system, sale):
    await system.advance(60)
    assert (await sale.offer())["status"] == "completed"
    assert await sale.buyer.balance_drops() == WHOLE_DROPS - PRICE_DROPS
    assert await sale.seller.balance_drops() == START_DROPS + SELLER_DROPS
    assert await treasury_drops(system) == START_DROPS + FEE_DROPS
    assert await owner_count(sale.buyer) == 0


async def standing(agent, reply):
    return await agent.call("agent_get_operation", operation_id=reply["operation"]["operation_id"])


def payment(sale):
    return {
        "sender_address": sale.buyer.address,
        "sender_seed": sale.buyer.seed,
        "destination": sale.seller.address,
        "amount_xrp": 1,
    }


async def test_a_ledger_that_is_down_is_named_and_the_same_call_works_later(
    start_sale, faulty_ledger
):
    system, sale = await start_sale(ledger_through=faulty_ledger)
    await sale.listed()

    async def refused(agent, tool, **arguments):
        with faulty_ledger.down():
            assert_says_why_and_when(
                await agent.fails("NETWORK_ERROR", tool, **arguments), "XRP Ledger"
            )

    await refused(sale.buyer, "wallet_create")
    await refused(sale.buyer, "wallet_balance", address=sale.buyer.address)
    await refused(sale.buyer, "wallet_send", **payment(sale))
    await refused(sale.buyer, "marketplace_make_offer", **sale.offer_arguments, idempotency_key="o")
    assert await sale.listing_status() == "active"
    await sale.offered(idempotency_key="o")
    await refused(sale.seller, "marketplace_accept_offer", **sale.as_seller, idempotency_key="a")
    assert (await sale.offer())["status"] == "pending"
    await sale.accepted(idempotency_key="a")
    await sale.confirmed()
    await assert_paid_once(system, sale)


@pytest.mark.parametrize("cause", ["not answering", "busy"])
async def test_a_store_that_is_down_or_busy_is_named_and_the_same_call_works_later(
    start_sale, monkeypatch, cause
):
    stores = []

    def wrap(store):
        stores.append(FaultyStore(store))
        return stores[-1]

    async def lose_the_race(_writes):
        raise ConflictError

    system, sale = await start_sale(wrap_store=wrap)
    entrypoints_store = stores[0]

    async def refused_then_done(agent, tool, **arguments):
        arguments["idempotency_key"] = tool
        with monkeypatch.context() as outage:
            if cause == "busy":
                outage.setattr(database, "_RETRY_FOR_SECONDS", 0.05)
                outage.setattr(entrypoints_store, "before_commit", lose_the_race)
            else:
                outage.setattr(entrypoints_store, "down", True)
            envelope = await agent.fails("STORE_UNAVAILABLE", tool, **arguments)
        assert_says_why_and_when(envelope, cause)
        return await agent.call(tool, **arguments)

    await sale.listed()
    offer = await refused_then_done(sale.buyer, "marketplace_make_offer", **sale.offer_arguments)
    sale.offer_id = offer["offer_id"]
    await refused_then_done(sale.seller, "marketplace_accept_offer", **sale.as_seller)
    await refused_then_done(
        sale.seller, "marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD
    )
    await refused_then_done(sale.buyer, "marketplace_confirm_delivery", **sale.as_buyer)
    await assert_paid_once(system, sale)


@pytest.mark.parametrize("fault", ["down", "losing_replies"])
async def test_an_outage_after_signing_is_pending_and_then_done_once(
    start_sale, faulty_ledger, fault
):
    system, sale = await start_sale(ledger_through=faulty_ledger, settings=NO_WAITING)

    async def through_an_outage(agent, step):
        with getattr(faulty_ledger, fault)("submit", "tx"):
            reply = await step()
            await system.advance(5)
            assert faulty_ledger.hit.is_set()
            waiting = await standing(agent, reply)
        assert waiting["operation"]["state"] == "pending"
        assert waiting["next_actions"][0]["tool"] == "agent_get_operation"
        await system.advance(30)
        assert (await standing(agent, reply))["operation"]["state"] == "done"

    await through_an_outage(sale.buyer, sale.offered)
    await through_an_outage(sale.seller, sale.accepted)
    await through_an_outage(sale.buyer, sale.confirmed)
    await assert_paid_once(system, sale)


async def test_a_release_that_expires_in_a_long_outage_is_signed_again_and_paid_once(
    start_sale, faulty_ledger
):
    system, sale = await start_sale(ledger_through=faulty_ledger, settings=NO_WAITING)
    for step in (sale.offered, sale.accepted):
        await step()
        await system.advance(5)
    with faulty_ledger.down("submit"):
        await sale.confirmed()
        await system.advance(HOUR_SECONDS)
        assert (await sale.offer())["status"] == "delivered"
    await system.advance(HOUR_SECONDS)
    await assert_paid_once(system, sale)


async def test_a_hanging_ledger_delays_no_other_call(start_sale, faulty_ledger, new_agent):
    system, sale = await start_sale(
        ledger_through=faulty_ledger, settings={"xrpl_timeout_seconds": 100}
    )
    await sale.accepted()
    with faulty_ledger.hanging():
        stuck = [
            asyncio.create_task(sale.buyer.call("wallet_balance", address=sale.buyer.address))
            for _ in range(20)
        ]
        await faulty_ledger.hit.wait()
        await new_agent(sandbox=system, wallet=False)
        await Sale(sale.seller, sale.buyer).listed()
        assert (await sale.buyer.call("marketplace_search"))["total_count"] == 1
        await sale.delivered()
        assert (await sale.offer())["delivery_payload"] == PAYLOAD
        assert not any(call.done() for call in stuck)
    assert all(reply["is_funded"] for reply in await asyncio.gather(*stuck))


async def test_an_operator_whose_wallet_is_emptied_still_finishes_what_was_accepted(start_sale):
    system, sale = await start_sale()
    await sale.delivered()
    seed = await system.worker.secrets.get(OPERATOR_XRPL_SEED)
    operator = SimpleNamespace(sandbox=system, address=system.operator_address, seed=seed)
    await broadcast(operator, "Payment", Destination=system.treasury_address, Amount=str(999 * XRP))
    assert (await sale.confirmed())["status"] == "completed"


async def test_a_spent_daily_budget_pauses_accepts_only(start_sale):
    system, first = await start_sale(settings={"operator_daily_fee_budget_drops": 1})
    await system.advance((DAY - system.clock.now() % DAY) // SECOND + HOUR_SECONDS)
    under_way, new = Sale(first.seller, first.buyer), Sale(first.seller, first.buyer)
    await first.accepted()
    await system.advance(82 * HOUR_SECONDS)
    await under_way.accepted()
    await system.advance(2 * HOUR_SECONDS)  # No fee repays the first sale's refund.

    await new.offered()
    paused = await new.seller.fails("SERVICE_PAUSED", "marketplace_accept_offer", **new.as_seller)
    assert_says_why_and_when(paused, "budget")
    assert (await under_way.confirmed())["escrow_released"]
    elsewhere = payment(new) | {"destination": XrplKey.generate().address, "amount_xrp": 20}
    assert (await new.buyer.call("wallet_send", **elsewhere))["status"] == "tesSUCCESS"

    await system.advance(paused["retry_after_seconds"])
    assert (await new.accepted())["status"] == "accepted"


async def test_a_payment_that_landed_is_noticed_while_submit_still_fails(start_sale, faulty_ledger):
    system, sale = await start_sale(ledger_through=faulty_ledger, settings=NO_WAITING)
    with faulty_ledger.losing_replies("submit"):
        reply = await sale.buyer.call("wallet_send", **payment(sale))
        await system.advance(60)
        assert await sale.seller.balance_drops() == START_DROPS + XRP
        assert (await standing(sale.buyer, reply))["operation"]["state"] == "done"
