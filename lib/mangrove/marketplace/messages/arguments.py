"""What the message tools take."""

from mangrove.marketplace.offers.arguments import Words
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.fields import Cursor, Id, TraderAddress


class Subject(Arguments):
    offer_id: Id | None = None
    """Give one of these three ids."""
    listing_id: Id | None = None
    """The listing's id."""
    request_id: Id | None = None
    """The request's id."""
    to_address: TraderAddress | None = None
    """The other wallet, if the listing or request is yours."""


class SendMessage(Subject):
    text: Words
    """Up to 4,000 characters."""


class GetMessages(Subject):
    cursor: Cursor | None = None
    """The last page's next_cursor, for earlier ones."""
