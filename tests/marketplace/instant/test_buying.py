"""marketplace_buy in XRP. Base and Solana are in tests/x402."""

import asyncio

import pytest
from xrpl.constants import CryptoAlgorithm
from xrpl.core import binarycodec
from xrpl.wallet import Wallet

from mangrove.goods.gateways import Gateways
from mangrove.goods.locations import locate
from mangrove.marketplace.instant import prices
from mangrove.marketplace.offers.models import Offer
from tests.support.agents import anew
from tests.support.goods import put_sealed
from tests.support.listings import create_listing
from tests.support.sales import PAYLOAD, PRICE_DROPS, XRP, Sale, event_types, treasury_drops
from tests.support.signing import broadcast, broadcast_signed, sign_and_submit
from tests.support.x402 import challenge, pay, stock_xrpl_payment, xrpl_payment

BUY = "marketplace_buy"


async def on_sale(seller, **listing):
    sale = Sale(seller, None, delivery_payload=PAYLOAD, **listing)
    await sale.listed()
    return {"listing_id": sale.listing_id}


@pytest.fixture
async def listed_item(sandbox, new_agent):
    seller = await new_agent(0)
    return seller, await new_agent(1), await on_sale(seller, quantity=0)


async def test_a_stock_payment_buys_and_counts_like_any_sale(listed_item):
    seller, buyer, item = listed_item
    asked = await challenge(buyer, BUY, **item)
    [accepted] = asked["accepts"]
    assert (accepted["network"], accepted["amount"]) == ("xrpl:1", str(PRICE_DROPS))

    reply, receipt = await pay(buyer, BUY, await stock_xrpl_payment(buyer, asked), **item)
    assert (reply["status"], reply["delivery_payload"]) == ("completed", PAYLOAD)
    assert receipt == {
        "success": True,
        "transaction": reply["tx_hash"],
        "network": "xrpl:1",
        "payer": buyer.address,
    }
    assert await seller.balance_drops() == 100 * XRP + PRICE_DROPS
    assert await buyer.balance_drops() == 100 * XRP - PRICE_DROPS - 10
    assert await event_types(seller) == ["offer.completed"]
    [rate] = reply["next_actions"]
    await buyer.call(rate["tool"], **rate["arguments"], score=4)
    listing = await buyer.call("marketplace_get_listing", **item)
    assert (listing["seller_transaction_count"], listing["seller_rating"]) == (1, 4)


async def test_a_purchase_is_stored_with_its_price_and_payment_and_no_escrow(sandbox, listed_item):
    _, buyer, item = listed_item
    reply = await buyer.call(BUY, **item, wallet_seed=buyer.seed)
    offer = await sandbox.worker.db.require(Offer, reply["offer_id"])
    assert (offer.price.asset.symbol, offer.price.units) == ("XRP", PRICE_DROPS)
    assert (offer.payment.tx_hash, offer.escrow) == (reply["tx_hash"], None)


async def test_a_model_can_pay_by_argument_or_by_seed(listed_item):
    seller, buyer, item = listed_item
    payment = await xrpl_payment(buyer, await challenge(buyer, BUY, **item))
    first = await buyer.call(BUY, **item, payment=payment)
    second = await buyer.call(BUY, **item, wallet_seed=buyer.seed, idempotency_key="k")
    assert first["offer_id"] != second["offer_id"]
    assert await buyer.call(BUY, **item, idempotency_key="k") == second
    assert await seller.balance_drops() == 100 * XRP + 2 * PRICE_DROPS


async def test_one_payment_buys_once_when_replayed_at_once_on_two_instances(listed_item):
    seller, buyer, item = listed_item
    payment = await xrpl_payment(buyer, await challenge(buyer, BUY, **item))
    twins = [buyer, await buyer.on(0)] * 4
    results = await asyncio.gather(*(pay(twin, BUY, payment, **item) for twin in twins))
    results.append(await pay(buyer, BUY, payment, **item))
    assert len({(reply["offer_id"], reply["delivery_payload"]) for reply, _ in results}) == 1
    assert len((await seller.call("marketplace_list_offers"))["offers"]) == 1
    assert await seller.balance_drops() == 100 * XRP + PRICE_DROPS


@pytest.mark.parametrize("quantity", [0, 1])
async def test_twin_calls_with_a_seed_and_one_key_reach_one_purchase(sandbox, new_agent, quantity):
    seller, buyer = await new_agent(0), await new_agent(1)
    order = {**await on_sale(seller, quantity=quantity), "wallet_seed": buyer.seed}
    twins = [buyer, await buyer.on(0)] * 3
    replies = await asyncio.gather(*(t.call(BUY, **order, idempotency_key="k") for t in twins))
    assert len({reply["offer_id"] for reply in replies}) == 1
    assert await seller.balance_drops() == 100 * XRP + PRICE_DROPS


