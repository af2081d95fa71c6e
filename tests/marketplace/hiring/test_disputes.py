"""Rulings, concessions and defaults, and what each leaves on the record."""

import json

import pytest

from tests.support.admin import admin, alerts, audited
from tests.support.agents import anew
from tests.support.sales import (
    HOUR_SECONDS,
    NETWORK_FEE_DROPS,
    PAYLOAD,
    REASON,
    SELLER_DROPS,
    XRP,
    Sale,
    arbitrated_sale,
    event_types,
    record_of,
    tools_in,
)

pytestmark = pytest.mark.slow

RESOLVE = "marketplace_resolve_dispute"
REFUNDED_DROPS = 100 * XRP - 3 * NETWORK_FEE_DROPS


def rating(sale, agent):
    return {"offer_id": sale.offer_id, "rater_address": agent.address, "score": 1}


def won_lost_unresolved(record):
    return tuple(record[f"disputes_{each}"] for each in ("won", "lost", "unresolved"))


async def test_a_ruling_for_the_seller_pays_it(new_job):
    sale = await new_job()
    await sale.disputed()
    await sale.arbiter.fails("CANNOT_RULE", RESOLVE, **sale.ruling(100))
    await sale.said_by(sale.seller)
    assert set(await event_types(sale.arbiter)) == {
        "offer.disputed",
        "message.received",
        "dispute.ready",
    }
    await sale.arbiter.fails("VALIDATION_ERROR", RESOLVE, **sale.ruling(50))

    once = {**sale.ruling("100%"), **anew()}
    ruled = await sale.arbiter.call(RESOLVE, **once)

    assert (ruled["status"], ruled["dispute"]["outcome"]) == ("completed", "won_by_seller")
    assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS
    assert (await sale.arbiter.call(RESOLVE, **once))["dispute"] == ruled["dispute"]
    await sale.arbiter.fails("OFFER_NOT_DISPUTED", RESOLVE, **sale.ruling(0))
    assert (await sale.offer())["dispute"]["ruling"]["reason"] == "So I find."
    buyer, seller, arbiter = [await record_of(a) for a in (sale.buyer, sale.seller, sale.arbiter)]
    assert (won_lost_unresolved(buyer), buyer["flags"]) == ((0, 1, 0), {"lost_dispute": 1})
    assert (won_lost_unresolved(seller), seller["flags"]) == ((1, 0, 0), {})
    assert arbiter["rulings"] == {"for_buyer": 0, "for_seller": 1, "split": 0, "missed": 0}


async def test_junk_loses_the_dispute_and_only_the_buyer_rates(private_job):
    sale = await private_job()
    await sale.disputed()
    await sale.buyer.sandbox.advance(4 * HOUR_SECONDS + 5)
    ready = (await sale.arbiter.call("agent_inbox"))["events"][-1]
    assert (ready["type"], tools_in(ready)) == (
        "dispute.ready",
        ["get_offer", "get_messages", "resolve_dispute"],
    )

    ruled = await sale.arbiter.call(RESOLVE, **sale.ruling(0))

    assert (ruled["status"], ruled["end_reason"]) == ("cancelled", "ruled_for_buyer")
    assert tools_in(await sale.offer())[0] == "rate"
    await sale.seller.fails("OFFER_NOT_COMPLETED", "marketplace_rate", **rating(sale, sale.seller))
    await sale.buyer.call("marketplace_rate", **rating(sale, sale.buyer))
    seller = await record_of(sale.seller)
    assert (seller["seller_rating"], seller["flags"]) == (1, {"lost_dispute": 1})
    assert seller["delivery_rate"] != 1
    assert (await record_of(sale.buyer))["flags"] == {}
    await sale.wait_until("escrow_cancel_after", 120)
    assert await sale.buyer.balance_drops() == REFUNDED_DROPS


