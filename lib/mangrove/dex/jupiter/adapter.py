"""The jupiter venue."""

import asyncio
from collections.abc import Sequence
from itertools import combinations

from mangrove.chains.signing import off_loop
from mangrove.chains.solana.accounts import TOKEN_HEAD_BYTES
from mangrove.chains.solana.addresses import is_address
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.holdings import token_holding
from mangrove.chains.solana.networks import SYSTEM_PROGRAM, TOKEN_PROGRAMS
from mangrove.chains.solana.transactions import token_account
from mangrove.core.errors import MangroveError
from mangrove.core.money import Asset, share
from mangrove.core.settings import Settings
from mangrove.dex.adapter import FailureCode, NoQuoteError, Plan, Venue, covers, less_its_fee
from mangrove.dex.jupiter import rules
from mangrove.dex.jupiter.api import JupiterApi
from mangrove.dex.jupiter.models import MAX_UNITS, FeeAccount
from mangrove.dex.jupiter.planning import Planner
from mangrove.dex.jupiter.tokens import SOL, mint_of, token_list
from mangrove.dex.models import Fill, Pricing, Quote
from mangrove.operations.models import Operation, Proof, Step
from mangrove.operations.solana.driver import CHAIN
from mangrove.store.transaction import Transaction

_NOTES = (
    "Jupiter charges nothing. Its pools' fees are inside the price, and it does not report them.",
    "The wallet also needs SOL: for the network fee, and about 0.002 in rent for each token "
    "account that the swap opens.",
)


# A signature, and the rent of two token accounts. That of wrapped SOL comes back.
_SET_ASIDE_LAMPORTS = 4_300_000