async def test_a_seed_that_bought_the_last_item_gets_it_again_on_retry(sandbox, new_agent):
    seller, buyer, late = [await new_agent() for _ in range(3)]
    item = await on_sale(seller)
    bought = await buyer.call(BUY, **item, wallet_seed=buyer.seed)
    assert await buyer.call(BUY, **item, wallet_seed=buyer.seed) == bought
    await late.fails("LISTING_NOT_ACTIVE", BUY, **item, wallet_seed=late.seed)
    assert await seller.balance_drops() == 100 * XRP + PRICE_DROPS


async def test_a_buyer_whose_purchase_paused_the_seller_is_told_that_it_has_paid(
    start_sandbox, new_agent
):
    system = await start_sandbox(settings={"max_fee_debt_drops": 0})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    item = await on_sale(seller, quantity=2)
    bought = await buyer.call(BUY, **item, wallet_seed=buyer.seed)
    await system.advance(125)
    refusal = await buyer.fails("INSTANT_SALES_PAUSED", BUY, **item, wallet_seed=buyer.seed)
    assert refusal["already_paid_operation_id"] == bought["operation"]["operation_id"]
    await seller.call("marketplace_pay_fees", wallet_seed=seller.seed)
    asked = await challenge(buyer, BUY, **item)
    assert asked["already_paid_operation_id"] == refusal["already_paid_operation_id"]


async def test_the_same_payment_under_another_hash_is_the_same_payment(listed_item):
    _, buyer, item = listed_item
    asked = await challenge(buyer, BUY, **item)
    payments = [await xrpl_payment(buyer, asked, Fee=fee) for fee in ("10", "11")]
    results = await asyncio.gather(*(pay(buyer, BUY, each, **item) for each in payments))
    assert len({reply["offer_id"] for reply, _ in results}) == 1


async def test_a_payment_buys_nothing_for_a_stranger_or_of_another_listing(listed_item, new_agent):
    seller, buyer, item = listed_item
    stranger, other_item = await new_agent(), await on_sale(seller)
    payment = await xrpl_payment(buyer, await challenge(buyer, BUY, **item))
    for code in ("PAYMENT_INVALID", "PAYMENT_ALREADY_USED"):
        assert (await pay(stranger, BUY, payment, **item))[0]["code"] == code
        assert (await pay(buyer, BUY, payment, **other_item))[0]["code"] == code
        bought, _ = await pay(buyer, BUY, payment, **item)
    await stranger.fails(
        "OPERATION_NOT_FOUND", "agent_get_operation", operation_id=bought["offer_id"]
    )
    await stranger.fails("NOT_AUTHORIZED", "marketplace_get_offer", offer_id=bought["offer_id"])


async def test_the_last_item_is_paid_for_once_and_its_buyer_can_ask_again(sandbox, new_agent):
    seller = await new_agent()
    item = await on_sale(seller)
    buyers = await asyncio.gather(*(new_agent(index % 2) for index in range(6)))
    payments = [await xrpl_payment(each, await challenge(each, BUY, **item)) for each in buyers]
    results = await asyncio.gather(
        *(pay(each, BUY, payment, **item) for each, payment in zip(buyers, payments, strict=True))
    )
    codes = [reply.get("code") for reply, _ in results]
    assert codes.count("LISTING_NOT_ACTIVE") == 5
    assert await seller.balance_drops() == 100 * XRP + PRICE_DROPS
    winner = buyers[codes.index(None)]
    assert (await winner.call(BUY, **item))["delivery_payload"] == PAYLOAD


