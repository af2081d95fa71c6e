"""The payload that a listing holds for its buyers: sealing it, and having it checked."""

from dataclasses import dataclass

from mangrove.agents.inbox import notify
from mangrove.core.clock import HOUR, seconds_to_next
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.goods.verdicts import Check
from mangrove.marketplace.listings import checking, publishing, replies, rules
from mangrove.marketplace.listings.checking import Checker
from mangrove.marketplace.listings.copies import Copies
from mangrove.marketplace.listings.models import CheckAllowance, Listing
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call

MAX_CHECKS_PER_HOUR = 60

_EVENT_OF_VERDICT = {
    "verified": "listing.verified",
    "unverified": "listing.unverified",
    "mismatch": "listing.payload_refused",
}
_MEND_DRAFT = (
    "Pass the right key to marketplace_update_listing, with storage_uri or content_hash if either "
    "was wrong."
)
_MEND_PUBLISHED = (
    "Pass the right key to marketplace_update_listing. If the file or the hash is wrong, end the "
    "listing with marketplace_cancel and make a new one."
)


@dataclass(eq=False)
class Payloads:
    _db: Database
    _jobs: Jobs
    _sealer: Sealer
    _checker: Checker
    _copies: Copies
    _wait_seconds: float

    async def held_by(self, listing: Listing) -> str | None:
        sealed = listing.sealed_payload
        return await self._sealer.open(sealed, listing.id) if sealed else None

    async def supply(self, listing: Listing, payload: str) -> bool:
        """Whether it calls for a check. The same one again does if it could not be verified."""
        if await self.held_by(listing) == payload:
            return listing.verification == "unverified"
        if listing.state != "draft" and listing.verification in ("pending", "verified"):
            raise rules.frozen("A published file keeps its key, unless that cannot be verified.")
        listing.sealed_payload = await self._sealer.seal(payload, listing.id)
        return True

    async def begin_check(self, tx: Transaction, call: Call, listing: Listing) -> None:
        """Call whenever the payload, or what it must open, has changed."""
        if not listing.sealed_payload:
            listing.verification = None
        elif listing.listing_type == "service":
            listing.verification = "not_applicable"
        elif not (listing.storage_uri and listing.content_hash):
            listing.verification = "unverified"
        else:
            await _use_allowance(tx, call.agent_id)
            listing.verification = "pending"
        listing.recheck = False
        checking.begin(listing.check, tx.now if listing.verification == "pending" else None)
        checking.save(self._jobs, tx, listing)

    async def recheck_before_sale(self, call: Call, listing_id: str) -> None:
        """Check a key again if its file's copy is not there, and wait for the verdict."""
        listing = await self._db.get(Listing, listing_id)
        if listing is None or listing.status(self._db.clock.now()) != "active":
            return
        is_lost = listing.verification == "verified" and not await self._copies.held(listing)
        if not (is_lost or listing.recheck):
            return

        async def begin(tx: Transaction) -> None:
            latest = await tx.require(Listing, listing_id)
            if latest.check.attempt == listing.check.attempt:
                self.begin_recheck(tx, latest)

        await self._db.transact(begin)
        await checking.await_verdict(
            call,
            self._wait_seconds,
            lambda: self._db.require(Listing, listing_id),
            lambda latest: latest.verification == "pending",
        )

    def begin_recheck(self, tx: Transaction, listing: Listing) -> None:
        listing.verification, listing.recheck = "pending", False
        checking.begin(listing.check, tx.now)
        checking.save(self._jobs, tx, listing)

    async def after_verdict(self, call: Call, listing_id: str, attempt: int) -> Listing:
        """The listing once that attempt has its verdict, if that comes within the call's time."""
        listing = await checking.await_verdict(
            call,
            self._wait_seconds,
            lambda: self._db.require(Listing, listing_id),
            lambda latest: latest.check.attempt == attempt and latest.verification == "pending",
        )
        if listing.publish_wanted and listing.verification == "pending":
            listing = await self._db.transact(
                lambda tx: _publish_unchecked(self._jobs, tx, listing_id)
            )
        if attempt in listing.check.refused_attempts:
            actions = replies.seller_actions(listing, self._db.clock.now())
            is_draft = listing.state == "draft"
            raise MangroveError(
                "CONTENT_HASH_MISMATCH",
                "delivery_payload does not open the file at storage_uri to content_hash, so it "
                f"was dropped. The listing {'is a draft' if is_draft else 'exists'}, without it.",
                _MEND_DRAFT if is_draft else _MEND_PUBLISHED,
                listing_id=listing.id,
                next_actions=[action.model_dump() for action in actions],
            )
        return listing

    async def check(self, listing_id: str) -> None:
        """The listing's job."""
        seller = (await self._db.require(Listing, listing_id)).seller_address
        with self._checker.slot(seller) as has_room:
            claimed = await self._db.transact(lambda tx: self._claim(tx, listing_id, has_room))
            if claimed is None:
                return
            result = await self._checker.run(claimed, listing_id)
        await self._db.transact(lambda tx: self._conclude(tx, claimed, result))

    async def _claim(self, tx: Transaction, listing_id: str, has_room: bool) -> Listing | None:
        listing = await tx.require(Listing, listing_id)
        if listing.state == "cancelled":
            listing.check.due_at = None
        if not checking.is_due(listing.check, tx.now):
            checking.save(self._jobs, tx, listing)
            return None
        if not has_room:
            self._jobs.schedule(
                tx, Listing.check_job, listing_id, tx.now + checking.RETRY_WHEN_BUSY
            )
            return None
        checking.claim(listing.check, tx.now)
        checking.save(self._jobs, tx, listing)
        return listing

    async def _conclude(self, tx: Transaction, claimed: Listing, result: Check) -> None:
        listing = await tx.require(Listing, claimed.id)
        if not checking.is_current(listing.check, claimed.check):
            return
        checking.conclude(listing, result, tx.now)
        if result.verdict != "mismatch":
            await publishing.publish_if_wanted(self._jobs, tx, listing)
        if result.verdict != listing.verification:
            if result.verdict == "mismatch":
                listing.sealed_payload = listing.verification = None
            else:
                listing.verification = result.verdict
            listing.updated_at = tx.now
            event, data = _EVENT_OF_VERDICT[result.verdict], {"listing_id": listing.id}
            notify(tx, listing.seller_address, event, data, replies.seller_actions(listing, tx.now))
        checking.save(self._jobs, tx, listing)


async def _publish_unchecked(jobs: Jobs, tx: Transaction, listing_id: str) -> Listing:
    """A check may take minutes, and the listing can sell through escrow meanwhile."""
    listing = await tx.require(Listing, listing_id)
    if listing.verification == "pending":
        await publishing.publish_if_wanted(jobs, tx, listing)
    return listing


async def _use_allowance(tx: Transaction, agent_id: str) -> None:
    """A listing costs its seller nothing, and its check may fetch a gigabyte."""
    allowance = await tx.get(CheckAllowance, agent_id) or CheckAllowance(id=agent_id)
    if allowance.hour != tx.now // HOUR:
        allowance.hour, allowance.used = tx.now // HOUR, 0
    if allowance.used >= MAX_CHECKS_PER_HOUR:
        raise UnavailableError(
            "RATE_LIMITED",
            f"The hourly limit of {MAX_CHECKS_PER_HOUR} listing keys to check is used up.",
            seconds_to_next(HOUR, tx.now),
        )
    allowance.used += 1
    tx.save(allowance)
