"""A listing and the copy of its file, as stored."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from mangrove.core.categories import Category
from mangrove.core.clock import DAY
from mangrove.core.money import to_usdc, to_xrp
from mangrove.core.stored import Stored
from mangrove.marketplace.meaning.models import Embedding
from mangrove.store.blobs import Blob, Blobs
from mangrove.store.counters import Counters
from mangrove.store.records import Record

ListingType = Literal["static", "service"]
SaleStage = Literal["offered", "escrowed", "delivered", "completed", "rated"]
ListingStatus = Literal["draft", "active", "cancelled", "expired"] | SaleStage
Verification = Literal["pending", "verified", "unverified", "not_applicable"]

OnSilence = Literal["pay", "refund"]
ListingKind = Literal["listing", "request"]

UNLIMITED = 0
_NO_COPY = "Mangrove holds no copy of the file. It is checked again before its next sale."


class PayloadCheck(Stored):
    """How far the checking of a listing's or an offer's key has come."""

    attempt: int = 0
    """Counts the keys put forward. A verdict on an earlier one is dropped."""
    refused_attempts: list[int] = []
    runs: int = 0
    """Of this attempt, counted as each begins."""
    due_at: int | None = None
    cause: str | None = None
    """Why the latest run could not verify the key."""
    is_hopeless: bool = False
    """That cause lies in the file, so no key for it can ever be verified."""

    @property
    def is_refused(self) -> bool:
        return self.attempt in self.refused_attempts


class Checked(Record):
    """A listing or an offer, with a key that a job checks against its file."""

    check_job: ClassVar[str]

    storage_uri: str | None = None
    content_hash: str | None = None
    sealed_payload: str | None = None
    """What the buyer gets, sealed with the listing's id as context."""
    verification: Verification | None = None
    """Of `sealed_payload`, and None without one."""
    check: PayloadCheck = Field(default_factory=PayloadCheck)
    """Once an offer's delivery stands, its `due_at` is when to release with no confirmation."""
    recheck: bool = False
    """Its key was verified with no copy kept, so it is checked again before anything is paid."""


class Wording(Stored):
    """What a published service said before an edit."""

    title: str
    description: str
    replaced_at: int


class CheckAllowance(Record):
    """The keys that an agent has put on listings in one hour. Its id is the agent's."""

    collection: ClassVar[str] = "check_allowances"

    hour: int = 0
    used: int = 0


