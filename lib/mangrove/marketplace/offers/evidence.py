"""Opens an offer's sealed texts for one who takes part in it."""

from dataclasses import dataclass

from mangrove.core.clock import iso
from mangrove.marketplace.offers import deadlines, rules
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.replies import DisputeReply, RulingReply, WordingReply
from mangrove.marketplace.roles import Participant
from mangrove.secrets.sealing import Sealer


@dataclass(frozen=True)
class Evidence:
    inputs: str | None
    payload: str | None
    dispute: DisputeReply | None


async def open_for(sealer: Sealer, offer: Offer, role: Participant) -> Evidence:
    inputs = None
    # An offer that was never signed has not reached its seller.
    if offer.sealed_inputs and (role == "buyer" or offer.funded):
        inputs = await sealer.open(offer.sealed_inputs, offer.sealed_at("inputs"))
    payload = None if role == "seller" else await payload_of(sealer, offer)
    return Evidence(inputs, payload, await _dispute(sealer, offer, role))


async def payload_of(sealer: Sealer, offer: Offer) -> str | None:
    if offer.sealed_payload and rules.buyer_may_see_payload(offer):
        return await sealer.open(offer.sealed_payload, offer.listing_id)
    return None


async def _dispute(sealer: Sealer, offer: Offer, role: Participant) -> DisputeReply | None:
    if (dispute := offer.dispute) is None:
        return None
    ruling = None
    if dispute.ruling:
        ruling = RulingReply(
            seller_percent=dispute.ruling.seller_percent,
            reason=await sealer.open(dispute.ruling.sealed_reason, offer.sealed_at("ruling")),
            by=dispute.ruling.by,
            ruled_at=iso(dispute.ruling.ruled_at),
        )
    # A buyer who is refunded is not handed the work again.
    sealed = [] if role == "buyer" and offer.fell_through else dispute.sealed_deliveries
    return DisputeReply(
        opened_at=iso(dispute.opened_at),
        reason=await sealer.open(dispute.sealed_reason, offer.sealed_at("rejection")),
        deliveries=[await sealer.open(each, offer.listing_id) for each in sealed],
        earlier_wordings=[
            WordingReply(**dict(each) | {"replaced_at": iso(each.replaced_at)})
            for each in (offer.terms.earlier_wordings if offer.terms else [])
        ],
        redeliveries_left=rules.redeliveries_left(offer),
        may_rule_from=iso(deadlines.heard_at(dispute)),
        ruling=ruling,
        outcome=dispute.outcome,
    )
