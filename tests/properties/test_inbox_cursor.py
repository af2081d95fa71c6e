"""An inbox read in pages of any size, while events arrive and wallets are linked."""

import random
from functools import partial

import pytest

from mangrove.agents.inbox import InboxReader, notify
from mangrove.core.clock import SystemClock
from mangrove.store.database import Database
from mangrove.store.sqlite import SqliteStore
from mangrove.toolkit.call import Call, Caller


@pytest.fixture
async def db(tmp_path):
    store = SqliteStore(tmp_path / "store.db")
    yield Database(store, SystemClock())
    await store.close()


async def tell(events, tx):
    for address, number in events:
        notify(tx, address, "offer.received", {"number": number})


@pytest.mark.parametrize("seed", range(12))
async def test_each_event_of_each_linked_wallet_is_read_exactly_once(db, seed):
    dice, wallets = random.Random(seed), ["rA", "rB", "rC", "rD", "rStranger"]
    linked, sent, read, cursor = [], [], [], None

    async def addresses_of(agent_id):
        return linked

    async def read_page():
        nonlocal cursor
        reader = InboxReader(db, addresses_of, None)
        page = await reader.read(
            Call(Caller("agent", "key"), "", 0), cursor, limit=dice.randint(1, 4), wait_seconds=0
        )
        cursor = page.cursor
        read.extend((event.address, event.data["number"]) for event in page.events)
        return page.events

    for _ in range(50):
        action = dice.choices(("tell", "read", "link"), (5, 5, 1))[0]
        if action == "tell":
            events = [(dice.choice(wallets), len(sent) + n) for n in range(dice.randint(1, 4))]
            await db.transact(partial(tell, events))
            sent += events
        elif action == "link":
            linked = wallets[: min(len(linked) + 1, 4)]
        else:
            await read_page()
    while len(read) <= len(sent) and await read_page():
        pass
    assert sorted(read) == sorted(event for event in sent if event[0] in linked)
