import asyncio
import json
from contextlib import aclosing

import pytest

from mangrove.admin.keys import rotate_sealing_key
from mangrove.chains.solana.keys import SolanaKey
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.secrets import port
from mangrove.secrets.sealing import Sealer, key_ids
from mangrove.secrets.secret_manager import SecretManager
from mangrove.secrets.versions import SecretVersions
from tests.support.admin import admin, audited, run_admin
from tests.support.agents import balance_drops
from tests.support.sales import PAYLOAD, Sale


@pytest.fixture
async def empty_project(start_sandbox, tmp_path):
    """The sandbox's emulator and faucet, its environment, and the project's secrets."""
    system = await start_sandbox()
    settings = system.worker.settings.model_copy(update={"project": "empty"})
    names = ("project", "cloud_emulator_host", "xrpl_testnet_url", "xrpl_testnet_faucet_url")
    env = {f"MANGROVE_{name.upper()}": getattr(settings, name) for name in names}
    async with aclosing(SecretVersions(settings)) as versions:
        yield system, env | {"MANGROVE_SQLITE_PATH": str(tmp_path / "none.db")}, versions


async def test_init_makes_each_key_once_and_prints_none(empty_project, tmp_path):
    system, env, versions = empty_project
    tfvars = tmp_path / "terraform.tfvars.json"
    tfvars.write_text('{"region": "europe-west1"}')
    output = await run_admin("init", "--tfvars", tfvars, env=env)
    output += await run_admin("init", "--evm", "--solana", "--tfvars", tfvars, env=env)
    output += await run_admin("init", "--icp", env=env)

    names = [name for name in vars(port).values() if str(name).startswith("mangrove-")]
    made = {name: await versions.read(name) for name in names if name != port.FOOTBALL_DATA_TOKEN}
    assert [each.number for each in made.values()] == [1] * 6
    assert not [name for name, each in made.items() if each.value in output]
    operator, custody = (
        XrplKey.from_seed(made[name].value).address
        for name in (port.OPERATOR_XRPL_SEED, port.CUSTODY_XRPL_SEED)
    )
    assert [await balance_drops(system, each) for each in (operator, custody)] == [10**8] * 2
    fee_payer = SolanaKey.from_seed(made[port.OPERATOR_SOLANA_KEY].value).address
    assert json.loads(tfvars.read_text()) == {
        "region": "europe-west1",
        "custody_address": custody,
        "solana_fee_payer_address": fee_payer,
    }
    assert not (tmp_path / "none.db").exists()


@pytest.mark.parametrize("text", ['project = "hcl"', '{"custody_address": "rAnother"}'])
async def test_init_leaves_a_file_that_it_cannot_add_to(empty_project, tmp_path, text):
    (tfvars := tmp_path / "variables").write_text(text)
    output = await run_admin("init", "--tfvars", tfvars, env=empty_project[1], status=1)
    assert f"Error: {tfvars}" in output
    assert tfvars.read_text() == text


async def test_two_runs_at_once_agree_on_one_key(empty_project):
    versions = empty_project[2]
    values = await asyncio.gather(versions.ensure("key", "a"), versions.ensure("key", "b"))
    assert set(values) == {(await versions.read("key")).value}


async def test_what_was_sealed_opens_after_a_rotation_on_old_and_new_instances(
    start_sandbox, new_agent
):
    system = await start_sandbox()
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))
    await sale.delivered()
    cached = system.instances[0].get(Sealer)
    before = await cached.seal("before", "place")

    await admin(system, "rotate-sealing-key")
    secrets = SecretManager(system.worker.settings)
    after = await Sealer(secrets).seal("after", "place")
    assert await Sealer(secrets).open(before, "place") == "before"
    await secrets.close()
    assert await cached.open(after, "place") == "after"
    assert after.split(".")[1] != before.split(".")[1]
    assert (await sale.confirmed())["delivery_payload"] == PAYLOAD
    assert await audited(system) == [("rotate-sealing-key", {"key_id": after.split(".")[1]})]


async def test_rotations_at_once_lose_no_key(start_sandbox):
    system = await start_sandbox()
    await asyncio.gather(*(rotate_sealing_key(system.worker) for _ in range(3)))
    assert len(key_ids(await system.worker.secrets.get(port.SEALING_KEYS, fresh=True))) == 4
