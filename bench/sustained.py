"""Escrowed sales a second, over a minute, on two instances and the Firestore emulator."""

import asyncio
import time

import psutil

from bench.support.figures import Figure
from bench.support.trading import open_market

PAIRS = 100
WARM_UP_SECONDS = 20
SECONDS = 60


async def run():
    async with open_market() as market:
        traders, ended_at = await market.traders(2 * PAIRS), []
        await market.begin()
        first_at = time.monotonic() + WARM_UP_SECONDS

        async def keep_selling(place):
            await asyncio.sleep(place * (WARM_UP_SECONDS / 2) / PAIRS)
            seller, buyer = traders[place], traders[PAIRS + place]
            listing_id = await seller.list_service(quantity=0)
            while time.monotonic() < first_at + SECONDS:
                await buyer.buy_in_escrow(seller, listing_id)
                ended_at.append(time.monotonic())

        async def cores_in_use():
            await asyncio.sleep(WARM_UP_SECONDS)
            before = _cpu_seconds()
            await asyncio.sleep(SECONDS)
            return [
                (now - then) / SECONDS for then, now in zip(before, _cpu_seconds(), strict=True)
            ]

        (ours, emulator), *_ = await asyncio.gather(
            cores_in_use(), *map(keep_selling, range(PAIRS))
        )
        sales = sum(first_at <= at < first_at + SECONDS for at in ended_at)
        return [
            Figure("sales a second", sales / SECONDS, ""),
            Figure("errors", len(market.errors), "", 0),
            Figure("slowest call", market.slowest, "s"),
            Figure("CPU of the one process with the services, agents and ledger", ours, "cores"),
            Figure("CPU of the Firestore emulator", emulator, "cores"),
        ]


def _cpu_seconds():
    own = psutil.Process()
    children = own.children(recursive=True)
    return sum(own.cpu_times()[:2]), sum(sum(each.cpu_times()[:2]) for each in children)
