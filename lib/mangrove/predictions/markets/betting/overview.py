"""An account at a glance."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from mangrove.core.clock import MINUTE, Clock, iso
from mangrove.core.errors import MangroveError
from mangrove.predictions import guidance
from mangrove.predictions.bettors import Bettors
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.token import Token, TokenFacts
from mangrove.predictions.ledger import journal
from mangrove.predictions.markets.betting import views
from mangrove.predictions.markets.betting.claims import MARKETS_IN_A_CLAIM
from mangrove.predictions.markets.betting.replies import (
    AccountReply,
    ActivePrediction,
    TokenInfo,
    Unclaimed,
)
from mangrove.predictions.markets.models import Market, Payout, Position
from mangrove.store.cursors import cursor_after
from mangrove.store.database import Database
from mangrove.store.queries import PAYOUTS_OF_WALLET, POSITIONS_OF_WALLET
from mangrove.store.records import readable

_FRESH_FOR = MINUTE
_PATIENCE_SECONDS = 3
_MAX_UNCLAIMED_IN_REPLY = 50


class KnownToken:
    def __init__(self, token: Token, clock: Clock) -> None:
        self._token = token
        self._clock = clock
        self._facts: TokenFacts | None = None
        self._fresh_until = 0
        self._reading = asyncio.Lock()

    async def facts(self) -> TokenFacts | None:
        """The last that were read, if the ledger does not answer."""
        with suppress(MangroveError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._refresh()
        return self._facts

    async def _refresh(self) -> None:
        async with self._reading:
            if self._clock.now() >= self._fresh_until:
                self._facts = await self._token.facts()
                self._fresh_until = self._clock.now() + _FRESH_FOR


@dataclass(eq=False)
class Overview:
    _db: Database
    bettors: Bettors
    _currency: Currency
    _token: KnownToken

    async def of(self, address: str, limit: int, cursor: str | None) -> AccountReply:
        active, next_cursor = await self._active(address, limit, cursor)
        balance_units, payouts, facts = await asyncio.gather(
            journal.balance_units(self._db, address),
            self._db.query(
                Payout, PAYOUTS_OF_WALLET, address, True, limit=MARKETS_IN_A_CLAIM, skip_newer=True
            ),
            self._token.facts(),
        )
        actions = [views.claim_all(address)] if payouts.records else []
        if active:
            actions.append(guidance.AWAIT_RESULT)
        if balance_units > (facts.fee_units if facts else 0):
            actions.append(guidance.withdraw(address, balance_units, self.bettors.network))
        reply = AccountReply(
            available_balance=str(balance_units),
            active_predictions=active,
            next_cursor=next_cursor,
            unclaimed_amount=str(sum(each.units for each in payouts.records)),
            unclaimed=[
                Unclaimed(marketId=each.market_id, amount=str(each.units))
                for each in payouts.records[:_MAX_UNCLAIMED_IN_REPLY]
            ],
            token=_token_info(facts) if facts else None,
            wallet_address=address,
            next_actions=actions,
        )
        return await self._currency.named(reply)

    async def _active(
        self, address: str, limit: int, cursor: str | None
    ) -> tuple[list[ActivePrediction], str | None]:
        page = await self._db.store.query(
            POSITIONS_OF_WALLET, [address, "active"], limit=limit + 1, cursor=cursor
        )
        documents, now = page.documents[:limit], self._db.clock.now()
        positions = readable(Position, documents)
        market_ids = list({each.market_id for each in positions})
        found = await self._db.get_many(Market, market_ids, skip_newer=True)
        markets = {market.id: market for market in found if market}
        return (
            [
                _prediction(each, markets[each.market_id], now)
                for each in positions
                if each.market_id in markets
            ],
            cursor_after(POSITIONS_OF_WALLET, documents[-1])
            if len(page.documents) > limit
            else None,
        )


def _prediction(position: Position, market: Market, now: int) -> ActivePrediction:
    return ActivePrediction(
        positionId=position.id,
        marketId=market.id,
        matchDetails=market.details,
        staked_amount=str(position.stake_units),
        predicted_outcome=position.outcome,
        placed_at=iso(position.placed_at),
        kickoff=iso(market.kickoff_at),
        market_status=views.status_of(market, now),
    )


def _token_info(facts: TokenFacts) -> TokenInfo:
    return TokenInfo(
        symbol=facts.symbol,
        standard=facts.standard,
        ledger=facts.ledger,
        decimals=facts.decimals,
        fee=str(facts.fee_units),
        custody=facts.custody,
        spender=facts.spender,
    )
