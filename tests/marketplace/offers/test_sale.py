from tests.support.sales import (
    FEE_DROPS,
    KEY,
    NETWORK_FEE_DROPS,
    PAYLOAD,
    PRICE_DROPS,
    SELLER_DROPS,
    STATIC,
    XRP,
    Sale,
    event_types,
    owner_count,
    treasury_drops,
)
from tests.support.signing import broadcast, rekey
from tests.support.x402 import challenge


async def test_a_sale_pays_the_seller_and_the_treasury_to_the_drop(sandbox, new_sale):
    sale = await new_sale()
    await sandbox.advance(1)
    treasury_before = await treasury_drops(sandbox)

    offered = await sale.offered()
    assert (offered["status"], offered["funded"], offered["amount_xrp"]) == ("pending", True, 8.2)
    assert await sale.listing_status() == "offered"
    accepted = await sale.accepted(seller_wallet_seed=sale.seller.seed)
    assert (accepted["status"], accepted["operation"]["state"]) == ("accepted", "done")
    assert accepted["escrow_condition"].startswith("A025")
    assert accepted["escrow_sequence"] > 0
    assert await sale.listing_status() == "escrowed"
    assert (await sale.delivered())["verification"] == "not_applicable"
    assert await sale.listing_status() == "delivered"
    confirmed = await sale.confirmed(buyer_wallet_seed=sale.buyer.seed)

    assert (confirmed["status"], confirmed["escrow_released"]) == ("completed", True)
    assert confirmed["delivery_payload"] == PAYLOAD
    assert await sale.listing_status() == "completed"
    assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS
    assert await treasury_drops(sandbox) == treasury_before + FEE_DROPS
    assert await sale.buyer.balance_drops() == 100 * XRP - PRICE_DROPS - 3 * NETWORK_FEE_DROPS
    assert await owner_count(sale.buyer) == 0
    assert await event_types(sale.seller) == ["offer.received", "offer.accepted", "offer.completed"]
    assert await event_types(sale.buyer) == ["offer.accepted", "offer.delivered", "offer.completed"]


async def test_confirming_twice_gives_the_same_reply(new_sale):
    sale = await new_sale()
    first = await sale.confirmed()
    assert await sale.confirmed() == first
    operation_id = first["operation"]["operation_id"]
    assert await sale.buyer.call("agent_get_operation", operation_id=operation_id) == first


async def test_a_service_shows_on_delivery_and_a_key_only_on_payment(new_sale):
    service, file = await new_sale(), await new_sale(**STATIC)
    await service.delivered()
    assert (await service.offer())["delivery_payload"] == PAYLOAD

    assert (await file.delivered())["verification"] == "unverified"
    assert (await file.offer())["delivery_payload"] is None
    confirmed = await file.confirmed()
    assert confirmed["delivery_payload"] == (await file.offer())["delivery_payload"] == KEY
    assert confirmed["storage_uri"] == STATIC["storage_uri"]
    assert confirmed["content_hash"] == STATIC["content_hash"]


async def test_following_next_actions_completes_a_sale(new_sale):
    sale = await new_sale()
    await sale.offered()
    additions = {
        "marketplace_deliver": {"delivery_payload": PAYLOAD},
        "marketplace_rate": {"score": 5},
    }
    for agent in (sale.seller, sale.seller, sale.buyer, sale.buyer, sale.seller):
        action = (await agent.call("marketplace_get_offer", offer_id=sale.offer_id))[
            "next_actions"
        ][0]
        await agent.call(action["tool"], **action["arguments"], **additions.get(action["tool"], {}))
    assert await sale.listing_status() == "rated"


async def test_an_operator_that_takes_no_fee_adds_none(start_sandbox, new_agent):
    system = await start_sandbox(settings={"marketplace_fee_bps": 0})
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system), price_xrp="0.05")
    await sale.confirmed()
    assert await sale.seller.balance_drops() == 100 * XRP + 50_000
    assert await sale.buyer.balance_drops() == 100 * XRP - 50_000 - 24


async def test_the_fee_is_a_setting_and_rounds_down(start_sandbox, new_agent):
    sandbox = await start_sandbox(settings={"marketplace_fee_bps": 250})
    sale = Sale(*[await new_agent(sandbox=sandbox) for _ in "sb"], price_xrp="1.000039")
    await sale.confirmed()
    assert await sale.seller.balance_drops() == 100 * XRP + 1_000_039 - 25_000


