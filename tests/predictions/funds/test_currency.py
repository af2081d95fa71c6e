from types import SimpleNamespace

import pytest

from mangrove.core.errors import MangroveError
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.service import Funds
from tests.support.icrc import DOLLAR, Holder, ledger_of


def token(ledger, symbol, decimals):
    async def naming():
        return symbol, decimals

    return SimpleNamespace(chain="icp", ledger=ledger, naming=naming)


async def first_market(agent):
    return (await agent.call("markets_list_open"))["markets"][0]["marketId"]


async def test_an_xrp_bet_needs_the_ledger_only_for_its_link(
    start_sandbox, new_agent, faulty_ledger
):
    system = await start_sandbox(chains=["icp"], instances=2, ledger_through=faulty_ledger)
    agent = await new_agent(sandbox=system)
    await agent.call("account_deposit", amount=5, wallet_seed=agent.seed)
    bet = {"marketId": await first_market(agent), "outcome": "Draw", "amount": 5}
    await (await agent.on(1)).call("agent_inbox")
    with faulty_ledger.down():
        assert (await (await agent.on(1)).call("prediction_place", **bet))["new_balance"] == "0"


async def test_an_instances_first_icrc_bet_needs_no_ledger(start_sandbox, new_agent, monkeypatch):
    system = await start_sandbox(betting_token="icrc", instances=2)
    agent, holder = await new_agent(sandbox=system, wallet=False), await Holder(system).fund(9)
    await holder.link(agent)
    await holder.approve((await agent.call("account_get_info"))["token"]["spender"], DOLLAR)
    await agent.call("account_deposit", amount=5)
    asked = []
    monkeypatch.setattr(ledger_of(system), "handle", lambda method, *_, **__: asked.append(method))
    bet = {"marketId": await first_market(agent), "outcome": "Draw", "amount": 5}
    assert (await (await agent.on(1)).call("prediction_place", **bet))["new_balance"] == "0"
    assert asked == []


async def test_the_token_changes_only_when_nothing_is_owed(start_sandbox, new_agent):
    system = await start_sandbox()
    agent = await new_agent(sandbox=system)
    await agent.call("account_deposit", amount=500, wallet_seed=agent.seed)
    changed = Currency(system.worker.db, token("another-ledger", "ckBTC", 8))
    with pytest.raises(MangroveError, match="in XRP on xrpl:testnet"):
        await changed.amount(1)
    assert (await system.worker.get(Funds).currency.amount(1)).asset.symbol == "XRP"
    await agent.call("account_withdraw", amount=500)
    asset = (await changed.amount(1)).asset
    assert (asset.symbol, asset.decimals) == ("ckBTC", 8)
