"""What an EVM server answers, and why it may not."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from mangrove.chains.evm.networks import EvmNetwork
from mangrove.core.errors import UnavailableError

Hex = Annotated[
    str,
    StringConstraints(pattern=r"^0x[0-9a-fA-F]*$", to_lower=True),
    BeforeValidator(lambda value: f"0x{bytes(value).hex()}" if isinstance(value, bytes) else value),
]
Quantity = Annotated[int, BeforeValidator(lambda value: number(value))]
_MAX_REASON_LENGTH = 200


class Block(BaseModel):
    number: Quantity
    hash: Hex
    unix_seconds: Quantity = Field(alias="timestamp")
    base_fee_wei: Quantity = Field(alias="baseFeePerGas")
    tx_hashes: list[Hex] = Field(alias="transactions")


class Log(BaseModel):
    address: Hex
    topics: list[Hex]
    data: Hex
    index: Quantity = Field(alias="logIndex")
    tx_hash: Hex = Field(alias="transactionHash")


class Receipt(BaseModel):
    tx_hash: Hex = Field(alias="transactionHash")
    block_number: Quantity = Field(alias="blockNumber")
    block_hash: Hex | None = Field(alias="blockHash")
    """Base gives a receipt before its block is whole, with no real hash."""
    status: Quantity
    logs: list[Log]
    gas_used: Quantity = Field(0, alias="gasUsed")
    gas_price_wei: Quantity = Field(0, alias="effectiveGasPrice")
    l1_fee_wei: Quantity = Field(0, alias="l1Fee")

    @property
    def fee_wei(self) -> int:
        return self.gas_used * self.gas_price_wei + self.l1_fee_wei


class SentTransaction(BaseModel):
    tx_hash: Hex = Field(alias="hash")
    sender: Hex = Field(alias="from")
    nonce: Quantity | None = None
    to: Hex | None = None
    data: Hex = Field(alias="input")
    value_wei: Quantity = Field(0, alias="value")


class FullBlock(BaseModel):
    transactions: list[SentTransaction]


class SimulatedCall(BaseModel):
    status: Quantity
    returned: Hex = Field(alias="returnData")


class SimulatedBlock(BaseModel):
    calls: list[SimulatedCall]


def number(value: int | str) -> int:
    """A field of an unsigned transaction, where a large number is hex text."""
    return int(value, 16) if isinstance(value, str) else value


def word(value: str) -> str:
    """An address or a hash as the 32 bytes of a topic."""
    return "0x" + value.lower().removeprefix("0x").rjust(64, "0")


class RefusedError(UnavailableError):
    """The server answered with an error. `reason` is its own text, and not for agents."""

    def __init__(self, network: EvmNetwork, reason: str) -> None:
        super().__init__("NETWORK_ERROR", f"{network.name}'s server refused a request.")
        self.reason = reason[:_MAX_REASON_LENGTH]


class RevertedError(RefusedError):
    """The contract itself refused, or there is no such contract."""


def unusable(network: EvmNetwork, cause: str, retry_after: int = 5) -> UnavailableError:
    message = f"{network.name}'s server gave no usable answer: {cause}."
    return UnavailableError("NETWORK_ERROR", message, retry_after)
