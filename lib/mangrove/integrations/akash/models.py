"""What is kept of a deployment: never the key, the SDL or the manifest."""

from typing import ClassVar, Literal

from mangrove.core.ids import digest
from mangrove.core.money import Units
from mangrove.store.records import Record


class Attempt(Record):
    """One request for a deployment, recorded before it is sent to the Console."""

    collection: ClassVar[str] = "akash_attempts"

    sdl_digest: str
    group_count: int
    budget_uakt: Units
    akt_price_uact: Units
    stage: Literal["creating", "bidding", "delivered", "no_bids", "closed"] = "creating"
    sent_at: int | None = None
    """When the latest create request may have been sent."""
    earlier_dseqs: list[str] = []
    """The account's recent deployments just before that, which cannot be its result."""
    dseq: str | None = None
    bidding_since_at: int = 0
    limit_hours: int | None = None
    """The runtime limit that the Console has confirmed."""
    hours_paid: int = 0
    """What the limit is to reach."""
    turn_id: str | None = None
    turn_ends_at: int = 0
    """One call at a time acts on an attempt, until this time at the latest."""

    @property
    def has_work(self) -> bool:
        is_short = self.stage == "delivered" and (self.limit_hours or 0) < self.hours_paid
        return self.stage in ("creating", "bidding") or is_short


class Claim(Record):
    """A deployment that an attempt accounts for, so that no other takes it for its own."""

    collection: ClassVar[str] = "akash_claims"

    attempt_by_agent: dict[str, str] = {}
    """Two Akash accounts can hold the same dseq."""

    @staticmethod
    def id_of(network: str, dseq: str) -> str:
        return digest(network, dseq)
