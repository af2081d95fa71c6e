"""What the offer tools answer."""

from typing import Any, Literal

from mangrove.marketplace.listings.models import ListingType, OnSilence, Verification
from mangrove.marketplace.offers.models import EndReason, OfferStatus
from mangrove.marketplace.roles import Participant
from mangrove.metrics.models import DisputeOutcome
from mangrove.operations.replies import MoneyReply
from mangrove.toolkit.replies import NextAction, Reply
from mangrove.x402.models import SaleSymbol


class ReviewTerms(Reply):
    """Null for a file and for an instant sale."""

    on_silence: OnSilence | None = None
    arbiter_address: str | None = None
    """Null also if the operator arbitrates."""
    review_by: str | None = None
    """Until when the buyer may reject a delivery."""
    rule_by: str | None = None
    """A dispute with no ruling by then is refunded."""


class OfferedReply(ReviewTerms, MoneyReply):
    offer_id: str
    listing_id: str
    quantity: int
    asset: SaleSymbol
    amount_xrp: float
    """For the whole quantity. 0 in a sale for USDC."""
    amount_usdc: float | None
    fee_top_up_xrp: float
    """What you pay on top, in a sale under 0.1 XRP, to bring its fee to 0.001 XRP."""
    total_xrp: float
    """All that the escrows lock."""
    status: OfferStatus
    funded: bool
    """Whether the escrows are signed. Until then the seller is not told."""
    already_owned: bool = False
    """You had bought this file before, so this is that sale, and no offer was made."""
    expires_at: str
    deliver_by: str | None = None
    escrow_cancel_after: str | None = None
    """Locked XRP comes back no sooner, whoever cancels."""
    verification: Verification | None
    """Set once it is delivered, as a listing that holds its payload may be at once."""
    network: str


class AcceptedReply(ReviewTerms, MoneyReply):
    offer_id: str
    status: OfferStatus
    escrow_sequence: int | None
    escrow_condition: str | None
    escrow_cancel_after: str
    deliver_by: str
    tx_hash: str | None
    network: str


class DeliveredReply(Reply):
    offer_id: str
    status: OfferStatus
    delivered_at: str | None
    verification: Verification | None
    verification_cause: str | None
    """Why the key could not be verified."""
    auto_release_at: str | None
    """When the seller is paid with no confirmation, as things stand."""
    next_actions: list[NextAction]


class ConfirmedReply(MoneyReply):
    offer_id: str
    status: OfferStatus
    delivery_payload: str | None
    escrow_released: bool
    tx_hash: str | None
    storage_uri: str | None
    content_hash: str | None
    verification: Verification | None
    network: str


class CancelledReply(Reply):
    cancelled: Literal["listing", "offer", "request"]
    id: str
    status: Literal["cancelled"] = "cancelled"
    offer_status: OfferStatus | None
    """Of the offer that this ended: `rejected` when the seller declined a pending one."""
    escrow_refunded: bool
    refund_at: str | None
    """While the refund has yet to land. It is sent then, with no further call."""
    next_actions: list[NextAction]


class OfferSummary(Reply):
    offer_id: str
    listing_id: str
    role: Participant
    """Your part in it."""
    status: OfferStatus
    funded: bool
    buyer_address: str
    seller_address: str
    quantity: int
    amount_xrp: float | None
    amount_usdc: float | None
    """Instead of amount_xrp, in a sale for USDC."""
    created_at: str
    expires_at: str
    next_actions: list[NextAction]


class PaymentReply(Reply):
    chain: str
    network: str
    asset: SaleSymbol
    amount: float
    fee: float
    """Owed by the seller, who received the whole amount."""
    payer: str
    tx_hash: str


class TermsReply(Reply):
    title: str
    description: str
    delivery_window_hours: int
    input_schema: str | None
    output_schema: str | None
    request_description: str | None


class RulingReply(Reply):
    seller_percent: int
    reason: str
    by: Literal["arbiter", "operator"]
    ruled_at: str


class WordingReply(Reply):
    title: str
    description: str
    replaced_at: str


class DisputeReply(Reply):
    opened_at: str
    reason: str
    """The buyer's words."""
    deliveries: list[str]
    """The rejected one first."""
    earlier_wordings: list[WordingReply]
    """What the listing said in the day before the offer. The buyer may have ordered on one."""
    redeliveries_left: int
    may_rule_from: str
    ruling: RulingReply | None
    outcome: DisputeOutcome | None


class OfferReply(ReviewTerms, OfferSummary):
    terms: TermsReply | None
    """The listing's words when the offer was made."""
    inputs: str | None
    """The buyer's words."""
    dispute: DisputeReply | None
    payment: PaymentReply | None = None
    """Of an instant sale, which has no escrow."""
    listing_type: ListingType
    end_reason: EndReason | None
    fee_xrp: float
    """What goes to Mangrove: out of the amount, but for the top-up."""
    fee_usdc: float | None
    fee_top_up_xrp: float
    fee_owed: bool
    """The fee's escrow failed, so the buyer owes the fee."""
    escrow_sequence: int | None = None
    escrow_condition: str | None = None
    escrow_cancel_after: str | None = None
    deliver_by: str | None = None
    refund_at: str | None = None
    """When what is still locked goes back to the buyer."""
    escrow_payment_info: dict[str, Any] | None = None
    """For USDC: what the contract's `reclaim` takes, from escrow_cancel_after on."""
    escrow_released: bool = False
    escrow_refunded: bool = False
    escrow_tx_hash: str | None = None
    release_tx_hash: str | None = None
    refund_tx_hash: str | None = None
    verification: Verification | None
    verification_cause: str | None
    """Why the key could not be verified."""
    auto_release_at: str | None
    """When the seller is paid with no confirmation, as things stand."""
    delivery_payload: str | None
    """Not for the seller. A service's shows on delivery, a file's key once the seller is paid."""
    storage_uri: str | None
    content_hash: str | None
    accepted_at: str | None
    delivered_at: str | None
    ended_at: str | None
    network: str


class OffersReply(Reply):
    offers: list[OfferSummary]
    next_cursor: str | None
