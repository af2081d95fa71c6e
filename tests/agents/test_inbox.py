import asyncio
import random

import pytest

from mangrove.agents.inbox import InboxReader, notify
from mangrove.toolkit.call import Call, Caller
from mangrove.toolkit.replies import NextAction

ACCEPT = NextAction(tool="marketplace_accept_offer", arguments={"offer_id": "o1"}, why="To sell.")


async def send(instance, address, offer_id):
    async def write(tx):
        notify(tx, address, "offer.received", {"offer_id": offer_id, "type": "x"}, [ACCEPT])

    await instance.db.transact(write)


async def owner_of(site, instance, *addresses):
    agent = await instance.call("agent_register")
    site.wallets[agent["agent_id"]] = list(addresses)
    return {"x-api-key": agent["api_key"]}


async def test_an_agent_reads_its_own_wallets_events_as_often_as_it_likes(site):
    instance = await site.serve()
    key = await owner_of(site, instance, "rMine")
    await send(instance, "rOther", "o0")
    await send(instance, "rMine", "o1")
    inbox = await instance.call("agent_inbox", key)
    [event] = inbox["events"]
    assert event == {
        "event_id": event["event_id"],
        "type": "offer.received",
        "wallet_address": "rMine",
        "created_at": "2027-01-15T08:00:00Z",
        "next_actions": [ACCEPT.model_dump()],
        "offer_id": "o1",
    }
    assert await instance.call("agent_inbox", key) == inbox
    later = await instance.call("agent_inbox", key, cursor=inbox["next_cursor"])
    assert later == inbox | {"events": [], "next_actions": inbox["next_actions"][:1]}


async def test_following_the_replys_next_action_gives_only_newer_events(site):
    instance = await site.serve()
    key = await owner_of(site, instance, "rMine")
    await send(instance, "rMine", "o1")
    [action, *_] = (await instance.call("agent_inbox", key))["next_actions"]
    await send(instance, "rMine", "o2")
    later = await instance.call(action["tool"], key, **action["arguments"])
    assert [event["offer_id"] for event in later["events"]] == ["o2"]


async def test_a_read_from_the_start_also_points_at_what_makes_no_event(site):
    instance = await site.serve()
    inbox = await instance.call("agent_inbox", await owner_of(site, instance, "rMine"))
    tools = [action["tool"] for action in inbox["next_actions"]]
    assert tools == ["agent_inbox", "marketplace_list_offers", "account_get_info"]


async def test_an_agent_with_no_wallet_is_told_to_link_one(site):
    instance = await site.serve()
    inbox = await instance.call("agent_inbox", await instance.register())
    assert [action["tool"] for action in inbox["next_actions"]] == ["wallet_link"]


async def test_an_agent_with_no_wallet_still_gets_a_cursor_that_works(site):
    instance = await site.serve()
    key = await instance.register()
    inbox = await instance.call("agent_inbox", key, wait_seconds=0.01)
    assert inbox["next_cursor"]
    assert await instance.call("agent_inbox", key, cursor=inbox["next_cursor"]) == inbox


async def test_a_wait_ends_when_another_instance_writes_an_event(site):
    reader, writer = await site.serve(), site.instance()
    key = await owner_of(site, reader, "rMine")
    polled, query = asyncio.Event(), reader.store.query

    async def note_poll(*args, **options):
        page = await query(*args, **options)
        polled.set()
        return page

    reader.store.query = note_poll
    waiting = asyncio.create_task(reader.call("agent_inbox", key, wait_seconds=25))
    await polled.wait()
    await send(writer, "rMine", "o1")
    assert [event["offer_id"] for event in (await waiting)["events"]] == ["o1"]


async def test_a_made_up_cursor_is_refused(site):
    instance = await site.serve()
    key = await owner_of(site, instance, "rMine")
    for cursor in ("nonsense", "é", "eyJmZWVkIjoieCJ9"):
        assert (await instance.call("agent_inbox", key, cursor=cursor))["code"] == "INVALID_CURSOR"


@pytest.mark.parametrize("seed", range(8))
async def test_each_event_comes_once_and_in_order_whenever_its_wallet_is_linked(site, seed):
    chance, instance = random.Random(seed), site.instance()
    addresses = [f"r{number}" for number in range(5)]
    linked = site.wallets["agent"] = []
    sent, received, cursor = [], [], None

    async def read():
        nonlocal cursor
        limit = chance.randint(1, 4)
        page = await instance.get(InboxReader).read(
            Call(Caller("agent", "key"), "", 0), cursor, limit=limit, wait_seconds=0
        )
        assert len(page.events) <= limit
        received.extend((event.address, event.data["offer_id"]) for event in page.events)
        cursor = page.cursor
        return page.events

    for step in range(60):
        sent.append((chance.choice(addresses), step))
        await send(instance, *sent[-1])
        if chance.random() < 0.12:
            linked[:] = addresses[: len(linked) + 1]
        if chance.random() < 0.5:
            await read()
    linked[:] = addresses
    while await read():
        pass
    assert sorted(received, key=lambda event: event[0]) == sorted(sent)
