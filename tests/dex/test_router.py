"""The router and the token lists, over venues that answer as they are told."""

import asyncio
from dataclasses import dataclass, field

import pytest

from mangrove.core.errors import UnavailableError
from mangrove.core.money import Asset
from mangrove.dex.adapter import NoQuoteError, Venue
from mangrove.dex.models import Pricing
from mangrove.dex.router import Router
from mangrove.dex.tools import Dex
from mangrove.dex.venues import Venues
from mangrove.wallet.links import WalletLinks

PAIR = {"input_token": "ETH", "output_token": "USDC", "amount": 2}


@dataclass
class Scripted:
    """Sells ETH at `price` USDC, with `surcharge` percent more of the input leaving the wallet."""

    id: str
    chain: str = "base"
    price: int = 3_000
    surcharge: int = 0
    fault: Exception | None = None
    hangs: bool = False
    off_because: str | None = None
    more_tokens: list = field(default_factory=list)
    usd = "USDC"

    @property
    def venue(self):
        return Venue(self.id, self.id.title(), self.chain, 0.3, "evm", "none")

    @property
    def listed(self):
        tokens = [("ETH", "ETH", 18), ("0xusdc", "USDC", 6), *self.more_tokens]
        return [Asset(chain=self.chain, id=i, symbol=s, decimals=d) for i, s, d in tokens]

    def names_asset(self, text):
        return False

    async def _answer(self):
        if self.hangs:
            await asyncio.Future()
        if self.fault:
            raise self.fault

    async def pairs(self):
        await self._answer()
        return [tuple(self.listed[:2])]

    async def quote(self, sell, buy, units, fee_bps):
        await self._answer()
        return Pricing(
            total_cost_units=units * (100 + self.surcharge) // 100,
            output_units=units * self.price * 10**buy.decimals // 10**sell.decimals,
            venue_fee_units=0,
            fee_units=0,
            fee_asset=buy,
            price_impact_percent=0,
            route=[sell.symbol, buy.symbol],
        )


@pytest.fixture
def trader(module_sandbox, new_agent):
    async def with_venues(*adapters):
        system = await module_sandbox()
        services, venues = system.instances[0], Venues(adapters, timeout_seconds=0.2)
        real = services.get(Dex)
        router = Router(services.db, venues, services.get(WalletLinks), services.settings)
        services.add(Dex(real.networks, venues, router, real.swaps))
        return await new_agent(sandbox=system, wallet=False)

    return with_venues


async def test_the_best_output_after_all_fees_wins(trader):
    agent = await trader(
        Scripted("dear", price=3_020, surcharge=1),
        Scripted("fair", "ethereum"),
        Scripted("poor", price=2_900),
    )
    reply = await agent.call("dex_get_quote", **PAIR)
    assert [each["venue_id"] for each in reply["all_quotes"]] == ["fair", "dear", "poor"]
    best = reply["best_quote"]
    assert (best["chain"], best["output_asset"], best["output_amount"]) == (
        "ethereum",
        "0xusdc",
        6_000,
    )
    assert reply["next_actions"][0]["arguments"] == {"quote_id": best["quote_id"]}
    assert (await agent.call("dex_get_quote", **PAIR, chain="Base"))["quotes_count"] == 2
    assert (await agent.call("dex_get_quote", **PAIR, venue_id="POOR"))["quotes_count"] == 1


async def test_a_venue_that_is_slow_down_or_broken_is_named_and_holds_up_no_other(trader):
    agent = await trader(
        Scripted("slow", hangs=True),
        Scripted("down", fault=UnavailableError("NETWORK_ERROR", "It is down.")),
        Scripted("broken", fault=KeyError("amount")),
        Scripted("off", off_because="It is switched off."),
        Scripted("fine"),
    )
    reply = await agent.call("dex_get_quote", **PAIR)
    assert reply["best_quote"]["venue_id"] == "fine"
    assert [each["venue_id"] for each in reply["unavailable_venues"]] == [
        "slow",
        "down",
        "broken",
        "off",
    ]
    venues = (await agent.call("dex_supported_venues"))["venues"]
    assert [each["status"] for each in venues] == [*["maintenance"] * 4, "active"]
    await agent.fails("VENUE_UNAVAILABLE", "dex_get_quote", **PAIR, venue_id="slow")
    await agent.fails("VENUE_UNAVAILABLE", "dex_supported_pairs", venue_id="off")


async def test_a_ticker_of_several_assets_is_refused_with_the_choices(trader):
    agent = await trader(Scripted("one", more_tokens=[("0xa", "EUR", 6), ("0xb", "eur", 6)]))
    error = await agent.fails("TOKEN_AMBIGUOUS", "dex_get_quote", **PAIR | {"output_token": "Eur"})
    assert error["choices"] == ["0xa", "0xb"]
    for text, asset in [("0xb", "0xb"), (" usd ", "0xusdc"), ("$usdc", "0xusdc")]:
        reply = await agent.call("dex_get_quote", **PAIR | {"output_token": text})
        assert reply["best_quote"]["output_asset"] == asset


async def test_each_reason_for_no_quote_has_its_code(trader):
    agent = await trader(
        Scripted("one"), Scripted("dry", fault=NoQuoteError("NO_LIQUIDITY", "Dry."))
    )
    reverse = {"input_token": "USDC", "output_token": "ETH"}
    for code, changes in [
        ("PAIR_NOT_SUPPORTED", {"output_token": "DOGE"}),
        ("PAIR_NOT_SUPPORTED", {"output_token": "eth"}),
        ("AMOUNT_TOO_LOW", {"amount": 0}),
        ("AMOUNT_TOO_LOW", {"amount": -1}),
        ("AMOUNT_TOO_LOW", {"amount": "1e-18"}),
        ("AMOUNT_TOO_HIGH", {"amount": 1e15}),
        ("VALIDATION_ERROR", {"amount": "1,5"}),
        ("VALIDATION_ERROR", {**reverse, "amount": "1.0000001"}),
        ("NO_LIQUIDITY", {"venue_id": "dry"}),
        ("VENUE_NOT_FOUND", {"venue_id": "other"}),
        ("CHAIN_NOT_SUPPORTED_IN_V1", {"chain": "tron"}),
    ]:
        await agent.fails(code, "dex_get_quote", **PAIR | changes)


async def test_pairs_are_found_from_either_side(trader):
    agent = await trader(Scripted("one"))
    for filters, expected in [
        ({}, ["ETH"]),
        ({"base_token": "usd"}, ["USDC"]),
        ({"quote_token": "X"}, []),
    ]:
        reply = await agent.call("dex_supported_pairs", venue_id="one", **filters)
        assert [pair["base_token"] for pair in reply["pairs"]] == expected
    await agent.fails("QUOTE_NOT_FOUND", "dex_swap", quote_id="none")
    await agent.fails("SWAP_NOT_FOUND", "dex_swap_status", swap_id="none")
