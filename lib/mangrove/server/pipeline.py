"""The one path of every tool call: key, limits, validation, replay, the tool, the envelope."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from mcp import types
from pydantic_core import to_json, to_jsonable_python
from starlette.requests import Request

from mangrove.agents.access_tokens import AccessTokens
from mangrove.agents.limits import RateLimits
from mangrove.agents.service import Agents
from mangrove.core import tracing
from mangrove.core.correlation import correlation_id
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.ids import new_id
from mangrove.operations.pauses import Pauses
from mangrove.registry import Services
from mangrove.server import idempotency, seeds, wording
from mangrove.server.access import Gate, caller_marks, client_address
from mangrove.server.stopping import STOPPING, StoppedError
from mangrove.server.toolsets import chosen_toolsets
from mangrove.server.validation import Validator
from mangrove.store.port import Key
from mangrove.store.records import left_out
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Tool

DecorateReply = Callable[[dict[str, Any]], dict[str, Any]]

_log = logging.getLogger(__name__)

_UNEXPECTED = MangroveError(
    "SDK_ERROR",
    "Mangrove failed unexpectedly, and the call may or may not have taken effect.",
    "Try again with the same idempotency_key, if the tool takes one. If it fails again, "
    "give the operator this correlation_id.",
)
_CUT_SHORT = MangroveError(
    _UNEXPECTED.code,
    "This instance of Mangrove stopped during the call, which may or may not have taken effect.",
    "Try again with the same idempotency_key, if the tool takes one. If you sent none, see "
    "agent_inbox and your balance before you repeat a payment.",
)
_LONG_POLL = "agent_inbox"
_LEFT_OUT = "A later release of Mangrove wrote these items. Repeat this call in a few minutes."


def _envelope(error: MangroveError) -> dict[str, Any]:
    envelope = error.envelope | {"correlation_id": correlation_id.get()}
    details = to_jsonable_python(error.details, serialize_unknown=True)
    return envelope | {name: value for name, value in details.items() if name not in envelope}


class Pipeline:
    def __init__(
        self, services: Services, tools: Sequence[Tool], decorate_reply: DecorateReply | None
    ) -> None:
        self._services = services
        self._tools = {tool.name: tool for tool in tools}
        self._validator_of = cache(lambda name: Validator(self._tools[name]))
        self._gate = Gate(
            services.get(Agents), services.get(AccessTokens), services.get(RateLimits)
        )
        self._decorate_reply = decorate_reply

    async def call(
        self, request: Request, name: str, raw: dict[str, Any], meta: dict[str, Any]
    ) -> types.CallToolResult:
        if not tracing.is_on():
            return await self._call(request, name, raw, meta)
        parent = meta.get("traceparent") or request.headers.get("traceparent")
        title = f"tools/call {name}" if name in self._tools else "tools/call"
        with tracing.span(title, "SERVER", parent):
            return await self._call(request, name, raw, meta)

    async def _call(
        self, request: Request, name: str, raw: dict[str, Any], meta: dict[str, Any]
    ) -> types.CallToolResult:
        loop = asyncio.get_running_loop()
        address = client_address(request, self._services.settings.trusted_proxies)
        call = Call(None, address, loop.time(), meta=meta, has_hung_up=request.is_disconnected)
        token = correlation_id.set(new_id())
        outcome, level, crash = "cancelled", logging.INFO, None
        try:
            body = await STOPPING.allow(self._answer(request, name, raw, call))
            result, outcome = _result(body, call, is_error=False), "ok"
        except StoppedError:
            result, outcome = _result(_envelope(_CUT_SHORT), call, is_error=True), _CUT_SHORT.code
            level = logging.WARNING
        except MangroveError as error:
            result, outcome = _result(_envelope(error), call, is_error=True), error.code
            level = logging.WARNING if isinstance(error, UnavailableError) else level
        except Exception as error:
            result, outcome = _result(_envelope(_UNEXPECTED), call, is_error=True), _UNEXPECTED.code
            level, crash = logging.ERROR, error
        finally:
            fields = {
                "tool": name if name in self._tools else None,
                "outcome": outcome,
                "duration_ms": round((loop.time() - call.started) * 1_000, 1),
                "agent_id": call.caller.agent_id if call.caller else None,
            }
            _log.log(level, "tool call", extra=fields, exc_info=crash)
            tracing.describe(
                {**fields, "correlation_id": correlation_id.get()}, failed=level > logging.INFO
            )
            correlation_id.reset(token)
        return result

    async def _answer(
        self, request: Request, name: str, raw: dict[str, Any], call: Call
    ) -> dict[str, Any]:
        # Toolsets narrow only the list, but a client that cannot list must not act unawares.
        chosen_toolsets(request)
        tool = self._find(name)
        call.caller = await self._gate.identify(
            tool, request, raw.get("api_key"), call.client_address
        )
        marks = caller_marks(request.headers, raw)
        await self._gate.count(tool, call.caller, call.client_address, marks)
        self._gate.require_allowed(tool, call.caller)
        for pause in tool.stopped_by:
            await self._services.get(Pauses).require_running(pause)
        seeds.require_allowed(self._services.settings, tool, raw)
        validator = self._validator_of(name)
        args, key = validator.validate(raw)
        if key is not None:
            call.idempotency = idempotency.identify(
                call.agent_id, key, name, args, validator.credentials
            )
        service: Any = self._services.get(tool.service)
        run = partial(idempotency.run_once, self._services.db, tool, service, call)
        skipped: set[Key] = set()
        left_out.set(skipped)
        if name == _LONG_POLL:
            try:
                reply = await STOPPING.allow(run(args), grace_seconds=0)
            except StoppedError:
                reply = await run(args.model_copy(update={"wait_seconds": 0}))
        else:
            reply = await run(args)
        body = reply.model_dump(mode="json", by_alias=True)
        if skipped:
            body["left_out"] = {"count": len(skipped), "why": _LEFT_OUT}
        return self._decorate_reply(body) if self._decorate_reply else body

    def _find(self, name: str) -> Tool:
        if name in self._tools:
            return self._tools[name]
        message = f"There is no tool {wording.quoted(name)}."
        if close := wording.nearest(name, self._tools):
            raise invalid(f"{message} Did you mean {close}?", f"Call {close}, or see tools/list.")
        raise invalid(message, "See tools/list for the tools.")


def _result(body: dict[str, Any], call: Call, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=to_json(body).decode())],
        structured_content=body,
        is_error=is_error,
        _meta=call.reply_meta or None,
    )
