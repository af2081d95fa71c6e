"""A tool is declared once. Its listing, validation, docs and snapshot all come from here."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, get_type_hints

from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import Reply

CUSTODY = "custody"
"""The pause that stops all that moves bettors' money, withdrawals too. An import sets it,
because the balances in a restored store may already have been paid out."""


class Toolset(StrEnum):
    AGENT = "agent"
    MARKETPLACE = "marketplace"
    WALLET = "wallet"
    DEX = "dex"
    PREDICTIONS = "predictions"
    METRICS = "metrics"
    INTEGRATIONS = "integrations"


class Tier(StrEnum):
    FREE = "free"
    PUBLIC = "public"
    """It works with no key, and with one shows what is the caller's too."""
    AUTH = "auth"
    X402 = "x402"


class Effect(StrEnum):
    READS = "reads"
    CHANGES = "changes"
    """Changes Mangrove's records. Takes `idempotency_key`."""
    COMMITS = "commits"
    """Moves money, or cannot be undone. Takes `idempotency_key`."""
    ISSUES_CREDENTIAL = "issues_credential"
    """Returns a secret that is never stored, and so cannot be replayed."""


class Keys(StrEnum):
    """Which API keys may call a tool. A read-only key never calls one that changes things."""

    IN_SCOPE = "in_scope"
    """Those that have its toolset."""
    ANY_TOOLSET = "any_toolset"
    FULL_ONLY = "full_only"
    """It could widen what a limited key can reach."""
    WALLET_KEEPERS = "wallet_keepers"
    """Full keys, and the grant that made the agent."""


class Spends(StrEnum):
    """What a tool pays for. `mangrove connect` signs only what this and the arguments allow."""

    TRANSFER = "transfer"
    ESCROW = "escrow"
    SWAP = "swap"
    DEPOSIT = "deposit"
    BET = "bet"
    LISTED_PRICE = "listed_price"
    """By x402, at the price that the listing shows."""
    CHALLENGED_PRICE = "challenged_price"
    """By x402, at a price that only the challenge shows."""


Handler = Callable[[Any, Call, Any], Awaitable[Reply]]
Replay = Callable[[Any, Call, Any, str], Awaitable[Reply]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    toolset: Toolset
    tier: Tier
    effect: Effect
    keys: Keys
    finishes: bool
    """It finishes what was begun, lets an agent reach or guard its own money, or shows what that
    needs. It goes on during a pause, and when the agent's hourly calls are used up."""
    spends: Spends | None
    errors: tuple[str, ...]
    """The tool's own error codes, beyond those that any tool can give."""
    service: type
    arguments: type[Arguments]
    reply: type[Reply]
    run: Handler
    replay: Replay | None
    """Answers a repeated call, given the subject that the first passed to `Call.remember`."""

    @property
    def stopped_by(self) -> list[str]:
        """The pauses that refuse it. Betting also stops while its custody is paused."""
        if self.effect is Effect.READS or self.toolset is Toolset.AGENT:
            return []
        custody = [CUSTODY] if self.toolset is Toolset.PREDICTIONS else []
        return custody if self.finishes else [*custody, self.toolset]


def tool(
    toolset: Toolset,
    effect: Effect,
    *,
    tier: Tier = Tier.AUTH,
    keys: Keys = Keys.IN_SCOPE,
    finishes: bool = False,
    spends: Spends | None = None,
    errors: tuple[str, ...] = (),
    replay: Replay | None = None,
) -> Callable[[Handler], Tool]:
    """Declare `async def name(service: S, call: Call, args: A) -> R` as a tool.

    Its docstring is the description, and the pipeline supplies the service of type `S`.
    """

    def declare(handler: Handler) -> Tool:
        if (replay is not None) != (effect in (Effect.CHANGES, Effect.COMMITS)):
            raise TypeError(f"{handler.__name__}: a tool has `replay` exactly if it changes things")
        service, _call, arguments, reply = get_type_hints(handler).values()
        return Tool(
            name=handler.__name__,
            description=" ".join((inspect.getdoc(handler) or "").split()),
            toolset=toolset,
            tier=tier,
            effect=effect,
            keys=keys,
            finishes=finishes,
            spends=spends,
            errors=errors,
            service=service,
            arguments=arguments,
            reply=reply,
            run=handler,
            replay=replay,
        )

    return declare
