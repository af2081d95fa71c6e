"""Offers as their buyers, sellers and arbiters see them."""

from typing import Any

from mangrove.core.clock import iso, iso_or_none
from mangrove.core.money import XRP, Amount, to_xrp
from mangrove.escrow.rules import refund_at
from mangrove.marketplace.offers import deadlines, evidence, refusals, rules, sealed_files
from mangrove.marketplace.offers.guidance import next_actions
from mangrove.marketplace.offers.models import InstantPayment, Offer
from mangrove.marketplace.offers.replies import (
    AcceptedReply,
    ConfirmedReply,
    DeliveredReply,
    OfferedReply,
    OfferReply,
    OfferSummary,
    PaymentReply,
    TermsReply,
)
from mangrove.marketplace.roles import Participant
from mangrove.operations.models import Operation
from mangrove.operations.replies import OperationStatus, failure_error, progress
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.models import WalletLink, link_id


class Views:
    """Callers have already checked that the agent is on the side that it asks for."""

    def __init__(self, db: Database, sealer: Sealer) -> None:
        self._db = db
        self._sealer = sealer

    def summary(self, offer: Offer, role: Participant) -> OfferSummary:
        return OfferSummary(
            offer_id=offer.id,
            listing_id=offer.listing_id,
            role=role,
            status=offer.status,
            funded=offer.funded,
            buyer_address=offer.buyer_address,
            seller_address=offer.seller_address,
            quantity=offer.quantity,
            **rules.amounts(offer),
            created_at=iso(offer.created_at),
            expires_at=iso(offer.expires_at),
            next_actions=next_actions(offer, role, self._db.clock.now()),
        )

    async def detail(self, offer: Offer, role: Participant) -> OfferReply:
        texts, now = await evidence.open_for(self._sealer, offer, role), self._db.clock.now()
        actions = next_actions(offer, role, now, texts.payload, is_read=True)
        return OfferReply(
            **dict(self.summary(offer, role))
            | {"next_actions": _downloads(offer, role, texts) + actions},
            terms=TermsReply(**dict(offer.terms)) if offer.terms else None,
            inputs=texts.inputs,
            dispute=texts.dispute,
            **(_payment_facts(offer, offer.payment) if offer.payment else _escrow_facts(offer)),
            listing_type=offer.listing_type,
            end_reason=offer.end_reason,
            fee_xrp=to_xrp(offer.fee.units_of(XRP)),
            fee_usdc=_usdc(offer.fee),
            fee_top_up_xrp=to_xrp(offer.total.units - offer.price.units),
            fee_owed=offer.fee_owed,
            **_verification_facts(offer),
            delivery_payload=texts.payload,
            storage_uri=offer.storage_uri,
            content_hash=offer.content_hash,
            accepted_at=iso_or_none(offer.accepted_at),
            delivered_at=iso_or_none(offer.delivered_at),
            ended_at=iso_or_none(offer.ended_at),
            network=offer.network,
        )

    def delivered(self, offer: Offer) -> DeliveredReply:
        return DeliveredReply(
            offer_id=offer.id,
            status=offer.status,
            delivered_at=iso_or_none(offer.delivered_at),
            **_verification_facts(offer),
            next_actions=next_actions(offer, "seller", self._db.clock.now()),
        )

    async def offered(self, operation: Operation) -> OfferedReply:
        offer, now = await self._db.require(Offer, operation.subject), self._db.clock.now()
        if operation.withdrawn:
            raise refusals.not_pending(offer, "buyer", now)
        if operation.failure:
            short = operation.failure.result == "tecINSUFFICIENT_RESERVE"
            raise failure_error(
                operation,
                "INSUFFICIENT_XRP_BALANCE" if short else "TRANSACTION_FAILED",
                "The offer has ended, because its tickets could not be created",
                "Check wallet_balance, then make the offer again with a new idempotency_key.",
                **refusals.about(offer, "buyer", now),
            )
        actions = [*await self._linking(offer), *next_actions(offer, "buyer", now)]
        return _offered(offer, progress(operation, actions))

    async def owned(self, offer: Offer) -> OfferedReply:
        actions = next_actions(offer, "buyer", self._db.clock.now(), await self._payload(offer))
        status = OperationStatus(operation_id=offer.funding_operation_id, state="done")
        return _offered(
            offer, {"operation": status, "next_actions": actions, "already_owned": True}
        )

    async def accepted(self, operation: Operation) -> AcceptedReply:
        offer, now = await self._db.require(Offer, operation.subject), self._db.clock.now()
        if operation.state == "failed":
            error = failure_error(
                operation,
                "ESCROW_CREATION_FAILED",
                f"The buyer's {offer.price.asset.symbol} was not locked, and the offer has ended",
                "Do not deliver. The item is for sale again.",
                **refusals.about(offer, "seller", now),
            )
            if cause := offer.backing_escrow.why_not_locked:
                error.message = f"{cause} Nothing was locked, and the offer has ended."
            raise error
        return AcceptedReply(
            **progress(operation, next_actions(offer, "seller", now)),
            **_escrow_terms(offer),
            offer_id=offer.id,
            status=offer.status,
            tx_hash=offer.backing_escrow.seller_share.lock_tx_hash,
            network=offer.network,
        )

    async def confirmed(self, operation: Operation) -> ConfirmedReply:
        offer, now = await self._db.require(Offer, operation.subject), self._db.clock.now()
        if verdict := offer.refused_releases.get(operation.id):
            refusal = refusals.delivery_refused if verdict == "mismatch" else refusals.not_verified
            raise refusal(offer, now)
        released = offer.seller_is_paid
        if operation.state == "failed" and not released:
            raise failure_error(
                operation,
                "ESCROW_FINISH_FAILED",
                "The seller was not paid",
                "Follow next_actions, with a new idempotency_key. What is never released "
                "comes back to you by itself.",
                **refusals.about(offer, "buyer", now),
            )
        payload = await self._payload(offer)
        return ConfirmedReply(
            **progress(operation, next_actions(offer, "buyer", now, payload), done=released),
            offer_id=offer.id,
            status=offer.status,
            delivery_payload=payload,
            escrow_released=released,
            tx_hash=offer.backing_escrow.seller_share.end_tx_hash if released else None,
            storage_uri=offer.storage_uri,
            content_hash=offer.content_hash,
            verification=offer.verification,
            network=offer.network,
        )

    async def _payload(self, offer: Offer) -> str | None:
        return await evidence.payload_of(self._sealer, offer)

    async def _linking(self, offer: Offer) -> list[NextAction]:
        """A seed proves a wallet for one call, and a buyer who hears of no delivery pays for it."""
        if (
            not ((offer.review or offer.buyer_agent_id) and offer.offered_by_agent)
            or offer.ended_at
        ):
            return []
        link = link_id(offer.offered_by_agent, offer.buyer_address, offer.network)
        if await self._db.get(WalletLink, link):
            return []
        why = "Until you link this wallet, you can neither see nor reject the delivery."
        if offer.buyer_agent_id:
            why = "Until you link this wallet, your inbox does not tell you of the delivery."
        return [NextAction(tool="wallet_link", arguments={"address": offer.buyer_address}, why=why)]


