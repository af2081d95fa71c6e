"""An escrow's fee and its times, on any chain. No I/O."""

from mangrove.core.clock import HOUR, MINUTE, SECOND
from mangrove.core.money import share
from mangrove.escrow.models import Escrow

MAX_RELEASE_ATTEMPTS = 3

# A chain's clock may be this far from ours. The XRP Ledger's moves in steps of ten seconds.
_CLOCK_LAG = 15 * SECOND
# Others can end an escrow too, so a locked one is looked at this often.
_WATCH_EVERY = HOUR
# Anybody may complete a release that failed, and a server may keep only half an hour of history.
_WATCH_A_SENT_RELEASE_EVERY = 10 * MINUTE


def fee_for(price_units: int, fee_bps: int, least_units: int) -> tuple[int, int]:
    """The fee, and the part of it that the payer adds to the price to reach `least_units`."""
    share_units = share(price_units, fee_bps)
    top_up_units = max(0, least_units - share_units) if fee_bps else 0
    return share_units + top_up_units, top_up_units


def release_by(escrow: Escrow) -> int:
    """A later release could miss the deadline, and would still reveal the escrow's secret."""
    return escrow.deadline - _CLOCK_LAG


def refund_at(escrow: Escrow) -> int:
    return escrow.deadline + _CLOCK_LAG


def may_still_release(escrow: Escrow, now: int) -> bool:
    return now < release_by(escrow) and escrow.seller_share.failed_attempts < MAX_RELEASE_ATTEMPTS


def next_look_at(escrow: Escrow, now: int) -> int | None:
    """When to read the chain again. None while nothing is locked."""
    if not escrow.holds_money:
        return None
    overdue = now - refund_at(escrow)
    if overdue < 0:
        failed = any(each.state == "locked" and each.failed_attempts for each in escrow.shares)
        every = _WATCH_A_SENT_RELEASE_EVERY if failed else _WATCH_EVERY
        return min(refund_at(escrow), now + every)
    return now + min(max(overdue // 3, _CLOCK_LAG), _WATCH_EVERY)
