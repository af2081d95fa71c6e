"""One tool call, as its handler sees it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from mangrove.core.clock import DAY
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.toolkit.scope import Scope

_REMEMBER_FOR = 8 * DAY


@dataclass(frozen=True)
class Caller:
    agent_id: str
    key_id: str
    scope: Scope = field(default_factory=Scope)


class RememberedCall(Record):
    """What an idempotency key led to. Its id is a digest of the agent and the key."""

    collection: ClassVar[str] = "idempotency"

    fingerprint: str
    subject: str
    purge_at: int


@dataclass(frozen=True)
class Idempotency:
    record_id: str
    fingerprint: str
    """A digest of the tool and its arguments, credentials and payment aside."""


class AlreadyDoneError(Exception):
    """A twin of this call committed first. The pipeline answers with the tool's `replay`."""


async def _never() -> bool:
    return False


@dataclass
class Call:
    caller: Caller | None
    """None only for a free tool, or a public one that is called with no key."""
    client_address: str
    started: float
    """By the event loop's clock."""
    idempotency: Idempotency | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    """The request's `_meta`."""
    reply_meta: dict[str, Any] = field(default_factory=dict)
    """Becomes the result's `_meta`."""
    has_hung_up: Callable[[], Awaitable[bool]] = _never
    refuse_repeat: Callable[[Transaction, str], Awaitable[None]] | None = None
    """Set while the call could pay twice. It is given what `remember` is."""

    @property
    def scope(self) -> Scope:
        return self.caller.scope if self.caller else Scope()

    @property
    def key_id(self) -> str | None:
        return self.caller.key_id if self.caller else None

    @property
    def agent_id(self) -> str:
        if self.caller is None:
            raise TypeError("a free tool has no agent")
        return self.caller.agent_id

    async def remember(self, tx: Transaction, subject: str) -> None:
        """Bind the idempotency key to `subject`, in the commit that gives the call its effect."""
        if self.refuse_repeat:
            await self.refuse_repeat(tx, subject)
        if self.idempotency is None:
            return
        if await tx.get(RememberedCall, self.idempotency.record_id):
            raise AlreadyDoneError
        tx.save(
            RememberedCall(
                id=self.idempotency.record_id,
                fingerprint=self.idempotency.fingerprint,
                subject=subject,
                purge_at=tx.now + _REMEMBER_FOR,
            )
        )
