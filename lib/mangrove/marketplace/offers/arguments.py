"""What the offer tools take."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from mangrove.marketplace.listings.fields import Payload, QuantityBought
from mangrove.marketplace.offers.models import OfferStatus
from mangrove.marketplace.roles import Participant
from mangrove.toolkit.arguments import Arguments, Verbatim
from mangrove.toolkit.fields import (
    Cursor,
    Id,
    NetworkName,
    Seed,
    TraderAddress,
    Whole,
    any_spelling,
)
from mangrove.x402.wire import PaymentArgument

MAX_WORDS_CHARACTERS = 4_000


def _without_percent_sign(value: object) -> object:
    return value.removesuffix("%") if isinstance(value, str) else value


Words = Annotated[str, Field(min_length=1, max_length=MAX_WORDS_CHARACTERS), Verbatim()]
Percent = Annotated[Whole, BeforeValidator(_without_percent_sign), Field(ge=0, le=100)]


SaleAsset = Literal["XRP", "USDC"]


def asset_held_by(address: str) -> SaleAsset:
    """What a TraderAddress can put in escrow."""
    return "USDC" if address.startswith("0x") else "XRP"


class MakeOfferArguments(Arguments):
    listing_id: Id
    """The listing's id."""
    buyer_address: TraderAddress | None = None
    """Your wallet: on XRPL for XRP, on Base for USDC. Without it, USDC is asked for by x402."""
    asset: Annotated[SaleAsset, any_spelling(SaleAsset)] | None = None
    """Default: that of your wallet's chain."""
    payment: PaymentArgument = None
    """An x402 PaymentPayload as JSON, if you cannot put it in `_meta`."""
    buyer_wallet_seed: Seed | None = None
    """Not kept. Leave it out to sign for yourself."""
    quantity: QuantityBought = 1
    """Units of a service, each at the listed price."""
    inputs: Payload | None = None
    """Private, for a service: JSON that fits its input_schema, or else any text."""
    arbiter_address: TraderAddress | None = None
    """The listing's, only if you trust it. Default: the operator."""
    require_verified: bool = True
    """Pay for a file only if its key is checked and Mangrove keeps a copy."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class OfferArguments(Arguments):
    offer_id: Id
    """The offer's id."""


class AcceptArguments(OfferArguments):
    seller_address: TraderAddress
    """Your wallet."""
    seller_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class DeliverArguments(OfferArguments):
    seller_address: TraderAddress
    """Your wallet."""
    delivery_payload: Payload
    """The decryption key of a file, or a service's result or access details."""
    seller_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""


class ConfirmArguments(OfferArguments):
    buyer_address: TraderAddress
    """Your wallet."""
    buyer_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class RejectArguments(OfferArguments):
    reason: Words
    """What falls short of the terms, for the seller and the arbiter."""


class ResolveArguments(OfferArguments):
    seller_percent: Percent
    """100 pays the seller, and 0 refunds the buyer. Only USDC can be split in between."""
    reason: Words
    """For both sides."""


class CancelArguments(Arguments):
    listing_id: Id | None = None
    """The listing's id."""
    offer_id: Id | None = None
    """The offer's id."""
    request_id: Id | None = None
    """The request's id."""
    caller_address: TraderAddress
    """Your wallet."""
    wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""
    network: NetworkName | None = None
    """If given, it must be the marketplace's."""


class ListOffersArguments(Arguments):
    role: Annotated[Participant, any_spelling(Participant)] | None = None
    """Your part. Default: any."""
    status: Annotated[OfferStatus, any_spelling(OfferStatus)] | None = None
    """Default: any."""
    limit: Annotated[Whole, Field(ge=1, le=100)] = 20
    """Offers in a page."""
    cursor: Cursor | None = None
    """From next_cursor."""
