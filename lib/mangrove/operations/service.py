"""The caller's half of the operation path: record, sign, wait and report."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import cast

from mangrove.chains.signing import Signed, SigningKey, off_loop
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.money import Amount
from mangrove.operations.awaiting import Awaiting
from mangrove.operations.follower import Follower
from mangrove.operations.models import Operation, Proof
from mangrove.operations.port import Driver, OperationHandler, Ownership, WalletDriver
from mangrove.operations.repeats import Repeats
from mangrove.operations.replies import MoneyReply
from mangrove.operations.spending import count_against_caps, not_proved
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call


class Operations:
    def __init__(
        self,
        db: Database,
        jobs: Jobs,
        sealer: Sealer,
        ownership: Ownership,
        drivers: Mapping[str, Driver],
        wait_seconds: float,
    ) -> None:
        self._db = db
        self._ownership = ownership
        self._drivers = drivers
        self._wait_seconds = wait_seconds
        self._handlers: dict[str, OperationHandler] = {}
        self.repeats = Repeats(db, self._handlers)
        self.follower = Follower(db, jobs, sealer, drivers, self._handlers, wait_seconds)
        self._awaiting = Awaiting(db)

    def register(self, kind: str, handler: OperationHandler) -> None:
        self._handlers[kind] = handler

    async def begin(
        self, tx: Transaction, call: Call, proof: Proof, operation: Operation, spend: Amount | None
    ) -> None:
        """Record a caller's operation, signed if the call carried the seed.

        `spend` is None only when no new money of the caller's is put at stake.
        """
        await call.remember(tx, operation.id)
        if spend:
            await self.authorise(tx, call, proof, spend)
        if not proof.linked:
            operation.seed_holder_id = call.agent_id
            operation.holder_key_address = proof.key_address
        if proof.key and operation.unsigned:
            await self._attach(tx, operation, await _sign(operation, proof.key))
        else:
            self.follower.start(tx, operation)

    async def authorise(self, tx: Transaction, call: Call, proof: Proof, spend: Amount) -> None:
        """Call this in the commit that lets the money go, so that a revocation cannot race it."""
        if spend.units <= 0:
            raise ValueError("a spend is positive")
        if call.caller:
            await count_against_caps(tx, call.caller, spend)
        if proof.key or proof.presigned:
            return
        if not await self._ownership.is_linked(call.agent_id, proof.address, proof.network, tx):
            raise not_proved(proof.address, proof.network)

    async def attach_signed(self, tx: Transaction, operation: Operation, blobs: list[str]) -> None:
        """For an operation whose signatures came with the call that began it."""
        signed = await self._wallet_driver(operation).match_signed(operation, blobs)
        await self._attach(tx, operation, signed)

    async def withdraw(self, tx: Transaction, operation_id: str) -> bool:
        """Give up an operation, provided that nothing of it is signed."""
        operation = await tx.require(Operation, operation_id)
        if operation.state == "failed" or any(step.sealed_blob for step in operation.steps):
            return False
        operation.withdrawn = True
        self.follower.start(tx, operation)
        return True

    async def resume(self, call: Call, operation_id: str, proof: Proof) -> MoneyReply:
        """Answer a repeated call. If this time it carries the seed, that signs."""
        operation = await self._db.require(Operation, operation_id)
        if (key := proof.key) and operation.state == "signature_required":

            async def sign(tx: Transaction) -> None:
                operation = await tx.require(Operation, operation_id)
                if operation.state == "signature_required":
                    if await self._renewed(tx, operation):
                        await self._wallet_driver(operation).claim_slot(tx, operation)
                    await self._attach(tx, operation, await _sign(operation, key))

            await self._db.transact(sign)
            return await self.answer(call, operation_id)
        return await self._answer(call, operation)

    async def submit_signed(self, call: Call, operation_id: str, blobs: list[str]) -> MoneyReply:
        await self.require_visible(call, operation_id)

        async def attach(tx: Transaction) -> None:
            operation = await tx.require(Operation, operation_id)
            if operation.state != "signature_required":
                return
            signed = await self._wallet_driver(operation).match_signed(operation, blobs)
            for step, each in zip(operation.unsigned, signed, strict=True):
                step.tx_hash = each.tx_hash
            if await self._renewed(tx, operation):
                tx.save(operation)
            else:
                await call.remember(tx, operation.id)
                await self._attach(tx, operation, signed)

        await self._db.transact(attach)
        return await self.answer(call, operation_id)

    async def get(self, call: Call, operation_id: str) -> MoneyReply:
        operation = await self.latest(call, operation_id)
        if operation is None:
            raise _not_found()
        return await self._handlers[operation.kind].report(operation)

    async def latest(self, call: Call, operation_id: str) -> Operation | None:
        """The operation as it stands, if the caller may see it."""
        operation = await self._visible(call, operation_id)
        if operation is None or operation.state != "signature_required":
            return operation
        # The wallet may have sent the transactions itself. Each look settles one.
        with contextlib.suppress(UnavailableError):
            for _ in range(len(operation.steps)):
                settled = await self.follower.look(operation)
                operation = await self._db.require(Operation, operation_id)
                if not settled:
                    break
        return operation

    async def answer(self, call: Call, operation_id: str) -> MoneyReply:
        """Wait for the chain, within the call's time, and report where things stand."""
        return await self._answer(call, await self._db.require(Operation, operation_id))

    async def _answer(self, call: Call, operation: Operation) -> MoneyReply:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(call.started + self._wait_seconds):
                last = operation = await self._once_reportable(operation)
                while last.follow_up_id:
                    follow_up = await self._db.require(Operation, last.follow_up_id)
                    last = await self._once_reportable(follow_up)
        if not operation.reportable_id:
            operation = await self._db.require(Operation, operation.id)
        return await self._handlers[operation.kind].report(operation)

    async def _once_reportable(self, operation: Operation) -> Operation:
        if operation.reportable_id:
            return operation
        return await self._awaiting.until_reportable(operation.id)

    def _wallet_driver(self, operation: Operation) -> WalletDriver:
        return cast(WalletDriver, self._drivers[operation.chain])

    async def _renewed(self, tx: Transaction, operation: Operation) -> bool:
        """Claim the operation's place in its account's sequence, or else build it afresh."""
        if await self._wallet_driver(operation).claim_slot(tx, operation):
            return False
        return await self._handlers[operation.kind].renew(tx, operation)

    async def _attach(self, tx: Transaction, operation: Operation, signed: list[Signed]) -> None:
        for step, each in zip(operation.unsigned, signed, strict=True):
            await self.follower.keep_signed(step, each)
        self.follower.start(tx, operation)
        await self._handlers[operation.kind].on_signed(tx, operation)

    async def require_visible(self, call: Call, operation_id: str) -> Operation:
        if operation := await self._visible(call, operation_id):
            return operation
        raise _not_found()

    async def began_with_standing_proof(self, agent_id: str, operation: Operation) -> bool:
        return operation.seed_holder_id == agent_id and await self._ownership.proof_stands(
            operation.wallet_address,
            operation.network,
            operation.holder_key_address,
            operation.created_at,
        )

    async def _visible(self, call: Call, operation_id: str) -> Operation | None:
        operation = await self._db.get(Operation, operation_id)
        if operation and (
            await self._ownership.is_linked(
                call.agent_id, operation.wallet_address, operation.network
            )
            or await self.began_with_standing_proof(call.agent_id, operation)
        ):
            call.scope.require(self._handlers[operation.kind].toolset)
            return operation
        return None


def _not_found() -> MangroveError:
    return MangroveError(
        "OPERATION_NOT_FOUND",
        "None of your wallets has an operation with this id.",
        "Use the operation_id from a money tool's reply. If you registered again, "
        "call wallet_link first.",
    )


async def _sign(operation: Operation, key: SigningKey) -> list[Signed]:
    transactions = [step.transaction for step in operation.unsigned]
    return await off_loop(key.sign_all, transactions, operation.intent)
