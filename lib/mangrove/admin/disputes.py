"""The operator as arbiter. Reading a case and ruling on it are both audited."""

from typing import Any

from mangrove.admin.audit import audit
from mangrove.core.clock import HOUR, iso
from mangrove.core.errors import MangroveError, invalid
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.messages.models import Message
from mangrove.marketplace.messages.rules import evidence_threads
from mangrove.marketplace.messages.service import Messages
from mangrove.marketplace.offers import deadlines, evidence, rules
from mangrove.marketplace.offers.arguments import MAX_WORDS_CHARACTERS
from mangrove.marketplace.offers.disputes import Disputes
from mangrove.marketplace.offers.models import Offer
from mangrove.registry import Services
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.queries import DISPUTES_OPENED_BY, MESSAGES
from mangrove.store.transaction import Transaction


async def open_disputes(db: Database) -> list[dict[str, Any]]:
    """The oldest first, with no sealed text."""
    now = db.clock.now()
    # A clock that is behind an instance's must not hide the newest.
    offers = db.scan(Offer, DISPUTES_OPENED_BY, "disputed", now + HOUR, skip_newer=True)
    return [_summary(offer, now) async for offer in offers if not rules.is_decided(offer)]


async def read_case(services: Services, offer_id: str) -> dict[str, Any]:
    db = services.db

    async def note_reading(tx: Transaction) -> Offer:
        offer = await _disputed(tx, offer_id)
        if "arbiter" in offer.participants:
            _require_operator_may_rule(offer, tx.now)
        audit(tx, "read-dispute", offer_id=offer.id)
        return offer

    offer = await db.transact(note_reading)
    texts = await evidence.open_for(services.get(Sealer), offer, "arbiter")
    threads = evidence_threads(offer, await db.require(Listing, offer.listing_id))
    sealed = [each async for each in db.scan(Message, MESSAGES, threads)]
    messages = await services.get(Messages).opened(sealed[::-1])
    assert offer.terms
    assert texts.dispute
    return {
        **_summary(offer, db.clock.now()),
        "quantity": offer.quantity,
        "terms": offer.terms.model_dump(exclude={"earlier_wordings"}),
        "inputs": texts.inputs,
        "dispute": texts.dispute.model_dump(),
        "messages": [each.model_dump() for each in messages],
    }


async def resolve(services: Services, offer_id: str, seller_percent: int, reason: str) -> str:
    """Says where the money goes."""
    if not 0 < len(reason.strip()) <= MAX_WORDS_CHARACTERS:
        raise invalid(
            f"The reason must have 1 to {MAX_WORDS_CHARACTERS:,} characters.", "Both sides read it."
        )

    async def work(tx: Transaction) -> Offer:
        offer = await _disputed(tx, offer_id)
        if refusal := rules.refusal_of(offer, "rule_for_buyer", tx.now):
            raise MangroveError(refusal.code, refusal.message, "Nothing was changed.")
        _require_operator_may_rule(offer, tx.now)
        await services.get(Disputes).rule(tx, offer, seller_percent, reason, by="operator")
        audit(tx, "resolve-dispute", offer_id=offer.id, seller_percent=seller_percent)
        return offer

    offer = await services.db.transact(work)
    if seller_percent:
        rest = "" if seller_percent == 100 else f" for {offer.sold_for.text}, and the rest refunded"
        return f"The seller is being paid{rest}."
    when = "now" if offer.backing_escrow.is_voidable else "at the escrow's deadline"
    return f"The buyer is refunded {when}."


async def _disputed(tx: Transaction, offer_id: str) -> Offer:
    offer = await tx.get(Offer, offer_id)
    if offer is None or offer.dispute is None:
        raise invalid("No disputed offer has this id.", "Take one from `mangrove admin disputes`.")
    return offer


def _require_operator_may_rule(offer: Offer, now: int) -> None:
    if now < (ready_at := deadlines.operator_may_rule_at(offer)):
        raise MangroveError(
            "CANNOT_RULE",
            f"The two sides chose an arbiter, and the dispute is its alone until {iso(ready_at)}.",
            "You are alerted if it has not ruled by then.",
        )


def _summary(offer: Offer, now: int) -> dict[str, Any]:
    assert offer.review
    assert offer.dispute
    may_rule_at = deadlines.operator_may_rule_at(offer)
    return {
        "offer_id": offer.id,
        "status": offer.status,
        **rules.amounts(offer),
        "buyer_address": offer.buyer_address,
        "seller_address": offer.seller_address,
        "arbiter_address": offer.review.arbiter_address,
        "opened_at": iso(offer.dispute.opened_at),
        "operator_may_rule_from": iso(may_rule_at),
        "operator_may_rule": now >= may_rule_at
        and not rules.refusal_of(offer, "rule_for_buyer", now),
        "rule_by": iso(offer.review.rule_by),
    }
