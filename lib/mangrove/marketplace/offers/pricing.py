"""Which asset an offer is in, what it costs, and who is paid."""

from dataclasses import dataclass

from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import XRP, Amount
from mangrove.core.settings import Settings
from mangrove.escrow.service import Escrows
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payees import Payees
from mangrove.marketplace.offers.arguments import MakeOfferArguments, SaleAsset, asset_held_by


@dataclass(frozen=True)
class Priced:
    price: Amount
    """For the whole quantity."""
    payee: str


class Pricing:
    def __init__(self, payees: Payees, escrows: Escrows, settings: Settings) -> None:
        self._payees = payees
        self._escrows = escrows
        self._least_usdc_units = settings.min_price_usdc_units

    async def of(self, listing: Listing, args: MakeOfferArguments) -> Priced:
        if asset_of(listing, args) == "XRP":
            return Priced(XRP.amount(listing.price_drops * args.quantity), listing.seller_address)
        rail, units = self._escrows.rail_on("base"), listing.price_usdc_units or 0
        if rail is None:
            raise _unavailable("This deployment has no escrow on Base.", listing)
        payee = await self._payees.base_payee_of(listing)
        if payee is None or units < self._least_usdc_units:
            raise _unavailable("This listing takes no USDC on Base.", listing)
        return Priced(rail.asset.amount(units * args.quantity), payee)


def asset_of(listing: Listing, args: MakeOfferArguments) -> SaleAsset:
    """The buyer's wallet says it, if the call does not."""
    address = args.buyer_address
    if address is None:
        if args.asset == "USDC" or not (args.asset or listing.price_drops):
            return "USDC"
        raise invalid("buyer_address is required to pay in XRP.", "Add your wallet's address.")
    asset = asset_held_by(address)
    if args.asset not in (None, asset):
        chain = "Base" if args.asset == "USDC" else "the XRP Ledger"
        raise invalid(
            f"An escrow in {args.asset} is on {chain}, and buyer_address is not a wallet there.",
            f"Pass a wallet on {chain}, which wallet_create can make.",
        )
    if asset == "XRP" and not listing.price_drops:
        raise _unavailable("This listing has no price in XRP.", listing)
    return asset


def _unavailable(message: str, listing: Listing) -> MangroveError:
    return MangroveError(
        "ASSET_NOT_ACCEPTED",
        message,
        "Offer in XRP, with a wallet on the XRP Ledger."
        if listing.price_drops
        else "Offer in USDC, with a wallet on Base, or find another listing.",
    )
