"""Withdrawals: reserved first, paid once, and given back only if they provably were not."""

from dataclasses import dataclass

from mangrove.agents.inbox import notify
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.operations.models import Operation, Proof
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import failure_error, progress
from mangrove.operations.service import Operations
from mangrove.predictions import guidance
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.deposits import operation_for
from mangrove.predictions.funds.models import Movement
from mangrove.predictions.funds.replies import WithdrawalReply
from mangrove.predictions.funds.solvency import Solvency
from mangrove.predictions.funds.token import Token
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, OUTGOING, wallet_account
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.toolkit.replies import NextAction

WITHDRAWAL = "betting.withdrawal"


@dataclass(eq=False)
class Withdrawals(OperationHandler):
    toolset = Toolset.PREDICTIONS

    _db: Database
    _operations: Operations
    _token: Token
    _currency: Currency
    _solvency: Solvency

    async def begin(self, call: Call, wallet: Proof, units: int) -> str:
        """The chain's fee comes out of `units`, so that a whole balance can be withdrawn."""
        await self._currency.require()
        operation_id, address = new_id(), wallet.address
        fee_units = (await self._token.facts()).fee_units
        if units <= fee_units:
            raise MangroveError(
                "AMOUNT_TOO_LOW",
                f"The chain's fee of {fee_units} comes out of the amount, and would leave nothing.",
                f"Withdraw more than {fee_units}.",
            )
        transfer = await self._token.withdrawal(operation_id, address, units - fee_units, fee_units)

        async def work(tx: Transaction) -> None:
            entry = await journal.post(
                tx,
                "withdrawal",
                address,
                {wallet_account(address): -units, OUTGOING: units},
                operation_id=operation_id,
                fee=str(fee_units),
            )
            tx.save(
                Movement(
                    id=operation_id,
                    units=units,
                    fee_units=fee_units,
                    balance_units=entry.balance_units,
                )
            )
            operation = operation_for(
                operation_id, WITHDRAWAL, self._token, wallet, transfer, tx.now
            )
            await self._operations.begin(tx, call, wallet, operation, spend=None)

        await self._db.transact(work)
        return operation_id

    async def require_payable(self, operation: Operation) -> None:
        await self._solvency.require_room_to_pay(
            (await self._db.require(Movement, operation.id)).units
        )

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        outcome, address = operation.steps[0].outcome, operation.wallet_address
        assert outcome
        units = (await tx.require(Movement, operation.id)).units
        left_custody = self._token.burnt_units(outcome) if operation.failure else units
        await journal.post(
            tx,
            "withdrawal_failed" if operation.failure else "withdrawal_paid",
            address,
            {
                OUTGOING: -units,
                CUSTODY: left_custody,
                wallet_account(address): units - left_custody,
            },
            operation_id=operation.id,
            tx_hash=outcome.tx_hash or "",
        )
        if operation.failure:
            reference = {"operation_id": operation.id}
            actions = [
                NextAction(tool="agent_get_operation", arguments=reference, why="It says why."),
                guidance.see_account(address, "Once that is mended, withdraw again."),
            ]
            notify(tx, address, "withdrawal.failed", reference, actions)

    async def report(self, operation: Operation) -> WithdrawalReply:
        if operation.failure:
            raise failure_error(
                operation,
                "WITHDRAWAL_FAILED",
                "Nothing was paid, and the amount is back in your balance, less any fee that the "
                "chain took",
                "Make sure that the wallet can receive it, then use a new idempotency_key.",
            )
        movement = await self._db.require(Movement, operation.id)
        outcome = operation.steps[0].outcome
        reply = WithdrawalReply(
            **progress(operation),
            new_balance=str(movement.balance_units),
            amount=str(movement.units),
            fee=str(movement.fee_units),
            amount_sent=str(movement.units - movement.fee_units),
            tx_hash=outcome.tx_hash if outcome else None,
            wallet_address=operation.wallet_address,
            network=operation.network,
        )
        return await self._currency.named(reply)
