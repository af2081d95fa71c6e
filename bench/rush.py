"""Sixty buyers at once on one listing with finite stock, and then sixty withdrawals."""

import asyncio

from bench.support.figures import Figure
from bench.support.trading import open_market
from mangrove.chains.xrpl.keys import XrplKey

BUYERS = 60
TARGET_SECONDS = 10
TARGET_CONFLICTS = 0.5

_STAKE_DROPS = 2_000_000
_CUSTODYS_XRP = 50


async def run():
    treasury = XrplKey.generate()
    async with open_market(settings={"treasury_address": treasury.address}) as market:
        seller, *buyers = await market.traders(1 + BUYERS)
        listing_id = await seller.list_service(quantity=2 * BUYERS)
        instant_id = await seller.list_service(quantity=2 * BUYERS, delivery_payload="t0k3n")
        sandbox = market.sandbox
        gift = {"destination": sandbox.worker.settings.custody_address, "amount_xrp": _CUSTODYS_XRP}
        await seller.finish(
            "wallet_send", sender_address=treasury.address, sender_seed=treasury.seed, **gift
        )
        deposit = {"amount": str(_STAKE_DROPS)}
        await asyncio.gather(
            *(each.finish("account_deposit", wallet_seed=each.seed, **deposit) for each in buyers)
        )

        await market.begin()
        await asyncio.gather(*(each.buy_in_escrow(seller, listing_id) for each in buyers))
        await sandbox.advance(10)
        figures = [*_outcome(market, "in escrow"), _conflicts(market, "the operator's", "a sale")]

        await market.begin()
        await asyncio.gather(
            *(
                each.finish("marketplace_buy", listing_id=instant_id, wallet_seed=each.seed)
                for each in buyers
            )
        )
        figures += _outcome(market, "in one call")

        await market.begin()
        await asyncio.gather(*(each.finish("account_withdraw", **deposit) for each in buyers))
        return [*figures, *_outcome(market, "withdrawing"), _conflicts(market, "custody's", "each")]


def _outcome(market, how):
    return [
        Figure(f"{BUYERS} {how}: errors", len(market.errors), "", 0),
        Figure(f"{BUYERS} {how}: slowest call", market.slowest, "s", TARGET_SECONDS),
    ]


def _conflicts(market, whose, unit):
    """Of every commit that took a number, whatever it lost to."""
    lost = sum(market.counts["conflicts", each] for each in ("xrpl_sequences", "xrpl_tickets"))
    return Figure(f"commit conflicts on {whose} numbers", lost / BUYERS, unit, TARGET_CONFLICTS)
