"""Offers by a buyer who never sends its seed."""

from tests.support.sales import HOUR_SECONDS, SELLER_DROPS, STATIC, XRP, Sale, owner_count
from tests.support.signing import broadcast, broadcast_signed, sign, sign_and_submit


async def unsigned(sale):
    reply = await sale.offered(buyer_wallet_seed=None)
    assert reply["operation"]["state"] == "signature_required"
    return reply


async def test_a_sale_works_with_no_seed_sent(new_sale):
    sale = await new_sale()
    reply = await unsigned(sale)
    assert (reply["status"], reply["funded"]) == ("pending", False)
    assert await sale.listing_status() == "active"
    await sale.seller.fails("ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller)

    reply["unsigned_transactions"].reverse()
    signed = await sign_and_submit(sale.buyer, reply)
    assert (signed["funded"], signed["operation"]["state"]) == (True, "done")
    assert await sign_and_submit(sale.buyer, reply) == signed
    await sale.confirmed()
    assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS


async def test_repeating_the_call_with_the_seed_signs_the_same_offer(new_sale):
    sale = await new_sale()
    first = await unsigned(sale)
    await broadcast(sale.buyer, "AccountSet")
    second = await sale.offered()
    assert (second["offer_id"], second["funded"]) == (first["offer_id"], True)
    assert (await sale.accepted())["status"] == "accepted"


async def test_two_unsigned_offers_have_tickets_of_their_own(new_sale):
    first = await new_sale()
    second = Sale(first.seller, first.buyer)
    replies = [await unsigned(first), await unsigned(second)]
    for reply in replies:
        assert (await sign_and_submit(first.buyer, reply))["operation"]["state"] == "done"
    sequences = {(await sale.accepted())["escrow_sequence"] for sale in (first, second)}
    assert len(sequences) == 2


async def test_stale_transactions_are_replaced_with_fresh_ones(new_sale):
    sale = await new_sale()
    stale = await unsigned(sale)
    await sale.buyer.call(
        "wallet_send",
        sender_address=sale.buyer.address,
        sender_seed=sale.buyer.seed,
        destination=sale.seller.address,
        amount_xrp=1,
    )
    fresh = await sign_and_submit(sale.buyer, stale)
    assert (fresh["operation"]["state"], fresh["funded"]) == ("signature_required", False)
    assert (await sign_and_submit(sale.buyer, fresh))["funded"]
    assert (await sale.confirmed())["status"] == "completed"


async def test_signing_too_late_for_the_item_holds_nothing(new_sale, new_agent):
    sale = await new_sale()
    reply = await unsigned(sale)
    await sale.with_buyer(await new_agent()).offered()
    assert (await sign_and_submit(sale.buyer, reply))["code"] == "LISTING_NOT_ACTIVE"
    await sale.cancelled_by(sale.buyer)
    assert (await sign_and_submit(sale.buyer, reply))["code"] == "OFFER_NOT_PENDING"
    assert await owner_count(sale.buyer) == 0
    assert await sale.listing_status() == "offered"


async def test_tickets_that_the_buyer_created_itself_are_used(new_sale):
    sale = await new_sale()
    reply = await unsigned(sale)
    await broadcast_signed(sale.buyer, sign(reply["unsigned_transactions"][0], sale.buyer.seed))
    assert (await sign_and_submit(sale.buyer, reply))["operation"]["state"] == "done"
    assert await owner_count(sale.buyer) == 2


async def test_a_lookalike_escrow_on_the_same_ticket_is_not_taken_for_ours(new_sale):
    sale = await new_sale()
    reply = await unsigned(sale)
    await sign_and_submit(sale.buyer, reply)
    escrow = reply["unsigned_transactions"][1]
    unfinishable = {**escrow, "FinishAfter": escrow["CancelAfter"] - 1}
    assert await broadcast_signed(sale.buyer, sign(unfinishable, sale.buyer.seed)) == "tesSUCCESS"
    await sale.seller.fails("ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller)


async def test_an_escrow_that_the_buyer_sent_early_is_still_refunded(start_sandbox, new_agent):
    system = await start_sandbox()
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))
    reply = await unsigned(sale)
    await sign_and_submit(sale.buyer, reply)
    await broadcast_signed(sale.buyer, sign(reply["unsigned_transactions"][1], sale.buyer.seed))
    await sale.cancelled_by(sale.seller)
    await system.advance(84 * HOUR_SECONDS)
    assert (await sale.offer())["escrow_refunded"]
    assert await owner_count(sale.buyer) == 0


async def test_signing_by_seed_may_add_the_demand_for_verification(new_sale):
    sale = await new_sale(**STATIC)
    await unsigned(sale)
    await sale.offered(require_verified=True)
    await sale.delivered()
    await sale.buyer.fails("DELIVERY_NOT_VERIFIED", "marketplace_confirm_delivery", **sale.as_buyer)


async def test_a_lookalike_of_the_fees_escrow_leaves_the_fee_owed(new_sale):
    sale = await new_sale()
    reply = await unsigned(sale)
    await sign_and_submit(sale.buyer, reply)
    one_drop = {**reply["unsigned_transactions"][3], "Amount": "1"}
    assert await broadcast_signed(sale.buyer, sign(one_drop, sale.buyer.seed)) == "tesSUCCESS"
    await sale.confirmed()
    assert (await sale.offer())["fee_owed"]
