"""What the wallet tools take."""

from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from mangrove.chains.xrpl.addresses import read_x_address
from mangrove.core.money import Chain
from mangrove.toolkit.amounts import AmountText, with_all_as_flag
from mangrove.toolkit.arguments import Arguments, FailsAs
from mangrove.toolkit.fields import (
    Drops,
    NetworkName,
    Seed,
    Whole,
    XrplAddress,
    any_spelling,
    one_of,
)
from mangrove.wallet.xrp_payments import with_classic_destination

_ChainName = Annotated[Chain, one_of("xrpl", "base", "ethereum", "solana"), any_spelling(Chain)]
_Address = Annotated[str, Field(max_length=100)]
_Encoded = Annotated[str, Field(max_length=8_000)]


def _account_of(address: object) -> object:
    packed = read_x_address(address) if isinstance(address, str) else None
    return packed.classic if packed else address


class CreateArguments(Arguments):
    chain: _ChainName = "xrpl"
    """One key serves both base and ethereum."""
    network: NetworkName | None = None
    """Default: testnet."""


class BalanceArguments(Arguments):
    address: Annotated[_Address, BeforeValidator(_account_of)]
    """On XRPL, Base, Ethereum or Solana."""
    chain: _ChainName | None = None
    """Default: each that the address could be on."""
    network: NetworkName | None = None
    """Default: testnet."""


class TransactionsArguments(Arguments):
    address: Annotated[XrplAddress, BeforeValidator(_account_of)]
    """An XRPL address."""
    network: NetworkName | None = None
    """Default: testnet."""
    limit: Annotated[Whole, Field(ge=1, le=100)] = 20
    """How many to return."""
    tx_type: Annotated[str, Field(max_length=50)] | None = None
    """Such as Payment or EscrowCreate. Looks through the latest 1,000 transactions."""


class SendArguments(Arguments):
    sender_address: _Address
    """Your wallet."""
    sender_seed: Seed | None = None
    """Not kept. Leave it out to sign for yourself."""
    destination: Annotated[_Address, FailsAs("INVALID_DESTINATION")]
    """The recipient's wallet, on the same chain."""
    chain: _ChainName | None = None
    """Needed for base and ethereum."""
    asset: Annotated[str, Field(max_length=100)] | None = None
    """A listed token, such as USDC. Default: the chain's coin."""
    amount: AmountText | None = None
    """In whole units of the asset."""
    amount_xrp: Drops | None = None
    """In place of amount, for XRP."""
    send_all: bool = False
    """In place of amount: all that can go, less fees."""
    network: NetworkName | None = None
    """Default: testnet."""
    destination_tag: Annotated[Whole, Field(ge=0, le=2**32 - 1)] | None = None
    """On XRPL, if needed."""

    @model_validator(mode="before")
    @classmethod
    def _unpacked(cls, given: dict[str, Any]) -> dict[str, Any]:
        return with_all_as_flag(with_classic_destination(given), "send_all")

    @model_validator(mode="after")
    def _has_one_amount(self) -> Self:
        if sum(map(bool, (self.amount, self.amount_xrp, self.send_all))) != 1:
            raise ValueError("exactly one of amount, amount_xrp and send_all is needed")
        if self.amount and Decimal(self.amount) <= 0:
            raise ValueError("amount must be more than 0")
        return self


class LinkArguments(Arguments):
    address: _Address
    """On XRPL, Ethereum, Base or Solana, or an Internet Computer principal."""
    wallet_seed: Seed | None = None
    """Not kept. For EVM or a principal, the private key in hex."""
    signature: _Encoded | None = None
    """In hex (Solana: or base58), over the challenge that a call with only `address` returns."""
    public_key: _Encoded | None = None
    """In hex. Only XRPL and principals need it."""
    challenge: Annotated[str, Field(max_length=1_000)] | None = None
    """Optional: the signature is checked against your open challenge."""
    revoke_others: bool = False
    """Cut every other agent off from this wallet."""
    network: NetworkName | None = None
    """Default: testnet."""
