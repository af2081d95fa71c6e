"""What the operator spends on network fees for other people."""

import random
from typing import ClassVar

from mangrove.core.clock import DAY, seconds_to_next
from mangrove.core.errors import UnavailableError
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

_SHARDS = 8


class OperatorFees(Counters):
    """One shard of a network's spending in one UTC day that no sale repaid."""

    collection: ClassVar[str] = "operator_fees"

    spent_drops: int = 0


def _shard_ids(network: str, now: int) -> list[str]:
    day = f"{network}:{now // DAY}"
    return [day, *(f"{day}:{number}" for number in range(1, _SHARDS))]


def record_fee(tx: Transaction, network: str, fee_drops: int) -> None:
    shard_id = random.choice(_shard_ids(network, tx.now))
    tx.increment(OperatorFees, shard_id, {"spent_drops": fee_drops})


async def spent_today(db: Database, network: str) -> int:
    shards = await db.get_many(OperatorFees, _shard_ids(network, db.clock.now()))
    return sum(shard.spent_drops for shard in shards if shard)


async def require_budget(db: Database, network: str, budget_drops: int) -> int:
    """Refuse new work once the day's budget is spent, or else say what is left of it."""
    now = db.clock.now()
    if (left_drops := budget_drops - await spent_today(db, network)) <= 0:
        raise UnavailableError(
            "SERVICE_PAUSED",
            "New sales are paused: the operator's budget for today's network fees is spent.",
            seconds_to_next(DAY, now),
        )
    return left_drops
