"""What Mangrove checks itself, and the code and advice for each refusal."""

from typing import Any

from pydantic import ValidationError

from mangrove.x402.evm.models import Payload
from mangrove.x402.facilitator import reason_code
from mangrove.x402.port import Bill, InvalidPaymentError

MALFORMED = "invalid_payload"
WRONG_PAYEE = "invalid_exact_evm_payload_recipient_mismatch"
WRONG_AMOUNT = "invalid_exact_evm_payload_authorization_value_mismatch"
BAD_EXPIRY = "invalid_exact_evm_payload_authorization_valid_before"
NOT_YET_VALID = "invalid_exact_evm_payload_authorization_valid_after"
UNDEPLOYED_WALLET = "invalid_exact_evm_payload_undeployed_smart_wallet"
ALREADY_USED = "invalid_exact_evm_nonce_already_used"

_TOO_POOR = "The payer holds less USDC than the price."
_CAUSES = {
    MALFORMED: "The payload must hold an EIP-3009 `authorization` (from, to, value, validAfter, "
    "validBefore, nonce) and its `signature` in hex. Permit2 is not accepted.",
    WRONG_PAYEE: "The authorisation pays an address other than payTo.",
    WRONG_AMOUNT: "The authorisation's value is not the amount asked for.",
    BAD_EXPIRY: "The authorisation has expired, or is about to. Sign a new one.",
    NOT_YET_VALID: "The authorisation is not valid yet. Set validAfter to 0.",
    UNDEPLOYED_WALLET: "A smart wallet must be deployed first: send any transaction from it.",
    ALREADY_USED: "The authorisation has been used or cancelled. Sign one with a new nonce.",
    "invalid_exact_evm_payload_signature": "The signature is not the payer's, for this "
    "authorisation and this network's USDC.",
    "invalid_exact_evm_insufficient_balance": _TOO_POOR,
    "insufficient_funds": _TOO_POOR,
}
CLOCK_SLACK_SECONDS = 30

_SECONDS_TO_LAND = 6


def refusal(reason: str) -> InvalidPaymentError:
    code = reason_code(reason)
    return InvalidPaymentError(code, _CAUSES.get(code, "USDC would not carry out this transfer."))


def read_payload(payload: dict[str, Any]) -> Payload:
    try:
        return Payload.model_validate(payload)
    except ValidationError:
        raise refusal(MALFORMED) from None


def check_terms(payload: Payload, bill: Bill, chain_seconds: int) -> None:
    authorization = payload.authorization
    if authorization.payee != bill.pay_to.lower():
        raise refusal(WRONG_PAYEE)
    if authorization.units != bill.units:
        raise refusal(WRONG_AMOUNT)
    if authorization.valid_after >= chain_seconds:
        raise refusal(NOT_YET_VALID)
    if authorization.valid_before < chain_seconds + _SECONDS_TO_LAND:
        raise refusal(BAD_EXPIRY)
    # An item is held for as long as its payment could land.
    if authorization.valid_before > chain_seconds + bill.timeout_seconds + CLOCK_SLACK_SECONDS:
        raise InvalidPaymentError(
            BAD_EXPIRY,
            f"validBefore may be at most {bill.timeout_seconds} s from now, in Unix seconds.",
        )
