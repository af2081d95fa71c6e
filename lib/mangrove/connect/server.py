"""The MCP server that a desktop client talks to."""

import json
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from mangrove.connect.bridge import Bridge
from mangrove.connect.facade import PREFACE
from mangrove.connect.upstream import Json
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.server import probes

T = TypeVar("T")
_Context = ServerRequestContext[Any]

_log = logging.getLogger(__name__)

_UNEXPECTED = MangroveError(
    "SDK_ERROR",
    "`mangrove connect` failed unexpectedly, and the call may or may not have taken effect.",
    "Repeat the call exactly, which spends nothing twice. If it fails again, tell your user.",
)


async def serve_stdio(bridge: Bridge) -> None:
    server = await new_server(bridge)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


async def new_server(bridge: Bridge) -> Server[Any]:
    upstream = bridge.upstream
    hello = await upstream.initialize()

    async def list_tools(_: _Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": await _or_fail(bridge.list_tools())})

    async def call_tool(_: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await _answer(bridge, params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(reply, ensure_ascii=False))],
            structured_content=reply,
            is_error=bool(reply.get("error")),
        )

    async def list_prompts(_: _Context, params: object) -> types.ListPromptsResult:
        if "prompts" not in hello.get("capabilities", {}):
            return types.ListPromptsResult(prompts=[])
        listed = await _or_fail(upstream.request("prompts/list", {}))
        return types.ListPromptsResult.model_validate(listed)

    async def get_prompt(
        _: _Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        asked = {"name": params.name, "arguments": params.arguments or {}}
        prompt = await _or_fail(upstream.request("prompts/get", asked))
        return types.GetPromptResult.model_validate(prompt)

    return Server(
        "mangrove",
        version=str(hello.get("serverInfo", {}).get("version", "")),
        instructions=f"{PREFACE}\n\n{hello.get('instructions', '')}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        **probes.HANDLERS,
        get_tool_input_schema=lambda name: None,
    )


async def _answer(bridge: Bridge, name: str, arguments: Json) -> Json:
    correlation_id = new_id()
    try:
        return await bridge.call(name, arguments)
    except MangroveError as error:
        refusal = error
    except Exception as error:
        # Only its type: a library's message may quote a key.
        _log.error("Call %s failed with %s", correlation_id, type(error).__name__)
        refusal = _UNEXPECTED
    return {**refusal.envelope, "correlation_id": correlation_id, **refusal.details}


async def _or_fail(work: Awaitable[T]) -> T:
    try:
        return await work
    except MangroveError as error:
        code = types.INVALID_PARAMS if error.code == "VALIDATION_ERROR" else types.INTERNAL_ERROR
        raise MCPError(code, error.message) from None
