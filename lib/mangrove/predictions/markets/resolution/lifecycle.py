"""Moves a market between its states: open, closed, settling and settled."""

from collections.abc import Callable
from functools import partial

from mangrove.predictions.markets import rules
from mangrove.predictions.markets.models import Market
from mangrove.predictions.markets.pools import close_pools, open_pools
from mangrove.predictions.markets.resolution.settlement import Settlement
from mangrove.predictions.sources.port import Match
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction


class Lifecycle:
    """News is recorded in one commit and acted on in the next. The first stops new bets, so a
    stream of them cannot keep the second from closing the pools."""

    def __init__(self, db: Database, settlement: Settlement) -> None:
        self._db = db
        self._settlement = settlement

    async def create(self, source: str, match: Match) -> None:
        async def work(tx: Transaction) -> None:
            market = rules.new_market(source, match)
            if await tx.get(Market, market.id) is None:
                open_pools(tx, market)

        await self._db.transact(work)

    async def hear_fixture(self, market_id: str, match: Match) -> None:
        """A fixture list is not fit to pay on, so it only moves an open market's deadline."""

        def follow(market: Market, now: int) -> None:
            if market.state == "open":
                rules.follow_fixture(market, match, now)

        await self._record(market_id, follow)

    async def hear_result(self, market_id: str, match: Match | None, asked_at: int) -> None:
        await self._record(market_id, lambda market, now: rules.follow_result(market, match, now))
        await self.advance(market_id, asked_at, confirmed=match)

    async def advance(self, market_id: str, asked_at: int, confirmed: Match | None = None) -> None:
        """Do what is due. `confirmed` is what the source said when asked at `asked_at`."""
        if await self._db.transact(partial(self._advance, market_id, asked_at, confirmed)):
            await self._settlement.run(market_id)

    async def _advance(
        self, market_id: str, asked_at: int, confirmed: Match | None, tx: Transaction
    ) -> bool:
        """Whether this began its settlement."""
        market = await tx.require(Market, market_id)
        if market.is_decided:
            return False
        is_over = tx.now >= market.closes_at or market.refund_reason or market.started_by
        if market.state == "open" and is_over:
            await close_pools(tx, market)
        elif market.state == "closed" and not is_over:
            open_pools(tx, market)
        # A twin run may have recorded another score since this one asked.
        agrees = bool(confirmed and market.final and confirmed.score == market.final.score)
        if market.state == "closed" and rules.judge(market, asked_at, confirmed=agrees):
            self._settlement.begin(tx, market)
        if (due_at := rules.due_at(market, asked_at)) != market.due_at:
            market.due_at = due_at
            tx.save(market)
        return market.is_decided

    async def _record(self, market_id: str, change: Callable[[Market, int], None]) -> None:
        async def work(tx: Transaction) -> None:
            market = await tx.require(Market, market_id)
            if not market.is_decided:
                before = market.model_copy()
                change(market, tx.now)
                if market != before:
                    market.due_at = rules.due_at(market, tx.now)
                    tx.save(market)

        await self._db.transact(work)
