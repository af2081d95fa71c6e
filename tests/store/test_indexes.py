from pathlib import Path

import mangrove.admin.reconcile.service
import mangrove.bootstrap
import mangrove.server.oauth.models  # noqa: F401
from mangrove.admin.migration import record_kinds
from mangrove.store.indexes import index_file, render
from mangrove.store.port import Query


def test_the_committed_file_matches_the_declared_queries():
    committed = (Path(__file__).parents[2] / "firestore.indexes.json").read_text()
    assert committed == render(), "run: python -m mangrove.store.indexes > firestore.indexes.json"


def test_a_query_on_several_fields_gets_one_composite_index_with_its_order_last():
    where = (("at", ">="), ("tags", "array_contains_any"), ("owner", "in"))
    twins = [Query(name, "things", where, "at", descending=True) for name in "ab"]
    (index,) = index_file(twins, [])["indexes"]
    assert index["fields"] == [
        {"fieldPath": "tags", "arrayConfig": "CONTAINS"},
        {"fieldPath": "owner", "order": "ASCENDING"},
        {"fieldPath": "at", "order": "DESCENDING"},
    ]


def test_only_queried_fields_stay_indexed_and_purge_at_is_a_ttl():
    generated = index_file([Query("due", "things", (("at", "<="),), "at")], ["things"], [])
    ascending = {"order": "ASCENDING", "queryScope": "COLLECTION"}
    assert generated["indexes"] == []
    assert generated["fieldOverrides"] == [
        {"collectionGroup": "things", "fieldPath": "*", "indexes": []},
        {"collectionGroup": "things", "fieldPath": "at", "indexes": [ascending]},
        {"collectionGroup": "things", "fieldPath": "purge_at", "indexes": [], "ttl": True},
    ]


def test_no_collection_keeps_an_index_on_every_field():
    overrides = index_file()["fieldOverrides"]
    exempt = {each["collectionGroup"] for each in overrides if each["fieldPath"] == "*"}
    assert exempt == {kind.collection for kind in record_kinds()}
