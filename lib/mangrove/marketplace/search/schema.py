"""The index's fields, and the small queries over them that the rest are built from."""

from collections.abc import Iterable

from tantivy import FieldType, Occur, Query, Schema, SchemaBuilder, SearchResult

from mangrove.marketplace.listings.models import ListingKind

EXACT_FIELDS = ("category", "subcategory", "listing_type", "seller", "verified", "instant")
"""The filters that take one value."""

_MARKS = ("kind", "id", "asset", "tag", "label_only", "unembedded")
_SCORED_FIELDS = ("text", "title")
_NUMBER_FIELDS = (
    *("price_drops", "created_at", "expires_at", "rating", "score_sum", "voices", "tiebreak"),
    *("price_usdc_units", "label_count", "seller_key", "wording_key"),
)
_INDEXED_NUMBER_FIELDS = ("slot", "owner_key")


def _schema() -> Schema:
    builder = SchemaBuilder()
    for name in (*_MARKS, *EXACT_FIELDS):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in _SCORED_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in (*_NUMBER_FIELDS, *_INDEXED_NUMBER_FIELDS):
        builder.add_unsigned_field(name, fast=True, indexed=name in _INDEXED_NUMBER_FIELDS)
    builder.add_bytes_field("listing", stored=True)
    return builder.build()


SCHEMA = _schema()


def terms_for(kind: ListingKind, terms: Iterable[str]) -> list[str]:
    """A request's words are indexed apart, so a search of listings needs no filter to skip them."""
    return list(terms) if kind == "listing" else [f"?{term}" for term in terms]


def count_of(result: SearchResult) -> int:
    # Tantivy's type stubs leave out `count`.
    return int(result.count)  # type: ignore[attr-defined]


def has(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, index_option="basic")


def scored(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, index_option="freq")


def among(field: str, numbers: Iterable[int]) -> Query:
    return Query.term_set_query(SCHEMA, field, list(numbers))


def worth(points: float, query: Query) -> Query:
    return Query.const_score_query(query, points)


def between(field: str, lowest: int | None, highest: int | None) -> Query:
    """Both ends are included. None leaves one end open."""
    return Query.range_query(SCHEMA, field, FieldType.Unsigned, lowest, highest)


def all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def any_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def without(query: Query, excluded: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, excluded)])
