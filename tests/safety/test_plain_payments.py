import pytest

from tests.support.admin import admin
from tests.support.icrc import Holder
from tests.support.listings import create_listing
from tests.support.sales import XRP, Sale, buy
from tests.support.signing import broadcast
from tests.support.x402 import challenge, pay, stock_xrpl_payment

DISALLOW_XRP = 3


async def send(agent, destination, amount_xrp):
    arguments = {"sender_address": agent.address, "sender_seed": agent.seed}
    await agent.call("wallet_send", **arguments, destination=destination, amount_xrp=amount_xrp)


async def balance(agent):
    return int((await agent.call("account_get_info"))["available_balance"])


async def test_xrp_sent_to_custody_is_credited_to_its_sender_once(system, buyer):
    custody = system.worker.settings.custody_address
    await send(buyer, custody, 40)
    await broadcast(buyer, "Payment", Destination=custody, Amount=str(2 * XRP))
    await buyer.call("account_deposit", amount=str(XRP), wallet_seed=buyer.seed)
    for _ in range(2):
        await system.cloud.fire("metrics_rollup")
    assert await balance(buyer) == 43 * XRP
    assert "Differences: 0" in await admin(system, "reconcile", "--apply")
    await buyer.call("account_withdraw", amount=str(43 * XRP))


async def test_reconcile_sees_a_payment_to_custody_that_nobody_was_credited_for(system, buyer):
    await admin(system, "pause", "custody")
    await send(buyer, system.worker.settings.custody_address, 40)
    assert "which are not credited" in await admin(system, "reconcile", status=1)
    await admin(system, "reconcile", "--apply")
    await admin(system, "resume", "custody")
    await system.advance(300)
    assert await balance(buyer) == 40 * XRP


async def test_a_treasury_payment_settles_fees_and_then_buys_calls_pro_rata(system, seller, buyer):
    await buy(buyer, await create_listing(seller, price_xrp=50, delivery_payload="token"))
    for amount_xrp in (0.2, 1.31, 0.01):
        await send(seller, system.treasury_address, amount_xrp)
        await system.cloud.fire("metrics_rollup")
    await seller.fails("NO_FEES_DUE", "marketplace_pay_fees")
    usage = (await seller.call("metrics_market_overview"))["usage"]
    assert usage["calls_remaining"] == 49 + 51


@pytest.mark.parametrize("way", ["send", "buy", "x402", "escrow"])
async def test_no_xrp_goes_to_an_account_that_disallows_it(seller, buyer, way):
    sale = Sale(seller, buyer, delivery_payload="token")
    await sale.listed()
    assert await broadcast(seller, "AccountSet", SetFlag=DISALLOW_XRP) == "tesSUCCESS"
    before, item = await seller.balance_drops(), {"listing_id": sale.listing_id}
    if way == "send":
        payment = {"sender_address": buyer.address, "destination": seller.address, "amount_xrp": 1}
        refusal = await buyer.attempt("wallet_send", **payment, sender_seed=buyer.seed)
    elif way == "buy":
        refusal = await buyer.attempt("marketplace_buy", **item, wallet_seed=buyer.seed)
    elif way == "x402":
        payment = await stock_xrpl_payment(buyer, await challenge(buyer, "marketplace_buy", **item))
        refusal, _ = await pay(buyer, "marketplace_buy", payment, **item)
    else:
        await sale.offered()
        refusal = await seller.attempt("marketplace_accept_offer", **sale.as_seller)
    assert "DisallowXRP" in refusal.get("message", "")
    assert await seller.balance_drops() == before


async def test_a_token_sent_to_custody_is_credited_unless_it_is_a_gift(start_sandbox, new_agent):
    system = await start_sandbox(betting_token="icrc")
    agent, holder = await new_agent(sandbox=system, wallet=False), await Holder(system).fund(9)
    await holder.link(agent)
    custody = system.worker.settings.custody_address
    await holder.transfer(custody, 700)
    await holder.transfer(custody, 50, memo=[b"gift"])
    for _ in range(2):
        await system.cloud.fire("metrics_rollup")
    assert await balance(agent) == 700
