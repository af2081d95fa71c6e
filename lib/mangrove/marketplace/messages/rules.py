"""Who talks to whom, and how much. No I/O."""

from dataclasses import dataclass

from mangrove.core.errors import MangroveError
from mangrove.core.ids import digest
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.messages.models import Tally, Topic
from mangrove.marketplace.offers.models import Offer

MAX_UNANSWERED = 3
MAX_IN_A_SALE = 100


@dataclass(frozen=True)
class Conversation:
    """As one wallet sees it."""

    topic: Topic
    subject_id: str
    own_address: str
    other_address: str | None
    """None for an arbiter, and for an owner who reads what all have written to it."""
    offer: Offer | None = None
    is_owner: bool = False
    """Of the listing or the request."""

    @property
    def thread(self) -> str:
        if self.offer:
            return self.subject_id
        return _thread(self.subject_id, self.own_address, self.other_address)

    @property
    def threads_of_a_message(self) -> list[str]:
        if self.offer:
            return [self.thread]
        return [self.thread, *(_thread(self.subject_id, each) for each in self._pair)]

    @property
    def is_in_a_sale(self) -> bool:
        """Anyone can make an offer, so its two sides are strangers until it is accepted."""
        return self.offer is not None and self.offer.accepted_at is not None

    @property
    def tally_id(self) -> str:
        return self.subject_id if self.is_in_a_sale else digest(*sorted(self._pair))

    @property
    def _pair(self) -> list[str]:
        return [self.own_address, *filter(None, [self.other_address])]


def _thread(subject_id: str, *addresses: str | None) -> str:
    return digest(subject_id, *sorted(filter(None, addresses)))


def evidence_threads(offer: Offer, listing: Listing) -> list[str]:
    """The offer's own, and what its two sides agreed about the listing or the request."""
    sides = offer.seller_address, listing.buyer_address or offer.buyer_address
    subjects = filter(None, (listing.id, listing.request_id))
    return [offer.id, *(_thread(each, *sides) for each in subjects)]


def count_message(tally: Tally, conversation: Conversation, now: int) -> None:
    sent = tally.sent.get(conversation.own_address, 0)
    if conversation.is_in_a_sale and sent >= MAX_IN_A_SALE:
        raise MangroveError(
            "MESSAGE_LIMIT_REACHED",
            f"Each wallet may send {MAX_IN_A_SALE} messages in one sale.",
            "See what else you can do with marketplace_get_offer.",
        )
    if not conversation.is_in_a_sale and sent >= MAX_UNANSWERED:
        raise MangroveError(
            "MESSAGE_LIMIT_REACHED",
            f"This wallet has not answered your last {MAX_UNANSWERED} messages.",
            "Wait for its answer with agent_inbox.",
        )
    kept = tally.sent if conversation.is_in_a_sale else {}
    tally.sent = {**kept, conversation.own_address: sent + 1}
    # Instances' clocks differ, and an answer must never sort before its question.
    tally.last_at = max(now, tally.last_at + 1)
