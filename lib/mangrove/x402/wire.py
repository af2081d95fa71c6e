"""x402 version 2 over MCP: the challenge, the payment and the receipt."""

from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, WithJsonSchema
from pydantic_core import from_json

from mangrove.core.errors import MangroveError
from mangrove.operations.replies import MoneyReply
from mangrove.toolkit.arguments import Arguments, Verbatim
from mangrove.toolkit.fields import NetworkName, Seed, XrplAddress
from mangrove.toolkit.replies import Reply
from mangrove.x402.port import InvalidPaymentError

P = TypeVar("P", bound=BaseModel)

_LONGEST_PAYMENT = 20_000
PAYMENT_KEY = "x402/payment"
RECEIPT_KEY = "x402/payment-response"

PAYMENT_ERRORS = (
    "PAYMENT_REQUIRED",
    "PAYMENT_INVALID",
    "PAYMENT_ALREADY_USED",
    "PAYMENT_IN_PROGRESS",
    "PAYMENT_FAILED",
    "NETWORK_INVALID",
    "NETWORK_ERROR",
)


def _from_text(text: object) -> object:
    if not isinstance(text, str):
        return text
    with suppress(ValueError):
        if len(text) <= _LONGEST_PAYMENT:
            return from_json(text) or None
    raise ValueError(f"must be a JSON object of at most {_LONGEST_PAYMENT:,} characters")


PaymentArgument = Annotated[
    dict[str, Any] | None,
    BeforeValidator(_from_text),
    WithJsonSchema({"type": "string"}),
    Verbatim(),
]


class PaidArguments(Arguments):
    payment: PaymentArgument = None
    """The x402 PaymentPayload as JSON, unless in `_meta`."""
    wallet_seed: Seed | None = None
    """Or pay with this XRPL, Base or Solana key. Not kept."""
    pay_from: XrplAddress | None = None
    """Or get a transaction to sign with this linked wallet."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class Receipt(Reply):
    success: bool = True
    transaction: str
    network: str
    payer: str


class PaidReply(MoneyReply):
    tx_hash: str | None
    amount: float
    asset: str
    receipt: Receipt | None
    """The same as the result's `_meta["x402/payment-response"]`."""


class Accepted(BaseModel):
    scheme: Literal["exact"]
    network: str
    amount: Annotated[int, Field(gt=0, lt=2**63)]


class SentPayment(BaseModel):
    """Its `accepted` only chooses among our prices. The payment is checked against our own."""

    version: Literal[2] = Field(alias="x402Version")
    accepted: Accepted
    payload: dict[str, Any]


def read_as(shape: type[P], scheme: str, raw: object) -> P:
    try:
        return shape.model_validate(raw)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "its shape"
        raise InvalidPaymentError(
            "invalid_payload", f"It is not an x402 version 2 `{scheme}` payment: check {field}."
        ) from None


class ChallengeError(MangroveError):
    """Asks for payment. Never raised once a payment for the order may have been sent."""

    def __init__(
        self,
        tool: str,
        accepts: list[dict[str, Any]],
        fault: InvalidPaymentError | None,
        other_ways: str = "Or pass wallet_seed, or pay_from to sign for yourself.",
    ) -> None:
        super().__init__(
            "PAYMENT_INVALID" if fault else "PAYMENT_REQUIRED",
            f"The payment was refused, and not sent. {fault.cause}"
            if fault
            else "This call costs one of the amounts in `accepts`, in base units.",
            f'Call again with an x402 payment in _meta["{PAYMENT_KEY}"] or `payment`. '
            f"{other_ways} The stock x402 client pays at most $1 by default.",
            x402Version=2,
            resource={"url": f"mcp://tool/{tool}", "mimeType": "application/json"},
            accepts=accepts,
        )
        # Stock clients pay only when this is text.
        self.error = fault.reason if fault else "Payment required"
