"""What each of an escrow's shares does next on the XRP Ledger. No I/O."""

from typing import Literal, NotRequired, TypedDict, cast

from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl.models import Account
from mangrove.chains.xrpl.transactions import escrow_create
from mangrove.escrow.models import Escrow, Move, Share
from mangrove.escrow.rules import release_by

LEAST_FEE_DROPS = 1_000  # Finishing two ledger escrows costs the operator 840.


class Details(TypedDict):
    ticket: int
    """The payer's ticket that it is signed on, and its sequence number once on the ledger."""
    condition: str
    """Each share has its own, since a finish publishes the fulfillment."""
    sealed_fulfillment: str
    seen_in_ledger: int
    """The latest ledger known to hold it."""
    release_drops: NotRequired[int]
    """The network fee that the operator paid to release it."""
    fulfillment_is_public: NotRequired[bool]


def details_of(share: Share) -> Details:
    return cast(Details, share.details)


def creation_of(escrow: Escrow, share: Share) -> ChainTransaction:
    return escrow_create(share.payee, share.units, details_of(share)["condition"], escrow.deadline)


def next_move(
    escrow: Escrow, share: Share, may_release: bool, now: int, ledger_closed_at: int
) -> Move | None:
    """The fee's share always moves after the seller's, so the fee is never taken alone."""
    if share.operation_id:
        return None
    is_sellers, sellers_state = share.name == "seller", escrow.seller_share.state
    if share.state == "ready":
        if escrow.is_called_off or share.failed_attempts:
            return "free"
        wanted = escrow.lock_operation_id if is_sellers else sellers_state in ("locked", "released")
        return "lock" if wanted else None
    if share.state != "locked":
        return None
    if ledger_closed_at > escrow.deadline:
        return "refund"
    fee_is_earned = sellers_state == "released" and not share.failed_attempts
    wanted = (escrow.release_wanted and may_release) if is_sellers else fee_is_earned
    return "release" if wanted and now < release_by(escrow) else None


def forgotten_ending(
    escrow: Escrow, share: Share, ledger_closed_at: int
) -> Literal["released", "refunded"] | None:
    """How a share left the ledger, when no server has that transaction. None if either could be."""
    if ledger_closed_at <= escrow.deadline:
        return "released"
    return None if details_of(share).get("fulfillment_is_public") else "refunded"


def obstacle_to_payment(seller: Account | None) -> str | None:
    if seller is None:
        return "is not funded yet, so an escrow cannot name it (tecNO_DST)"
    if seller.requires_destination_tag:
        return "requires a destination tag, which the escrow lacks (tecDST_TAG_NEEDED)"
    if seller.requires_deposit_authorisation:
        return "has DepositAuth set, so we could not release the escrow to it (tecNO_PERMISSION)"
    if seller.disallows_xrp:
        return "has DisallowXRP set, so it expects no XRP"
    return None
