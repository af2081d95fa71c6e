"""An escrow, as it is stored inside the record of the deal that it backs."""

from typing import Any, Literal, get_args

from mangrove.core.money import Amount, Asset, Units
from mangrove.core.stored import Stored

Move = Literal["lock", "release", "refund", "free"]
"""`free` gives back what the chain had set aside for a share that is never locked."""

FUNDING_KIND = "offer.fund"
MOVE_KINDS: dict[Move, str] = {move: f"escrow.{move}" for move in get_args(Move)}
"""Operations are stored with these kinds."""


class Share(Stored):
    """One payee's part of an escrow."""

    name: Literal["seller", "fee", "payer"]
    """The payer has a share only once a ruling has split the escrow."""
    payee: str
    units: Units
    state: Literal["planned", "ready", "locked", "released", "refunded", "unused"] = "planned"
    """A `ready` share can be locked. An `unused` one never was, and now never will be."""
    operation_id: str | None = None
    """The operation now under way on it. There is one at a time."""
    failed_attempts: int = 0
    lock_tx_hash: str | None = None
    end_tx_hash: str | None = None
    details: dict[str, Any] = {}
    """What the rail needs to find the share on its chain and to move it."""


class Escrow(Stored):
    deal_id: str
    """The subject of its operations."""
    network: str
    asset: Asset
    payer: str
    shares: list[Share]
    """The seller's, then the fee's if there is a fee."""
    lock_by: int
    """The payer's signatures are good until then."""
    deadline: int
    """After this the money can only go back to the payer."""
    is_voidable: bool = False
    """What is locked can go back at any time, whole or in part, and not only at the deadline."""
    is_signed: bool = False
    why_not_locked: str | None = None
    is_called_off: bool = False
    """The deal has ended with no sale, so nothing more is locked."""
    funding_operation_id: str
    """It holds what the payer signed."""
    lock_operation_id: str | None = None
    release_operation_id: str | None = None
    release_wanted: bool = False
    reserved_units: Units = 0
    """Of the operator's wallet, for the network fees that will end the escrow."""
    fee_booked_units: Units = 0
    """How much of the fee the payer already owes, because the fee's share failed to lock."""

    @property
    def seller_share(self) -> Share:
        return self.shares[0]

    @property
    def fee_share(self) -> Share | None:
        return next((share for share in self.shares if share.name == "fee"), None)

    @property
    def payer_share(self) -> Share | None:
        return next((share for share in self.shares if share.name == "payer"), None)

    @property
    def is_moving(self) -> bool:
        return any(share.operation_id for share in self.shares)

    @property
    def is_going_back(self) -> bool:
        """A refund is on its way now, so a caller may as well wait for it."""
        return self.is_voidable and self.is_moving and (self.is_called_off or self.is_released)

    @property
    def total(self) -> Amount:
        return self.asset.amount(sum(share.units for share in self.shares))

    @property
    def fee(self) -> Amount:
        return self.asset.amount(self.fee_share.units if self.fee_share else 0)

    @property
    def holds_money(self) -> bool:
        return any(share.state == "locked" for share in self.shares)

    @property
    def cannot_lock(self) -> bool:
        share = self.seller_share
        has_failed = share.state in ("planned", "ready") and share.failed_attempts > 0
        return has_failed or share.state == "unused"

    @property
    def is_released(self) -> bool:
        return self.seller_share.state == "released"

    @property
    def is_refunded(self) -> bool:
        """All that is the payer's has gone back to it."""
        return self.refunded_share.state == "refunded" and not self.holds_money

    @property
    def refunded_share(self) -> Share:
        return self.payer_share or self.seller_share

    @property
    def fee_is_paid(self) -> bool:
        return self.fee_share is not None and self.fee_share.state == "released"

    @property
    def fee_is_lost(self) -> bool:
        return self.fee_share is not None and self.fee_share.state in ("unused", "refunded")

    @property
    def release_was_sent(self) -> bool:
        """Anyone may then be able to complete the release, so it can no longer be undone."""
        return bool(self.seller_share.operation_id or self.seller_share.failed_attempts)
