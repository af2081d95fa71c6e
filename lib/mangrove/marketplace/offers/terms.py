"""The parts of an offer that fix what was agreed, and that record a dispute over it, as stored."""

from typing import Literal

from mangrove.core.stored import Stored
from mangrove.marketplace.listings.models import OnSilence, Wording
from mangrove.marketplace.roles import Role
from mangrove.metrics.models import DisputeOutcome


class Terms(Stored):
    """The listing's words when the offer was made. Later edits do not reach them."""

    title: str
    description: str
    delivery_window_hours: int
    input_schema: str | None = None
    output_schema: str | None = None
    request_description: str | None = None
    """What the buyer had asked for, if the listing is a quote for a request."""
    earlier_wordings: list[Wording] = []
    """Of the day before, or a seller could promise less between a buyer's reading and its offer."""


class Review(Stored):
    """A buyer's right to reject a service. A file has none, and nor has an offer of format 1."""

    on_silence: OnSilence
    arbiter_address: str | None
    """Named by both sides. None leaves it to the operator."""
    deliver_by: int
    review_by: int
    rule_by: int


class Ruling(Stored):
    seller_percent: int
    sealed_reason: str
    by: Literal["arbiter", "operator"]
    ruled_at: int


class Dispute(Stored):
    opened_at: int
    sealed_reason: str
    sealed_deliveries: list[str]
    """The rejected one first. They are kept as evidence, whatever the outcome."""
    is_answered: bool = False
    """The seller has since written or delivered again."""
    arbiter_is_called: bool = False
    """It has been told that it may rule."""
    ruling: Ruling | None = None
    outcome: DisputeOutcome | None = None

    @property
    def winner(self) -> Role | None:
        if self.outcome == "won_by_buyer":
            return "buyer"
        return "seller" if self.outcome == "won_by_seller" else None
