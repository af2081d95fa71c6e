"""Claiming: a payout moves from its market's pool to the wallet's balance, once."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from mangrove.core.clock import DAY
from mangrove.core.ids import new_id
from mangrove.predictions import guidance
from mangrove.predictions.bettors import Bettors
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import Account, pool_account, wallet_account
from mangrove.predictions.markets import refusals
from mangrove.predictions.markets.betting import views
from mangrove.predictions.markets.betting.board import find_market
from mangrove.predictions.markets.betting.replies import ClaimReply
from mangrove.predictions.markets.models import ClaimReceipt, Payout
from mangrove.store.database import Database
from mangrove.store.queries import PAYOUTS_OF_WALLET
from mangrove.store.transaction import Transaction
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction

MARKETS_IN_A_CLAIM = 1_000
MARKETS_IN_A_COMMIT = 50

# Longer than its idempotency key is remembered.
_RECEIPT_KEPT_FOR = 10 * DAY


@dataclass(eq=False)
class Claims:
    _db: Database
    bettors: Bettors
    _currency: Currency

    async def claim_market(self, call: Call, address: str, market_id: str) -> ClaimReply:
        # The market first: if it had settled by then, a payout that is absent now never comes.
        market, payout_id = (
            await find_market(self._db, market_id),
            Payout.id_for(market_id, address),
        )
        if market.state != "settled" and await self._db.get(Payout, payout_id) is None:
            raise refusals.not_resolved(market, self._db.clock.now())
        receipt = await self._collect(call, address, [payout_id], None, more_remains=False)
        return await self._currency.named(_reply(receipt))

    async def claim_all(self, call: Call, address: str) -> ClaimReply:
        page = await self._db.query(
            Payout, PAYOUTS_OF_WALLET, address, True, limit=MARKETS_IN_A_CLAIM + 1, skip_newer=True
        )
        payout_ids, receipt = [each.id for each in page.records], None
        for end in range(MARKETS_IN_A_COMMIT, MARKETS_IN_A_CLAIM + 1, MARKETS_IN_A_COMMIT):
            batch, more_remains = payout_ids[end - MARKETS_IN_A_COMMIT : end], len(payout_ids) > end
            receipt = await self._collect(call, address, batch, receipt, more_remains=more_remains)
            if not more_remains:
                break
        assert receipt is not None
        return await self._currency.named(_reply(receipt))

    async def recall(self, call: Call, args: Arguments, receipt_id: str) -> ClaimReply:
        receipt = await self._db.require(ClaimReceipt, receipt_id)
        await self.bettors.prove(call, receipt.wallet_address)
        return await self._currency.named(_reply(receipt))

    async def _collect(
        self,
        call: Call,
        address: str,
        payout_ids: Sequence[str],
        so_far: ClaimReceipt | None,
        *,
        more_remains: bool,
    ) -> ClaimReceipt:
        async def work(tx: Transaction) -> ClaimReceipt:
            if so_far:
                receipt = so_far.model_copy()
            else:
                purge_at = tx.now + _RECEIPT_KEPT_FOR
                receipt = ClaimReceipt(id=new_id(), wallet_address=address, purge_at=purge_at)
                await call.remember(tx, receipt.id)
            for payout in await asyncio.gather(*(tx.get(Payout, each) for each in payout_ids)):
                if payout and payout.claimable:
                    await _credit(tx, payout)
                    receipt.units += payout.units
                    receipt.markets += 1
            account = await tx.get(Account, address)
            receipt.balance_units = account.balance_units if account else 0
            receipt.more_remains = more_remains
            if call.idempotency:
                tx.overwrite(receipt)
            return receipt

        return await self._db.transact_queued(Account.key_of(address), work)


async def _credit(tx: Transaction, payout: Payout) -> None:
    address, units = payout.wallet_address, payout.units
    postings = {pool_account(payout.market_id): -units, wallet_account(address): units}
    await journal.post(tx, "claim", address, postings, marketId=payout.market_id)
    payout.claimable = False
    tx.save(payout)


def _reply(receipt: ClaimReceipt) -> ClaimReply:
    return ClaimReply(
        amount_claimed=str(receipt.units),
        new_balance=str(receipt.balance_units),
        markets_claimed=receipt.markets,
        more_to_claim=receipt.more_remains,
        wallet_address=receipt.wallet_address,
        next_actions=_after(receipt),
    )


def _after(receipt: ClaimReceipt) -> list[NextAction]:
    if receipt.more_remains:
        return [views.claim_all(receipt.wallet_address)]
    why = "The operator holds your balance until you bet or withdraw it."
    return [guidance.see_account(receipt.wallet_address, why)] if receipt.balance_units else []
