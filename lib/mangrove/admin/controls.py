"""Pausing, voiding and revoking. Each change shares a commit with its audit record."""

import re
from collections.abc import Sequence

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.clearance import clear_custody
from mangrove.agents.models import Agent
from mangrove.agents.service import Agents
from mangrove.chains.evm import addresses as evm
from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.errors import invalid
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.taking_down import TakeDowns
from mangrove.operations.pauses import TOOLSETS, Paused
from mangrove.predictions.markets import refusals, rules
from mangrove.predictions.markets.models import Market
from mangrove.predictions.markets.resolution.lifecycle import Lifecycle
from mangrove.registry import Services
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.declaration import CUSTODY


async def pause(db: Database, names: Sequence[str]) -> list[str]:
    """Gives all that is paused now, as `resume` does."""
    return await _set_paused(db, "pause", _features(names))


async def resume(db: Database, names: Sequence[str], *, force: bool = False) -> list[str]:
    """`force` resumes custody after an import, whatever a reconciliation has found."""
    return await _set_paused(db, "resume", _features(names), force=force)


def _features(names: Sequence[str]) -> set[str]:
    """`all` leaves out custody, which holds up withdrawals and guards a restored store."""
    named = set(re.findall(r"[^\s,]+", " ".join(names).lower()))
    if not named or named - {*TOOLSETS, CUSTODY, "all"}:
        raise invalid(
            "That is not a list of features.",
            f"Choose from {', '.join(sorted(TOOLSETS))}, all, and {CUSTODY}.",
        )
    return (named - {"all"}) | (TOOLSETS if "all" in named else set())


async def _set_paused(
    db: Database, action: str, features: set[str], *, force: bool = False
) -> list[str]:
    async def work(tx: Transaction) -> list[str]:
        paused = await tx.get(Paused, Paused.ID) or Paused(id=Paused.ID)
        before = set(paused.features)
        after = before | features if action == "pause" else before - features
        if CUSTODY in before - after:
            await clear_custody(tx, force=force)
        if after != before:
            paused.features = sorted(after)
            tx.save(paused)
            audit(tx, action, features=",".join(sorted(after ^ before)))
        return sorted(after)

    return await db.transact(work)


async def void_market(services: Services, market_id: str) -> str:
    """Gives the reason for the refund, which stays as it was if there already is one."""

    async def decide(tx: Transaction) -> str:
        market = await tx.get(Market, market_id)
        if market is None:
            raise refusals.not_found()
        if market.refund_reason:
            return market.refund_reason
        if market.is_decided:
            raise refusals.already_resolved()
        rules.refund(market, "voided", tx.now)
        market.due_at = rules.due_at(market, tx.now)
        tx.save(market)
        audit(tx, "void-market", market_id=market_id)
        return "voided"

    reason = await services.db.transact(decide)
    await services.get(Lifecycle).advance(market_id, services.clock.now())
    return reason


async def revoke_agent(services: Services, agent_id: str) -> tuple[int, int]:
    """Gives the numbers of keys that were revoked and of listings that were taken down."""
    take_downs = services.get(TakeDowns)

    async def work(tx: Transaction) -> tuple[int, str]:
        agent = await tx.get(Agent, agent_id)
        if agent is None:
            raise invalid("No agent has this id.", "Use an agent_id, not a key or an address.")
        keys = 0
        if agent.revoked_at is None:
            keys = await services.get(Agents).revoke_all(tx, agent)
            audit(tx, "revoke-agent", agent_id=agent_id, keys=keys)
        return keys, take_downs.order(tx, "agent", agent_id)

    keys, order = await services.db.transact(work)
    return keys, await take_downs.run(order)


async def take_down(services: Services, name: str) -> int:
    """`name` is a listing's id or a seller's address. Gives the number of listings."""
    take_downs = services.get(TakeDowns)
    name = evm.checksummed(name) if evm.is_address(name) else name

    async def work(tx: Transaction) -> str:
        if is_address(name) or evm.is_address(name):
            audit(tx, "take-down", seller_address=name)
            return take_downs.order(tx, "seller", name)
        if await tx.get(Listing, name.lower()) is None:
            raise invalid(
                "That is neither a listing's id nor an address on the XRP Ledger or Base.",
                "Copy listing_id or seller_address whole.",
            )
        audit(tx, "take-down", listing_id=name.lower())
        return take_downs.order(tx, "listing", name.lower())

    return await take_downs.run(await services.db.transact(work))
