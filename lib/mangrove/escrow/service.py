"""What a deal can ask of its escrow: fund, lock, release. The refund comes by itself.

Each of these is an operation. This opens them, and the chain's rail says what they send.
"""

from collections.abc import Sequence
from typing import cast

from mangrove.core.errors import UnavailableError, invalid
from mangrove.core.ids import new_id
from mangrove.core.money import Amount, Chain
from mangrove.escrow import rules
from mangrove.escrow.models import FUNDING_KIND, MOVE_KINDS, Escrow, Share
from mangrove.escrow.port import Rail, Send, SentHold, Splits, TakesX402
from mangrove.operations.models import Claim, Operation, Proof
from mangrove.operations.service import Operations
from mangrove.store.transaction import Transaction
from mangrove.x402.port import InvalidPaymentError


class Escrows:
    def __init__(self, operations: Operations, rails: Sequence[Rail], fee_bps: int) -> None:
        self._operations = operations
        self._rails = {rail.asset.chain: rail for rail in rails}
        self._fee_bps = fee_bps

    def rail_of(self, escrow: Escrow) -> Rail:
        return self._rails[escrow.asset.chain]

    def rail_on(self, chain: Chain) -> Rail | None:
        return self._rails.get(chain)

    def draft(
        self, deal_id: str, payer: Proof, seller: str, price: Amount, lock_by: int, deadline: int
    ) -> Escrow:
        """Splits the price between the seller and the treasury."""
        rail = self._rails[price.asset.chain]
        fee_units, top_up_units = rules.fee_for(price.units, self._fee_bps, rail.least_fee_units)
        shares = [Share(name="seller", payee=seller, units=price.units + top_up_units - fee_units)]
        if fee_units and not rail.treasury_address:
            raise UnavailableError("SERVICE_PAUSED", "The operator has named no treasury.", 600)
        if fee_units:
            shares.append(Share(name="fee", payee=rail.treasury_address, units=fee_units))
        return Escrow(
            deal_id=deal_id,
            network=payer.network,
            asset=price.asset,
            payer=payer.address,
            shares=shares,
            lock_by=lock_by,
            deadline=deadline,
            is_voidable=rail.is_voidable,
            funding_operation_id=new_id(),
        )

    async def fund(
        self, tx: Transaction, payer: Proof, escrow: Escrow, promised_units: int
    ) -> tuple[Operation, int]:
        """The operation for the payer to sign, and what the escrow will cost the payer in all."""
        funding = self._operation(tx, escrow, FUNDING_KIND, escrow.payer)
        funding.id = escrow.funding_operation_id
        signs = payer.key is not None
        return funding, await self.rail_of(escrow).plan(tx, escrow, funding, promised_units, signs)

    async def adopt(
        self, tx: Transaction, escrow: Escrow, funding: Operation, sent: SentHold, reference: str
    ) -> None:
        """Fund it with an x402 payment, which then counts for nothing else."""
        if await tx.get(Claim, sent.claim_id):
            raise InvalidPaymentError("invalid_payload", "It has been used.")
        await cast(TakesX402, self.rail_of(escrow)).adopt(escrow, funding, sent, reference)
        tx.save(Claim(id=sent.claim_id, operation_id=funding.id))

    async def lock(self, tx: Transaction, escrow: Escrow, asked_by: str) -> Operation:
        """Raises as Rail.prepare_lock does. The lock waits if the funding has yet to land."""
        if not await self.rail_of(escrow).prepare_lock(tx, escrow):
            escrow.seller_share.failed_attempts += 1
        operation = self._operation(tx, escrow, MOVE_KINDS["lock"], asked_by)
        tx.save(operation)
        escrow.lock_operation_id = operation.id
        await self.advance(tx, escrow, may_release=False)
        return operation

    async def release(self, tx: Transaction, escrow: Escrow, *, may_release: bool) -> Operation:
        """Without `may_release` the operation waits, until `advance` is called with it."""
        operation = self._operation(tx, escrow, MOVE_KINDS["release"], escrow.payer)
        # When somebody else has released it, there is nothing left to send.
        operation.withdrawn = escrow.is_released
        tx.save(operation)
        escrow.release_operation_id, escrow.release_wanted = operation.id, not escrow.is_released
        await self.advance(tx, escrow, may_release=may_release)
        return operation

    def splitter_of(self, escrow: Escrow) -> Splits:
        rail = self.rail_of(escrow)
        if not isinstance(rail, Splits):
            raise invalid(
                "An escrow on the XRP Ledger cannot be split, so seller_percent is 0 or 100.",
                "Rule 100 to pay the seller, or 0 to refund the buyer.",
            )
        return rail

    async def drop_release(self, tx: Transaction, escrow: Escrow) -> str | None:
        """Give up a release that is waiting. Returns its operation's id."""
        if not (escrow.release_wanted and (dropped_id := escrow.release_operation_id)):
            return None
        await self._operations.withdraw(tx, dropped_id)
        escrow.release_operation_id, escrow.release_wanted = None, False
        return dropped_id

    async def advance(
        self, tx: Transaction, escrow: Escrow, *, may_release: bool, chain_time: int = 0
    ) -> str | None:
        """Start what the escrow needs next. Returns the id of an operation worth waiting for.

        The chain's clock decides a refund, so one starts only when `chain_time` is given.
        """
        await self._withdraw_outdated(tx, escrow)
        for send in await self.rail_of(escrow).next_sends(tx, escrow, may_release, chain_time):
            await self._start(tx, escrow, send)
        awaited = (share.operation_id for share in escrow.shares if share.name != "fee")
        return next(filter(None, awaited), None)

    async def _withdraw_outdated(self, tx: Transaction, escrow: Escrow) -> None:
        """Give up unsigned operations that are no longer wanted, so that none blocks a refund."""
        if escrow.is_called_off:
            for operation_id in filter(
                None, (escrow.funding_operation_id, escrow.lock_operation_id)
            ):
                await self._operations.withdraw(tx, operation_id)
            await self._outrun_locks(tx, escrow)
        if tx.now < rules.release_by(escrow):
            return
        if escrow.release_wanted and escrow.release_operation_id:
            await self._operations.withdraw(tx, escrow.release_operation_id)
        escrow.release_wanted = False
        for share in escrow.shares:
            if share.operation_id:
                operation = await tx.require(Operation, share.operation_id)
                if operation.kind == MOVE_KINDS["release"]:
                    await self._operations.withdraw(tx, operation.id)
                if operation.withdrawn:
                    share.operation_id = None

    async def _outrun_locks(self, tx: Transaction, escrow: Escrow) -> None:
        """A lock that is still on its way would hold the payer's money until the deadline."""
        for share in escrow.shares:
            if share.state == "ready" and share.operation_id:
                lock = await tx.require(Operation, share.operation_id)
                if lock.kind == MOVE_KINDS["lock"] and lock.current and not lock.rival:
                    lock.rival = await self.rail_of(escrow).rival_to_lock(tx, escrow, share)
                    self._operations.follower.start(tx, lock)

    async def _start(self, tx: Transaction, escrow: Escrow, send: Send) -> None:
        # A caller already has the id of the seller's lock and of its release.
        asked = {"lock": escrow.lock_operation_id, "release": escrow.release_operation_id}
        if send.shares[0].name == "seller" and (asked_id := asked.get(send.move)):
            operation = await tx.require(Operation, asked_id)
        else:
            owner = escrow.seller_share.payee if send.move == "lock" else escrow.payer
            operation = self._operation(tx, escrow, MOVE_KINDS[send.move], owner)
        operation.steps, operation.operator_secret = [send.step], send.operator_secret
        self._operations.follower.start(tx, operation)
        for share in send.shares:
            share.operation_id = operation.id

    def _operation(self, tx: Transaction, escrow: Escrow, kind: str, wallet: str) -> Operation:
        return Operation(
            id=new_id(),
            kind=kind,
            subject=escrow.deal_id,
            chain=self.rail_of(escrow).driver,
            network=escrow.network,
            wallet_address=wallet,
            created_at=tx.now,
        )
