"""Wallet keys in Cloud KMS, and `rotate-key`."""

import asyncio
import json
import re
from contextlib import aclosing

import pytest
from xrpl.core.binarycodec import decode

from mangrove.chains.icp.keys import signer_of
from mangrove.chains.solana import transactions as solana
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.transactions import set_regular_key
from mangrove.operations.models import Operation, Step
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.service import Operations
from mangrove.operations.xrpl.upkeep import UPKEEP
from mangrove.sandbox.evm.taps import give_eth
from mangrove.secrets import port
from mangrove.secrets.versions import SecretVersions
from mangrove.store.port import Put
from mangrove.tasks.jobs import Job
from tests.support.admin import admin, audited, run_admin
from tests.support.dollars import Dollars
from tests.support.evm import require_anvil
from tests.support.sales import NETWORK_FEE_DROPS, XRP, Sale
from tests.support.secrets import KMS_ALGORITHMS

RING = "projects/p/locations/us-central1/keyRings/mangrove"


@pytest.fixture
def start_with_kms(start_sandbox):
    async def start(**options):
        system = await start_sandbox(settings={"kms_key_ring": RING}, **options)
        for name, algorithm in KMS_ALGORITHMS.items():
            system.cloud.kms.ensure_key(f"{RING}/cryptoKeys/{name}", algorithm)
        return system

    return start


async def account(system, address):
    return await system.worker.get(XrplNetworks).get("testnet").account(address)


async def new_sale(system, new_agent):
    return Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))


@pytest.mark.parametrize("in_kms", [True, False])
async def test_the_operator_keeps_its_address_and_each_old_key_stops_working(
    start_with_kms, start_sandbox, new_agent, in_kms
):
    system = await (start_with_kms if in_kms else start_sandbox)()
    keys = system.worker.get(OwnKeys)
    for _ in range(2):
        sale = await new_sale(system, new_agent)
        await sale.delivered()
        (old,) = (await keys.xrpl(port.OPERATOR_XRPL_SEED)).keys
        assert system.operator_address in await admin(system, "rotate-key", " Operator")
        await system.advance(30)

        assert not (await account(system, system.operator_address)).accepts_key(old.address)
        assert (await sale.confirmed())["escrow_released"]
        assert "Keys retired: 1." in await admin(system, "rotate-key", "operator", "--retire")
    value = await system.worker.secrets.get(port.OPERATOR_XRPL_SEED)
    assert value.endswith("/cryptoKeyVersions/2") == in_kms
    assert [action for action, _ in await audited(system)] == ["rotate-key", "retire-key"] * 2


async def test_a_withdrawal_that_the_old_key_signed_is_signed_again_and_paid_once(
    start_with_kms, new_agent, monkeypatch
):
    treasury = XrplKey.generate()
    monkeypatch.setenv("MANGROVE_TREASURY_ADDRESS", treasury.address)
    system = await start_with_kms()
    agent, submit = await new_agent(sandbox=system), XrplClient.submit
    gift = {"sender_address": treasury.address, "sender_seed": treasury.seed, "amount_xrp": 5}
    await agent.call("wallet_send", destination=system.worker.settings.custody_address, **gift)
    await agent.call("account_deposit", amount=5 * XRP, wallet_seed=agent.seed)
    for _ in range(2):
        await system.advance(400)
    lost = asyncio.Event()

    async def losing_payments(client, blob):
        if decode(blob)["TransactionType"] != "Payment":
            return await submit(client, blob)
        lost.set()
        return "telLOCAL_ERROR", 0

    monkeypatch.setattr(XrplClient, "submit", losing_payments)
    withdrawing = asyncio.create_task(agent.call("account_withdraw", amount=5 * XRP))
    await lost.wait()
    await admin(system, "rotate-key", "custody")
    await system.advance(10)
    monkeypatch.setattr(XrplClient, "submit", submit)
    await system.advance(60)
    assert (await withdrawing)["tx_hash"]
    assert await agent.balance_drops() == 100 * XRP - 2 * NETWORK_FEE_DROPS


async def test_rotating_custody_leaves_it_able_to_pay_its_last_bettor(start_with_kms, new_agent):
    system = await start_with_kms()
    agent = await new_agent(sandbox=system)
    await agent.call("account_deposit", amount=5 * XRP, wallet_seed=agent.seed)
    assert "from the treasury" in await admin(system, "rotate-key", "custody", status=1)
    await system.advance(30)
    assert (await agent.call("account_withdraw", amount=5 * XRP))["tx_hash"]


