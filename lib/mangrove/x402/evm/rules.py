"""What Mangrove checks itself, whichever facilitator verifies the rest."""

from mangrove.x402.evm import reasons
from mangrove.x402.evm.models import Payload
from mangrove.x402.port import Bill, InvalidPaymentError

CLOCK_SLACK_SECONDS = 30

_SECONDS_TO_LAND = 6


def check_terms(payload: Payload, bill: Bill, chain_seconds: int) -> None:
    authorization = payload.authorization
    if authorization.payee != bill.pay_to.lower():
        raise reasons.refusal(reasons.WRONG_PAYEE)
    if authorization.units != bill.units:
        raise reasons.refusal(reasons.WRONG_AMOUNT)
    if authorization.valid_after >= chain_seconds:
        raise reasons.refusal(reasons.NOT_YET_VALID)
    if authorization.valid_before < chain_seconds + _SECONDS_TO_LAND:
        raise reasons.refusal(reasons.BAD_EXPIRY)
    # An item is held for as long as its payment could land.
    if authorization.valid_before > chain_seconds + bill.timeout_seconds + CLOCK_SLACK_SECONDS:
        raise InvalidPaymentError(
            reasons.BAD_EXPIRY,
            f"validBefore may be at most {bill.timeout_seconds} s from now, in Unix seconds.",
        )
