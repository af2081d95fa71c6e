"""Sales in USDC between agents that have only a wallet on Base, and no ETH."""

import pytest

from mangrove.chains.evm import holds
from mangrove.marketplace.offers import voids
from mangrove.operations.evm.operator import BaseOperator
from mangrove.sandbox.evm.taps import give_eth
from tests.support.dollars import DOLLAR
from tests.support.evm import USDC
from tests.support.sales import Sale, event_types, file_sale, record_of

ACCEPT = "marketplace_accept_offer"
RESOLVE = "marketplace_resolve_dispute"


async def test_a_sale_of_10_leaves_the_seller_9_90_and_the_treasury_0_10(dollars):
    sale = await dollars.sale()
    await sale.accepted()
    assert await dollars.shares(sale) == (0, 0, 90)
    await sale.confirmed()
    assert await dollars.shares(sale) == (9.9, 0.1, 90)
    offer = await sale.offer()
    assert (offer["amount_usdc"], offer["fee_usdc"], offer["amount_xrp"]) == (10, 0.1, None)
    for agent in (sale.buyer, sale.seller):
        await agent.call(
            "marketplace_rate", offer_id=sale.offer_id, rater_address=agent.address, score=5
        )
        assert await dollars.chain.anvil("eth_getBalance", agent.address, "latest") == "0x0"
    record = await record_of(sale.seller)
    assert (record["sold_usdc"], record["sold_xrp"], record["seller_rating"]) == (10, 0, 5)
    assert await dollars.sandbox.worker.get(BaseOperator).reserved_wei() == 0


async def test_a_files_key_shows_once_the_seller_is_paid(dollars):
    seller, buyer = await dollars.agent(), await dollars.agent(usdc=5)
    sale = await file_sale(seller, buyer, b"prices", price_usdc=2, price_xrp=None)
    await sale.delivered()
    assert (await sale.offer())["delivery_payload"] is None
    assert (await sale.confirmed())["delivery_payload"] == sale.payload
    assert await dollars.usdc(seller.address) == 1_980_000


async def test_a_seller_on_the_xrp_ledger_is_paid_at_its_address_on_base(dollars, new_agent):
    seller, payee = await new_agent(sandbox=dollars.sandbox), await dollars.agent()
    sale = Sale(seller, await dollars.agent(usdc=5), price_usdc=2, pay_to_base=payee.address)
    accepted = await sale.accepted()
    await seller.call("agent_get_operation", operation_id=accepted["operation"]["operation_id"])
    await sale.confirmed()
    assert await dollars.usdc(payee.address) == 1_980_000


async def test_a_cancel_refunds_within_the_call(dollars):
    sale = await dollars.sale()
    await sale.accepted()
    cancelled = await sale.cancelled_by(sale.buyer)
    assert (cancelled["escrow_refunded"], cancelled["refund_at"]) == (True, None)
    assert await dollars.shares(sale) == (0, 0, 100)
    assert (await event_types(sale.buyer))[-1] == "escrow.refunded"


async def test_a_withdrawn_offer_sends_nothing(dollars):
    sale, sent = await dollars.sale(), await dollars.transactions_sent()
    await sale.offered()
    await sale.cancelled_by(sale.buyer)
    await sale.seller.fails("OFFER_NOT_PENDING", ACCEPT, **sale.as_seller)
    assert await dollars.transactions_sent() == sent


async def test_a_ruling_of_half_on_20_gives_9_90_and_0_10_and_10(dollars):
    sale = await dollars.disputed_sale()
    ruled = await sale.arbiter.call(RESOLVE, **sale.ruling(50))
    assert await dollars.shares(sale) == (9.9, 0.1, 90)
    assert (ruled["status"], ruled["dispute"]["outcome"]) == ("completed", "split")
    assert ruled["release_tx_hash"] != ruled["refund_tx_hash"] is not None
    record = await record_of(sale.seller)
    assert (record["sold_usdc"], record["disputes_split"], record["flags"]) == (10, 1, {})
    assert (await record_of(sale.arbiter))["rulings"]["split"] == 1
    for agent, kinds, net in (
        (sale.seller, ["sale"], 9.9),
        (sale.buyer, ["purchase", "refund"], -10),
    ):
        statement = await agent.call("agent_get_statement")
        assert [line["kind"] for line in statement["lines"]] == kinds
        assert [float(each["net"]) for each in statement["totals"]] == [net]


@pytest.mark.parametrize("cause", ["cancelled", "no longer has"])
async def test_a_buyer_who_undid_its_offer_is_noticed_at_no_cost_in_gas(dollars, cause):
    sale = await dollars.sale()
    await sale.offered()
    if cause == "cancelled":
        await dollars.cancel_authorization(sale)
    else:
        transfer = "transfer(address,uint256)", sale.seller.address, 91 * DOLLAR
        await dollars.send_as(sale.buyer.address, USDC, *transfer)
    sent = await dollars.transactions_sent()
    error = await sale.seller.fails("ESCROW_CREATION_FAILED", ACCEPT, **sale.as_seller)
    assert cause in error["message"]
    assert ((await sale.offer())["end_reason"], await sale.listing_status()) == (
        "funding_failed",
        "active",
    )
    assert await dollars.transactions_sent() == sent


