"""Changes an offer's status, with the effects of that on stock, public records and inboxes."""

from typing import assert_never

from mangrove.agents.inbox import notify
from mangrove.marketplace.listings import checking, stock
from mangrove.marketplace.listings.ending import close_if_sold_out
from mangrove.marketplace.listings.hiring import fill_request
from mangrove.marketplace.listings.models import Listing, Verification
from mangrove.marketplace.offers import (
    counting,
    deadlines,
    newcomers,
    refusals,
    rules,
    voids,
)
from mangrove.marketplace.offers.guidance import next_actions
from mangrove.marketplace.offers.models import EndReason, Offer, OpenOffers, Phase
from mangrove.marketplace.offers.rules import Event
from mangrove.marketplace.offers.terms import Dispute
from mangrove.marketplace.reputation import record
from mangrove.marketplace.roles import PARTICIPANTS, ROLES, Participant
from mangrove.metrics.models import DisputeOutcome
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_OF_LISTING
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

_OUTCOME_OF_ENDING: dict[EndReason | None, DisputeOutcome] = {
    "seller_conceded": "won_by_buyer",
    "ruled_for_buyer": "won_by_buyer",
    "unresolved_dispute": "unresolved",
}


class Lifecycle:
    def __init__(self, db: Database, jobs: Jobs) -> None:
        self._db = db
        self._jobs = jobs

    async def apply(
        self, tx: Transaction, offer: Offer, event: Event, dispute: Dispute | None = None
    ) -> None:
        """Raises the caller's error if the table forbids the event. The caller saves the offer.

        `dispute` is the offer's dispute as a rejection or a ruling leaves it.
        """
        refusals.require_allowed(offer, event, tx.now)
        offer.dispute = dispute or offer.dispute
        earlier, transition = offer.phase, rules.transitions_from(offer.status)[event]
        offer.status, offer.end_reason = transition.to, transition.reason
        match event:
            case "accept" | "confirm":
                pass  # Each only starts a move of the escrow, whose outcome is the next event.
            case "locked":
                await self._accepted(tx, offer)
            case "deliver":
                await self._delivered(tx, offer)
            case "key_refused":
                await _delivery_refused(tx, offer)
            case "reject" | "redeliver" | "rule_for_seller" | "rule_for_buyer":
                await self._in_dispute(tx, offer, event)
            case "released" | "pay_instantly":
                await self._completed(tx, offer)
            case (
                "cancel"
                | "decline"
                | "cancel_listing"
                | "sold_out"
                | "lapsed"
                | "lock_failed"
                | "refunded"
            ):
                await self._fell_through(tx, offer, earlier)
            case _:
                assert_never(event)

    def save_check(self, tx: Transaction, offer: Offer) -> None:
        checking.save(self._jobs, tx, offer)

    async def _in_dispute(self, tx: Transaction, offer: Offer, event: rules.DisputeEvent) -> None:
        match event:
            case "reject":
                await counting.open_dispute(tx, offer)
                tell(tx, offer, "offer.disputed", *PARTICIPANTS)
            case "redeliver":
                _delivered_again(tx, offer)
            case "rule_for_seller":
                is_split = offer.backing_escrow.payer_share is not None
                await counting.close_dispute(tx, offer, "split" if is_split else "won_by_seller")
                tell(tx, offer, "dispute.ruled", *ROLES)
            case "rule_for_buyer":
                await self._fell_through(tx, offer, "delivered")
                tell(tx, offer, "dispute.ruled", *ROLES)
            case _:
                assert_never(event)
        offer.check.due_at = deadlines.auto_release_at(offer)
        self.save_check(tx, offer)

    async def _accepted(self, tx: Transaction, offer: Offer) -> None:
        await _close_commitment(tx, offer)
        offer.accepted_at = tx.now
        listing = await stock.to_read(tx, offer.listing_id)
        stock.show_stage(tx, listing, offer.id, "escrowed")
        if listing.is_sold_out and await self._has_rivals(offer):
            close_if_sold_out(self._jobs, tx, listing)
        if listing.sealed_payload and not rules.refusal_of(offer, "deliver", tx.now):
            offer.sealed_payload = listing.sealed_payload
            await self.apply(tx, offer, "deliver")
        # Last, since the events of one commit are read in any order.
        tell(tx, offer, "offer.accepted", *ROLES)

    async def _has_rivals(self, offer: Offer) -> bool:
        """The stock went in an earlier commit, so an offer that comes later is refused anyway."""
        values = [offer.listing_id, "pending"]
        page = await self._db.store.query(OFFERS_OF_LISTING, values, limit=2)
        return any(each.key.id != offer.id for each in page.documents)

    async def _delivered(self, tx: Transaction, offer: Offer) -> None:
        listing = await stock.to_read(tx, offer.listing_id)
        stock.show_stage(tx, listing, offer.id, "delivered")
        offer.delivered_at, offer.verification = tx.now, "pending"
        checking.begin(offer.check, None)
        if offer.listing_type == "service":
            uphold_delivery(tx, offer, "not_applicable")
        elif offer.sealed_payload == listing.sealed_payload and listing.has_checked_payload:
            uphold_delivery(tx, offer, "verified")
        else:
            offer.check.due_at = tx.now
        self.save_check(tx, offer)

    async def _completed(self, tx: Transaction, offer: Offer) -> None:
        listing = await stock.to_read(tx, offer.listing_id)
        await fill_request(tx, listing)
        offer.ended_at, offer.holds_stock = tx.now, False
        await counting.note_one_agent(tx, offer, listing)
        await counting.count_sale(tx, offer)
        await counting.close_dispute(tx, offer, "settled")
        await newcomers.make_room(self._jobs, tx, offer)
        stock.sell(tx, await stock.to_change(tx, listing.id), offer.id, offer.quantity)
        tell(tx, offer, "offer.completed", *PARTICIPANTS)

    async def _fell_through(self, tx: Transaction, offer: Offer, earlier: Phase) -> None:
        if earlier == "unlocked":
            await _close_commitment(tx, offer)
        elif offer.dispute:
            outcome = _OUTCOME_OF_ENDING.get(offer.end_reason, "settled")
            await counting.close_dispute(tx, offer, outcome)
        else:
            counting.count_default(tx, offer, earlier)
        offer.ended_at, offer.sealed_payload = tx.now, None
        offer.backing_escrow.is_called_off = True
        await voids.count(tx, offer)
        await newcomers.make_room(self._jobs, tx, offer)
        await give_stock_back(tx, offer)
        if offer.funded:
            tell(tx, offer, f"offer.{offer.status}", "seller", "arbiter")
        tell(tx, offer, f"offer.{offer.status}", "buyer")


