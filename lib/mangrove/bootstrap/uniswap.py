"""Builds the uniswap venue, and a driver for each of its chains."""

from mangrove.chains.evm.client import base_client, ethereum_client
from mangrove.dex.adapter import Adapter
from mangrove.dex.uniswap.adapter import UniswapAdapter
from mangrove.dex.uniswap.deployments import deployments
from mangrove.operations.evm.driver import EvmDriver
from mangrove.registry import Services


def build(services: Services) -> list[Adapter]:
    settings = services.settings
    adapters: list[Adapter] = []
    for each in deployments(settings):
        client = (base_client if each.chain == "base" else ethereum_client)(services.http, settings)
        adapter = UniswapAdapter(client, each, services.clock, settings)
        services.drivers[adapter.venue.driver] = EvmDriver(client)
        adapters.append(adapter)
    return adapters
