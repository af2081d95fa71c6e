"""What a listing can be bought for in one call, just now."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from mangrove.core.errors import MangroveError
from mangrove.core.money import Chain
from mangrove.core.settings import Settings
from mangrove.fees.debts import Debts
from mangrove.fees.relays import Relays
from mangrove.goods.gateways import Gateways
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payees import Payees
from mangrove.marketplace.offers import refusals
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.links import WalletLinks
from mangrove.x402.models import Price

LOOK_FOR_FILE_SECONDS = 15  # A public gateway may take 7 s to start on a file.


@dataclass(eq=False)
class InstantPrices:
    _links: WalletLinks
    _debts: Debts
    _relays: Relays
    _payees: Payees
    _gateways: Gateways
    _settings: Settings

    async def require_no_quote(self, call: Call, listing: Listing | None) -> None:
        """Tells a quote's buyer the way to buy it. For anybody else it does not exist."""
        buyer = listing.buyer_address if listing and not listing.is_hidden else None
        if (
            listing
            and buyer
            and await self._links.is_linked(call.agent_id, buyer, self._settings.network)
        ):
            raise _use_escrow("LISTING_NOT_INSTANT", "It is a private quote", listing)

    async def of(self, listing: Listing) -> list[Price]:
        if await self._debts.is_over_limit(listing.seller_address):
            raise _use_escrow(
                "INSTANT_SALES_PAUSED",
                "Its seller owes fees, so its instant sales are paused",
                listing,
            )
        if listing.listing_type == "static":
            await self._require_file(listing)
        in_xrp = Price("xrpl", listing.price_drops, listing.seller_address)
        prices = [*([in_xrp] if in_xrp.units else []), *await self._in_usdc(listing)]
        if not prices:
            raise _use_escrow("INSTANT_SALES_PAUSED", "Its sales in USDC are paused", listing)
        return prices

    async def _in_usdc(self, listing: Listing) -> list[Price]:
        units = listing.price_usdc_units or 0
        if units < self._settings.min_price_usdc_units:
            return []
        debt = await self._debts.of(listing.seller_address)
        payees: dict[Chain, str | None] = {
            "base": await self._payees.base_payee_of(listing),
            "solana": listing.pay_to_solana,
        }
        return [
            Price(chain, units, payee)
            for chain, payee in payees.items()
            if payee and await self._relays.allow(debt, chain)
        ]

    async def _require_file(self, listing: Listing) -> None:
        """The seller's storage must still serve the file. Mangrove's copy is only a fallback."""
        assert listing.storage_uri
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOK_FOR_FILE_SECONDS):
                if await self._gateways.is_fetchable(listing.storage_uri):
                    return
        raise MangroveError(
            "CONTENT_UNAVAILABLE",
            "No gateway serves this listing's file just now, so no payment was sent.",
            "Try again in 30 s. If it stays so, find another listing with marketplace_search.",
            retry_after_seconds=30,
        )


def for_sale(listing: Listing | None, now: int) -> Listing:
    listing = refusals.require_visible(listing)
    refusals.require_active(listing, now)
    if listing.input_schema:
        raise _use_escrow("LISTING_NOT_INSTANT", "It needs your inputs", listing)
    if listing.verification == "pending":
        raise _use_escrow("LISTING_NOT_INSTANT", "Its file is still being checked", listing)
    if not listing.has_checked_payload:
        raise _use_escrow("LISTING_NOT_INSTANT", "It holds no payload that we could check", listing)
    return listing


def _use_escrow(code: str, cause: str, listing: Listing) -> MangroveError:
    offer = NextAction(
        tool="marketplace_make_offer",
        arguments={"listing_id": listing.id},
        why="Add your buyer_address.",
    )
    return MangroveError(
        code,
        f"This listing cannot be bought in one call. {cause}.",
        "Buy it through escrow, with marketplace_make_offer.",
        next_actions=[offer.model_dump()],
    )
