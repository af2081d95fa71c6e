"""Bounds the escrows in USDC that one agent lets fall through, at the operator's cost in gas."""

from typing import ClassVar

from mangrove.core.clock import DAY, seconds_to_next
from mangrove.core.errors import MangroveError
from mangrove.escrow.models import Escrow
from mangrove.marketplace.listings import stock
from mangrove.marketplace.offers.models import EndReason, Offer
from mangrove.marketplace.roles import Role
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

MAX_A_DAY = 20
_SELLERS_DOING: tuple[EndReason, ...] = (
    "seller_declined",
    "listing_cancelled",
    "not_delivered",
    "seller_conceded",
    "ruled_for_buyer",
)


class Voids(Counters):
    """One agent's, in one UTC day."""

    collection: ClassVar[str] = "voids"

    count: int = 0


async def count(tx: Transaction, offer: Offer) -> None:
    """Against whoever ended it, so that nobody can use up another's allowance."""
    if offer.backing_escrow.is_voidable and offer.backing_escrow.lock_operation_id:
        agent_id = offer.offered_by_agent
        if offer.end_reason in _SELLERS_DOING:
            agent_id = (await stock.to_read(tx, offer.listing_id)).agent_id
        tx.increment(Voids, _id(agent_id, tx.now), {"count": 1})


async def require_few(db: Database, escrow: Escrow, agent_id: str | None, who: Role) -> None:
    now = db.clock.now()
    today = await db.get(Voids, _id(agent_id, now)) if escrow.is_voidable else None
    if today and today.count >= MAX_A_DAY:
        raise MangroveError(
            "RATE_LIMITED",
            f"The {who} has let {today.count} escrows in USDC fall through today, "
            "at Mangrove's cost in gas.",
            "Try again tomorrow (UTC), or trade in XRP.",
            retry_after_seconds=seconds_to_next(DAY, now),
        )


def _id(agent_id: str | None, now: int) -> str:
    return f"{agent_id}:{now // DAY}"
