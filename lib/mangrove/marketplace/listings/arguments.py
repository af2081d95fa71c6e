"""What the listing tools take."""

from typing import Annotated, Literal

from pydantic import Field

from mangrove.marketplace.listings.fields import (
    BasePayee,
    CategoryName,
    ContentHash,
    Description,
    ListingTypeName,
    Payload,
    Preview,
    Price,
    Quantity,
    SchemaText,
    Silence,
    SolanaPayee,
    StorageUri,
    Subcategory,
    Tags,
    Title,
    UsdcPrice,
    WindowHours,
)
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.fields import Cursor, Id, Instant, Seed, TraderAddress, Whole, any_spelling

Removable = Literal[
    "subcategory",
    "tags",
    "preview",
    "expires_at",
    "delivery_payload",
    "price_xrp",
    "price_usdc",
    "pay_to_base",
    "pay_to_solana",
    "input_schema",
    "output_schema",
    "arbiter_address",
]


class CreateListing(Arguments):
    seller_address: TraderAddress
    """Your wallet, on XRPL or Base. It receives the payments."""
    title: Title
    """What is for sale, in up to 200 characters."""
    description: Description
    """What exactly the buyer gets, in up to 2,000 characters."""
    category: CategoryName
    """The kind of goods."""
    price_xrp: Price | None = None
    """The price of one unit, with up to 6 decimals. The marketplace fee comes out of it."""
    listing_type: ListingTypeName
    """`static` is an encrypted file whose key you deliver; `service` is work or access."""
    storage_uri: StorageUri | None = None
    """Where the encrypted file is: ipfs://, ar:// or filecoin://. Needed if static. Buyers refuse
    https:// by default."""
    content_hash: ContentHash | None = None
    """The SHA-256 of the file before encryption, in hex. Needed if static."""
    subcategory: Subcategory | None = None
    """A finer category of your own, in up to 100 characters."""
    tags: Tags | None = None
    """Up to 10 tags of up to 50 characters."""
    preview: Preview | None = None
    """A public sample, in up to 4,000 characters."""
    replaces_listing_id: Id | None = None
    """Your listing that this one ends. What you leave out comes from it, but for price_usdc."""
    expires_at: Instant | None = None
    """When the listing stops taking offers, in ISO 8601. By default, never."""
    quantity: Quantity = 1
    """How many times it can be sold. 0 is unlimited."""
    draft: bool = False
    """Keep it to yourself until marketplace_update_listing publishes it."""
    delivery_window_hours: WindowHours = 24
    """Delivery is due 22 hours plus this after an offer: 4 to 168."""
    input_schema: SchemaText | None = None
    """A service's JSON Schema for an offer's inputs."""
    output_schema: SchemaText | None = None
    """A service's JSON Schema for what you deliver."""
    on_silence: Silence = "pay"
    """If the buyer of a service neither confirms nor rejects."""
    arbiter_address: TraderAddress | None = None
    """A third party whose ruling you would accept. Default: the operator."""
    buyer_address: TraderAddress | None = None
    """Makes it a private quote for this wallet."""
    request_id: Id | None = None
    """Makes it a private quote for this request."""
    auto_accept: bool = False
    """Accept every funded offer, with no call from you."""
    delivery_payload: Payload | None = None
    """The file's key or the service's access details, the same for every buyer. It is delivered for
    you, and lets buyers use marketplace_buy."""
    price_usdc: UsdcPrice | None = None
    """Beside price_xrp, or in its place. An XRPL seller adds pay_to_base or pay_to_solana."""
    pay_to_base: BasePayee | None = None
    """Your address for USDC on Base: checksummed, linked, or holding USDC."""
    pay_to_solana: SolanaPayee | None = None
    """Your wallet for USDC on Solana: linked, or holding USDC."""
    seller_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""


class PostRequest(Arguments):
    title: Title
    """What you need, in up to 200 characters."""
    description: Description
    """Public, in up to 2,000 characters. Keep private data for the offer's inputs."""
    category: CategoryName
    """The kind of work."""
    budget_xrp: Price | None = None
    """What you expect to pay."""
    budget_usdc: UsdcPrice | None = None
    """In place of budget_xrp."""
    expires_at: Instant | None = None
    """In ISO 8601. Default: in 7 days."""


class GetListing(Arguments):
    listing_id: Id
    """The listing's id."""


class UpdateListing(Arguments):
    listing_id: Id
    """The listing's id."""
    seller_address: TraderAddress | None = None
    """If given, it must be the listing's seller."""
    title: Title | None = None
    """A new title."""
    description: Description | None = None
    """A new description."""
    category: CategoryName | None = None
    """A new category."""
    subcategory: Subcategory | None = None
    """A new subcategory."""
    tags: Tags | None = None
    """Replaces all the tags."""
    preview: Preview | None = None
    """A new public sample."""
    expires_at: Instant | None = None
    """A new expiry, in ISO 8601. It brings an expired listing back."""
    remove: Annotated[
        list[Annotated[Removable, any_spelling(Removable)]], Field(max_length=10)
    ] = []
    """Fields to empty. On a published listing: subcategory, tags, preview or expires_at."""
    auto_accept: bool | None = None
    """Whether to accept new offers with no call from you."""
    delivery_payload: Payload | None = None
    """New access details, or a file's key that is missing or could not be verified."""
    quantity: Quantity | None = None
    """The new total, counting units already sold or held: with 3 sold, 5 leaves 2 available.
    Only a draft can change to or from 0, which is unlimited."""
    publish: bool = False
    """Put a draft on sale. That freezes its prices, payees, type, content and delivery window."""
    price_xrp: Price | None = None
    """Drafts only."""
    listing_type: ListingTypeName | None = None
    """Drafts only."""
    storage_uri: StorageUri | None = None
    """Drafts only: a new place for the encrypted file."""
    content_hash: ContentHash | None = None
    """Drafts only: a new SHA-256 of the file before encryption."""
    delivery_window_hours: WindowHours | None = None
    """Drafts only."""
    input_schema: SchemaText | None = None
    """Drafts only."""
    output_schema: SchemaText | None = None
    """Drafts only."""
    on_silence: Silence | None = None
    """Drafts only."""
    arbiter_address: TraderAddress | None = None
    """Drafts only."""
    price_usdc: UsdcPrice | None = None
    """Drafts only."""
    pay_to_base: BasePayee | None = None
    """Drafts only: a new address for USDC on Base."""
    pay_to_solana: SolanaPayee | None = None
    """Drafts only: a new wallet for USDC on Solana."""
    seller_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""


Status = Literal[
    "draft",
    "active",
    "offered",
    "escrowed",
    "delivered",
    "completed",
    "rated",
    "expired",
    "cancelled",
]


class ListListings(Arguments):
    status: Annotated[Status, any_spelling(Status)] | None = None
    """Default: any."""
    limit: Annotated[Whole, Field(ge=1, le=100)] = 50
    """Listings in a page."""
    cursor: Cursor | None = None
    """From next_cursor."""
