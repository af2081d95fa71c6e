"""A change to a stored record shows in its snapshot, so that its format gets a thought."""

import json
import os
from pathlib import Path

import pytest

import mangrove.admin.reconcile.service
import mangrove.bootstrap
import mangrove.server.oauth.models  # noqa: F401
from mangrove.admin.migration import record_kinds

SNAPSHOTS = Path(__file__).with_name("schemas")
KINDS = {
    ".".join([kind.collection, *filter(None, [getattr(kind, "ID", None)])]): kind
    for kind in record_kinds()
}


def without_prose(schema):
    if isinstance(schema, dict):
        return {
            name: without_prose(value)
            for name, value in schema.items()
            if not (name in ("title", "description") and isinstance(value, str))
        }
    return list(map(without_prose, schema)) if isinstance(schema, list) else schema


@pytest.mark.parametrize("name", sorted(KINDS))
def test_a_records_schema_is_the_committed_one(name):
    kind, path = KINDS[name], SNAPSHOTS / f"{name}.json"
    schema = without_prose(kind.model_json_schema(mode="serialization"))
    # A line for each field, so that a change is a line of the diff.
    parts = {"": schema, **schema.pop("$defs", {})}
    fields = {
        f"{part}.{field}".lstrip("."): shape | {"required": field in model.get("required", ())}
        for part, model in parts.items()
        for field, shape in model["properties"].items()
    }
    lines = [f"  {json.dumps(n)}: {json.dumps(shape)}" for n, shape in fields.items()]
    text = "{\n" + ",\n".join([f'  "format": {kind.format_version}', *lines]) + "\n}\n"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert path.read_text() == text, "Would the last release misread it? Then `make generated`."
    assert all(model["additionalProperties"] for model in parts.values()), "A part drops fields."


def test_no_record_has_gone():
    assert sorted(path.stem for path in SNAPSHOTS.iterdir()) == sorted(KINDS)