def tell(
    tx: Transaction, offer: Offer, event_type: str, *roles: Participant, cause: str | None = None
) -> None:
    data = {
        "offer_id": offer.id,
        "listing_id": offer.listing_id,
        "status": offer.status,
        "quantity": offer.quantity,
        **rules.amounts(offer),
        **({"verification": offer.verification} if offer.verification else {}),
        **({"end_reason": offer.end_reason} if offer.end_reason else {}),
        **({"outcome": offer.dispute.outcome} if offer.dispute and offer.dispute.outcome else {}),
        **({"cause": cause} if cause else {}),
    }
    for role in roles:
        if address := offer.participants.get(role):
            actions = next_actions(offer, role, tx.now)
            notify(tx, address, event_type, {**data, "role": role}, actions)


def call_arbiter_if_heard(tx: Transaction, offer: Offer) -> None:
    dispute = offer.dispute
    if dispute is None or dispute.arbiter_is_called:
        return
    if not rules.refusal_of(offer, "rule_for_buyer", tx.now):
        dispute.arbiter_is_called = True
        tell(tx, offer, "dispute.ready", "arbiter")


def uphold_delivery(tx: Transaction, offer: Offer, verification: Verification) -> None:
    """A delivery counts, and its buyer is told, once a check has found nothing against it."""
    earlier, offer.verification = offer.verification, verification
    if release_at := deadlines.auto_release_at(offer):
        offer.check.due_at = release_at
    if earlier == "pending":
        counting.count_delivery(tx, offer)
        tell(tx, offer, "offer.delivered", "buyer")
    elif earlier != verification:
        tell(tx, offer, f"offer.{verification}", *ROLES)


def take_stock(tx: Transaction, offer: Offer, listing: Listing, until: int | None = None) -> None:
    if not offer.holds_stock:
        stock.hold(tx, listing, offer.id, offer.quantity)
    offer.holds_stock, offer.held_until = True, until


async def give_stock_back(tx: Transaction, offer: Offer) -> None:
    if offer.holds_stock:
        stock.give_back(tx, await stock.to_change(tx, offer.listing_id), offer.quantity)
    offer.holds_stock, offer.held_until = False, None


async def _delivery_refused(tx: Transaction, offer: Offer) -> None:
    """The key does not open the file, so it is as if nothing had been delivered."""
    was_upheld = offer.verification != "pending"
    offer.delivered_at = offer.sealed_payload = offer.verification = None
    stock.show_stage(tx, await stock.to_read(tx, offer.listing_id), offer.id, "escrowed")
    tell(tx, offer, "offer.delivery_refused", "seller", cause="CONTENT_HASH_MISMATCH")
    if was_upheld and not offer.within_one_agent:
        record.retract_delivery(tx, offer.seller_address)
    if was_upheld or offer.backing_escrow.release_wanted:
        tell(tx, offer, "offer.delivery_refused", "buyer", cause="CONTENT_HASH_MISMATCH")


def _delivered_again(tx: Transaction, offer: Offer) -> None:
    assert offer.dispute
    assert offer.sealed_payload
    offer.dispute.sealed_deliveries.append(offer.sealed_payload)
    offer.dispute.is_answered, offer.delivered_at = True, tx.now
    tell(tx, offer, "offer.redelivered", "buyer", "arbiter")


async def _close_commitment(tx: Transaction, offer: Offer) -> None:
    book = await tx.require(OpenOffers, offer.buyer_address)
    book.commitments = [each for each in book.commitments if each.offer_id != offer.id]
    tx.save(book)
