"""Builds statements."""

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.dex.xpmarket.tokens import token_list
from mangrove.predictions.funds.service import Funds
from mangrove.registry import Services
from mangrove.statements.ledger import LedgerLines
from mangrove.statements.service import Statements
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.purses.choosing import Purses


def build(services: Services) -> None:
    get, db, settings = services.get, services.db, services.settings
    ledger = LedgerLines(db, get(XrplNetworks), settings.network, token_list(settings))
    services.add(Statements(db, get(WalletLinks), ledger, get(Funds).currency, get(Purses)))