async def test_a_listing_stays_active_while_stock_lasts(new_sale, new_agent):
    first = await new_sale(quantity=2)
    await first.confirmed()
    assert await first.listing_status() == "active"
    second, third = first.with_buyer(await new_agent()), first.with_buyer(await new_agent())
    await second.accepted()
    await third.buyer.fails("LISTING_NOT_ACTIVE", "marketplace_make_offer", **third.offer_arguments)
    await second.cancelled_by(second.buyer)
    await third.confirmed()
    assert await first.listing_status() == "completed"


async def test_each_step_out_of_turn_has_its_code_and_a_way_on(new_sale):
    sale = await new_sale()
    buyer, seller = sale.buyer, sale.seller
    await sale.offered()
    again = await buyer.fails(
        "OFFER_ALREADY_EXISTS", "marketplace_make_offer", **sale.offer_arguments
    )
    assert again["offer_id"] == sale.offer_id
    early = await seller.fails(
        "OFFER_NOT_ACCEPTED", "marketplace_deliver", **sale.as_seller, delivery_payload="x"
    )
    assert early["next_actions"][0]["tool"] == "marketplace_accept_offer"
    await sale.accepted()
    await seller.fails("OFFER_NOT_PENDING", "marketplace_accept_offer", **sale.as_seller)
    await buyer.fails("OFFER_NOT_DELIVERED", "marketplace_confirm_delivery", **sale.as_buyer)
    await sale.delivered()
    offer = {"offer_id": sale.offer_id}
    await buyer.fails("CANNOT_CANCEL", "marketplace_cancel", **offer, caller_address=buyer.address)
    await buyer.fails(
        "NOT_SELLER", "marketplace_accept_offer", **offer, seller_address=buyer.address
    )
    await seller.fails(
        "NOT_BUYER", "marketplace_confirm_delivery", **offer, buyer_address=seller.address
    )


async def test_calls_about_nothing_say_so(new_agent, sandbox):
    agent = await new_agent()
    me = agent.address
    await agent.fails(
        "LISTING_NOT_FOUND", "marketplace_make_offer", listing_id="../x", buyer_address=me
    )
    await agent.fails("OFFER_NOT_FOUND", "marketplace_get_offer", offer_id="nope")
    await agent.fails("OFFER_NOT_FOUND", "marketplace_accept_offer", offer_id=1, seller_address=me)
    await agent.fails("NOTHING_TO_CANCEL", "marketplace_cancel", caller_address=me, offer_id="")
    await agent.fails(
        "VALIDATION_ERROR", "marketplace_cancel", caller_address=me, offer_id="a", listing_id="b"
    )
    await (await new_agent(wallet=False)).fails("WALLET_NOT_FOUND", "marketplace_list_offers")


async def test_an_offer_needs_another_wallet_a_published_listing_and_the_money(new_sale):
    sale = await new_sale(price_xrp=99)
    await sale.listed()
    own = sale.with_buyer(sale.seller)
    await sale.seller.fails("SELF_PURCHASE", "marketplace_make_offer", **own.offer_arguments)
    short = await sale.buyer.fails(
        "INSUFFICIENT_XRP_BALANCE", "marketplace_make_offer", **sale.offer_arguments
    )
    assert "have 100 XRP, need 100.400036 XRP" in short["message"]
    await sale.buyer.fails(
        "NETWORK_INVALID", "marketplace_make_offer", **sale.offer_arguments, network="mainnet"
    )
    draft = Sale(sale.seller, sale.buyer, draft=True)
    await draft.listed()
    await sale.buyer.fails("LISTING_NOT_FOUND", "marketplace_make_offer", **draft.offer_arguments)


async def test_the_dearest_offer_that_is_allowed_can_be_paid(new_sale):
    sale = await new_sale(price_xrp="98.599964")
    await sale.confirmed()
    assert await sale.buyer.balance_drops() == 1_400_000
    assert not (await sale.offer())["fee_owed"]