async def test_a_spoilt_payment_is_refused_with_its_cause_and_never_sent(listed_item):
    seller, buyer, item = listed_item
    asked = await challenge(buyer, BUY, **item)
    token = {"currency": "USD", "issuer": seller.address, "value": str(PRICE_DROPS)}
    for cause, changes in [
        ("Amount", {"Amount": str(PRICE_DROPS - 1)}),
        ("Amount", {"Amount": token}),
        ("Destination", {"Destination": Wallet.create().address}),
        ("InvoiceID", {"InvoiceID": None}),
        ("Flags", {"Flags": 0x20000}),
        ("SendMax", {"SendMax": "1"}),
        ("Memos", {"Memos": [{"Memo": {"MemoData": "00"}}]}),
        ("NetworkID", {"NetworkID": 1}),
        ("LastLedgerSequence", {"LastLedgerSequence": None}),
        ("LastLedgerSequence", {"LastLedgerSequence": 2}),
        ("LastLedgerSequence", {"LastLedgerSequence": 2**31}),
        ("Sequence", {"Sequence": 2**30}),
        ("Fee", {"Fee": "9"}),
        ("Fee", {"Fee": "1000000"}),
        ("key", {"seed": Wallet.create(CryptoAlgorithm.SECP256K1).seed}),
    ]:
        reply, receipt = await pay(buyer, BUY, await xrpl_payment(buyer, asked, **changes), **item)
        assert (reply["code"], receipt) == ("PAYMENT_INVALID", None), changes
        assert cause in reply["message"]
        assert reply["accepts"] == asked["accepts"]
    good = await xrpl_payment(buyer, asked)
    forged = binarycodec.decode(good["payload"]["signedTxBlob"]) | {"Fee": "11"}
    for payment in [
        {**good, "payload": {"signedTxBlob": binarycodec.encode(forged)}},
        {**good, "payload": {"signedTxBlob": 7}},
        {**good, "x402Version": 1},
        {**good, "accepted": {**good["accepted"], "network": "xrpl:0"}},
        "nonsense",
    ]:
        assert (await pay(buyer, BUY, payment, **item))[0]["code"] == "PAYMENT_INVALID"
    assert await buyer.balance_drops() == 100 * XRP


async def test_a_buyer_who_broadcast_its_own_payment_still_gets_the_goods(listed_item):
    _, buyer, item = listed_item
    payment = await xrpl_payment(buyer, await challenge(buyer, BUY, **item))
    await broadcast_signed(buyer, payment["payload"]["signedTxBlob"])
    assert (await pay(buyer, BUY, payment, **item))[0]["delivery_payload"] == PAYLOAD


async def test_only_somebody_elses_listing_that_holds_its_payload_sells(listed_item):
    seller, buyer, item = listed_item
    await seller.fails(
        "SELF_PURCHASE", BUY, **item, wallet_seed=buyer.seed, buyer_address=seller.address
    )
    escrow_only = Sale(seller, buyer)
    await escrow_only.listed()
    await buyer.fails("LISTING_NOT_INSTANT", BUY, listing_id=escrow_only.listing_id)
    await buyer.fails("VALIDATION_ERROR", BUY, **item, wallet_seed="0x" + "11" * 32)


@pytest.fixture
async def listed_file(sandbox, new_agent):
    seller, goods = await new_agent(), await put_sealed(sandbox, b"prices")
    key = goods.pop("decryption_key")
    listing_id = await create_listing(
        seller, listing_type="static", delivery_payload=key, quantity=0, **goods
    )
    return await new_agent(), {"listing_id": listing_id}, locate(goods["storage_uri"]), key


async def test_a_file_that_is_gone_is_not_paid_for_until_it_is_back(sandbox, listed_file):
    buyer, item, cid, key = listed_file
    payment = await xrpl_payment(buyer, await challenge(buyer, BUY, **item))
    blocks = sandbox.parts["ipfs"].handle
    block = blocks.get(cid)
    blocks.remove(cid)
    for way in ({}, {"payment": payment}, {"wallet_seed": buyer.seed}, {"pay_from": buyer.address}):
        await buyer.fails("CONTENT_UNAVAILABLE", BUY, **item, **way)
    assert await buyer.balance_drops() == 100 * XRP

    blocks.put(cid, block)
    assert (await buyer.call(BUY, **item, payment=payment))["delivery_payload"] == key
    blocks.remove(cid)
    assert (await buyer.call(BUY, **item, payment=payment))["delivery_payload"] == key


async def test_gateways_that_hang_refuse_a_purchase_rather_than_hold_it(listed_file, monkeypatch):
    buyer, item, *_ = listed_file
    monkeypatch.setattr(prices, "LOOK_FOR_FILE_SECONDS", 0)
    monkeypatch.setattr(Gateways, "is_fetchable", lambda *_: asyncio.Event().wait())
    refusal = await buyer.fails("CONTENT_UNAVAILABLE", BUY, **item, wallet_seed=buyer.seed)
    assert refusal["retry_after_seconds"] == 30


@pytest.fixture
async def stalled(start_sandbox, new_agent):
    """A payment for a single item that is claimed, with settlement standing still."""
    system = await start_sandbox(settings={"operation_wait_seconds": 0})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    item = await on_sale(seller)
    asked = await challenge(buyer, BUY, **item)
    payment = await xrpl_payment(buyer, asked)
    system.cloud.paused = True
    reply, receipt = await pay(buyer, BUY, payment, **item)
    assert (reply["operation"]["state"], reply["delivery_payload"], receipt) == (
        "pending",
        None,
        None,
    )
    return system, seller, buyer, item, payment


