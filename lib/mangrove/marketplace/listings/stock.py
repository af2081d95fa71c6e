"""How sales change a listing's stock. An unlimited listing is never written, so never hot."""

from mangrove.marketplace.listings.models import UNLIMITED, Listing, SaleStage
from mangrove.store.transaction import Transaction


async def to_read(tx: Transaction, listing_id: str) -> Listing:
    """Unguarded, or the many sales of one listing would fail each other's commits."""
    return await tx.glance(Listing, listing_id) or await tx.require(Listing, listing_id)


async def to_change(tx: Transaction, listing_id: str) -> Listing:
    """For the functions below. Call it late in a transaction, as other sales wait from here on."""
    listing = await to_read(tx, listing_id)
    if listing.quantity in (1, UNLIMITED):
        return listing
    await tx.get_queued(Listing, listing_id)
    return await tx.require(Listing, listing_id)


def hold(tx: Transaction, listing: Listing, offer_id: str, quantity: int) -> None:
    if listing.quantity == UNLIMITED:
        return
    listing.held += quantity
    if listing.quantity == 1 and listing.sale_offer_id is None:
        listing.sale_offer_id, listing.sale_stage = offer_id, "offered"
    _save(tx, listing)


def give_back(tx: Transaction, listing: Listing, quantity: int) -> None:
    if listing.quantity == UNLIMITED:
        return
    listing.held -= quantity
    listing.sale_offer_id = listing.sale_stage = None
    _save(tx, listing)


def sell(tx: Transaction, listing: Listing, offer_id: str, quantity: int) -> None:
    """Turn held units into sold ones."""
    if listing.quantity == UNLIMITED:
        return
    listing.held -= quantity
    listing.sold += quantity
    _save(tx, listing)
    show_stage(tx, listing, offer_id, "completed")


def show_stage(tx: Transaction, listing: Listing, offer_id: str, stage: SaleStage) -> None:
    if listing.sale_offer_id == offer_id:
        listing.sale_stage = stage
        _save(tx, listing)


def _save(tx: Transaction, listing: Listing) -> None:
    listing.updated_at = tx.now
    tx.save(listing)
