"""The transactions of a swap, and what the wallet must have for them. No I/O."""

from dataclasses import dataclass

from mangrove.chains.signing import ChainTransaction, Intent, SwapLimits
from mangrove.chains.xrpl import amounts, transactions
from mangrove.chains.xrpl.lines import Line
from mangrove.core.errors import MangroveError
from mangrove.core.money import MAX_DROPS, XRP, format_units, xrp_text
from mangrove.dex.adapter import FEE_STEP, SWAP_STEP, covers
from mangrove.dex.models import Quote
from mangrove.operations.xrpl.sequences import Terms

TRUST_STEP = "trust_line"

# A payment stops at its Amount, so this is how far the price may improve with all still sold.
_HEADROOM = 10
_USUAL_LIMIT_UNITS: int = 10 ** (12 + amounts.TOKEN_DECIMALS)
_FUND = "Fund the wallet, or get a quote for a smaller amount."


@dataclass(frozen=True)
class Order:
    """A quote, as one wallet would execute it."""

    quote: Quote
    terms: Terms
    lines: dict[str, Line]
    min_output_units: int
    treasury_address: str

    @property
    def fee_drops(self) -> int:
        """The ledger refuses a payment of XRP to oneself, so the treasury trades free."""
        is_treasury = self.terms.account.address == self.treasury_address
        return 0 if is_treasury else self.quote.pricing.fee_units

    @property
    def limits(self) -> SwapLimits:
        sell, buy = self.quote.sell, self.quote.buy
        least = self.min_output_units
        return SwapLimits(
            sell=sell.id,
            max_sell_units=sold_units(self.quote),
            buy=buy.id,
            min_buy_units=least + self.fee_drops if buy == XRP else amounts.round_up(least),
        )

    def bodies(self) -> dict[str, ChainTransaction]:
        """By the name of their step, in order."""
        account, buy = self.terms.account, self.quote.buy
        most = amounts.round_down(self.quote.pricing.output_units * _HEADROOM)
        bodies = {}
        if buy == XRP:
            most = min(most, MAX_DROPS)
        else:
            line = self.lines.get(buy.id)
            held = max(0, line.balance_units) if line else 0
            if line is None or line.limit_units < held + 2 * self.quote.pricing.output_units:
                limit = amounts.round_up(max(_USUAL_LIMIT_UNITS, held + most))
                bodies[TRUST_STEP] = transactions.trust_set(buy.id, limit)
        tag = 0 if account.requires_destination_tag else None
        bodies[SWAP_STEP] = transactions.swap(account.address, self.limits, most, tag)
        if self.fee_drops:
            bodies[FEE_STEP] = transactions.payment(self.treasury_address, self.fee_drops)
        return bodies

    def intent(self, max_fee_drops: int) -> Intent:
        return Intent(
            account=self.terms.account.address,
            types=sorted({body["TransactionType"] for body in self.bodies().values()}),
            payments={self.treasury_address: self.fee_drops} if self.fee_drops else {},
            max_fee=max_fee_drops,
            swap=self.limits,
        )

    def notes(self) -> list[str]:
        symbol = self.quote.buy.symbol
        if reserve_drops := self._new_reserve_drops():
            return [
                f"This opens a trust line for {symbol}, which holds {xrp_text(reserve_drops)} of "
                "the wallet's XRP in reserve for as long as it is open."
            ]
        if TRUST_STEP in self.bodies():
            return [f"This raises the limit of the wallet's {symbol} line, for no more reserve."]
        return []

    def require_funds(self) -> None:
        sell, buy, account = self.quote.sell, self.quote.buy, self.terms.account
        if sell != XRP:
            self._require_tokens()
        need = self.terms.fee_drops * len(self.bodies())
        if buy != XRP:
            need += account.reserve_drops(self.terms.ledger) + self._new_reserve_drops()
            need += self.fee_drops + (sold_units(self.quote) if sell == XRP else 0)
        if account.balance_drops < need:
            have = xrp_text(account.balance_drops)
            raise short_of("XRP", have, f"{xrp_text(need)} including fees and reserve")

    def _require_tokens(self) -> None:
        sell, need = self.quote.sell, sold_units(self.quote)
        line = self.lines.get(sell.id)
        have = line.balance_units if line else 0
        if not covers(have, need):
            raise short_of(sell.symbol, *(format_units(n, sell.decimals) for n in (have, need)))
        if line and line.frozen:
            raise refusal(f"The issuer has frozen this wallet's {sell.symbol}.", "Ask the issuer.")

    def _new_reserve_drops(self) -> int:
        line = self.lines.get(self.quote.buy.id)
        is_open = self.quote.buy == XRP or (line and line.is_open)
        return 0 if is_open else self.terms.ledger.owner_reserve_drops


def sold_units(quote: Quote) -> int:
    """What goes into the market."""
    return quote.input_units if quote.sell == XRP else quote.pricing.total_cost_units


def short_of(symbol: str, have: str, need: str) -> MangroveError:
    message = f"Not enough {symbol}: have {have}, need {need}."
    return MangroveError("INSUFFICIENT_BALANCE", message, _FUND)


def refusal(cause: str, suggestion: str) -> MangroveError:
    return MangroveError("SWAP_FAILED", f"{cause} Nothing was sent.", suggestion)
