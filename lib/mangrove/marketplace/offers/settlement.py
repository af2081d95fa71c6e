"""Keeps an offer and its escrow in step. The offer's status follows the money."""

from dataclasses import dataclass

from mangrove.escrow.models import MOVE_KINDS
from mangrove.escrow.service import Escrows
from mangrove.fees.debts import Debts
from mangrove.marketplace.offers import counting, rules
from mangrove.marketplace.offers.deadlines import next_look_at
from mangrove.marketplace.offers.lifecycle import (
    Lifecycle,
    call_arbiter_if_heard,
    give_stock_back,
    tell,
)
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.rules import Event
from mangrove.marketplace.offers.terms import Dispute
from mangrove.marketplace.offers.views import Views
from mangrove.operations.models import Operation
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import MoneyReply
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.declaration import Toolset

OFFER_JOB = "offer"


@dataclass(eq=False)
class Settlement(OperationHandler):
    """It handles the operations that lock, release, refund and free an escrow."""

    toolset = Toolset.MARKETPLACE

    _db: Database
    _jobs: Jobs
    _lifecycle: Lifecycle
    _escrows: Escrows
    _debts: Debts
    _views: Views

    async def apply(
        self, tx: Transaction, offer: Offer, event: Event, dispute: Dispute | None = None
    ) -> None:
        await self._lifecycle.apply(tx, offer, event, dispute)
        await self.advance(tx, offer)

    async def advance(self, tx: Transaction, offer: Offer, chain_time: int = 0) -> str | None:
        """Do all that the offer's state and the time call for, and save it. Every change ends here.

        Returns the id of an operation under way on its escrow, unless that moves only our fee.
        """
        if event := rules.event_due(offer, tx.now):
            await self._lifecycle.apply(tx, offer, event)
        call_arbiter_if_heard(tx, offer)
        if offer.held_until and tx.now >= offer.held_until:
            await give_stock_back(tx, offer)
        operation_id = await self._escrows.advance(
            tx, offer.backing_escrow, may_release=rules.may_release(offer), chain_time=chain_time
        )
        if offer.status == "completed":
            await self._book_fee(tx, offer)
        if offer.phase != "delivered" and offer.check.due_at is not None:
            offer.check.due_at = None
            self._lifecycle.save_check(tx, offer)
        tx.save(offer)
        self._plan_next_look(tx, offer)
        return operation_id

    def _plan_next_look(self, tx: Transaction, offer: Offer) -> None:
        """An early look does no harm, so the job is rewritten only to bring it forward."""
        if (look_at := next_look_at(offer, tx.now)) is None:
            self._jobs.finish(tx, OFFER_JOB, offer.id)
        elif offer.look_at and tx.now < offer.look_at <= look_at:
            return
        else:
            self._jobs.schedule(tx, OFFER_JOB, offer.id, look_at)
        offer.look_at = look_at

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        await tx.get_queued(Offer, operation.subject)  # Two of its shares may land in one ledger.
        offer = await tx.require(Offer, operation.subject)
        escrow = offer.backing_escrow
        was_refunded = escrow.is_refunded
        await self._escrows.rail_of(escrow).record(tx, escrow, operation)
        operation.follow_up_id = await self.advance(tx, offer)
        if escrow.is_refunded and not was_refunded:
            tell(tx, offer, "escrow.refunded", "buyer")

    async def report(self, operation: Operation) -> MoneyReply:
        # Only the ids of locks and releases are ever given out.
        is_lock = operation.kind == MOVE_KINDS["lock"]
        return await (self._views.accepted if is_lock else self._views.confirmed)(operation)

    async def look(self, offer_id: str) -> None:
        """The offer's job: notice what time, or anybody else, has done."""

        async def work(tx: Transaction) -> None:
            offer = await tx.require(Offer, offer_id)
            escrow, offer.look_at = offer.backing_escrow, None
            if not escrow.holds_money:
                await self.advance(tx, offer)
                return
            await self.advance(tx, offer, await self._escrows.rail_of(escrow).observe(tx, escrow))
            if escrow.is_refunded:
                tell(tx, offer, "escrow.refunded", "buyer")

        await self._db.transact(work)

    async def _book_fee(self, tx: Transaction, offer: Offer) -> None:
        escrow = offer.backing_escrow
        if escrow.fee_is_lost and not offer.fee_owed:
            offer.fee_owed = True
            unbooked = escrow.asset.amount(escrow.fee.units - escrow.fee_booked_units)
            await self._debts.book(tx, offer.buyer_address, unbooked)
            counting.await_fee(tx, offer, offer.buyer_address)
        if escrow.fee_is_paid and not offer.is_volume_booked:
            offer.is_volume_booked = True
            counting.count_volume(tx, offer)