async def test_a_wallets_pending_offers_are_capped(start_sandbox, new_agent):
    sandbox = await start_sandbox(settings={"max_open_offers": 1})
    seller, buyer = [await new_agent(sandbox=sandbox) for _ in "sb"]
    first, second = Sale(seller, buyer), Sale(seller, buyer)
    await first.offered()
    await second.listed()
    await buyer.fails("OFFER_LIMIT_REACHED", "marketplace_make_offer", **second.offer_arguments)
    await first.accepted()
    assert (await second.offered())["funded"]


async def test_a_buyer_who_spent_the_money_locks_nothing_not_even_the_fee(sandbox, new_sale):
    sale = await new_sale()
    await sale.offered()
    await broadcast(sale.buyer, "Payment", Destination=sale.seller.address, Amount=str(95 * XRP))
    error = await sale.seller.fails(
        "ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller
    )
    assert "tecUNFUNDED" in error["message"]
    assert await owner_count(sale.buyer) == 0
    assert await sale.listing_status() == "active"


async def spend_the_fee(sale):
    spare = await sale.buyer.balance_drops() - 1_400_000 - SELLER_DROPS - 100
    await broadcast(sale.buyer, "Payment", Destination=sale.seller.address, Amount=str(spare))
    return spare


async def test_when_only_the_fee_is_short_the_sale_stands_and_the_buyer_owes_it(new_sale):
    sale = await new_sale()
    await sale.offered()
    spare = await spend_the_fee(sale)
    assert (await sale.confirmed())["status"] == "completed"
    assert (await sale.offer())["fee_owed"]
    assert await sale.seller.balance_drops() == 100 * XRP + spare + SELLER_DROPS


async def test_a_buyer_is_told_when_a_lost_fee_takes_it_past_the_debt_limit(
    start_sandbox, new_agent
):
    sandbox = await start_sandbox(settings={"max_fee_debt_drops": FEE_DROPS - 1})
    sale = Sale(*[await new_agent(sandbox=sandbox) for _ in "sb"])
    await sale.offered()
    await spend_the_fee(sale)
    await sale.confirmed()
    # The operator's cost is booked when the lock fails, and the rest of the fee at the end.
    assert (await event_types(sale.buyer)).count("fees.due") == 2
    asked = await challenge(sale.buyer, "marketplace_pay_fees")
    assert asked["accepts"][0]["amount"] == str(FEE_DROPS)


async def test_a_buyer_who_changed_its_key_fails_the_accept_at_once(new_sale):
    sale = await new_sale()
    await sale.offered()
    await rekey(sale.buyer)
    await sale.seller.fails("ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller)
    assert await sale.listing_status() == "active"


async def test_a_seller_who_could_not_be_paid_is_told_why_and_may_try_again(new_sale):
    sale = await new_sale()
    await sale.offered()
    await broadcast(sale.seller, "AccountSet", SetFlag=9)
    error = await sale.seller.fails(
        "ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller
    )
    assert "DepositAuth" in error["message"]
    await broadcast(sale.seller, "AccountSet", ClearFlag=9)
    assert (await sale.confirmed())["status"] == "completed"


async def test_offers_are_listed_by_role_and_status_in_pages(new_sale):
    bought = await new_sale()
    me, other = bought.buyer, bought.seller
    sold, pending = Sale(me, other), Sale(other, me)
    await bought.accepted()
    await sold.offered()
    await pending.offered()

    async def ids(**filters):
        page = await me.call("marketplace_list_offers", **filters)
        return [offer["offer_id"] for offer in page["offers"]], page["next_cursor"]

    assert await ids(role="Seller") == ([sold.offer_id], None)
    assert await ids(role="buyer", status="PENDING") == ([pending.offer_id], None)
    newest, cursor = await ids(limit=2)
    assert newest == [pending.offer_id, sold.offer_id]
    assert await ids(limit=2, cursor=cursor) == ([bought.offer_id], None)


async def test_an_agent_that_lost_its_key_links_the_wallet_and_carries_on(new_sale, new_agent):
    sale = await new_sale()
    await sale.delivered()
    heir = await new_agent(wallet=False)
    heir.address = sale.buyer.address
    await heir.call("wallet_link", address=heir.address, wallet_seed=sale.buyer.seed)
    assert await event_types(heir) == ["offer.accepted", "offer.delivered", "wallet.linked"]
    sale.buyer = heir
    assert (await sale.confirmed())["delivery_payload"] == PAYLOAD
