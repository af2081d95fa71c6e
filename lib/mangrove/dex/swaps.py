"""Executing a quote, once, on the operation path."""

from dataclasses import dataclass

from pydantic import SecretStr

from mangrove.core.clock import iso, iso_or_none
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.core.money import BASIS_POINTS
from mangrove.dex.adapter import FEE_STEP, SWAP_STEP
from mangrove.dex.models import Quote, Swap
from mangrove.dex.replies import SwapReply
from mangrove.dex.venues import Venues
from mangrove.fees.debts import Debts
from mangrove.metrics import activity
from mangrove.operations.models import Operation, Proof, Step
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import MoneyReply, failure_error, progress
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.links import WalletLinks

SWAP = "dex.swap"
_REQUOTE = "Call dex_get_quote for a new quote."


@dataclass(eq=False)
class Swaps(OperationHandler):
    toolset = Toolset.DEX

    _db: Database
    _venues: Venues
    _links: WalletLinks
    _operations: Operations
    _debts: Debts

    async def swap(
        self,
        call: Call,
        quote_id: str,
        address: str | None,
        seed: SecretStr | None,
        slippage_bps: int,
        max_impact_percent: float,
    ) -> MoneyReply:
        quote = await self._db.get(Quote, quote_id)
        if quote is None or quote.agent_id != call.agent_id:
            raise MangroveError("QUOTE_NOT_FOUND", "You have no quote with this id.", _REQUOTE)
        wallet = await self._wallet(call, quote, address, seed)

        async def begin(tx: Transaction) -> str:
            latest = await tx.require(Quote, quote_id)
            if latest.swap_id is None:
                _require_bearable_impact(latest, max_impact_percent)
                return await self._begin(tx, call, wallet, latest, slippage_bps)
            if (await self._db.require(Operation, latest.swap_id)).wallet_address != wallet.address:
                raise MangroveError(
                    "QUOTE_ALREADY_USED", "Another of your wallets has used this quote.", _REQUOTE
                )
            await call.remember(tx, latest.swap_id)
            return latest.swap_id

        return await self._operations.resume(call, await self._db.transact(begin), wallet)

    async def swap_again(self, call: Call, swap_id: str, seed: SecretStr | None) -> MoneyReply:
        operation = await self._operations.require_visible(call, swap_id)
        if seed is None:
            return await self._operations.answer(call, swap_id)
        quote = (await self._db.require(Swap, swap_id)).quote
        wallet = await self._wallet(call, quote, operation.wallet_address, seed)
        return await self._operations.resume(call, swap_id, wallet)

    async def status(self, call: Call, swap_id: str) -> SwapReply:
        operation = await self._operations.latest(call, swap_id)
        if operation is None or operation.kind != SWAP:
            raise MangroveError(
                "SWAP_NOT_FOUND",
                "None of your wallets has a swap with this id.",
                "Use the swap_id from dex_swap.",
            )
        return self._reply(await self._db.require(Swap, swap_id), operation)

    async def _wallet(
        self, call: Call, quote: Quote, address: str | None, seed: SecretStr | None
    ) -> Proof:
        try:
            return await self._links.choose(
                call, self._venues.of(quote).venue.wallet_chain, address, seed
            )
        except MangroveError as error:
            error.message = f"This quote is on {quote.sell.chain}. {error.message}"
            raise

    async def _begin(
        self, tx: Transaction, call: Call, wallet: Proof, quote: Quote, slippage_bps: int
    ) -> str:
        if tx.now >= quote.expires_at:
            raise MangroveError(
                "QUOTE_EXPIRED", f"The quote expired at {iso(quote.expires_at)}.", _REQUOTE
            )
        adapter, swap_id = self._venues.of(quote), new_id()
        if adapter.off_because:
            raise MangroveError("VENUE_UNAVAILABLE", adapter.off_because, _REQUOTE)
        least = max(1, quote.pricing.output_units * (BASIS_POINTS - slippage_bps) // BASIS_POINTS)
        plan = await adapter.build(tx, swap_id, wallet, quote, least)
        quote.swap_id = swap_id
        tx.save(quote)
        tx.save(
            Swap(
                id=swap_id, quote=quote, min_output_units=least, notes=plan.notes, created_at=tx.now
            )
        )
        operation = Operation(
            id=swap_id,
            kind=SWAP,
            chain=adapter.venue.driver,
            network=wallet.network,
            wallet_address=wallet.address,
            intent=plan.intent,
            steps=plan.steps,
            created_at=tx.now,
        )
        spend = quote.sell.amount(quote.pricing.total_cost_units)
        await self._operations.begin(tx, call, wallet, operation, spend)
        fee_asset, fee_units = quote.pricing.fee_asset, quote.pricing.fee_units
        if fee_units and fee_asset not in (quote.sell, quote.buy):
            fee = fee_asset.amount(fee_units)
            await self._operations.authorise(tx, call, wallet, fee)
        return swap_id

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        step = _last_settled(operation)
        succeeded = step.outcome is not None and step.outcome.state == "succeeded"
        if step.name == SWAP_STEP and succeeded:
            swap = await tx.require(Swap, operation.id)
            quote = swap.quote
            swap.fill = await self._venues.of(quote).fill(quote, operation, step)
            swap.confirmed_at = tx.now
            tx.save(swap)
            activity.record_swap(
                tx,
                swap_id=swap.id,
                venue_id=quote.venue_id,
                sold=quote.sell.amount(swap.fill.total_cost_units),
                bought=quote.buy.amount(swap.fill.output_units),
            )
        elif step.name == FEE_STEP and not succeeded:
            swap = await tx.require(Swap, operation.id)
            swap.fee_owed = True
            tx.save(swap)
            fee = swap.quote.pricing.fee_asset.amount(swap.quote.pricing.fee_units)
            await self._debts.book(tx, operation.wallet_address, fee)

    async def report(self, operation: Operation) -> SwapReply:
        swap = await self._db.require(Swap, operation.id)
        if error := self._error(swap, operation):
            raise error
        return self._reply(swap, operation)

    def _error(self, swap: Swap, operation: Operation) -> MangroveError | None:
        if swap.fill or operation.failure is None:
            return None
        failed = next(step for step in operation.steps if step.outcome == operation.failure)
        code = self._venues.of(swap.quote).failure_code(failed)
        what = {
            "SLIPPAGE_EXCEEDED": "The price moved too far, so nothing was traded",
            "INSUFFICIENT_BALANCE": "The wallet ran short, so nothing was traded",
        }.get(code, "Nothing was traded")
        return failure_error(operation, code, what, _REQUOTE, swap_id=swap.id, status="failed")

    def _reply(self, swap: Swap, operation: Operation) -> SwapReply:
        quote, fill, error = swap.quote, swap.fill, self._error(swap, operation)
        step = next(each for each in operation.steps if each.name == SWAP_STEP)
        unsettled = "pending" if operation.state == "signature_required" else "submitted"
        # After a failed approval or trust line, the swap's own transaction is never sent.
        expected_hash = None if error else step.tx_hash
        requote = NextAction(
            tool="dex_get_quote",
            arguments={
                "input_token": quote.sell.id,
                "output_token": quote.buy.id,
                "amount": quote.sell.whole(quote.input_units),
                "chain": quote.sell.chain,
            },
            why="Nothing was traded. Get a new quote to try again.",
        )
        return SwapReply(
            **progress(operation, [requote] if error else [], done=bool(fill or error)),
            swap_id=swap.id,
            quote_id=quote.id,
            venue_id=quote.venue_id,
            chain=quote.sell.chain,
            status="confirmed" if fill else "failed" if error else unsettled,
            input_token=quote.sell.symbol,
            output_token=quote.buy.symbol,
            input_amount=quote.sell.whole(quote.input_units),
            output_amount=quote.buy.whole(fill.output_units) if fill else None,
            min_output_amount=quote.buy.whole(swap.min_output_units),
            total_cost=quote.sell.whole(fill.total_cost_units) if fill else None,
            mangrove_fee=quote.pricing.fee_asset.whole(fill.fee_units) if fill else None,
            fee_token=quote.pricing.fee_asset.symbol,
            fee_owed=swap.fee_owed,
            tx_hash=step.outcome.tx_hash if step.outcome else expected_hash,
            error_code=error.code if error else None,
            error_message=error.message if error else None,
            notes=swap.notes,
            created_at=iso(swap.created_at),
            confirmed_at=iso_or_none(swap.confirmed_at),
            network=operation.network,
        )


def _last_settled(operation: Operation) -> Step:
    return [step for step in operation.steps if step.outcome][-1]


def _require_bearable_impact(quote: Quote, max_percent: float) -> None:
    if (impact := quote.pricing.price_impact_percent) > max_percent:
        raise MangroveError(
            "PRICE_IMPACT_TOO_HIGH",
            f"The market is thin: this swap would get {impact:.2f}% less than at the present "
            f"price, and at most {max_percent:g}% is allowed. Nothing was traded.",
            "Get a quote for a smaller amount. To take that loss on purpose, name it in "
            "max_price_impact_percent.",
            price_impact_percent=impact,
        )
