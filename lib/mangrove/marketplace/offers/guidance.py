"""What each side of a sale can do next."""

from typing import assert_never

from mangrove.core.clock import iso
from mangrove.escrow.rules import may_still_release, refund_at, release_by
from mangrove.goods.locations import locate
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers import actions, deadlines, review_guidance, rules
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.roles import Participant, Role
from mangrove.toolkit.replies import NextAction


def next_actions(
    offer: Offer, role: Participant, now: int, payload: str | None = None, *, is_read: bool = False
) -> list[NextAction]:
    """`payload` is given for a reply that shows it, and never for an event, which is stored.

    `is_read` is for a reply that shows all of the offer's texts.
    """
    if role == "arbiter":
        is_open = offer.status == "disputed"
        return review_guidance.in_dispute(offer, role, now, is_read) if is_open else []
    match offer.status:
        case "pending":
            return [*_inputs_to_read(offer, role, is_read), *_while_pending(offer, role)]
        case "accepted":
            return [*_inputs_to_read(offer, role, is_read), *_while_accepted(offer, role, now)]
        case "delivered" if role == "buyer":
            return _after_delivery(offer, now, is_read)
        case "delivered":
            return [_awaiting_payment(offer)]
        case "disputed":
            return review_guidance.in_dispute(offer, role, now, is_read)
        case "completed":
            return _after_the_sale(offer, role, payload)
        case "rejected" | "cancelled" | "expired":
            return [*_rating(offer, role), _after_falling_through(offer, role)]
        case _:
            assert_never(offer.status)


def download(goods: Offer | Listing, key: str) -> list[NextAction]:
    """Nothing for a service, or for a file at a plain URL, which Mangrove never fetches."""
    uri = goods.storage_uri
    if goods.listing_type != "static" or not uri or not locate(uri):
        return []
    arguments = {"storage_uri": uri, "content_hash": goods.content_hash, "decryption_key": key}
    why = "Fetch and decrypt the file that you bought, within 7 days."
    return [NextAction(tool="marketplace_download", arguments=arguments, why=why)]


def _inputs_to_read(offer: Offer, role: Role, is_read: bool) -> list[NextAction]:
    is_unread = role == "seller" and offer.funded and offer.sealed_inputs and not is_read
    return [actions.read(offer, "It holds the buyer's inputs.")] if is_unread else []


def _rating(offer: Offer, role: Role) -> list[NextAction]:
    if role in offer.rated_by or not rules.may_rate(offer, role):
        return []
    is_untried = role == "buyer" and offer.phase == "paid"
    why = f"{'Once you have tried the goods, add' if is_untried else 'Add'} a score from 1 to 5."
    return [actions.about(offer, "marketplace_rate", why, rater_address=offer.address_of(role))]


def _after_the_sale(offer: Offer, role: Role, payload: str | None) -> list[NextAction]:
    rating = _rating(offer, role)
    if role == "seller":
        return rating
    if payload is None:
        return [*rating, actions.read(offer, "It holds the delivery_payload.")]
    return [*download(offer, payload), *rating]


def _while_pending(offer: Offer, role: Role) -> list[NextAction]:
    if role == "buyer" and offer.funded:
        first = actions.wait("It is the seller's turn.")
    elif role == "buyer":
        first = NextAction(
            tool="agent_get_operation",
            arguments={"operation_id": offer.funding_operation_id},
            why="The seller sees nothing until you sign these transactions.",
        )
    elif offer.backing_escrow.lock_operation_id:
        first = actions.wait("The buyer's money is being locked. Do not deliver yet.")
    elif offer.funded:
        why = f"Lock the buyer's {offer.price.asset.symbol}, before {iso(offer.expires_at)}."
        seller = {"seller_address": offer.seller_address, **actions.network(offer)}
        first = actions.about(offer, "marketplace_accept_offer", why, **seller)
    else:
        first = actions.wait("The buyer has not signed the offer yet.")
    return [first, _cancel(offer, role)]


def _while_accepted(offer: Offer, role: Role, now: int) -> list[NextAction]:
    deliver_by = deadlines.deliver_by(offer)
    if role == "buyer":
        first = actions.wait("It is the seller's turn.")
    elif not (left := rules.attempts_left(offer)):
        first = actions.wait("Too many keys were refused, and the buyer will be refunded.")
    elif now >= deliver_by:
        first = actions.wait("It is too late to deliver, and the buyer will be refunded.")
    else:
        payload = "decryption key" if offer.listing_type == "static" else "result or access details"
        why = f"Add the {payload} as delivery_payload, before {iso(deliver_by)}."
        if offer.terms and offer.terms.output_schema:
            why = f"{why} It must fit the output_schema."
        if offer.check.refused_attempts:
            why = f"Your last key did not open the file (tries left: {left}). {why}"
        first = actions.deliver(offer, why)
    is_bound = role == "buyer" and rules.refusal_of(offer, "cancel", now)
    return [first] if is_bound else [first, _cancel(offer, role)]


def _after_delivery(offer: Offer, now: int, is_read: bool) -> list[NextAction]:
    if why := _why_buyer_waits(offer, now):
        return [actions.wait(why)]
    if offer.review:
        return review_guidance.under_review(offer, offer.review, now, is_read)
    why = f"Pay the seller, before {iso(release_by(offer.backing_escrow))}."
    if release_at := deadlines.auto_release_at(offer):
        why = (
            "The key opens the listed file, and Mangrove keeps a copy. Pay to get the key. "
            f"If you do nothing, the seller is paid at {iso(release_at)}."
        )
    elif offer.verification == "unverified":
        why = f"The key could not be checked, so paying is at your own risk. {why}"
    return [actions.confirm(offer, why)]


def _why_buyer_waits(offer: Offer, now: int) -> str | None:
    escrow = offer.backing_escrow
    refund = iso(refund_at(escrow))
    if offer.verification == "pending":
        return "The seller's key is being checked against the file."
    if escrow.release_wanted:
        return "The payment is on its way to the seller."
    if not may_still_release(escrow, now):
        return f"No new payment can be made. What is unpaid is refunded at {refund}."
    if offer.require_verified and offer.verification == "unverified":
        return (
            "The delivery could not be verified. "
            f"Unless a later check verifies it, you are refunded at {refund}."
        )
    return None


def _awaiting_payment(offer: Offer) -> NextAction:
    if offer.verification == "pending":
        return actions.wait("Your key is being checked. You are told if it is refused.")
    if offer.review:
        return actions.wait(f"The buyer may pay, or reject it by {iso(offer.review.review_by)}.")
    return actions.wait("The sale completes when the payment is released.")


def _after_falling_through(offer: Offer, role: Role) -> NextAction:
    if role == "buyer" and (escrow := offer.backing_escrow).holds_money:
        if escrow.is_voidable:
            return actions.wait("Your USDC is on its way back.")
        return actions.wait(f"Your XRP comes back by itself at {iso(refund_at(escrow))}.")
    return NextAction(
        tool="marketplace_get_listing",
        arguments={"listing_id": offer.listing_id},
        why="This offer has ended. See whether the listing is still for sale.",
    )


def _cancel(offer: Offer, role: Role) -> NextAction:
    why = "Only if you no longer want it." if role == "buyer" else "Only if you will not sell."
    if role == "buyer" and offer.review:
        why = f"{why} You can until 15 minutes after the seller accepts."
    return actions.cancel(offer, role, why)
