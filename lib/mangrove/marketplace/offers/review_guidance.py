"""What each can do next once a service is delivered, and in a dispute over it.

`is_read` says that the reply shows the offer's texts. Otherwise reading them comes first, so that
nobody pays or rules unseen.
"""

from typing import assert_never

from mangrove.core.clock import iso
from mangrove.marketplace.offers import actions, deadlines, rules
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.terms import Review
from mangrove.marketplace.roles import Participant
from mangrove.toolkit.replies import NextAction


def under_review(offer: Offer, review: Review, now: int, is_read: bool) -> list[NextAction]:
    """For the buyer."""
    review_by = iso(review.review_by)
    if rules.refusal_of(offer, "reject", now):
        return [actions.confirm(offer, "It can no longer be rejected. Pay the seller.")]
    silence = "the seller is paid" if review.on_silence == "pay" else "you are refunded and flagged"
    pay = f"If it meets the terms, pay the seller. If you do nothing, {silence} at {review_by}."
    reject = f"If it does not, add a reason, before {review_by}."
    return [
        *([] if is_read else [actions.read(offer, f"Check the delivery before {review_by}.")]),
        actions.confirm(offer, pay),
        actions.about(offer, "marketplace_reject_delivery", reject),
    ]


def in_dispute(offer: Offer, role: Participant, now: int, is_read: bool) -> list[NextAction]:
    assert offer.review
    if rules.is_decided(offer):
        return [actions.wait("The dispute is over, and the seller is being paid.")]
    if now >= offer.review.rule_by:
        return [actions.wait("Nobody ruled in time, so the buyer is being refunded.")]
    reading = [] if is_read else [actions.read(offer, "Read the dispute and its deliveries.")]
    rule_by = iso(offer.review.rule_by)
    match role:
        case "buyer":
            return _for_buyer(offer, rule_by, reading)
        case "seller":
            return [*reading, *_for_seller(offer, rule_by)]
        case "arbiter":
            return [*reading, *_for_arbiter(offer, rule_by, now)]
        case _:
            assert_never(role)


def _for_buyer(offer: Offer, rule_by: str, reading: list[NextAction]) -> list[NextAction]:
    wait = actions.wait(f"The seller may answer, and the arbiter rules by {rule_by}.")
    if rules.redeliveries_left(offer) == rules.MAX_REDELIVERIES:
        return [
            wait,
            actions.write(offer, "Only if the arbiter should know more."),
            actions.confirm(offer, "Only if you drop the dispute, and pay."),
        ]
    return [
        *reading,
        actions.confirm(offer, "If the new delivery meets the terms, pay and end the dispute."),
        actions.write(offer, "If it does not, tell the seller and the arbiter why."),
        wait,
    ]


def _for_seller(offer: Offer, rule_by: str) -> list[NextAction]:
    assert offer.dispute
    left = rules.redeliveries_left(offer)
    mend = f"If you can mend it, add a new delivery_payload (tries left: {left})."
    answers = [
        *([actions.deliver(offer, mend)] if left else []),
        actions.write(offer, "If it meets the terms, tell the buyer and the arbiter why."),
    ]
    wait = actions.wait(f"The buyer may pay, or the arbiter rules by {rule_by}.")
    return [
        *([wait, *answers] if offer.dispute.is_answered else [*answers, wait]),
        actions.cancel(offer, "seller", "Only to refund the buyer. It counts as a lost dispute."),
    ]


def _for_arbiter(offer: Offer, rule_by: str, now: int) -> list[NextAction]:
    assert offer.dispute
    hear = actions.about(offer, "marketplace_get_messages", "Read what both sides have written.")
    if now < (heard_at := deadlines.heard_at(offer.dispute)):
        return [hear, actions.wait(f"You may rule once the seller answers, or at {iso(heard_at)}.")]
    shares = "from 0 to 100" if offer.backing_escrow.is_voidable else "100 or 0"
    why = f"Add seller_percent, {shares}, and a reason, before {rule_by}."
    return [hear, actions.about(offer, "marketplace_resolve_dispute", why)]
