"""Finds among custody's transfers on a chain the deposits and payouts that the books lack."""

from collections.abc import AsyncIterator
from functools import partial

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.models import CustodyTransfer, Difference, RecoveredPayout
from mangrove.operations.models import Claim, Operation
from mangrove.predictions.funds.custody_watch import credit_plain_payment
from mangrove.predictions.funds.deposits import DEPOSIT
from mangrove.predictions.funds.service import Funds
from mangrove.predictions.funds.withdrawals import WITHDRAWAL
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, Account, wallet_account
from mangrove.registry import Services
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

_REMEDY = "Book it with --apply before resuming custody."


class CustodyHistory:
    def __init__(self, services: Services) -> None:
        self._db = services.db
        self._funds = services.get(Funds)
        self._unit = "drops" if services.settings.betting_token == "xrp" else "base units"

    async def check(self, newest_first: AsyncIterator[CustodyTransfer]) -> list[Difference]:
        """In the order to mend them: deposits first, so that no payout falls short needlessly."""
        deposits, payouts = [], []
        difference = partial(Difference, remedy=_REMEDY, may_pay_twice=True)
        async for each in newest_first:
            wallet, amount = each.wallet_address, f"{each.booked_units} {self._unit}"
            if each.is_deposit and await _lacks_deposit(self._db, each):
                found = f"{wallet} paid in {amount}, which are not credited."
                mend = partial(self._mend_deposit, each)
                deposits.append(difference("deposit", each.tx_hash, found, mend=mend))
            elif not each.is_deposit and await _lacks_payout(self._db, each):
                found = f"{amount} left for {wallet}, and are not booked as gone."
                mend = partial(self._db.transact, partial(self._book_payout, each))
                payouts.append(difference("payout", each.tx_hash, found, mend=mend))
        return deposits[::-1] + payouts[::-1]

    async def _mend_deposit(self, transfer: CustodyTransfer) -> None:
        await self._funds.currency.require()
        await self._db.transact(partial(self._book_deposit, transfer))

    async def _book_deposit(self, transfer: CustodyTransfer, tx: Transaction) -> None:
        if not await _lacks_deposit(tx, transfer):
            return
        sender, units, tx_hash = transfer.wallet_address, transfer.booked_units, transfer.tx_hash
        audit(tx, "reconcile.deposit", tx_hash=tx_hash, wallet_address=sender, units=units)
        if operation := await self._settle(tx, transfer, DEPOSIT):
            await self._funds.deposits.on_settled(tx, operation)
            return
        tx.save(Claim(id=transfer.id, operation_id=""))
        await credit_plain_payment(tx, sender, units, tx_hash)

    async def _book_payout(self, transfer: CustodyTransfer, tx: Transaction) -> None:
        if not await _lacks_payout(tx, transfer):
            return
        shortfall = 0
        if operation := await self._settle(tx, transfer, WITHDRAWAL):
            await self._funds.withdrawals.on_settled(tx, operation)
        else:
            shortfall = await _debit(tx, transfer)
        audit(
            tx,
            "reconcile.payout",
            tx_hash=transfer.tx_hash,
            wallet_address=transfer.wallet_address,
            units=transfer.booked_units,
            shortfall_units=shortfall,
        )

    async def _settle(
        self, tx: Transaction, transfer: CustodyTransfer, kind: str
    ) -> Operation | None:
        """Ends the operation that awaits it, which the store may hold unsigned or signed anew."""
        operation = await tx.get(Operation, transfer.operation_id)
        step = operation.current if operation and operation.kind == kind else None
        if not (operation and step and transfer.carries_out(step.transaction)):
            return None
        step.transaction, step.tx_hash = transfer.transaction, transfer.tx_hash
        step.outcome, step.sealed_blob = transfer.outcome, None
        self._funds.operations.follower.start(tx, operation)
        return operation


async def _lacks_deposit(reader: Database | Transaction, transfer: CustodyTransfer) -> bool:
    return bool(transfer.delivered_units) and await reader.get(Claim, transfer.id) is None


async def _lacks_payout(reader: Database | Transaction, transfer: CustodyTransfer) -> bool:
    operation = await reader.get(Operation, transfer.operation_id)
    outcomes = [step.outcome for step in operation.steps] if operation else []
    if any(outcome and outcome.tx_hash == transfer.tx_hash for outcome in outcomes):
        return False
    return await reader.get(RecoveredPayout, transfer.id) is None


async def _debit(tx: Transaction, transfer: CustodyTransfer) -> int:
    """Takes what the balance covers, and gives the rest."""
    payee, units = transfer.wallet_address, transfer.booked_units
    account = await tx.get(Account, payee)
    covered = min(units, account.balance_units if account else 0)
    shortfall = units - covered
    await journal.post(
        tx,
        "withdrawal" if transfer.outcome.state == "succeeded" else "withdrawal_failed",
        payee,
        {wallet_account(payee): -covered, CUSTODY: covered},
        tx_hash=transfer.tx_hash,
        fee=str(transfer.fee_units),
        shortfall=str(shortfall),
    )
    tx.save(
        RecoveredPayout(
            id=transfer.id,
            tx_hash=transfer.tx_hash,
            wallet_address=payee,
            units=units,
            shortfall_units=shortfall,
        )
    )
    return shortfall
