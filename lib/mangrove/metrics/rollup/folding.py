"""How an event changes the buckets. The result follows from the feed's order alone, however
the feed is cut into pages."""

import unicodedata
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TypeVar, cast

from mangrove.core.clock import DAY, HOUR
from mangrove.core.money import XRP, Amount
from mangrove.metrics.activity import KEEP_FOR
from mangrove.metrics.models import Disputed, Listed, Searched, Sold, Swapped
from mangrove.metrics.rollup.models import (
    MARKET,
    Bucket,
    CountedSearches,
    Hour,
    PairRow,
    Row,
    SalesRow,
    SalesSums,
    Series,
    Table,
    TagRow,
    digest,
)
from mangrove.store.port import Document, Key

MAX_ROWS = 200
MAX_SEARCHES_PER_AGENT_HOUR = 50

_MAX_LABEL_CHARACTERS = 100
_MAX_TAG_CHARACTERS = 50

AnyEvent = Searched | Listed | Sold | Disputed | Swapped
Folded = Bucket | Series | CountedSearches
F = TypeVar("F", Bucket, Series, CountedSearches)


def label(text: str | None, max_characters: int = _MAX_LABEL_CHARACTERS) -> str:
    """One spelling for all that search treats as the same. Normalising can lengthen text."""
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())[:max_characters]


def floor(instant: int, span_ms: int) -> int:
    return instant - instant % span_ms


def keys_of(events: Iterable[AnyEvent]) -> list[Key]:
    """Every document that folding these events can change."""
    keys: set[Key] = set()
    for event in events:
        for scope in [MARKET, *_category(event)]:
            keys.update(map(Bucket.key_of, _bucket_ids(scope, event)))
        if isinstance(event, Searched | Sold):
            keys.update(map(Series.key_of, _series_ids(event)))
        if isinstance(event, Searched):
            keys.add(CountedSearches.key_of(_searches_id(event)))
    return list(keys)


