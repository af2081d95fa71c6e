from tests.support.sales import HOUR_SECONDS, Sale, buy, owner_count
from tests.support.signing import broadcast_signed, sign, sign_and_submit


async def test_an_offer_holds_a_single_item_for_15_minutes_once_a_day(system, seller, buyer):
    sale = Sale(seller, buyer)
    await sale.offered()
    await system.advance(14 * 60)
    assert await sale.listing_status() == "offered"
    await system.advance(2 * 60)
    assert (await sale.listing_status(), (await sale.offer())["status"]) == ("active", "pending")
    await sale.cancelled_by(buyer)
    await sale.offered()
    assert await sale.listing_status() == "active"
    await system.advance(25 * HOUR_SECONDS)
    await sale.offered()
    assert await sale.listing_status() == "offered"


async def test_accepting_takes_the_stock_and_selling_out_rejects_the_rest(
    system, seller, new_agent
):
    first = Sale(seller, await new_agent(sandbox=system), quantity=2)
    await first.offered()
    second, third = [first.with_buyer(await new_agent(sandbox=system)) for _ in range(2)]
    await second.offered()
    await third.offered()
    assert await first.listing_status() == "active"
    await third.accepted()
    await first.accepted()
    await system.advance(5)
    left = await second.offer()
    assert (left["status"], left["end_reason"]) == ("rejected", "sold_out")
    assert await owner_count(second.buyer) == 0


async def test_an_instant_sale_of_the_last_item_rejects_a_waiting_offer(
    system, seller, buyer, new_agent
):
    sale = Sale(seller, buyer, delivery_payload="token")
    await sale.offered()
    await system.advance(16 * 60)
    await buy(await new_agent(sandbox=system), sale.listing_id)
    await system.advance(5)
    assert (await sale.offer())["end_reason"] == "sold_out"


async def test_an_unsigned_purchase_holds_nothing_and_is_not_sent_once_the_item_is_gone(
    system, seller, buyer, new_agent
):
    sale = Sale(seller, buyer, delivery_payload="token")
    await sale.listed()
    item = {"listing_id": sale.listing_id, "pay_from": buyer.address}
    unsigned, before = await buyer.call("marketplace_buy", **item), await buyer.balance_drops()
    assert await sale.listing_status() == "active"
    await buy(await new_agent(sandbox=system), sale.listing_id)
    assert (await sign_and_submit(buyer, unsigned))["code"] == "LISTING_NOT_ACTIVE"
    await system.advance(HOUR_SECONDS)
    assert (await buyer.balance_drops(), await sale.listing_status()) == (before, "completed")


async def test_a_payer_that_sends_it_by_itself_gets_the_goods_all_the_same(
    system, seller, buyer, new_agent
):
    sale = Sale(seller, buyer, delivery_payload="token")
    await sale.listed()
    unsigned = await buyer.call(
        "marketplace_buy", listing_id=sale.listing_id, pay_from=buyer.address
    )
    await buy(await new_agent(sandbox=system), sale.listing_id)
    await broadcast_signed(buyer, sign(unsigned["unsigned_transactions"][0], buyer.seed))
    operation_id = unsigned["operation"]["operation_id"]
    bought = await buyer.call("agent_get_operation", operation_id=operation_id)
    assert (bought["delivery_payload"], await sale.listing_status()) == ("token", "completed")