async def test_a_new_key_that_cannot_sign_is_never_handed_the_account(start_with_kms):
    system = await start_with_kms()
    system.cloud.paused = True
    await admin(system, "rotate-key", "operator")
    await system.worker.get(OwnKeys).xrpl(port.OPERATOR_XRPL_SEED)
    system.cloud.kms.disabled.add(
        f"{RING}/cryptoKeys/{port.OPERATOR_XRPL_SEED}/cryptoKeyVersions/1"
    )
    await system.advance(30)
    assert (await account(system, system.operator_address)).regular_key is None
    system.cloud.kms.disabled.clear()
    assert "still accepts it" in await admin(system, "rotate-key", "operator", "--retire")


async def test_a_forged_record_cannot_hand_the_account_to_another_key(start_sandbox):
    system, thief = await start_sandbox(), XrplKey.generate()
    intent = {"account": system.operator_address, "types": ["AccountSet"], "max_fee": 100}

    async def forge(tx):
        operation = Operation(
            id="forged",
            kind=UPKEEP,
            chain="xrpl",
            network="testnet",
            wallet_address=system.operator_address,
            operator_secret=port.OPERATOR_XRPL_SEED,
            steps=[Step(name="upkeep", transaction=set_regular_key(thief.address))],
            created_at=tx.now,
        )
        system.worker.get(Operations).follower.start(tx, operation)
        data = operation.to_data() | {"intent": intent | {"successor_key": thief.address}}
        tx.after_commit(lambda: system.worker.db.store.commit([Put(operation.key, data)]))

    system.cloud.paused = True
    await system.worker.db.transact(forge)
    await system.advance(30)
    assert (await account(system, system.operator_address)).regular_key is None
    assert (await system.worker.db.require(Job, "operation:forged")).failures


async def test_on_base_the_old_key_stays_until_its_escrows_have_ended(start_with_kms, new_agent):
    require_anvil()
    system = await start_with_kms(chains=["evm"])
    dollars = Dollars(system, new_agent)
    earlier = await dollars.sale()
    await earlier.delivered()

    async def operator_of(sale):
        await sale.offered()
        return (await sale.offer())["escrow_payment_info"]["operator"]

    new = re.search("0x\\w{40}", await admin(system, "rotate-key", "base"))[0]
    await system.advance(400)
    unfunded = await dollars.sale()
    assert await operator_of(unfunded) == dollars.relayer
    await unfunded.cancelled_by(unfunded.buyer)
    await give_eth(dollars.chain, new, 10**18)
    await system.advance(400)
    later = await dollars.sale()
    assert await operator_of(later) == new

    assert "it has open escrows" in await admin(system, "rotate-key", "base", "--retire")
    for sale in (earlier, later):
        await sale.confirmed()
        assert await dollars.usdc(sale.seller.address) == 9_900_000
    assert "Keys retired: 1." in await admin(system, "rotate-key", "base", "--retire")


async def test_init_makes_every_wallets_key_in_kms_and_each_signs(start_with_kms, tmp_path):
    system = await start_with_kms()
    settings = system.worker.settings.model_copy(update={"project": "empty"})
    names = "project cloud_emulator_host xrpl_testnet_url xrpl_testnet_faucet_url kms_key_ring"
    env = {f"MANGROVE_{name.upper()}": getattr(settings, name) for name in names.split()}
    env["MANGROVE_SQLITE_PATH"] = str(tmp_path / "none.db")
    await run_admin("init", "--evm", "--solana", "--tfvars", tmp_path / "made.json", env=env)
    await run_admin("init", "--icp", "--evm", env=env)

    async with aclosing(SecretVersions(settings)) as versions:
        made = {name: (await versions.read(name)).value for name in KMS_ALGORITHMS}
    assert made == {name: f"{RING}/cryptoKeys/{name}/cryptoKeyVersions/1" for name in made}
    keys = system.worker.get(OwnKeys)
    payer = await keys.solana_in("", made[port.OPERATOR_SOLANA_KEY])
    assert (
        json.loads((tmp_path / "made.json").read_text())["solana_fee_payer_address"]
        == payer.address
    )
    blob = solana.assemble(
        payer.address, "1" * 32, [solana.sol_transfer(payer.address, "1" * 32, 1)], {}
    )
    assert solana.read((await asyncio.to_thread(payer._sign, blob)).blob).signed_by == [
        payer.address
    ]
    (custody,) = await keys.icp_in("", made[port.CUSTODY_ICP_KEY])
    signature = await asyncio.to_thread(custody.sign, b"request")
    assert signer_of(b"request", signature.hex(), custody.public_key_der.hex()) == custody.address