def _downloads(offer: Offer, role: Participant, texts: evidence.Evidence) -> list[NextAction]:
    """Of the sealed files that others have sent."""
    if offer.listing_type != "service" or (offer.ended_at and role != "buyer"):
        return []
    inputs = None if role == "buyer" else texts.inputs
    return sealed_files.downloads(inputs) + sealed_files.downloads(texts.payload)


def _offered(offer: Offer, fields: dict[str, Any]) -> OfferedReply:
    return OfferedReply(
        **fields,
        **(_deadlines(offer) if offer.escrow else {}),
        offer_id=offer.id,
        listing_id=offer.listing_id,
        quantity=offer.quantity,
        amount_xrp=to_xrp(offer.price.units_of(XRP)),
        asset=offer.price.asset.symbol,
        amount_usdc=_usdc(offer.price),
        fee_top_up_xrp=to_xrp(offer.total.units - offer.price.units),
        total_xrp=to_xrp(offer.total.units_of(XRP)),
        status=offer.status,
        funded=offer.funded,
        verification=offer.verification,
        expires_at=iso(offer.expires_at),
        network=offer.network,
    )


def _usdc(amount: Amount) -> float | None:
    return None if amount.asset == XRP else amount.whole


def refund_time(offer: Offer) -> str | None:
    escrow = offer.backing_escrow
    may_lock = escrow.seller_share.state == "ready" and escrow.lock_operation_id
    owed = offer.phase != "paid" and (escrow.holds_money or may_lock)
    due_at = offer.ended_at if escrow.is_voidable and offer.ended_at else refund_at(escrow)
    return iso(due_at) if owed else None


def _escrow_terms(offer: Offer) -> dict[str, Any]:
    share = offer.backing_escrow.seller_share
    on_chain = share.details if share.lock_tx_hash else {}
    return {
        "escrow_sequence": on_chain.get("ticket"),
        "escrow_condition": on_chain.get("condition"),
        **_deadlines(offer),
    }


def _deadlines(offer: Offer) -> dict[str, Any]:
    times = {
        "escrow_cancel_after": iso(offer.backing_escrow.deadline),
        "deliver_by": iso(deadlines.deliver_by(offer)),
    }
    if (review := offer.review) is None:
        return times
    return {
        **times,
        "on_silence": review.on_silence,
        "arbiter_address": review.arbiter_address,
        "review_by": iso(review.review_by),
        "rule_by": iso(review.rule_by),
    }


def _escrow_facts(offer: Offer) -> dict[str, Any]:
    share, returned = offer.backing_escrow.seller_share, offer.backing_escrow.refunded_share
    return {
        **_escrow_terms(offer),
        "refund_at": refund_time(offer),
        "escrow_released": share.state == "released",
        "escrow_refunded": offer.backing_escrow.is_refunded,
        "escrow_tx_hash": share.lock_tx_hash,
        "release_tx_hash": share.end_tx_hash if share.state == "released" else None,
        "refund_tx_hash": returned.end_tx_hash if returned.state == "refunded" else None,
        "escrow_payment_info": share.details.get("paymentInfo"),
    }


def _payment_facts(offer: Offer, payment: InstantPayment) -> dict[str, Any]:
    reply = PaymentReply(
        chain=offer.price.asset.chain,
        network=payment.network,
        asset=offer.price.asset.symbol,
        amount=offer.price.whole,
        fee=offer.fee.whole,
        payer=payment.payer,
        tx_hash=payment.tx_hash,
    )
    return {"payment": reply}


def _verification_facts(offer: Offer) -> dict[str, Any]:
    return {
        "verification": offer.verification,
        "verification_cause": offer.check.cause,
        "auto_release_at": iso_or_none(deadlines.auto_release_at(offer)),
    }
