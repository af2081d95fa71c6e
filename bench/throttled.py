"""Ten sales at once behind a ledger server that allows 20 requests a second, as Clio does."""

import asyncio
import time
from collections import Counter

from bench.support.figures import Figure
from bench.support.trading import open_market

SALES = 10
REQUESTS_A_SECOND = 20


def _throttle(node, refused):
    handle, served = node.handle, Counter()

    def limited(method, params):
        served[second := int(time.monotonic())] += 1
        if served[second] <= REQUESTS_A_SECOND:
            return handle(method, params)
        refused.append(method)
        return {"status": "error", "error": "slowDown"}

    node.handle = limited


async def _sell(seller, buyer):
    await buyer.buy_in_escrow(seller, await seller.list_service())


async def run():
    async with open_market("sqlite") as market:
        traders, refused = await market.traders(2 * SALES), []
        await market.begin()
        _throttle(market.sandbox.ledger, refused)
        await asyncio.gather(*map(_sell, traders[:SALES], traders[SALES:]))
        return [
            Figure(f"calls that fail, of {5 * SALES}", len(market.errors), "", 0),
            Figure("slowest call", market.slowest, "s"),
            Figure("requests that the server put off", len(refused), ""),
        ]
