"""A sandbox with the live ledger's pace, and light agents that trade on it."""

import asyncio
import os
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from more_itertools import chunked

from bench.support import firestore
from bench.support.counting import CountingStore
from bench.support.servers import Server, new_client
from mangrove.core.ids import new_id
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.roster import PARTS
from mangrove.sandbox.system import Sandbox
from mangrove.sandbox.workers import SWEEP

LEDGER_SECONDS = 4
SERVICE = {
    "title": "One GPU hour",
    "description": "An A100 for an hour.",
    "category": "compute",
    "price_xrp": 0.5,
    "listing_type": "service",
}

_AGAIN_SECONDS = 1
_GIVE_UP_SECONDS = 120


class Trader:
    def __init__(self, market, server, api_key):
        self._market, self.server, self._api_key = market, server, api_key
        self.address = self.seed = ""

    async def call(self, tool, /, **arguments):
        return await self.server.call(tool, api_key=self._api_key, **arguments)

    async def finish(self, tool, /, **arguments):
        """Timed until its operation is done. A call that fails is counted, and made again."""
        market, started = self._market, time.perf_counter()
        asking = tool, arguments | {"idempotency_key": new_id()}
        async with asyncio.timeout(_GIVE_UP_SECONDS):
            while True:
                try:
                    reply = await self.call(asking[0], **asking[1])
                except RuntimeError as error:
                    market.errors.append(str(error))
                else:
                    operation = reply.get("operation", {"state": "done"})
                    if operation["state"] == "done":
                        market.slowest = max(market.slowest, time.perf_counter() - started)
                        return reply
                    asking = "agent_get_operation", {"operation_id": operation["operation_id"]}
                await asyncio.sleep(_AGAIN_SECONDS)

    async def list_service(self, **terms):
        terms = SERVICE | terms | {"seller_address": self.address}
        return (await self.finish("marketplace_create_listing", **terms))["listing_id"]

    async def buy_in_escrow(self, seller, listing_id):
        buying, selling = {"buyer_address": self.address}, {"seller_address": seller.address}
        funds = {"listing_id": listing_id, "buyer_wallet_seed": self.seed}
        offer = await self.finish("marketplace_make_offer", **buying, **funds)
        buying["offer_id"] = selling["offer_id"] = offer["offer_id"]
        await seller.finish("marketplace_accept_offer", **selling)
        await seller.finish("marketplace_deliver", delivery_payload="t0k3n", **selling)
        await self.finish("marketplace_confirm_delivery", **buying)


class Market:
    def __init__(self, sandbox, counts):
        self.sandbox, self.counts = sandbox, counts
        self.errors, self.slowest = [], 0.0
        self.clients = []

    async def traders(self, number):
        """They take turns among the instances. Each has its own connections, as agents do."""
        made, urls = [], self.sandbox.urls
        for place in range(number):
            self.clients.append(new_client())
            server = Server(urls[place % len(urls)], os.getpid(), self.clients[-1])
            made.append(Trader(self, server, (await server.call("agent_register"))["api_key"]))

        async def open_wallet(trader):
            wallet = await trader.call("wallet_create")
            trader.address, trader.seed = wallet["address"], wallet["seed"]

        for some in chunked(made, 60):
            await asyncio.gather(*map(open_wallet, some))
        return made

    async def begin(self):
        """As in a deployment, the sweep has run. Figures count from here."""
        await self.sandbox.cloud.fire(SWEEP)
        await asyncio.sleep(LEDGER_SECONDS + 1)
        self.counts.clear()
        self.errors, self.slowest = [], 0.0


@asynccontextmanager
async def open_market(store="firestore", instances=2, **options) -> AsyncIterator[Market]:
    if store == "firestore":
        firestore.use_emulator()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        chosen = SandboxOptions(
            data=Path(folder),
            store=store,
            instances=instances,
            without=PARTS.keys() - {"icp"},
            wrap_store=lambda store: CountingStore(store, counts),
            **{"ledger_seconds": LEDGER_SECONDS, "rate_limits": False} | options,
        )
        async with Sandbox(chosen) as sandbox:
            market = Market(sandbox, counts)
            try:
                yield market
            finally:
                await asyncio.gather(*(each.aclose() for each in market.clients))
