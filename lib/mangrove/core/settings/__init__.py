"""Every setting, read from `MANGROVE_*` environment variables."""

from mangrove.core.settings.base import Network
from mangrove.core.settings.betting import (
    BettingSettings,
    FootballSettings,
    IcrcSettings,
    MarketsSettings,
)
from mangrove.core.settings.chains import EvmSettings, SolanaSettings, XrplSettings
from mangrove.core.settings.cloud import CloudSettings
from mangrove.core.settings.dex import (
    DexSettings,
    JupiterSettings,
    UniswapSettings,
    XpmarketSettings,
)
from mangrove.core.settings.endpoint import EndpointSettings
from mangrove.core.settings.goods import CopiesSettings, GatewaysSettings, UploadsSettings
from mangrove.core.settings.integrations import AgentverseSettings, AkashSettings, BittensorSettings
from mangrove.core.settings.marketplace import (
    MarketplaceSettings,
    MetricsSettings,
    PaymentsSettings,
    SnapshotsSettings,
)

__all__ = ["Network", "Settings"]


class Settings(
    CloudSettings,
    EndpointSettings,
    XrplSettings,
    MarketplaceSettings,
    PaymentsSettings,
    EvmSettings,
    SolanaSettings,
    GatewaysSettings,
    CopiesSettings,
    UploadsSettings,
    BettingSettings,
    MarketsSettings,
    FootballSettings,
    IcrcSettings,
    DexSettings,
    XpmarketSettings,
    UniswapSettings,
    JupiterSettings,
    MetricsSettings,
    SnapshotsSettings,
    AkashSettings,
    BittensorSettings,
    AgentverseSettings,
):
    def __repr_args__(self) -> list[tuple[str, object]]:
        """A URL may hold a key, and a service's repr shows its settings."""
        return [("network", self.network)]

    @property
    def betting_is_on(self) -> bool:
        return self.network != "mainnet" if self.betting is None else self.betting

    def takes_seeds_on(self, network: str) -> bool:
        return network != "mainnet" if self.refuse_seeds is None else not self.refuse_seeds
