"""What a warm instance asks of Firestore, counted below the adapter, at the default rate limits."""

import asyncio
import os
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.support import betting, catalogue, firestore
from bench.support.counting import count_firestore
from bench.support.figures import Figure
from bench.support.servers import Server, new_client
from mangrove.metrics.activity import ActivityLog
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.roster import PARTS
from mangrove.sandbox.system import Sandbox
from mangrove.store.firestore import FirestoreStore
from mangrove.store.firestore_feed import LONGEST_COMMIT_MICROSECONDS

LISTINGS = 20
CALLS = 80
BETS = 40


async def run() -> list[Figure]:
    firestore.use_emulator()
    with tempfile.TemporaryDirectory() as folder:
        options = SandboxOptions(
            data=Path(folder), store="firestore", without=PARTS.keys() - {"icp"}
        )
        async with Sandbox(options) as sandbox, new_client() as http:
            server, instance = Server(sandbox.urls[0], os.getpid(), http), sandbox.instances[0]
            counts = count_firestore(instance.db.store._inner)
            await server.register()
            new_bet = await betting.open_account(server)
            await server.call("marketplace_search")

            ids = await catalogue.fill_store(FirestoreStore(instance.settings.project), LISTINGS)
            settled = asyncio.create_task(asyncio.sleep(LONGEST_COMMIT_MICROSECONDS / 1e6 + 0.2))
            await server.call("marketplace_search")
            (busy,) = await _each(server, counts, "marketplace_search", [{}])
            bets = await _each(server, counts, "prediction_place", (new_bet() for _ in range(BETS)))
            wanted = ({"listing_id": ids[number % LISTINGS]} for number in range(CALLS))
            gets = await _each(server, counts, "marketplace_get_listing", wanted)
            await settled
            await server.call("marketplace_search")
            searches = await _each(server, counts, "marketplace_search", [{}] * CALLS)
            # What the searches left in the buffer is theirs too.
            counts.clear()
            await instance.get(ActivityLog).flush()
    writes = sum(each["writes"] for each in [*gets, *searches, counts]) / (2 * CALLS)
    return [
        *_typical_and_mean("search", searches, "reads", at_most=2),
        Figure(f"search, within 10 s of {LISTINGS} listings changing", busy["reads"], "reads"),
        *_typical_and_mean("get_listing", gets, "reads", at_most=3),
        *_typical_and_mean("a bet", bets, "commits", at_most=1),
        Figure("a read-only call, mean", writes, "writes", at_most=0.2),
    ]


async def _each(
    server: Server, counts: Counter[str], tool: str, calls: Iterable[dict[str, Any]]
) -> list[Counter[str]]:
    taken = []
    for arguments in calls:
        counts.clear()
        await server.call(tool, **arguments)
        taken.append(counts.copy())
    return taken


def _typical_and_mean(
    name: str, calls: list[Counter[str]], unit: str, at_most: int
) -> list[Figure]:
    values = [each[unit] for each in calls]
    if not all(values):
        raise RuntimeError(f"{name} went past the counter")
    return [
        Figure(f"{name}, median", statistics.median(values), unit, at_most),
        Figure(f"{name}, mean with the rate limit's share", statistics.mean(values), unit),
    ]
