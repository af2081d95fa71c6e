"""Settings: each chain's servers and fees."""

from typing import Annotated

from pydantic import Field, StringConstraints

from mangrove.core.settings.base import Group, Network

EvmAddress = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern="^(0x[0-9a-fA-F]{40})?$")
]


class XrplSettings(Group):
    """The XRP Ledger"""

    network: Network = "testnet"
    """The network that this deployment's marketplace settles on."""
    allow_mainnet: bool = False
    """Whether real money may move. Each call must also say `network: "mainnet"`."""
    xrpl_testnet_url: str = "https://s.altnet.rippletest.net:51234/"
    """The testnet JSON-RPC servers, tried in order. Commas separate them. Empty switches the
    network off."""
    xrpl_devnet_url: str = "https://s.devnet.rippletest.net:51234/"
    """The same for devnet."""
    xrpl_mainnet_url: str = "https://xrplcluster.com/"
    """The same for mainnet."""
    xrpl_standalone: bool = False
    """Whether a standalone rippled, which names no network, may play testnet.
    `mangrove dev --xrpl-url` sets it, and production refuses it."""
    xrpl_testnet_faucet_url: str = "https://faucet.altnet.rippletest.net/accounts"
    """The testnet faucet."""
    xrpl_devnet_faucet_url: str = "https://faucet.devnet.rippletest.net/accounts"
    """The devnet faucet."""
    xrpl_timeout_seconds: float = Field(5, gt=0)
    """The time limit of one request to a ledger server."""
    xrpl_max_fee_drops: int = Field(2_000, ge=10)
    """The highest network fee of a plain transaction that Mangrove builds or signs."""
    xrpl_tickets: int = Field(200, ge=0, le=250)
    """How many tickets the operator's account and custody each keep, if they can spare the
    reserve. Each lets one more transaction go side by side."""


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


class SolanaSettings(Group):
    """Solana"""

    solana_rpc_url: str = ""
    """JSON-RPC servers that keep transaction history: mainnet's if `network` is mainnet, and
    otherwise devnet's. Commas separate them, and they are tried in order. Empty switches Solana
    off."""
    solana_timeout_seconds: float = Field(5, gt=0)
    """The time limit of one request to a server."""
    solana_fee_payer_address: str = ""
    """The address of the operator's Solana key, which pays the network fee of x402 payments."""
    solana_max_fee_lamports: int = Field(50_000, ge=10_001)
    """The highest network fee of an x402 payment."""
    solana_facilitator_url: str = ""
    """A remote x402 facilitator, to pay the fee and send payments in place of the operator."""
    solana_facilitator_timeout_seconds: float = Field(90, gt=0)
    """The time limit of one request to that facilitator."""
    treasury_solana_address: str = ""
    """The wallet on Solana that receives fees."""
