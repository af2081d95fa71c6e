"""The fee queue: where transactions wait while the open ledger is full.

Other people's transactions are not made. `Traffic` says what they would do to the price.
"""

from dataclasses import dataclass

from mangrove.sandbox.xrpl.ledger.accounts import BASE_FEE_DROPS
from mangrove.sandbox.xrpl.transaction import Transaction

REFERENCE_LEVEL = 256
MEDIAN_LEVEL = 500 * REFERENCE_LEVEL
_MOST_OF_ONE_ACCOUNT = 10
_LEDGERS_IN_QUEUE = 20
_LEAST_SIZE = 2_000


@dataclass(frozen=True)
class Traffic:
    ledger_size: int = 1_000
    """Past this many transactions, the open ledger's price escalates."""
    fills_ledgers: bool = False
    """Others take what room is left in each ledger, once the queue has had its turn."""
    bid_drops: int = 0
    """What others pay in the queue. Only a transaction that pays more gets a turn."""
    fills_queue: bool = False
    """They fill the queue too, so that it takes only what pays more."""

    @property
    def bid_level(self) -> int:
        return self.bid_drops * REFERENCE_LEVEL // BASE_FEE_DROPS


class FeeQueue:
    def __init__(self) -> None:
        self.traffic = Traffic()
        self._waiting: dict[tuple[str, int], tuple[Transaction, int]] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def capacity(self) -> int:
        return max(_LEAST_SIZE, _LEDGERS_IN_QUEUE * self.traffic.ledger_size)

    @property
    def least_level(self) -> int:
        return self.traffic.bid_level + 1 if self.traffic.fills_queue else REFERENCE_LEVEL

    def open_level(self, in_ledger: int) -> int:
        """What it takes to get straight into the open ledger."""
        size = self.traffic.ledger_size
        count = max(in_ledger, size + 1) if self.traffic.fills_ledgers else in_ledger
        return MEDIAN_LEVEL * count**2 // size**2 if count > size else REFERENCE_LEVEL

    def of(self, account: str) -> list[tuple[Transaction, int]]:
        """Its transactions and their fee levels, in the order of their numbers."""
        return [self._waiting[key] for key in sorted(self._waiting) if key[0] == account]

    def get(self, transaction_hash: str) -> Transaction | None:
        found = (each for each, _ in self._waiting.values() if each.hash == transaction_hash)
        return next(found, None)

    def next_sequence(self, account: str, sequence: int) -> int:
        while (account, sequence) in self._waiting:
            sequence += 1
        return sequence

    def admit(self, transaction: Transaction, level: int) -> str:
        key = transaction.account, transaction.number
        if key in self._waiting:
            if level <= self._waiting[key][1] * 5 // 4:
                return "telCAN_NOT_QUEUE_FEE"
        elif len(self.of(transaction.account)) >= _MOST_OF_ONE_ACCOUNT or level < self.least_level:
            return "telCAN_NOT_QUEUE_FULL"
        self._waiting[key] = transaction, level
        return "terQUEUED"

    def drop(self, transaction: Transaction) -> None:
        self._waiting.pop((transaction.account, transaction.number), None)

    def next_to_apply(self) -> Transaction | None:
        """The best paying one that outbids the traffic, and waits behind no other."""
        ready = [
            (each, level)
            for (account, number), (each, level) in self._waiting.items()
            if level > self.traffic.bid_level
            and (each.uses_ticket or (account, number - 1) not in self._waiting)
        ]
        # rippled breaks a tie by hashes that the stand-in does not have.
        return max(ready, key=lambda each: (each[1], each[0].uses_ticket))[0] if ready else None

    def push_out_cheap(self) -> None:
        least = self.least_level
        self._waiting = {key: each for key, each in self._waiting.items() if each[1] >= least}