async def test_a_seller_may_deliver_three_times_more_and_loses_by_cancelling(new_job):
    sale = await new_job()
    await sale.disputed()
    for number in "123":
        assert (await sale.delivered(delivery_payload=number))["status"] == "disputed"
    await sale.seller.fails(
        "DELIVERY_LIMIT_REACHED", "marketplace_deliver", **sale.as_seller, delivery_payload="4"
    )
    assert (await sale.offer())["dispute"]["deliveries"] == [PAYLOAD, "1", "2", "3"]

    await sale.cancelled_by(sale.seller)

    offer = await sale.offer()
    assert (offer["end_reason"], offer["dispute"]["deliveries"]) == ("seller_conceded", [])
    assert won_lost_unresolved(await record_of(sale.seller)) == (0, 1, 0)
    assert (await event_types(sale.arbiter))[-1] == "offer.cancelled"
    await sale.buyer.call("marketplace_rate", **rating(sale, sale.buyer))


async def test_a_dispute_with_no_ruling_is_refunded_and_shows_on_two_records(private_job):
    sale = await private_job()
    await sale.disputed()
    await sale.wait_until("rule_by")

    await sale.arbiter.fails("OFFER_NOT_DISPUTED", RESOLVE, **sale.ruling(100))
    assert (await sale.offer())["end_reason"] == "unresolved_dispute"
    flags = [(await record_of(a))["flags"] for a in (sale.buyer, sale.arbiter, sale.seller)]
    assert flags == [{"unresolved_dispute": 1}, {"unresolved_dispute": 1}, {}]
    await sale.buyer.fails("OFFER_NOT_COMPLETED", "marketplace_rate", **rating(sale, sale.buyer))
    await sale.wait_until("escrow_cancel_after", 120)
    assert await sale.buyer.balance_drops() == REFUNDED_DROPS


async def test_a_ruling_in_the_last_minute_still_pays(private_job):
    sale = await private_job()
    await sale.disputed()
    await sale.wait_until("rule_by", -30)
    assert (await sale.arbiter.call(RESOLVE, **sale.ruling(100)))["escrow_released"]


@pytest.mark.parametrize("named", ["nobody", "somebody else"])
async def test_an_arbiter_that_the_buyer_did_not_name_has_no_part(sandbox, new_agent, named):
    arbiter, other = await new_agent(), await new_agent()
    sale = Sale(await new_agent(), await new_agent(), arbiter_address=arbiter.address)
    await sale.listed()
    listing = await sale.buyer.call("marketplace_get_listing", listing_id=sale.listing_id)
    assert arbiter.address not in json.dumps(listing["next_actions"])

    offered = await sale.offered(arbiter_address=None if named == "nobody" else other.address)
    await sale.disputed()

    assert offered["arbiter_address"] is None
    for each in (arbiter, other):
        await each.fails("NOT_AUTHORIZED", RESOLVE, **sale.ruling(100))
        assert await event_types(each) == []


async def test_no_party_arbitrates_its_own_sale(new_job, new_agent):
    sale = await new_job(quantity=0)
    twin = await sale.seller.with_new_wallet()
    for own in (sale.seller, twin):
        listing = {**sale.listing, "seller_address": sale.seller.address}
        await sale.seller.fails(
            "VALIDATION_ERROR",
            "marketplace_create_listing",
            **listing | {"arbiter_address": own.address},
        )
    as_buyer = sale.with_buyer(await sale.arbiter.with_new_wallet()).offer_arguments
    await sale.arbiter.fails(
        "VALIDATION_ERROR",
        "marketplace_make_offer",
        **as_buyer,
        arbiter_address=sale.arbiter.address,
    )

    await sale.disputed()
    await sale.said_by(sale.seller)
    await sale.buyer.fails("NOT_ARBITER", RESOLVE, **sale.ruling(0))
    await sale.seller.fails(
        "NOT_BUYER", "marketplace_reject_delivery", offer_id=sale.offer_id, reason="x"
    )
    await sale.seller.call(
        "wallet_link", address=sale.arbiter.address, wallet_seed=sale.arbiter.seed
    )
    await sale.seller.fails("NOT_ARBITER", RESOLVE, **sale.ruling(100))


