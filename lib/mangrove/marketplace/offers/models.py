"""An offer, as stored."""

from typing import Any, ClassVar, Literal, assert_never, get_args

from pydantic import computed_field

from mangrove.core.categories import Category
from mangrove.core.money import Amount, Units
from mangrove.core.stored import Stored
from mangrove.escrow.models import Escrow
from mangrove.marketplace.listings.models import (
    Checked,
    Listing,
    ListingType,
)
from mangrove.marketplace.offers import formats
from mangrove.marketplace.offers.terms import Dispute, Review, Terms
from mangrove.marketplace.roles import ROLES, Participant, Role
from mangrove.store.records import Record

OfferStatus = Literal[
    "pending", "accepted", "delivered", "disputed", "completed", "rejected", "cancelled", "expired"
]
EndReason = Literal[
    "buyer_cancelled",
    "seller_declined",
    "listing_cancelled",
    "sold_out",
    "funding_failed",
    "not_accepted",
    "not_delivered",
    "not_released",
    "seller_conceded",
    "ruled_for_buyer",
    "unresolved_dispute",
]
Phase = Literal["unlocked", "locked", "delivered", "paid", "fell_through"]
"""Where a status leaves the money. Code outside this folder asks for this, not for the status."""

OPEN_PHASES: tuple[Phase, ...] = ("unlocked", "locked", "delivered")


def phase_of(status: OfferStatus) -> Phase:
    match status:
        case "pending":
            return "unlocked"
        case "accepted":
            return "locked"
        case "delivered" | "disputed":
            return "delivered"
        case "completed":
            return "paid"
        case "rejected" | "cancelled" | "expired":
            return "fell_through"
        case _:
            assert_never(status)


def statuses_in(*phases: Phase) -> list[OfferStatus]:
    return [status for status in get_args(OfferStatus) if phase_of(status) in phases]


class InstantPayment(Stored):
    """What paid for a sale that had no escrow. The seller received the whole price."""

    operation_id: str
    network: str
    """In CAIP-2."""
    fee_units: Units
    """Booked to the seller."""
    payer: str
    tx_hash: str