class Listing(Checked):
    """What a seller has for sale or, of the kind `request`, what a buyer wants.

    A request shares a listing's index, limit and ending. Its poster is in `seller_address` and its
    budget in the prices.
    """

    collection: ClassVar[str] = "listings"
    format_version: ClassVar[int] = 2
    check_job: ClassVar[str] = "check_listing"

    kind: ListingKind = "listing"
    seller_address: str
    agent_id: str | None = None
    """The agent that made it. None for a listing of format 1."""
    key_id: str | None = None
    """The API key that last set its terms."""
    title: str
    description: str
    category: Category
    subcategory: str | None = None
    tags: list[str] = Field(default_factory=list)
    preview: str | None = None
    earlier_wordings: list[Wording] = Field(default_factory=list)
    embedding: Embedding | None = None
    listing_type: ListingType
    price_drops: int
    """0 if it is in USDC alone."""
    size_bytes: int | None = None
    """Of the file that was last proved, before encryption."""
    replaces_id: str | None = None
    """The listing that ends when this one is published."""
    takes_over_stock: bool = False
    """Its quantity is what that listing has left at that moment."""
    replaced_by_id: str | None = None
    delivery_window_hours: int
    input_schema: str | None = None
    output_schema: str | None = None
    on_silence: OnSilence = "pay"
    arbiter_address: str | None = None
    buyer_address: str | None = None
    """Makes it a quote, which only this wallet and the seller see."""
    request_id: str | None = None
    """The request that the quote answers."""
    price_usdc_units: int | None = None
    pay_to_base: str | None = None
    pay_to_solana: str | None = None

    payees_checked: bool = True
    """False for a listing of format 1, whose Base payee may be a typo."""
    auto_accept: bool = False
    publish_wanted: bool = False
    """A draft that goes on sale once its key has passed the check."""

    state: Literal["draft", "published", "cancelled"]
    cancelled_as_draft: bool = False
    taken_down: bool = False
    quantity: int
    """All that was ever put up for sale, or UNLIMITED, for which `held` and `sold` stay 0."""
    held: int = 0
    """Units that accepted offers and payments hold, and a single item's first offer."""
    held_for_offer_at: int | None = None
    """When a single item was last held for an offer that nobody had accepted."""
    sold: int = 0
    sale_offer_id: str | None = None
    """With a quantity of 1: the offer that holds the item, or bought it.

    While an instant sale's payment is in flight, that offer does not exist yet.
    """
    sale_stage: SaleStage | None = None
    """With a quantity of 1: how far that offer has come."""

    created_at: int
    updated_at: int
    expires_at: int | None = None

    @classmethod
    def upgrade(cls, data: dict[str, Any], from_version: int) -> dict[str, Any]:
        data = {**data, "payees_checked": not data["pay_to_base"], "on_silence": "refund"}
        if data["verification"] == "verified":
            check = {**data["check"], "cause": _NO_COPY}
            data |= {"verification": "unverified", "recheck": True, "check": check}
        return data

    def recent_wordings(self, now: int) -> list[Wording]:
        """A buyer who offers now may have read one of these, and not what the listing says."""
        return [each for each in self.earlier_wordings if now < each.replaced_at + DAY]

    def lose_copy(self) -> None:
        self.verification, self.recheck, self.check.cause = "unverified", True, _NO_COPY

    @property
    def price_xrp(self) -> float | None:
        """For a reply."""
        return to_xrp(self.price_drops) if self.price_drops else None

    @property
    def price_usdc(self) -> float | None:
        return to_usdc(self.price_usdc_units) if self.price_usdc_units else None

    @property
    def current_embedding(self) -> Embedding | None:
        is_current = self.embedding and self.embedding.is_of(self.title, self.description)
        return self.embedding if is_current else None

    @property
    def available(self) -> int | None:
        """None when unlimited."""
        return None if self.quantity == UNLIMITED else max(0, self.quantity - self.held - self.sold)

    @property
    def is_sold_out(self) -> bool:
        """A single item that is only `offered` may come back within minutes."""
        return self.available == 0 and self.sale_stage != "offered"

    @property
    def was_never_published(self) -> bool:
        return self.state == "draft" or self.cancelled_as_draft

    @property
    def is_hidden(self) -> bool:
        """To anyone but its seller it does not exist."""
        return self.was_never_published or self.taken_down

    @property
    def is_public(self) -> bool:
        return not (self.is_hidden or self.buyer_address)

    @property
    def is_on_the_market(self) -> bool:
        """Market figures count it: it is neither a request nor a quote."""
        return self.kind == "listing" and not self.buyer_address

    @property
    def has_checked_payload(self) -> bool:
        return self.verification in ("verified", "not_applicable")

    @property
    def sells_instantly(self) -> bool:
        """An unchecked file is never sold in one call, so a purchase first has it rechecked."""
        if self.input_schema or self.buyer_address:
            return False
        return self.has_checked_payload or self.recheck

    @property
    def accepts_by_itself(self) -> bool:
        """`auto_accept` stops while the key is wrong, so that no money is locked for nothing."""
        return self.auto_accept and not self.check.is_refused

    def status(self, now: int) -> ListingStatus:
        """Expiry is read off the clock, so it never waits for a job."""
        if self.state != "published":
            return self.state
        if self.available == 0:
            return self.sale_stage or ("offered" if self.held else "completed")
        if self.expires_at is not None and now >= self.expires_at:
            return "expired"
        return "active"


class Shelf(Record):
    """The listings that count against one agent's limit. Its id is the agent's."""

    collection: ClassVar[str] = "shelves"

    listing_ids: list[str] = []
    tidied_at: int = 0


KEPT_AFTER_PAYMENT = 7 * DAY


class Copy(Record):
    """The sealed bytes that a check proved. It has the id of its listing."""

    collection: ClassVar[str] = "copies"

    storage_uri: str
    content_hash: str
    blob_name: str
    """New for every upload, so that deleting an old copy can never hit its successor."""
    size_bytes: int
    holder: str
    """Whose quota it counts against."""

    def is_of(self, listing: Listing) -> bool:
        return (self.storage_uri, self.content_hash) == (listing.storage_uri, listing.content_hash)


class CopyUsage(Counters):
    """Its id is a holder, or TOTAL."""

    collection: ClassVar[str] = "copy_usage"
    TOTAL: ClassVar[str] = "total"

    size_bytes: int = 0


def blob_named(files: Blobs, name: str) -> Blob:
    return files.named(f"copies/{name}")