class Fold:
    def __init__(self, stored: dict[Key, Document | None]) -> None:
        """`stored` has an entry for each of `keys_of` the events to come."""
        self.changed: dict[tuple[str, str], Folded] = {}
        self._stored = stored
        self._open_tables: dict[int, tuple[Table, type[Row], dict[str, Row]]] = {}

    def add_all(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            match event:
                case Searched() if self._counts(event):
                    self._add_search(event)
                case Listed():
                    self._add_listing(event)
                case Sold():
                    self._add_sale(event)
                case Disputed():
                    self._add_dispute(event)
                case Swapped():
                    self._add_swap(event)
        for table, kind, rows in self._open_tables.values():
            table.update(kind.pack(rows.values()))

    def _counts(self, search: Searched) -> bool:
        counted = self._open(CountedSearches, _searches_id(search), search).digests
        words = sorted(set((search.query or "").casefold().split()))
        sought = digest(ascii((search.category, label(search.subcategory), words, _tags(search))))
        if sought in counted or len(counted) >= MAX_SEARCHES_PER_AGENT_HOUR:
            return False
        counted.append(sought)
        return True

    def _add_search(self, search: Searched) -> None:
        for bucket in self._buckets(search, MARKET, *_category(search)):
            bucket.totals.searches += 1
        self._add_labels(search)
        for hour in self._hours(search):
            hour.searches += 1

    def _add_listing(self, listing: Listed) -> None:
        for bucket in self._buckets(listing, MARKET, *_category(listing)):
            bucket.totals.listings += 1
        self._add_labels(listing)

    def _add_labels(self, event: Searched | Listed) -> None:
        subcategory, tags = label(event.subcategory), _tags(event)
        searches = int(isinstance(event, Searched))
        for bucket in self._buckets(event, *_category(event)):
            if subcategory:
                self._tally(bucket.subcategories, SalesRow(name=subcategory, searches=searches))
            for tag in tags:
                self._tally(bucket.tags, TagRow(name=tag))

    def _add_sale(self, sale: Sold) -> None:
        sold = SalesSums(sales=int(sale.counts != "volume"))
        sold.xrp_sales, sold.drops = sale.volume_in("XRP")
        sold.usdc_sales, sold.usdc_units = sale.volume_in("USDC")

        def row(name: str, sales: int = sold.sales) -> SalesRow:
            return SalesRow(**dict(sold) | {"name": name, "sales": sales})

        for bucket in self._buckets(sale, MARKET, *_category(sale)):
            bucket.totals.absorb(sold)
            bucket.totals.waited_ms += sold.sales * max(0, sale.occurred_at - sale.listed_at)
        for bucket in self._buckets(sale, MARKET):
            if sale.counts != "sale":
                self._tally(bucket.sellers, row(sale.seller_address, sales=1))
            for category in _category(sale):
                self._tally(bucket.categories, row(category))
        if subcategory := label(sale.subcategory):
            for bucket in self._buckets(sale, *_category(sale)):
                self._tally(bucket.subcategories, row(subcategory))
        for hour in self._hours(sale):
            _add_to_hour(hour, sold, sale.units // sale.quantity)

    def _add_dispute(self, dispute: Disputed) -> None:
        name = f"disputes_{dispute.stage}"
        for bucket in self._buckets(dispute, MARKET):
            setattr(bucket.totals, name, getattr(bucket.totals, name) + 1)

    def _add_swap(self, swap: Swapped) -> None:
        sides = (swap.sold, swap.bought)
        for bucket in self._buckets(swap, MARKET):
            bucket.totals.swaps += 1
            bucket.totals.swapped_drops += sum(side.units_of(XRP) for side in sides)
            if swap.sold.units and swap.bought.units:
                self._tally(bucket.pairs, _pair_row(swap))

    def _tally(self, table: Table, row: Row) -> None:
        """In a full table, a new name takes the place of the oldest of the lowest ranked."""
        if id(table) not in self._open_tables:
            stored = {each.name: each for each in row.unpack(table)}
            self._open_tables[id(table)] = table, type(row), stored
        _, _, rows = self._open_tables[id(table)]
        if known := rows.get(row.name):
            known.absorb(row)
            return
        if len(rows) >= MAX_ROWS:
            del rows[min(rows.values(), key=attrgetter(*row.ranked_by)).name]
        rows[row.name] = row

    def _buckets(self, event: AnyEvent, *scopes: str) -> Iterator[Bucket]:
        for scope in scopes:
            for bucket_id in _bucket_ids(scope, event):
                yield self._open(Bucket, bucket_id, event)

    def _hours(self, event: Searched | Sold) -> Iterator[Hour]:
        starts_at = floor(event.occurred_at, HOUR)
        for series_id in _series_ids(event):
            hours = self._open(Series, series_id, event).hours
            hour = next((each for each in reversed(hours) if each.starts_at == starts_at), None)
            if hour is None:
                hours.append(hour := Hour(starts_at=starts_at))
            yield hour

    def _open(self, kind: type[F], record_id: str, event: AnyEvent) -> F:
        place = (kind.collection, record_id)
        if place not in self.changed:
            document = self._stored[kind.key_of(record_id)]
            purge_at = floor(event.occurred_at, DAY) + KEEP_FOR
            self.changed[place] = (
                kind.from_document(document) if document else kind(id=record_id, purge_at=purge_at)
            )
        return cast(F, self.changed[place])


def _category(event: AnyEvent) -> list[str]:
    return [] if isinstance(event, Swapped | Disputed) or not event.category else [event.category]


def _bucket_ids(scope: str, event: AnyEvent) -> list[str]:
    return [Bucket.id_of(scope, span, floor(event.occurred_at, span)) for span in (HOUR, DAY)]


def _series_ids(event: Searched | Sold) -> list[str]:
    if not event.category:
        return []
    day_at = floor(event.occurred_at, DAY)
    ids = [Series.id_of(event.category, None, day_at)]
    if isinstance(event, Sold) and (subcategory := label(event.subcategory)):
        ids.append(Series.id_of(event.category, subcategory, day_at))
    return ids


def _searches_id(search: Searched) -> str:
    return f"{search.agent_id}:{floor(search.occurred_at, HOUR)}"


def _tags(event: Searched | Listed) -> list[str]:
    return sorted({label(tag, _MAX_TAG_CHARACTERS) for tag in event.tags})


def _quotes_later(side: Amount) -> tuple[bool, bool, str]:
    """A pair is priced in dollars if it has them, and otherwise in XRP."""
    return "USD" in side.asset.symbol, side.asset.id == XRP.id, side.asset.id


def _pair_row(swap: Swapped) -> PairRow:
    """Both directions of a trade make one pair."""
    base, quote = sorted((swap.sold, swap.bought), key=_quotes_later)
    price = (quote.units * 10**base.asset.decimals) / (base.units * 10**quote.asset.decimals)
    return PairRow(
        name=f"{base.asset.chain} {base.asset.id} {quote.asset.id}",
        chain=base.asset.chain,
        base_id=base.asset.id,
        base_symbol=base.asset.symbol[:_MAX_TAG_CHARACTERS],
        base_decimals=base.asset.decimals,
        base_units=base.units,
        quote_id=quote.asset.id,
        quote_symbol=quote.asset.symbol[:_MAX_TAG_CHARACTERS],
        quote_decimals=quote.asset.decimals,
        quote_units=quote.units,
        first_at=swap.occurred_at,
        first_price=price,
        last_at=swap.occurred_at,
        last_price=price,
    )


def _add_to_hour(hour: Hour, sold: SalesSums, each: int) -> None:
    """`each` is the price of one unit."""
    hour.absorb(sold)
    if sold.xrp_sales:
        hour.min_drops = min(each, hour.min_drops or each)
        hour.max_drops = max(each, hour.max_drops or each)
    if sold.usdc_sales:
        hour.min_usdc_units = min(each, hour.min_usdc_units or each)
        hour.max_usdc_units = max(each, hour.max_usdc_units or each)
