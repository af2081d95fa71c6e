"""Builds the wallet tools, with a purse for each chain that is configured."""

from mangrove.agents.revocations import Revocations
from mangrove.chains.evm.client import base_client, ethereum_client
from mangrove.chains.solana.client import solana_client
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.dex.jupiter import tokens as solana_tokens
from mangrove.dex.uniswap.deployments import deployments
from mangrove.dex.xpmarket import tokens as xrpl_tokens
from mangrove.operations.service import Operations
from mangrove.registry import Services
from mangrove.wallet.linking import Linking
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.purses.choosing import Purses
from mangrove.wallet.purses.evm import EvmPurse
from mangrove.wallet.purses.port import Purse
from mangrove.wallet.purses.solana import SolanaPurse
from mangrove.wallet.purses.xrpl import XrplPurse
from mangrove.wallet.sending import Sending
from mangrove.wallet.service import Wallets


def build(services: Services) -> None:
    get, db, settings, http = services.get, services.db, services.settings, services.http
    networks, links = get(XrplNetworks), get(WalletLinks)
    on_xrpl = XrplPurse(networks, xrpl_tokens.token_list(settings), settings.xrpl_max_fee_drops)
    chains: list[Purse] = [on_xrpl]
    for each in deployments(settings):
        if each.rpc_url:
            client = (base_client if each.chain == "base" else ethereum_client)(http, settings)
            chains.append(EvmPurse(client, each.listed, each.max_fee_wei))
    if settings.solana_rpc_url:
        solana = solana_client(http, settings)
        listed = solana_tokens.token_list(solana.cluster, settings.jupiter_tokens)
        chains.append(SolanaPurse(solana, listed))
    purses = services.add(Purses(links.chains, chains))
    linking = Linking(db, links, get(Revocations), settings.public_url)
    funds_note = None if settings.network == "mainnet" else settings.test_funds_note
    services.add(Wallets(networks, links, linking, purses, http, settings))
    services.add(Sending(db, networks, links, purses, get(Operations), funds_note))
