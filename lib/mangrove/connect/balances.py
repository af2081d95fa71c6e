"""What the wallets hold. A chain that does not answer is reported, and hides no other."""

import asyncio

import httpx

from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.networks import ETH_DECIMALS
from mangrove.chains.rpc import RpcServers
from mangrove.chains.signing import off_loop
from mangrove.chains.solana.networks import SOL_DECIMALS
from mangrove.chains.solana.transactions import token_account
from mangrove.connect.keys import Wallets
from mangrove.connect.local_view import LocalView
from mangrove.connect.upstream import Json, Upstream, raise_if_error
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import USDC_DECIMALS, format_units

_TIMEOUT_SECONDS = 10


async def balances(upstream: Upstream, wallets: Wallets, local: LocalView) -> list[Json]:
    async def line(chain: str, address: str) -> Json:
        try:
            if chain == "xrpl":
                held = await _on_xrpl(upstream, address, local)
            elif chain == "solana":
                held = await _on_solana(address, local)
            else:
                held = await _on_evm(upstream.http, chain, address, local)
        except MangroveError as error:
            return {"chain": chain, "address": address, "balances": None, "cause": error.message}
        return {"chain": chain, "address": address, "balances": held}

    return await asyncio.gather(
        line("xrpl", wallets["xrpl"].address),
        *(line(chain, wallets["evm"].address) for chain in local.evm),
        line("solana", wallets["solana"].address),
    )


async def _on_xrpl(upstream: Upstream, address: str, local: LocalView) -> dict[str, str]:
    reply = await upstream.call("wallet_balance", {"address": address, "network": local.network})
    if reply.get("code") == "ACCOUNT_NOT_FOUND":
        return {"XRP": "0"}
    tokens = {each["asset"]: str(each["balance"]) for each in raise_if_error(reply)["tokens"]}
    return {"XRP": str(reply["balance_xrp"]).removesuffix(".0"), **tokens}


async def _on_evm(http: httpx.AsyncClient, chain: str, address: str, local: LocalView) -> Json:
    if not (url := local.rpc_url(chain)):
        raise invalid(f"No --{chain}-rpc-url was given.", "Give one.")
    client = EvmClient(local.evm[chain].network, RpcServers.at(http, url, _TIMEOUT_SECONDS))
    return {
        "ETH": format_units(await client.balance_wei(address, "latest"), ETH_DECIMALS),
        "USDC": format_units(
            await client.token_balance(client.network.usdc, address), USDC_DECIMALS
        ),
    }


async def _on_solana(address: str, local: LocalView) -> dict[str, str]:
    client = local.solana
    account = (await client.accounts([address], 0))[address]
    units = await client.token_units(
        await off_loop(token_account, address, client.cluster.usdc_mint)
    )
    return {
        "SOL": format_units(account.lamports if account else 0, SOL_DECIMALS),
        "USDC": format_units(units or 0, USDC_DECIMALS),
    }
