"""Asks the venues at once, and picks the best output after all fees."""

import asyncio
import logging
from dataclasses import dataclass
from fractions import Fraction

from mangrove.core.clock import DAY, MINUTE
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import new_id
from mangrove.core.money import Asset, Chain, parse_units
from mangrove.core.settings import Settings
from mangrove.dex import tokens
from mangrove.dex.adapter import Adapter, NoQuoteError
from mangrove.dex.models import MAX_IMPACT_PERCENT, Quote
from mangrove.dex.replies import QuotesReply, Silence, quote_line
from mangrove.dex.venues import MAX_WHOLE_TOKENS, Venues
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.links import WalletLinks

log = logging.getLogger(__name__)

QUOTE_LASTS = 5 * MINUTE

# When no venue has a quote, the cause that the caller can do most about comes first.
_ADVICE = {
    "AMOUNT_TOO_LOW": "Ask for a larger amount.",
    "AMOUNT_TOO_HIGH": "Ask for a smaller amount.",
    "VALIDATION_ERROR": "Round the amount.",
    "NO_LIQUIDITY": "Ask for a smaller amount, or try again later.",
    "INSUFFICIENT_BALANCE": "Fund the wallet, or name another as wallet_address.",
    "WALLET_NOT_FOUND": "Link a wallet on that chain, or pass wallet_address.",
    "VENUE_UNAVAILABLE": "Try again shortly, or see dex_supported_venues.",
    "PAIR_NOT_SUPPORTED": "See dex_supported_pairs. A token may also be named by its address, "
    "or on the XRP Ledger as CODE.ISSUER.",
}


@dataclass(frozen=True)
class Request:
    call: Call
    sell: str
    buy: str
    amount: str | None
    """None for all that the wallet has."""
    wallet_address: str | None


