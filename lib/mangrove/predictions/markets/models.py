"""Markets, the bets in them, and what they pay."""

from typing import ClassVar, Literal

from pydantic import Field

from mangrove.core.stored import Stored
from mangrove.predictions.sources.port import Outcome
from mangrove.store.counters import Counters
from mangrove.store.records import Record

Pools = dict[Outcome, int]
RefundReason = Literal["called_off", "no_result", "no_winners", "voided"]


class Sighting(Stored):
    """A final result, which must stand for a while before it pays."""

    score: tuple[int, int]
    outcome: Outcome
    seen_at: int
    known_at: int
    """When the source had it, which is earlier than `seen_at` if nobody was asking."""


class WalletTotal(Stored):
    address: str
    stake_units: int = 0
    payout_units: int = 0


class Progress(Stored):
    """How far settlement has come. It is saved in the commit of each page."""

    stage: Literal["sifting", "paying"] = "sifting"
    cursor: str | None = None
    winning_units: int = 0
    """The winning stakes paid so far."""
    paid_units: int = 0
    wallet: WalletTotal | None = None
    """The last wallet of the page before, whose positions may go on in the next."""


class Market(Record):
    collection: ClassVar[str] = "markets"

    source: str
    match_id: str
    home: str
    away: str
    league: str
    kickoff_at: int
    started_by: int | None = None
    closes_at: int
    state: Literal["open", "closed", "settling", "settled"] = "open"
    """Pool shards exist exactly while it is `open`, which it may still be after `closes_at`."""
    due_at: int | None
    """When the clock next gives the resolver something to do."""
    pools: Pools = Field(default_factory=dict)
    """Empty while the shards hold them."""
    late_units: int = 0
    """Stakes placed after the real kickoff, which have left the pools."""
    final: Sighting | None = None
    refund_reason: RefundReason | None = None
    progress: Progress | None = None
    settled_at: int | None = None

    @staticmethod
    def id_for(source: str, match_id: str) -> str:
        return f"{source}-{match_id}"

    @property
    def details(self) -> str:
        return f"{self.home} vs. {self.away}"

    @property
    def is_decided(self) -> bool:
        return self.state in ("settling", "settled")

    @property
    def result(self) -> Sighting | None:
        return self.final if self.is_decided else None


class MarketNames(Record):
    """The teams and leagues that have had a market, the latest last. There is one such record."""

    collection: ClassVar[str] = "market_names"
    ID: ClassVar[str] = "all"

    teams: list[str] = []
    leagues: list[str] = []


class PoolShard(Counters):
    """A share of an open market's pools, so that no one document takes every bet."""

    collection: ClassVar[str] = "pool_shards"

    home_units: int = 0
    draw_units: int = 0
    away_units: int = 0


PositionState = Literal["active", "won", "lost", "refunded"]


class Position(Record):
    """One bet. Its journal entry has the same id."""

    collection: ClassVar[str] = "positions"

    market_id: str
    wallet_address: str
    outcome: Outcome
    stake_units: int
    placed_at: int
    state: PositionState = "active"
    payout_units: int = 0


class Payout(Record):
    """All that one market pays one wallet. The amount is final from the moment it exists."""

    collection: ClassVar[str] = "payouts"

    market_id: str
    wallet_address: str
    units: int
    claimable: bool

    @staticmethod
    def id_for(market_id: str, address: str) -> str:
        return f"{market_id}:{address}"


class ClaimReceipt(Record):
    """What one call claimed. Kept only to answer a retry with the same idempotency key."""

    collection: ClassVar[str] = "claim_receipts"

    wallet_address: str
    units: int = 0
    markets: int = 0
    balance_units: int = 0
    more_remains: bool = False
    purge_at: int
