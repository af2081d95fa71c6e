"""Finding markets."""

from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.markets import refusals
from mangrove.predictions.markets.betting import views
from mangrove.predictions.markets.betting.filters import MarketFilter, names
from mangrove.predictions.markets.betting.replies import MarketReply, OpenMarketsReply
from mangrove.predictions.markets.models import Market, MarketNames
from mangrove.predictions.markets.pools import with_pools
from mangrove.store.cursors import Place, cursor_at, place_of
from mangrove.store.database import Database
from mangrove.store.port import Document, Query, Scalar
from mangrove.store.queries import MARKETS_IN_STATE, MARKETS_NAMING
from mangrove.store.records import readable
from mangrove.store.selection import MAX_DISJUNCTIONS

_LARGEST_PAGE = 101
_MAX_PAGES_SCANNED = 30

_Source = tuple[Query, list[list[str]]]
"""A query, and the names that it takes."""


async def find_market(db: Database, market_id: str) -> Market:
    market = await db.get(Market, market_id)
    if market is None:
        raise refusals.not_found()
    return market


class Board:
    def __init__(self, db: Database, currency: Currency) -> None:
        self._currency = currency
        self._db = db

    async def get(self, market_id: str, stake_units: int | None) -> MarketReply:
        [(market, pools)] = await with_pools(self._db, [await find_market(self._db, market_id)])
        return await self._currency.named(
            views.detail(market, pools, stake_units, self._db.clock.now())
        )

    async def list_open(
        self, wanted: MarketFilter, limit: int, cursor: str | None
    ) -> OpenMarketsReply:
        markets, cursor = await self._scan(wanted, limit, cursor)
        pooled = await with_pools(self._db, markets, skip_newer=True)
        summaries = [views.summary(*each) for each in pooled if each[0].state == "open"]
        return await self._currency.named(OpenMarketsReply(markets=summaries, next_cursor=cursor))

    async def _scan(
        self, wanted: MarketFilter, limit: int, cursor: str | None
    ) -> tuple[list[Market], str | None]:
        found: list[Market] = []
        first_at, last_at = wanted.closing_between(self._db.clock.now() + 1)
        after = place_of(MARKETS_IN_STATE, cursor) if cursor else None
        sources, size = await self._sources(wanted), limit + 1
        for _ in range(_MAX_PAGES_SCANNED):
            documents, has_more = await self._page(sources, first_at, after, size)
            for document in documents:
                if document.data["closes_at"] > last_at:
                    return found, None
                for market in filter(wanted.admits, readable(Market, [document])):
                    if len(found) == limit:
                        return found, after and cursor_at(MARKETS_IN_STATE, after)
                    found.append(market)
                after = _place(document)
            if not has_more:
                return found, None
            size = min(2 * size, _LARGEST_PAGE)
        return found, after and cursor_at(MARKETS_IN_STATE, after)

    async def _sources(self, wanted: MarketFilter) -> list[_Source]:
        """Queries for just the names that the filter fits. One that fits many finds plenty."""
        is_named = wanted.team or wanted.league
        if is_named and (known := await self._db.get(MarketNames, MarketNames.ID)):
            for text, listed, fields in (
                (wanted.team, known.teams, ("home", "away")),
                (wanted.league, known.leagues, ("league",)),
            ):
                fitting = [each for each in listed if names(text, each)] if text else None
                if fitting is not None and len(fitting) <= MAX_DISJUNCTIONS:
                    return [(MARKETS_NAMING[field], [fitting]) for field in fields]
        return [(MARKETS_IN_STATE, [])]

    async def _page(
        self, sources: list[_Source], first_at: int, after: Place | None, size: int
    ) -> tuple[list[Document], bool]:
        """The first of all the sources' rows together, and whether there may be more."""
        found: dict[Place, Document] = {}
        for query, named in sources:
            cursor = cursor_at(query, after) if after else None
            values: list[Scalar | list[str]] = [*named, "open", first_at]
            page = await self._db.store.query(query, values, limit=size, cursor=cursor)
            found |= {_place(each): each for each in page.documents}
        return [found[place] for place in sorted(found)[:size]], len(found) >= size


def _place(document: Document) -> Place:
    return Place(document.data["closes_at"], document.key.id)
