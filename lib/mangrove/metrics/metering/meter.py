"""Counts calls to the metrics tools. Only an answered call is counted."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from mangrove.core.errors import MangroveError
from mangrove.core.money import XRP, to_xrp, xrp_text
from mangrove.metrics.metering.models import (
    CALL_DROPS,
    CALLS_PER_PACK,
    FREE_CALLS,
    PACK_DROPS,
    AgentUsage,
    WalletUsage,
)
from mangrove.metrics.metering.treasury import TreasuryWatch
from mangrove.operations.spending import count_against_caps
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction, Reply
from mangrove.toolkit.scope import beyond_scope
from mangrove.wallet.links import WalletLinks

T = TypeVar("T")

METER_ERRORS = ("USAGE_LIMIT_EXCEEDED", "WALLET_NOT_FOUND")


class MeteredArguments(Arguments):
    wallet_address: Annotated[str, Field(max_length=100)] | None = None
    """Whose calls to use. Default: your first wallet with any."""


class Usage(Reply):
    calls_used: int
    calls_remaining: int
    tier: Literal["free", "standard"]


async def usage_records(
    reader: Database | Transaction, agent_id: str, address: str
) -> tuple[WalletUsage, AgentUsage]:
    """Both records, each showing the larger count of free calls."""
    wallet = await reader.get(WalletUsage, address) or WalletUsage(id=address)
    agent = await reader.get(AgentUsage, agent_id) or AgentUsage(id=agent_id)
    wallet.free_used = agent.free_used = max(wallet.free_used, agent.free_used)
    return wallet, agent


def usage_of(wallet: WalletUsage) -> Usage:
    return Usage(
        calls_used=wallet.free_used + wallet.paid_used,
        calls_remaining=FREE_CALLS - wallet.free_used + wallet.credits_left,
        tier="standard" if wallet.bought else "free",
    )


@dataclass(eq=False)
class Meter:
    _db: Database
    _links: WalletLinks
    _treasury: TreasuryWatch

    async def charge_for(
        self, call: Call, address: str | None, answer: Callable[[], Awaitable[T]]
    ) -> tuple[T, Usage]:
        addresses = await self._addresses(call, address)
        payer = await self._with_calls_left(call, addresses)
        if payer is None:
            # The payment for more may have landed since the last scheduled look.
            await self._treasury.catch_up_if_stale()
            payer = await self._with_calls_left(call, addresses)
        if payer is None:
            raise self._exhausted()
        result, usage_key = await answer(), AgentUsage.key_of(call.agent_id)
        return result, await self._db.transact_queued(usage_key, partial(self._count, call, payer))

    async def _addresses(self, call: Call, address: str | None) -> list[str]:
        if address:
            return [(await self._links.of_payer(call, address, None)).address]
        return await self._links.addresses(call.agent_id) or [await self._links.first(call)]

    async def _with_calls_left(self, call: Call, addresses: list[str]) -> str | None:
        for address in addresses:
            wallet, _ = await usage_records(self._db, call.agent_id, address)
            if usage_of(wallet).calls_remaining:
                return address
        return None

    async def _count(self, call: Call, address: str, tx: Transaction) -> Usage:
        wallet, agent = await usage_records(tx, call.agent_id, address)
        if wallet.free_used < FREE_CALLS:
            wallet.free_used = agent.free_used = wallet.free_used + 1
            tx.save(agent)
        elif wallet.credits_left:
            await _require_may_spend(tx, call)
            wallet.paid_used += 1
        else:
            raise self._exhausted()
        tx.save(wallet)
        return usage_of(wallet)

    def _exhausted(self) -> MangroveError:
        treasury = self._treasury.address
        buy = NextAction(tool="metrics_buy_credits", arguments={}, why="Buy more calls.")
        return MangroveError(
            "USAGE_LIMIT_EXCEEDED",
            f"Your {FREE_CALLS} free metrics calls, and any that you bought, are used up.",
            f"Fund {xrp_text(PACK_DROPS)} for {CALLS_PER_PACK} more calls: call "
            f"metrics_buy_credits, or send it from your wallet to the treasury, {treasury}.",
            treasury_address=treasury,
            price_xrp=to_xrp(PACK_DROPS),
            next_actions=[buy],
        )


async def _require_may_spend(tx: Transaction, call: Call) -> None:
    """A credit is money: it counts against a key's caps at its price in XRP."""
    if call.scope.read_only:
        raise beyond_scope("it can only read, and this call would spend a credit")
    if call.caller:
        await count_against_caps(tx, call.caller, XRP.amount(CALL_DROPS))
