"""What can be told of a payment without asking the chain. Whatever loads an SDK is for
`off_loop`."""

from typing import Any

from pydantic import BaseModel

from mangrove.chains.signing import GuardError, Intent
from mangrove.chains.solana import guard, transactions
from mangrove.chains.solana.models import Envelope, Transfer
from mangrove.chains.solana.networks import LIGHTHOUSE_PROGRAM, Cluster
from mangrove.core.money import Units
from mangrove.x402.facilitator import facilitator_request
from mangrove.x402.port import Bill, InvalidPaymentError

SEALED_FIELD = "transaction"
_MEMO_DIGITS = 32
_PAYLOAD = "invalid_exact_svm_payload"
_WRONG_LAYOUT = (
    "The transaction must set a compute limit, set a modest compute price, make one "
    "TransferChecked and carry the memo, in that order."
)
_WRONG_MEMO = (
    "The transaction must carry one memo, equal to the challenge's extra.memo: a payment is good "
    "only for the order and the agent that it was made for."
)
_WRONG_AMOUNT = "The transaction must transfer exactly the challenge's amount."
_CAUSES = {
    f"{_PAYLOAD}_memo_count": _WRONG_MEMO,
    f"{_PAYLOAD}_memo_mismatch": _WRONG_MEMO,
    f"{_PAYLOAD}_amount_insufficient": _WRONG_AMOUNT,
    f"{_PAYLOAD}_mint_mismatch": "The transaction transfers another token than the asset.",
    f"{_PAYLOAD}_recipient_mismatch": "The transaction does not pay the token account of payTo.",
    f"{_PAYLOAD}_transaction_fee_payer_transferring_funds": (
        "The fee payer pays the network fee alone. The tokens must come from your own wallet."
    ),
}


class Terms(BaseModel):
    """Stored as `Step.transaction`. It identifies the payment, but holds no signature."""

    digest: str
    fee_payer: str
    source: str
    destination: str
    units: Units
    memo: str
    last_valid_height: int
    """No block above this height can hold it."""


def fee_only(fee_payer: str, destination: str, units: int, max_fee_lamports: int) -> Intent:
    """All that a fee payer agrees to."""
    return Intent(
        account=fee_payer, types=[], payments={destination: units}, max_fee=max_fee_lamports
    )


def requirements(bill: Bill, cluster: Cluster, fee_payer: str) -> dict[str, Any]:
    extra = {"feePayer": fee_payer, "memo": memo_for(bill)}
    return bill.requirements(cluster.caip2, cluster.usdc_mint, extra)


def memo_for(bill: Bill) -> str:
    """The memo program costs compute by the byte: with more, the stock client's limit runs out."""
    return bill.reference[:_MEMO_DIGITS]


def read_payload(payload: dict[str, Any]) -> Envelope:
    blob = payload.get("transaction")
    if not isinstance(blob, str):
        raise InvalidPaymentError(_PAYLOAD, "payload.transaction must be a transaction in base64.")
    try:
        return transactions.read(blob)
    except ValueError as error:
        reason = f"{_PAYLOAD}_transaction_could_not_be_decoded"
        raise InvalidPaymentError(reason, f"The transaction {error}.") from None


def check(envelope: Envelope, wanted: dict[str, Any], max_fee_lamports: int) -> Transfer:
    """The transfer, if the transaction is that payment and nothing more."""
    message, fee_payer = envelope.message, wanted["extra"]["feePayer"]
    if envelope.uses_durable_nonce:
        raise InvalidPaymentError(
            f"{_PAYLOAD}_durable_nonce",
            "A transaction with a durable nonce never expires. Use a recent blockhash.",
        )
    if message.signers[0] != fee_payer:
        raise InvalidPaymentError(
            "fee_payer_not_managed_by_facilitator",
            "The transaction's fee payer must be the challenge's extra.feePayer.",
        )
    # Phantom puts its assertions anywhere, and the scheme's verifier knows of them only at the end.
    plain = [each for each in message.instructions if each.program != LIGHTHOUSE_PROGRAM]
    _check_scheme(transactions.without_program(envelope.blob, LIGHTHOUSE_PROGRAM), wanted)

    # The scheme's own checks let all of the following through.
    transfer = transactions.as_transfer(plain[2])
    if transfer is None:
        raise InvalidPaymentError(f"{_PAYLOAD}_no_transfer_instruction", _WRONG_LAYOUT)
    if transfer.units != int(wanted["amount"]):
        raise InvalidPaymentError(f"{_PAYLOAD}_amount_mismatch", _WRONG_AMOUNT)
    if transfer.source == transfer.destination:
        raise InvalidPaymentError(
            f"{_PAYLOAD}_self_transfer", "A wallet cannot pay itself. Pay from another one."
        )
    if message.signers[1:] != [transfer.authority] or transfer.authority not in envelope.signed_by:
        raise InvalidPaymentError(
            f"{_PAYLOAD}_signature",
            "The transaction needs a valid signature from the owner of the tokens, and no signer "
            "but that owner and the fee payer.",
        )
    intent = fee_only(fee_payer, transfer.destination, transfer.units, max_fee_lamports)
    try:
        guard.check([message], intent)
    except GuardError as error:
        raise InvalidPaymentError(f"{_PAYLOAD}_fee_payer_refused", error.message) from None
    return transfer


class _KeylessSigner:
    """Lets x402's verifier run where there is no key. The rail simulates, without blocking."""

    def __init__(self, address: str) -> None:
        self._address = address

    def get_addresses(self) -> list[str]:
        return [self._address]

    def sign_transaction(self, tx_base64: str, fee_payer: str, network: str) -> str:
        return tx_base64

    def simulate_transaction(self, tx_base64: str, network: str) -> None:
        pass


def _check_scheme(blob: str, wanted: dict[str, Any]) -> None:
    from x402.mechanisms.svm.exact.facilitator import ExactSvmScheme
    from x402.schemas import PaymentPayload

    payment = PaymentPayload.model_validate(
        facilitator_request(wanted, {"transaction": blob})["paymentPayload"]
    )
    signer: Any = _KeylessSigner(wanted["extra"]["feePayer"])
    try:
        verdict = ExactSvmScheme(signer).verify(payment, payment.accepted)
    except UnicodeDecodeError:
        raise InvalidPaymentError(f"{_PAYLOAD}_memo_mismatch", _WRONG_MEMO) from None
    if not verdict.is_valid:
        reason = verdict.invalid_reason or _PAYLOAD
        raise InvalidPaymentError(reason, _CAUSES.get(reason, _WRONG_LAYOUT))
