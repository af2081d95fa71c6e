"""What a seller may put in a listing, and change afterwards."""

from mangrove.chains.evm.addresses import checksummed, is_address
from mangrove.core.clock import DAY, SECOND, iso
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.ids import new_id
from mangrove.marketplace.listings.arguments import CreateListing, PostRequest, UpdateListing
from mangrove.marketplace.listings.models import UNLIMITED, Listing, Wording
from mangrove.toolkit.call import Call
from mangrove.toolkit.scope import beyond_scope

_WORDING = (
    "title",
    "description",
    "category",
    "subcategory",
    "tags",
    "preview",
    "expires_at",
    "auto_accept",
)
_FIELD_OF_TERM = {
    "price_xrp": "price_drops",
    "listing_type": "listing_type",
    "storage_uri": "storage_uri",
    "content_hash": "content_hash",
    "delivery_window_hours": "delivery_window_hours",
    "price_usdc": "price_usdc_units",
    "pay_to_base": "pay_to_base",
    "pay_to_solana": "pay_to_solana",
    "input_schema": "input_schema",
    "output_schema": "output_schema",
    "on_silence": "on_silence",
    "arbiter_address": "arbiter_address",
}
_REQUEST_LASTS = 7 * DAY
_MAX_EARLIER_WORDINGS = 10


def listing_not_found() -> MangroveError:
    return MangroveError(
        "LISTING_NOT_FOUND",
        "No listing has this id.",
        "Check listing_id, or find listings with marketplace_search.",
    )


def request_not_found() -> MangroveError:
    return MangroveError(
        "REQUEST_NOT_FOUND",
        "No request has this id.",
        'Find requests with marketplace_search and kind: "request", or your own with '
        "marketplace_list_listings.",
    )


def require_listing(listing: Listing | None) -> Listing:
    if listing is None:
        raise listing_not_found()
    if listing.kind == "request" and not listing.is_hidden:
        raise MangroveError(
            "LISTING_NOT_FOUND",
            "This id is a request's: somebody wants to buy, and nothing is for sale.",
            "To answer it, pass it as request_id to marketplace_create_listing. To change your "
            "own, cancel it and post another.",
        )
    if listing.kind == "request":
        raise listing_not_found()
    return listing


def new_request(call: Call, address: str, args: PostRequest, now: int) -> Listing:
    _require_future(args.expires_at, now)
    if not (args.budget_xrp or args.budget_usdc):
        raise invalid("A request needs a budget.", "Pass budget_xrp or budget_usdc.")
    return Listing(
        id=new_id(),
        kind="request",
        seller_address=address,
        agent_id=call.agent_id,
        key_id=call.key_id,
        title=args.title,
        description=args.description,
        category=args.category,
        listing_type="service",
        price_drops=args.budget_xrp or 0,
        price_usdc_units=args.budget_usdc,
        delivery_window_hours=0,
        state="published",
        quantity=1,
        created_at=now,
        updated_at=now,
        expires_at=args.expires_at or now + _REQUEST_LASTS,
    )


def new_draft(listing_id: str, call: Call, args: CreateListing, now: int) -> Listing:
    _require_future(args.expires_at, now)
    _require_price(args.seller_address, args.price_xrp, args.price_usdc)
    own_payee = args.seller_address if is_address(args.seller_address) else None
    given = {name: getattr(args, name) for name in _WORDING}
    given |= {field: getattr(args, argument) for argument, field in _FIELD_OF_TERM.items()}
    given["pay_to_base"] = checksummed(args.pay_to_base) if args.pay_to_base else own_payee
    return Listing(
        **given | {"tags": args.tags or [], "price_drops": args.price_xrp or 0},
        id=listing_id,
        seller_address=args.seller_address,
        agent_id=call.agent_id,
        key_id=call.key_id,
        buyer_address=args.buyer_address,
        request_id=args.request_id,
        state="draft",
        quantity=args.quantity,
        created_at=now,
        updated_at=now,
    )


def _require_price(seller_address: str, drops: int | None, usdc_units: int | None) -> None:
    if not (drops or usdc_units):
        raise MangroveError(
            "INVALID_PRICE",
            "A listing needs a price above 0.",
            "Pass price_xrp or price_usdc, or both.",
        )
    if drops and is_address(seller_address):
        raise invalid(
            "seller_address is a wallet on Base, which cannot receive XRP.",
            "Pass price_usdc alone, or sell from a wallet on the XRP Ledger.",
        )


def require_publishable(listing: Listing, now: int) -> None:
    _require_future(listing.expires_at, now)
    if listing.listing_type == "static" and not listing.storage_uri:
        raise MangroveError(
            "MISSING_STORAGE_URI",
            "A static listing needs storage_uri.",
            "Encrypt the file, upload it, and pass where it is, such as ipfs://CID.",
        )
    if listing.listing_type == "static" and not listing.content_hash:
        raise MangroveError(
            "MISSING_CONTENT_HASH",
            "A static listing needs content_hash.",
            "Pass the SHA-256 of the file before encryption, in hex.",
        )
    if listing.listing_type == "static" and (
        listing.input_schema or listing.output_schema or listing.arbiter_address
    ):
        raise invalid(
            "A file takes no inputs and is never disputed, so it has no schemas and no arbiter.",
            'Leave them out, or list it with listing_type: "service".',
        )
    if bool(listing.price_usdc_units) != bool(listing.pay_to_base or listing.pay_to_solana):
        raise invalid(
            "A price in USDC and an address to receive it go together, and one is missing.",
            "Pass price_usdc with pay_to_base or pay_to_solana, or none of them.",
        )
    if not (listing.price_drops or listing.pay_to_base):
        raise invalid(
            "With no price in XRP, a listing needs pay_to_base, so that it can be sold in escrow.",
            "Add pay_to_base or price_xrp.",
        )


