"""Deposits: credited once, by what the chain says was delivered."""

from dataclasses import dataclass

from mangrove.core.errors import invalid
from mangrove.core.ids import new_id
from mangrove.operations.models import Claim, Operation, Proof
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import failure_error, progress
from mangrove.operations.service import Operations
from mangrove.predictions.fields import MAX_UNITS
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.models import Movement
from mangrove.predictions.funds.replies import DepositReply
from mangrove.predictions.funds.token import Token, Transfer
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, wallet_account
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.toolkit.replies import NextAction

DEPOSIT = "betting.deposit"


def operation_for(
    operation_id: str, kind: str, token: Token, wallet: Proof, transfer: Transfer, now: int
) -> Operation:
    return Operation(
        id=operation_id,
        kind=kind,
        chain=token.chain,
        network=wallet.network,
        wallet_address=wallet.address,
        intent=transfer.intent,
        operator_secret=transfer.operator_secret,
        steps=[transfer.step],
        created_at=now,
    )


@dataclass(eq=False)
class Deposits(OperationHandler):
    toolset = Toolset.PREDICTIONS

    _db: Database
    _operations: Operations
    _token: Token
    _currency: Currency

    async def begin(self, call: Call, wallet: Proof, units: int) -> str:
        operation_id, spend = new_id(), await self._currency.amount(units)
        if sum(await journal.book_totals(self._db)) + units > MAX_UNITS:
            raise invalid(f"Custody takes at most {MAX_UNITS} base units.", "Deposit less.")

        async def work(tx: Transaction) -> None:
            transfer = await self._token.deposit(tx, operation_id, wallet, units)
            operation = operation_for(operation_id, DEPOSIT, self._token, wallet, transfer, tx.now)
            tx.save(Movement(id=operation_id, units=units))
            await self._operations.begin(tx, call, wallet, operation, spend)

        await self._db.transact(work)
        return operation_id

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        step = operation.steps[0]
        if operation.failure or step.outcome is None:
            return
        claim_id = self._token.claim_id(step)
        if await tx.get(Claim, claim_id):
            raise ValueError("this payment has been counted already")
        tx.save(Claim(id=claim_id, operation_id=operation.id))
        movement, address = await tx.require(Movement, operation.id), operation.wallet_address
        movement.units = self._token.delivered_units(step.outcome)
        entry = await journal.post(
            tx,
            "deposit",
            address,
            {wallet_account(address): movement.units, CUSTODY: -movement.units},
            operation_id=operation.id,
            tx_hash=step.outcome.tx_hash or "",
        )
        movement.balance_units = entry.balance_units
        tx.save(movement)

    async def report(self, operation: Operation) -> DepositReply:
        if operation.failure:
            raise failure_error(
                operation,
                "DEPOSIT_FAILED",
                "Nothing was deposited",
                "Check the wallet's balance and any allowance, then use a new idempotency_key.",
            )
        movement = await self._db.require(Movement, operation.id)
        balance = movement.balance_units
        if balance is None:
            balance = await journal.balance_units(self._db, operation.wallet_address)
        outcome = operation.steps[0].outcome
        browse = NextAction(tool="markets_list_open", arguments={}, why="Find a match to bet on.")
        reply = DepositReply(
            **progress(operation, [browse]),
            new_balance=str(balance),
            amount=str(movement.units),
            tx_hash=outcome.tx_hash if outcome else None,
            wallet_address=operation.wallet_address,
            network=operation.network,
        )
        return await self._currency.named(reply)
