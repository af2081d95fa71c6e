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


async def test_a_stock_payment_buys(open_shop, remote):
    shop = await open_shop(remote, operation_wait_seconds=30)
    before = await shop.solana.lamports(shop.fee_payer)
    reply, receipt = await pay(shop.buyer, BUY, await shop.payment(), **shop.item)
    assert (reply["status"], reply["delivery_payload"]) == ("completed", PAYLOAD)
    assert receipt == {
        "success": True,
        "transaction": next(iter(shop.chain.landed)),
        "network": "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
        "payer": str(shop.payer.pubkey()),
    }
    assert await shop.balances() == PAID
    assert await shop.solana.lamports(shop.fee_payer) == before - NETWORK_FEE_LAMPORTS


async def test_a_seed_buys_as_often_as_it_is_asked_to(open_shop, remote):
    shop = await open_shop(remote, operation_wait_seconds=30)
    await shop.relist(shop.payee, quantity=2)
    for seed in (str(shop.payer), f" {shop.payer}\n"):
        reply = await shop.buyer.call(BUY, **shop.item, wallet_seed=seed, **anew())
        assert reply["delivery_payload"] == PAYLOAD
    assert await shop.balances() == (500_000, 500_000)


async def test_a_strangers_copy_gets_nothing(open_shop, new_agent, remote):
    shop = await open_shop(remote)
    await shop.relist(shop.payee, quantity=2)
    stranger, payment = await new_agent(sandbox=shop.sandbox), await shop.payment()
    assert "memo" in (await shop.pay(payment, stranger))["message"]
    await shop.buy(payment)
    [landed] = shop.chain.landed.values()
    copied = await shop.pay({**payment, "payload": {"transaction": landed.blob}}, stranger)
    assert copied["code"] == "PAYMENT_ALREADY_USED"
    assert await shop.balances() == PAID


async def test_fault_a_a_transaction_that_failed_on_chain_buys_nothing(open_shop, remote):
    shop = await open_shop(remote)
    payment = await shop.payment()
    shop.chain.hold()
    assert await shop.still_pending(payment)
    await shop.solana.spend_elsewhere(shop.payer, USDC)
    shop.chain.release()
    reply = await shop.buy(payment)
    assert reply["code"] == "PAYMENT_FAILED"
    assert "InstructionError" in reply["message"]
    assert await shop.balances() == (0, 0)
    await shop.challenge()


async def test_fault_b_one_payment_buys_once_on_two_instances_however_encoded(open_shop, remote):
    shop = await open_shop(remote, instances=2)
    await shop.relist(shop.payee, quantity=5)
    payment = await shop.payment()
    forms = [
        payment,
        with_bytes(payment, lambda raw: raw[:1] + b"\7" * 64 + raw[65:]),
        with_bytes(payment, lambda raw: raw + b"\0"),
    ]
    twins = [shop.buyer, await shop.buyer.on(1)]
    replies = await asyncio.gather(*(shop.buy(form, twin) for form in forms for twin in twins))
    assert len({reply["offer_id"] for reply in replies}) == 1
    assert len((await shop.seller.call("marketplace_list_offers"))["offers"]) == 1
    assert await shop.balances() == PAID


async def test_fault_4_a_payment_that_lands_after_the_wait_still_buys(open_shop, remote):
    shop = await open_shop(remote)
    payment = await shop.payment()
    shop.chain.hold()
    assert await shop.still_pending(payment)
    # Our own clock says nothing of when a blockhash expires.
    await shop.sandbox.advance(300)
    assert (await shop.buyer.call(BUY, **shop.item))["status"] == "pending"
    shop.chain.release()
    await shop.sandbox.advance(300)
    assert (await shop.buy(payment))["delivery_payload"] == PAYLOAD
    assert await shop.balances() == PAID


async def test_a_dropped_payment_is_sent_again(open_shop, remote):
    shop = await open_shop(remote)
    payment = await shop.payment()
    shop.chain.hold()
    assert await shop.still_pending(payment)
    shop.chain.drop()
    assert (await shop.buy(payment))["delivery_payload"] == PAYLOAD


async def test_a_payment_that_expires_unseen_frees_the_item(open_shop, remote):
    shop = await open_shop(remote)
    payment = await shop.payment()
    shop.chain.hold()
    assert await shop.still_pending(payment)
    operation_id = (await shop.pay(payment))["operation"]["operation_id"]
    shop.chain.advance(PAST_EXPIRY_BLOCKS)
    await shop.sandbox.advance(30)
    shop.chain.release()
    await shop.buyer.fails("PAYMENT_FAILED", "agent_get_operation", operation_id=operation_id)
    assert await shop.balances() == UNPAID
    assert (await shop.buy(await shop.payment()))["delivery_payload"] == PAYLOAD


@pytest.mark.parametrize("fault", ["refuses", "claims_success"])
async def test_fault_9_no_answer_of_a_facilitator_counts_as_payment(open_shop, fault):
    shop = await open_shop(remote=True)
    shop.facilitator.fault = fault
    payment = await shop.payment()
    assert await shop.still_pending(payment)
    assert shop.facilitator.settles
    shop.chain.advance(PAST_EXPIRY_BLOCKS)
    await shop.sandbox.advance(30)
    assert await shop.balances() == UNPAID
    await shop.challenge()


@pytest.mark.parametrize("fault", ["loses_reply", "denies"])
async def test_a_payment_that_landed_buys_whatever_the_facilitator_says(open_shop, fault):
    shop = await open_shop(remote=True)
    shop.facilitator.fault = fault
    assert (await shop.buy(await shop.payment()))["delivery_payload"] == PAYLOAD
    assert await shop.balances() == PAID


async def test_an_earlier_payment_with_the_same_memo_does_not_pay_a_later_order(open_shop):
    shop = await open_shop(remote=True)
    await shop.relist(shop.payee, quantity=2)
    await shop.buy(await shop.payment())
    shop.chain.advance(1)
    shop.facilitator.fault = "claims_success"
    assert await shop.still_pending(await shop.payment())


async def test_a_payer_who_went_to_the_facilitator_itself_still_gets_the_goods(open_shop):
    shop = await open_shop(remote=True)
    payment = await shop.payment()
    request = {"paymentPayload": payment, "paymentRequirements": payment["accepted"]}
    await shop.facilitator.run("settle", request)
    assert await shop.balances() == PAID
    assert (await shop.buy(payment))["delivery_payload"] == PAYLOAD
    assert await shop.balances() == PAID


async def test_a_payment_that_the_facilitator_refuses_is_not_sent(open_shop):
    shop = await open_shop(remote=True)
    shop.facilitator.refusal = "blocked_address"
    assert (await shop.pay(await shop.payment()))["code"] == "PAYMENT_INVALID"
    assert shop.facilitator.settles == 0


async def test_a_fee_payer_whose_key_we_lack_holds_stock_only_until_expiry(open_shop):
    other = Keypair().pubkey()
    shop = await open_shop(solana_fee_payer_address=str(other))
    payment = await shop.payment()
    assert (await shop.pay(payment))["code"] == "SERVICE_PAUSED"
    await shop.solana.fund(other, "SOL", 1)
    assert await shop.still_pending(payment)
    shop.chain.advance(PAST_EXPIRY_BLOCKS)
    await shop.sandbox.advance(30)
    await shop.challenge()
