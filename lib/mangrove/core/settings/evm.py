"""Settings: Ethereum and Base."""

from typing import Annotated

from pydantic import Field, StringConstraints

from mangrove.core.settings.base import Group

EvmAddress = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern="^(0x[0-9a-fA-F]{40})?$")
]


class EvmSettings(Group):
    """Ethereum and Base"""

    treasury_ethereum_address: EvmAddress = ""
    """The address on Ethereum that receives fees."""
    ethereum_rpc_url: str = ""
    """JSON-RPC servers of Sepolia, or of Ethereum on mainnet. Commas separate them, and they are
    tried in order. Empty switches Ethereum off."""
    ethereum_depth_seconds: int = Field(36, ge=0)
    """How far the chain must have gone on past a block before a swap in it has an outcome."""
    ethereum_max_fee_wei: int = Field(20_000_000_000_000_000, gt=0)
    """The most that one transaction on Ethereum may spend on gas."""
    treasury_base_address: str = ""
    """The address on Base that receives fees."""
    base_rpc_url: str = ""
    """The same for Base Sepolia, or for Base on mainnet."""
    base_depth_seconds: int = Field(6, ge=0)
    """How far the chain must have gone on past a block before a payment or swap in it counts."""
    base_facilitator_url: str = ""
    """An x402 facilitator that verifies and sends payments. Empty uses the operator's own key."""
    base_facilitator_timeout_seconds: float = Field(90, gt=0)
    """The time limit of one request to that facilitator, which may wait for a block."""
    base_max_fee_wei: int = Field(500_000_000_000_000, gt=0)
    """The most that one transaction on Base may spend on gas."""
    operator_daily_gas_budget_wei: int = Field(10_000_000_000_000_000, ge=0)
    """The gas of escrows in USDC that paid no seller, in a UTC day, before new ones pause."""
    evm_timeout_seconds: float = Field(5, gt=0)
    """The time limit of one request to a JSON-RPC server."""
