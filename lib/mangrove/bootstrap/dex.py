"""Builds the aggregator, its venues, and the drivers of their chains."""

from mangrove.chains.evm.client import base_client, ethereum_client
from mangrove.chains.solana.addresses import is_address
from mangrove.chains.solana.client import solana_client
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.settings import Settings
from mangrove.dex.adapter import Adapter
from mangrove.dex.jupiter.adapter import Jupiter
from mangrove.dex.jupiter.api import MAINNET_URL, JupiterApi
from mangrove.dex.router import Router
from mangrove.dex.swaps import SWAP, Swaps
from mangrove.dex.tools import Dex
from mangrove.dex.uniswap.adapter import UniswapAdapter
from mangrove.dex.uniswap.deployments import deployments
from mangrove.dex.venues import Venues
from mangrove.dex.xpmarket.adapter import Xpmarket
from mangrove.fees.debts import Debts
from mangrove.operations.evm.driver import EvmDriver
from mangrove.operations.service import Operations
from mangrove.operations.solana.driver import CHAIN, SolanaWalletDriver
from mangrove.registry import Services
from mangrove.wallet.links import WalletLinks


def build(services: Services) -> None:
    get, db, settings = services.get, services.db, services.settings
    xpmarket = Xpmarket(get(XrplNetworks), services.clock, settings)
    adapters: list[Adapter] = [xpmarket, *_uniswap(services), _jupiter(services)]
    venues = Venues(adapters, settings.dex_timeout_seconds)

    swaps = Swaps(db, venues, get(WalletLinks), get(Operations), get(Debts))
    get(Operations).register(SWAP, swaps)
    services.add(
        Dex(get(XrplNetworks), venues, Router(db, venues, get(WalletLinks), settings), swaps)
    )


def _uniswap(services: Services) -> list[Adapter]:
    settings = services.settings
    adapters: list[Adapter] = []
    for each in deployments(settings):
        client = (base_client if each.chain == "base" else ethereum_client)(services.http, settings)
        adapter = UniswapAdapter(client, each, services.clock, settings)
        services.drivers[adapter.venue.driver] = EvmDriver(client)
        adapters.append(adapter)
    return adapters


def _jupiter(services: Services) -> Adapter:
    http, settings = services.http, services.settings
    client = solana_client(http, settings)
    services.drivers[CHAIN] = SolanaWalletDriver(client)
    url = settings.jupiter_url or MAINNET_URL
    api = JupiterApi(http, url, services.secrets, services.clock, settings)
    return Jupiter(api, client, settings, _why_jupiter_is_off(settings))


def _why_jupiter_is_off(settings: Settings) -> str | None:
    if settings.jupiter_url == "":
        return "The operator has switched Jupiter off."
    if settings.jupiter_url is None and settings.network != "mainnet":
        return "Jupiter trades only on mainnet, and this deployment is on a test network."
    if not settings.solana_rpc_url:
        return "The operator has not set MANGROVE_SOLANA_RPC_URL."
    if not is_address(settings.treasury_solana_address):
        return "The operator has not set MANGROVE_TREASURY_SOLANA_ADDRESS to a Solana address."
    return None
