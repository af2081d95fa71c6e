"""The inbox: events belong to a wallet, and an agent reads those of every wallet it has linked."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from mangrove.agents.models import InboxEvent
from mangrove.agents.waiters import MAX_WAITS_OF_ONE_AGENT, Wait, Waiters
from mangrove.core.errors import MangroveError
from mangrove.core.ids import digest, new_id
from mangrove.store.database import Database
from mangrove.store.port import Document
from mangrove.store.queries import INBOX_FEED
from mangrove.store.records import readable
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction


def tag_of(address: str) -> str:
    """Short, since a model has to copy a cursor that holds one for each of its wallets."""
    return digest(address)[:8]


class InboxCursor(BaseModel):
    model_config = ConfigDict(extra="forbid")

    feed: str | None = None
    """The store's cursor after the newest event read."""
    last: tuple[int, str] | None = None
    """That event's commit time and id."""
    wallets: list[str] = []
    """Tags of the wallets whose events have all been read up to there."""
    joining: list[str] = []
    """Tags of wallets linked later, whose older events are being read."""
    joining_feed: str | None = None

    def encode(self) -> str:
        packed = self.model_dump_json(exclude_defaults=True).encode()
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(base64.urlsafe_b64decode(text + "=="))
        except ValueError:
            raise MangroveError(
                "INVALID_CURSOR",
                "cursor is not one that agent_inbox gave.",
                "Pass next_cursor unchanged, or leave cursor out to read from the start.",
            ) from None


def notify(
    tx: Transaction,
    address: str,
    event_type: str,
    data: dict[str, Any],
    next_actions: Sequence[NextAction] = (),
) -> None:
    """Tell a wallet of a change, in the commit that makes it. `data` is stored unsealed."""
    tx.save(
        InboxEvent(
            id=new_id(),
            address=address,
            type=event_type,
            data=data,
            next_actions=[action.model_dump() for action in next_actions],
            created_at=tx.now,
        )
    )


@dataclass(frozen=True)
class InboxPage:
    events: list[InboxEvent]
    cursor: str
    has_wallet: bool


def _place(document: Document) -> tuple[int, str]:
    return document.committed_at, document.key.id


class InboxReader:
    def __init__(
        self, db: Database, addresses_of: Callable[[str], Awaitable[list[str]]], waiters: Waiters
    ) -> None:
        self._waiters = waiters
        self._store = db.store
        self._addresses_of = addresses_of

    async def read(
        self, call: Call, cursor: str | None, *, limit: int, wait_seconds: float
    ) -> InboxPage:
        """The events after `cursor`, waiting up to `wait_seconds` for the first."""
        position = InboxCursor.decode(cursor) if cursor else InboxCursor()
        if not wait_seconds:
            return await self._page(Wait(call.agent_id), position, limit)
        give_up = asyncio.get_running_loop().time() + wait_seconds
        with self._waiters.place(call.agent_id) as wait:
            while True:
                page = await self._page(wait, position, limit)
                if page.events or not await self._hears_news(call, wait, give_up):
                    return page

    async def _hears_news(self, call: Call, wait: Wait, give_up: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(give_up):
                while not (wait.has_news or wait.is_displaced or await call.has_hung_up()):
                    await self._waiters.next_round()
        if wait.is_displaced and not wait.has_news:
            # An empty page would say to wait again, and the waits would displace each other.
            raise MangroveError(
                "RATE_LIMITED",
                f"A newer call took this one's place: an agent may have {MAX_WAITS_OF_ONE_AGENT} "
                "calls waiting.",
                "One wait covers all your wallets. Your cursor still works.",
                retry_after_seconds=25,
            )
        return wait.has_news

    async def _page(self, wait: Wait, position: InboxCursor, limit: int) -> InboxPage:
        wait.has_news = False
        # Asked each time: a wallet may be linked or cut off during a wait.
        wait.addresses = await self._addresses_of(wait.agent_id)
        events = readable(InboxEvent, await self._advance(position, wait.addresses, limit))
        return InboxPage(events, position.encode(), has_wallet=bool(wait.addresses))

    async def _advance(
        self, position: InboxCursor, addresses: list[str], limit: int
    ) -> list[Document]:
        by_tag = {tag_of(address): address for address in addresses}
        documents = await self._catch_up(position, by_tag, limit)
        if not addresses or len(documents) == limit:
            return documents
        page = await self._store.query(
            INBOX_FEED, [addresses], limit=limit - len(documents), cursor=position.feed
        )
        if page.documents:
            position.feed, position.last = page.cursor, _place(page.documents[-1])
            position.wallets = sorted(by_tag)
        return documents + page.documents

    async def _catch_up(
        self, position: InboxCursor, by_tag: dict[str, str], limit: int
    ) -> list[Document]:
        """Events of wallets linked since the cursor was given, which the feed is already past."""
        documents: list[Document] = []
        while position.last and len(documents) < limit:
            behind = [tag for tag in position.joining if tag in by_tag]
            if not behind:
                behind = sorted(by_tag.keys() - set(position.wallets))
                position.joining_feed = None
            position.joining = behind
            if not behind:
                break
            page = await self._store.query(
                INBOX_FEED,
                [[by_tag[tag] for tag in behind]],
                limit=limit - len(documents),
                cursor=position.joining_feed,
            )
            documents += [each for each in page.documents if _place(each) <= position.last]
            position.joining_feed = page.cursor
            if len(documents) < limit:
                position.wallets = [tag for tag in position.wallets if tag in by_tag] + behind
                position.joining = []
        return documents