@dataclass(eq=False)
class Router:
    _db: Database
    _venues: Venues
    _links: WalletLinks
    _settings: Settings

    async def quotes(
        self, request: Request, venue_id: str | None, chain: Chain | None
    ) -> QuotesReply:
        adapters = [
            adapter
            for adapter in self._venues.named(venue_id)
            if chain in (None, adapter.venue.chain)
            and tokens.knows(adapter, request.sell)
            and tokens.knows(adapter, request.buy)
        ]
        for adapter in adapters:
            tokens.require_unambiguous(adapter, "input_token", request.sell)
            tokens.require_unambiguous(adapter, "output_token", request.buy)
        answers = await asyncio.gather(*(self._ask(adapter, request) for adapter in adapters))
        quotes = sorted((a for a in answers if isinstance(a, Quote)), key=_yield, reverse=True)
        silences = [answer for answer in answers if isinstance(answer, Silence)]
        if not quotes:
            raise _no_quote(silences)

        async def keep(tx: Transaction) -> None:
            for quote in quotes:
                tx.save(quote)

        await self._db.transact(keep)
        lines = [quote_line(quote) for quote in quotes]
        network = {"network": self._settings.network} if self._settings.network == "mainnet" else {}
        wallet = {"wallet_address": request.wallet_address} if request.wallet_address else {}
        swap = NextAction(
            tool="dex_swap",
            arguments={"quote_id": quotes[0].id, **network, **wallet},
            why=f"Swap before expires_at, from a wallet on {quotes[0].sell.chain}.",
        )
        return QuotesReply(
            best_quote=lines[0],
            all_quotes=lines,
            quotes_count=len(lines),
            unavailable_venues=silences,
            network=self._settings.network,
            next_actions=[swap],
        )

    async def _ask(self, adapter: Adapter, request: Request) -> Quote | Silence:
        code, limit = "VENUE_UNAVAILABLE", self._venues.timeout_seconds
        try:
            if (reason := adapter.off_because) is None:
                async with self._venues.in_time(adapter):
                    return await self._quote(adapter, request)
        except NoQuoteError as error:
            code, reason = error.code, error.cause
        except UnavailableError as error:
            reason = error.message
        except MangroveError as error:
            code, reason = error.code, error.message
        except TimeoutError:
            reason = f"It did not answer within {limit:g} s."
        except Exception:
            log.exception("a venue's quote failed", extra={"venue": adapter.venue.id})
            reason = "Its answer could not be used."
        return Silence(
            venue_id=adapter.venue.id, chain=adapter.venue.chain, code=code, reason=reason
        )

    async def _quote(self, adapter: Adapter, request: Request) -> Quote:
        sell, buy = await asyncio.gather(
            tokens.resolve(adapter, request.sell), tokens.resolve(adapter, request.buy)
        )
        if sell == buy:
            raise NoQuoteError("PAIR_NOT_SUPPORTED", "Both tokens are the same asset.")
        if request.amount is None:
            units = await self._all_of(adapter, sell, buy, request)
        else:
            units = _units(request.amount, sell.decimals)
        pricing = await adapter.quote(sell, buy, units, self._settings.dex_fee_bps)
        if pricing.output_units <= 0:
            raise NoQuoteError("AMOUNT_TOO_LOW", "The amount would buy nothing.")
        if pricing.price_impact_percent > MAX_IMPACT_PERCENT:
            pricing.notes.insert(
                0,
                f"The market is thin for this amount: it gets {pricing.price_impact_percent:.1f}% "
                "less than at the present price. dex_swap refuses that by default: ask for less.",
            )
        now = self._db.clock.now()
        return Quote(
            id=new_id(),
            agent_id=request.call.agent_id,
            venue_id=adapter.venue.id,
            sell=sell,
            buy=buy,
            input_units=units,
            pricing=pricing,
            expires_at=now + QUOTE_LASTS,
            purge_at=now + 8 * DAY,
        )

    async def _all_of(self, adapter: Adapter, sell: Asset, buy: Asset, request: Request) -> int:
        family = adapter.venue.wallet_chain
        if given := request.wallet_address:
            address = self._links.chains.named(family).normalise(given)
        else:
            address = await self._links.first(request.call, family)
        if address is None:
            raise MangroveError("WALLET_NOT_FOUND", "wallet_address is not on this chain.", "")
        if (units := await adapter.sellable(sell, buy, address, self._settings.dex_fee_bps)) <= 0:
            message = f"{address} has no {sell.symbol} to sell, once fees are set aside."
            raise MangroveError("INSUFFICIENT_BALANCE", message, "")
        return units


def _units(amount: str, decimals: int) -> int:
    if Fraction(amount) * 10**decimals < 1:
        raise NoQuoteError("AMOUNT_TOO_LOW", "The amount is below the token's smallest unit.")
    if Fraction(amount) > MAX_WHOLE_TOKENS:
        raise NoQuoteError("AMOUNT_TOO_HIGH", f"The most is {MAX_WHOLE_TOKENS:,} tokens.")
    try:
        return parse_units(amount, decimals)
    except ValueError as error:
        raise MangroveError("VALIDATION_ERROR", f"amount {error}.", "") from None


def _yield(quote: Quote) -> Fraction:
    """Whole tokens out for each whole token that leaves the wallet."""
    output = Fraction(quote.pricing.output_units, 10**quote.buy.decimals)
    return output / Fraction(quote.pricing.total_cost_units, 10**quote.sell.decimals)


def _no_quote(silences: list[Silence]) -> MangroveError:
    codes = {silence.code for silence in silences}
    code = next((each for each in _ADVICE if each in codes), "PAIR_NOT_SUPPORTED")
    causes = " ".join(f"{each.venue_id} on {each.chain}: {each.reason}" for each in silences)
    return MangroveError(
        code,
        f"No venue has a quote. {causes or 'None knows both tokens on one chain.'}",
        _ADVICE[code],
        unavailable_venues=silences,
    )
