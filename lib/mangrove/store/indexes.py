"""Firestore's indexes, from the declared queries. Run it to print `firestore.indexes.json`."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from mangrove.store.limits import WRITE_ID
from mangrove.store.port import COMMITTED_AT, PURGE_AT, Query
from mangrove.store.queries import DECLARED, EXPIRING_COLLECTIONS, UNQUERIED_COLLECTIONS
from mangrove.store.selection import RANGE_OPERATORS

Json = dict[str, Any]


def index_file(
    queries: Sequence[Query] = DECLARED,
    expiring: Sequence[str] = EXPIRING_COLLECTIONS,
    unqueried: Sequence[str] = UNQUERIED_COLLECTIONS,
) -> Json:
    """Each query gets its index, and nothing else in these collections is indexed.

    Firestore indexes every field by default, which costs storage and holds a collection with
    a rising field, such as a timestamp, to 500 writes a second.
    """
    composites: list[Json] = []
    overrides: dict[tuple[str, str], Json] = {}

    def override(collection: str, field: str) -> Json:
        blank = {"collectionGroup": collection, "fieldPath": field, "indexes": []}
        return overrides.setdefault((collection, field), blank)

    for collection in {*(query.collection for query in queries), *expiring, *unqueried}:
        override(collection, "*")
    for collection in expiring:
        override(collection, PURGE_AT)["ttl"] = True
    for query in queries:
        fields = _indexed_fields(query)
        if len(fields) > 1:
            index = {"collectionGroup": query.collection, "queryScope": "COLLECTION"}
            _add(composites, {**index, "fields": fields})
        elif fields:
            single = override(query.collection, fields[0].pop("fieldPath"))
            _add(single["indexes"], {**fields[0], "queryScope": "COLLECTION"})
        if query.order_by == COMMITTED_AT and not query.where:
            # For the sum that spares a feed's follower from reading its recent rows again.
            summed = [
                {"fieldPath": each, "order": "ASCENDING"} for each in (COMMITTED_AT, WRITE_ID)
            ]
            _add(
                composites,
                {"collectionGroup": query.collection, "queryScope": "COLLECTION", "fields": summed},
            )
    return {
        "indexes": sorted(composites, key=json.dumps),
        "fieldOverrides": [overrides[place] for place in sorted(overrides)],
    }


def render() -> str:
    return json.dumps(index_file(), indent=2) + "\n"


def _indexed_fields(query: Query) -> list[dict[str, str]]:
    fields = [
        {"fieldPath": field, "arrayConfig": "CONTAINS"}
        if operator == "array_contains_any"
        else {"fieldPath": field, "order": "ASCENDING"}
        for field, operator in query.where
        if operator not in RANGE_OPERATORS
    ]
    if query.order_by:
        order = "DESCENDING" if query.descending else "ASCENDING"
        fields.append({"fieldPath": query.order_by, "order": order})
    return fields


def _add(indexes: list[Json], index: Json) -> None:
    if index not in indexes:
        indexes.append(index)


if __name__ == "__main__":
    sys.stdout.write(render())
