"""Ratings and each wallet's public record, as stored."""

from typing import Any, ClassVar, Literal

from mangrove.marketplace.roles import Role
from mangrove.store.counters import Counters
from mangrove.store.records import Record


class Reputation(Counters):
    """Its id is the wallet's address. It changes only by increments, so sales never conflict."""

    collection: ClassVar[str] = "reputations"

    seller_score_sum: int = 0
    """Over its voices, as are the counts of ratings."""
    seller_rating_count: int = 0
    buyer_score_sum: int = 0
    buyer_rating_count: int = 0
    sales: int = 0
    purchases: int = 0
    sold_drops: int = 0
    bought_drops: int = 0
    sold_usdc_units: int = 0
    bought_usdc_units: int = 0
    counterparties: int = 0
    deliveries: int = 0
    missed_deliveries: int = 0
    unconfirmed_services: int = 0
    disputes_won: int = 0
    disputes_lost: int = 0
    disputes_split: int = 0
    disputes_unresolved: int = 0
    refunds_by_default: int = 0
    """Those of the unresolved ones in which it was the buyer."""
    rulings_for_buyer: int = 0
    rulings_for_seller: int = 0
    rulings_split: int = 0
    rulings_missed: int = 0

    @property
    def seller_rating(self) -> float | None:
        return _ratio(self.seller_score_sum, self.seller_rating_count)

    @property
    def buyer_rating(self) -> float | None:
        return _ratio(self.buyer_score_sum, self.buyer_rating_count)

    @property
    def delivery_rate(self) -> float | None:
        return _ratio(self.deliveries, self.deliveries + self.missed_deliveries)


def _ratio(total: int, count: int) -> float | None:
    return round(total / count, 2) if count else None


class Counterparties(Record):
    """Marks that two wallets have traded, whichever of them sold."""

    collection: ClassVar[str] = "counterparties"

    @staticmethod
    def id_of(one_address: str, other_address: str) -> str:
        return ":".join(sorted((one_address, other_address)))


class Rating(Record):
    collection: ClassVar[str] = "ratings"
    format_version: ClassVar[int] = 2

    offer_id: str
    listing_id: str
    rater_address: str
    rated_address: str
    role: Role
    """The rater's part in the sale."""
    score: int
    comment: str | None
    counts: Literal["by_voice", "by_itself", "not_at_all"] = "by_voice"
    """One of format 1 counts by itself, until `mangrove admin migrate` recounts it."""
    created_at: int

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        return {**data, "counts": "by_itself"}


class Voice(Record):
    """One counterparty's say in a wallet's rating, which is its latest score."""

    collection: ClassVar[str] = "voices"

    score: int
    rated_at: int


class AgentVoice(Record):
    """Leads an agent's further wallets to the voice that it has already."""

    collection: ClassVar[str] = "agent_voices"

    voice_id: str
