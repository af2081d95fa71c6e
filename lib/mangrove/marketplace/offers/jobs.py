"""A delivery's job: check a file's key, and pay the seller after silence or a ruling."""

from dataclasses import dataclass
from typing import Literal

from mangrove.core.clock import MINUTE
from mangrove.escrow.rules import may_still_release
from mangrove.escrow.service import Escrows
from mangrove.goods.verdicts import Check
from mangrove.marketplace.listings import checking
from mangrove.marketplace.listings.checking import Checker
from mangrove.marketplace.offers import rules
from mangrove.marketplace.offers.deadlines import auto_release_at
from mangrove.marketplace.offers.lifecycle import Lifecycle, uphold_delivery
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

_TRY_TO_RELEASE_EVERY = 10 * MINUTE


@dataclass(eq=False)
class Deliveries:
    _db: Database
    _escrows: Escrows
    _lifecycle: Lifecycle
    _settlement: Settlement
    _checker: Checker

    async def run(self, offer_id: str) -> None:
        seller = (await self._db.require(Offer, offer_id)).seller_address
        with self._checker.slot(seller) as has_room:
            offer = await self._db.transact(lambda tx: self._claim(tx, offer_id, has_room))
            if offer is None:
                return
            if _awaits_only_release(offer):
                escrow = offer.backing_escrow
                obstacle = await self._escrows.rail_of(escrow).release_obstacle(escrow)
                can_pay = not obstacle and (
                    offer.listing_type == "service" or await self._checker.is_fetchable(offer)
                )
                await self._db.transact(lambda tx: self._release(tx, offer_id, can_pay))
            else:
                result = await self._checker.run(offer, offer.listing_id)
                await self._db.transact(lambda tx: self._conclude(tx, offer, result))

    async def _claim(self, tx: Transaction, offer_id: str, has_room: bool) -> Offer | None:
        offer = await tx.require(Offer, offer_id)
        if not _can_be_moved_on(offer, tx.now):
            offer.check.due_at = None
        # A release has a deadline and fetches next to nothing, so it never queues behind checks.
        has_room = has_room or _awaits_only_release(offer)
        is_due = checking.is_due(offer.check, tx.now)
        if is_due and has_room:
            checking.claim(offer.check, tx.now)
        elif is_due:
            offer.check.due_at = tx.now + checking.RETRY_WHEN_BUSY
        self._lifecycle.save_check(tx, offer)
        return offer if is_due and has_room else None

    async def _conclude(self, tx: Transaction, claimed: Offer, result: Check) -> None:
        offer = await tx.require(Offer, claimed.id)
        if not checking.is_current(offer.check, claimed.check):
            return
        if not _can_be_moved_on(offer, tx.now):
            return
        checking.conclude(offer, result, tx.now)
        if result.verdict == "mismatch":
            await self._lifecycle.apply(tx, offer, "key_refused")
            await self._refuse_release(tx, offer, "mismatch")
        else:
            if result.verdict == "unverified" and offer.require_verified:
                await self._refuse_release(tx, offer, "unverified")
            uphold_delivery(tx, offer, result.verdict)
        self._lifecycle.save_check(tx, offer)
        await self._settlement.advance(tx, offer)

    async def _refuse_release(
        self, tx: Transaction, offer: Offer, verdict: Literal["mismatch", "unverified"]
    ) -> None:
        """A confirmation that waited is dropped: it never carries over to another delivery."""
        if dropped_id := await self._escrows.drop_release(tx, offer.backing_escrow):
            offer.refused_releases[dropped_id] = verdict

    async def _release(self, tx: Transaction, offer_id: str, can_pay: bool) -> None:
        offer = await tx.require(Offer, offer_id)
        if not _can_be_moved_on(offer, tx.now):
            return
        if can_pay and not offer.backing_escrow.release_wanted:
            await self._escrows.release(
                tx, offer.backing_escrow, may_release=rules.may_release(offer)
            )
        offer.check.due_at = tx.now + _TRY_TO_RELEASE_EVERY
        self._lifecycle.save_check(tx, offer)
        await self._settlement.advance(tx, offer)


def _awaits_only_release(offer: Offer) -> bool:
    return auto_release_at(offer) is not None and not offer.recheck


def _can_be_moved_on(offer: Offer, now: int) -> bool:
    if offer.phase != "delivered" or not may_still_release(offer.backing_escrow, now):
        return False
    if offer.listing_type == "service":
        return auto_release_at(offer) is not None
    return offer.verification == "verified" or not offer.backing_escrow.release_was_sent
