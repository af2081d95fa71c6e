"""Builds market intelligence, its meter, and its view of the marketplace."""

from collections.abc import Sequence

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.fees.debts import Debts
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.reputation.models import Reputation
from mangrove.metrics.activity import ActivityLog
from mangrove.metrics.metering.credits import Credits
from mangrove.metrics.metering.meter import Meter
from mangrove.metrics.metering.treasury import TreasuryWatch
from mangrove.metrics.port import SellerRating, Standing
from mangrove.metrics.reports.service import Reports
from mangrove.metrics.rollup.jobs import Rollup
from mangrove.registry import Services
from mangrove.store.database import Database
from mangrove.store.port import Document
from mangrove.wallet.links import WalletLinks
from mangrove.x402.service import Payments


class MarketplaceView:
    def __init__(self, db: Database) -> None:
        self._db = db

    def standing(self, listing: Document, now: int) -> Standing | None:
        record = Listing.from_document(listing)
        if record.was_never_published or not record.is_on_the_market:
            return None
        return Standing(record.category, record.status(now) == "active", record.expires_at)

    async def ratings(self, addresses: Sequence[str]) -> list[SellerRating]:
        return [
            SellerRating(each.seller_rating, each.seller_rating_count)
            if each
            else SellerRating(None, 0)
            for each in await self._db.get_many(Reputation, addresses, skip_newer=True)
        ]


def build(services: Services) -> None:
    add, get, db, settings = services.add, services.get, services.db, services.settings
    treasury = add(TreasuryWatch(db, get(XrplNetworks), get(Debts), settings))
    meter, marketplace = add(Meter(db, get(WalletLinks), treasury)), MarketplaceView(db)
    get(Payments).sell(Credits(db, settings))
    rollup = add(Rollup(db, marketplace))
    add(Reports(db, rollup, get(ActivityLog), marketplace, meter))
    services.rollup_steps += [treasury.catch_up, rollup.run]
