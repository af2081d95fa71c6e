"""Putting a listing on sale. A key sent along is checked first, so a refusal publishes nothing."""

from mangrove.marketplace.listings import rules
from mangrove.marketplace.listings.hiring import announce_quote
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.succession import take_over
from mangrove.metrics import activity
from mangrove.metrics.models import Listed
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs


async def request(jobs: Jobs, tx: Transaction, listing: Listing) -> None:
    rules.require_publishable(listing, tx.now)
    listing.publish_wanted = True
    if listing.verification != "pending":
        await publish_if_wanted(jobs, tx, listing)


async def publish_if_wanted(jobs: Jobs, tx: Transaction, listing: Listing) -> None:
    if not (listing.publish_wanted and listing.state == "draft"):
        return
    listing.state, listing.publish_wanted, listing.updated_at = "published", False, tx.now
    tx.save(listing)
    if listing.replaces_id:
        await take_over(jobs, tx, listing, listing.replaces_id)
    if listing.buyer_address:
        announce_quote(tx, listing)
        return
    event = Listed(
        occurred_at=tx.now,
        listing_id=listing.id,
        category=listing.category,
        subcategory=listing.subcategory,
        tags=listing.tags,
        seller_address=listing.seller_address,
        price_drops=listing.price_drops,
    )
    activity.record_listing(tx, event)
