"""marketplace_buy in USDC on Solana, with our own fee payer and with a remote facilitator."""

import asyncio
import base64

import pytest
from solders.keypair import Keypair

from tests.support.agents import anew
from tests.support.sales import PAYLOAD
from tests.support.solana import QUIET_X402, USDC
from tests.support.x402 import pay

pytestmark = QUIET_X402

BUY = "marketplace_buy"
PAID, UNPAID = (750_000, 250_000), (USDC, 0)
PAST_EXPIRY_BLOCKS = 160
NETWORK_FEE_LAMPORTS = 10_001  # Two signatures, and the stock client's priority fee.


def with_bytes(payment, change):
    raw = change(base64.b64decode(payment["payload"]["transaction"]))
    return {**payment, "payload": {"transaction": base64.b64encode(raw).decode()}}


async def test_a_stock_payment_buys(new_sale, remote):
    sale = await new_sale(remote, operation_wait_seconds=30)
    before = await sale.solana.lamports(sale.fee_payer)
    reply, receipt = await pay(sale.buyer, BUY, await sale.payment(), **sale.item)
    assert (reply["status"], reply["delivery_payload"]) == ("completed", PAYLOAD)
    assert receipt == {
        "success": True,
        "transaction": next(iter(sale.chain.landed)),
        "network": "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
        "payer": str(sale.payer.pubkey()),
    }
    assert await sale.balances() == PAID
    assert await sale.solana.lamports(sale.fee_payer) == before - NETWORK_FEE_LAMPORTS


async def test_a_seed_buys_as_often_as_it_is_asked_to(new_sale, remote):
    sale = await new_sale(remote, operation_wait_seconds=30)
    await sale.relist(sale.payee, quantity=2)
    for seed in (str(sale.payer), f" {sale.payer}\n"):
        reply = await sale.buyer.call(BUY, **sale.item, wallet_seed=seed, **anew())
        assert reply["delivery_payload"] == PAYLOAD
    assert await sale.balances() == (500_000, 500_000)


async def test_a_strangers_copy_gets_nothing(new_sale, new_agent, remote):
    sale = await new_sale(remote)
    await sale.relist(sale.payee, quantity=2)
    stranger, payment = await new_agent(sandbox=sale.sandbox), await sale.payment()
    assert "memo" in (await sale.pay(payment, stranger))["message"]
    await sale.buy(payment)
    [landed] = sale.chain.landed.values()
    copied = await sale.pay({**payment, "payload": {"transaction": landed.blob}}, stranger)
    assert copied["code"] == "PAYMENT_ALREADY_USED"
    assert await sale.balances() == PAID


async def test_fault_a_a_transaction_that_failed_on_chain_buys_nothing(new_sale, remote):
    sale = await new_sale(remote)
    payment = await sale.payment()
    sale.chain.hold()
    assert await sale.still_pending(payment)
    await sale.solana.spend_elsewhere(sale.payer, USDC)
    sale.chain.release()
    reply = await sale.buy(payment)
    assert reply["code"] == "PAYMENT_FAILED"
    assert "InstructionError" in reply["message"]
    assert await sale.balances() == (0, 0)
    await sale.challenge()


async def test_fault_b_one_payment_buys_once_on_two_instances_however_encoded(new_sale, remote):
    sale = await new_sale(remote, instances=2)
    await sale.relist(sale.payee, quantity=5)
    payment = await sale.payment()
    forms = [
        payment,
        with_bytes(payment, lambda raw: raw[:1] + b"\7" * 64 + raw[65:]),
        with_bytes(payment, lambda raw: raw + b"\0"),
    ]
    twins = [sale.buyer, await sale.buyer.on(1)]
    replies = await asyncio.gather(*(sale.buy(form, twin) for form in forms for twin in twins))
    assert len({reply["offer_id"] for reply in replies}) == 1
    assert len((await sale.seller.call("marketplace_list_offers"))["offers"]) == 1
    assert await sale.balances() == PAID


