"""A part of the sandbox: one stand-in, and how the product is pointed at it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any

from mangrove.core.clock import Clock
from mangrove.sandbox.control_fund import Tap
from mangrove.sandbox.controls import Control
from mangrove.sandbox.ledgers import Ledger
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions


@dataclass(frozen=True)
class Site:
    """What a part is started with."""

    options: SandboxOptions
    clock: Clock
    servers: Servers
    stack: AsyncExitStack
    entropy: Callable[[str], bytes]
    """32 bytes for a label, the same after a restart: derive keys from it, and store none."""
    ledger: Ledger | None = None


@dataclass(frozen=True, kw_only=True)
class Part:
    settings: Mapping[str, Any] = field(default_factory=dict)
    worker_secrets: Mapping[str, str] = field(default_factory=dict)
    taps: Sequence[Tap] = ()
    followers: Sequence[Callable[[], Awaitable[None]]] = ()
    """Called after each move of the clock."""
    description: Mapping[str, Any] = field(default_factory=dict)
    """Fields for `GET /sandbox`."""
    controls: Sequence[tuple[str, str, Control]] = ()
    """Method, path and handler."""
    handle: Any = None
    """The stand-in itself, for tests."""


Start = Callable[[Site], Awaitable[Part]]
