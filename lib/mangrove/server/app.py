"""The ASGI app: `/mcp`, `/mcp/oauth` with its sign-in, `/copies` and `/health`."""

import asyncio
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from typing import Any, cast
from urllib.parse import urlsplit

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.routing import Route

from mangrove.agents.access_tokens import OAUTH_PATH, AccessTokens
from mangrove.catalogue import TOOLS
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.goods.copying import COPIES_PATH
from mangrove.registry import Services
from mangrove.server import guidance, probes
from mangrove.server.access import SIGNED_IN
from mangrove.server.copies import serve_copy
from mangrove.server.health import Check, Health
from mangrove.server.intake import MAX_BODY_BYTES, Intake
from mangrove.server.oauth.guard import RequireToken
from mangrove.server.oauth.routes import OAuthRoutes
from mangrove.server.origins import Origins
from mangrove.server.pipeline import DecorateReply, Pipeline
from mangrove.server.schemas import listing
from mangrove.server.toolsets import chosen_toolsets
from mangrove.store.port import Delete, Key
from mangrove.toolkit.declaration import Tool

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def create_app(
    services: Services,
    *,
    tools: Sequence[Tool] = TOOLS,
    decorate_reply: DecorateReply | None = None,
) -> Starlette:
    """The app's lifespan must run. Closing `services` is left to the caller."""
    manager = StreamableHTTPSessionManager(
        _mcp_server(Pipeline(services, tools, decorate_reply), tools),
        stateless=True,
        json_response=True,
        security_settings=_own_hosts(services.settings),
        max_request_body_size=MAX_BODY_BYTES,
    )
    endpoint = Intake(StreamableHTTPASGIApp(manager), services.settings.trusted_proxies)
    health = Health(services.clock, _health_checks(services))
    signed_in = RequireToken(endpoint, services.get(AccessTokens))
    return Starlette(
        middleware=[Middleware(Origins, services.settings)],
        # Both spellings are served, since many clients don't follow a redirect of a POST.
        routes=[
            Route("/mcp", endpoint),
            Route("/mcp/", endpoint),
            Route(OAUTH_PATH, signed_in),
            Route(f"{OAUTH_PATH}/", signed_in),
            *OAuthRoutes(services).routes(),
            Route(COPIES_PATH, partial(serve_copy, services)),
            Route("/health", health.respond),
        ],
        lifespan=lambda app: manager.run(),
    )


def _health_checks(services: Services) -> dict[str, Check]:
    async def probe_store() -> None:
        # Deleting what is not there is a write that leaves nothing, and conflicts with nothing.
        probe = Key("health", new_id())
        await services.db.store.get(probe)
        await services.db.store.commit([Delete(probe)])

    features = {name: Check(ask, vital=False) for name, ask in services.health_checks.items()}
    return {"store": Check(probe_store, vital=True), **features}


def _own_hosts(settings: Settings) -> TransportSecuritySettings:
    public = urlsplit(settings.public_url)
    hosts = [public.netloc, *settings.extra_hosts]
    if public.hostname in {each.strip("[]") for each in _LOOPBACK}:
        hosts += _LOOPBACK
    hosts += [f"{host}:*" for host in hosts]
    return TransportSecuritySettings(allowed_hosts=hosts, validate_origin=False)


def _version() -> str:
    try:
        return metadata.version("mangrove")
    except metadata.PackageNotFoundError:
        # A deployed bundle carries the source, not an installed package.
        return "bundled"


def _mcp_server(pipeline: Pipeline, tools: Sequence[Tool]) -> Server[Any]:
    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        try:
            chosen = chosen_toolsets(cast(Request, context.request))
        except MangroveError as error:
            raise MCPError(types.INVALID_PARAMS, f"{error.message} {error.suggestion}") from None
        # The first time, this builds the tools' schemas, which a start does not wait for.
        takes_keys = SIGNED_IN not in cast(Request, context.request).scope
        listed = await asyncio.to_thread(
            lambda: [listing(tool, takes_keys) for tool in tools if tool.toolset in chosen]
        )
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        request = cast(Request, context.request)
        return await pipeline.call(
            request, params.name, params.arguments or {}, dict(context.meta or {})
        )

    server: Server[Any] = Server(
        "mangrove",
        version=_version(),
        instructions=guidance.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=guidance.list_prompts,
        on_get_prompt=guidance.get_prompt,
        **probes.HANDLERS,
        # No argument is mirrored in a header. Unless told so, the SDK lists every tool per call.
        get_tool_input_schema=lambda name: None,
    )
    # The SDK's tracing costs CPU on every call, and nothing here exports it.
    server.middleware.clear()
    return server
