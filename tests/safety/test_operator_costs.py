import pytest
from eth_account import Account

from mangrove.sandbox.evm.taps import give_usdc
from tests.support.agents import balance_drops
from tests.support.evm import require_anvil
from tests.support.listings import create_listing, listing_arguments
from tests.support.sales import HOUR_SECONDS, XRP, Sale, treasury_drops
from tests.support.signing import broadcast, broadcast_signed, sign, sign_and_submit
from tests.support.x402 import challenge

DEPOSIT_AUTH = 9


async def platform_drops(system):
    return await treasury_drops(system) + await balance_drops(system, system.operator_address)


@pytest.mark.parametrize(("price_drops", "top_up_drops"), [(1, 1_000), (50_000, 500), (100_000, 0)])
async def test_the_smallest_sale_pays_for_its_own_finishing(
    system, seller, buyer, price_drops, top_up_drops
):
    sale = Sale(seller, buyer, price_xrp=f"{price_drops}e-6")
    await sale.listed()
    before = await platform_drops(system)
    unsigned = await buyer.call(
        "marketplace_make_offer", listing_id=sale.listing_id, buyer_address=buyer.address
    )
    sale.offer_id = (await sign_and_submit(buyer, unsigned))["offer_id"]
    await sale.confirmed()
    assert await platform_drops(system) == before + 1_000 - 840
    assert unsigned["fee_top_up_xrp"] == top_up_drops / XRP
    assert await buyer.balance_drops() == 100 * XRP - price_drops - top_up_drops - 36
    assert await seller.balance_drops() == 100 * XRP + price_drops - price_drops // 100


async def test_sales_that_repay_their_fees_never_use_up_the_days_budget(start_sandbox, new_agent):
    system = await start_sandbox(settings={"operator_daily_fee_budget_drops": 900})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    for _ in range(4):
        assert (await Sale(seller, buyer, price_xrp="1e-6").confirmed())["status"] == "completed"


async def test_a_sale_is_accepted_only_if_its_fees_can_be_reserved(start_sandbox, new_agent):
    room_for_one = 999 * XRP - 1_000
    system = await start_sandbox(settings={"operator_refund_floor_drops": room_for_one})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    first, second = Sale(seller, buyer), Sale(seller, buyer)
    await first.accepted()
    await second.offered()
    await seller.fails("SERVICE_PAUSED", "marketplace_accept_offer", **second.as_seller)
    assert (await first.confirmed())["status"] == "completed"
    await system.fund(system.operator_address, 840)
    assert (await second.confirmed())["status"] == "completed"


async def test_a_seller_cannot_make_the_operator_pay_for_finishes_that_fail(system, seller, buyer):
    sale = Sale(seller, buyer)
    await sale.delivered()
    await broadcast(seller, "AccountSet", SetFlag=DEPOSIT_AUTH)
    before = await platform_drops(system)
    await buyer.fails("ESCROW_FINISH_FAILED", "marketplace_confirm_delivery", **sale.as_buyer)
    assert await platform_drops(system) == before
    await broadcast(seller, "AccountSet", ClearFlag=DEPOSIT_AUTH)
    assert (await sale.confirmed())["status"] == "completed"


async def test_a_buyer_that_spoils_the_fees_escrow_pays_before_it_offers_again(
    system, seller, buyer
):
    sale, next_sale = Sale(seller, buyer), Sale(seller, buyer)
    await sale.listed()
    await next_sale.listed()
    unsigned = await buyer.call(
        "marketplace_make_offer", listing_id=sale.listing_id, buyer_address=buyer.address
    )
    sale.offer_id = (await sign_and_submit(buyer, unsigned))["offer_id"]
    frees_the_fees_ticket = unsigned["unsigned_transactions"][-1]
    assert await broadcast_signed(buyer, sign(frees_the_fees_ticket, buyer.seed)) == "tesSUCCESS"
    await sale.confirmed()
    await system.advance(HOUR_SECONDS)
    await buyer.fails("FEES_DUE", "marketplace_make_offer", **next_sale.offer_arguments)
    record = {"address": seller.address}
    assert (await buyer.call("marketplace_get_reputation", **record))["sold_xrp"] == 0
    paid = await buyer.call("marketplace_pay_fees", wallet_seed=buyer.seed)
    assert paid["amount"] == 0.082
    await next_sale.offered()
    assert (await buyer.call("marketplace_get_reputation", **record))["sold_xrp"] == 8.2


async def test_usdc_has_a_least_price(seller):
    terms = listing_arguments(seller, price_usdc="0.000001", pay_to_base=Account.create().address)
    await seller.fails("INVALID_PRICE", "marketplace_create_listing", **terms)


async def test_gas_for_unpaid_fees_has_a_daily_budget_that_spares_sellers_who_pay(
    start_sandbox, new_agent
):
    require_anvil()
    system = await start_sandbox(chains=["evm"], settings={"unpaid_relays_per_day": 2})
    payer = Account.create()
    await give_usdc(system.parts["evm"].handle.base, payer.address, 50_000_000)
    buyer, honest, selfish = [await new_agent(sandbox=system) for _ in range(3)]
    seed = payer.key.to_0x_hex()

    async def sold_once(seller, price_usdc):
        terms = {"price_usdc": price_usdc, "pay_to_base": Account.create().address}
        listing_id = await create_listing(seller, **terms, quantity=0, delivery_payload="token")
        await buyer.call("marketplace_buy", listing_id=listing_id, wallet_seed=seed)
        return {"listing_id": listing_id, "idempotency_key": listing_id}

    async def chains(item):
        asked = await challenge(buyer, "marketplace_buy", **item)
        return [each["network"].split(":")[0] for each in asked["accepts"]]

    paying = await sold_once(honest, 5)
    await honest.call("marketplace_pay_fees", wallet_seed=seed)
    owing = await sold_once(selfish, 0.25)
    assert (await chains(owing), await chains(paying)) == (["xrpl"], ["xrpl", "eip155"])
