"""Bugs to plant, one at a time, to show that the simulator would notice them.

Each is an edit to one real function's source, made in memory for the length of a run.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mangrove.chains.xrpl import outcomes as outcomes
from mangrove.escrow.xrpl.rules import next_move
from mangrove.marketplace.offers import rules
from mangrove.marketplace.offers.deadlines import auto_release_at
from mangrove.marketplace.offers.lifecycle import Lifecycle
from mangrove.operations.follower import Follower
from mangrove.predictions.ledger import journal
from mangrove.predictions.markets.betting import claims
from mangrove.predictions.markets.resolution import payouts
from mangrove.store.transaction import Transaction
from mangrove.tasks.runner import JobRunner
from mangrove.toolkit.call import Call


@dataclass(frozen=True)
class Bug:
    function: Callable[..., Any]
    right: str
    wrong: str


BUGS = {
    "drop-the-preconditions": Bug(
        Transaction._writes, "record.to_data(), expect)", "record.to_data(), Expect.ANYTHING)"
    ),
    "skip-the-sweep": Bug(JobRunner.sweep, "await self._start_all_due(active)", "pass"),
    "sign-again-on-retry": Bug(Follower._sign_if_ours, "if not step.sealed_blob:", "if True:"),
    "forget-idempotency-keys": Bug(Call.remember, "self.idempotency is None", "True"),
    "give-up-before-the-last-ledger": Bug(
        outcomes.find_outcome,
        'index >= transaction["LastLedgerSequence"]',
        "index > built_in_ledger",
    ),
    "show-the-key-on-delivery": Bug(rules.buyer_may_see_payload, "offer.seller_is_paid", "True"),
    "take-the-fee-first": Bug(next_move, 'sellers_state == "released" and ', ""),
    "never-refund": Bug(next_move, 'return "refund"', "return None"),
    "let-silence-go-unpaid": Bug(auto_release_at, 'offer.review.on_silence == "pay"', "False"),
    "release-despite-a-rejection": Bug(
        auto_release_at, "dispute.ruling else None", "dispute.ruling else offer.review.review_by"
    ),
    "leave-a-default-unrecorded": Bug(
        Lifecycle._fell_through, "await counting.close_dispute(tx, offer, outcome)", "pass"
    ),
    "allow-an-overdraft": Bug(journal.post, "account.balance_units + change < 0", "False"),
    "claim-twice": Bug(claims._credit, "payout.claimable = False", "pass"),
    "round-each-share-down": Bug(
        payouts.share_units,
        "after_units = before_units + stake_units",
        "before_units, after_units = 0, stake_units",
    ),
}


@contextmanager
def planted(name: str) -> Iterator[None]:
    bug = BUGS[name]
    source = textwrap.dedent(inspect.getsource(bug.function))
    if source.count(bug.right) != 1:
        raise LookupError(f"{name} no longer fits {bug.function.__qualname__}")
    namespace = dict(bug.function.__globals__)
    exec(source.replace(bug.right, bug.wrong), namespace)
    original = bug.function.__code__
    bug.function.__code__ = namespace[bug.function.__name__].__code__
    try:
        yield
    finally:
        bug.function.__code__ = original
