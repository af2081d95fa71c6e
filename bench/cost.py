"""Google Cloud's bill, from the reads, writes and tasks of real sales and of idle schedules."""

import asyncio
import math
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.support.counting import CountingStore, count_ledger_requests, count_tasks
from bench.support.figures import Figure
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.roster import PARTS
from mangrove.sandbox.system import Sandbox
from mangrove.sandbox.workers import SWEEP
from mangrove.server.scheduled import SCHEDULED
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.runner import JobRunner
from tests.support.agents import Agents
from tests.support.sales import Sale

SALES = 10
# The live ledger's pace: a call reads the store again and again while it waits for a close.
LEDGER_SECONDS = 4
MINUTES_A_MONTH = 30 * 24 * 60

# List prices in dollars. docs/operators/cost.md gives their sources.
PRICES = {
    "reads": 0.06 / 100_000,
    "writes": 0.18 / 100_000,
    "deletes": 0.02 / 100_000,
    "tasks": 2 * 0.40 / 1_000_000,  # Making a task and delivering it are an operation each.
    "requests": 0.40 / 1_000_000,
    "busy seconds": 2 * (0.000024 + 0.0000025),  # The largest instance: 2 vCPUs and 2 GiB.
}
SCHEDULE_PRICE = 0.10
TARGETS = {"reads": 100, "writes": 60, "tasks": 10, "ledger requests": 25}


def as_request(work, counts):
    """Bills `work` as if it had an instance to itself, rounded up to 100 ms as Cloud Run does."""

    async def billed(*arguments, **options):
        started = time.perf_counter()
        try:
            return await work(*arguments, **options)
        finally:
            counts["requests"] += 1
            counts["busy seconds"] += math.ceil((time.perf_counter() - started) * 10) / 10

    return billed


def dollars(counts):
    return sum(price * counts[name] for name, price in PRICES.items())


async def sell(seller, buyer):
    sale = Sale(seller, buyer)
    await sale.listed()
    await buyer.call("marketplace_search", query="GPU", limit=5)
    await sale.offered(idempotency_key="offer")
    await seller.call("agent_inbox")
    await sale.delivered()
    await buyer.call("agent_inbox")
    await sale.confirmed()
    for _ in range(30):
        if (await sale.offer())["status"] == "completed":
            return
        await asyncio.sleep(LEDGER_SECONDS)
    raise RuntimeError("a sale did not complete")


async def count_sales(sandbox, counts):
    agents = Agents()
    try:
        traders = [await agents.register(sandbox) for _ in range(2 * SALES)]
        for each in traders:
            each.awaits_fees = False
            each.attempt = as_request(each.attempt, counts)
        counts.clear()
        await asyncio.gather(*map(sell, traders[:SALES], traders[SALES:]))
        # The fee's release and the rollup of these sales belong to them too.
        await sandbox.advance(3 * 60)
    finally:
        await agents.close()
    return Counter({name: count / SALES for name, count in counts.items()})


async def count_idle_month(sandbox, counts):
    month = Counter()
    await sandbox.advance(3 * 60)  # The operator makes its tickets once, not at every sweep.
    for name, minutes in [(SWEEP, 1), *((each.name, each.every_minutes) for each in SCHEDULED)]:
        await sandbox.cloud.fire(name)
        counts.clear()
        if await as_request(sandbox.cloud.fire, counts)(name) != 204:
            raise RuntimeError(f"{name} failed")
        month.update({kind: count * MINUTES_A_MONTH / minutes for kind, count in counts.items()})
    return month


async def run():
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        options = SandboxOptions(
            data=Path(folder),
            ledger_seconds=LEDGER_SECONDS,
            without=PARTS.keys() - {"icp"},
            wrap_store=lambda store: CountingStore(store, counts),
        )
        async with Sandbox(options) as sandbox:
            for services in (*sandbox.instances, sandbox.worker):
                count_tasks(services.get(CloudTasksQueue), counts)
            count_ledger_requests(sandbox.ledger, counts)
            runner = sandbox.worker.get(JobRunner)
            runner.run = as_request(runner.run, counts)
            month = await count_idle_month(sandbox, counts)
            sale = await count_sales(sandbox, counts)
    schedules = (1 + len(SCHEDULED)) * SCHEDULE_PRICE
    return [
        *(
            Figure(f"one sale: {name}", sale[name], "", TARGETS.get(name))
            for name in PRICES | TARGETS
        ),
        Figure("1,000 sales", 1_000 * dollars(sale), "USD"),
        *(Figure(f"an idle month: {name}", month[name], "") for name in PRICES),
        Figure("an idle month, with the schedules' own fee", dollars(month) + schedules, "USD"),
    ]
