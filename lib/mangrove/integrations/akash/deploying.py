"""Moves a deployment on, during one call: create or recover, gather bids, lease, set its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mangrove.core.clock import SECOND
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.integrations.akash import rules
from mangrove.integrations.akash.console import Console, CreateRefusedError
from mangrove.integrations.akash.models import Attempt, Claim
from mangrove.integrations.akash.wire import Bid
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call, RememberedCall


@dataclass(eq=False)
class Deploying:
    db: Database
    settings: Settings
    console: Console
    call: Call
    attempt: Attempt
    sdl: str | None = field(repr=False)
    _id: str = field(default_factory=new_id)

    @property
    def length_seconds(self) -> float:
        return self.settings.akash_wait_seconds + 2 * self.settings.akash_timeout_seconds

    async def take(self) -> bool:
        """Also brings `attempt` up to date."""

        async def work(tx: Transaction) -> Attempt:
            attempt = await tx.get(Attempt, self.attempt.id)
            if attempt is None:
                raise UnavailableError("AKASH_API_ERROR", "Akash refused a twin of this call.", 1)
            if attempt.turn_ends_at <= tx.now:
                attempt.turn_id = self._id
                attempt.turn_ends_at = tx.now + int(self.length_seconds * SECOND)
                tx.save(attempt)
            return attempt

        self.attempt = await self.db.transact(work)
        return self.attempt.turn_id == self._id

    async def give_back(self) -> None:
        async def work(tx: Transaction) -> None:
            attempt = await tx.get(Attempt, self.attempt.id)
            if attempt and attempt.turn_id == self._id:
                attempt.turn_id, attempt.turn_ends_at = None, 0
                tx.save(attempt)

        await self.db.transact(work)

    async def step(self) -> bool:
        """Do what can be done now. True if waiting may allow more."""
        if self.attempt.stage == "creating":
            await self._recover_or_create()
        if self.attempt.dseq is None:
            return True
        if self.attempt.stage == "bidding" and await self._follow_bids(self.attempt.dseq):
            return True
        if self.attempt.has_work:
            await self._extend(self.attempt.dseq)
        return False

    async def _recover_or_create(self) -> None:
        sent_at, listed_at = self.attempt.sent_at, self.db.clock.now()
        if sent_at is not None and (
            await self._recover(sent_at) or listed_at < sent_at + rules.CREATE_SETTLES_WITHIN
        ):
            return
        assert self.sdl is not None, "only a deploy can reach an attempt that has no dseq"
        try:
            deployments = await self.console.open_deployments()
        except MangroveError:
            await self.db.transact(self._forget)
            raise
        now = self.db.clock.now()
        await self._record(sent_at=now, earlier_dseqs=rules.unleased_near(deployments, now))
        try:
            created = await self.console.create(self.sdl)
        except CreateRefusedError:
            await self.db.transact(self._forget)
            raise
        except MangroveError:
            if not await self._recover(now):
                raise
        else:
            await self._claim(created.dseq, guessed=False)

    async def _recover(self, sent_at: int) -> bool:
        """Look for the result of a create whose reply never came."""
        near = rules.unleased_near(await self.console.open_deployments(), sent_at)
        new = [dseq for dseq in near if dseq not in self.attempt.earlier_dseqs]
        ids = [Claim.id_of(self.console.network, dseq) for dseq in new]
        claims = await self.db.get_many(Claim, ids) if ids else []
        candidates = [dseq for dseq, claim in zip(new, claims, strict=True) if claim is None]
        if len(candidates) > 1:
            raise MangroveError(
                "AKASH_API_ERROR",
                "The create's reply was lost, and several new deployments could be its result.",
                "Close those in candidate_deployment_ids that you did not make elsewhere, with "
                "integration_akash_close.",
                candidate_deployment_ids=candidates,
            )
        if candidates:
            await self._claim(candidates[0], guessed=True)
        return self.attempt.dseq is not None

    async def _follow_bids(self, dseq: str) -> bool:
        deployment = await self.console.read(dseq)
        if deployment.is_closed:
            await self._record(stage="closed")
        elif deployment.leases:
            await self._lease(dseq, deployment.leases)
        else:
            age_seconds = (self.db.clock.now() - self.attempt.bidding_since_at) / SECOND
            if age_seconds < self.settings.akash_gather_bids_seconds:
                return True
            if bids := rules.cheapest_fitting(await self.console.bids(dseq), self.attempt):
                await self._lease(dseq, bids)
            elif age_seconds < self.settings.akash_no_bids_seconds:
                return True
            else:
                await self._record()
                await self.console.close(dseq)
                await self._record(stage="no_bids")
        return False

    async def _lease(self, dseq: str, bids: Sequence[Bid]) -> None:
        """Nothing is leased until the Console has confirmed a limit that the budget pays for."""
        paid, limit = rules.hours_paid(bids, self.attempt), await self.console.limit_hours(dseq)
        if limit is None:
            await self.console.raise_limit(dseq, limit := 1)
        await self._record(limit_hours=limit, hours_paid=paid)
        try:
            await self.console.lease(bids)
        except MangroveError:
            # The leases may stand with no manifest handed over. Asking again does only that.
            if not (await self.console.read(dseq)).leases:
                raise
            await self.console.lease(bids)
        await self._record(stage="delivered")

    async def _extend(self, dseq: str) -> None:
        """The Console adds only so many hours at a time."""
        if (await self.console.read(dseq)).is_closed:
            await self._record(stage="closed")
            return
        limit = await self.console.limit_hours(dseq) or 0
        try:
            while limit < self.attempt.hours_paid:
                raised = min(limit + rules.MOST_HOURS_AT_ONCE, self.attempt.hours_paid)
                await self.console.raise_limit(dseq, raised)
                limit = raised
        finally:
            await self._record(limit_hours=limit)

    async def _claim(self, dseq: str, *, guessed: bool) -> None:
        claim_id = Claim.id_of(self.console.network, dseq)

        async def work(tx: Transaction) -> Attempt:
            claim = await tx.get(Claim, claim_id)
            if claim and guessed:
                return self.attempt
            claim = claim or Claim(id=claim_id)
            claim.attempt_by_agent[self.call.agent_id] = self.attempt.id
            tx.save(claim)
            return await self._change(tx, stage="bidding", dseq=dseq, bidding_since_at=tx.now)

        self.attempt = await self.db.transact(work)

    async def _record(self, **changes: Any) -> None:
        """Fails if another call has taken the attempt over."""
        self.attempt = await self.db.transact(lambda tx: self._change(tx, **changes))

    async def _change(self, tx: Transaction, **changes: Any) -> Attempt:
        attempt = await tx.get(Attempt, self.attempt.id)
        if attempt is None or attempt.turn_id != self._id:
            raise UnavailableError("AKASH_API_ERROR", "Another call took this deployment over.")
        changed = attempt.model_copy(update=changes)
        tx.save(changed)
        return changed

    async def _forget(self, tx: Transaction) -> None:
        """Nothing was made, so the idempotency key is free for a corrected call."""
        await self._change(tx)
        tx.delete(Attempt, self.attempt.id)
        if self.call.idempotency:
            tx.delete(RememberedCall, self.call.idempotency.record_id)
