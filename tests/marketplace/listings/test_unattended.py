import base64

import pytest

from mangrove.marketplace.listings import payloads
from tests.support.goods import put_sealed
from tests.support.listings import create_listing, listing_arguments
from tests.support.sales import SELLER_DROPS, STATIC, XRP, Sale

CREATE, UPDATE = "marketplace_create_listing", "marketplace_update_listing"
WRONG_KEY = base64.b64encode(bytes(32)).decode()
BASE_PAYEE = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
USDC_MINT = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"


@pytest.fixture
async def file(sandbox):
    goods = await put_sealed(sandbox, b"prices")
    return {"listing_type": "static", "delivery_payload": goods.pop("decryption_key"), **goods}


async def listing_of(agent, listing_id):
    return await agent.call("marketplace_get_listing", listing_id=listing_id)


async def test_a_file_sells_with_no_call_from_its_seller(new_agent, file):
    sale = Sale(await new_agent(0), await new_agent(1), auto_accept=True, **file)
    assert (await sale.listed())["verification"] == "verified"
    listing = await listing_of(sale.buyer, sale.listing_id)
    assert (listing["verified"], listing["instant"], listing["auto_accept"]) == (True, True, True)
    assert listing["next_actions"][0]["tool"] == "marketplace_buy"

    offered = await sale.offered(require_verified=True)
    assert (offered["status"], offered["verification"]) == ("delivered", "verified")
    assert (await sale.offer())["delivery_payload"] is None
    confirmed = await sale.buyer.call("marketplace_confirm_delivery", **sale.as_buyer)
    assert confirmed["delivery_payload"] == file["delivery_payload"]
    assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS


async def test_a_service_is_accepted_and_its_details_arrive_unchanged(sandbox, new_agent):
    bare = Sale(await new_agent(), await new_agent(), auto_accept=True)
    assert (await bare.offered())["status"] == "accepted"
    stocked = Sale(bare.seller, bare.buyer, auto_accept=True, delivery_payload=" token \n")
    assert (await stocked.offered())["status"] == "delivered"
    assert (await stocked.offer())["delivery_payload"] == " token \n"


async def test_an_offer_that_cannot_be_accepted_waits_for_its_seller(start_sandbox, new_agent):
    sandbox = await start_sandbox(settings={"operator_daily_fee_budget_drops": 0})
    seller, buyer = [await new_agent(sandbox=sandbox) for _ in range(2)]
    assert (await Sale(seller, buyer, auto_accept=True).offered())["status"] == "pending"
    events = (await seller.call("agent_inbox"))["events"]
    assert events[-1]["type"] == "offer.received"
    assert "budget" in str(events[-1])


async def test_a_wrong_key_keeps_a_listing_off_sale_until_the_right_one_comes(new_agent, file):
    seller, buyer = await new_agent(), await new_agent()
    wrong = listing_arguments(seller, **file | {"delivery_payload": WRONG_KEY}, auto_accept=True)
    error = await seller.fails("CONTENT_HASH_MISMATCH", CREATE, **wrong, idempotency_key="k")
    named = {"listing_id": error["listing_id"]}
    await buyer.fails("LISTING_NOT_FOUND", "marketplace_get_listing", **named)
    listing = await seller.call(UPDATE, **named, title="Still a draft")
    assert listing["status"] == "draft"
    assert (listing["verified"], listing["instant"], listing["auto_accept"]) == (False,) * 3

    fixed = await seller.call(UPDATE, **named, delivery_payload=file["delivery_payload"])
    assert (fixed["verified"], fixed["instant"], fixed["auto_accept"]) == (True,) * 3
    found = await buyer.call("marketplace_search", seller_address=seller.address)
    assert [each["listing_id"] for each in found["listings"]] == [named["listing_id"]]
    await seller.fails("CONTENT_HASH_MISMATCH", CREATE, **wrong, idempotency_key="k")
    await seller.fails("LISTING_ALREADY_PUBLISHED", UPDATE, **named, delivery_payload=WRONG_KEY)
    assert (await seller.call(UPDATE, **named, auto_accept=False))["auto_accept"] is False


async def test_a_verdict_does_not_outlive_a_change_of_file(sandbox, new_agent, file):
    seller = await new_agent()
    listing_id = await create_listing(seller, **file, draft=True)
    other = (await put_sealed(sandbox, b"other"))["storage_uri"]
    changes = {"listing_id": listing_id, "storage_uri": other, "publish": True}
    await seller.fails("CONTENT_HASH_MISMATCH", UPDATE, **changes)
    listing = await listing_of(seller, listing_id)
    assert (listing["status"], listing["instant"]) == ("draft", False)

    mended = await seller.call(UPDATE, listing_id=listing_id, **file)
    assert (mended["status"], mended["instant"]) == ("active", True)


async def test_search_tells_verified_and_instant_listings_apart(new_agent, file):
    seller = await new_agent()
    verified = await create_listing(seller, **file)
    service = await create_listing(seller, delivery_payload="token")
    unchecked = await create_listing(seller, **STATIC, delivery_payload=WRONG_KEY)

    async def found(**filters):
        reply = await seller.call("marketplace_search", seller_address=seller.address, **filters)
        return {each["listing_id"]: each["instant"] for each in reply["listings"]}

    assert await found(verified=True) == {verified: True}
    assert await found(instant=True) == {verified: True, service: True}
    assert await found(verified=False) == {service: True, unchecked: False}


async def test_a_usdc_price_needs_a_sound_payee_and_is_frozen(sandbox, new_agent):
    seller = await new_agent()
    for terms in (
        {"price_usdc": 2},
        {"pay_to_base": BASE_PAYEE},
        {"price_usdc": 2, "pay_to_base": BASE_PAYEE.replace("aA", "Aa")},
        {"price_usdc": 2, "pay_to_base": "0x" + "0" * 40},
        {"price_usdc": 2, "pay_to_solana": USDC_MINT[:-4]},
        {"price_usdc": 2, "pay_to_solana": USDC_MINT},
    ):
        await seller.fails("VALIDATION_ERROR", CREATE, **listing_arguments(seller, **terms))
    listing_id = await create_listing(seller, price_usdc="2.5", pay_to_base=BASE_PAYEE)
    listing = await listing_of(seller, listing_id)
    assert (listing["price_usdc"], listing["pay_to_base"]) == (2.5, BASE_PAYEE)
    for change in ({"price_usdc": 3}, {"remove": ["pay_to_base"]}):
        await seller.fails("LISTING_ALREADY_PUBLISHED", UPDATE, listing_id=listing_id, **change)


async def test_an_agent_gets_only_so_many_checks_an_hour(new_agent, file, monkeypatch):
    monkeypatch.setattr(payloads, "MAX_CHECKS_PER_HOUR", 1)
    seller = await new_agent()
    await create_listing(seller, **file)
    await seller.fails("RATE_LIMITED", CREATE, **listing_arguments(seller, **file))


async def test_a_cancelled_draft_stays_private(sandbox, new_agent):
    seller, other = await new_agent(), await new_agent()
    named = {"listing_id": await create_listing(seller, draft=True)}
    await seller.call("marketplace_cancel", **named, caller_address=seller.address)
    assert (await listing_of(seller, **named))["status"] == "cancelled"
    for tool, arguments in {
        "marketplace_get_listing": {},
        UPDATE: {"title": "Mine"},
        "marketplace_make_offer": {"buyer_address": other.address},
        "marketplace_cancel": {"caller_address": other.address},
    }.items():
        await other.fails("LISTING_NOT_FOUND", tool, **named, **arguments)
