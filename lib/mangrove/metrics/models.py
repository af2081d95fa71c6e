"""The raw record of what happens in the marketplace, as stored."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from mangrove.core.money import Amount
from mangrove.core.stored import Stored
from mangrove.store.port import Document
from mangrove.store.records import Record


class Event(Stored):
    occurred_at: int
    category: str | None
    subcategory: str | None


class Searched(Event):
    kind: Literal["search"] = "search"
    agent_id: str
    """Lets a rollup discount one agent's repeats."""
    query: str | None
    tags: list[str]
    result_count: int


class Listed(Event):
    kind: Literal["listing"] = "listing"
    listing_id: str
    tags: list[str]
    seller_address: str
    price_drops: int


Counts = Literal["all", "sale", "volume"]


class Sold(Event):
    kind: Literal["sale"] = "sale"
    offer_id: str
    listing_id: str
    seller_address: str
    buyer_address: str
    asset: str
    units: int
    quantity: int = 1
    listed_at: int
    counts: Counts = "all"
    """A sale whose fee is unpaid comes in two events, and its volume only once the fee is paid."""

    def volume_in(self, asset: str) -> tuple[int, int]:
        """The units sold and their price. Nothing for a sale in another asset."""
        is_counted = self.asset == asset and self.counts != "sale"
        return (self.quantity, self.units) if is_counted else (0, 0)


DisputeOutcome = Literal["won_by_buyer", "won_by_seller", "split", "settled", "unresolved"]
"""`settled`: the buyer chose to pay after all. `unresolved`: nobody ruled in time."""


class Disputed(Stored):
    kind: Literal["dispute"] = "dispute"
    occurred_at: int
    stage: Literal["opened"] | DisputeOutcome


class Swapped(Stored):
    kind: Literal["swap"] = "swap"
    occurred_at: int
    swap_id: str
    venue_id: str
    sold: Amount
    bought: Amount


class Activity(Record):
    """Written once and never changed, so a reader of the feed meets each event once."""

    collection: ClassVar[str] = "activity"
    format_version: ClassVar[int] = 3

    events: list[
        Annotated[Searched | Listed | Sold | Disputed | Swapped, Field(discriminator="kind")]
    ]
    purge_at: int

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        """Format 3 made each side of a swap an Amount."""
        if from_version == 1:
            return data
        events = [
            event | {side: _as_amount(event[side]) for side in ("sold", "bought") if side in event}
            for event in data["events"]
        ]
        return {**data, "events": events}

    @classmethod
    def is_outdated(cls, document: Document) -> bool:
        """Never rewritten by a migration: the feed would show it again, to be counted twice."""
        return False


def _as_amount(side: dict[str, Any]) -> dict[str, Any]:
    asset = dict(side)
    return {"units": asset.pop("units"), "asset": asset}
