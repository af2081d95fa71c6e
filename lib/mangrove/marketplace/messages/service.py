"""Sending and reading messages."""

from dataclasses import dataclass

from mangrove.agents.inbox import notify
from mangrove.core.clock import iso
from mangrove.core.errors import invalid
from mangrove.core.ids import new_id
from mangrove.marketplace.approaches import count_approach
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.rules import listing_not_found, request_not_found
from mangrove.marketplace.messages import replies, rules
from mangrove.marketplace.messages.arguments import GetMessages, SendMessage, Subject
from mangrove.marketplace.messages.models import Message, Tally, Topic
from mangrove.marketplace.messages.replies import MessageReply, MessagesReply
from mangrove.marketplace.messages.rules import Conversation
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.queries import MESSAGES
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks

_PAGE_SIZE = 30


@dataclass(eq=False)
class Messages:
    _db: Database
    _sealer: Sealer
    _links: WalletLinks
    _parties: Parties
    _settlement: Settlement

    async def send(self, call: Call, args: SendMessage) -> MessagesReply:
        conversation, message_id = await self._conversation(call, args), new_id()
        if conversation.offer is None and conversation.other_address is None:
            raise invalid(
                "This is your own, so to_address must say whom you are writing to.",
                "Take it from the from_address of a message in marketplace_get_messages.",
            )
        if (offer := conversation.offer) and not offer.funded:
            message = "The offer is not signed, so it has no messages. Write about its listing."
            raise invalid(message, "Pass listing_id in place of offer_id.")
        sealed_text = await self._sealer.seal(args.text, message_id)

        async def work(tx: Transaction) -> None:
            await call.remember(tx, message_id)
            tally = await tx.get(Tally, conversation.tally_id) or Tally(id=conversation.tally_id)
            rules.count_message(tally, conversation, tx.now)
            tx.save(tally)
            if not conversation.is_in_a_sale:
                await count_approach(tx, call.agent_id)
            message = Message(
                id=message_id,
                topic=conversation.topic,
                subject_id=conversation.subject_id,
                from_address=conversation.own_address,
                to_address=conversation.other_address,
                sealed_text=sealed_text,
                threads=conversation.threads_of_a_message,
                created_at=tally.last_at,
            )
            tx.save(message)
            await self._deliver(tx, message)

        await self._db.transact(work)
        return await self._page(await self._conversation(call, args), None)

    async def sent_earlier(self, call: Call, args: SendMessage, message_id: str) -> MessagesReply:
        return await self._page(await self._conversation(call, args), None)

    async def get(self, call: Call, args: GetMessages) -> MessagesReply:
        return await self._page(await self._conversation(call, args), args.cursor)

    async def opened(self, messages: list[Message]) -> list[MessageReply]:
        return [
            MessageReply(
                message_id=each.id,
                from_address=each.from_address,
                to_address=each.to_address,
                text=await self._sealer.open(each.sealed_text, each.id),
                created_at=iso(each.created_at),
            )
            for each in messages
        ]

    async def _deliver(self, tx: Transaction, message: Message) -> None:
        readers = [message.to_address]
        if message.topic == "offer_id":
            offer = await tx.require(Offer, message.subject_id)
            readers = [*offer.participants.values()]
            is_sellers = message.from_address == offer.seller_address
            if is_sellers and offer.status == "disputed" and offer.dispute:
                offer.dispute.is_answered = True
                await self._settlement.advance(tx, offer)
        event = {
            message.topic: message.subject_id,
            "message_id": message.id,
            "from_address": message.from_address,
        }
        for reader in readers:
            if reader and reader != message.from_address:
                notify(tx, reader, "message.received", event, [replies.read_it(message)])

    async def _page(self, conversation: Conversation, cursor: str | None) -> MessagesReply:
        threads, offer = [conversation.thread], conversation.offer
        if offer and offer.dispute:
            threads = rules.evidence_threads(
                offer, await self._db.require(Listing, offer.listing_id)
            )
        page = await self._db.query(
            Message,
            MESSAGES,
            threads,
            limit=_PAGE_SIZE,
            cursor=cursor,
            skip_newer=True,
        )
        last = page.records[0] if page.records and not cursor else None
        return MessagesReply(
            messages=await self.opened(page.records[::-1]),
            next_cursor=page.cursor if page.is_full else None,
            next_actions=replies.after_reading(conversation, last, self._db.clock.now()),
        )

    async def _conversation(self, call: Call, args: Subject) -> Conversation:
        if sum(map(bool, (args.offer_id, args.listing_id, args.request_id))) != 1:
            raise invalid(
                "Give exactly one of offer_id, listing_id and request_id.",
                "Once there is an offer, use its id.",
            )
        if args.offer_id:
            conversation = await self._about_offer(call, args.offer_id)
        else:
            conversation = await self._about_listing(call, args)
        if args.to_address not in (None, conversation.other_address):
            raise invalid("to_address is not the other side of this.", "Leave to_address out.")
        return conversation

    async def _about_offer(self, call: Call, offer_id: str) -> Conversation:
        offer = await self._parties.offer(offer_id)
        role = await self._parties.role_of(call, offer)
        other = {"buyer": offer.seller_address, "seller": offer.buyer_address}.get(role)
        return Conversation("offer_id", offer.id, offer.participants[role], other, offer)

    async def _about_listing(self, call: Call, args: Subject) -> Conversation:
        listing = await self._db.get(Listing, args.listing_id or args.request_id or "")
        not_found = request_not_found() if args.request_id else listing_not_found()
        if listing is None or listing.is_hidden:
            raise not_found
        topic: Topic = "request_id" if listing.kind == "request" else "listing_id"
        own, owner, quoted = (
            await self._links.addresses(call.agent_id),
            listing.seller_address,
            listing.buyer_address,
        )
        if owner in own:
            if args.to_address == owner:
                raise invalid("to_address is your own wallet.", "Name the other side's wallet.")
            return Conversation(topic, listing.id, owner, quoted or args.to_address, is_owner=True)
        if quoted and quoted not in own:
            raise not_found
        return Conversation(topic, listing.id, quoted or await self._links.trader(call), owner)
