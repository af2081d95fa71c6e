"""Moves stuck work on. Nothing here signs or sends: the settlement function does."""

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.custody_icrc import is_restored_transfer
from mangrove.admin.transfer.models import Restored
from mangrove.chains.signing import ChainTransaction
from mangrove.core.clock import HOUR, iso
from mangrove.core.errors import invalid
from mangrove.operations.follower import FOLLOW_JOB
from mangrove.operations.models import Claim, Operation, Outcome
from mangrove.operations.service import Operations
from mangrove.predictions.funds.deposits import DEPOSIT
from mangrove.predictions.funds.icrc import block_claim_id, outcome_in_block
from mangrove.predictions.funds.icrc_sends import ARRIVES_WITHIN, IcrcSends
from mangrove.predictions.funds.service import Funds
from mangrove.registry import Services
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Job, Jobs

# A ledger takes a transfer for a day. Only a search after that proves that it never arrived.
_LEDGER_REFUSES_AFTER = 25 * HOUR


async def retry(services: Services, subject: str) -> None:
    """`subject` is the id of a job, or of an operation."""

    async def work(tx: Transaction) -> None:
        job = await tx.get(Job, subject) or await tx.get(Job, Job.id_for(FOLLOW_JOB, subject))
        if job:
            job.due_at = tx.now
            tx.save(job)
            services.get(Jobs).prompt_after_commit(tx, job)
        else:
            services.get(Operations).follower.start(tx, await _pending(tx, subject))
        audit(tx, "retry", subject=subject)

    await services.db.transact(work)


async def settle_transfer(services: Services, operation_id: str, block_index: int | None) -> None:
    """Book what the operator found in an ICRC ledger's blocks. None: it is in none of them."""

    async def work(tx: Transaction) -> None:
        operation = await _pending(tx, operation_id)
        sends = await tx.get(IcrcSends, operation_id) or IcrcSends(id=operation_id)
        restored, step = await tx.get(Restored, Restored.ID), operation.current
        if restored and not is_restored_transfer(operation, restored):
            restored = None
        if not (step and (sends.lost or restored)) or sends.is_decided:
            raise invalid(
                "This is not an ICRC transfer whose outcome was lost.",
                "Use `mangrove admin retry`, and let the chain answer.",
            )
        transfer = step.transaction
        if block_index is None:
            _require_expired(_arrives_by(transfer, sends, restored), tx.now)
            sends.refusal = "NotInLedger"
            step.outcome = Outcome(state="void", result=sends.refusal, final=True)
        elif await tx.get(Claim, block_claim_id(transfer["ledger"], str(block_index))):
            raise invalid("That block already paid for another operation.", "Check its memo.")
        else:
            sends.block_index = str(block_index)
            step.outcome = outcome_in_block(sends.block_index, transfer)
        tx.save(sends)
        # Booked here, since the follower would first sign, which a paused custody cannot.
        funds = services.get(Funds)
        kind = funds.deposits if operation.kind == DEPOSIT else funds.withdrawals
        await kind.on_settled(tx, operation)
        services.get(Operations).follower.start(tx, operation)
        audit(tx, "settle-transfer", operation_id=operation_id, block=sends.block_index or "none")

    await services.db.transact(work)


def _arrives_by(transfer: ChainTransaction, sends: IcrcSends, restored: Restored | None) -> int:
    if restored and not sends.lost:
        # The old deployment was stopped before the import, so its last send came before that.
        return max([restored.imported_at, *sends.on_the_way]) + ARRIVES_WITHIN
    return int(transfer["created_at"]) + _LEDGER_REFUSES_AFTER


def _require_expired(expired_at: int, now: int) -> None:
    if now < expired_at:
        raise invalid(
            "The ledger may still take this transfer.",
            f"Search its blocks again after {iso(expired_at)}.",
        )


async def _pending(tx: Transaction, operation_id: str) -> Operation:
    operation = await tx.get(Operation, operation_id)
    if operation is None:
        raise invalid("No operation or job has this id.", "Take one from `mangrove admin status`.")
    if operation.state != "pending":
        raise invalid(f"The operation's state is {operation.state}.", "Nothing was changed.")
    if operation.current is None:
        raise invalid("The operation has not started.", "It waits for its offer's other work.")
    return operation
