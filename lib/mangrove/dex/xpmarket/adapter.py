"""The xpmarket venue."""

import asyncio
import itertools
from typing import Literal

from mangrove.chains.xrpl import amounts
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.lines import Line, read_lines
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import MINUTE, Clock
from mangrove.core.money import XRP, Asset
from mangrove.core.settings import Settings
from mangrove.dex.adapter import (
    FEE_STEP,
    SWAP_STEP,
    FailureCode,
    NoQuoteError,
    Plan,
    Venue,
    less_its_fee,
    price_moved,
)
from mangrove.dex.models import Fill, Pricing, Quote
from mangrove.dex.xpmarket import planning, quoting, tokens
from mangrove.dex.xpmarket.markets import read_market
from mangrove.operations.models import Operation, Proof, Step
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.operations.xrpl.sequences import read_terms, sequenced_all
from mangrove.store.transaction import Transaction

_PAIRS_LAST = 5 * MINUTE
# Pairs of two tokens grow with the square of the list, so only its start is surveyed for them.
_CROSSED_TOKENS = 5
_PAIRS_AT_ONCE = 10
_MOST_STEPS = 3
_ROLES: dict[str, Literal["prepares", "trails"]] = {
    planning.TRUST_STEP: "prepares",
    FEE_STEP: "trails",
}
_PRICE_MOVED = ("tecPATH_PARTIAL", "tecPATH_DRY")
_RAN_SHORT = ("tecUNFUNDED_PAYMENT", "tecNO_LINE_INSUF_RESERVE", "tecINSUF_RESERVE_LINE")


