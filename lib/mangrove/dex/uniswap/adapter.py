"""Uniswap v3 on one chain."""

import re
from itertools import combinations

from mangrove.chains.evm.addresses import checksummed, is_address
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import RefusedError
from mangrove.chains.evm.swap_calls import decode_swap
from mangrove.chains.evm.tokens import DECIMALS, ETH
from mangrove.chains.signing import off_loop
from mangrove.core.clock import MINUTE, Clock
from mangrove.core.errors import UnavailableError
from mangrove.core.money import Asset, share
from mangrove.core.settings import Settings
from mangrove.dex.adapter import FailureCode, NoQuoteError, Plan, Venue
from mangrove.dex.models import Fill, Pricing, Quote
from mangrove.dex.uniswap.deployments import Deployment
from mangrove.dex.uniswap.fills import read_fill
from mangrove.dex.uniswap.planning import Details, Planner
from mangrove.dex.uniswap.pools import MILLION, PoolQuote, Pools, pool_address
from mangrove.dex.uniswap.taxes import arrives_whole
from mangrove.operations.evm.driver import driver_name
from mangrove.operations.evm.outcomes import TOO_LITTLE_RECEIVED, TRANSFER_FAILED
from mangrove.operations.models import Operation, Proof, Step
from mangrove.store.transaction import Transaction

_ADDRESS_LIKE = re.compile(r"0[xX][0-9a-fA-F]+")
_MOST_DECIMALS = 36
_PAIRS_LAST = 5 * MINUTE


