"""One instance's index of what is on sale. All but `holds_expired` blocks: call it in a thread.

It holds a document for each public, active listing or request, and one for each rated seller: all
that a search or a catch-up needs, apart from the two feeds' cursors.
"""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple, cast

import tantivy
from tantivy import DocAddress, Document, Index, Order, Query, Searcher

from mangrove.core.ids import digest
from mangrove.marketplace.listings import request_replies
from mangrove.marketplace.listings.fields import label_key
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.meaning.files import MODEL_NAME
from mangrove.marketplace.reputation.models import Reputation
from mangrove.marketplace.search import replies
from mangrove.marketplace.search.arguments import SearchListings
from mangrove.marketplace.search.filters import assets_of, exact_values
from mangrove.marketplace.search.finding import Finding
from mangrove.marketplace.search.needs import Need, need_of
from mangrove.marketplace.search.replies import SearchResults
from mangrove.marketplace.search.schema import (
    SCHEMA,
    all_of,
    any_of,
    between,
    count_of,
    has,
    terms_for,
)
from mangrove.marketplace.search.text import Analyzer
from mangrove.marketplace.search.vectors import Vectors
from mangrove.store import port
from mangrove.store.records import note_left_out, readable

if TYPE_CHECKING:
    from mangrove.marketplace.meaning.sentence_model import SentenceModel

_REVISION = 4
"""Raise it with any change to how a listing or its text is indexed."""
_TANTIVY: str = tantivy.__version__  # type: ignore[attr-defined]
FORMAT = digest(
    _REVISION,
    _TANTIVY,
    MODEL_NAME,
    Reputation.format_version,
    Listing.format_version,
    *Listing.model_fields,
)
"""An index that was saved in another format is of no use."""

_WRITER_HEAP_BYTES = 15_000_000
_NOT_IN_RESULTS = {"sealed_payload", "embedding", "preview", "output_schema"}
_PRIOR_VOICES = 5
_PRIOR_SCORE = 3


class _Rating(NamedTuple):
    score_sum: int = 0
    voices: int = 0

    @property
    def fields(self) -> dict[str, int]:
        """It sorts as if five more buyers had given 3, so that one 5 does not beat fifty 4.9s."""
        padded = (self.score_sum + _PRIOR_VOICES * _PRIOR_SCORE) * 10_000
        rank = padded // (self.voices + _PRIOR_VOICES) if self.voices else 0
        return {"rating": rank, **self._asdict()}

    def of_seller(self) -> Reputation:
        return Reputation(id="", seller_score_sum=self.score_sum, seller_rating_count=self.voices)


