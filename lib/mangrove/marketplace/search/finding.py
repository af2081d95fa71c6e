"""Answers one search from one view of the index: which listings match, and in what order."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from tantivy import DocAddress, Query, Searcher

from mangrove.core.ids import digest
from mangrove.marketplace.search import cursors
from mangrove.marketplace.search.arguments import SearchListings
from mangrove.marketplace.search.cursors import Position
from mangrove.marketplace.search.filters import USDC_ALONE, Filters, unfiltered
from mangrove.marketplace.search.needs import Need
from mangrove.marketplace.search.ordering import Column, Hit, Ordering
from mangrove.marketplace.search.ranking import Candidate, Ranking, with_every_word
from mangrove.marketplace.search.schema import all_of, among, any_of, count_of, has, without, worth
from mangrove.marketplace.search.vectors import Vectors

_NEWEST = (Column("created_at", descending=True), Column("tiebreak", descending=True))
_ORDERINGS = {
    "newest": Ordering(_NEWEST[0], _NEWEST[1:]),
    "oldest": Ordering(Column("created_at"), (Column("tiebreak"),)),
    "rating": Ordering(Column("rating", descending=True), _NEWEST),
}
# A position under `relevance` starts with one of these.
_AMONG_RANKED, _AMONG_THE_REST = 0, 1


class Found(NamedTuple):
    addresses: list[DocAddress]
    total_count: int
    next_cursor: str | None


class Finding:
    def __init__(
        self, searcher: Searcher, vectors: Vectors, args: SearchListings, need: Need | None
    ) -> None:
        """`need` is None when there is no query."""
        self._searcher = searcher
        self._vectors = vectors
        self._args = args
        self._need = need
        self._filters = Filters.of(args)
        self._is_loose = args.chosen_match == "best"
        # The same for every spelling of the same search, whatever its page.
        self._id = digest(
            args.chosen_sort, args.chosen_match, ascii([need and need.terms, self._filters])
        )

    def page(self) -> Found:
        limit, filters = self._args.limit, self._filters.queries().values()
        if self._need and self._args.chosen_sort == "relevance":
            hits, count = self._by_relevance(self._need, limit + 1)
        else:
            ordering = self._ordering()
            matches = all_of(self._matching(self._filters), *filters)
            if position := self._position(ordering.length):
                hits, count = (
                    ordering.top_after(self._searcher, matches, limit + 1, position),
                    self._count(matches),
                )
            else:
                hits, count = ordering.top_and_count(self._searcher, matches, limit + 1)
        cursor = cursors.encode(self._id, hits[limit - 1].position) if len(hits) > limit else None
        return Found([hit.address for hit in hits[:limit]], count, cursor)

    def count_in_usdc_alone(self) -> int:
        """The matches that are left out only because the search named no asset."""
        is_default = self._args.asset is None and self._filters.asset == "XRP"
        if not (is_default and self._searcher.doc_freq("asset", USDC_ALONE)):
            return 0
        filters = replace(self._filters, asset=USDC_ALONE, min_units=None, max_units=None)
        return self._count(all_of(self._matching(filters), *filters.queries().values()))

    def _ordering(self) -> Ordering:
        sort = self._args.chosen_sort
        if sort in ("price_asc", "price_desc"):
            by_price = Column(self._filters.price_field, descending=sort == "price_desc")
            return Ordering(by_price, _NEWEST)
        return _ORDERINGS.get(sort, _ORDERINGS["newest"])

    def emptied_by(self) -> list[str]:
        """The arguments without which this empty search would find something."""
        filters = self._filters.queries()
        kind = self._args.kind
        if self._args.asset is None and not self._searcher.doc_freq("asset", USDC_ALONE):
            filters.pop("asset", None)
        if not (filters and self._has_any(matches := self._matching(unfiltered(kind)))):
            return ["query"] if self._need and self._has_any(has("kind", kind)) else []
        for size in range(1, min(len(filters), 3)):
            for names in combinations(filters, size):
                if self._has_any(all_of(matches, *(filters[n] for n in filters if n not in names))):
                    return list(names)
        return list(filters)

    def _matching(self, filters: Filters) -> Query:
        """What the query matches. `filters` only steer the choice of loose matches."""
        if self._need is None:
            return has("kind", filters.kind)
        if not self._is_loose:
            return with_every_word(self._need)
        slots = (each.slot for each in self._ranked(self._need, filters))
        return any_of(with_every_word(self._need), among("slot", slots))

    def _ranked(self, need: Need, filters: Filters) -> list[Candidate]:
        return Ranking(
            self._searcher, self._vectors, need, filters, loosely=self._is_loose
        ).best_first()

    def _by_relevance(self, need: Need, limit: int) -> tuple[list[Hit], int]:
        """The ranked listings, and then any others that have every word, newest first."""
        ranked, newest = self._ranked(need, self._filters), _ORDERINGS["newest"]
        exact = all_of(with_every_word(need), *self._filters.queries().values())
        count = self._count(exact) + sum(not each.has_every_word for each in ranked)
        rest = without(exact, among("slot", (each.slot for each in ranked)))
        stage, *place = self._position(3) or (_AMONG_RANKED, 0, 0)
        if stage == _AMONG_THE_REST:
            return _of_the_rest(newest.top_after(self._searcher, rest, limit, tuple(place))), count
        # Resume after the last listing given, or else, if that has gone, at its place.
        start = next(
            (n for n, each in enumerate(ranked, 1) if each.tiebreak == place[1]),
            max(0, place[0] - 1),
        )
        hits = [
            Hit((_AMONG_RANKED, n, each.tiebreak), each.address) for n, each in enumerate(ranked, 1)
        ]
        hits = hits[start : start + limit]
        if len(hits) < limit and count > len(ranked):
            hits += _of_the_rest(newest.top(self._searcher, rest, limit - len(hits)))
        return hits, count

    def _position(self, length: int) -> Position | None:
        return cursors.decode(self._id, self._args.cursor, length) if self._args.cursor else None

    def _count(self, query: Query) -> int:
        # A constant score spares the work of BM25.
        return count_of(self._searcher.search(worth(0, query), 1))

    def _has_any(self, query: Query) -> bool:
        return self._count(query) > 0


def _of_the_rest(hits: list[Hit]) -> list[Hit]:
    return [Hit((_AMONG_THE_REST, *hit.position), hit.address) for hit in hits]
