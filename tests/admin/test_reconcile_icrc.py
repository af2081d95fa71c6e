"""An ICRC deployment gets an older export back, and custody waits until that is safe."""

import asyncio

import pytest
from typer.testing import CliRunner

from mangrove.admin import controls, stuck
from mangrove.chains.icp import icrc_log
from mangrove.cli.admin.app import app
from mangrove.core.errors import MangroveError
from mangrove.predictions.ledger import journal
from tests.support.icrc import DOLLAR, FEE, Holder, ledger_of
from tests.support.restoring import deployment as deployment

pytestmark = pytest.mark.slow

NO_WAITING = {"operation_wait_seconds": 0.01}


def kinds(differences):
    return sorted(each.kind for each in differences)


async def bettor(system, new_agent):
    agent, holder = await new_agent(sandbox=system, wallet=False), await Holder(system).fund(100)
    await holder.link(agent)
    await holder.approve(system.worker.settings.custody_address, 90 * DOLLAR)
    return agent, holder


async def move(agent, tool, dollars):
    reply = await agent.call(tool, amount=str(dollars * DOLLAR))
    if not agent.sandbox.cloud.paused:
        await agent.sandbox.advance(2)
    return reply["operation"]["operation_id"]


async def state(agent, operation_id):
    reply = await agent.call("agent_get_operation", operation_id=operation_id)
    return reply["operation"]["state"]


async def test_after_an_older_export_every_transfer_is_booked_once(
    deployment, new_agent, monkeypatch
):
    monkeypatch.setattr(icrc_log, "_PAGE_BLOCKS", 7)
    system = await deployment.start(betting_token="icrc", settings=NO_WAITING)
    with ledger_of(system).books() as books:
        books.blocks_kept, books.blocks_per_reply = 3, 4
    custody = system.worker.settings.custody_address
    agent, holder = await bettor(system, new_agent)
    await move(agent, "account_deposit", 20)
    system.cloud.paused = True
    unsigned = [await move(agent, "account_withdraw", 5), await move(agent, "account_deposit", 2)]
    path = await system.export()
    system.cloud.paused = False
    await system.advance(2)
    await move(agent, "account_deposit", 10)
    await move(agent, "account_withdraw", 3)
    # Only custody can pull, so a plain transfer is a gift whatever its memo says.
    await holder.transfer(custody, 7, memo=[unsigned[1].replace("-", "").encode()])

    await system.restore(path)
    with pytest.raises(MangroveError, match="No reconcile"):
        await system.resume()
    assert kinds((await system.reconcile()).differences) == ["deposit"] * 2 + ["payout"] * 2
    with pytest.raises(MangroveError, match="left deposit, payout"):
        await system.resume()
    reports = await asyncio.gather(system.reconcile(apply=True), system.reconcile(apply=True))
    assert [report.differences for report in reports] == [[], []]
    assert await journal.balance_units(system.worker.db, holder.principal) == 24 * DOLLAR

    await system.resume()
    await system.advance(700)
    assert [await state(agent, each) for each in unsigned] == ["done", "done"]
    await move(agent, "account_withdraw", 24)
    assert await holder.balance() == 100 * DOLLAR - 8 * FEE - 7
    assert await holder.balance(custody) == 7


async def test_without_a_block_log_the_operator_settles_restored_transfers(deployment, new_agent):
    system = await deployment.start(betting_token="icrc", settings=NO_WAITING)
    with ledger_of(system).books() as books:
        books.has_block_log = False
    agent, holder = await bettor(system, new_agent)
    await move(agent, "account_deposit", 20)
    system.cloud.paused = True
    paid = await move(agent, "account_withdraw", 1)
    path = await system.export()
    system.cloud.paused = False
    await system.advance(2)
    block = int((await agent.call("agent_get_operation", operation_id=paid))["tx_hash"])
    await system.restore(path)

    report = await system.reconcile(apply=True)
    assert kinds(report.differences) == ["custody_short", "transfer_unproved"]
    assert "no ICRC-3" in report.notes[0]
    with pytest.raises(MangroveError, match="transfer_unproved"):
        await system.resume()
    with pytest.raises(MangroveError, match="may still take"):
        await stuck.settle_transfer(system.worker, paid, None)
    await stuck.settle_transfer(system.worker, paid, block)
    assert (await system.reconcile()).differences == []
    await system.resume()
    await system.advance(700)
    assert await state(agent, paid) == "done"
    assert await holder.balance() == 81 * DOLLAR - 3 * FEE


async def test_force_is_audited_and_clears_only_the_import_that_it_followed(deployment):
    system = await deployment.start()
    await system.restore(await system.export())

    async def resume(*words):
        port = system.urls[0].split(":")[2].removesuffix("/mcp")
        words = ["--sandbox", port, "resume", *words]
        return (await asyncio.to_thread(CliRunner().invoke, app, words)).output

    assert "could pay twice" in await resume("all", "custody")
    assert "Paused: custody." in await resume("all")
    assert "Paused: nothing" in await resume("custody", "--force")
    await controls.pause(system.worker.db, ["custody"])
    assert "Paused: nothing" in await resume("custody")
    actions = [each.data["action"] async for each in system.worker.db.store.scan(["audit"])]
    assert actions.count("resume.force") == 1

    await system.restore(await system.export())
    assert "could pay twice" in await resume("custody")
