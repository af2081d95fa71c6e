"""The refusals of the offer tools, each with its cause and next step."""

from typing import Any

from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import MAX_DROPS
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.replies import see_successor
from mangrove.marketplace.listings.rules import listing_not_found, require_listing
from mangrove.marketplace.offers import rules
from mangrove.marketplace.offers.guidance import next_actions
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.roles import Participant, Role

_ASKED_BY: dict[rules.Event, Participant] = {
    "confirm": "buyer",
    "reject": "buyer",
    "cancel": "buyer",
    "rule_for_buyer": "arbiter",
    "rule_for_seller": "arbiter",
}


def about(offer: Offer, role: Participant, now: int) -> dict[str, Any]:
    """The details that an error about an offer carries."""
    actions = [action.model_dump() for action in next_actions(offer, role, now)]
    return {"offer_id": offer.id, "status": offer.status, "next_actions": actions}


def refuse(code: str, message: str, offer: Offer, role: Participant, now: int) -> MangroveError:
    return MangroveError(code, message, "Follow next_actions.", **about(offer, role, now))


def require_allowed(offer: Offer, event: rules.Event, now: int) -> None:
    if refusal := rules.refusal_of(offer, event, now):
        raise _in_status(refusal, offer, _ASKED_BY.get(event, "seller"), now)


def not_pending(offer: Offer, role: Role, now: int) -> MangroveError:
    return _in_status(
        rules.Refusal("OFFER_NOT_PENDING", f"The offer is {offer.status}."), offer, role, now
    )


def _in_status(refusal: rules.Refusal, offer: Offer, role: Participant, now: int) -> MangroveError:
    if offer.status == "pending" and now >= offer.expires_at:
        # Its job has yet to end it.
        expired = offer.model_copy(update={"status": "expired"})
        return refuse(refusal.code, "The offer is expired.", expired, role, now)
    return refuse(refusal.code, refusal.message, offer, role, now)


def require_acceptable(offer: Offer, listing: Listing, now: int) -> None:
    if listing.state == "cancelled":
        message = "Its listing is cancelled, so the offer is being rejected."
        raise refuse("OFFER_NOT_PENDING", message, offer, "seller", now)
    if not offer.funded:
        message = "The buyer has not signed the escrow yet."
        raise refuse("ESCROW_CREATION_FAILED", message, offer, "seller", now)
    if (
        listing.available is not None
        and listing.available < offer.quantity
        and not offer.holds_stock
    ):
        message = f"Other sales have left only {listing.available} of this listing's stock."
        raise refuse("OFFER_NOT_PENDING", message, offer, "seller", now)


def already_offered(offer: Offer, now: int) -> MangroveError:
    message = f"You already have an offer for this, which is {offer.status}."
    return refuse("OFFER_ALREADY_EXISTS", message, offer, "buyer", now)


def wrong_key(offer: Offer, now: int) -> MangroveError:
    return MangroveError(
        "CONTENT_HASH_MISMATCH",
        "delivery_payload does not open the file at storage_uri to content_hash. "
        "Nothing was delivered.",
        "Follow next_actions, with a new idempotency_key. The key is base64 or hex.",
        attempts_left=rules.attempts_left(offer),
        **about(offer, "seller", now),
    )


def delivery_refused(offer: Offer, now: int) -> MangroveError:
    return MangroveError(
        "CONTENT_HASH_MISMATCH",
        "The seller's key did not open the listed file, so this confirmation paid nothing.",
        "If the seller delivers again, confirm with a new idempotency_key.",
        **about(offer, "buyer", now),
    )


def not_verified(offer: Offer, now: int) -> MangroveError:
    return _in_status(rules.NOT_VERIFIED, offer, "buyer", now)


def never_verifiable(cause: str) -> MangroveError:
    return MangroveError(
        "FILE_NOT_VERIFIABLE",
        f"No key for this file can be checked, so no offer was made. {cause}",
        "Find another with marketplace_search and verified: true. To pay for an unchecked key at "
        "your own risk, pass require_verified: false.",
    )


def no_offer() -> MangroveError:
    return MangroveError(
        "OFFER_NOT_FOUND", "No offer has this id.", "Find yours with marketplace_list_offers."
    )


def not_the(role: Role) -> MangroveError:
    return MangroveError(
        f"NOT_{role.upper()}",
        f"{role}_address is not the {role} of this offer.",
        "Find your own offers with marketplace_list_offers.",
    )


def not_the_arbiter(message: str) -> MangroveError:
    return MangroveError(
        "NOT_ARBITER",
        message,
        "Give your side with marketplace_send_message. The operator can rule in any dispute.",
    )


def not_disputed() -> MangroveError:
    return MangroveError(
        "OFFER_NOT_DISPUTED", "The offer has no dispute.", "agent_inbox tells you when one opens."
    )


def not_a_party() -> MangroveError:
    return MangroveError(
        "NOT_AUTHORIZED",
        "An offer is only for its buyer and seller, and for its arbiter once it is disputed. "
        "Only its seller may cancel a listing.",
        "If one of those wallets is yours, prove it with wallet_link and use its address.",
    )


def require_visible(found: Listing | None, buyer_address: str | None = None) -> Listing:
    """The listing as a buyer finds it."""
    listing = require_listing(found)
    if listing.is_hidden or listing.buyer_address not in (None, buyer_address):
        raise listing_not_found()
    return listing


def require_active(listing: Listing, now: int) -> None:
    if (status := listing.status(now)) != "active":
        refusal = listing_not_active(status)
        if listing.replaced_by_id:
            refusal.suggestion = "Its seller has replaced it. Follow next_actions."
            refusal.details["next_actions"] = [see_successor(listing.replaced_by_id).model_dump()]
        raise refusal


def require_quantity(listing: Listing, quantity: int) -> None:
    if quantity > 1 and listing.listing_type == "static":
        raise invalid(
            "A file is bought once: more of it would be the same key again.", "Leave quantity out."
        )
    if quantity * max(listing.price_drops, listing.price_usdc_units or 0) > MAX_DROPS:
        raise invalid("That many would cost more than can be paid.", "Lower quantity.")
    if listing.available is not None and quantity > listing.available:
        raise MangroveError(
            "INSUFFICIENT_STOCK",
            f"The listing has {listing.available} left, not {quantity}.",
            "Lower quantity, or find more with marketplace_search.",
            quantity_available=listing.available,
        )


def payment_used() -> MangroveError:
    return MangroveError(
        "PAYMENT_ALREADY_USED",
        "This payment belongs to another offer or another agent.",
        "Call again with no payment to get a challenge of your own.",
    )


def self_purchase() -> MangroveError:
    return MangroveError(
        "SELF_PURCHASE", "The buyer is this listing's seller.", "Choose another listing."
    )


def listing_not_active(status: str) -> MangroveError:
    return MangroveError(
        "LISTING_NOT_ACTIVE",
        f"The listing is {status}, not active.",
        "Find another with marketplace_search. An item on offer comes back if that sale ends.",
    )


def too_many_offers(limit: int) -> MangroveError:
    return MangroveError(
        "OFFER_LIMIT_REACHED",
        f"A wallet may have at most {limit} pending offers.",
        "End one with marketplace_cancel, or wait for a seller to answer.",
    )
