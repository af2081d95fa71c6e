"""500 agents wait on agent_inbox at one instance, on the Firestore emulator."""

import asyncio
import time

from bench.support.counting import count_firestore
from bench.support.figures import Figure
from bench.support.trading import open_market
from mangrove.agents.inbox import notify

AGENTS = 500
WOKEN = 10
QUIET_SECONDS = 8

_SETTLING_SECONDS = 8


async def run():
    async with open_market(instances=1, ledger_seconds=None) as market:
        sandbox = market.sandbox
        other, *waiters = await market.traders(1 + AGENTS)
        listing_id = await other.list_service()
        cursors = [(await each.call("agent_inbox"))["next_cursor"] for each in waiters]
        # A feed reads its last ten seconds again.
        await asyncio.sleep(11)
        counts = count_firestore(sandbox.instances[0].db.store._store._inner)
        waits = [
            asyncio.create_task(each.call("agent_inbox", cursor=cursor, wait_seconds=25))
            for each, cursor in zip(waiters, cursors, strict=True)
        ]
        await asyncio.sleep(_SETTLING_SECONDS)
        counts.clear()
        await asyncio.sleep(QUIET_SECONDS)
        reads = counts["reads"] / QUIET_SECONDS
        started = time.perf_counter()
        await other.call("marketplace_get_listing", listing_id=listing_id)
        beside = time.perf_counter() - started
        if any(each.done() for each in waits):
            raise RuntimeError("not all of them are waiting")
        woke_in = [
            await _wake(sandbox, *each) for each in zip(waiters[:WOKEN], waits, strict=False)
        ]
        await asyncio.gather(*waits)
    return [
        Figure(f"{AGENTS} waiting", reads, "reads a second", 5),
        Figure(f"from an event's commit to its reply, slowest of {WOKEN}", max(woke_in), "s", 1),
        Figure("another call meanwhile", beside * 1_000, "ms"),
    ]


async def _wake(sandbox, waiter, wait):
    async def tell(tx):
        notify(tx, waiter.address, "offer.received", {})

    await sandbox.worker.db.transact(tell)
    started = time.perf_counter()
    if not (await wait)["events"]:
        raise RuntimeError("a wait ended with no event")
    return time.perf_counter() - started
