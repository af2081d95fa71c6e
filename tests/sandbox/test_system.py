import asyncio
from contextlib import closing

import pytest

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.clock import SystemClock
from mangrove.core.errors import MangroveError
from mangrove.sandbox.loopback import Port, Servers
from mangrove.sandbox.options import SandboxError, SandboxOptions
from mangrove.sandbox.roster import PARTS
from mangrove.sandbox.system import OPERATOR_DROPS, TREASURY_DROPS, Sandbox
from mangrove.sandbox.xrpl.app import create_app
from mangrove.sandbox.xrpl.node import XrplNode
from tests.support.agents import balance_drops
from tests.support.seeds import seeds_in
from tests.support.stores import CountingStore

pytestmark = pytest.mark.slow

XRP = 1_000_000


async def pay(sender, destination, amount_xrp):
    return await sender.call(
        "wallet_send",
        sender_address=sender.address,
        sender_seed=sender.seed,
        destination=destination,
        amount_xrp=amount_xrp,
    )


async def test_a_payment_made_on_one_instance_shows_on_the_other(sandbox, new_agent):
    sender, receiver = await new_agent(0), await new_agent(1)
    sent = await pay(await sender.on(1), receiver.address, 8.2)
    assert sent["operation"]["state"] == "done"
    assert await receiver.balance_drops() == 108_200_000
    assert (await sender.call("wallet_balance", address=receiver.address))["balance_xrp"] == 108.2


async def test_only_a_reply_that_names_a_network_says_sandbox(sandbox, new_agent):
    agent = await new_agent()
    balance = await agent.call("wallet_balance", address=agent.address)
    assert (balance["network"], balance["sandbox"]) == ("testnet", True)
    assert "sandbox" not in await agent.call("agent_register")


async def test_the_environment_applies_but_cannot_lead_outside(
    start_sandbox, new_agent, monkeypatch
):
    monkeypatch.setenv("MANGROVE_MARKETPLACE_FEE_BPS", "250")
    monkeypatch.setenv("MANGROVE_ALLOW_MAINNET", "true")
    sandbox = await start_sandbox(settings={"max_open_offers": 3})
    settings = sandbox.worker.settings
    assert (settings.marketplace_fee_bps, settings.max_open_offers) == (250, 3)
    urls = [value for name, value in settings if name.endswith("_url") and value]
    assert [url for url in urls if not url.startswith("http://127.0.0.1:")] == []
    agent = await new_agent(wallet=False, sandbox=sandbox)
    for network in ("devnet", "mainnet"):
        await agent.fails("NETWORK_INVALID", "wallet_create", network=network)


async def test_each_graph_has_its_own_wrapped_store(start_sandbox):
    sandbox = await start_sandbox(instances=2, wrap_store=CountingStore)
    stores = [services.db.store for services in [*sandbox.instances, sandbox.worker]]
    assert [type(store) for store in stores] == [CountingStore] * 3
    assert len(set(map(id, stores))) == 3


async def test_a_restart_keeps_the_accounts_funds_them_once_and_stores_no_seed(tmp_path):
    runs = []
    for _ in range(2):
        async with Sandbox(SandboxOptions(data=tmp_path)) as sandbox:
            accounts = (sandbox.operator_address, sandbox.treasury_address)
            runs.append({each: await balance_drops(sandbox, each) for each in accounts})
    assert runs[0] == runs[1]
    assert list(runs[0].values()) == [OPERATOR_DROPS, TREASURY_DROPS]
    assert files_with_seeds(tmp_path) == []


def files_with_seeds(folder):
    return [path.name for path in folder.iterdir() if seeds_in(path.read_bytes())]


async def test_a_folder_serves_one_sandbox_at_a_time(start_sandbox, tmp_path):
    await start_sandbox(data=tmp_path)
    with pytest.raises(SandboxError, match="Another sandbox is using"):
        await start_sandbox(data=tmp_path)


async def test_a_busy_port_is_named_and_the_folder_is_let_go(start_sandbox, tmp_path):
    taken = Port(0)
    with closing(taken.socket), pytest.raises(SandboxError, match=f"port {taken.number}"):
        await start_sandbox(data=tmp_path, port=taken.number)
    await start_sandbox(data=tmp_path)


async def test_firestore_needs_its_emulator(start_sandbox, monkeypatch):
    monkeypatch.delenv("FIRESTORE_EMULATOR_HOST", raising=False)
    with pytest.raises(SandboxError, match="mangrove sandbox emulators"):
        await start_sandbox(store="firestore")


@pytest.fixture
async def standalone_url():
    node = XrplNode(clock=SystemClock(), journal=None, network_id=1, close="manual")
    async with Servers() as servers:
        port = servers.reserve()
        await servers.serve(create_app(node), port)
        yield port.origin


async def test_a_standalone_ledger_is_funded_from_genesis_and_closed_for_us(
    standalone_url, agents, tmp_path
):
    options = SandboxOptions(data=tmp_path, xrpl_url=standalone_url, ledger_seconds=0.1)
    async with Sandbox(options) as sandbox:
        agent, payee = await agents.register(sandbox), XrplKey.generate().address
        await pay(agent, payee, 20)
        assert await balance_drops(sandbox, payee) == 20 * XRP


