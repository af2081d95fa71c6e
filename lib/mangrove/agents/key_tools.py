"""The tools that make, list and revoke API keys."""

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from mangrove.agents.models import ApiKey
from mangrove.agents.service import Agents
from mangrove.core.clock import iso, iso_or_none
from mangrove.core.errors import invalid
from mangrove.core.money import parse_units
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Keys, Toolset, tool
from mangrove.toolkit.fields import Id
from mangrove.toolkit.replies import Reply
from mangrove.toolkit.scope import CAP_DECIMALS, Cap, Scope


def _cap_units(value: object) -> int:
    if (units := parse_units(value, CAP_DECIMALS)) < 0:
        raise ValueError("must not be negative")
    return units


_Amount = Annotated[int, BeforeValidator(_cap_units), WithJsonSchema({"type": "number"})]


class Limit(Arguments):
    asset: Annotated[str, Field(max_length=100)]
    per_call: _Amount | None = None
    per_day: _Amount | None = None


class CreateKeyArguments(Arguments):
    toolsets: Annotated[list[Toolset], Field(max_length=10)] | None = None
    """Default: all."""
    read_only: bool = False
    """It changes nothing."""
    limits: Annotated[list[Limit], Field(max_length=50)] | None = None
    """Caps in whole tokens, such as XRP. It can spend no other asset."""


class RevokeKeyArguments(Arguments):
    key_id: Id
    """From agent_list_keys."""


class CreatedKey(Reply):
    key_id: str
    api_key: str
    """Shown this once: Mangrove keeps only its hash."""


class RevokedKey(Reply):
    key_id: str
    revoked: bool = True
    effective_by: str
    """When every instance refuses it."""
    also_revoked: list[str]
    """The keys that it had made, and theirs."""


class LimitReply(Reply):
    asset: str
    per_call: float | None
    per_day: float | None


class ScopeReply(Reply):
    toolsets: list[str] | None
    """Null for all."""
    read_only: bool
    limits: list[LimitReply] | None
    """Null for no caps."""


class ListedKey(Reply):
    key_id: str
    scope: ScopeReply
    made_by: str | None
    """A key_id; null for the agent's first key; `unknown` if no maker was recorded."""
    granted_to: str | None
    """For a sign-in, the client's name in its own words."""
    created_at: str
    last_used_at: str | None
    """To within ten minutes."""
    is_this_key: bool


class ListedKeys(Reply):
    keys: list[ListedKey]
    """Oldest first."""


@tool(Toolset.AGENT, Effect.ISSUES_CREDENTIAL, keys=Keys.FULL_ONLY, errors=("KEY_LIMIT_REACHED",))
async def agent_create_key(agents: Agents, call: Call, args: CreateKeyArguments) -> CreatedKey:
    """Make another API key, limited if you like. A limited key cannot make keys or link wallets."""
    caps = None if args.limits is None else tuple(Cap(**dict(each)) for each in args.limits)
    if caps and len({cap.asset.upper() for cap in caps}) < len(caps):
        raise invalid("limits names an asset twice.", "Give each asset one entry.")
    toolsets = None if args.toolsets is None else tuple(args.toolsets)
    scope = Scope(toolsets=toolsets, read_only=args.read_only, caps=caps)
    made = await agents.create_key(call, scope)
    return CreatedKey(key_id=made.key_id, api_key=made.api_key)


@tool(Toolset.AGENT, Effect.READS, finishes=True)
async def agent_list_keys(agents: Agents, call: Call, args: Arguments) -> ListedKeys:
    """List your working API keys: what each may do, which key made it, and when it was last
    used. A limited key sees only itself."""
    keys = await agents.live_keys(call.agent_id)
    visible = [key for key in keys if key.id == call.key_id or not call.scope.is_limited]
    return ListedKeys(keys=[_listed(key, call) for key in visible])


def _listed(key: ApiKey, call: Call) -> ListedKey:
    scope = key.scope
    limits = [
        LimitReply(asset=cap.asset, per_call=_whole(cap.per_call), per_day=_whole(cap.per_day))
        for cap in scope.caps or ()
    ]
    return ListedKey(
        key_id=key.id,
        scope=ScopeReply(
            toolsets=None if scope.toolsets is None else list(scope.toolsets),
            read_only=scope.read_only,
            limits=None if scope.caps is None else limits,
        ),
        made_by=key.made_by,
        granted_to=key.granted_to,
        created_at=iso(key.created_at),
        last_used_at=iso_or_none(key.last_used_at),
        is_this_key=key.id == call.key_id,
    )


def _whole(units: int | None) -> float | None:
    return None if units is None else units / int(10**CAP_DECIMALS)


async def _revoked(agents: Agents, call: Call, _: RevokeKeyArguments, key_ids: str) -> RevokedKey:
    key_id, *others = key_ids.split()
    effective_by = iso(await agents.refused_by(key_id))
    return RevokedKey(key_id=key_id, effective_by=effective_by, also_revoked=others)


@tool(Toolset.AGENT, Effect.COMMITS, finishes=True, errors=("KEY_NOT_FOUND",), replay=_revoked)
async def agent_revoke_key(agents: Agents, call: Call, args: RevokeKeyArguments) -> RevokedKey:
    """Revoke one of your API keys for good, within 20 seconds, with every key that it made. To
    replace a key, make the new one and revoke the old one with it: the calling key is spared."""
    others = await agents.revoke_key(call, args.key_id)
    return await _revoked(agents, call, args, " ".join([args.key_id, *others]))
