"""Calls made at the same moment, on two instances."""

import asyncio
from collections import Counter

import pytest

from tests.support.agents import ledger_call
from tests.support.sales import (
    FREEING_FEE_DROPS,
    NETWORK_FEE_DROPS,
    PAYLOAD,
    PRICE_DROPS,
    SELLER_DROPS,
    XRP,
    Sale,
    event_types,
    owner_count,
)
from tests.support.stores import FaultyStore

pytestmark = pytest.mark.slow

START_DROPS = 100 * XRP


def outcome(reply):
    return reply["code"] if reply.get("error") else "ok"


async def race(first, second, swap):
    """The replies in the order given, whichever call is sent first."""
    if swap:
        return (await asyncio.gather(second, first))[::-1]
    return await asyncio.gather(first, second)


async def from_both_instances(agent, tool, calls):
    twins = [await agent.on(0), await agent.on(1)]
    return await asyncio.gather(
        *(twins[index % 2].attempt(tool, **arguments) for index, arguments in enumerate(calls))
    )


async def finished(agent, reply):
    """On a slow machine a call may answer `pending`."""
    assert outcome(reply) == "ok", reply
    async with asyncio.timeout(60):
        while reply["operation"]["state"] == "pending":
            await asyncio.sleep(0.1)
            operation_id = reply["operation"]["operation_id"]
            reply = await agent.call("agent_get_operation", operation_id=operation_id)
    return reply


async def ledger_objects(agent):
    result = await ledger_call(agent.sandbox, "account_objects", account=agent.address)
    return result["account_objects"]


async def several_listings(new_agent, count, **listing):
    seller, buyer = await new_agent(0), await new_agent(1)
    sales = [Sale(seller, buyer, **listing) for _ in range(count)]
    await asyncio.gather(*(sale.listed() for sale in sales))
    return buyer, sales


def cancelling(sale, agent):
    return agent.attempt("marketplace_cancel", offer_id=sale.offer_id, caller_address=agent.address)


async def test_of_twenty_buyers_one_gets_the_item(sandbox, new_agent):
    listing = Sale(await new_agent(), None)
    await listing.listed()
    buyers = await asyncio.gather(*(new_agent(index % 2) for index in range(20)))
    sales = [listing.with_buyer(buyer) for buyer in buyers]

    replies = await asyncio.gather(
        *(sale.buyer.attempt("marketplace_make_offer", **sale.offer_arguments) for sale in sales)
    )
    assert Counter(map(outcome, replies)) == {"ok": 1, "LISTING_NOT_ACTIVE": 19}
    for sale, reply in zip(sales, replies, strict=True):
        if outcome(reply) == "ok":
            sale.offer_id = (await finished(sale.buyer, reply))["offer_id"]
            await finished(sale.buyer, await sale.confirmed())
        else:
            assert await sale.buyer.balance_drops() == START_DROPS
            assert await owner_count(sale.buyer) == 0
    assert await listing.seller.balance_drops() == START_DROPS + SELLER_DROPS
    assert (await event_types(listing.seller)).count("offer.received") == 1


@pytest.mark.parametrize("swap", [False, True])
async def test_delivery_racing_cancel_ends_in_exactly_one(new_sale, swap):
    sale = await new_sale()
    await sale.accepted()
    delivery = sale.seller.attempt(
        "marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD
    )
    replies = await race(delivery, cancelling(sale, sale.buyer), swap)

    offer, events = await sale.offer(), await event_types(sale.buyer)
    seen = (*map(outcome, replies), offer["delivery_payload"], await sale.listing_status())
    assert (offer["status"], seen) in [
        ("delivered", ("ok", "CANNOT_CANCEL", PAYLOAD, "delivered")),
        ("cancelled", ("OFFER_NOT_ACCEPTED", "ok", None, "active")),
    ]
    assert events == ["offer.accepted", f"offer.{offer['status']}"]


@pytest.mark.parametrize("swap", [False, True])
async def test_accept_racing_the_buyers_cancel_strands_nothing(sandbox, new_sale, swap):
    sale = await new_sale()
    await sale.offered()
    acceptance = sale.seller.attempt("marketplace_accept_offer", **sale.as_seller)
    accepted, cancelled = await race(acceptance, cancelling(sale, sale.buyer), swap)
    await sandbox.advance(0)

    offer = await sale.offer()
    assert (outcome(cancelled), offer["status"]) == ("ok", "cancelled")
    assert await sale.listing_status() == "active"
    held = await ledger_objects(sale.buyer)
    assert {each["LedgerEntryType"] for each in held} <= {"Escrow"}
    locked_drops = sum(int(each["Amount"]) for each in held)
    fees_drops = (1 + len(held)) * NETWORK_FEE_DROPS + (2 - len(held)) * FREEING_FEE_DROPS
    assert await sale.buyer.balance_drops() + locked_drops == START_DROPS - fees_drops
    if outcome(accepted) == "ok":
        assert locked_drops in (SELLER_DROPS, PRICE_DROPS)
        assert offer["refund_at"]
    else:
        assert (outcome(accepted), locked_drops) == ("OFFER_NOT_PENDING", 0)
    await sale.seller.fails(
        "OFFER_NOT_ACCEPTED", "marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD
    )


