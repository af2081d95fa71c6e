"""Offer, accept, confirm, send and swap, each until it is done, when a ledger closes every 4 s."""

import asyncio
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from bench.support import servers
from bench.support.figures import Figure

LEDGER_SECONDS = 4
AGENTS = 4
TARGET_SECONDS = LEDGER_SECONDS + 1

_POLL_SECONDS = 0.1
_GIVE_UP_SECONDS = 60
_LISTING = {
    "title": "One GPU hour",
    "description": "An A100 for an hour.",
    "category": "compute",
    "price_xrp": 8.2,
    "listing_type": "service",
}

Times = dict[str, list[float]]


class _Agent:
    def __init__(self, server: servers.Server, api_key: str, times: Times) -> None:
        self._server, self._api_key, self._times = server, api_key, times
        self.address = self.seed = ""

    async def call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        return await self._server.call(tool, api_key=self._api_key, **arguments)

    async def open_wallet(self) -> None:
        wallet = await self.call("wallet_create")
        self.address, self.seed = wallet["address"], wallet["seed"]

    async def timed(
        self, name: str, phase: float, tool: str, /, **arguments: Any
    ) -> dict[str, Any]:
        """A reply that says `pending` does not stop the watch."""
        await asyncio.sleep((phase - time.monotonic()) % LEDGER_SECONDS)
        started = time.perf_counter()
        async with asyncio.timeout(_GIVE_UP_SECONDS):
            reply = await self.call(tool, **arguments)
            while reply["operation"]["state"] != "done":
                await asyncio.sleep(_POLL_SECONDS)
                operation_id = reply["operation"]["operation_id"]
                reply = await self.call("agent_get_operation", operation_id=operation_id)
        self._times[name].append(time.perf_counter() - started)
        return reply


async def run() -> list[Figure]:
    times: Times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--ledger-seconds", str(LEDGER_SECONDS), "--no-rate-limits")
        async with servers.mangrove(Path(folder), *flags) as dev, servers.new_client() as http:
            server = servers.Server(dev.url, dev.process.pid, http)
            keys = [(await server.call("agent_register"))["api_key"] for _ in range(3 * AGENTS)]
            agents = [_Agent(server, each, times) for each in keys]
            await asyncio.gather(*(each.open_wallet() for each in agents))
            async with asyncio.TaskGroup() as group:
                for number in range(AGENTS):
                    # The calls start at even steps between two closes, the worst moment among them.
                    phase = LEDGER_SECONDS * number / AGENTS
                    seller, buyer, trader = agents[number::AGENTS]
                    group.create_task(_sell(seller, buyer, phase))
                    group.create_task(_send_and_swap(trader, seller.address, phase))
    return [
        Figure(f"{name}, slowest of {AGENTS}", max(times[name]), "s", TARGET_SECONDS)
        for name in ("offer", "accept", "confirm", "send", "swap, opening a trust line")
    ]


async def _sell(seller: _Agent, buyer: _Agent, phase: float) -> None:
    selling, buying = {"seller_address": seller.address}, {"buyer_address": buyer.address}
    listed = await seller.call("marketplace_create_listing", **selling, **_LISTING)
    funds = {"listing_id": listed["listing_id"], "buyer_wallet_seed": buyer.seed}
    offer = await buyer.timed("offer", phase, "marketplace_make_offer", **buying, **funds)
    selling["offer_id"] = buying["offer_id"] = offer["offer_id"]
    await seller.timed("accept", phase, "marketplace_accept_offer", **selling)
    await seller.call("marketplace_deliver", delivery_payload='{"token": "t0k3n"}', **selling)
    await buyer.timed("confirm", phase, "marketplace_confirm_delivery", **buying)


async def _send_and_swap(trader: _Agent, payee: str, phase: float) -> None:
    sender = {"sender_address": trader.address, "sender_seed": trader.seed}
    await trader.timed("send", phase, "wallet_send", destination=payee, amount_xrp=1, **sender)
    quotes = await trader.call("dex_get_quote", input_token="XRP", output_token="USD", amount=20)
    order = {"quote_id": quotes["best_quote"]["quote_id"], "wallet_seed": trader.seed}
    reply = await trader.timed("swap, opening a trust line", phase, "dex_swap", **order)
    if reply["status"] != "confirmed":
        raise RuntimeError(f"the swap failed: {reply}")
