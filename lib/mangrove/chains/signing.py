"""What signing means on any chain."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import Field

from mangrove.core.errors import MangroveError
from mangrove.core.money import Units
from mangrove.core.stored import Stored

T = TypeVar("T")
ChainTransaction = dict[str, Any]
"""A transaction in its chain's own JSON."""

# One thread, because the SDKs are imported on first use and their imports are circular.
_SDK_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="chain-sdk")


async def off_loop(work: Callable[..., T], *arguments: Any) -> T:
    """Run SDK work, which is slow to import and heavy on the CPU, off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_SDK_THREAD, work, *arguments)


class SwapLimits(Stored):
    """One trade by the account, for itself. Assets go by their ids, and amounts are base units."""

    sell: str
    max_sell_units: Units
    buy: str
    min_buy_units: Units


class HoldLimits(Stored):
    """One escrow in USDC, which `operator` alone can lock, pay out or give back."""

    operator: str
    payee: str
    max_units: Units
    fee_payee: str
    max_fee_bps: int
    lock_by_seconds: int
    deadline_seconds: int


class Intent(Stored):
    """What a call asked for. The guard refuses to sign anything that goes beyond it."""

    account: str
    types: list[str]
    payments: dict[str, Units] = {}
    """The most that each payee may get, over all the transactions together."""
    max_fee: Units
    """The highest network fee of one transaction."""
    token: str | None = None
    """The id of the token that `payments` are in, for a plain transfer. None is the coin."""
    swap: SwapLimits | None = None
    hold: HoldLimits | None = None
    successor_key: str | None = Field(default=None, exclude=True)
    """The one key that the account may be handed to. It is never stored, so never forged."""


@dataclass(frozen=True)
class Signed:
    blob: str
    tx_hash: str
    public_key: str


class SigningKey(Protocol):
    def sign_all(self, transactions: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        """Sign, if the chain's guard finds the transactions within `intent`."""


class RemoteKey(Protocol):
    """A private key that never leaves the service which holds it."""

    @property
    def public_bytes(self) -> bytes:
        """Ed25519's 32 bytes, or a secp256k1 point's 64."""

    def sign(self, data: bytes) -> bytes:
        """Of a message for Ed25519, and in DER of a hash for secp256k1. It blocks."""


class GuardError(MangroveError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            "SIGNING_REFUSED",
            f"The transaction was not signed: {cause}.",
            "Nothing was sent. Check the arguments, and report this if they are right.",
        )


def check_payments(paid: Mapping[str, int], allowed: Mapping[str, int]) -> None:
    """Both are units by payee."""
    for payee, units in paid.items():
        if payee not in allowed:
            raise GuardError("it pays somebody whom the call did not name")
        if units > allowed[payee]:
            raise GuardError("it pays more than the call asked for")
