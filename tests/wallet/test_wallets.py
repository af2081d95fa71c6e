import pytest
from xrpl.constants import CryptoAlgorithm
from xrpl.core import keypairs
from xrpl.wallet import Wallet

from tests.support.sales import Sale
from tests.support.signing import rekey


def answer(challenge, wallet):
    signature = keypairs.sign(challenge["challenge"].encode(), wallet.private_key)
    return {
        "address": challenge["address"],
        "signature": signature,
        "public_key": wallet.public_key,
    }


async def test_a_new_wallet_is_funded_and_shows_the_ledgers_reserve(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    created = await agent.call("wallet_create", network=" TestNet ")
    assert Wallet.from_seed(created["seed"]).address == created["address"]
    balance = await agent.call("wallet_balance", address=created["address"])
    for reply in (created, balance):
        assert (reply["balance_xrp"], reply["reserve_xrp"], reply["available_xrp"]) == (100, 1, 99)
        assert (reply["is_funded"], reply["network"], reply["sandbox"]) == (True, "testnet", True)


async def test_unknown_accounts_and_networks_have_their_codes(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    for tool in ("wallet_balance", "wallet_transactions"):
        await agent.fails("ACCOUNT_NOT_FOUND", tool, address=Wallet.create().address)
    for network in ("moonnet", "mainnet"):
        await agent.fails("NETWORK_INVALID", "wallet_create", network=network)


async def test_a_failing_faucet_makes_no_wallet(start_sandbox, new_agent, faulty_ledger):
    broken = {"xrpl_testnet_faucet_url": f"{faulty_ledger.url}no-faucet"}
    agent = await new_agent(sandbox=await start_sandbox(settings=broken), wallet=False)
    await agent.fails("FAUCET_FAILED", "wallet_create")
    await agent.fails("WALLET_NOT_FOUND", "marketplace_list_offers")


async def test_a_server_on_another_network_is_refused(start_sandbox, new_agent, faulty_ledger):
    mislabelled = {
        "allow_mainnet": True,
        "refuse_seeds": False,
        "xrpl_mainnet_url": faulty_ledger.url,
    }
    system = await start_sandbox(ledger_through=faulty_ledger, settings=mislabelled)
    agent = await new_agent(sandbox=system, wallet=False)
    error = await agent.fails("NETWORK_ERROR", "wallet_create", network="mainnet")
    assert "another network" in error["message"]


async def test_history_shows_where_escrowed_money_went(sandbox, new_agent):
    sale = Sale(await new_agent(), await new_agent())
    await sale.confirmed()
    history = await sale.seller.call("wallet_transactions", address=sale.seller.address, limit=2)
    lines = [
        (each["tx_type"], each["to_address"], each["amount_xrp"])
        for each in history["transactions"]
    ]
    assert lines == [
        (kind, sale.seller.address, 8.118) for kind in ("EscrowFinish", "EscrowCreate")
    ]


@pytest.mark.parametrize("algorithm", CryptoAlgorithm)
async def test_a_signed_challenge_links_a_wallet_once(sandbox, new_agent, algorithm):
    agent, other = await new_agent(wallet=False), await new_agent(wallet=False)
    wallet = Wallet.create(algorithm)
    challenge = await agent.call("wallet_link", address=wallet.address)
    assert not challenge["linked"]
    for named in (agent.agent_id, wallet.address, "testnet", "127.0.0.1", challenge["expires_at"]):
        assert named in challenge["challenge"]

    await agent.fails("NOT_AUTHORIZED", "wallet_link", **answer(challenge, Wallet.create()))
    await other.call("wallet_link", address=wallet.address)
    await other.fails("NOT_AUTHORIZED", "wallet_link", **answer(challenge, wallet))
    assert (await agent.call("wallet_link", **answer(challenge, wallet)))["linked"]
    await agent.fails("NOT_AUTHORIZED", "wallet_link", **answer(challenge, wallet))


async def test_a_challenge_expires(start_sandbox, new_agent):
    system = await start_sandbox()
    agent, wallet = await new_agent(sandbox=system, wallet=False), Wallet.create()
    challenge = await agent.call("wallet_link", address=wallet.address)
    await system.advance(601)
    await agent.fails("NOT_AUTHORIZED", "wallet_link", **answer(challenge, wallet))


async def test_the_default_wallet_is_the_oldest_that_is_still_linked(sandbox, new_agent):
    agent, owner = await new_agent(), await new_agent(wallet=False)
    second = (await agent.call("wallet_create"))["address"]
    assert (await agent.call("account_get_info"))["wallet_address"] == agent.address
    await owner.call(
        "wallet_link", address=agent.address, wallet_seed=agent.seed, revoke_others=True
    )
    assert (await agent.call("account_get_info"))["wallet_address"] == second


async def test_after_a_change_of_key_the_owner_cuts_others_off(sandbox, new_agent):
    thief, owner = await new_agent(), await new_agent(wallet=False)
    regular_seed = await rekey(thief)
    link = {"address": thief.address, "revoke_others": True}
    await owner.call("wallet_link", **link, wallet_seed=regular_seed)
    await thief.fails("WALLET_NOT_FOUND", "marketplace_list_offers")
    await thief.fails("NOT_AUTHORIZED", "wallet_link", **link, wallet_seed=thief.seed)
    assert (await owner.call("marketplace_list_offers"))["offers"] == []
