"""Cursors: a place in a query's order, as text that an agent can hand back."""

import base64
import zlib
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from mangrove.core.errors import MangroveError
from mangrove.store.limits import INTEGERS, TIMESTAMPS_MS, is_storable
from mangrove.store.port import COMMITTED_AT, Document, Key, Query, Scalar

_MAX_CURSOR_CHARACTERS = 8_192
_CHECKSUM_BYTES = 4
_BODY: TypeAdapter[tuple[Scalar, str]] = TypeAdapter(tuple[Scalar, str])


class Place(NamedTuple):
    value: Scalar
    """Of the query's `order_by` field."""
    id: str


def cursor_after(query: Query, document: Document) -> str:
    value: Scalar
    if query.order_by == COMMITTED_AT:
        value = document.committed_at
    else:
        value = document.data[query.order_by] if query.order_by else None
    return cursor_at(query, Place(value, document.key.id))


def cursor_at(query: Query, place: Place) -> str:
    body = to_json(list(place))
    return base64.urlsafe_b64encode(_checksum(query, body) + body).decode().rstrip("=")


def place_of(query: Query, cursor: str) -> Place:
    try:
        return _decode(query, cursor.strip())
    except ValueError:
        raise MangroveError(
            "INVALID_CURSOR",
            "The cursor is not one that this list gave.",
            "Pass the cursor of the previous reply unchanged, or leave it out to start again.",
        ) from None


def _decode(query: Query, cursor: str) -> Place:
    if len(cursor) > _MAX_CURSOR_CHARACTERS:
        raise ValueError("too long")
    raw = base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True)
    checksum, body = raw[:_CHECKSUM_BYTES], raw[_CHECKSUM_BYTES:]
    if checksum != _checksum(query, body):
        raise ValueError("mistyped, or of another query")
    # The checksum is no signature: a caller can make up any place, so it is checked as input.
    value, document_id = _BODY.validate_json(body, strict=True)
    if query.order_by == COMMITTED_AT:
        possible = type(value) is int and value // 1_000 in TIMESTAMPS_MS
    else:
        possible = not isinstance(value, int) or value in INTEGERS
    if not possible or not is_storable(Key(query.collection, document_id)):
        raise ValueError("no document can be there")
    return Place(value, document_id)


def _checksum(query: Query, body: bytes) -> bytes:
    return zlib.crc32(query.name.encode() + body).to_bytes(_CHECKSUM_BYTES)
