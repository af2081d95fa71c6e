"""Every closed ledger. Each stores only what it changed, and a run of empty ones is not stored."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter

from mangrove.sandbox.xrpl.ledger import keys
from mangrove.sandbox.xrpl.ledger.metadata import affected_accounts
from mangrove.sandbox.xrpl.ledger.view import Json, View
from mangrove.sandbox.xrpl.transaction import Transaction

FIRST_INDEX = 2


@dataclass(frozen=True)
class Validated:
    transaction: Transaction
    meta: Json
    ledger_index: int

    @property
    def position(self) -> tuple[int, int]:
        return self.ledger_index, self.meta["TransactionIndex"]


@dataclass(frozen=True)
class ClosedLedger:
    index: int
    close_time: int
    total_drops: int
    transactions: list[Validated] = field(default_factory=list)

    @property
    def hash(self) -> str:
        # It ends in the index, so that a ledger that was never stored can be found by its hash.
        digest = keys.hash_hex(f"{self.index} {self.close_time} {self.total_drops}".encode())
        return f"{digest[:56]}{self.index:08X}"


class History:
    def __init__(self) -> None:
        self._ledgers: list[ClosedLedger] = []
        self._versions: dict[str, list[tuple[int, Json | None]]] = defaultdict(list)
        self._by_account: dict[str, list[Validated]] = defaultdict(list)
        self.by_hash: dict[str, Validated] = {}
        self.ledgers_served: int | None = None
        """How many of the latest ledgers the node admits to having. None is all."""

    def __bool__(self) -> bool:
        return bool(self._ledgers)

    @property
    def last(self) -> ClosedLedger:
        return self._ledgers[-1]

    @property
    def first_served(self) -> int:
        served = self.ledgers_served or self.last.index
        return max(FIRST_INDEX, self.last.index - served + 1)

    def append(self, ledger: ClosedLedger, changes: dict[str, Json | None]) -> None:
        self._ledgers.append(ledger)
        for key, entry in changes.items():
            self._versions[key].append((ledger.index, entry))
        for validated in ledger.transactions:
            self.by_hash[validated.transaction.hash] = validated
            for address in affected_accounts(validated.meta):
                self._by_account[address].append(validated)

    def ledger(self, index: int) -> ClosedLedger:
        """Any ledger from FIRST_INDEX to the last. Skipped ones are spread evenly over time."""
        place = bisect_left(self._ledgers, index, key=attrgetter("index"))
        after = self._ledgers[place]
        if after.index == index:
            return after
        before = self._ledgers[place - 1]
        seconds = after.close_time - before.close_time
        elapsed = seconds * (index - before.index) // (after.index - before.index)
        return ClosedLedger(index, before.close_time + elapsed, before.total_drops)

    def entry(self, key: str, index: int) -> Json | None:
        versions = self._versions.get(key, [])
        place = bisect_right(versions, index, key=itemgetter(0))
        return versions[place - 1][1] if place else None

    def of_account(self, address: str) -> list[Validated]:
        return self._by_account.get(address, [])

    def next_view(self) -> View:
        last = self.last
        return View(lambda key: self.entry(key, last.index), last.index + 1, last.close_time)
