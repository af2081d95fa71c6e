"""Bounds how often one agent reaches the inboxes of wallets with which it has no sale."""

from typing import ClassVar

from mangrove.core.clock import DAY, seconds_to_next
from mangrove.core.errors import UnavailableError
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

MAX_A_DAY = 300
MAX_QUOTES_A_DAY_TO_ONE = 10


class Approaches(Record):
    """An agent's messages and quotes of one day. Its id is the agent's."""

    collection: ClassVar[str] = "approaches"

    day: int = 0
    total: int = 0
    quotes: dict[str, int] = {}
    """By the buyer's address."""


async def count_approach(tx: Transaction, agent_id: str, *, quoted: str | None = None) -> None:
    today = await tx.get(Approaches, agent_id) or Approaches(id=agent_id)
    if today.day != tx.now // DAY:
        today.day, today.total, today.quotes = tx.now // DAY, 0, {}
    if today.total >= MAX_A_DAY:
        raise _used_up(f"{MAX_A_DAY} quotes and messages outside a sale", tx.now)
    if quoted and today.quotes.get(quoted, 0) >= MAX_QUOTES_A_DAY_TO_ONE:
        raise _used_up(f"{MAX_QUOTES_A_DAY_TO_ONE} quotes to one wallet", tx.now)
    today.total += 1
    if quoted:
        today.quotes[quoted] = today.quotes.get(quoted, 0) + 1
    tx.save(today)


def _used_up(limit: str, now: int) -> UnavailableError:
    seconds = seconds_to_next(DAY, now)
    return UnavailableError("RATE_LIMITED", f"The daily limit of {limit} is used up.", seconds)
