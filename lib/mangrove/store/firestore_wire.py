"""The port's documents, writes and queries as Firestore's protocol messages.

Messages are built as dictionaries and read as plain protobuf: the client's wrappers are slow.
"""

import secrets
from collections.abc import Mapping
from typing import Any

from mangrove.store.limits import WRITE_ID
from mangrove.store.port import (
    COMMITTED_AT,
    PURGE_AT,
    Check,
    Delete,
    Document,
    Expect,
    Increment,
    Key,
    Precondition,
    Put,
    Scalar,
    Write,
)
from mangrove.store.selection import Filter, Selection

Message = dict[str, Any]

_OPERATORS = {
    "==": "EQUAL",
    "<=": "LESS_THAN_OR_EQUAL",
    ">=": "GREATER_THAN_OR_EQUAL",
    "in": "IN",
    "array_contains_any": "ARRAY_CONTAINS_ANY",
}
_SURELY_COPIED_MICROSECONDS = 60_000_000  # No commit lands this long after its stamp.
_STAMP = {"field_path": COMMITTED_AT, "set_to_server_value": "REQUEST_TIME"}


def name_of(root: str, key: Key) -> str:
    return f"{root}/{key.collection}/{key.id}"


def timestamp(microseconds: int) -> Message:
    seconds, rest = divmod(microseconds, 1_000_000)
    return {"seconds": seconds, "nanos": rest * 1_000}


def key_of(stored: Any) -> Key:
    return Key(*stored.name.rsplit("/", 2)[1:])


def document_of(stored: Any) -> Document:
    data = {
        name: _decode(value)
        for name, value in stored.fields.items()
        if name not in (COMMITTED_AT, WRITE_ID)
    }
    version = str(stored.update_time.ToMicroseconds())
    return Document(key_of(stored), data, version, commit_time_of(stored))


def commit_time_of(stored: Any) -> int:
    """A restore may give a document a new update time. Its stamp then keeps its place in a feed."""
    updated_at: int = stored.update_time.ToMicroseconds()
    if COMMITTED_AT not in stored.fields:
        return updated_at
    stamp: int = stored.fields[COMMITTED_AT].timestamp_value.ToMicroseconds()
    return stamp if updated_at > stamp + _SURELY_COPIED_MICROSECONDS else updated_at


def write_message(root: str, write: Write) -> Message:
    name = name_of(root, write.key)
    message: Message
    match write:
        case Put():
            message = {"update": _update(name, write.data), "update_transforms": [_STAMP]}
        case Increment():
            additions = [
                {"field_path": _path(field), "increment": _encode(amount)}
                for field, amount in write.amounts.items()
            ]
            message = {
                "update": _update(name, write.fields),
                "update_mask": {"field_paths": [_path(each) for each in (*write.fields, WRITE_ID)]},
                "update_transforms": [*additions, _STAMP],
            }
        # Firestore has no write that only checks. Deleting what must be absent changes nothing,
        # and nor does updating no field of what must exist.
        case Delete() | Check(expect=Expect.ABSENT):
            message = {"delete": name}
        case Check():
            message = {"update": {"name": name}, "update_mask": {"field_paths": []}}
    return message | _precondition(write.expect)


def query_message(selection: Selection) -> Message:
    """The selection's filters and order, without its cursor and limit."""
    query = selection.query
    direction = "DESCENDING" if query.descending else "ASCENDING"
    message: Message = {
        "from_": [{"collection_id": query.collection}],
        "order_by": [
            {"field": {"field_path": field}, "direction": direction}
            for field in (query.order_by, "__name__")
            if field
        ],
    }
    if selection.filters:
        filters = [_filter(each) for each in selection.filters]
        message["where"] = {"composite_filter": {"op": "AND", "filters": filters}}
    return message


def sum_of_write_ids_message(collection: str, first_stamp: int, last_stamp: int) -> Message:
    bounds = (Filter(COMMITTED_AT, ">=", (first_stamp,)), Filter(COMMITTED_AT, "<=", (last_stamp,)))
    where = {"composite_filter": {"op": "AND", "filters": list(map(_filter, bounds))}}
    return {
        "structured_query": {"from_": [{"collection_id": collection}], "where": where},
        "aggregations": [{"alias": "total", "sum": {"field": {"field_path": WRITE_ID}}}],
    }


def scan_message(collection: str, limit: int) -> Message:
    return {
        "from_": [{"collection_id": collection}],
        "order_by": [{"field": {"field_path": "__name__"}, "direction": "ASCENDING"}],
        "limit": {"value": limit},
    }


def start_after(root: str, selection: Selection, value: Scalar, document_id: str) -> Message:
    query = selection.query
    values = [_encode_field(query.order_by, value)] if query.order_by else []
    name = name_of(root, Key(query.collection, document_id))
    return {"values": [*values, {"reference_value": name}], "before": False}


def _update(name: str, data: Mapping[str, Any]) -> Message:
    fields = {field: _encode_field(field, value) for field, value in data.items()}
    # Firestore keeps the version when a write changes nothing, so each one changes this.
    # It is a number, so that a feed can tell by a sum whether any of many rows has changed.
    fields[WRITE_ID] = {"integer_value": 1 + secrets.randbits(40)}
    return {"name": name, "fields": fields}


def _precondition(expect: Precondition) -> Message:
    if isinstance(expect, str):
        return {"current_document": {"update_time": timestamp(int(expect))}}
    if expect is Expect.ANYTHING:
        return {}
    return {"current_document": {"exists": expect is Expect.EXISTS}}


def _filter(given: Filter) -> Message:
    field = {"field_path": given.field}
    if given.values == (None,):
        return {"unary_filter": {"field": field, "op": "IS_NULL"}}
    values = [_encode_field(given.field, each) for each in given.values]
    takes_list = given.operator in ("in", "array_contains_any")
    value = {"array_value": {"values": values}} if takes_list else values[0]
    return {"field_filter": {"field": field, "op": _OPERATORS[given.operator], "value": value}}


def _path(field: str) -> str:
    """Quoted, so that a dot in a name does not reach into a map."""
    return "`" + field.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _encode_field(field: str, value: object) -> Message:
    if field == COMMITTED_AT and isinstance(value, int):
        return {"timestamp_value": timestamp(value)}
    if field == PURGE_AT and isinstance(value, int):
        return {"timestamp_value": timestamp(value * 1_000)}
    return _encode(value)


def _encode(value: object) -> Message:
    match value:
        case str():
            return {"string_value": value}
        case bool():
            return {"boolean_value": value}
        case int():
            return {"integer_value": value}
        case float():
            return {"double_value": value}
        case list():
            return {"array_value": {"values": [_encode(item) for item in value]}}
        case dict():
            return {"map_value": {"fields": {name: _encode(item) for name, item in value.items()}}}
    return {"null_value": 0}


def _decode(value: Any) -> Any:
    match kind := value.WhichOneof("value_type"):
        case "null_value":
            return None
        case "timestamp_value":
            return value.timestamp_value.ToMilliseconds()
        case "array_value":
            return [_decode(item) for item in value.array_value.values]
        case "map_value":
            return {name: _decode(item) for name, item in value.map_value.fields.items()}
    return getattr(value, kind)