class Xpmarket:
    venue = Venue(
        id="xpmarket",
        name="XPMarket",
        chain="xrpl",
        fee_percent=0.2,
        wallet_chain=CHAIN,
        driver=CHAIN,
    )

    def __init__(self, networks: XrplNetworks, clock: Clock, settings: Settings) -> None:
        self._networks = networks
        self._clock = clock
        self._settings = settings
        self.listed = tokens.token_list(settings)
        usd = tokens.find(self.listed, settings.xrpl_usd)
        self.usd = usd.id if usd else settings.xrpl_usd
        self._pairs: list[tuple[Asset, Asset]] = []
        self._pairs_expire_at = 0

    @property
    def off_because(self) -> str | None:
        settings = self._settings
        if not self._networks.serves(settings.network):
            return f"The operator has not enabled the XRP Ledger's {settings.network}."
        if settings.dex_fee_bps and not settings.treasury_address:
            return "The operator has named no treasury (MANGROVE_TREASURY_ADDRESS)."
        return None

    @property
    def _client(self) -> XrplClient:
        return self._networks.get(self._settings.network)

    def names_asset(self, text: str) -> bool:
        return amounts.token_id(text) is not None

    async def asset(self, text: str) -> Asset:
        """The quote finds out whether its issuer exists, in the same round as the rest."""
        if asset := tokens.find(self.listed, text):
            return asset
        raise NoQuoteError("PAIR_NOT_SUPPORTED", "A token here is named as CODE.ISSUER.")

    async def pairs(self) -> list[tuple[Asset, Asset]]:
        now, slots = self._clock.now(), asyncio.Semaphore(_PAIRS_AT_ONCE)
        if now < self._pairs_expire_at:
            return self._pairs

        async def trades(one: Asset, other: Asset) -> bool:
            async with slots:
                for sell, buy in ((one, other), (other, one)):
                    if not (await read_market(self._client, sell.id, buy.id, now)).is_empty:
                        return True
                return False

        candidates = [(XRP, token) for token in self.listed[1:]]
        candidates += itertools.combinations(self.listed[1 : 1 + _CROSSED_TOKENS], 2)
        _, found = await asyncio.gather(
            self._client.state(), asyncio.gather(*itertools.starmap(trades, candidates))
        )
        self._pairs = list(itertools.compress(candidates, found))
        self._pairs_expire_at = now + _PAIRS_LAST
        return self._pairs

    async def quote(self, sell: Asset, buy: Asset, units: int, fee_bps: int) -> Pricing:
        return await quoting.price(self._client, sell, buy, units, fee_bps, self._clock.now())

    async def sellable(self, sell: Asset, buy: Asset, address: str, fee_bps: int) -> int:
        terms, lines = await asyncio.gather(
            read_terms(self._client, address, self._settings.xrpl_max_fee_drops),
            read_lines(
                self._client, address, issuer=amounts.issuer_of((sell, buy)[sell == XRP].id)
            ),
        )
        if sell != XRP or terms is None:
            return line.balance_units if (line := lines.by_asset.get(sell.id)) else 0
        has_line = (line := lines.by_asset.get(buy.id)) and line.is_open
        spare = terms.account.available_drops(terms.ledger) - _MOST_STEPS * terms.fee_drops
        return less_its_fee(spare - (0 if has_line else terms.ledger.owner_reserve_drops), fee_bps)

    async def build(
        self, tx: Transaction, operation_id: str, wallet: Proof, quote: Quote, min_output_units: int
    ) -> Plan:
        max_fee_drops = self._settings.xrpl_max_fee_drops
        terms, lines, outlook = await asyncio.gather(
            read_terms(self._client, wallet.address, max_fee_drops),
            self._lines(wallet.address, quote),
            self._look_again(quote),
        )
        if terms is None:
            raise planning.short_of("XRP", "none", "the ledger's reserve to open the account")
        order = planning.Order(
            quote, terms, lines, min_output_units, self._settings.treasury_address
        )
        order.require_funds()
        _require_possible(order, outlook)
        bodies = order.bodies()
        completed = await sequenced_all(
            tx, terms, operation_id, list(bodies.values()), signed=wallet.key is not None
        )
        steps = [
            Step(
                name=name,
                transaction=transaction,
                role=_ROLES.get(name),
                built_at_height=terms.ledger.index,
            )
            for name, transaction in zip(bodies, completed, strict=True)
        ]
        return Plan(steps, order.intent(max_fee_drops), order.notes())

    async def fill(self, quote: Quote, operation: Operation, swap: Step) -> Fill:
        assert swap.outcome
        facts = swap.outcome.facts
        has_fee = any(step.name == FEE_STEP for step in operation.steps)
        fee_drops = quote.pricing.fee_units if has_fee else 0
        return Fill(
            total_cost_units=int(facts["spent_units"]) + (fee_drops if quote.sell == XRP else 0),
            output_units=int(facts["delivered_units"]) - (fee_drops if quote.buy == XRP else 0),
            fee_units=fee_drops,
        )

    def failure_code(self, step: Step) -> FailureCode:
        result = step.outcome.result if step.outcome else None
        if step.name == SWAP_STEP and result in _PRICE_MOVED:
            return "SLIPPAGE_EXCEEDED"
        return "INSUFFICIENT_BALANCE" if result in _RAN_SHORT else "SWAP_FAILED"

    async def _lines(self, address: str, quote: Quote) -> dict[str, Line]:
        issuers = {amounts.issuer_of(each.id) for each in (quote.sell, quote.buy)} - {None}
        if address in issuers:
            raise planning.refusal("This wallet issues one of the tokens.", "Use another wallet.")
        found = await asyncio.gather(
            *(read_lines(self._client, address, issuer=each, ledger="current") for each in issuers)
        )
        if not all(each.complete for each in found):
            raise planning.refusal("This wallet has too many trust lines.", "Use another wallet.")
        return {asset: line for each in found for asset, line in each.by_asset.items()}

    async def _look_again(self, quote: Quote) -> quoting.Outlook:
        units, now = planning.sold_units(quote), self._clock.now()
        try:
            return await quoting.look(self._client, quote.sell, quote.buy, units, now)
        except NoQuoteError as error:
            raise planning.refusal(error.cause, "Trade another token.") from None


def _require_possible(order: planning.Order, outlook: quoting.Outlook) -> None:
    """Refuse what the ledger would refuse, before it costs network fees and a line's reserve."""
    buy, issuer = order.quote.buy, outlook.output_issuer
    line = order.lines.get(buy.id)
    if issuer and issuer.requires_authorised_holders and not (line and line.authorised):
        raise planning.refusal(
            f"The issuer of {buy.symbol} has not authorised this wallet.",
            "Open the trust line yourself, and ask the issuer to authorise it.",
        )
    if outlook.trade.output_units < order.limits.min_buy_units:
        raise price_moved()
