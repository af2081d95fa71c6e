"""The settlement function's half of the operation path: submit and follow.

Signed bytes are committed before they are sent. They are replaced only once the chain proves that
they can never land, or by others that cannot land beside them. So this can run twice, at once, or
die anywhere, and still pays once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

from mangrove.chains.signing import Signed
from mangrove.core.clock import MINUTE, SECOND
from mangrove.core.errors import UnavailableError
from mangrove.operations.ledger_watch import LedgerWatch, Watched
from mangrove.operations.models import Operation, Outcome, Step, Taken, Waiting
from mangrove.operations.port import (
    ClosesLedgers,
    Driver,
    LeasesAhead,
    OperationHandler,
    OperatorDriver,
    Outbids,
)
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

FOLLOW_JOB = "operation"

_RESUBMIT_AFTER = 4 * SECOND
_EAGER_FOR = 15 * SECOND
_EAGER_PAUSE = SECOND // 2
_UNSIGNED_PAUSE = 2 * MINUTE
# The operator's later transactions wait behind one of its own, so that is never left for long.
_LONGEST_OPERATORS_PAUSE = 20 * SECOND
_LONGEST_PAUSE = 5 * MINUTE


@dataclass(eq=False)
class Follower:
    _db: Database
    _jobs: Jobs
    _sealer: Sealer
    _drivers: Mapping[str, Driver]
    _handlers: Mapping[str, OperationHandler]
    _watch_seconds: float

    def __post_init__(self) -> None:
        self._watch_seconds = min(self._watch_seconds, _EAGER_FOR / SECOND)
        self._watches: dict[tuple[str, str], LedgerWatch] = {}

    def start(self, tx: Transaction, operation: Operation) -> None:
        """Save an operation that has something new to do, and have it followed."""
        operation.started_at, operation.waiting = tx.now, None
        self._save(tx, operation, pause=0)

    async def keep_signed(self, step: Step, signed: Signed) -> None:
        step.sealed_blob = await self._sealer.seal(signed.blob, signed.tx_hash)
        step.tx_hash, step.public_key = signed.tx_hash, signed.public_key

    async def run(self, operation_id: str) -> None:
        try:
            await self._follow(operation_id)
        except UnavailableError as error:
            outage = Waiting(cause=error.message)
            await self._db.transact(partial(_note_hold_up, operation_id, outage))
            raise

    async def _follow(self, operation_id: str) -> None:
        operation = await self._db.transact(lambda tx: self._sign_if_ours(tx, operation_id))
        blob = await self._due_to_be_sent(operation)
        try:
            answer = await self._submit(operation, blob) if blob else None
        except UnavailableError:
            # An earlier submission may have landed all the same.
            if await self.look(operation):
                return
            raise
        step = operation.current
        if not isinstance(answer, Taken):
            await self._look_or_wait(operation, bool(blob), answer)
        # A watch looks for the step's own hash, which a rival keeps off the chain.
        elif self._watch_seconds and step and not step.submitted_at and not operation.rival:
            await self._watch(operation, step, answer)
        else:
            await self._look_or_wait(operation, True, answer.held_up)

    async def _submit(self, operation: Operation, blob: str) -> Waiting | Taken | None:
        driver, step = self._drivers[operation.chain], operation.current
        answer = await driver.submit(operation, blob)
        if step and step.role == "prepares" and isinstance(answer, Taken):
            prepared = operation.steps[operation.steps.index(step) + 1]
            assert prepared.sealed_blob
            assert prepared.tx_hash
            await driver.submit(
                operation, await self._sealer.open(prepared.sealed_blob, prepared.tx_hash)
            )
        return answer

    async def _watch(self, operation: Operation, step: Step, taken: Taken) -> None:
        """For as long as its caller may be waiting. After that, its own job looks now and then."""
        driver = cast(ClosesLedgers, self._drivers[operation.chain])
        if taken.held_up:
            await self._db.transact(partial(_note_hold_up, operation.id, taken.held_up))

        async def settle() -> bool:
            outcome = await driver.landed(operation, step)
            await self._record(operation, outcome)
            return outcome is not None

        async def give_up() -> None:
            try:
                await self._look_or_wait(operation, True, taken.held_up)
            except UnavailableError as error:
                await self._wait(operation, True, Waiting(cause=error.message))

        watch = self._watches.setdefault(
            (operation.chain, operation.network),
            LedgerWatch(partial(driver.latest_ledger, operation.network)),
        )
        await watch.follow(Watched(taken.after_ledger, self._watch_seconds, settle, give_up))

    async def _look_or_wait(
        self, operation: Operation, was_sent: bool, held_up: Waiting | None
    ) -> None:
        found = await self._find(operation)
        if not await self._record(operation, found):
            cause = found if isinstance(found, Waiting) else held_up
            await self._wait(operation, was_sent, cause, held_up.sent_as if held_up else None)

    async def _wait(
        self,
        operation: Operation,
        was_sent: bool,
        cause: Waiting | None,
        sent_as: str | None = None,
    ) -> None:
        async def look_again_later(tx: Transaction) -> None:
            latest = await tx.require(Operation, operation.id)
            if latest.current and latest.current == operation.current:
                if was_sent:
                    latest.current.submitted_at = tx.now
                latest.current.sent_as = sent_as or latest.current.sent_as
                if was_sent or cause:
                    _note(tx, latest, cause)
            age = tx.now - (latest.started_at or tx.now)
            longest = _LONGEST_OPERATORS_PAUSE if latest.operator_secret else _LONGEST_PAUSE
            was_watched = self._watch_seconds and (latest.chain, latest.network) in self._watches
            is_eager = age < (3 * _EAGER_PAUSE if was_watched else _EAGER_FOR)
            self._save(tx, latest, _EAGER_PAUSE if is_eager else min(age // 3, longest))

        await self._db.transact(look_again_later)

    async def look(self, operation: Operation) -> bool:
        """Record the current step's outcome, if the chain has one."""
        return await self._record(operation, await self._find(operation))

    async def _find(self, operation: Operation) -> Outcome | Waiting | None:
        step = operation.current
        if step is None or not self._is_followed(operation):
            return None
        return await self._drivers[operation.chain].outcome(operation, step)

    async def _record(self, operation: Operation, found: Outcome | Waiting | None) -> bool:
        step = operation.current
        if not (step and isinstance(found, Outcome)):
            return False
        return await self._db.transact(lambda tx: self._settle(tx, operation.id, step, found))

    async def _sign_if_ours(self, tx: Transaction, operation_id: str) -> Operation:
        operation = await tx.require(Operation, operation_id)
        step, driver = operation.current, self._drivers[operation.chain]
        if not (step and operation.operator_secret):
            return operation
        if not step.sealed_blob:
            await self._handlers[operation.kind].require_payable(operation)
            signed = await cast(OperatorDriver, driver).sign_as_operator(tx, operation, step)
        elif operation.waiting and operation.waiting.for_its_fee and isinstance(driver, Outbids):
            signed = await driver.outbid(tx, operation, step)
        else:
            signed = None
        if signed:
            await self.keep_signed(step, signed)
            operation.started_at, operation.waiting, step.submitted_at = tx.now, None, None
            tx.save(operation)
        return operation

    async def _due_to_be_sent(self, operation: Operation) -> str | None:
        step = operation.current
        sent = operation.rival or step
        if not (step and sent and sent.sealed_blob and sent.tx_hash):
            return None
        is_fresh = step.submitted_at and self._db.clock.now() < step.submitted_at + _RESUBMIT_AFTER
        if is_fresh and not operation.rival:
            return None
        return await self._sealer.open(sent.sealed_blob, sent.tx_hash)

    async def _settle(
        self, tx: Transaction, operation_id: str, seen: Step, outcome: Outcome
    ) -> bool:
        operation = await tx.require(Operation, operation_id)
        step = operation.current
        if step is None or (step.transaction, step.tx_hash) != (seen.transaction, seen.tx_hash):
            return False
        if outcome.state == "void" and operation.operator_secret and not outcome.final:
            step.sealed_blob = step.tx_hash = step.submitted_at = None
        else:
            step.outcome = outcome
            driver = self._drivers[operation.chain]
            if operation.failure and isinstance(driver, LeasesAhead):
                await driver.release_unsent(tx, operation)
            await self._handlers[operation.kind].on_settled(tx, operation)
        self.start(tx, operation)
        return True

    def _is_followed(self, operation: Operation) -> bool:
        return not operation.unsigned or self._handlers[operation.kind].follows_unsigned

    def _save(self, tx: Transaction, operation: Operation, pause: int) -> None:
        tx.save(operation)
        if operation.current is None or not self._is_followed(operation):
            self._jobs.finish(tx, FOLLOW_JOB, operation.id)
        else:
            wait = max(pause, _UNSIGNED_PAUSE) if operation.unsigned else pause
            self._jobs.schedule(tx, FOLLOW_JOB, operation.id, tx.now + wait)


def _note(tx: Transaction, operation: Operation, waiting: Waiting | None) -> None:
    if waiting:
        before = operation.waiting
        goes_on = before and before.for_its_fee == waiting.for_its_fee
        waiting = waiting.model_copy(
            update={"since": before.since if before and goes_on else tx.now}
        )
    operation.waiting = waiting


async def _note_hold_up(operation_id: str, held_up: Waiting, tx: Transaction) -> None:
    operation = await tx.require(Operation, operation_id)
    if operation.current and not (operation.waiting and operation.waiting.cause == held_up.cause):
        _note(tx, operation, held_up)
        tx.save(operation)
