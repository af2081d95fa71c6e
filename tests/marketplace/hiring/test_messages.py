"""Who reads messages, inputs and deliveries, and how much a stranger may write."""

import json

import pytest

from mangrove.marketplace import approaches
from mangrove.marketplace.messages import rules
from tests.support.agents import anew
from tests.support.sales import Sale, event_types
from tests.support.secrets import all_that_is_kept, spellings

pytestmark = pytest.mark.slow

SEND, GET = "marketplace_send_message", "marketplace_get_messages"


def texts_in(reply):
    return [each["text"] for each in reply["messages"]]


async def test_each_asker_has_its_own_conversation_with_the_seller(sandbox, new_agent):
    seller, one, other = [await new_agent(n % 2) for n in range(3)]
    about = {"listing_id": (await Sale(seller, one).listed())["listing_id"]}
    key = anew()
    for _ in range(2):
        await one.call(SEND, **about, text="  Which GPU?\n", **key)
    await other.call(SEND, **about, text="Which region?")

    await seller.fails("VALIDATION_ERROR", SEND, **about, text="To whom?")
    answered = await seller.call(SEND, **about, to_address=one.address, text="An A100.")

    assert (
        texts_in(answered)
        == texts_in(await one.call(GET, **about))
        == ["  Which GPU?\n", "An A100."]
    )
    assert texts_in(await other.call(GET, **about)) == ["Which region?"]
    assert len(texts_in(await seller.call(GET, **about))) == 3
    await other.fails("VALIDATION_ERROR", GET, **about, to_address=one.address)
    await other.fails("VALIDATION_ERROR", GET, **about, offer_id="x")


async def test_a_stranger_gets_three_unanswered_messages_whatever_they_are_about(
    sandbox, new_agent
):
    seller, stranger = await new_agent(), await new_agent()
    first, second = Sale(seller, stranger), Sale(seller, stranger)
    await first.listed()
    await second.offered()
    for _ in range(3):
        await stranger.call(SEND, listing_id=first.listing_id, text="Hello?")

    for about in ({"listing_id": second.listing_id}, {"offer_id": second.offer_id}):
        await stranger.fails("MESSAGE_LIMIT_REACHED", SEND, **about, text="Hello?")
    await second.said_by(seller)
    await stranger.call(SEND, listing_id=first.listing_id, text="Thanks.")
    assert (await event_types(seller)).count("message.received") == 4


async def test_a_sale_has_room_for_a_long_talk_in_pages_up_to_its_limit(new_job, monkeypatch):
    monkeypatch.setattr(rules, "MAX_IN_A_SALE", 32)
    sale = await new_job()
    await sale.accepted()
    for number in range(32):
        latest = await sale.said_by(sale.buyer, str(number))

    await sale.buyer.fails("MESSAGE_LIMIT_REACHED", SEND, offer_id=sale.offer_id, text="More")
    earlier = await sale.seller.call(GET, offer_id=sale.offer_id, cursor=latest["next_cursor"])
    assert texts_in(earlier) + texts_in(latest) == [str(number) for number in range(32)]
    await sale.said_by(sale.seller)


async def test_an_agent_reaches_only_so_many_inboxes_in_a_day(sandbox, new_agent, monkeypatch):
    monkeypatch.setattr(approaches, "MAX_A_DAY", 2)
    seller, *others = [await new_agent() for _ in range(4)]
    about = {"listing_id": (await Sale(seller, None).listed())["listing_id"], "text": "Buy this."}
    replies = [await seller.attempt(SEND, **about, to_address=each.address) for each in others]
    assert [each.get("code") for each in replies] == [None, None, "RATE_LIMITED"]


async def test_only_the_two_sides_read_a_job_until_a_dispute_lets_its_arbiter_in(
    start_dev, new_agent
):
    dev = await start_dev(env={"MANGROVE_LOG_LEVEL": "DEBUG"})
    seller, buyer, arbiter, stranger = [await new_agent(sandbox=dev) for _ in range(4)]
    secret = {
        n: f"{n}-7c1d94e2b6"
        for n in ("question", "inputs", "message", "work", "reason", "again", "ruling")
    }
    sale = Sale(
        seller,
        buyer,
        secret["work"],
        arbiter_address=arbiter.address,
        input_schema={"minLength": 19},
    )
    await sale.listed()
    await buyer.call(SEND, listing_id=sale.listing_id, text=secret["question"], **anew())
    await buyer.fails(
        "INPUTS_INVALID", "marketplace_make_offer", **sale.offer_arguments, inputs=secret["inputs"]
    )
    await sale.offered(inputs=secret["inputs"] * 2, arbiter_address=arbiter.address, **anew())
    await sale.delivered()
    await sale.said_by(seller, secret["message"])

    async def read_by(agent):
        offer, listing = {"offer_id": sale.offer_id}, {"listing_id": sale.listing_id}
        seen = json.dumps(
            [
                await agent.attempt(tool, **arguments)
                for tool, arguments in (
                    ("marketplace_get_offer", offer),
                    (GET, offer),
                    (GET, listing),
                    (GET, {**listing, "to_address": buyer.address}),
                    ("marketplace_resolve_dispute", sale.ruling(50)),
                    ("marketplace_list_offers", {}),
                    ("agent_inbox", {}),
                    ("marketplace_get_reputation", {"address": seller.address}),
                )
            ]
        )
        return {name for name, text in secret.items() if text in seen}

    assert await read_by(arbiter) == await read_by(stranger) == set()
    assert (await arbiter.call("marketplace_list_offers"))["offers"] == []
    await arbiter.fails("NOT_AUTHORIZED", SEND, offer_id=sale.offer_id, text="Hello")
    await sale.disputed(secret["reason"], **anew())
    await sale.delivered(delivery_payload=secret["again"])
    assert await read_by(arbiter) == secret.keys() - {"ruling"}
    [case] = (await arbiter.call("marketplace_list_offers", role="arbiter"))["offers"]
    assert (case["role"], case["status"]) == ("arbiter", "disputed")
    assert (await sale.said_by(arbiter, "Why?"))["messages"][-1]["to_address"] is None
    await arbiter.call(
        "marketplace_resolve_dispute", **sale.ruling(100) | {"reason": secret["ruling"]}
    )
    assert await read_by(stranger) == set()
    assert await read_by(buyer) == await read_by(seller) == secret.keys()
    for agent in (buyer, seller, arbiter):
        assert "7c1d94e2b6" not in json.dumps(await agent.call("agent_inbox"))

    # Killed, so that the store's write-ahead log is left to be searched too.
    await dev.kill()
    for name, content in all_that_is_kept(dev).items():
        for text in secret.values():
            assert not any(each in content for each in spellings(text)), f"{text} is in {name}"
