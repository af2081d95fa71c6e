"""Settings: Solana."""

from pydantic import Field

from mangrove.core.settings.base import Group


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
