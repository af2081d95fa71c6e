"""Rejecting a delivery, and ruling on the dispute that follows."""

from dataclasses import dataclass
from typing import Literal

from mangrove.core.errors import MangroveError
from mangrove.escrow.service import Escrows
from mangrove.marketplace.listings.checking import await_verdict
from mangrove.marketplace.offers import refusals
from mangrove.marketplace.offers.arguments import OfferArguments, RejectArguments, ResolveArguments
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.replies import OfferReply
from mangrove.marketplace.offers.rules import Event
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.marketplace.offers.terms import Dispute, Ruling
from mangrove.marketplace.offers.views import Views
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call


@dataclass(eq=False)
class Disputes:
    _db: Database
    _sealer: Sealer
    _parties: Parties
    _escrows: Escrows
    _settlement: Settlement
    _views: Views
    _wait_seconds: float

    async def reject(self, call: Call, args: RejectArguments) -> OfferReply:
        found = await self._parties.offer(args.offer_id)
        if await self._parties.role_of(call, found) != "buyer":
            raise MangroveError(
                "NOT_BUYER",
                "Only its buyer may reject a delivery.",
                "Give your side with marketplace_send_message.",
            )
        sealed_reason = await self._sealer.seal(args.reason, found.sealed_at("rejection"))

        async def work(tx: Transaction) -> Offer:
            offer = await tx.require(Offer, args.offer_id)
            await call.remember(tx, offer.id)
            dispute = Dispute(
                opened_at=tx.now,
                sealed_reason=sealed_reason,
                sealed_deliveries=[offer.sealed_payload] if offer.sealed_payload else [],
            )
            await self._settlement.apply(tx, offer, "reject", dispute)
            return offer

        return await self._views.detail(await self._db.transact(work), "buyer")

    async def resolve(self, call: Call, args: ResolveArguments) -> OfferReply:
        await self._parties.require_arbiter(call, await self._parties.offer(args.offer_id))

        async def work(tx: Transaction) -> None:
            await call.remember(tx, args.offer_id)
            offer = await tx.require(Offer, args.offer_id)
            await self.rule(tx, offer, args.seller_percent, args.reason, by="arbiter")

        await self._db.transact(work)
        offer = await await_verdict(
            call,
            self._wait_seconds,
            lambda: self._db.require(Offer, args.offer_id),
            lambda latest: latest.status == "disputed" or latest.backing_escrow.is_going_back,
        )
        return await self._views.detail(offer, "arbiter")

    async def done_earlier(self, call: Call, args: OfferArguments, offer_id: str) -> OfferReply:
        return await self._parties.get(call, offer_id)

    async def rule(
        self,
        tx: Transaction,
        offer: Offer,
        seller_percent: int,
        reason: str,
        by: Literal["arbiter", "operator"],
    ) -> None:
        escrow = offer.backing_escrow
        splitter = None if seller_percent in (0, 100) else self._escrows.splitter_of(escrow)
        event: Event = "rule_for_seller" if seller_percent else "rule_for_buyer"
        refusals.require_allowed(offer, event, tx.now)
        assert offer.dispute
        ruling = Ruling(
            seller_percent=seller_percent,
            sealed_reason=await self._sealer.seal(reason, offer.sealed_at("ruling")),
            by=by,
            ruled_at=tx.now,
        )
        if splitter:
            splitter.split(escrow, seller_percent)
        ruled = offer.dispute.model_copy(update={"ruling": ruling})
        await self._settlement.apply(tx, offer, event, ruled)