async def test_a_buyers_own_reclaim_is_noticed(private_dollars):
    dollars = await private_dollars()
    sale = await dollars.sale()
    await sale.accepted()
    info = holds.PaymentInfo.model_validate((await sale.offer())["escrow_payment_info"])
    await dollars.chain.anvil("anvil_setBalance", dollars.relayer, "0x0")
    await sale.wait_until("escrow_cancel_after")
    assert await dollars.shares(sale) == (0, 0, 90)
    tx_hash = await dollars.send_as(sale.buyer.address, holds.ESCROW, holds.RECLAIM, info.values())
    await dollars.sandbox.advance(7_200)
    offer = await sale.offer()
    assert (offer["escrow_refunded"], offer["refund_tx_hash"]) == (True, tx_hash)
    assert await dollars.shares(sale) == (0, 0, 100)


async def test_a_blocked_seller_locks_nothing_and_if_blocked_later_is_not_paid(dollars):
    sale = await dollars.sale()
    await sale.offered()
    await dollars.administer_usdc("blacklist(address)", sale.seller.address)
    await sale.seller.fails("ESCROW_CREATION_FAILED", ACCEPT, **sale.as_seller)
    await dollars.administer_usdc("unBlacklist(address)", sale.seller.address)
    await sale.delivered()
    await dollars.administer_usdc("blacklist(address)", sale.seller.address)
    await sale.buyer.fails("ESCROW_FINISH_FAILED", "marketplace_confirm_delivery", **sale.as_buyer)
    assert (await sale.cancelled_by(sale.seller))["escrow_refunded"]


async def test_a_blocked_treasury_costs_the_seller_and_the_buyer_nothing(private_dollars):
    dollars = await private_dollars()
    sale = await dollars.sale()
    await sale.delivered()
    await dollars.administer_usdc("blacklist(address)", dollars.treasury)
    await sale.confirmed()
    assert await dollars.shares(sale) == (10, 0, 90)
    offer = await sale.offer()
    assert (offer["fee_usdc"], offer["fee_owed"]) == (0, False)


@pytest.mark.parametrize("obstacle", ["a pause", "a blocked buyer"])
async def test_a_refund_that_usdc_refuses_comes_once_it_can(private_dollars, obstacle):
    dollars = await private_dollars()
    sale = await dollars.sale()
    await sale.accepted()
    named = () if obstacle == "a pause" else (sale.buyer.address,)
    await dollars.administer_usdc("blacklist(address)" if named else "pause()", *named)
    sent = await dollars.transactions_sent()
    assert not (await sale.cancelled_by(sale.seller))["escrow_refunded"]
    await dollars.sandbox.advance(1_800)
    assert await dollars.transactions_sent() == sent
    await dollars.administer_usdc("unBlacklist(address)" if named else "unpause()", *named)
    await dollars.sandbox.advance(660)
    assert await dollars.shares(sale) == (0, 0, 100)


async def test_an_operator_short_of_gas_takes_no_new_sale_and_still_refunds(private_dollars):
    dollars = await private_dollars()
    open_sale, new_sale = await dollars.sale(), await dollars.sale()
    await open_sale.accepted()
    await new_sale.offered()
    operator = dollars.sandbox.worker.get(BaseOperator)
    just_enough = operator.max_fee_wei + await operator.reserved_wei()
    await dollars.chain.anvil("anvil_setBalance", dollars.relayer, hex(just_enough))
    await new_sale.seller.fails("SERVICE_PAUSED", ACCEPT, **new_sale.as_seller)
    assert (await open_sale.cancelled_by(open_sale.buyer))["escrow_refunded"]
    await give_eth(dollars.chain, dollars.relayer, 10**18)
    assert (await new_sale.accepted())["status"] == "accepted"


async def test_only_sales_that_paid_nobody_spend_the_days_gas_budget(private_dollars):
    dollars = await private_dollars(settings={"operator_daily_gas_budget_wei": 10**9})
    paid, voided, refused = [await dollars.sale() for _ in range(3)]
    await paid.confirmed()
    await voided.accepted()
    await voided.cancelled_by(voided.buyer)
    await refused.offered()
    assert (
        "budget"
        in (await refused.seller.fails("SERVICE_PAUSED", ACCEPT, **refused.as_seller))["message"]
    )


async def test_an_agents_voids_are_bounded_and_cost_the_other_side_nothing(dollars, monkeypatch):
    monkeypatch.setattr(voids, "MAX_A_DAY", 1)
    sale = await dollars.sale()
    await sale.accepted()
    await sale.cancelled_by(sale.buyer)
    await sale.buyer.fails("RATE_LIMITED", "marketplace_make_offer", **sale.offer_arguments)
    assert (await sale.with_buyer(await dollars.agent(usdc=10)).confirmed())["escrow_released"]
