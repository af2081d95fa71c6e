"""x402's scheme `auth-capture`, as it travels."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from mangrove.chains.evm.addresses import checksummed
from mangrove.chains.evm.authorizations import Authorization, hex_text
from mangrove.chains.evm.holds import ESCROW, PaymentInfo
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.core.clock import SECOND
from mangrove.escrow.port import SentHold
from mangrove.x402.evm.models import claim_id
from mangrove.x402.wire import read_as

SCHEME = "auth-capture"


def refund_expiry_for(reference: str) -> int:
    """The client picks the salt, so this term, which nothing else uses, names the order."""
    return 2**47 + int(reference, 16) % 2**47


def requirements(info: PaymentInfo, network: EvmNetwork, valid_seconds: int) -> dict[str, Any]:
    return {
        "scheme": SCHEME,
        "network": network.caip2,
        "asset": info.token,
        "amount": str(info.max_amount),
        "payTo": info.receiver,
        "maxTimeoutSeconds": valid_seconds,
        "extra": {
            "name": network.usdc_name,
            "version": network.usdc_version,
            # Without it, a client signs for a later version of the contract.
            "authCaptureEscrow": ESCROW,
            "captureAuthorizer": info.operator,
            "operatorType": "delegated",
            "paymentFlow": "escrow",
            "captureMode": "deferred",
            "assetTransferMethod": "eip3009",
            "captureDeadline": info.authorization_expiry,
            "refundDeadline": info.refund_expiry,
            "feeRecipient": info.fee_receiver,
            "minFeeBps": info.min_fee_bps,
            "maxFeeBps": info.max_fee_bps,
        },
    }


class _Extra(BaseModel):
    deadline_seconds: int = Field(alias="captureDeadline", ge=0, lt=2**48)


class _Accepted(BaseModel):
    scheme: Literal["auth-capture"]
    extra: _Extra


class _Payload(BaseModel):
    authorization: Authorization
    signature: Annotated[str, hex_text("1,4000")]
    salt: Annotated[str, hex_text("32")]


class _Payment(BaseModel):
    """`accepted` is an unsigned echo. It only says which challenge was answered."""

    version: Literal[2] = Field(alias="x402Version")
    accepted: _Accepted
    payload: _Payload


def read_payment(raw: object, network: EvmNetwork) -> SentHold:
    payment = read_as(_Payment, SCHEME, raw)
    authorization = payment.payload.authorization
    return SentHold(
        claim_id=claim_id(network, authorization),
        payer=checksummed(authorization.payer),
        deadline=payment.accepted.extra.deadline_seconds * SECOND,
        signature=payment.payload.signature,
        details={"authorization": authorization, "salt": payment.payload.salt},
    )
