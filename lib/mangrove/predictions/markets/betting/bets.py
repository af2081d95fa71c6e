"""Placing a bet."""

from dataclasses import dataclass

from mangrove.core.ids import new_id
from mangrove.operations.models import Proof
from mangrove.operations.service import Operations
from mangrove.predictions import guidance
from mangrove.predictions.amounts import with_tokens
from mangrove.predictions.bettors import Bettors
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import Account, Entry, pool_account, wallet_account
from mangrove.predictions.markets import refusals, rules
from mangrove.predictions.markets.betting.board import find_market
from mangrove.predictions.markets.betting.replies import PlacedReply
from mangrove.predictions.markets.models import Position
from mangrove.predictions.markets.pools import add_stake
from mangrove.predictions.sources.port import Outcome
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call


@dataclass(eq=False)
class Bets:
    _db: Database
    bettors: Bettors
    _operations: Operations
    _currency: Currency

    async def place(
        self, call: Call, wallet: Proof, market_id: str, outcome: Outcome, units: int
    ) -> PlacedReply:
        spend, address = await self._currency.amount(units), wallet.address

        async def work(tx: Transaction) -> PlacedReply:
            position_id = new_id()
            await call.remember(tx, position_id)
            # Unguarded, or every bet would contend for it: the pool shard is the guard.
            market = await find_market(self._db, market_id)
            if market.refund_reason or not rules.takes_bets(market, tx.now):
                raise refusals.closed(market)
            await self._operations.authorise(tx, call, wallet, spend)
            entry = await journal.post(
                tx,
                "bet",
                address,
                {wallet_account(address): -units, pool_account(market_id): units},
                entry_id=position_id,
                marketId=market_id,
                positionId=position_id,
                outcome=outcome,
            )
            position = Position(
                id=position_id,
                market_id=market_id,
                wallet_address=address,
                outcome=outcome,
                stake_units=units,
                placed_at=tx.now,
            )
            tx.save(position)
            add_stake(tx, market_id, outcome, units)
            return with_tokens(_reply(position, entry), spend.asset)

        async with self._operations.repeats.refusing(
            call, "bet", address, market_id, outcome, units
        ):
            return await self._db.transact_queued(Account.key_of(address), work)

    async def recall(self, call: Call, args: Arguments, position_id: str) -> PlacedReply:
        position = await self._db.require(Position, position_id)
        await self.bettors.prove(call, position.wallet_address)
        return await self._currency.named(
            _reply(position, await self._db.require(Entry, position_id))
        )


def _reply(position: Position, entry: Entry) -> PlacedReply:
    return PlacedReply(
        positionId=position.id,
        status="placed",
        marketId=position.market_id,
        outcome=position.outcome,
        amount=str(position.stake_units),
        new_balance=str(entry.balance_units),
        wallet_address=position.wallet_address,
        next_actions=[guidance.AWAIT_RESULT],
    )
