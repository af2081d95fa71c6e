"""What a sale adds to its parties' public records. Call each in the commit that makes it true."""

from mangrove.core.ids import digest
from mangrove.core.money import XRP, Amount
from mangrove.marketplace.reputation.models import (
    AgentVoice,
    Counterparties,
    Rating,
    Reputation,
    Voice,
)
from mangrove.metrics.models import DisputeOutcome
from mangrove.store.transaction import Transaction


def record_volume(tx: Transaction, *, buyer: str, seller: str, price: Amount) -> None:
    unit = "drops" if price.asset == XRP else "usdc_units"
    tx.increment(Reputation, seller, {f"sold_{unit}": price.units})
    tx.increment(Reputation, buyer, {f"bought_{unit}": price.units})


async def record_sale(tx: Transaction, *, buyer: str, seller: str) -> None:
    tx.increment(Reputation, seller, {"sales": 1})
    tx.increment(Reputation, buyer, {"purchases": 1})
    pair_id = Counterparties.id_of(buyer, seller)
    if await tx.get(Counterparties, pair_id) is None:
        tx.save(Counterparties(id=pair_id))
        for address in (buyer, seller):
            tx.increment(Reputation, address, {"counterparties": 1})


def record_delivery(tx: Transaction, seller: str) -> None:
    tx.increment(Reputation, seller, {"deliveries": 1})


def retract_delivery(tx: Transaction, seller: str) -> None:
    """Its key proved wrong, or the seller took it back or lost the dispute over it."""
    tx.increment(Reputation, seller, {"deliveries": -1})


def record_missed_delivery(tx: Transaction, seller: str) -> None:
    """The seller accepted an offer and never delivered."""
    tx.increment(Reputation, seller, {"missed_deliveries": 1})


def record_silent_buyer(tx: Transaction, buyer: str) -> None:
    """A service was delivered, and the buyer was refunded by never confirming it."""
    tx.increment(Reputation, buyer, {"unconfirmed_services": 1})


def record_dispute(tx: Transaction, outcome: DisputeOutcome, *, buyer: str, seller: str) -> None:
    if outcome == "unresolved":
        # The buyer keeps the work and is refunded, so it is the buyer that others are warned of.
        tx.increment(Reputation, buyer, {"disputes_unresolved": 1, "refunds_by_default": 1})
        tx.increment(Reputation, seller, {"disputes_unresolved": 1})
    elif outcome == "split":
        for address in (buyer, seller):
            tx.increment(Reputation, address, {"disputes_split": 1})
    elif outcome != "settled":
        winner, loser = (buyer, seller) if outcome == "won_by_buyer" else (seller, buyer)
        tx.increment(Reputation, winner, {"disputes_won": 1})
        tx.increment(Reputation, loser, {"disputes_lost": 1})
    if outcome == "won_by_buyer":
        retract_delivery(tx, seller)


def record_ruling(tx: Transaction, arbiter: str, outcome: DisputeOutcome) -> None:
    tx.increment(Reputation, arbiter, {f"rulings_{outcome.replace('won_by', 'for')}": 1})


def record_missed_ruling(tx: Transaction, arbiter: str) -> None:
    tx.increment(Reputation, arbiter, {"rulings_missed": 1})


async def record_rating(tx: Transaction, rating: Rating, agent_id: str | None) -> None:
    voice_id = digest(rating.rated_address, rating.role, rating.rater_address)
    if agent_id:
        own_id = digest(rating.rated_address, rating.role, agent_id)
        own = await tx.get(AgentVoice, own_id)
        if own is None:
            tx.save(AgentVoice(id=own_id, voice_id=voice_id))
        elif await tx.get(Voice, voice_id) is None:
            voice_id = own.voice_id
    voice = await tx.get(Voice, voice_id)
    if voice is None:
        tx.save(Voice(id=voice_id, score=rating.score, rated_at=rating.created_at))
        _add(tx, rating, rating.score, voices=1)
    elif rating.created_at >= voice.rated_at:
        _add(tx, rating, rating.score - voice.score, voices=0)
        voice.score, voice.rated_at = rating.score, rating.created_at
        tx.save(voice)


async def recount_rating(tx: Transaction, rating: Rating) -> None:
    if rating.counts == "by_itself":
        rating.counts = "by_voice"
        _add(tx, rating, -rating.score, voices=-1)
        await record_rating(tx, rating, None)


def _add(tx: Transaction, rating: Rating, score: int, *, voices: int) -> None:
    rated_as = "seller" if rating.role == "buyer" else "buyer"
    amounts = {f"{rated_as}_score_sum": score, f"{rated_as}_rating_count": voices}
    tx.increment(Reputation, rating.rated_address, amounts)
