"""The catalogue through the converters of Google's and OpenAI's own SDKs. No model is called."""

import copy

import pytest

from mangrove.catalogue import TOOLS
from mangrove.server.schemas import input_schema, listing

pytestmark = pytest.mark.slow


def test_gemini_takes_every_schema():
    from google.genai import types

    for tool in TOOLS:
        types.FunctionDeclaration(name=tool.name, parameters=input_schema(tool))


def test_openai_can_make_every_schema_strict(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    from agents.mcp import MCPServerStreamableHttp, MCPUtil

    unconnected = MCPServerStreamableHttp({"url": "http://127.0.0.1:1/mcp"})
    converted = (
        MCPUtil.to_function_tool(
            copy.deepcopy(listing(tool)), unconnected, convert_schemas_to_strict=True
        )
        for tool in TOOLS
    )
    assert [each.name for each in converted if not each.strict_json_schema] == []
