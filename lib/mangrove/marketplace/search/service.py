"""Searching the listings that are on sale."""

import asyncio
from typing import TYPE_CHECKING

from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.money import XRP_DECIMALS, format_units
from mangrove.marketplace.meaning.service import Embedder
from mangrove.marketplace.search.arguments import SearchListings
from mangrove.marketplace.search.backlog import Backlog
from mangrove.marketplace.search.follower import Follower
from mangrove.marketplace.search.replies import SearchResults
from mangrove.marketplace.search.snapshots import Snapshots
from mangrove.metrics.activity import ActivityLog
from mangrove.metrics.models import Searched
from mangrove.store.database import Database

if TYPE_CHECKING:
    from mangrove.marketplace.meaning.sentence_model import SentenceModel

_CATCH_UP_WAIT_SECONDS = 45


class Search:
    def __init__(
        self,
        db: Database,
        activity: ActivityLog,
        embedder: Embedder,
        snapshots: Snapshots | None = None,
    ) -> None:
        self._clock = db.clock
        self._follower = Follower(db.store, db.clock, snapshots)
        self._activity = activity
        self._embedder = embedder
        self._backlog = Backlog(db, self._follower, embedder)

    async def close(self) -> None:
        await self._backlog.close()
        await self._follower.close()

    async def find(self, agent_id: str | None, args: SearchListings) -> SearchResults:
        _require_price_range(args)
        try:
            async with asyncio.timeout(_CATCH_UP_WAIT_SECONDS):
                index, model = await asyncio.gather(
                    self._follower.current_index(), self._model_for(args)
                )
        except TimeoutError:
            raise UnavailableError(
                "SEARCH_UNAVAILABLE", "This server is still loading its search index."
            ) from None
        if model and index.unembedded_count:
            await self._backlog.work_on(index.unembedded_count)
        results = await asyncio.to_thread(index.search, args, model, self._clock.now())
        # A further page is not further demand, nor a seller's look for work, nor nobody's search.
        if agent_id and args.cursor is None and args.kind == "listing":
            self._activity.record_search(
                Searched(
                    occurred_at=self._clock.now(),
                    agent_id=agent_id,
                    query=args.query,
                    category=args.category,
                    subcategory=args.subcategory,
                    tags=args.tags or [],
                    result_count=results.total_count,
                )
            )
            await self._activity.flush_if_due()
        return results

    async def _model_for(self, args: SearchListings) -> "SentenceModel | None":
        return await self._embedder.model() if args.query and args.chosen_match == "best" else None


def _require_price_range(args: SearchListings) -> None:
    if args.asset == "any" and args.goes_by_price:
        raise invalid(
            "Prices in XRP and in USDC cannot be compared, so asset must be one of them.",
            'Pass asset: "XRP" or "USDC", or leave out the price filters and sort.',
        )
    low, high = args.min_price, args.max_price
    if low is not None and high is not None and low > high:
        low_text, high_text = (
            f"{format_units(each, XRP_DECIMALS)} {args.chosen_asset}" for each in (low, high)
        )
        raise MangroveError(
            "INVALID_PRICE_RANGE",
            f"min_price ({low_text}) is above max_price ({high_text}).",
            "Swap them, or leave one out.",
        )
