"""The steps of a sale after the offer: accept, deliver, confirm."""

from dataclasses import dataclass

from mangrove.core.errors import MangroveError
from mangrove.escrow.port import PayeeError
from mangrove.escrow.service import Escrows
from mangrove.fees.debts import Debts
from mangrove.goods.service import Goods
from mangrove.marketplace.listings import stock
from mangrove.marketplace.listings.checking import await_verdict
from mangrove.marketplace.offers import refusals, rules, sealed_files, voids
from mangrove.marketplace.offers.arguments import (
    AcceptArguments,
    ConfirmArguments,
    DeliverArguments,
)
from mangrove.marketplace.offers.lifecycle import Lifecycle, take_stock
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.replies import DeliveredReply
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.marketplace.offers.views import Views
from mangrove.operations.models import Operation, Proof
from mangrove.operations.replies import MoneyReply
from mangrove.operations.service import Operations
from mangrove.operations.spending import count_against_caps
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.port import ConflictError
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call


@dataclass(eq=False)
class Sales:
    _db: Database
    _operations: Operations
    _sealer: Sealer
    _parties: Parties
    _escrows: Escrows
    _debts: Debts
    _lifecycle: Lifecycle
    _settlement: Settlement
    _views: Views
    _goods: Goods
    _wait_seconds: float

    async def accept(self, call: Call, args: AcceptArguments) -> MoneyReply:
        self._parties.require_network(args.network)
        seller = await self._prove_seller(call, args)

        async def begin(tx: Transaction) -> str:
            offer = await tx.require(Offer, args.offer_id)
            if offer.status == "pending" and (lock_id := offer.backing_escrow.lock_operation_id):
                await call.remember(tx, lock_id)
                return lock_id
            operation = await self.lock(tx, offer)
            await self._operations.begin(tx, call, seller, operation, spend=None)
            return operation.id

        return await self._operations.answer(call, await self._db.transact(begin))

    async def accept_again(self, call: Call, args: AcceptArguments, lock_id: str) -> MoneyReply:
        await self._prove_seller(call, args)
        return await self._operations.answer(call, lock_id)

    async def lock(self, tx: Transaction, offer: Offer) -> Operation:
        """Accept for the seller: take the stock and lock the money. A refusal changes nothing."""
        await self._lifecycle.apply(tx, offer, "accept")
        listing, escrow = await stock.to_read(tx, offer.listing_id), offer.backing_escrow
        refusals.require_acceptable(offer, listing, tx.now)
        await self._debts.require_no_waste(offer.seller_address)
        await voids.require_few(self._db, escrow, listing.agent_id, "seller")
        await voids.require_few(self._db, escrow, offer.offered_by_agent, "buyer")
        try:
            operation = await self._escrows.lock(tx, escrow, offer.seller_address)
        except PayeeError as obstacle:
            message = f"Your account {obstacle}. Change that, then accept again."
            raise refusals.refuse(
                "ESCROW_CREATION_FAILED", message, offer, "seller", tx.now
            ) from None
        if not escrow.cannot_lock:
            listing = await stock.to_change(tx, listing.id)
            try:
                refusals.require_acceptable(offer, listing, tx.now)
            except MangroveError:
                raise ConflictError from None  # It sold out meanwhile, so start again and refuse.
            take_stock(tx, offer, listing)
        await self._settlement.advance(tx, offer)
        return operation

    async def deliver(self, call: Call, args: DeliverArguments) -> DeliveredReply:
        found = await self._parties.offer(args.offer_id)
        await self._parties.prove(
            call, found, "seller", args.seller_address, args.seller_wallet_seed
        )
        if found.terms and (schema := found.terms.output_schema):
            refusals.require_allowed(found, _delivery_of(found), self._db.clock.now())
            await sealed_files.require_fit(
                self._goods, call, "delivery_payload", args.delivery_payload, schema
            )

        async def work(tx: Transaction) -> str:
            offer = await tx.require(Offer, args.offer_id)
            attempt_id = f"{offer.id}:{offer.check.attempt + 1}"
            await call.remember(tx, attempt_id)
            offer.sealed_payload = await self._sealer.seal(args.delivery_payload, offer.listing_id)
            await self._settlement.apply(tx, offer, _delivery_of(offer))
            return attempt_id

        return await self._await_verdict(call, await self._db.transact(work))

    async def deliver_again(
        self, call: Call, args: DeliverArguments, attempt_id: str
    ) -> DeliveredReply:
        await self._prove_seller(call, args)
        return await self._await_verdict(call, attempt_id)

    async def confirm(self, call: Call, args: ConfirmArguments) -> MoneyReply:
        """A second confirmation is answered by the operation of the first."""
        buyer = await self._prove_buyer(call, args)

        async def begin(tx: Transaction) -> str:
            offer = await tx.require(Offer, args.offer_id)
            if (escrow := offer.escrow) is None:
                message = "This was an instant sale: it is paid, and there is nothing to confirm."
                raise refusals.refuse("OFFER_NOT_DELIVERED", message, offer, "buyer", tx.now)
            if escrow.release_operation_id and (escrow.is_released or escrow.release_wanted):
                await call.remember(tx, escrow.release_operation_id)
                return escrow.release_operation_id
            if not escrow.is_released:
                await self._authorise_release(tx, call, offer)
            operation = await self._escrows.release(
                tx, escrow, may_release=rules.may_release(offer)
            )
            await self._operations.begin(tx, call, buyer, operation, spend=None)
            await self._settlement.advance(tx, offer)
            return operation.id

        return await self._operations.answer(call, await self._db.transact(begin))

    async def confirm_again(
        self, call: Call, args: ConfirmArguments, release_id: str
    ) -> MoneyReply:
        await self._prove_buyer(call, args)
        return await self._operations.answer(call, release_id)

    async def _authorise_release(self, tx: Transaction, call: Call, offer: Offer) -> None:
        await self._lifecycle.apply(tx, offer, "confirm")
        escrow = offer.backing_escrow
        if obstacle := await self._escrows.rail_of(escrow).release_obstacle(escrow):
            raise refusals.refuse("ESCROW_FINISH_FAILED", obstacle, offer, "buyer", tx.now)
        # The key that made the offer had the amount counted then.
        if call.caller and call.key_id != offer.offered_by_key:
            await count_against_caps(tx, call.caller, offer.total)
        if offer.recheck:
            offer.check.due_at = tx.now
            self._lifecycle.save_check(tx, offer)

    async def _await_verdict(self, call: Call, attempt_id: str) -> DeliveredReply:
        offer_id, number = attempt_id.split(":")
        attempt = int(number)
        offer = await await_verdict(
            call,
            self._wait_seconds,
            lambda: self._db.require(Offer, offer_id),
            lambda latest: latest.check.attempt == attempt and latest.verification == "pending",
        )
        if attempt in offer.check.refused_attempts:
            raise refusals.wrong_key(offer, self._db.clock.now())
        return self._views.delivered(offer)

    async def _prove_seller(self, call: Call, args: AcceptArguments | DeliverArguments) -> Proof:
        offer = await self._parties.offer(args.offer_id)
        return await self._parties.prove(
            call, offer, "seller", args.seller_address, args.seller_wallet_seed
        )

    async def _prove_buyer(self, call: Call, args: ConfirmArguments) -> Proof:
        self._parties.require_network(args.network)
        offer = await self._parties.offer(args.offer_id)
        return await self._parties.prove(
            call, offer, "buyer", args.buyer_address, args.buyer_wallet_seed
        )


def _delivery_of(offer: Offer) -> rules.Event:
    return "redeliver" if offer.status == "disputed" else "deliver"