class Offer(Checked):
    """A deal between a buyer and a seller. Either `escrow` or `payment` holds its money's side."""

    collection: ClassVar[str] = "offers"
    format_version: ClassVar[int] = 3
    check_job: ClassVar[str] = "delivery"

    listing_id: str
    listed_at: int
    listing_type: ListingType
    category: Category
    subcategory: str | None
    terms: Terms | None = None
    """None in an offer of format 1."""
    review: Review | None = None
    sealed_inputs: str | None = None
    dispute: Dispute | None = None
    buyer_address: str
    seller_address: str
    network: str
    quantity: int = 1
    price: Amount
    """For the whole quantity."""
    escrow: Escrow | None = None
    payment: InstantPayment | None = None
    """Of an instant sale, which is completed in the commit that makes it."""
    require_verified: bool = False
    offered_by_agent: str | None = None
    offered_by_key: str | None = None
    within_one_agent: bool = False
    """One agent is on both sides, so the sale counts for no record and no figure."""
    is_volume_booked: bool = False
    """Its volume has been counted, or waits as an UnpaidSale."""
    buyer_agent_id: str | None = None
    """The agent that paid by x402 is the buyer, even if it has not linked the wallet."""

    status: OfferStatus = "pending"
    """Only Lifecycle.apply changes it."""
    end_reason: EndReason | None = None
    holds_stock: bool = False
    held_until: int | None = None
    """When it lets a single item go, unless it is accepted first."""
    awaits_room_with: str | None = None
    """The seller's address, while `auto_accept` has too many newcomers' sales to take this one."""
    is_newcomers: bool = False
    """It is one of those sales."""
    refused_releases: dict[str, Literal["mismatch", "unverified"]] = {}
    """Confirmations that waited for a verdict which forbade paying, by operation id."""
    fee_owed: bool = False
    """The sale stands, but its fee's escrow did not pay, so the fee is booked to the buyer."""
    rated_by: list[Role] = []

    created_at: int
    accepted_at: int | None = None
    delivered_at: int | None = None
    ended_at: int | None = None
    look_at: int | None = None
    """When its job is due."""

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        return formats.to_format_2(data) if from_version == 1 else formats.to_format_3(data)

    @property
    def backing_escrow(self) -> Escrow:
        """For code that an instant sale never reaches."""
        assert self.escrow, "an instant sale has no escrow"
        return self.escrow

    @property
    def fee(self) -> Amount:
        return (
            self.price.asset.amount(self.payment.fee_units)
            if self.payment
            else self.backing_escrow.fee
        )

    @property
    def total(self) -> Amount:
        """All that the buyer pays: the price and, in a very small sale, part of the fee."""
        return self.escrow.total if self.escrow else self.price

    @property
    def sold_for(self) -> Amount:
        """The price, less any part that a ruling gave back."""
        returned = self.escrow.payer_share if self.escrow else None
        return self.price.asset.amount(self.price.units - (returned.units if returned else 0))

    @property
    def funded(self) -> bool:
        return self.escrow is None or self.escrow.is_signed

    @property
    def funding_operation_id(self) -> str:
        return (
            self.payment.operation_id if self.payment else self.backing_escrow.funding_operation_id
        )

    @property
    def expires_at(self) -> int:
        return self.escrow.lock_by if self.escrow else self.created_at

    @property
    def phase(self) -> Phase:
        return phase_of(self.status)

    @property
    def fell_through(self) -> bool:
        return self.phase == "fell_through"

    @property
    def seller_is_paid(self) -> bool:
        return self.escrow is None or self.escrow.is_released

    def address_of(self, role: Role) -> str:
        return self.buyer_address if role == "buyer" else self.seller_address

    @property
    def participants(self) -> dict[Participant, str]:
        """Each one's address."""
        addresses: dict[Participant, str] = {role: self.address_of(role) for role in ROLES}
        if self.dispute and self.review and self.review.arbiter_address:
            addresses["arbiter"] = self.review.arbiter_address
        return addresses

    def sealed_at(self, place: Literal["inputs", "rejection", "ruling"]) -> str:
        """The context that a text is sealed with. A delivery's is the listing's id."""
        return f"{self.id}:{place}"

    @staticmethod
    def view(party: str, role: Participant | None, status: OfferStatus | None) -> str:
        return f"{party}:{role or '*'}:{status or '*'}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cancel_after(self) -> int | None:
        """The escrow's deadline, where an index can reach it."""
        return self.escrow.deadline if self.escrow else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def disputed_at(self) -> int | None:
        """Where an index can reach it."""
        return self.dispute.opened_at if self.dispute else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def views(self) -> list[str]:
        """Each filter of marketplace_list_offers that finds this offer: one index serves all."""
        parties = [(address, role) for role, address in self.participants.items()]
        if self.buyer_agent_id:
            parties.append((self.buyer_agent_id, "buyer"))
        return [
            self.view(party, role_filter, status_filter)
            for party, role in parties
            for role_filter in (role, None)
            for status_filter in (self.status, None)
        ]


def terms_of(listing: Listing, now: int, request: Listing | None = None) -> dict[str, Any]:
    """What an offer copies from its listing, and from the request that the listing answers."""
    copied = {
        "listing_type",
        "category",
        "storage_uri",
        "content_hash",
        "seller_address",
    }
    return {
        "listing_id": listing.id,
        "listed_at": listing.created_at,
        # Market figures show it, and a quote's words are private.
        "subcategory": listing.subcategory if listing.is_on_the_market else None,
        "terms": Terms(
            title=listing.title,
            description=listing.description,
            delivery_window_hours=listing.delivery_window_hours,
            input_schema=listing.input_schema,
            output_schema=listing.output_schema,
            request_description=request.description if request else None,
            earlier_wordings=listing.recent_wordings(now),
        ),
        **listing.model_dump(include=copied),
    }


class Commitment(Stored):
    """A signed offer locks nothing, so this keeps a wallet's offers within its balance."""

    offer_id: str
    listing_id: str
    units: Units
    """Of the one asset that this wallet can put in escrow."""


class OpenOffers(Record):
    """A buyer's pending offers, in one document so that a commit can rest on all of them."""

    collection: ClassVar[str] = "open_offers"

    format_version: ClassVar[int] = 2

    commitments: list[Commitment] = []

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        commitments = [dict(each) for each in data["commitments"]]
        for each in commitments:
            each["units"] = each.pop("drops")
        return {**data, "commitments": commitments}


class NewcomerSales(Record):
    """What `auto_accept` has open with buyers who have never paid. Its id is the seller's."""

    collection: ClassVar[str] = "newcomer_sales"

    offer_ids: list[str] = []
    has_queue: bool = False


class DisputeHistory(Record):
    """What `auto_accept` holds against a buyer. Its id is the buyer's address."""

    collection: ClassVar[str] = "dispute_histories"

    open_against: list[str] = []
    """The seller of each open dispute."""
    last_failed_at: int | None = None
    """When it last lost one, or left one unresolved."""
