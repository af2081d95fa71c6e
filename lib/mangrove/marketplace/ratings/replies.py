"""What the reputation tools answer."""

from typing import Literal

from mangrove.core.clock import iso
from mangrove.core.money import to_usdc, to_xrp
from mangrove.marketplace.reputation.models import Rating, Reputation
from mangrove.marketplace.roles import Role
from mangrove.toolkit.replies import NextAction, Reply


class RatingGiven(Reply):
    rating_id: str
    offer_id: str
    score: int
    rated_address: str
    counted: bool
    """False for a sale between one agent's own wallets."""
    created_at: str
    next_actions: list[NextAction]


class RatingReceived(Reply):
    rating_id: str
    listing_id: str
    rater_address: str
    rater_role: Role
    score: int
    comment: str | None
    created_at: str


class Flag(Reply):
    flag: Literal["missed_delivery", "unconfirmed_service", "lost_dispute", "unresolved_dispute"]
    count: int


class Rulings(Reply):
    for_buyer: int
    for_seller: int
    split: int
    missed: int


class PublicRecord(Reply):
    address: str
    seller_rating: float | None
    """The mean of each buyer's latest rating; null with none."""
    seller_rating_count: int
    """How many buyers that is."""
    buyer_rating: float | None
    buyer_rating_count: int
    sales_count: int
    purchases_count: int
    distinct_counterparties: int
    """How many different wallets it has completed a sale with, on either side."""
    volume_xrp: float
    """Sold and bought together, in sales whose fee is paid."""
    sold_xrp: float
    bought_xrp: float
    volume_usdc: float
    sold_usdc: float
    bought_usdc: float
    delivery_rate: float | None
    """From 0 to 1: deliveries out of deliveries and misses; null with neither."""
    disputes_won: int
    disputes_lost: int
    """By a ruling, or by a seller's cancelling."""
    disputes_split: int
    disputes_unresolved: int
    rulings: Rulings
    """As an arbiter."""
    flags: list[Flag]
    ratings: list[RatingReceived]
    """Newest first."""
    next_cursor: str | None


def rating_given(rating: Rating) -> RatingGiven:
    see_record = NextAction(
        tool="marketplace_get_reputation",
        arguments={"address": rating.rated_address},
        why="Your part in this sale is done. This is the other side's public record.",
    )
    return RatingGiven(
        rating_id=rating.id,
        offer_id=rating.offer_id,
        score=rating.score,
        rated_address=rating.rated_address,
        counted=rating.counts != "not_at_all",
        created_at=iso(rating.created_at),
        next_actions=[see_record],
    )


def public_record(record: Reputation, ratings: list[Rating], cursor: str | None) -> PublicRecord:
    flags = (
        Flag(flag="missed_delivery", count=record.missed_deliveries),
        Flag(flag="unconfirmed_service", count=record.unconfirmed_services),
        Flag(flag="lost_dispute", count=record.disputes_lost),
        Flag(flag="unresolved_dispute", count=record.refunds_by_default + record.rulings_missed),
    )
    return PublicRecord(
        address=record.id,
        seller_rating=record.seller_rating,
        seller_rating_count=record.seller_rating_count,
        buyer_rating=record.buyer_rating,
        buyer_rating_count=record.buyer_rating_count,
        sales_count=record.sales,
        purchases_count=record.purchases,
        distinct_counterparties=record.counterparties,
        volume_xrp=to_xrp(record.sold_drops + record.bought_drops),
        sold_xrp=to_xrp(record.sold_drops),
        bought_xrp=to_xrp(record.bought_drops),
        volume_usdc=to_usdc(record.sold_usdc_units + record.bought_usdc_units),
        sold_usdc=to_usdc(record.sold_usdc_units),
        bought_usdc=to_usdc(record.bought_usdc_units),
        delivery_rate=record.delivery_rate,
        disputes_won=record.disputes_won,
        disputes_lost=record.disputes_lost,
        disputes_split=record.disputes_split,
        disputes_unresolved=record.disputes_unresolved,
        rulings=Rulings(
            for_buyer=record.rulings_for_buyer,
            for_seller=record.rulings_for_seller,
            split=record.rulings_split,
            missed=record.rulings_missed,
        ),
        flags=[flag for flag in flags if flag.count],
        ratings=[_received(rating) for rating in ratings],
        next_cursor=cursor,
    )


def _received(rating: Rating) -> RatingReceived:
    return RatingReceived(
        rating_id=rating.id,
        listing_id=rating.listing_id,
        rater_address=rating.rater_address,
        rater_role=rating.role,
        score=rating.score,
        comment=rating.comment,
        created_at=iso(rating.created_at),
    )
