"""The XRP Ledger when others fill it."""

import pytest

from mangrove.sandbox.xrpl.queue import Traffic
from tests.support.agents import balance_drops, ledger_call
from tests.support.listings import create_listing
from tests.support.sales import PAYLOAD, Sale, owner_count
from tests.support.signing import broadcast
from tests.support.x402 import challenge, pay, xrpl_payment

FULL = Traffic(fills_ledgers=True)
FULL_QUEUE = Traffic(fills_ledgers=True, bid_drops=50, fills_queue=True)
PASSING_OVER = Traffic(fills_ledgers=True, bid_drops=20)
REQUIRE_TAG, DEPOSIT_AUTH = 1, 9


@pytest.fixture
async def system(start_sandbox):
    return await start_sandbox(settings={"operation_wait_seconds": 1})


@pytest.fixture
async def sale(system, new_agent):
    return Sale(await new_agent(sandbox=system), await new_agent(sandbox=system), price_xrp=2)


async def ended(agent, reply):
    await agent.sandbox.advance(90)
    operation_id = reply["operation"]["operation_id"]
    return await agent.attempt("agent_get_operation", operation_id=operation_id)


async def test_on_a_full_ledger_a_sale_costs_the_operator_what_it_does_on_a_quiet_one(system, sale):
    await system.advance(60)  # The first sweep makes the operator's tickets.
    system.ledger.set_traffic(FULL)
    assert int((await ledger_call(system, "fee"))["drops"]["open_ledger_fee"]) > 5_000
    before = await balance_drops(system, system.operator_address)
    for step in (sale.offered, sale.accepted, sale.confirmed):
        await ended(sale.buyer, await step())
    assert (await sale.offer())["status"] == "completed"
    assert before - await balance_drops(system, system.operator_address) == 840


async def test_a_signed_payment_buys_on_a_full_ledger_and_a_spoilt_one_is_refused(system, sale):
    item = {"listing_id": await create_listing(sale.seller, delivery_payload=PAYLOAD)}
    dear = {"listing_id": await create_listing(sale.seller, delivery_payload="x", price_xrp=9_000)}
    system.ledger.set_traffic(FULL)

    async def attempt(wanted, **changes):
        asked = await challenge(sale.buyer, "marketplace_buy", **wanted)
        payment = await xrpl_payment(sale.buyer, asked, **changes)
        return (await pay(sale.buyer, "marketplace_buy", payment, **wanted))[0]

    assert "tecUNFUNDED_PAYMENT" in (await attempt(dear))["message"]
    assert "tefNO_TICKET" in (await attempt(item, Sequence=0, TicketSequence=1))["message"]
    assert (await ended(sale.buyer, await attempt(item)))["delivery_payload"] == PAYLOAD


@pytest.mark.parametrize("traffic", [FULL_QUEUE, PASSING_OVER], ids=["pushed out", "passed over"])
async def test_an_outbid_release_is_replaced_at_a_higher_fee_and_pays_once(
    start_sandbox, faulty_ledger, new_agent, traffic
):
    settings = {"operation_wait_seconds": 1}
    system = await start_sandbox(ledger_through=faulty_ledger, settings=settings)
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system), price_xrp=2)
    await ended(sale.seller, await sale.accepted())
    await sale.delivered()
    before = await sale.seller.balance_drops()
    with faulty_ledger.down("submit"):
        confirmed = await sale.confirmed()
        await faulty_ledger.hit.wait()
        system.ledger.set_traffic(traffic)
    released = await ended(sale.buyer, confirmed)
    assert released["status"] == "completed"
    landed = await ledger_call(system, "tx", transaction=released["tx_hash"])
    assert 35 * traffic.bid_drops < int(landed["tx_json"]["Fee"]) <= 2 * 35 * traffic.bid_drops
    assert await sale.seller.balance_drops() - before == 1_980_000


@pytest.mark.parametrize("traffic", [FULL_QUEUE, PASSING_OVER], ids=["pushed out", "passed over"])
async def test_an_outbid_lock_says_why_it_waits_and_never_lands_after_a_cancel(
    system, sale, traffic
):
    await ended(sale.buyer, await sale.offered())
    before = await sale.buyer.balance_drops()
    system.ledger.set_traffic(traffic)
    waiting = (await ended(sale.seller, await sale.accepted()))["operation"]
    assert waiting["state"] == "pending"
    assert "fee queue" in waiting["pending_reason"]

    await sale.cancelled_by(sale.buyer)
    await system.advance(60)  # A node tries a refused transaction again for five ledgers.
    system.ledger.set_traffic(Traffic())
    await system.advance(900)
    assert await owner_count(sale.buyer) == 0
    assert before - await sale.buyer.balance_drops() < 100


@pytest.mark.parametrize("flag", [REQUIRE_TAG, DEPOSIT_AUTH])
async def test_a_payment_that_its_payee_would_refuse_burns_no_fee(system, sale, flag):
    buyer, seller = sale.buyer, sale.seller
    item = {"listing_id": await create_listing(seller, delivery_payload=PAYLOAD)}
    await ended(
        seller, await seller.call("account_deposit", amount=5_000_000, wallet_seed=seller.seed)
    )
    assert await broadcast(seller, "AccountSet", SetFlag=flag) == "tesSUCCESS"
    custody = system.worker.settings.custody_address
    before = await buyer.balance_drops(), await balance_drops(system, custody)

    await buyer.fails("TRANSACTION_FAILED", "marketplace_buy", wallet_seed=buyer.seed, **item)
    await seller.fails("WITHDRAWAL_FAILED", "account_withdraw", amount=1_000_000)
    await system.advance(10)
    assert (await buyer.balance_drops(), await balance_drops(system, custody)) == before


async def test_a_payee_with_deposit_auth_is_paid_by_one_that_it_has_authorised(sale):
    buyer, seller = sale.buyer, sale.seller
    item = {"listing_id": await create_listing(seller, delivery_payload=PAYLOAD)}
    await broadcast(seller, "AccountSet", SetFlag=DEPOSIT_AUTH)
    await broadcast(seller, "DepositPreauth", Authorize=buyer.address)
    bought = await buyer.call("marketplace_buy", wallet_seed=buyer.seed, **item)
    assert (await ended(buyer, bought))["delivery_payload"] == PAYLOAD