async def test_one_buyers_concurrent_offers_never_share_a_ticket(sandbox, new_agent):
    buyer, sales = await several_listings(new_agent, 4)
    calls = [sale.offer_arguments for sale in sales]
    replies = await from_both_instances(buyer, "marketplace_make_offer", calls)
    for sale, reply in zip(sales, replies, strict=True):
        sale.offer_id = (await finished(buyer, reply))["offer_id"]
    assert await owner_count(buyer) == 8

    replies = await asyncio.gather(*(sale.accepted() for sale in sales))
    accepted = [await finished(sales[0].seller, reply) for reply in replies]
    await sandbox.advance(0)
    assert len({each["escrow_sequence"] for each in accepted}) == 4
    assert [each["LedgerEntryType"] for each in await ledger_objects(buyer)] == ["Escrow"] * 8
    assert await buyer.balance_drops() == START_DROPS - 4 * (PRICE_DROPS + 3 * NETWORK_FEE_DROPS)


async def test_concurrent_offers_cannot_exceed_the_balance_together(sandbox, new_agent):
    buyer, sales = await several_listings(new_agent, 5, price_xrp=40)
    calls = [sale.offer_arguments for sale in sales]
    replies = await from_both_instances(buyer, "marketplace_make_offer", calls)

    assert Counter(map(outcome, replies)) == {"ok": 2, "INSUFFICIENT_XRP_BALANCE": 3}
    statuses = [await sale.listing_status() for sale in sales]
    assert [status == "active" for status in statuses] == [outcome(r) != "ok" for r in replies]


async def test_one_key_sent_to_two_instances_makes_one_offer(new_sale):
    sale = await new_sale(quantity=5)
    await sale.listed()
    calls = [{**sale.offer_arguments, "idempotency_key": "one-offer"}] * 4
    replies = await from_both_instances(sale.buyer, "marketplace_make_offer", calls)

    offer_ids = {(await finished(sale.buyer, reply))["offer_id"] for reply in replies}
    offers = (await sale.seller.call("marketplace_list_offers"))["offers"]
    assert [offer["offer_id"] for offer in offers] == list(offer_ids)
    assert await owner_count(sale.buyer) == 2
    assert await sale.buyer.balance_drops() == START_DROPS - NETWORK_FEE_DROPS


@pytest.mark.parametrize(
    ("keys", "payments"),
    [(["same"] * 4, 1), ([f"key-{number}" for number in range(10)], 10)],
    ids=["one key pays once", "ten keys all land"],
)
async def test_concurrent_sends_pay_once_for_each_key(sandbox, new_agent, keys, payments):
    sender, payee = await new_agent(), await new_agent()
    payment = {
        "sender_address": sender.address,
        "sender_seed": sender.seed,
        "destination": payee.address,
        "amount_xrp": 1,
    }
    calls = [{**payment, "idempotency_key": key} for key in keys]
    replies = await from_both_instances(sender, "wallet_send", calls)

    sent = [await finished(sender, reply) for reply in replies]
    assert {each["status"] for each in sent} == {"tesSUCCESS"}
    assert len({each["tx_hash"] for each in sent}) == payments
    assert await payee.balance_drops() == START_DROPS + payments * XRP
    assert await sender.balance_drops() == START_DROPS - payments * (XRP + NETWORK_FEE_DROPS)


async def test_an_offer_racing_an_accept_does_not_count_the_locked_xrp(start_sandbox, new_agent):
    stores = []

    def wrap(store):
        stores.append(FaultyStore(store))
        return stores[-1]

    system = await start_sandbox(wrap_store=wrap)
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    first, second, third = (Sale(seller, buyer, price_xrp=40) for _ in range(3))
    await first.offered()
    await third.listed()

    async def overtake(_writes):
        stores[0].before_commit = None
        await second.offered()
        await first.accepted()

    # With 40 XRP locked and 40 promised, 100 do not cover a third offer.
    stores[0].before_commit = overtake
    await buyer.fails("INSUFFICIENT_XRP_BALANCE", "marketplace_make_offer", **third.offer_arguments)