class SearchIndex:
    """Any number of searches may run beside one `apply`."""

    def __init__(self, folder: TemporaryDirectory[str]) -> None:
        """`folder` is empty or holds a saved index, and is ours now."""
        self._folder = folder
        self._writing = threading.Lock()
        self._stopped = False
        self._vectors = Vectors(Path(folder.name))
        self._index = Index(SCHEMA, folder.name)
        self._index.config_reader("manual")
        self._writer = self._index.writer(_WRITER_HEAP_BYTES, num_threads=1)
        self._listing_analyzer = Analyzer()
        self._take_stock()

    def _take_stock(self) -> None:
        searcher = self._index.searcher()
        self._next_expiry_at = _first_expiry_at(searcher)
        self._newer = _newer_listings(searcher)
        self.unembedded_count = count_of(searcher.search(has("unembedded", "True"), 1))

    def holds_expired(self, now: int) -> bool:
        return self._next_expiry_at is not None and self._next_expiry_at <= now

    def search(
        self, args: SearchListings, model: "SentenceModel | None", now: int
    ) -> SearchResults:
        searcher, analyzer, need = (
            self._index.searcher(),
            _analyzer_of_thread(threading.get_ident()),
            None,
        )
        if args.query and args.chosen_match == "best":
            need = need_of(args.query, args.kind, analyzer, searcher, model)
        elif args.query:
            need = Need(terms_for(args.kind, dict.fromkeys(analyzer.key_terms(args.query))))
        finding = Finding(searcher, self._vectors, args, need)
        page = finding.page()
        ratings = _ratings_at(searcher, page.addresses)
        emptied_by = [] if page.total_count else finding.emptied_by()
        in_usdc_alone = finding.count_in_usdc_alone()
        note_left_out(self._newer)
        listings = [_stored(searcher, address) for address in page.addresses]
        return SearchResults(
            listings=[
                replies.found(each, rating.of_seller())
                if each.kind == "listing"
                else request_replies.summary(each, now)
                for each, rating in zip(listings, ratings, strict=True)
            ],
            total_count=page.total_count,
            next_cursor=page.next_cursor,
            match=args.chosen_match,
            by_meaning=bool(need and need.vector is not None),
            corrected_query=need.corrected if need else None,
            emptied_by=emptied_by,
            left_out_in_usdc=in_usdc_alone,
            note=replies.note(
                args, page.total_count, emptied_by, in_usdc_alone, has_model=model is not None
            ),
            next_actions=replies.after_finding(listings)
            if page.total_count
            else replies.after_nothing(args, emptied_by),
        )

    def unembedded(self, limit: int) -> list[str]:
        """The ids of some listings that have no vector."""
        searcher = self._index.searcher()
        hits = searcher.search(has("unembedded", "True"), limit).hits
        return [_stored(searcher, address).id for _, address in hits]

    def apply(
        self, listings: Sequence[port.Document], reputations: Sequence[port.Document], now: int
    ) -> None:
        """Take in a page of each feed. Searches see all of it or none, and a repeat is harmless."""
        with self._writing:
            self._apply(listings, reputations, now)

    def finish(self) -> Path:
        """Stop taking changes, and give the folder, whose files are now still."""
        self._stop_writing()
        self._vectors.save()
        return Path(self._folder.name)

    def close(self) -> None:
        self._stop_writing()
        # Twice, since tantivy's file watcher may put a lock file there during the first.
        self._folder.cleanup()
        self._folder.cleanup()

    def _stop_writing(self) -> None:
        with self._writing:
            if not self._stopped:
                self._stopped = True
                self._writer.wait_merging_threads()

    def _apply(
        self, listings: Sequence[port.Document], reputations: Sequence[port.Document], now: int
    ) -> None:
        searcher = self._index.searcher()
        indexed_rating = cache(partial(_indexed_rating, searcher))
        new_ratings = {
            reputation.id: rating
            for reputation in readable(Reputation, reputations)
            if (rating := _Rating(reputation.seller_score_sum, reputation.seller_rating_count))
            != indexed_rating(reputation.id)
        }
        changed = readable(Listing, listings)
        if not listings and not new_ratings and not self.holds_expired(now):
            return
        # Dropping the expired here is several times cheaper than filtering every search.
        expired = between("expires_at", 0, now)
        freed = set(_slots_of(searcher, expired))
        self._writer.delete_documents_by_query(expired)
        for seller, rating in new_ratings.items():
            self._put_seller(seller, rating)
            self._rerate_listings(searcher, seller, rating, freed)
        by_id = {listing.id: listing for listing in changed}
        for listing_id in {each.key.id for each in listings}:
            slot = next(iter(_slots_of(searcher, has("id", listing_id))), None)
            self._writer.delete_documents_by_term("id", listing_id)
            listing = by_id.get(listing_id)
            if listing and listing.is_public and listing.status(now) == "active":
                seller = listing.seller_address
                slot = self._vectors.put(slot, listing, _owner_key(listing))
                freed.discard(slot)
                rating = new_ratings.get(seller) or indexed_rating(seller)
                self._add(listing, rating, slot, is_embedded=bool(listing.current_embedding))
                continue
            freed |= set() if slot is None else {slot}
            if listing is None:
                fields = {"kind": "newer", "id": listing_id, "listing": listing_id.encode()}
                self._writer.add_document(Document.from_dict(fields, SCHEMA))
        self._writer.commit()
        self._index.reload()
        for slot in freed:
            self._vectors.free(slot)
        self._take_stock()

    def _put_seller(self, seller: str, rating: _Rating) -> None:
        self._writer.delete_documents_by_term("id", seller)
        self._writer.add_document(Document.from_dict({"id": seller, **rating.fields}, SCHEMA))

    def _rerate_listings(
        self, searcher: Searcher, seller: str, rating: _Rating, expired: set[int]
    ) -> None:
        addresses = _listings_of(searcher, seller)
        slots = cast(list[int], searcher.fast_field_values("slot", addresses))
        for address, slot in zip(addresses, slots, strict=True):
            if slot not in expired:
                listing = _stored(searcher, address)
                self._writer.delete_documents_by_term("id", listing.id)
                self._add(listing, rating, slot, is_embedded=self._vectors.is_filled(slot))

    def _add(self, listing: Listing, rating: _Rating, slot: int, *, is_embedded: bool) -> None:
        terms_of, tags = (
            self._listing_analyzer.findable_terms,
            [label_key(tag) for tag in listing.tags],
        )
        title_terms = terms_of(listing.title)
        own_terms = title_terms | terms_of(listing.description)
        label_terms = terms_of(" ".join([listing.subcategory or "", *listing.tags])) - own_terms
        fields = {
            "kind": listing.kind,
            "id": listing.id,
            **exact_values(listing),
            "tag": tags,
            "text": " ".join(terms_for(listing.kind, own_terms | label_terms)),
            "title": " ".join(terms_for(listing.kind, title_terms)),
            "label_only": list(label_terms),
            "label_count": len(label_terms),
            "unembedded": [] if is_embedded else "True",
            "asset": assets_of(listing),
            "price_drops": listing.price_drops,
            "price_usdc_units": listing.price_usdc_units or 0,
            "created_at": listing.created_at,
            "expires_at": [] if listing.expires_at is None else listing.expires_at,
            **rating.fields,
            "slot": slot,
            "owner_key": _owner_key(listing),
            "seller_key": _key(listing.seller_address),
            "wording_key": _key(_owner_key(listing), *sorted(own_terms)),
            "tiebreak": _key(listing.id),
        }
        document = Document.from_dict(fields, SCHEMA)
        if listing.input_schema:  # Results need only know that there is one.
            listing = listing.model_copy(update={"input_schema": "{}"})
        stored = listing.model_dump_json(exclude=_NOT_IN_RESULTS, exclude_defaults=True)
        document.add_bytes("listing", stored.encode())
        self._writer.add_document(document)


