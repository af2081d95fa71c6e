import pytest

from mangrove.chains.rpc import RpcServers
from mangrove.chains.solana import client as module
from mangrove.chains.solana.client import SolanaClient, SolanaUnavailableError
from mangrove.chains.solana.networks import DEVNET, MAINNET
from mangrove.core.http import new_http_client
from tests.support.solana import Solana, usdc_account


@pytest.fixture
async def solana(module_sandbox):
    return Solana(await module_sandbox(chains=["solana"]))


async def test_a_server_on_another_cluster_or_behind_the_chain_is_not_believed(solana):
    async with new_http_client() as http:
        with pytest.raises(SolanaUnavailableError, match="another network"):
            await SolanaClient(MAINNET, RpcServers.at(http, solana.url, 30)).latest_blockhash()
        client = SolanaClient(DEVNET, RpcServers.at(http, solana.url, 30))
        assert await client.status("1" * 64, solana.chain.slot) is None
        with pytest.raises(SolanaUnavailableError, match="behind"):
            await client.status("1" * 64, solana.chain.slot + 10_000)


async def test_history_is_read_across_pages_back_to_a_slot(solana, monkeypatch):
    monkeypatch.setattr(module, "_HISTORY_PAGE_SIZE", 2)
    key = await solana.wallet(USDC=1)
    for _ in range(6):
        await solana.spend_elsewhere(key, 1)
        solana.chain.advance(1)
    _, *wanted = solana.chain.landed.values()
    async with new_http_client() as http:
        client = SolanaClient(DEVNET, RpcServers.at(http, solana.url, 30))
        found = await client.history(str(usdc_account(key.pubkey())), wanted[0].slot, 0)
    assert [each.signature for each in found] == [each.signature for each in reversed(wanted)]
