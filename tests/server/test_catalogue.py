"""Rules over every tool. `UPDATE_SNAPSHOTS=1` rewrites the snapshots and the tool reference."""

import json
import os
import re
from pathlib import Path

import jsonschema
import pytest

from mangrove.catalogue import TOOLS
from mangrove.server.reference.outline import GENERAL_ERRORS
from mangrove.server.reference.pages import render
from mangrove.server.reference.specification import snapshot, snapshot_path
from mangrove.server.schemas import input_schema, listing
from mangrove.server.validation import Validator, marks
from mangrove.toolkit.arguments import FailsAs
from mangrove.toolkit.declaration import Effect, Tier, Toolset

SNAPSHOTS = Path(__file__).parent / "snapshots"
CHECKOUT = Path(__file__).parents[2]
NOT_PORTABLE = {"$ref", "$defs", "anyOf", "oneOf", "allOf", "additionalProperties", "title"}

every_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)


def assert_committed(path, text):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == text, "if intended, run with UPDATE_SNAPSHOTS=1"


def schemas_within(schema):
    yield schema
    for each in schema.get("properties", {}).values():
        yield from schemas_within(each)
    if "items" in schema:
        yield from schemas_within(schema["items"])


def test_only_the_listed_tools_take_a_payment():
    assert {tool.name for tool in TOOLS if tool.tier is Tier.X402} == {
        "marketplace_buy",
        "marketplace_pay_fees",
        "metrics_buy_credits",
    }


def test_only_the_listed_tools_are_free():
    assert {tool.name for tool in TOOLS if tool.tier is Tier.FREE} == {
        "agent_register",
        "platform_solvency",
    }


@every_tool
def test_a_tool_and_its_arguments_are_described(tool):
    assert re.fullmatch(r"[a-z]+(_[a-z]+)+", tool.name)
    assert 20 <= len(tool.description) <= 1_024
    properties = input_schema(tool)["properties"]
    assert [name for name, each in properties.items() if not each.get("description")] == []


@every_tool
def test_an_input_schema_is_portable(tool):
    jsonschema.Draft202012Validator.check_schema(input_schema(tool))
    for schema in schemas_within(input_schema(tool)):
        assert not NOT_PORTABLE & schema.keys()
        assert isinstance(schema["type"], str)
        assert schema.get("default", "") is not None


@every_tool
def test_the_pipelines_arguments_come_last_and_are_optional(tool):
    expected = ["idempotency_key"] if tool.effect in (Effect.CHANGES, Effect.COMMITS) else []
    expected += ["api_key"] if tool.name != "agent_register" else []
    schema = input_schema(tool)
    assert list(schema["properties"])[len(tool.arguments.model_fields) :] == expected
    assert not {"idempotency_key", "api_key"} & set(schema.get("required", ()))


@every_tool
def test_a_credential_is_declared_as_one(tool):
    named = {name for name in tool.arguments.model_fields if name.endswith(("seed", "_api_key"))}
    assert named <= Validator(tool).credentials


@every_tool
def test_a_tool_that_can_move_money_is_not_annotated_as_harmless(tool):
    hints = listing(tool).annotations
    assert hints.read_only_hint == (tool.effect is Effect.READS)
    assert hints.destructive_hint == (tool.effect is Effect.COMMITS)


@every_tool
def test_a_code_that_an_argument_fails_as_is_documented(tool):
    fields = tool.arguments.model_fields.values()
    codes = {mark.code for field in fields for mark in marks(field) if isinstance(mark, FailsAs)}
    assert codes <= {*GENERAL_ERRORS, *tool.errors}


@every_tool
def test_a_tools_interface_is_the_committed_one(tool):
    assert_committed(CHECKOUT / snapshot_path(tool), snapshot(tool))


def test_no_tool_has_gone_or_is_there_twice():
    assert sorted(path.stem for path in SNAPSHOTS.iterdir()) == sorted(tool.name for tool in TOOLS)


def test_the_reference_pages_are_current():
    for path, text in render(TOOLS).items():
        assert_committed(CHECKOUT / path, text)


def test_what_a_model_reads_of_a_tool_averages_under_900_characters():
    sizes = [
        len(json.dumps({"name": each.name, "description": each.description, "inputSchema": schema}))
        for each, schema in zip(TOOLS, map(input_schema, TOOLS), strict=True)
    ]
    assert sum(sizes) / len(sizes) < 900


@pytest.mark.parametrize("toolset", Toolset)
def test_a_toolset_with_the_agent_tools_has_at_most_30(toolset):
    assert any(tool.toolset is toolset for tool in TOOLS)
    assert sum(tool.toolset in (toolset, Toolset.AGENT) for tool in TOOLS) <= 30