async def test_an_unknown_outcome_is_pending_and_never_a_second_challenge(stalled):
    system, seller, buyer, item, payment = stalled
    assert (await buyer.call(BUY, **item))["operation"]["state"] == "pending"
    assert (await pay(buyer, BUY, payment, **item))[0]["operation"]["state"] == "pending"
    await buyer.fails("PAYMENT_IN_PROGRESS", BUY, **item, wallet_seed=buyer.seed)
    await buyer.fails("PAYMENT_IN_PROGRESS", BUY, **item, payment={"x402Version": 2})
    await seller.call("marketplace_cancel", **item, caller_address=seller.address)
    await system.advance(1)
    reply, receipt = await pay(buyer, BUY, payment, **item)
    assert (reply["delivery_payload"], receipt["success"]) == (PAYLOAD, True)


@pytest.mark.parametrize("cheat", ["refused by the ledger", "overtaken"])
async def test_a_payment_that_failed_on_chain_buys_nothing(stalled, cheat):
    system, seller, buyer, item, _ = stalled
    operation_id = (await buyer.call(BUY, **item))["operation"]["operation_id"]
    if cheat == "overtaken":
        await broadcast(buyer, "Payment", Destination=seller.address, Amount="1")
    else:
        await broadcast(seller, "AccountSet", SetFlag=9)
    await system.advance(1)
    error = await buyer.fails("PAYMENT_FAILED", "agent_get_operation", operation_id=operation_id)
    assert PAYLOAD not in str(error)
    assert (await buyer.call("marketplace_get_listing", **item))["status"] == "active"
    await challenge(buyer, BUY, **item)


async def test_past_the_debt_limit_sales_pause_until_the_fees_are_paid(start_sandbox, new_agent):
    system = await start_sandbox(settings={"max_fee_debt_drops": 200_000})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    item, before = await on_sale(seller, quantity=0), await treasury_drops(system)
    await seller.fails("NO_FEES_DUE", "marketplace_pay_fees")
    for _ in range(2):
        await buyer.call(BUY, **item, wallet_seed=buyer.seed, **anew())
    asked = await challenge(seller, "marketplace_pay_fees")
    assert asked["accepts"][0]["amount"] == "164000"
    await buyer.call(BUY, **item, wallet_seed=buyer.seed, **anew())
    await buyer.fails("INSTANT_SALES_PAUSED", BUY, **item, **anew())
    assert "fees.due" in await event_types(seller)
    await buyer.fails("NOT_AUTHORIZED", "marketplace_pay_fees", seller_address=seller.address)

    part, _ = await pay(seller, "marketplace_pay_fees", await xrpl_payment(seller, asked))
    assert part["owed_xrp"] == 0.082
    await challenge(buyer, BUY, **item, **anew())
    assert (await seller.call("marketplace_pay_fees", wallet_seed=seller.seed))["owed_xrp"] == 0
    assert await treasury_drops(system) == before + 246_000


async def test_purchases_fees_and_credits_can_be_signed_without_x402_or_a_seed(listed_item):
    seller, buyer, item = listed_item
    for agent, tool, arguments, field, expected in [
        (buyer, BUY, item, "delivery_payload", PAYLOAD),
        (seller, "marketplace_pay_fees", {}, "amount", 0.082),
        (buyer, "metrics_buy_credits", {}, "calls_added", 500),
    ]:
        asked = await agent.call(tool, **arguments, pay_from=agent.address)
        assert (asked["operation"]["state"], asked["tx_hash"]) == ("signature_required", None)
        assert (await agent.call(tool, **arguments))["operation"] == asked["operation"]
        assert (await sign_and_submit(agent, asked))[field] == expected
    await buyer.fails("NOT_AUTHORIZED", BUY, **item, pay_from=seller.address)
    asked = await buyer.call(BUY, **item, pay_from=buyer.address, **anew())
    assert asked["delivery_payload"] is None
    signed = await buyer.call(BUY, **item, wallet_seed=buyer.seed)
    assert signed["operation"] == {**asked["operation"], "state": "done"}


async def test_a_purchase_that_is_never_signed_lapses(start_sandbox, new_agent):
    system = await start_sandbox()
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    item = await on_sale(seller)
    asked = await buyer.call(BUY, **item, pay_from=buyer.address)
    await system.advance(600)
    assert (await sign_and_submit(buyer, asked))["code"] == "PAYMENT_FAILED"
    await challenge(buyer, BUY, **item)
