"""Whose betting account a call is about, and whether betting is on."""

from dataclasses import dataclass

from pydantic import SecretStr

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError
from mangrove.core.settings import Settings
from mangrove.operations.models import Proof
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks


@dataclass(eq=False)
class Bettors:
    _links: WalletLinks
    _networks: XrplNetworks
    _chain: str
    _settings: Settings

    @property
    def network(self) -> str:
        return self._settings.network

    async def prove(self, call: Call, address: str | None, seed: SecretStr | None = None) -> Proof:
        return await self._links.choose(call, self._chain, address, seed)

    def require_network(self, network: str | None) -> None:
        self._networks.home(network)

    def require_betting_on(self) -> None:
        """Only deposits and bets ask this: claims and withdrawals always work."""
        if not self._settings.betting_is_on:
            raise MangroveError(
                "SERVICE_PAUSED",
                "The operator has switched betting off.",
                "You can still call prediction_claim_winnings and account_withdraw.",
            )