class Jupiter:
    venue = Venue(
        id="jupiter",
        name="Jupiter",
        chain="solana",
        fee_percent=0,
        wallet_chain=CHAIN,
        driver=CHAIN,
        base_url="https://jup.ag",
    )

    def __init__(
        self, api: JupiterApi, client: SolanaClient, settings: Settings, off_because: str | None
    ) -> None:
        self.off_because = off_because
        self.listed: Sequence[Asset] = token_list(client.cluster, settings.jupiter_tokens)
        self.usd = client.cluster.usdc_mint
        self._api = api
        self._client = client
        self._treasury = settings.treasury_solana_address
        self._planner = Planner(client, settings.jupiter_max_priority_fee_lamports)
        self._most_overhead = _SET_ASIDE_LAMPORTS + settings.jupiter_max_priority_fee_lamports
        self._by_mint = {mint_of(asset): asset for asset in self.listed}

    def names_asset(self, text: str) -> bool:
        return is_address(text)

    async def asset(self, text: str) -> Asset:
        if text in self._by_mint:
            return self._by_mint[text]
        account = (await self._client.accounts([text], TOKEN_HEAD_BYTES))[text]
        if account is None or account.mint_decimals is None:
            raise NoQuoteError("PAIR_NOT_SUPPORTED", "The address is not a token's mint.")
        return Asset(chain="solana", id=text, symbol=text, decimals=account.mint_decimals)

    async def pairs(self) -> list[tuple[Asset, Asset]]:
        """Jupiter routes between any two tokens, so no request of its few is spent on asking."""
        self._api.require_allowance()
        await self._client.finalized_tip()
        return list(combinations(self.listed, 2))

    async def quote(self, sell: Asset, buy: Asset, units: int, fee_bps: int) -> Pricing:
        if units + share(units, fee_bps) > MAX_UNITS:
            raise NoQuoteError("AMOUNT_TOO_HIGH", "No token on Solana has so many units.")
        # /order needs no taker, but prices routes that /build lacks. So the treasury stands in.
        built, payees = await asyncio.gather(
            self._api.build(mint_of(sell), mint_of(buy), units, self._treasury),
            self._fee_accounts(sell, buy),
        )
        fee_asset = next(iter(payees), sell)
        fee = share(units if fee_asset == sell else built.out_amount, fee_bps) if payees else 0
        hops = dict.fromkeys(step.swap_info.output_mint for step in built.route_plan)
        between = [mint for mint in hops if mint not in (mint_of(sell), mint_of(buy))]
        return Pricing(
            total_cost_units=units + (fee if fee_asset == sell else 0),
            output_units=built.out_amount - (fee if fee_asset == buy else 0),
            venue_fee_units=0,
            fee_units=fee,
            fee_asset=fee_asset,
            price_impact_percent=abs(built.price_impact_ratio) * 100,
            route=[sell.symbol, *map(self._symbol, between), buy.symbol],
            notes=list(_NOTES),
            details=payees[fee_asset].model_dump() if payees else {},
        )

    async def sellable(self, sell: Asset, buy: Asset, address: str, fee_bps: int) -> int:
        held = await self._held(sell, address) - (self._most_overhead if sell == SOL else 0)
        takes_fee = sell in await self._fee_accounts(sell, buy)
        return less_its_fee(held, fee_bps) if takes_fee else held

    async def _held(self, asset: Asset, address: str) -> int:
        if asset != SOL:
            return (await token_holding(self._client, address, asset.id))[0]
        account = (await self._client.accounts([address], 0))[address]
        return account.lamports if account else 0

    async def _fit_to_balance(self, quote: Quote, address: str) -> None:
        """A token's whole balance is sold with our fee inside. The least output stays as it is."""
        held, pricing = await self._held(quote.sell, address), quote.pricing
        if not covers(held, quote.input_units):
            raise MangroveError(
                "INSUFFICIENT_BALANCE",
                f"The swap needs {quote.sell.amount(pricing.total_cost_units).text}, and the "
                f"wallet has {quote.sell.amount(held).text}.",
                "Fund the wallet, or get a quote with sell_all: true.",
            )
        if quote.sell != SOL and held <= pricing.total_cost_units + 1:
            fee_units = pricing.total_cost_units - quote.input_units
            quote.input_units, pricing.total_cost_units = held - fee_units, held

    async def build(
        self, tx: Transaction, operation_id: str, wallet: Proof, quote: Quote, min_output_units: int
    ) -> Plan:
        sell, buy, taker = mint_of(quote.sell), mint_of(quote.buy), wallet.address
        await self._fit_to_balance(quote, taker)
        try:
            built = await self._api.build(sell, buy, quote.input_units, taker)
        except NoQuoteError as error:
            raise MangroveError(
                "SWAP_FAILED", f"{error.cause} Nothing was sent.", "Call dex_get_quote again."
            ) from None
        return await self._planner.plan(built, operation_id, taker, quote, min_output_units)

    async def fill(self, quote: Quote, operation: Operation, swap: Step) -> Fill:
        assert swap.outcome
        assert swap.outcome.tx_hash
        changes = await self._client.changes(swap.outcome.tx_hash, operation.wallet_address)
        return Fill(
            total_cost_units=-changes[mint_of(quote.sell)],
            output_units=changes[mint_of(quote.buy)],
            fee_units=quote.pricing.fee_units,
        )

    def failure_code(self, step: Step) -> FailureCode:
        return rules.failure_code(step.outcome.result if step.outcome else "")

    def _symbol(self, mint: str) -> str:
        return self._by_mint[mint].symbol if mint in self._by_mint else mint

    async def _fee_accounts(self, *assets: Asset) -> dict[Asset, FeeAccount]:
        """Those of the assets that the treasury can take. Opening an account for it would cost
        the caller more in rent than most fees come to."""
        candidates = await off_loop(_possible_fee_accounts, self._treasury, assets)
        mints = {asset.id: asset for asset in assets if asset != SOL}
        addresses = [*mints, *(payee.address for _, payee in candidates)]
        found = await self._client.accounts(addresses, TOKEN_HEAD_BYTES)
        for mint, asset in mints.items():
            if (account := found[mint]) is None or account.mint_decimals != asset.decimals:
                raise NoQuoteError(
                    "PAIR_NOT_SUPPORTED", f"The token list is wrong about {asset.symbol}."
                )

        def receives(asset: Asset, address: str) -> bool:
            account = found[address]
            holding = account.holding if account else None
            return bool(account) if asset == SOL else bool(holding and holding.usable)

        return {asset: payee for asset, payee in candidates if receives(asset, payee.address)}


def _possible_fee_accounts(
    treasury: str, assets: Sequence[Asset]
) -> list[tuple[Asset, FeeAccount]]:
    def address(asset: Asset, program: str) -> str:
        return treasury if asset == SOL else token_account(treasury, asset.id, program)

    return [
        (asset, FeeAccount(address=address(asset, program), program=program))
        for asset in assets
        for program in ((SYSTEM_PROGRAM,) if asset == SOL else TOKEN_PROGRAMS)
    ]
