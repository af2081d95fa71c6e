"""The floor: one tool that does nothing, on the same SDK and HTTP server as Mangrove."""

import asyncio
import gc

import uvloop
from mcp import types
from mcp.server import Server

from mangrove.sandbox.loopback import Servers
from mangrove.server.entry import GC_THRESHOLD

_TOOL = types.Tool(name="empty", input_schema={"type": "object"})


async def _list_tools(context, params):
    return types.ListToolsResult(tools=[_TOOL])


async def _call_tool(context, params):
    return types.CallToolResult(content=[types.TextContent(text="{}")], structured_content={})


async def _serve():
    server = Server("empty", on_list_tools=_list_tools, on_call_tool=_call_tool)
    async with Servers() as servers:
        port = servers.reserve()
        app = server.streamable_http_app(stateless_http=True, json_response=True)
        await servers.serve(app, port)
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        print(f"ready at {port.origin}/mcp", flush=True)
        await asyncio.Future()


if __name__ == "__main__":
    uvloop.run(_serve())
