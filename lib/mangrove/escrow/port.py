"""A rail: all that an escrow needs from one chain. A new chain implements this and nothing else."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from mangrove.core.money import Asset
from mangrove.escrow.models import Escrow, Move, Share
from mangrove.operations.models import Operation, Step
from mangrove.store.transaction import Transaction


class PayeeError(Exception):
    """The seller's account could not take the money. The text follows "Your account"."""


@dataclass(frozen=True)
class Send:
    """The next transaction of an escrow, and the shares that it moves."""

    move: Move
    shares: list[Share]
    step: Step
    operator_secret: str | None = None
    """Names the key that signs, unless the payer has signed ahead."""


@dataclass(frozen=True)
class SentHold:
    """An x402 payment for an escrow. Nothing in it has been checked yet."""

    claim_id: str
    payer: str
    deadline: int
    signature: str
    details: dict[str, Any]


class Rail(Protocol):
    """Methods change the escrow in place, and the caller saves it. They send nothing."""

    @property
    def asset(self) -> Asset: ...

    @property
    def driver(self) -> str:
        """Names the driver that sends and follows its operations."""

    @property
    def treasury_address(self) -> str: ...

    @property
    def least_fee_units(self) -> int:
        """Covers what the operator spends to end an escrow."""

    @property
    def is_voidable(self) -> bool: ...

    async def plan(
        self, tx: Transaction, escrow: Escrow, funding: Operation, promised_units: int, signs: bool
    ) -> int:
        """Give `funding` what the payer must sign; `signs` says that this call has the key.

        Returns the payer's whole cost. Raises unless it has that beside `promised_units`.
        """

    async def plan_again(self, tx: Transaction, escrow: Escrow, funding: Operation) -> None:
        """Replace unsigned transactions that have gone stale."""

    async def prepare_lock(self, tx: Transaction, escrow: Escrow) -> bool:
        """Set the operator's network fees aside. False if the payer's signatures no longer count.

        Raises PayeeError or UnavailableError, having changed nothing, if it could not be released.
        """

    async def release_obstacle(self, escrow: Escrow) -> str | None:
        """A sentence that says why a release would fail just now."""

    async def next_sends(
        self, tx: Transaction, escrow: Escrow, may_release: bool, chain_time: int
    ) -> list[Send]:
        """What the escrow's state calls for. It is asked after every change."""

    async def rival_to_lock(self, tx: Transaction, escrow: Escrow, share: Share) -> Step | None:
        """A signed transaction that, if it lands first, keeps a lock that was sent from landing."""

    async def record(self, tx: Transaction, escrow: Escrow, operation: Operation) -> None:
        """Put the outcome of one of the escrow's operations into its shares."""

    async def observe(self, tx: Transaction, escrow: Escrow) -> int:
        """Notice what others have done to the locked shares. Returns the chain's time."""

    async def is_on_chain(self, escrow: Escrow, share: Share) -> bool:
        """Whether the share is locked there now, whatever the store says."""


@runtime_checkable
class Splits(Protocol):
    def split(self, escrow: Escrow, seller_percent: int) -> None:
        """Give the rest to the payer, in a share of its own. The fee is on the seller's part."""


@runtime_checkable
class TakesX402(Protocol):
    """`reference` is 64 hex digits that name the order. Methods raise InvalidPaymentError."""

    async def requirements(self, escrow: Escrow, reference: str) -> dict[str, Any]:
        """The entry of a challenge's `accepts`."""

    def read_payment(self, raw: object) -> SentHold: ...

    async def adopt(
        self, escrow: Escrow, funding: Operation, sent: SentHold, reference: str
    ) -> None:
        """Make a planned escrow the one that the payment signed, if their terms are the same."""
