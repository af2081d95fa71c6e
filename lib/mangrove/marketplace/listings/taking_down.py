"""Removing listings on the operator's word. Sales that were accepted run their course."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Literal, get_args

from mangrove.agents.inbox import notify
from mangrove.agents.revocations import Revocations
from mangrove.core.clock import MINUTE
from mangrove.marketplace.listings.ending import end_listing
from mangrove.marketplace.listings.models import Listing
from mangrove.store.database import Database
from mangrove.store.queries import LISTINGS_OF_AGENT, LISTINGS_OF_SELLER
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.wallet.links import WalletLinks

TAKE_DOWN_JOB = "take_down"
Target = Literal["listing", "seller", "agent"]

_CLOCK_SKEW = MINUTE
_TAKEN_OVER_AFTER = 2 * MINUTE


class TakeDowns:
    def __init__(
        self, db: Database, jobs: Jobs, links: WalletLinks, revocations: Revocations
    ) -> None:
        self._db = db
        self._jobs = jobs
        self._links = links
        self._revocations = revocations
        for target in get_args(Target):
            revocations.appliers[target] = partial(self._apply, target)

    def order(self, tx: Transaction, target: Target, name: str) -> str:
        """Gives what to pass to `run`. If nobody does, the job takes over."""
        self._revocations.record(tx, target, name)
        return self._schedule(tx, target, name, tx.now, due_at=tx.now + _TAKEN_OVER_AFTER)

    async def run(self, order: str) -> int:
        """Gives how many listings it took down."""
        target, name, ordered_at = order.split(".")
        made_by, count = int(ordered_at) + _CLOCK_SKEW, 0
        async for listing in self._listings(target, name):
            if listing.created_at <= made_by:
                count += await self._db.transact(partial(self._take_down, listing.id))

        # A revoked key is trusted for some seconds more, so the job makes a second pass.
        if self._db.clock.now() >= made_by or target != "agent":
            await self._db.write(lambda tx: self._jobs.finish(tx, TAKE_DOWN_JOB, order))
        return count

    async def _apply(self, target: Target, tx: Transaction, name: str, at: int) -> None:
        self._schedule(tx, target, name, at, due_at=tx.now)

    def _schedule(self, tx: Transaction, target: Target, name: str, at: int, due_at: int) -> str:
        order = f"{target}.{name}.{at}"
        self._jobs.schedule(tx, TAKE_DOWN_JOB, order, due_at)
        return order

    async def _listings(self, target: str, name: str) -> AsyncIterator[Listing]:
        if target == "listing":
            if listing := await self._db.get(Listing, name):
                yield listing
            return
        query = LISTINGS_OF_SELLER if target == "seller" else LISTINGS_OF_AGENT
        for state in ("draft", "published"):
            async for listing in self._db.scan(Listing, query, name, state):
                yield listing
        if target == "agent":  # A listing of format 1 names only its wallet.
            for link in await self._links.of_agent(name):
                async for listing in self._listings("seller", link.address):
                    if listing.agent_id is None:
                        yield listing

    async def _take_down(self, listing_id: str, tx: Transaction) -> bool:
        listing = await tx.require(Listing, listing_id)
        if listing.taken_down:
            return False
        listing.taken_down = True
        await end_listing(self._jobs, tx, listing)
        notify(tx, listing.seller_address, "listing.taken_down", {"listing_id": listing.id})
        return True
