"""Deployments on Akash. With no key kept, one moves on only during its owner's calls."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass

import httpx
from pydantic import SecretStr

from mangrove.core.errors import MangroveError, invalid
from mangrove.core.ids import digest
from mangrove.core.money import format_units
from mangrove.core.settings import Settings
from mangrove.integrations.akash import rules
from mangrove.integrations.akash.console import Console
from mangrove.integrations.akash.deploying import Deploying
from mangrove.integrations.akash.models import Attempt, Claim
from mangrove.integrations.akash.replies import DeploymentReply, describe
from mangrove.integrations.akash.wire import Deployment
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call

_POLLS_PER_WAIT = 20


def _sdl_digest(sdl: str, agent_id: str) -> str:
    # Slow on purpose: an SDL is often a public template plus one password.
    text = sdl.strip().replace("\r\n", "\n").encode()
    return hashlib.scrypt(text, salt=agent_id.encode(), n=2**13, r=8, p=1, dklen=32).hex()


def _count_groups(sdl: str) -> int:
    # Imported here, in a thread, so that a cold start does not pay for the YAML parser.
    from mangrove.integrations.akash.sdl.checking import check_sdl

    return len(check_sdl(sdl).groups)


@dataclass(eq=False)
class Deployments:
    _db: Database
    _http: httpx.AsyncClient
    _settings: Settings

    def console(self, network: str | None, key: SecretStr) -> Console:
        return Console(self._http, self._settings, network, key)

    async def deploy(
        self, call: Call, console: Console, sdl: str, wallet_address: str, budget_uakt: int
    ) -> DeploymentReply:
        group_count = await asyncio.to_thread(_count_groups, sdl)
        sdl_digest = await asyncio.to_thread(_sdl_digest, sdl, call.agent_id)
        key = call.idempotency.record_id if call.idempotency else ""
        attempt_id = digest(call.agent_id, console.network, wallet_address, sdl_digest, key)
        attempt = await self._db.get(Attempt, attempt_id)
        # With no key, the same SDL means the same deployment for as long as that is open.
        ended = None
        if attempt and attempt.dseq and not key and await _has_ended(console, attempt.dseq):
            ended = attempt.dseq
        if attempt is None or ended:
            fresh = Attempt(
                id=attempt_id,
                sdl_digest=sdl_digest,
                group_count=group_count,
                budget_uakt=budget_uakt,
                akt_price_uact=await console.akt_price_uact(),
            )
            attempt = await self._begin(call, fresh, replacing_dseq=ended)
        attempt = await self._advance(
            Deploying(self._db, self._settings, console, call, attempt, sdl)
        )
        if attempt.stage == "no_bids":
            raise MangroveError(
                "NO_PROVIDERS",
                "No provider made a bid for every group that the budget pays an hour of. The "
                "deployment is closed, which returns its deposit.",
                "Raise the SDL's prices or budget_akt, or ask for fewer resources or attributes. "
                "Then deploy with a new idempotency_key.",
                deployment_id=attempt.dseq,
            )
        deployment = await console.read(attempt.dseq) if attempt.dseq else None
        return describe(console.network, deployment, attempt, attempt.akt_price_uact)

    async def status(
        self, call: Call, console: Console, dseq: str, sdl: str | None
    ) -> DeploymentReply:
        deployment = await console.read(dseq)
        attempt = await self._attempt_of(call, console, dseq)
        if attempt and attempt.has_work:
            if sdl and attempt.sdl_digest != await asyncio.to_thread(
                _sdl_digest, sdl, call.agent_id
            ):
                raise invalid(
                    "sdl is not the one that this deployment was made from.",
                    "Send the same text as to integration_akash_deploy.",
                )
            deploying = Deploying(self._db, self._settings, console, call, attempt, sdl)
            attempt = await self._advance(deploying)
            deployment = await console.read(dseq)
        return await _describe(console, deployment, attempt)

    async def shut(self, call: Call, console: Console, dseq: str) -> DeploymentReply:
        deployment = await console.read(dseq)
        if not deployment.is_closed:
            await console.close(dseq)
            deployment = await console.read(dseq)
            # The node that answers reads may be a block behind the one that closed it.
            deployment.deployment.state = "closed"
        return await _describe(console, deployment, await self._attempt_of(call, console, dseq))

    async def remember(self, call: Call, dseq: str) -> None:
        await self._db.transact(lambda tx: call.remember(tx, dseq))

    async def _begin(self, call: Call, fresh: Attempt, replacing_dseq: str | None) -> Attempt:
        if rules.budget_uact(fresh.budget_uakt, fresh.akt_price_uact) < rules.MIN_DEPOSIT_UACT:
            least_uakt = -(-rules.MIN_DEPOSIT_UACT * rules.MICRO // fresh.akt_price_uact)
            raise MangroveError(
                "INSUFFICIENT_AKT",
                "budget_akt is worth less than Akash's smallest deposit, 0.50 USD.",
                f"At today's price, set budget_akt to at least {format_units(least_uakt, 6)}.",
            )

        async def work(tx: Transaction) -> Attempt:
            current = await tx.get(Attempt, fresh.id)
            if current and (replacing_dseq is None or current.dseq != replacing_dseq):
                return current
            await call.remember(tx, fresh.id)
            tx.save(fresh)
            return fresh

        return await self._db.transact(work)

    async def _attempt_of(self, call: Call, console: Console, dseq: str) -> Attempt | None:
        claim = await self._db.get(Claim, Claim.id_of(console.network, dseq))
        attempt_id = claim.attempt_by_agent.get(call.agent_id) if claim else None
        attempt = await self._db.get(Attempt, attempt_id) if attempt_id else None
        return attempt if attempt and attempt.dseq == dseq else None

    async def _advance(self, deploying: Deploying) -> Attempt:
        loop, wait_seconds = asyncio.get_running_loop(), self._settings.akash_wait_seconds
        give_up, ours = loop.time() + wait_seconds, False
        try:
            # Running out of time is no failure: the reply says how to go on.
            with suppress(TimeoutError):
                async with asyncio.timeout(deploying.length_seconds):
                    while deploying.attempt.has_work:
                        ours = ours or await deploying.take()
                        if (ours and not await deploying.step()) or loop.time() >= give_up:
                            break
                        await asyncio.sleep(wait_seconds / _POLLS_PER_WAIT)
        except MangroveError as error:
            if error.code == "AKASH_API_ERROR":
                error.details["deployment_id"] = deploying.attempt.dseq
                error.suggestion += (
                    " Repeating this call unchanged carries on, and makes no second deployment."
                )
            raise
        finally:
            if ours:
                await deploying.give_back()
        return deploying.attempt


async def _has_ended(console: Console, dseq: str) -> bool:
    try:
        return (await console.read(dseq)).is_closed
    except MangroveError as error:
        # Not taken for ended: a lagging node says the same of one that is being paid for.
        if error.code == "DEPLOYMENT_NOT_FOUND":
            error.details["deployment_id"] = dseq
            error.suggestion = (
                "You deployed this SDL before, as deployment_id. Use the akash_api_key that made "
                "it, or send a new idempotency_key to deploy a copy from this account."
            )
        raise


async def _describe(
    console: Console, deployment: Deployment, attempt: Attempt | None
) -> DeploymentReply:
    price = attempt.akt_price_uact if attempt else None
    if price is None:
        # A missing price leaves the figures in AKT null, and must not hide a close.
        with suppress(MangroveError):
            price = await console.akt_price_uact()
    return describe(console.network, deployment, attempt, price)