async def test_fault_4_a_payment_that_lands_after_the_wait_still_buys(new_sale, remote):
    sale = await new_sale(remote)
    payment = await sale.payment()
    sale.chain.hold()
    assert await sale.still_pending(payment)
    # Our own clock says nothing of when a blockhash expires.
    await sale.sandbox.advance(300)
    assert (await sale.buyer.call(BUY, **sale.item))["status"] == "pending"
    sale.chain.release()
    await sale.sandbox.advance(300)
    assert (await sale.buy(payment))["delivery_payload"] == PAYLOAD
    assert await sale.balances() == PAID


async def test_a_dropped_payment_is_sent_again(new_sale, remote):
    sale = await new_sale(remote)
    payment = await sale.payment()
    sale.chain.hold()
    assert await sale.still_pending(payment)
    sale.chain.drop()
    assert (await sale.buy(payment))["delivery_payload"] == PAYLOAD


async def test_a_payment_that_expires_unseen_frees_the_item(new_sale, remote):
    sale = await new_sale(remote)
    payment = await sale.payment()
    sale.chain.hold()
    assert await sale.still_pending(payment)
    operation_id = (await sale.pay(payment))["operation"]["operation_id"]
    sale.chain.advance(PAST_EXPIRY_BLOCKS)
    await sale.sandbox.advance(30)
    sale.chain.release()
    await sale.buyer.fails("PAYMENT_FAILED", "agent_get_operation", operation_id=operation_id)
    assert await sale.balances() == UNPAID
    assert (await sale.buy(await sale.payment()))["delivery_payload"] == PAYLOAD


@pytest.mark.parametrize("fault", ["refuses", "claims_success"])
async def test_fault_9_no_answer_of_a_facilitator_counts_as_payment(new_sale, fault):
    sale = await new_sale(remote=True)
    sale.facilitator.fault = fault
    payment = await sale.payment()
    assert await sale.still_pending(payment)
    assert sale.facilitator.settles
    sale.chain.advance(PAST_EXPIRY_BLOCKS)
    await sale.sandbox.advance(30)
    assert await sale.balances() == UNPAID
    await sale.challenge()


@pytest.mark.parametrize("fault", ["loses_reply", "denies"])
async def test_a_payment_that_landed_buys_whatever_the_facilitator_says(new_sale, fault):
    sale = await new_sale(remote=True)
    sale.facilitator.fault = fault
    assert (await sale.buy(await sale.payment()))["delivery_payload"] == PAYLOAD
    assert await sale.balances() == PAID


async def test_an_earlier_payment_with_the_same_memo_does_not_pay_a_later_order(new_sale):
    sale = await new_sale(remote=True)
    await sale.relist(sale.payee, quantity=2)
    await sale.buy(await sale.payment())
    sale.chain.advance(1)
    sale.facilitator.fault = "claims_success"
    assert await sale.still_pending(await sale.payment())


async def test_a_payer_who_went_to_the_facilitator_itself_still_gets_the_goods(new_sale):
    sale = await new_sale(remote=True)
    payment = await sale.payment()
    request = {"paymentPayload": payment, "paymentRequirements": payment["accepted"]}
    await sale.facilitator.run("settle", request)
    assert await sale.balances() == PAID
    assert (await sale.buy(payment))["delivery_payload"] == PAYLOAD
    assert await sale.balances() == PAID


async def test_a_payment_that_the_facilitator_refuses_is_not_sent(new_sale):
    sale = await new_sale(remote=True)
    sale.facilitator.refusal = "blocked_address"
    assert (await sale.pay(await sale.payment()))["code"] == "PAYMENT_INVALID"
    assert sale.facilitator.settles == 0


async def test_a_fee_payer_whose_key_we_lack_holds_stock_only_until_expiry(new_sale):
    other = Keypair().pubkey()
    sale = await new_sale(solana_fee_payer_address=str(other))
    payment = await sale.payment()
    assert (await sale.pay(payment))["code"] == "SERVICE_PAUSED"
    await sale.solana.fund(other, "SOL", 1)
    assert await sale.still_pending(payment)
    sale.chain.advance(PAST_EXPIRY_BLOCKS)
    await sale.sandbox.advance(30)
    await sale.challenge()
