"""The listings' vectors, one slot each, and the search for those nearest to a query's.

Every vector that passes the filters is compared, first by its signs alone. So filters apply
before the cut, and there is no graph to build or to repair. All of it blocks.
"""

import base64
import importlib
import os
import threading
import zlib
from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mangrove.marketplace.listings.fields import MAX_TAGS, label_key
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.meaning.models import DIMENSIONS
from mangrove.marketplace.search.filters import USDC_ALONE, Filters, exact_values
from mangrove.marketplace.search.schema import EXACT_FIELDS

VECTORS_FILE = "vectors.bin"
COLUMNS_FILE = "columns.npz"
SHORTLIST = 2_000
"""How many of the nearest by sign are then compared in full."""

_OWNER = len(EXACT_FIELDS)
_FIRST_TAG = _OWNER + 1
_SPARE_SLOTS = 16_384
Slots = NDArray[np.int64]


def _mark(value: object) -> int:
    """Two values may share a mark, so the text index checks the filters again."""
    return zlib.crc32(str(value).encode()) % 0xFFFF + 1


class Vectors:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._columns: dict[str, NDArray[Any]] = {
            "signs": np.zeros((0, DIMENSIONS // 8), np.uint8),
            "marks": np.zeros((0, _FIRST_TAG + MAX_TAGS), np.uint16),
            "price_drops": np.zeros(0, np.uint64),
            "price_usdc_units": np.zeros(0, np.uint64),
            "is_taken": np.zeros(0, np.bool_),
        }
        if (saved := folder / COLUMNS_FILE).exists():
            with np.load(saved) as columns:
                self._columns = dict(columns)
            saved.unlink()  # On Cloud Run a file is memory too.
        self._count = len(self._columns["is_taken"])
        self._free: list[int] = np.flatnonzero(~self._columns["is_taken"]).tolist()
        self._resize(self._count + _SPARE_SLOTS)

    def put(self, slot: int | None, listing: Listing, owner_key: int) -> int:
        """Takes a free slot if given none. A listing with no embedding gets a vector of zeros."""
        embedding, values = listing.current_embedding, exact_values(listing)
        raw = base64.b64decode(embedding.vector) if embedding else bytes(DIMENSIONS)
        vector = np.frombuffer(raw, np.int8)
        labels = [
            *(values[field] for field in EXACT_FIELDS),
            owner_key,
            *map(label_key, listing.tags),
        ]
        marks = [*map(_mark, labels), *[0] * (MAX_TAGS - len(listing.tags))]
        row = {
            "signs": np.packbits(vector > 0),
            "marks": marks,
            "price_drops": listing.price_drops,
            "price_usdc_units": listing.price_usdc_units or 0,
            "is_taken": True,
        }
        with self._lock:
            slot = self._new_slot() if slot is None else slot
            self._vectors[slot] = vector
            for name, value in row.items():
                self._columns[name][slot] = value
        return slot

    def is_filled(self, slot: int) -> bool:
        return bool(self._vectors[slot].any())

    def free(self, slot: int) -> None:
        with self._lock:
            if self._columns["is_taken"][slot]:
                self._vectors[slot] = self._columns["signs"][slot] = 0
                self._columns["is_taken"][slot] = False
                self._free.append(slot)

    def nearest(
        self,
        query: NDArray[np.float32],
        filters: Filters,
        without_owners: Collection[int],
        count: int,
    ) -> list[int]:
        with self._lock:
            columns = {name: column[: self._count] for name, column in self._columns.items()}
        passes = _passing(columns, filters, without_owners)
        if np.count_nonzero(passes) <= SHORTLIST:
            shortlist = np.flatnonzero(passes)
        else:
            shortlist = _nearest_by_signs(np.packbits(query > 0), columns["signs"], passes)
        cosines = self.cosines(query, shortlist)
        best = np.argsort(-cosines, kind="stable")[:count]
        return cast(list[int], shortlist[best[cosines[best] > 0]].tolist())

    def cosines(self, query: NDArray[np.float32], slots: Slots | list[int]) -> NDArray[np.float32]:
        vectors = self._vectors[slots].astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        # Not a matrix product, for which BLAS would start threads.
        return cast(
            NDArray[np.float32], np.einsum("ij,j->i", vectors, query) / np.maximum(lengths, 1)
        )

    def save(self) -> None:
        """Leaves all of it in the folder. It takes no more changes."""
        os.truncate(self._folder / VECTORS_FILE, self._count * DIMENSIONS)
        columns: dict[str, Any] = {
            name: each[: self._count] for name, each in self._columns.items()
        }
        np.savez(self._folder / COLUMNS_FILE, **columns)

    def _new_slot(self) -> int:
        if self._free:
            return self._free.pop()
        if self._count == len(self._vectors):
            self._resize(self._count + max(_SPARE_SLOTS, self._count // 4))
        self._count += 1
        return self._count - 1

    def _resize(self, capacity: int) -> None:
        for name, column in self._columns.items():
            # Marks are compared a column at a time, so they are laid out that way.
            shape = (capacity, *column.shape[1:])
            grown = np.zeros(shape, column.dtype, order="F" if name == "marks" else "C")
            grown[: len(column)] = column
            self._columns[name] = grown
        with (self._folder / VECTORS_FILE).open("a+b") as file:
            file.truncate(capacity * DIMENSIONS)
            self._vectors = np.asarray(np.memmap(file, np.int8, "r+", shape=(capacity, DIMENSIONS)))


def _passing(
    columns: dict[str, NDArray[Any]], filters: Filters, without_owners: Collection[int]
) -> NDArray[np.bool_]:
    marks, passes = columns["marks"], columns["is_taken"].copy()
    is_request = marks[:, EXACT_FIELDS.index("listing_type")] == _mark("request")
    passes &= is_request if filters.kind == "request" else ~is_request
    for field, value in filters.exact.items():
        passes &= marks[:, EXACT_FIELDS.index(field)] == _mark(value)
    for owner in without_owners:
        passes &= marks[:, _OWNER] != _mark(owner)
    if filters.tags:
        has_a_tag = np.zeros_like(passes)
        for place, tag in product(range(MAX_TAGS), filters.tags):
            has_a_tag |= marks[:, _FIRST_TAG + place] == _mark(tag)
        passes &= has_a_tag
    prices = columns[filters.price_field]
    if filters.asset != "any":
        passes &= prices == 0 if filters.asset == USDC_ALONE else prices > 0
    if filters.min_units is not None:
        passes &= prices >= filters.min_units
    if filters.max_units is not None:
        passes &= prices <= filters.max_units
    return passes


def _nearest_by_signs(
    query: NDArray[np.uint8], signs: NDArray[np.uint8], passes: NDArray[np.bool_]
) -> Slots:
    # Imported here, since the function that writes snapshots never searches.
    faiss: Any = importlib.import_module("faiss")  # Its type stubs lack the selector.
    faiss.omp_set_num_threads(1)  # It holds for this thread. More would only spin.
    wanted = faiss.IDSelectorBitmap(np.packbits(passes, bitorder="little"))
    distances, slots = np.empty(SHORTLIST, np.int32), np.empty(SHORTLIST, np.int64)
    # faiss.knn_hamming is this same call, but takes no selector.
    pointer = faiss.swig_ptr
    sizes = 1, len(signs), SHORTLIST, signs.shape[1]
    faiss.hammings_knn_mc(
        pointer(query), pointer(signs), *sizes, pointer(distances), pointer(slots), wanted
    )
    return slots
