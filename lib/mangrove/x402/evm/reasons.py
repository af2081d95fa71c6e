"""x402's codes for a refused payment, each with what the payer can do about it."""

from mangrove.x402.facilitator import reason_code
from mangrove.x402.port import InvalidPaymentError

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


def refusal(reason: str) -> InvalidPaymentError:
    code = reason_code(reason)
    return InvalidPaymentError(code, _CAUSES.get(code, "USDC would not carry out this transfer."))