def claim_terms(call: Call, before: Listing, after: Listing) -> None:
    """A low price loses goods, so a capped key changes the terms of its own listings only."""
    fields = (*_FIELD_OF_TERM.values(), "sealed_payload", "state", "publish_wanted")
    # Supplying a missing payload loses nothing, but replacing a service's could spoil its sales.
    is_guarded = before.state == "draft" or (
        before.sealed_payload and before.listing_type == "service"
    )
    if is_guarded and any(getattr(before, name) != getattr(after, name) for name in fields):
        require_own_terms(call, before)
        after.key_id = call.key_id


def require_own_terms(call: Call, listing: Listing) -> None:
    if call.scope.caps is not None and listing.key_id != call.key_id:
        raise beyond_scope("it cannot publish, or change the terms of, another key's listing")


def goods_of(listing: Listing) -> tuple[str | None, ...]:
    """The fields whose change calls for a new check of the payload."""
    return listing.listing_type, listing.storage_uri, listing.content_hash, listing.sealed_payload


def edit(listing: Listing, args: UpdateListing, now: int) -> None:
    """Every change sets a value outright, so applying it twice is the same as once."""
    if listing.state == "cancelled":
        raise MangroveError(
            "LISTING_NOT_ACTIVE",
            "This listing was cancelled, which is final.",
            "Make a new one with marketplace_create_listing.",
        )
    _require_future(args.expires_at, now)
    for name in args.remove:
        if getattr(args, name):
            raise invalid(f"{name} is both given and named in remove.", "Send one of the two.")
    before = Wording(title=listing.title, description=listing.description, replaced_at=now)
    _edit_wording(listing, args)
    is_reworded = (listing.title, listing.description) != (before.title, before.description)
    if is_reworded and (listing.state, listing.listing_type) == ("published", "service"):
        _keep_for_disputes(listing, before, now)
    _edit_terms(listing, args)
    _require_price(listing.seller_address, listing.price_drops, listing.price_usdc_units)
    if args.quantity is not None and args.quantity != listing.quantity:
        _restock(listing, args.quantity)


def _keep_for_disputes(listing: Listing, wording: Wording, now: int) -> None:
    """To drop the oldest instead would let a burst of edits hide what a buyer read."""
    kept = listing.recent_wordings(now)
    if len(kept) >= _MAX_EARLIER_WORDINGS:
        message = (
            f"A service's title and description can change {_MAX_EARLIER_WORDINGS} times a day."
        )
        raise UnavailableError(
            "RATE_LIMITED", message, (kept[0].replaced_at + DAY - now) // SECOND + 1
        )
    listing.earlier_wordings = [*kept, wording]


def _edit_wording(listing: Listing, args: UpdateListing) -> None:
    for name in _WORDING:
        value = getattr(args, name)
        if name in args.remove:
            setattr(listing, name, [] if name == "tags" else None)
        elif value is not None:
            setattr(listing, name, value)


def _edit_terms(listing: Listing, args: UpdateListing) -> None:
    if "delivery_payload" in args.remove and listing.sealed_payload:
        if listing.state != "draft":
            raise frozen("delivery_payload cannot be removed once a listing is published.")
        listing.sealed_payload = None
    for argument, field in _FIELD_OF_TERM.items():
        value = getattr(args, argument)
        if argument == "pay_to_base" and value:
            value, listing.payees_checked = checksummed(value), True
        if argument == "price_xrp" and argument in args.remove:
            value = 0
        if (value is None and argument not in args.remove) or value == getattr(listing, field):
            continue
        if listing.state != "draft":
            raise frozen(f"{argument} cannot change once a listing is published.")
        setattr(listing, field, value)


def _restock(listing: Listing, quantity: int) -> None:
    # An unlimited listing does not count its open offers, so it could never take up counting.
    if listing.state != "draft" and UNLIMITED in (quantity, listing.quantity):
        raise frozen("A published listing cannot change to or from quantity 0 (unlimited).")
    taken = listing.held + listing.sold
    if quantity < taken:
        raise MangroveError(
            "QUANTITY_TOO_LOW",
            f"quantity is the total ever put up for sale, and {listing.sold} are sold and "
            f"{listing.held} held by open sales.",
            f"Pass {taken} plus the number that should be available.",
        )
    listing.quantity, listing.takes_over_stock = quantity, False
    listing.sale_offer_id = listing.sale_stage = None


def frozen(message: str) -> MangroveError:
    return MangroveError(
        "LISTING_ALREADY_PUBLISHED",
        message,
        "Call marketplace_create_listing with the new terms, and this as replaces_listing_id.",
    )


def _require_future(expires_at: int | None, now: int) -> None:
    if expires_at is not None and expires_at <= now:
        raise invalid(
            f"expires_at is {iso(expires_at)}, which has passed: it is now {iso(now)}.",
            "Pass a later expires_at. A time with no offset is read as UTC.",
        )