async def test_rejecting_answering_and_ruling_go_on_in_a_pause_and_at_the_limit(private_job):
    sale = await private_job({"rate_limits": True, "settings": {"calls_per_hour": 8}})
    await sale.delivered()
    system = sale.buyer.sandbox
    await admin(system, "pause", "all")
    await system.advance(11)
    for agent in (sale.buyer, sale.seller, sale.arbiter):
        codes = [(await agent.attempt("marketplace_search")).get("code") for _ in range(9)]
        assert codes[-1] == "RATE_LIMITED"

    await sale.disputed()
    await sale.said_by(sale.seller)
    await sale.arbiter.call("marketplace_get_messages", offer_id=sale.offer_id)
    assert (await sale.arbiter.call(RESOLVE, **sale.ruling(100)))["escrow_released"]


async def test_a_key_that_only_reads_or_lacks_the_toolset_takes_no_part(new_job):
    sale = await new_job()
    await sale.disputed()
    await sale.said_by(sale.seller)
    which = {"offer_id": sale.offer_id}
    reader = await sale.arbiter.with_new_key(read_only=True)
    bettor = await sale.arbiter.with_new_key(toolsets=["predictions"])

    assert (await reader.call("marketplace_get_messages", **which))["messages"]
    await bettor.fails("NOT_AUTHORIZED", "marketplace_get_messages", **which)
    assert await event_types(bettor) == []
    for key in (reader, bettor):
        await key.fails("NOT_AUTHORIZED", RESOLVE, **sale.ruling(0))
        await key.fails("NOT_AUTHORIZED", "marketplace_send_message", **which, text="x")
        await key.fails("NOT_AUTHORIZED", "marketplace_reject_delivery", **which, reason="x")


async def test_the_operator_rules_its_own_disputes_and_any_that_is_twelve_hours_old(
    start_sandbox, new_agent
):
    system = await start_sandbox()
    seller, buyer, arbiter = [await new_agent(sandbox=system) for _ in range(3)]
    own, named = Sale(seller, buyer), await arbitrated_sale(seller, buyer, arbiter)
    await own.offered(inputs="Überprüfung \x1b[2J\x9b")
    await own.delivered()
    assert "No disputed offer" in await admin(system, "disputes", own.offer_id, status=1)
    for sale in (own, named):
        await sale.disputed()

    def ruling(sale, percent):
        return (
            "resolve-dispute",
            sale.offer_id,
            "--seller-percent",
            percent,
            "--reason",
            "I looked.",
        )

    assert "not answered" in await admin(system, *ruling(own, 100), status=1)
    for sale in (own, named):
        await sale.said_by(seller)
    rows = json.loads(await admin(system, "disputes", "--json"))
    assert [(r["offer_id"], r["operator_may_rule"]) for r in rows] == [
        (own.offer_id, True),
        (named.offer_id, False),
    ]
    printed = await admin(system, "disputes", own.offer_id.upper())
    case = json.loads(printed)
    assert "Überprüfung" in printed
    assert not {"\x1b", "\x9b"} & set(printed)
    assert (case["dispute"]["reason"], len(case["messages"])) == (REASON, 1)
    for refused in (("disputes", named.offer_id), ruling(named, 0)):
        assert "chose an arbiter" in await admin(system, *refused, status=1)
    await admin(system, *ruling(own, 100))
    await system.advance(12 * HOUR_SECONDS - 120)
    assert (await own.offer())["status"] == "completed"
    assert await alerts(system) == set()

    await system.advance(180)
    assert await alerts(system) == {("dispute_unruled", named.offer_id)}
    await admin(system, *ruling(named, 0))

    assert await alerts(system) == set()
    assert "No dispute waits" in await admin(system, "disputes")
    assert (await named.offer())["dispute"]["ruling"]["by"] == "operator"
    assert (await record_of(arbiter))["rulings"]["for_buyer"] == 0
    assert await audited(system) == [
        ("read-dispute", {"offer_id": own.offer_id}),
        ("resolve-dispute", {"offer_id": own.offer_id, "seller_percent": 100}),
        ("resolve-dispute", {"offer_id": named.offer_id, "seller_percent": 0}),
    ]
