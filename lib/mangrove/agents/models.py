"""Agents, their keys, their limits and their inbox, as stored."""

from typing import Any, ClassVar

from mangrove.store.records import Record
from mangrove.toolkit.scope import Scope

UNKNOWN_MAKER = "unknown"


class Agent(Record):
    collection: ClassVar[str] = "agents"

    name: str | None
    live_keys: int = 1
    created_at: int
    revoked_at: int | None = None


class ApiKey(Record):
    """Its id comes from the key's hash, so one read finds it by the key or by its public id."""

    collection: ClassVar[str] = "api_keys"
    format_version: ClassVar[int] = 2

    agent_id: str
    key_hash: str
    scope: Scope = Scope()
    made_by: str | None = None
    """The key that made it, and with which it is revoked. None for an agent's first."""
    granted_to: str | None = None
    """The name of the OAuth client that holds it. Such a key has no text: tokens stand for it."""
    created_at: int
    last_used_at: int | None = None
    revoked_at: int | None = None

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        return {**data, "made_by": UNKNOWN_MAKER}

    def may_descend_from(self, other: "ApiKey") -> bool:
        if self.made_by != UNKNOWN_MAKER:
            return self.made_by == other.id
        could_make_keys = other.made_by == UNKNOWN_MAKER and not other.scope.is_limited
        return could_make_keys and other.created_at < self.created_at


class RateWindow(Record):
    """One window of one limit. Its id is a digest of the limit's name and its subject."""

    collection: ClassVar[str] = "rate_windows"

    ends_at: int
    leased: int
    """Uses handed to instances, spent or not."""
    purge_at: int


class InboxEvent(Record):
    collection: ClassVar[str] = "inbox_events"

    address: str
    type: str
    data: dict[str, Any]
    next_actions: list[dict[str, Any]]
    created_at: int
