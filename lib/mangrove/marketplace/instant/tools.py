"""The tool that buys in one call."""

from typing import cast

from mangrove.marketplace.instant.replies import BoughtReply
from mangrove.marketplace.instant.service import InstantSales
from mangrove.marketplace.listings.fields import QuantityBought
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.toolkit.fields import Id, TraderAddress
from mangrove.x402.service import Payments
from mangrove.x402.wire import PAYMENT_ERRORS, PaidArguments


class BuyArguments(PaidArguments):
    listing_id: Id
    """A listing whose `instant` is true."""
    quantity: QuantityBought = 1
    """Units of a service, each at the listed price."""
    buyer_address: TraderAddress | None = None
    """The linked wallet to book the sale to. Default: the payer, or else your first."""


@tool(
    Toolset.MARKETPLACE,
    Effect.COMMITS,
    tier=Tier.X402,
    errors=(
        "LISTING_NOT_FOUND",
        "LISTING_NOT_ACTIVE",
        "LISTING_NOT_INSTANT",
        "INSTANT_SALES_PAUSED",
        "CONTENT_UNAVAILABLE",
        "SELF_PURCHASE",
        "INSUFFICIENT_STOCK",
        "OFFER_ALREADY_EXISTS",
        "POSSIBLE_DUPLICATE",
        "INSUFFICIENT_BALANCE",
        *PAYMENT_ERRORS,
    ),
    spends=Spends.LISTED_PRICE,
    replay=Payments.answer,
)
async def marketplace_buy(payments: Payments, call: Call, args: BuyArguments) -> BoughtReply:
    """Pay the seller directly by x402, in XRP or USDC, and get the goods in the same call. There
    is no escrow, and no refund for a worthless file or a service that fails. With no payment or
    seed, it answers with the price."""
    wallet = None
    if args.buyer_address:
        wallet = await payments.links.of_payer(call, args.buyer_address, args.wallet_seed)
    return cast(
        BoughtReply,
        await payments.collect(call, InstantSales, args.listing_id, args, wallet, args.quantity),
    )
