"""Searching the listings that are on sale."""

import asyncio
from typing import TYPE_CHECKING

from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.money import xrp_text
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
        _require_price_range(args.min_price, args.max_price)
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


def _require_price_range(min_drops: int | None, max_drops: int | None) -> None:
    if min_drops is not None and max_drops is not None and min_drops > max_drops:
        raise MangroveError(
            "INVALID_PRICE_RANGE",
            f"min_price ({xrp_text(min_drops)}) is above max_price ({xrp_text(max_drops)}).",
            "Swap them, or leave one out.",
        )
