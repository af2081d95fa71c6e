"""What this machine knows without the server's word: tokens, routers, the time and the chains."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import httpx

from mangrove.chains.evm.client import EvmClient
from mangrove.chains.rpc import RpcServers
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.networks import cluster_for
from mangrove.chains.xrpl import faucet
from mangrove.chains.xrpl.client import XrplClient
from mangrove.connect.upstream import Endpoint, Json
from mangrove.core.clock import SECOND, Clock, to_instant
from mangrove.core.errors import UnavailableError
from mangrove.core.http import HttpError, fetch
from mangrove.core.money import Asset
from mangrove.core.settings import Network, Settings
from mangrove.dex.jupiter import tokens as solana_tokens
from mangrove.dex.uniswap.deployments import deployments
from mangrove.dex.xpmarket import tokens as xrpl_tokens

_TIMEOUT_SECONDS = 20
_TEST_XRP = 100


@dataclass(frozen=True, kw_only=True)
class Options:
    endpoint: Endpoint
    network: Network = "testnet"
    trust_sandbox: bool = False
    rpc_urls: dict[str, str | None] = field(default_factory=dict)
    """By chain."""


class LocalView:
    def __init__(
        self, http: httpx.AsyncClient, options: Options, clock: Clock, sandbox: Json | None
    ) -> None:
        self.network = options.network
        self.trusts_sandbox = bool(sandbox and options.trust_sandbox)
        self._http = http
        self._root = options.endpoint.root
        self._clock = clock
        self._sandbox = sandbox
        # Mangrove's own defaults, and nothing from the environment.
        changes = _sandbox_contracts(sandbox) if sandbox and self.trusts_sandbox else {}
        self.settings = Settings.model_construct(network=self.network, **changes)
        self.evm = {str(each.chain): each for each in deployments(self.settings)}
        self.cluster = cluster_for(self.network)
        self.assets: list[Asset] = [
            *xrpl_tokens.token_list(self.settings),
            *(asset for each in self.evm.values() for asset in each.listed),
            *solana_tokens.token_list(self.cluster, self.settings.jupiter_tokens),
        ]
        self._rpc_urls = options.rpc_urls

    @property
    def xrpl(self) -> XrplClient:
        own = getattr(self.settings, f"xrpl_{self.network}_url")
        url = self._rpc_urls.get("xrpl") or (self._sandbox["xrpl_url"] if self._sandbox else own)
        servers = RpcServers.at(self._http, url, _TIMEOUT_SECONDS)
        return XrplClient(self.network, servers, standalone=bool(self._sandbox))

    @property
    def solana(self) -> SolanaClient:
        name = "mainnet-beta" if self.network == "mainnet" else "devnet"
        public = None if self._sandbox else f"https://api.{name}.solana.com"
        if not (url := self.rpc_url("solana") or public):
            raise UnavailableError("NETWORK_ERROR", "This sandbox runs no Solana.")
        return SolanaClient(self.cluster, RpcServers.at(self._http, url, _TIMEOUT_SECONDS))

    def rpc_url(self, chain: str) -> str | None:
        return self._rpc_urls.get(chain) or (self._sandbox or {}).get(chain, {}).get("rpc_url")

    async def now(self) -> int:
        """A sandbox's clock can be moved on."""
        described = self._sandbox and await _describe(self._http, self._root)
        if described:
            return to_instant(datetime.fromisoformat(described["now"]))
        return self._clock.now()

    async def base_time(self) -> int:
        """A sandbox's Base keeps a time of its own, which is not the sandbox's clock."""
        if not (self._sandbox and (url := self.rpc_url("base"))):
            return self._clock.now()
        client = EvmClient(
            self.evm["base"].network, RpcServers.at(self._http, url, _TIMEOUT_SECONDS)
        )
        return (await client.head()).unix_seconds * SECOND

    async def ask_for_test_xrp(self, address: str) -> None:
        """Raises HttpError or UnavailableError."""
        if not self._sandbox:
            url = getattr(self.settings, f"xrpl_{self.network}_faucet_url")
            await faucet.fund(self._http, url, self.xrpl, address, _TIMEOUT_SECONDS)
            return
        url, body = f"{self._root}/sandbox/fund", {"address": address, "amount": _TEST_XRP}
        reply = await fetch(self._http, "POST", url, json=body, timeout_seconds=_TIMEOUT_SECONDS)
        if reply.status != httpx.codes.OK:
            raise HttpError(f"it answered HTTP {reply.status}")


async def discover(http: httpx.AsyncClient, options: Options, clock: Clock) -> LocalView:
    """Only a server on this machine, with test money, is ever taken for a sandbox."""
    may_be_sandbox = options.endpoint.is_loopback and options.network != "mainnet"
    sandbox = await _describe(http, options.endpoint.root) if may_be_sandbox else None
    return LocalView(http, options, clock, sandbox)


async def _describe(http: httpx.AsyncClient, root: str) -> Json | None:
    try:
        reply = await fetch(http, "GET", f"{root}/sandbox", timeout_seconds=_TIMEOUT_SECONDS)
    except HttpError as error:
        raise UnavailableError("NETWORK_ERROR", f"Mangrove did not answer: {error}.") from None
    with suppress(HttpError):
        if isinstance(described := reply.json(), dict) and "now" in described:
            return described
    return None


def _sandbox_contracts(sandbox: Json) -> Json:
    changes: Json = {}
    for chain in ("ethereum", "base"):
        if "uniswap" in (part := sandbox.get(chain, {})):
            changes[f"uniswap_{chain}_router"] = part["uniswap"]["router"]
            # USDC is listed already, and the first entry for an address wins.
            tokens = part["tokens"].items()
            changes[f"uniswap_{chain}_tokens"] = [f"{name}:{at}:18" for name, at in tokens]
    if mint := sandbox.get("solana", {}).get("jup"):
        changes["jupiter_tokens"] = [f"JUP:{mint}:6"]
    return changes
