"""Who a listing names besides its seller: the buyer of a quote, and an arbiter."""

from mangrove.agents.inbox import notify
from mangrove.core.errors import MangroveError, invalid
from mangrove.marketplace.listings import rules
from mangrove.marketplace.listings.models import Listing
from mangrove.store.transaction import Transaction
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.links import WalletLinks


async def address_quote(tx: Transaction, listing: Listing) -> None:
    """Fills in the buyer of a quote that answers a request."""
    if listing.request_id:
        request = await tx.get(Listing, listing.request_id)
        if request is None or request.kind != "request" or request.is_hidden:
            raise rules.request_not_found()
        if (status := request.status(tx.now)) != "active":
            raise MangroveError(
                "REQUEST_NOT_ACTIVE",
                f"The request is {status}, and takes no quotes.",
                'Find another with marketplace_search and kind: "request".',
            )
        if listing.buyer_address not in (None, request.seller_address):
            raise invalid("buyer_address did not post that request.", "Leave buyer_address out.")
        listing.buyer_address = request.seller_address
    if listing.buyer_address == listing.seller_address:
        raise invalid(
            "The quote's buyer would be its seller.",
            "For a public listing, leave out buyer_address and request_id.",
        )


async def require_neutral(
    links: WalletLinks, network: str, arbiter: str | None, agent_id: str, *parties: str | None
) -> None:
    """`agent_id` is the caller, who is one of the parties."""
    if arbiter and (arbiter in parties or await links.is_linked(agent_id, arbiter, network)):
        raise invalid(
            "arbiter_address is a wallet of the buyer or of the seller.",
            "Name a third party's wallet, or leave it out for the operator to arbitrate.",
        )


def announce_quote(tx: Transaction, quote: Listing) -> None:
    assert quote.buyer_address
    event = {
        "listing_id": quote.id,
        "request_id": quote.request_id,
        "seller_address": quote.seller_address,
        "price_xrp": quote.price_xrp,
        "price_usdc": quote.price_usdc,
    }
    read = NextAction(
        tool="marketplace_get_listing",
        arguments={"listing_id": quote.id},
        why="A seller has made you a private quote. Read its terms.",
    )
    notify(tx, quote.buyer_address, "quote.received", event, [read])


async def fill_request(tx: Transaction, quote: Listing) -> None:
    """A request ends once a quote for it is paid. Until then its buyer may need another."""
    request = await tx.get(Listing, quote.request_id) if quote.request_id else None
    if request and request.status(tx.now) == "active":
        request.sold, request.updated_at = request.quantity, tx.now
        tx.save(request)
