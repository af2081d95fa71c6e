"""The closed ledgers and the open one. Each change is journalled before it is made in memory."""

from cachetools import LRUCache

from mangrove.sandbox.journal import Journal
from mangrove.sandbox.xrpl import closing, engine
from mangrove.sandbox.xrpl.errors import RpcError
from mangrove.sandbox.xrpl.history import FIRST_INDEX, ClosedLedger, History, Validated
from mangrove.sandbox.xrpl.ledger import accounts, keys
from mangrove.sandbox.xrpl.ledger.view import Json, View
from mangrove.sandbox.xrpl.pool import Pool
from mangrove.sandbox.xrpl.queue import REFERENCE_LEVEL, FeeQueue
from mangrove.sandbox.xrpl.transaction import Transaction
from mangrove.sandbox.xrpl.transactors.catalogue import transactor_for

_MAX_PENDING = 20_000
_MAX_REMEMBERED_REFUSALS = 1_000


class LedgerChain:
    def __init__(self, first_close_time: int, network_id: int | None, journal: Journal | None):
        self.network_id = network_id
        self.history = History()
        self.open_transactions: dict[str, Transaction] = {}
        self.queue = FeeQueue()
        self._pool = Pool()
        self._refused: LRUCache[str, Transaction] = LRUCache(_MAX_REMEMBERED_REFUSALS)
        self._journal = journal
        since_last_close = self._restore(journal) if journal else []
        if not self.history:
            genesis = View(lambda key: None, index=1, parent_close_time=0)
            accounts.create_account(genesis, accounts.GENESIS_ADDRESS, accounts.TOTAL_DROPS)
            self._append(ClosedLedger(FIRST_INDEX, first_close_time, accounts.TOTAL_DROPS), genesis)
        self._reopen()
        for transaction in since_last_close:
            self._accept(transaction, self.run(transaction))
            self.release_successors(transaction)

    def run(self, transaction: Transaction) -> engine.Outcome:
        """What the transaction would do to the open ledger."""
        return engine.run(self.open, transaction, self.network_id or 0)

    @property
    def open_level(self) -> int:
        return self.queue.open_level(len(self.open_transactions))

    @property
    def has_work(self) -> bool:
        """Whether the next ledgers would hold a transaction."""
        return bool(self.open_transactions or self.queue.next_to_apply())

    def level_of(self, transaction: Transaction) -> int:
        due_drops = transactor_for(transaction.fields).base_fee_drops(transaction, self.open)
        paid_drops = int(transaction.fields["Fee"])
        return paid_drops * REFERENCE_LEVEL // due_drops if due_drops else REFERENCE_LEVEL

    def must_queue(self, transaction: Transaction, outcome: engine.Outcome) -> bool:
        if outcome.code == "terPRE_SEQ":
            root = self.open.get(keys.account(transaction.account))
            assert root
            return transaction.number <= self.queue.next_sequence(root["Account"], root["Sequence"])
        if outcome.effects is None or self.open_level == REFERENCE_LEVEL:
            return False
        return self.level_of(transaction) < self.open_level

    def submit(self, transaction: Transaction, *, fail_hard: bool) -> tuple[engine.Outcome, bool]:
        """Returns the outcome, and whether the node keeps the transaction."""
        if len(self._pool) >= _MAX_PENDING:
            raise RpcError("tooBusy", f"{_MAX_PENDING} transactions wait for a ledger to close.")
        outcome = self._run_or_queue(transaction)
        if outcome.code != engine.SUCCESS:
            self._refused[transaction.hash] = transaction
            if fail_hard:
                return engine.Outcome(outcome.code), False
        if self._journal:
            self._journal.append({"submitted": vars(transaction)})
        self._accept(transaction, outcome)
        return outcome, True

    def release_successors(self, transaction: Transaction) -> None:
        """Applies the held transactions that were waiting in line behind this one."""
        if transaction.hash not in self.open_transactions:
            return
        number = transaction.number + 1
        while any(map(self._retry, self._pool.spending(transaction.account, number))):
            number += 1

    def unvalidated(self, transaction_hash: str) -> Transaction | None:
        kept = self._pool.get(transaction_hash) or self.queue.get(transaction_hash)
        return kept or self._refused.get(transaction_hash)

    def close(self, close_time: int) -> None:
        self._retry_pool()
        last, view = self.history.last, self.history.next_view()
        settled = closing.settle(view, self.open_transactions.values(), self.network_id or 0)
        burned_drops = sum(int(each.transaction.fields["Fee"]) for each in settled)
        close_time = max(close_time, last.close_time)
        self._append(
            ClosedLedger(view.index, close_time, last.total_drops - burned_drops, settled), view
        )
        self._reopen()

    def skip(self, count: int, close_time: int) -> None:
        """Closes `count` empty ledgers in one step, the last of them at `close_time`."""
        assert not self.open_transactions
        last = self.history.last
        ledger = ClosedLedger(
            last.index + count, max(close_time, last.close_time), last.total_drops
        )
        self._append(ledger, self.history.next_view())
        self._reopen()

    def _run_or_queue(self, transaction: Transaction) -> engine.Outcome:
        outcome = self.run(transaction)
        if self.must_queue(transaction, outcome):
            return engine.Outcome(self.queue.admit(transaction, self.level_of(transaction)))
        return outcome

    def _take_from_queue(self) -> None:
        self.queue.push_out_cheap()
        while len(self.open_transactions) <= self.queue.traffic.ledger_size and (
            transaction := self.queue.next_to_apply()
        ):
            self.queue.drop(transaction)
            if (outcome := self.run(transaction)).effects:
                if self._journal:  # Again, as it may have waited for longer than the pool holds.
                    self._journal.append({"submitted": vars(transaction)})
                self._accept(transaction, outcome)

    def _accept(self, transaction: Transaction, outcome: engine.Outcome) -> None:
        self._pool.keep(transaction, self.open.index)
        self._apply(transaction, outcome)

    def _apply(self, transaction: Transaction, outcome: engine.Outcome) -> bool:
        if outcome.effects is None:
            return False
        self.queue.drop(transaction)
        self.open.absorb(outcome.effects)
        self.open_transactions[transaction.hash] = transaction
        return True

    def _retry(self, transaction: Transaction) -> bool:
        if transaction.hash in self.open_transactions:
            return False
        return self._apply(transaction, self._run_or_queue(transaction))

    def _retry_pool(self) -> None:
        for transaction in closing.in_canonical_order(self._pool.transactions()):
            self._retry(transaction)

    def _reopen(self) -> None:
        self.open: View = self.history.next_view()
        self.open_transactions = {}
        self._pool.sweep(self.history)
        self._take_from_queue()
        self._retry_pool()

    def _append(self, ledger: ClosedLedger, view: View) -> None:
        if self._journal:
            self._journal.append(
                {
                    "closed": ledger.index,
                    "close_time": ledger.close_time,
                    "total_drops": ledger.total_drops,
                    "metas": {each.transaction.hash: each.meta for each in ledger.transactions},
                    "changes": view.changes,
                }
            )
        self.history.append(ledger, view.changes)

    def _restore(self, journal: Journal) -> list[Transaction]:
        """Loads closed ledgers as they were stored, without running their transactions again."""
        since_last_close: list[Transaction] = []
        for record in journal.read():
            if "submitted" in record:
                since_last_close.append(Transaction(**record["submitted"]))
                continue
            for transaction in since_last_close:
                self._pool.keep(transaction, self.history.last.index + 1)
            since_last_close = []
            self.history.append(self._stored_ledger(record), record["changes"])
            self._pool.sweep(self.history)
        return since_last_close

    def _stored_ledger(self, record: Json) -> ClosedLedger:
        index, settled = record["closed"], []
        for transaction_hash, meta in record["metas"].items():
            transaction = self._pool.get(transaction_hash)
            assert transaction is not None
            settled.append(Validated(transaction, meta, index))
        return ClosedLedger(index, record["close_time"], record["total_drops"], settled)
