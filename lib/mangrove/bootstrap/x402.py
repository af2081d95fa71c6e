"""Builds x402, with a rail for each chain that is configured."""

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.service import Operations
from mangrove.operations.xrpl import driver as xrpl
from mangrove.registry import Services
from mangrove.secrets.sealing import Sealer
from mangrove.wallet.links import WalletLinks
from mangrove.x402.evm import rail as evm
from mangrove.x402.port import Rail, driver_name
from mangrove.x402.service import Payments
from mangrove.x402.solana import rail as solana
from mangrove.x402.xrpl.rail import XrplRail


def build(services: Services) -> None:
    get, settings = services.get, services.settings
    rails: list[Rail] = [XrplRail(get(XrplNetworks), services.drivers[xrpl.CHAIN], settings)]
    http, secrets, sealer = services.http, services.secrets, get(Sealer)
    if settings.base_rpc_url:
        rails.append(evm.open_rail(http, secrets, sealer, get(BaseOperator), settings))
    if on_solana := solana.open_rail(http, secrets, get(OwnKeys), sealer, settings):
        rails.append(on_solana)
    services.drivers |= {driver_name(rail.chain): rail.driver for rail in rails}
    services.add(
        Payments(services.db, get(XrplNetworks), get(WalletLinks), get(Operations), rails, settings)
    )
