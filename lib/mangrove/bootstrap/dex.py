"""Builds the aggregator over its venues."""

from mangrove.bootstrap import jupiter, uniswap, xpmarket
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.dex.router import Router
from mangrove.dex.swaps import Swaps
from mangrove.dex.tools import Dex
from mangrove.dex.venues import Venues
from mangrove.fees.debts import Debts
from mangrove.operations.service import Operations
from mangrove.registry import Services
from mangrove.wallet.links import WalletLinks


def build(services: Services) -> None:
    get, db, settings = services.get, services.db, services.settings
    adapters = [each for venue in (xpmarket, uniswap, jupiter) for each in venue.build(services)]
    venues = Venues(adapters, settings.dex_timeout_seconds)

    swaps = Swaps(db, venues, get(WalletLinks), get(Operations), get(Debts))
    services.add(
        Dex(get(XrplNetworks), venues, Router(db, venues, get(WalletLinks), settings), swaps)
    )
