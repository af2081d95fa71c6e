"""Which XRPL networks this deployment serves."""

import httpx

from mangrove.chains.rpc import RpcServers
from mangrove.chains.xrpl.client import XrplClient
from mangrove.core.errors import MangroveError
from mangrove.core.networks import default_network, require_home
from mangrove.core.settings import Settings


class XrplNetworks:
    def __init__(self, http: httpx.AsyncClient, settings: Settings) -> None:
        urls = {
            "testnet": settings.xrpl_testnet_url,
            "devnet": settings.xrpl_devnet_url,
            "mainnet": settings.xrpl_mainnet_url if settings.allow_mainnet else "",
        }
        self._clients = {
            name: XrplClient(
                name,
                RpcServers.at(http, url, settings.xrpl_timeout_seconds),
                standalone=settings.xrpl_standalone,
            )
            for name, url in urls.items()
            if url
        }
        self._home = settings.network
        self._default = default_network(settings.network)

    def serves(self, network: str) -> bool:
        return network in self._clients

    def get(self, network: str | None) -> XrplClient:
        """The named network. Mainnet is never the default."""
        name = network or self._default
        if name not in self._clients:
            raise MangroveError(
                "NETWORK_INVALID",
                f"The operator of this deployment has not enabled {name}.",
                f"Set network to one of: {', '.join(self._clients)}.",
            )
        return self._clients[name]

    def home(self, network: str | None) -> XrplClient:
        """The network that the marketplace settles on, provided that the call means that one."""
        require_home(self._home, network)
        return self.get(self._home)
