"""EIP-3009: a signed permission for anyone to make one USDC transfer."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from mangrove.chains.evm.abi import encode_call, view
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.signing import off_loop
from mangrove.core.money import Units

_TERMS = "address,address,uint256,uint256,uint256,bytes32"
RELAY_KEY_SIGNED = f"transferWithAuthorization({_TERMS},uint8,bytes32,bytes32)"
RELAY_CONTRACT_SIGNED = f"transferWithAuthorization({_TERMS},bytes)"

_STATE = view("authorizationState", ["address", "bytes32"], ["bool"])
_KEY_SIGNATURE_BYTES = 65
_FIRST_RECOVERY_ID = 27
_ERC_6492_SUFFIX = "6492" * 16
_FIELD_NAMES = ("from", "to", "value", "validAfter", "validBefore", "nonce")


def hex_text(size_bytes: str) -> StringConstraints:
    pattern = f"^0[xX]([0-9a-fA-F]{{2}}){{{size_bytes}}}$"
    return StringConstraints(strip_whitespace=True, to_lower=True, pattern=pattern)


_Uint256 = Annotated[Units, Field(ge=0, lt=2**256)]


class Authorization(BaseModel, frozen=True):
    """In x402's JSON, with one spelling of each value."""

    payer: Annotated[str, hex_text("20")] = Field(alias="from")
    payee: Annotated[str, hex_text("20")] = Field(alias="to")
    units: _Uint256 = Field(alias="value")
    valid_after: _Uint256 = Field(alias="validAfter")
    valid_before: _Uint256 = Field(alias="validBefore")
    """Unix seconds. No block with this time or a later one can hold the transfer."""
    nonce: Annotated[str, hex_text("32")]

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def terms(self) -> tuple[str, str, int, int, int, bytes]:
        nonce = bytes.fromhex(self.nonce[2:])
        return self.payer, self.payee, self.units, self.valid_after, self.valid_before, nonce


def typed_data(authorization: Authorization, network: EvmNetwork) -> dict[str, Any]:
    """What the payer signs, by EIP-712."""
    fields = zip(_FIELD_NAMES, _TERMS.split(","), strict=True)
    return {
        "domain_data": {
            "name": network.usdc_name,
            "version": network.usdc_version,
            "chainId": network.chain_id,
            "verifyingContract": network.usdc,
        },
        "message_types": {
            "TransferWithAuthorization": [{"name": name, "type": kind} for name, kind in fields]
        },
        "message_data": dict(zip(_FIELD_NAMES, authorization.terms(), strict=True)),
    }


def is_wrapped(signature: str) -> bool:
    return signature.endswith(_ERC_6492_SUFFIX)


def unwrapped(signature: str) -> str | None:
    """The signature inside an ERC-6492 wrapper, if it is in one. For `off_loop`.

    The rest of a wrapper is a call of the signer's choosing, which is never made or passed on.
    """
    from eth_abi.abi import decode
    from eth_abi.exceptions import DecodingError

    if not is_wrapped(signature):
        return None
    try:
        inner = decode(["address", "bytes", "bytes"], bytes.fromhex(signature[2:])[:-32])[2]
    except (DecodingError, OverflowError):
        return "0x"
    return "0x" if is_wrapped(inner.hex()) else f"0x{inner.hex()}"


async def relay_call(authorization: Authorization, signature: str) -> str:
    """The call that makes the transfer, in the form that x402's verification simulates."""
    raw = bytes.fromhex(signature[2:])
    if len(raw) != _KEY_SIGNATURE_BYTES:
        return await off_loop(encode_call, RELAY_CONTRACT_SIGNED, *authorization.terms(), raw)
    recovery_id = raw[64] + _FIRST_RECOVERY_ID if raw[64] in (0, 1) else raw[64]
    parts = recovery_id, raw[:32], raw[32:64]
    return await off_loop(encode_call, RELAY_KEY_SIGNED, *authorization.terms(), *parts)


async def is_spent(client: EvmClient, authorization: Authorization, block_number: int) -> bool:
    """Whether its nonce is gone: on this transfer, on another, or by cancellation."""
    payer, *_, nonce = authorization.terms()
    (is_gone,) = await client.read(client.network.usdc, _STATE, payer, nonce, at=block_number)
    return bool(is_gone)
