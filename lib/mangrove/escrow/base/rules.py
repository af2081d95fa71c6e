"""How one hold in the contract stands for all of an escrow's shares. No I/O."""

from mangrove.chains.evm.holds import Hold, PaymentInfo, terms_in
from mangrove.core.money import share as fee_on
from mangrove.escrow.models import Escrow, Move, Share
from mangrove.escrow.rules import may_still_release, refund_at

CAUSES = {
    "insufficient_balance": "The buyer no longer has the USDC.",
    "authorization_canceled": "The buyer has cancelled its authorisation.",
    "invalid_signature": "The buyer's wallet no longer accepts its signature.",
    "too_much_gas": "The buyer's wallet needs too much gas to check its signature.",
    "blacklisted": "USDC's issuer has blocked one of the addresses.",
    "paused": "USDC's issuer has paused all transfers.",
    "reverted": "The escrow refused it.",
}
"""By an outcome's result."""
_RESULTS = {
    "exceeds balance": "insufficient_balance",
    "used or canceled": "authorization_canceled",
    "signature": "invalid_signature",
    "too much gas": "too_much_gas",
    "blacklisted": "blacklisted",
    "paused": "paused",
}


def result_of(revert_reason: str) -> str:
    """A contract's own words are anybody's, so they are passed on in ours."""
    return next((name for words, name in _RESULTS.items() if words in revert_reason), "reverted")


def terms_of(escrow: Escrow) -> PaymentInfo:
    return terms_in(escrow.seller_share.details)


def is_done(move: str, hold: Hold) -> bool:
    if move == "release":
        return hold.captured_units > 0
    return hold.is_collected and (move == "lock" or not hold.held_units)


def sold_shares(escrow: Escrow) -> list[Share]:
    """One capture pays them together."""
    return [share for share in escrow.shares if share.name != "payer"]


def next_move(
    escrow: Escrow, may_release: bool, now: int, is_periodic: bool
) -> tuple[Move, list[Share]] | None:
    """The rest is voided only after the capture: the other way round, the seller's part is gone."""
    seller, locked = escrow.seller_share, [each for each in escrow.shares if each.state == "locked"]
    if escrow.is_moving:
        return None
    if seller.state == "ready" and escrow.lock_operation_id and not escrow.cannot_lock:
        return "lock", escrow.shares
    if not locked:
        return None
    if escrow.release_wanted and may_release and may_still_release(escrow, now):
        return "release", sold_shares(escrow)
    is_owed = escrow.is_called_off or escrow.is_released or now >= refund_at(escrow)
    # A refund that failed, as in a pause of USDC, is tried again at the next look.
    return (
        ("refund", locked) if is_owed and (is_periodic or not locked[0].failed_attempts) else None
    )


def divide(escrow: Escrow, sold_units: int, fee_bps: int) -> None:
    """Share the locked money out anew. The contract rounds its fee down, as this does."""
    seller, total = escrow.seller_share, escrow.total.units
    fee_units = fee_on(sold_units, fee_bps)
    seller.units = sold_units - fee_units
    fee = Share(name="fee", payee=terms_of(escrow).fee_receiver, units=fee_units, state="locked")
    rest = Share(name="payer", payee=escrow.payer, units=total - sold_units, state="locked")
    escrow.shares = [seller, *(each for each in (fee, rest) if each.units)]


def follow(escrow: Escrow, hold: Hold, tx_hash: str | None, fee_bps: int | None = None) -> None:
    """Bring the shares in line with the contract. `tx_hash` made its latest change."""
    if not hold.is_collected:
        return
    for share in escrow.shares:
        if share.state == "ready":
            share.state, share.lock_tx_hash = "locked", tx_hash
    if hold.captured_units and not escrow.is_released:
        divide(
            escrow,
            hold.captured_units,
            terms_of(escrow).max_fee_bps if fee_bps is None else fee_bps,
        )
        for share in sold_shares(escrow):
            share.state, share.end_tx_hash = "released", tx_hash
    for share in escrow.shares:
        if share.state == "locked" and not hold.held_units:
            share.state, share.end_tx_hash = "refunded", tx_hash
