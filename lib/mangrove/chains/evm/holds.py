"""Coinbase's AuthCaptureEscrow v1.0, which holds a payer's USDC until an operator moves it.

Hashing and encoding import the SDK, so run them through `off_loop`.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from mangrove.chains.evm.abi import encode_arguments, view
from mangrove.chains.evm.addresses import checksummed
from mangrove.chains.evm.authorizations import Authorization, hex_text, typed_data
from mangrove.chains.evm.client import At, EvmClient
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.signing import ChainTransaction
from mangrove.core.money import Units

# Each has one address on Base and on Base Sepolia.
ESCROW = "0xBdEA0D1bcC5966192B070Fdf62aB4EF5b4420cff"
COLLECTOR = "0x0E3dF9510de65469C4518D7843919c0b8C7A7757"
NOBODY = "0x" + "00" * 20

_KINDS = [*["address"] * 4, "uint120", *["uint48"] * 3, "uint16", "uint16", "address", "uint256"]
_INFO = f"({','.join(_KINDS)})"
AUTHORIZE = f"authorize({_INFO},uint256,address,bytes)"
CAPTURE = f"capture({_INFO},uint256,uint16,address)"
VOID = f"void({_INFO})"
RECLAIM = f"reclaim({_INFO})"
_STATE = view("paymentState", ["bytes32"], ["bool", "uint120", "uint120"])
_RECEIVE = "ReceiveWithAuthorization"
_DOMAIN = {
    "name": "string",
    "version": "string",
    "chainId": "uint256",
    "verifyingContract": "address",
}

_Address = Annotated[str, hex_text("20"), AfterValidator(checksummed)]
_Seconds = Annotated[int, Field(ge=0, lt=2**48)]
_Bps = Annotated[int, Field(ge=0, lt=2**16)]


class PaymentInfo(BaseModel):
    """Every term of a hold, in the contract's order. The payer's signature covers them all."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, frozen=True
    )

    operator: _Address
    payer: _Address
    receiver: _Address
    token: _Address
    max_amount: Annotated[Units, Field(gt=0, lt=2**120)]
    pre_approval_expiry: _Seconds
    authorization_expiry: _Seconds
    refund_expiry: _Seconds
    min_fee_bps: _Bps
    max_fee_bps: _Bps
    fee_receiver: _Address
    salt: Annotated[str, hex_text("32")]

    def values(self) -> tuple[Any, ...]:
        *others, salt = dict(self).values()
        return *others, int(salt, 16)

    def hash(self, chain_id: int) -> str:
        from eth_utils.crypto import keccak

        def hashed(kinds: list[str], *values: Any) -> bytes:
            return keccak(hexstr=encode_arguments(kinds, values))

        members = map(" ".join, zip(_KINDS, self.model_dump(), strict=True))
        shape = keccak(text=f"PaymentInfo({','.join(members)})")
        terms = hashed(["bytes32", *_KINDS], shape, *self.values())
        return f"0x{hashed(['uint256', 'address', 'bytes32'], chain_id, ESCROW, terms).hex()}"

    def authorization(self, chain_id: int) -> Authorization:
        """What USDC is told. The other terms reach it through the nonce."""
        return Authorization.model_validate(
            {
                "from": self.payer,
                "to": COLLECTOR,
                "value": self.max_amount,
                "validAfter": 0,
                "validBefore": self.pre_approval_expiry,
                "nonce": self.model_copy(update={"payer": NOBODY}).hash(chain_id),
            }
        )


def to_sign(info: PaymentInfo, network: EvmNetwork) -> ChainTransaction:
    """EIP-712 typed data as wallets take it, with the terms beside it for whoever checks them."""
    authorization = info.authorization(network.chain_id)
    typed = typed_data(authorization, network)
    (fields,) = typed["message_types"].values()
    domain = [{"name": name, "type": kind} for name, kind in _DOMAIN.items()]
    return {
        "types": {"EIP712Domain": domain, _RECEIVE: fields},
        "primaryType": _RECEIVE,
        "domain": typed["domain_data"],
        "message": authorization.to_json() | {"from": info.payer, "to": COLLECTOR},
        "paymentInfo": info.model_dump(),
    }


def terms_in(transaction: ChainTransaction) -> PaymentInfo:
    return PaymentInfo.model_validate(transaction["paymentInfo"])


def signing_hash(unsigned: ChainTransaction) -> bytes:
    from eth_account.messages import encode_typed_data
    from eth_utils.crypto import keccak

    _, domain, message = encode_typed_data(full_message=unsigned)
    return keccak(b"\x19\x01" + domain + message)


def authorized_topic() -> str:
    from eth_utils.crypto import keccak

    return f"0x{keccak(text=f'PaymentAuthorized(bytes32,{_INFO},uint256,address)').hex()}"


def terms_logged(data: str) -> PaymentInfo:
    """Of a PaymentAuthorized event."""
    from eth_abi.abi import decode

    *terms, salt = decode(_KINDS, bytes.fromhex(data[2:]), strict=False)
    values = *terms, f"0x{salt:064x}"
    return PaymentInfo.model_validate(dict(zip(PaymentInfo.model_fields, values, strict=True)))


@dataclass(frozen=True)
class Hold:
    """A payment's state in the contract. One that was voided and one reclaimed look the same."""

    is_collected: bool
    held_units: int
    captured_units: int


async def read_hold(client: EvmClient, payment_hash: str, at: At) -> Hold:
    return Hold(*await client.read(ESCROW, _STATE, bytes.fromhex(payment_hash[2:]), at=at))
