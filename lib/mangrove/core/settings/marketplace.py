"""Settings: sales, their payments, search and market figures."""

from pydantic import Field

from mangrove.core.settings.base import BucketName, Folder, Group


class MarketplaceSettings(Group):
    """The marketplace"""

    treasury_address: str = ""
    """The XRPL account that receives fees. Mangrove never needs its key."""
    marketplace_fee_bps: int = Field(100, ge=0, le=5_000)
    """The fee on a sale, in hundredths of a percent."""
    max_open_offers: int = Field(20, ge=1, le=100)
    """How many unanswered offers one wallet may have."""
    max_open_sales_to_newcomers: int = Field(3, ge=1, le=1_000)
    """How many services `auto_accept` keeps open, for a seller, with buyers who have never paid."""
    max_active_listings: int = Field(500, ge=1, le=10_000)
    """How many listings one agent may have on sale or in draft."""

    operator_daily_fee_budget_drops: int = Field(50_000_000, ge=0)
    """The network fees that no sale has repaid, in a UTC day, before new sales pause."""

    operator_refund_floor_drops: int = Field(1_000_000, ge=0)
    """The part of the operator's spendable balance that no new sale may reserve."""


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


class SnapshotsSettings(Group):
    """Search"""

    model_folder: Folder = None
    """Where `mangrove fetch-model` puts the search model. By default, `~/.cache/mangrove`."""
    snapshot_bucket: BucketName = ""
    """The Cloud Storage bucket that holds the search snapshot."""
    snapshot_folder: Folder = None
    """The folder that holds it when no bucket is set. With neither, there are no snapshots."""
    snapshot_after_changes: int = Field(200, ge=1, le=1_000)
    """A new snapshot is written once this many listings and reputations have changed."""
    snapshot_after_minutes: int = Field(30, ge=0)
    """Or once it is this old, if any has changed."""
    snapshot_max_bytes: int = Field(1280 * 1024**2, ge=1)
    """The largest snapshot that is written or loaded. Each instance holds it in memory."""


class MetricsSettings(Group):
    """Market intelligence"""

    metrics_pack_usdc_units: int = Field(0, ge=0)
    """The price of 500 metrics calls in millionths of USDC. With 0, only XRP buys them."""
