"""Who is calling, from where, and whether they may."""

import ipaddress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

from starlette.datastructures import Headers
from starlette.requests import Request

from mangrove.agents.access_tokens import PLAIN_PATH, AccessTokens
from mangrove.agents.limits import RateLimits
from mangrove.agents.service import KEY_PREFIX, Agents, looks_like_key
from mangrove.core.errors import MangroveError, invalid
from mangrove.toolkit.call import Caller
from mangrove.toolkit.declaration import Effect, Keys, Tier, Tool, Toolset
from mangrove.toolkit.scope import beyond_scope

SIGNED_IN = "mangrove.signed_in"
"""In a request's scope: the Caller whose token `/mcp/oauth` has verified."""
_LONGEST_ADDRESS = 64
_LONGEST_MARK = 200
_HOW_TO_GET_A_KEY = (
    "Call agent_register for a key, and send it as `Authorization: Bearer KEY`, "
    "as `X-API-Key: KEY` or as the argument api_key."
)


def client_address(request: Request, trusted_proxies: int) -> str:
    address = request.client.host if request.client else ""
    if trusted_proxies:
        # Each proxy appends its peer. Whatever stands further left, the caller wrote.
        hops = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
        if len(hops) >= trusted_proxies:
            address = hops[-trusted_proxies].strip() or address
    return _subscriber(address[:_LONGEST_ADDRESS]) if ":" in address else address


@lru_cache(maxsize=1_024)
def _subscriber(address: str) -> str:
    """One IPv6 customer holds a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def caller_marks(headers: Headers, raw: dict[str, Any]) -> str:
    """What tells the callers at one address apart. It proves nothing."""
    marks = (headers.get("user-agent"), raw.get("name"))
    return ascii([each[:_LONGEST_MARK] for each in marks if isinstance(each, str)])


def _presented_key(headers: Headers, argument: object, tokens: AccessTokens) -> str | None:
    sent = set()
    for value in (headers.get("authorization"), headers.get("x-api-key"), argument):
        text = "" if value is None else str(value).strip()
        if text := (text[7:].lstrip() if text[:7].lower() == "bearer " else text):
            sent.add(text)
    # A gateway's own token, or a model's placeholder, may come beside the real key.
    ours = [each for each in sent if looks_like_key(each) or tokens.claims_to_be_ours(each)]
    if len(ours) > 1:
        raise MangroveError(
            "AUTH_INVALID_API_KEY",
            "This call carries two different API keys, so it is unclear which agent is acting.",
            "Send one key. If a header holds it, leave the argument api_key out.",
        )
    return ours[0] if ours else next(iter(sent), None)


@dataclass(eq=False)
class Gate:
    _agents: Agents
    _tokens: AccessTokens
    _limits: RateLimits

    async def identify(
        self, tool: Tool, request: Request, key_argument: object, address: str
    ) -> Caller | None:
        if signed_in := request.scope.get(SIGNED_IN):
            if tool.tier is Tier.FREE and tool.effect is Effect.ISSUES_CREDENTIAL:
                raise invalid(
                    "You are signed in as an agent already, and need no API key.",
                    "Go on with wallet_create, or any other tool.",
                )
            return cast(Caller, signed_in) if tool.tier is not Tier.FREE else None
        if tool.tier is Tier.FREE:
            return None
        api_key = _presented_key(request.headers, key_argument, self._tokens)
        is_token = api_key is not None and self._tokens.claims_to_be_ours(api_key)
        if tool.tier is Tier.PUBLIC and not (is_token or (api_key or "").startswith(KEY_PREFIX)):
            return None
        if api_key is None:
            await self._limits.count_keyless_call(address)
            raise MangroveError(
                "AUTH_INVALID_API_KEY",
                "This tool needs an API key, and none came.",
                _HOW_TO_GET_A_KEY,
            )
        # The key is tried first: callers share addresses, and one must not lock out the rest.
        if is_token:
            if bearer := await self._tokens.verify(api_key, PLAIN_PATH):
                return bearer.caller
            raise MangroveError(
                "AUTH_INVALID_API_KEY",
                "This token has expired or been revoked, or is not for /mcp.",
                "Exchange your API key for a new one at /token.",
            )
        caller = await self._agents.authenticate(api_key)
        if caller is None:
            await self._limits.count_bad_key(address)
            raise MangroveError(
                "AUTH_INVALID_API_KEY", "This API key is unknown or revoked.", _HOW_TO_GET_A_KEY
            )
        return caller

    def require_allowed(self, tool: Tool, caller: Caller | None) -> None:
        if caller is None or not (scope := caller.scope).is_limited:
            return
        if tool.keys is Keys.FULL_ONLY or (
            tool.keys is Keys.WALLET_KEEPERS and not scope.keeps_wallets
        ):
            raise beyond_scope("it cannot make keys or link wallets")
        if scope.read_only and tool.effect is not Effect.READS:
            raise beyond_scope("it can only read")
        if tool.toolset is not Toolset.AGENT and tool.keys is not Keys.ANY_TOOLSET:
            scope.require(tool.toolset)

    async def count(self, tool: Tool, caller: Caller | None, address: str, marks: str) -> None:
        if caller:
            await self._limits.count_call(caller, tool.name if tool.finishes else None)
        elif tool.effect is Effect.ISSUES_CREDENTIAL:
            await self._limits.count_registration(address, marks)
        else:
            await self._limits.count_keyless_call(address)
