"""Ethereum and Base in the sandbox: real anvil, playing Sepolia and Base Sepolia."""

import asyncio
import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

from mangrove.chains.evm.holds import ESCROW
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.networks import BASE_SEPOLIA, ETH_DECIMALS, SEPOLIA
from mangrove.chains.signing import off_loop
from mangrove.core.settings import Settings
from mangrove.sandbox.evm import escrow, uniswap, usdc
from mangrove.sandbox.evm.chain import LocalChain, start_chain
from mangrove.sandbox.evm.taps import taps
from mangrove.sandbox.evm.toolchain import MissingToolError, find_anvil
from mangrove.sandbox.parts import Part, Site
from mangrove.secrets.port import OPERATOR_EVM_KEY

log = logging.getLogger(__name__)

RELAYER_WEI = 100 * 10**18

_NETWORKS = {"ethereum": SEPOLIA, "base": BASE_SEPOLIA}
_CONTRACTS = {"factory": uniswap.FACTORY, "quoter": uniswap.QUOTER, "router": uniswap.ROUTER}


@dataclass(frozen=True)
class LocalChains:
    ethereum: LocalChain
    base: LocalChain


async def start(site: Site) -> Part:
    try:
        program = find_anvil()
        usdc_code = await asyncio.to_thread(usdc.read_code)
        uniswap_code = await asyncio.to_thread(uniswap.read_code)
        escrow_code = await asyncio.to_thread(escrow.read_code)
    except MissingToolError as error:
        log.warning("Ethereum and Base are switched off: %s", error)
        return Part(
            settings={f"{name}_rpc_url": "" for name in _NETWORKS},
            description={
                name: {"status": "maintenance", "reason": str(error)} for name in _NETWORKS
            },
        )

    async def furnish(chain: LocalChain) -> None:
        async with chain.changing():
            await usdc.ensure_usdc(chain, usdc_code)
            await uniswap.ensure_uniswap(chain, uniswap_code)
            if chain.network == BASE_SEPOLIA:
                await escrow.ensure_escrow(chain, escrow_code)
                await escrow.follow_clock(chain, site.clock)
            await chain.anvil("anvil_setBalance", relayer.address, hex(RELAYER_WEI))

    relayer_seed = f"0x{site.entropy('evm').hex()}"
    relayer = await off_loop(EvmKey, relayer_seed, BASE_SEPOLIA)
    treasury = await off_loop(EvmKey, site.entropy("evm-treasury").hex(), BASE_SEPOLIA)
    chains = {name: await start_chain(site, program, each) for name, each in _NETWORKS.items()}
    await asyncio.gather(*map(furnish, chains.values()))

    settings: dict[str, Any] = {"base_facilitator_url": ""}
    for name, chain in chains.items():
        settings |= _settings(name, chain, treasury.address)
        # A local chain undoes no block, so there is nothing to wait for unless somebody asks.
        asked = {*site.options.settings, *Settings().model_fields_set}
        if f"{name}_depth_seconds" not in asked and f"{name}_rpc_url" not in site.options.settings:
            settings[f"{name}_depth_seconds"] = 0
    description = {name: _description(chain, treasury.address) for name, chain in chains.items()}
    description["base"] |= {"relayer_address": relayer.address, "escrow_address": ESCROW}
    return Part(
        settings=settings,
        worker_secrets={OPERATOR_EVM_KEY: relayer_seed},
        taps=[tap for name, chain in chains.items() for tap in taps(name, chain)],
        followers=[partial(escrow.follow_clock, chains["base"], site.clock)],
        description=description,
        handle=LocalChains(**chains),
    )


def _settings(name: str, chain: LocalChain, treasury: str) -> dict[str, Any]:
    return {
        f"{name}_rpc_url": chain.url,
        f"treasury_{name}_address": treasury,
        f"uniswap_{name}_tokens": [f"{uniswap.TEST_SYMBOL}:{uniswap.TEST_TOKEN}:{ETH_DECIMALS}"],
        **{f"uniswap_{name}_{role}": address for role, address in _CONTRACTS.items()},
    }


def _description(chain: LocalChain, treasury: str) -> dict[str, Any]:
    network = chain.network
    return {
        "status": "active",
        "rpc_url": chain.url,
        "chain_id": network.chain_id,
        "tokens": {
            "USDC": network.usdc,
            "WETH": network.weth,
            uniswap.TEST_SYMBOL: uniswap.TEST_TOKEN,
        },
        "uniswap": {**_CONTRACTS, "position_manager": uniswap.POSITIONS},
        "treasury_address": treasury,
    }