async def test_on_a_public_network_the_faucet_opens_the_accounts_and_time_stays_put(
    start_sandbox, new_agent, monkeypatch
):
    public = (await start_sandbox()).worker.settings
    monkeypatch.setenv("MANGROVE_XRPL_TESTNET_URL", public.xrpl_testnet_url)
    monkeypatch.setenv("MANGROVE_XRPL_TESTNET_FAUCET_URL", public.xrpl_testnet_faucet_url)
    sandbox = await start_sandbox(network="testnet")
    agent = await new_agent(sandbox=sandbox)

    balance = await agent.call("wallet_balance", address=sandbox.operator_address)
    assert balance["balance_xrp"] == 100
    assert "sandbox" not in balance
    with pytest.raises(MangroveError, match="cannot move time"):
        await sandbox.advance(1)
    with pytest.raises(MangroveError, match="no money of its own"):
        await sandbox.fund(agent.address, XRP)


@pytest.mark.parametrize(
    "options",
    [
        {"network": "testnet", "xrpl_url": "http://127.0.0.1"},
        {"network": "testnet", "ledger_seconds": 1},
        {"ledger_seconds": float("nan")},
        {"xrpl_url": "ws://127.0.0.1"},
        {"xrpl_url": "http://127.0.0.1:port"},
    ],
)
def test_options_that_cannot_work_name_their_flag(tmp_path, options):
    with pytest.raises(SandboxError, match=f"--{list(options)[-1].replace('_', '-')}"):
        SandboxOptions(data=tmp_path, **options)


async def test_a_timed_ledger_holds_a_payment_until_the_clock_reaches_its_close(
    start_sandbox, new_agent
):
    sandbox = await start_sandbox(ledger_seconds=600, settings={"operation_wait_seconds": 0})
    agent = await new_agent(sandbox=sandbox)
    await pay(agent, sandbox.treasury_address, 5)
    await sandbox.advance(0)
    assert await balance_drops(sandbox, sandbox.treasury_address) == TREASURY_DROPS
    await sandbox.advance(600)
    assert await balance_drops(sandbox, sandbox.treasury_address) == TREASURY_DROPS + 5 * XRP


async def test_work_in_hand_resumes_after_a_restart_on_other_ports(tmp_path, new_agent):
    options = SandboxOptions(data=tmp_path, settings={"operation_wait_seconds": 0})
    async with Sandbox(options) as sandbox:
        agent = await new_agent(sandbox=sandbox)
        sandbox.cloud.paused = True
        await pay(agent, sandbox.treasury_address, 5)
        assert await balance_drops(sandbox, sandbox.treasury_address) == TREASURY_DROPS
    async with Sandbox(options) as sandbox:
        await sandbox.cloud.drain()
        assert await balance_drops(sandbox, sandbox.treasury_address) == TREASURY_DROPS + 5 * XRP


async def test_a_folder_stays_with_its_ledger(standalone_url, start_sandbox, tmp_path):
    async with Sandbox(SandboxOptions(data=tmp_path)):
        pass
    with pytest.raises(SandboxError, match="belongs to the sqlite store and the stand-in ledger"):
        await start_sandbox(data=tmp_path, xrpl_url=standalone_url)


async def test_a_ledger_that_hangs_or_is_down_holds_up_nothing_else(
    faulty_ledger, start_sandbox, new_agent
):
    sandbox = await start_sandbox(ledger_through=faulty_ledger)
    agent = await new_agent(sandbox=sandbox)
    with faulty_ledger.hanging():
        held = asyncio.create_task(agent.call("wallet_balance", address=agent.address))
        await faulty_ledger.hit.wait()
        await agent.call("marketplace_search")
        assert not held.done()
    assert (await held)["balance_xrp"] == 100
    with faulty_ledger.down():
        await agent.fails("NETWORK_ERROR", "wallet_balance", address=agent.address)


async def test_a_month_passes_while_a_payment_waits_for_the_ledger(
    faulty_ledger, start_sandbox, new_agent
):
    sandbox = await start_sandbox(
        ledger_through=faulty_ledger, settings={"operation_wait_seconds": 0}
    )
    sender, receiver = await new_agent(sandbox=sandbox), await new_agent(sandbox=sandbox)
    with faulty_ledger.losing_replies("submit", "tx", "account_tx"):
        sent = await pay(sender, receiver.address, 5)
        assert await sandbox.advance(30 * 86_400)
    await sandbox.advance(3_600)
    now = await sender.call("agent_get_operation", operation_id=sent["operation"]["operation_id"])
    assert now["operation"]["state"] == "done"
    assert await receiver.balance_drops() == 105 * XRP


async def test_leaving_a_stand_in_out_does_not_bring_back_the_public_service(tmp_path):
    async with Sandbox(SandboxOptions(data=tmp_path, without=PARTS)) as sandbox:
        assert "https://" not in sandbox.worker.settings.model_dump_json()
