"""A rail: x402's scheme `exact` on one chain."""

from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import SecretStr

from mangrove.chains.signing import Intent, Signed
from mangrove.core.money import Chain
from mangrove.operations.models import Step
from mangrove.operations.port import Driver
from mangrove.store.transaction import Transaction


@dataclass(frozen=True)
class Bill:
    """What one order costs on one rail."""

    units: int
    pay_to: str
    reference: str
    """64 hex digits that name the item and the agent. On XRPL and Solana a payment carries it."""
    timeout_seconds: int

    def requirements(self, network: str, asset: str, extra: dict[str, Any]) -> dict[str, Any]:
        """x402's PaymentRequirements."""
        return {
            "scheme": "exact",
            "network": network,
            "asset": asset,
            "amount": str(self.units),
            "payTo": self.pay_to,
            "maxTimeoutSeconds": self.timeout_seconds,
            "extra": extra,
        }


@dataclass(frozen=True)
class Payment:
    """A payment that is valid for its bill, and that Mangrove has not sent yet."""

    claim_id: str
    payer: str
    step: Step
    """The step of the operation that sends and follows it."""
    signed: Signed | None = None
    """The finished transaction. None while the operator or the payer has yet to sign."""
    operator_secret: str | None = None
    intent: Intent | None = None
    """Set when the payer has yet to sign: the limits on what its signature may allow."""
    key_address: str | None = None
    """The address of the signing key, on a chain where an account's keys can change."""

    @property
    def is_signed(self) -> bool:
        return bool(self.signed or self.operator_secret)


class InvalidPaymentError(Exception):
    """`reason` is x402's snake_case code, and `cause` a sentence of ours for the payer."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.cause = cause


class Rail(Protocol):
    """Methods raise InvalidPaymentError, or UnavailableError when the chain does not answer."""

    @property
    def chain(self) -> Chain: ...

    @property
    def network(self) -> str:
        """In CAIP-2, such as `eip155:84532`."""

    @property
    def driver(self) -> Driver:
        """Sends and follows its payments. Success means that the payee has the whole amount."""

    async def requirements(self, bill: Bill) -> dict[str, Any]:
        """The entry of a challenge's `accepts`."""

    async def claim_id(self, payload: dict[str, Any]) -> str:
        """What makes a payment the same payment, however it is encoded. Asks no chain.

        `payload` is the `payload` field of x402's PaymentPayload, not yet validated.
        """

    async def verify(self, bill: Bill, payload: dict[str, Any]) -> Payment:
        """Check the payment against the bill and the chain, sending nothing."""

    async def is_holder(self, address: str) -> bool:
        """Whether the address already holds this rail's asset."""

    def takes_seed(self, seed: SecretStr) -> bool:
        """Whether the seed is in this chain's usual form."""

    async def pay(self, tx: Transaction, operation_id: str, bill: Bill, seed: SecretStr) -> Payment:
        """Make the payment from a seed, through the chain's signing guard, sending nothing."""


def driver_name(chain: Chain) -> str:
    return f"x402.{chain}"