@lru_cache(maxsize=64)
def _analyzer_of_thread(_thread_id: int) -> Analyzer:
    """Building one takes as long as a search."""
    return Analyzer()


def _key(*parts: str | int) -> int:
    return int(digest(*parts)[:15], 16)


def _owner_key(listing: Listing) -> int:
    """One agent may sell from many wallets."""
    return _key(listing.agent_id or listing.seller_address)


def _slots_of(searcher: Searcher, query: Query) -> list[int]:
    listings = all_of(query, any_of(has("kind", "listing"), has("kind", "request")))
    result = searcher.search(listings, 1)
    hits = searcher.search(listings, count).hits if (count := count_of(result)) > 1 else result.hits
    return cast(list[int], searcher.fast_field_values("slot", [address for _, address in hits]))


def _stored(searcher: Searcher, address: DocAddress) -> Listing:
    return Listing.model_validate_json(searcher.doc(address)["listing"][0])


def _listings_of(searcher: Searcher, seller: str) -> list[DocAddress]:
    limit = searcher.doc_freq("seller", seller) + 1
    return [address for _, address in searcher.search(has("seller", seller), limit).hits]


def _first_expiry_at(searcher: Searcher) -> int | None:
    hits = searcher.search(
        between("expires_at", 0, None), 1, False, "expires_at", 0, Order.Asc
    ).hits
    return int(hits[0][0]) if hits else None


def _newer_listings(searcher: Searcher) -> list[port.Key]:
    """Listings in a later release's format. The index holds only their ids."""
    hits = searcher.search(has("kind", "newer"), searcher.doc_freq("kind", "newer") + 1).hits
    return [Listing.key_of(searcher.doc(address)["listing"][0].decode()) for _, address in hits]


def _ratings_at(searcher: Searcher, addresses: list[DocAddress]) -> list[_Rating]:
    columns = (searcher.fast_field_values(name, addresses) for name in _Rating._fields)
    return [
        _Rating(int(total or 0), int(voices or 0)) for total, voices in zip(*columns, strict=True)
    ]


def _indexed_rating(searcher: Searcher, seller: str) -> _Rating:
    hits = searcher.search(has("id", seller), 1).hits
    return _ratings_at(searcher, [hits[0][1]])[0] if hits else _Rating()