class UniswapAdapter:
    def __init__(
        self, client: EvmClient, deployment: Deployment, clock: Clock, settings: Settings
    ) -> None:
        self._client = client
        self._deployment = deployment
        self._clock = clock
        self._pools = Pools(client, deployment)
        self._planner = Planner(client, deployment, self._pools, settings.uniswap_deadline_seconds)
        self._liquidity: dict[tuple[str, str], tuple[int, bool]] = {}
        self.listed = deployment.listed
        self.usd = deployment.network.usdc
        self.off_because = _off_because(deployment, settings.dex_fee_bps)
        self.venue = Venue(
            id="uniswap",
            name="Uniswap",
            chain=deployment.chain,
            fee_percent=0.3,
            wallet_chain="evm",
            load=client.load,
            driver=driver_name(deployment.chain),
        )

    def names_asset(self, text: str) -> bool:
        return _ADDRESS_LIKE.fullmatch(text) is not None

    async def asset(self, text: str) -> Asset:
        if not is_address(text):
            raise NoQuoteError(
                "PAIR_NOT_SUPPORTED",
                "A token's address has 40 hex digits, and in mixed case its checksum must hold.",
            )
        address = checksummed(text)
        if listed := next((each for each in self.listed if each.id == address), None):
            return listed
        (decimals,) = await self._client.read_all([(address, DECIMALS, [])])
        if not decimals or decimals[0] > _MOST_DECIMALS:
            raise NoQuoteError("PAIR_NOT_SUPPORTED", f"{address} is not an ERC-20 token here.")
        return Asset(chain=self.venue.chain, id=address, symbol=address, decimals=decimals[0])

    async def pairs(self) -> list[tuple[Asset, Asset]]:
        """Only those with ETH or USDC are looked for, which bounds the requests."""
        hubs = {self._deployment.network.weth, self.usd}
        token_of = self._deployment.token_of
        tokens_of = {
            (one, other): (token_of(one), token_of(other))
            for one, other in combinations(self.listed, 2)
            if token_of(one) != token_of(other) and hubs & {token_of(one), token_of(other)}
        }
        await self._survey(set(tokens_of.values()))
        return [
            pair[::-1] if pair[0].id == self.usd else pair
            for pair, tokens in tokens_of.items()
            if self._liquidity[tokens][1]
        ]

    async def _survey(self, pairs: set[tuple[str, str]]) -> None:
        now = self._clock.now()
        stale = [pair for pair in pairs if self._liquidity.get(pair, (0, False))[0] <= now]
        for pair, is_liquid in zip(stale, await self._pools.liquid(stale), strict=True):
            self._liquidity[pair] = now + _PAIRS_LAST, is_liquid

    async def quote(self, sell: Asset, buy: Asset, units: int, fee_bps: int) -> Pricing:
        best = await self._best_offer(sell, buy, units)
        fee_units = share(best.output_units, fee_bps)
        details = Details(
            pool_fee=best.pool_fee, fee_bps=fee_bps, treasury=self._deployment.treasury
        )
        return Pricing(
            total_cost_units=units,
            output_units=best.output_units - fee_units,
            venue_fee_units=units * best.pool_fee // MILLION,
            fee_units=fee_units,
            fee_asset=buy,
            price_impact_percent=best.price_impact_percent,
            route=[sell.symbol, buy.symbol],
            notes=[
                f"It trades in the {100 * best.pool_fee / MILLION:g}% pool. The wallet also needs "
                f"ETH on {self._deployment.network.name} for gas."
            ],
            details=details.model_dump(),
        )

    async def _best_offer(self, sell: Asset, buy: Asset, units: int) -> PoolQuote:
        token_in, token_out = map(self._deployment.token_of, (sell, buy))
        if token_in == token_out:
            raise NoQuoteError("PAIR_NOT_SUPPORTED", "ETH and WETH are wrapped, not traded.")
        offers = await self._pools.offers(token_in, token_out, units)
        if not offers:
            raise NoQuoteError("PAIR_NOT_SUPPORTED", "No pool holds both tokens.")
        whole = [offer for offer in offers if not offer.runs_dry]
        if not whole:
            raise NoQuoteError("NO_LIQUIDITY", "No pool can take the whole amount.")
        best = max(whole, key=lambda offer: offer.output_units)
        pool = pool_address(self._deployment.factory, token_in, token_out, best.pool_fee)
        await self._require_untaxed(buy, pool, best.output_units)
        await self._require_untaxed(sell, pool, None)
        return best

    async def _require_untaxed(self, asset: Asset, pool: str, units: int | None) -> None:
        network, token = self._deployment.network, self._deployment.token_of(asset)
        if token in (network.weth, network.usdc):
            return
        if units is None:
            units = await self._client.token_balance(token, pool) // 2
        try:
            if await arrives_whole(self._client, token, pool, self._deployment.router, units):
                return
            cause = "keeps part of each transfer, or refuses one, so no minimum would hold"
        except RefusedError:
            if asset in self.listed:
                return
            cause = "is not listed, and this deployment's servers cannot check it for a tax"
        raise NoQuoteError("PAIR_NOT_SUPPORTED", f"{token} {cause}.")

    async def sellable(self, sell: Asset, buy: Asset, address: str, fee_bps: int) -> int:
        if sell.id != ETH:
            return await self._client.token_balance(sell.id, address)
        held = await self._client.balance_wei(address, "latest")
        return held - await self._planner.likely_most_wei(address)

    async def build(
        self, tx: Transaction, operation_id: str, wallet: Proof, quote: Quote, min_output_units: int
    ) -> Plan:
        return await self._planner.plan(tx, operation_id, wallet, quote, min_output_units)

    async def fill(self, quote: Quote, operation: Operation, swap: Step) -> Fill:
        assert swap.outcome
        assert swap.outcome.tx_hash
        receipt = await self._client.receipt(swap.outcome.tx_hash)
        if receipt is None:
            raise UnavailableError("NETWORK_ERROR", "The server has no receipt of the swap yet.")
        call = await off_loop(decode_swap, swap.transaction["data"])
        assert call
        return read_fill(receipt, call, swap.transaction["to"])

    def failure_code(self, step: Step) -> FailureCode:
        assert step.outcome
        if step.outcome.result == TOO_LITTLE_RECEIVED:
            return "SLIPPAGE_EXCEEDED"
        return "INSUFFICIENT_BALANCE" if step.outcome.result == TRANSFER_FAILED else "SWAP_FAILED"


def _off_because(deployment: Deployment, fee_bps: int) -> str | None:
    name, chain = deployment.network.name, deployment.chain.upper()
    if not deployment.rpc_url:
        return (
            f"{name} has no JSON-RPC server: set MANGROVE_{chain}_RPC_URL, or for `mangrove dev`, "
            "run `make tools` to install anvil and the contracts."
        )
    if fee_bps and not is_address(deployment.treasury):
        return f"{name} has no address for fees: set MANGROVE_TREASURY_{chain}_ADDRESS."
    return None
