"""Settings: x402 payments."""

from pydantic import Field

from mangrove.core.settings.base import Group


class PaymentsSettings(Group):
    """x402 payments"""

    x402_timeout_seconds: int = Field(120, ge=10, le=600)
    """How long a payment may take to land, and so the longest that it holds an item."""
    facilitator_api_key_secret: str = ""
    """The name of the secret that holds a Coinbase API key's JSON file, for Coinbase's
    facilitator on Base or Solana. Empty sends no credentials."""
    max_fee_debt_drops: int = Field(10_000_000, ge=0)
    """A seller that owes more XRP in fees than this has its instant sales paused."""
    max_fee_debt_usdc_units: int = Field(10_000_000, ge=0)
    """The same for USDC, in millionths."""

    min_price_usdc_units: int = Field(250_000, ge=1)
    """The least price in USDC, in millionths. The fee on it should cover one payment's gas."""

    unpaid_relays_per_day: int = Field(1_000, ge=0)
    """On each of Base and Solana, the payments a day whose gas no paid fee has covered yet."""

    test_funds_note: str = (
        "Test money is free: USDC at https://faucet.circle.com, ETH at "
        "https://portal.cdp.coinbase.com/products/faucet, SOL at https://faucet.solana.com, "
        "and XRP with each wallet_create."
    )
    """What replies say on a test network about getting funds."""
