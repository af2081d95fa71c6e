"""x402's `exact` on Base, as it travels."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from mangrove.chains.evm.addresses import checksummed
from mangrove.chains.evm.authorizations import Authorization, hex_text
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.operations.models import Step
from mangrove.x402.facilitator import facilitator_request
from mangrove.x402.port import Bill


class Payload(BaseModel):
    authorization: Authorization
    signature: Annotated[str, hex_text("1,2048")] = Field(repr=False)


def claim_id(network: EvmNetwork, authorization: Authorization) -> str:
    return claim_id_of(network, authorization.payer, authorization.nonce)


def claim_id_of(network: EvmNetwork, payer: str, nonce: str) -> str:
    return f"{network.caip2}:{network.usdc.lower()}:{payer}:{nonce}"


def authorization_of(step: Step) -> Authorization:
    return Authorization.model_validate(step.transaction["authorization"])


def requirements(network: EvmNetwork, bill: Bill) -> dict[str, Any]:
    extra = {"name": network.usdc_name, "version": network.usdc_version}
    return bill.requirements(network.caip2, network.usdc, extra)


def request_for(network: EvmNetwork, bill: Bill, payload: Payload) -> dict[str, Any]:
    """What a facilitator is asked."""
    authorization = payload.authorization
    # The x402 package's facilitator refuses an address in lower case.
    addresses = {"from": checksummed(authorization.payer), "to": checksummed(authorization.payee)}
    signed = {"authorization": authorization.to_json() | addresses, "signature": payload.signature}
    return facilitator_request(requirements(network, bill), signed)
