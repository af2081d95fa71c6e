"""Prices, the choice of bids, and which deployments a lost create may have made."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from mangrove.core.clock import MINUTE
from mangrove.integrations.akash.models import Attempt
from mangrove.integrations.akash.wire import Bid, Coin, Deployment

MICRO = 1_000_000
MIN_DEPOSIT_UACT = 500_000
MOST_BLOCKS_PER_HOUR = 660
"""A tenth over the usual 600, so that a budget holds if blocks come faster or a close is late."""
MOST_HOURS_AT_ONCE = 48
MOST_HOURS = 8_760
BLOCKS_PER_MONTH = 438_293
CREATE_SETTLES_WITHIN = 3 * MINUTE
"""A create that has left no deployment by then is taken to have failed."""

_UACT_PER_CENT = 10_000
_DSEQ_TOLERANCE = MINUTE


def budget_uact(budget_uakt: int, akt_price_uact: int) -> int:
    """The budget in whole cents, rounded down."""
    return budget_uakt * akt_price_uact // MICRO // _UACT_PER_CENT * _UACT_PER_CENT


def total_uact(coins: Iterable[Coin] | None, akt_price_uact: int | None) -> Decimal | None:
    """None if the coins are not known, or one cannot be valued."""
    if coins is None:
        return None
    total = Decimal(0)
    for coin in coins:
        if coin.denom == "uact":
            total += coin.amount
        elif coin.denom == "uakt" and akt_price_uact:
            total += coin.amount * akt_price_uact / MICRO
        else:
            return None
    return total


def cheapest_fitting(bids: Sequence[Bid], attempt: Attempt) -> list[Bid] | None:
    """The cheapest open bid of every group, if the budget pays for an hour of them all.

    The chain itself refuses a bid that lacks the SDL's resources or passes its price.
    """
    best: dict[int, tuple[Decimal, Bid]] = {}
    for bid in bids:
        price = total_uact([bid.price], attempt.akt_price_uact)
        if bid.state != "open" or price is None or price < 0:
            continue
        if bid.id.gseq not in best or price < best[bid.id.gseq][0]:
            best[bid.id.gseq] = price, bid
    chosen = [best[group][1] for group in sorted(best)]
    return chosen if len(best) >= attempt.group_count and hours_paid(chosen, attempt) else None


def hours_paid(leases: Sequence[Bid], attempt: Attempt) -> int:
    """The whole hours for which the budget surely pays."""
    per_block = total_uact([each.price for each in leases], attempt.akt_price_uact)
    if per_block is None or per_block < 0:
        return 0
    budget, hourly = (
        budget_uact(attempt.budget_uakt, attempt.akt_price_uact),
        per_block * MOST_BLOCKS_PER_HOUR,
    )
    return MOST_HOURS if hourly * MOST_HOURS <= budget else int(budget // hourly)


def unleased_near(deployments: Iterable[Deployment], instant: int) -> list[str]:
    """The Console takes its clock, in Unix ms, as a new deployment's dseq."""
    return [
        each.dseq
        for each in deployments
        if abs(int(each.dseq) - instant) <= _DSEQ_TOLERANCE and not (each.leases or each.is_closed)
    ]
