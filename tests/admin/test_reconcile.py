"""`reconcile`, above all on a store that is older than the ledger."""

import asyncio
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.chains.xrpl.transactions import envelope
from mangrove.cli.admin.app import app
from mangrove.metrics.metering.models import WalletUsage
from mangrove.metrics.metering.treasury import TreasuryWatch
from mangrove.operations.models import Operation
from mangrove.operations.service import Operations
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import Account, BookShard, pool_account, wallet_account
from mangrove.store.port import Increment
from tests.support.agents import balance_drops, ledger_call
from tests.support.restoring import deployment as deployment
from tests.support.sales import NETWORK_FEE_DROPS as FEE
from tests.support.sales import PAYLOAD, SELLER_DROPS, XRP, Sale
from tests.support.signing import broadcast
from tests.support.x402 import challenge, pay, xrpl_payment

pytestmark = pytest.mark.slow

NO_WAITING = {"operation_wait_seconds": 0.01}


def kinds(differences):
    return sorted(each.kind for each in differences)


async def move(agent, tool, xrp):
    reply = await agent.call(tool, amount=str(xrp * XRP), wallet_seed=agent.seed)
    await agent.sandbox.advance(2)
    return reply["operation"]["operation_id"]


async def balance(agent):
    return await journal.balance_units(agent.sandbox.worker.db, agent.address)


async def audited(system, action):
    records = [each.data async for each in system.worker.db.store.scan(["audit"])]
    return [each["details"] for each in records if each["action"] == action]


async def held_withdrawal(agent, xrp):
    """One that is reserved and unsigned, with nothing yet prompted to sign it."""
    system = agent.sandbox
    system.cloud.paused = True
    reply = await agent.call("account_withdraw", amount=str(xrp * XRP))
    return reply["operation"]["operation_id"]


@pytest.mark.parametrize("store", ["sqlite", "firestore"])
async def test_after_an_older_export_nobody_is_paid_twice_or_loses_a_deposit(
    request, deployment, new_agent, store
):
    if store == "firestore":
        request.getfixturevalue("firestore_host")
    system = await deployment.start(store, settings=NO_WAITING)
    first, second = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await move(first, "account_deposit", 20)
    await move(first, "account_withdraw", 1)
    unsigned = await held_withdrawal(first, 5)
    path = await system.export()
    system.cloud.paused = False
    await system.advance(2)
    await move(first, "account_withdraw", 3)
    await move(second, "account_deposit", 10)
    await move(second, "account_withdraw", 4)
    assert (await system.reconcile()).differences == []
    paid = await first.balance_drops()

    await system.restore(path, store)
    await system.advance(120)
    assert await first.balance_drops() == paid, "custody signed while it was paused"
    found = await system.reconcile()
    assert kinds(found.differences) == ["custody_short", "deposit", *["payout"] * 3]
    assert (await balance(first), await balance(second)) == (14 * XRP, 0)

    await asyncio.gather(system.reconcile(apply=True), system.reconcile(apply=True))
    again = await system.reconcile(apply=True)
    assert (again.differences, again.mended) == ([], [])
    assert (await balance(first), await balance(second)) == (11 * XRP, 6 * XRP)
    assert len(await audited(system, "reconcile.payout")) == 3
    assert len(await audited(system, "reconcile.deposit")) == 1

    await system.resume()
    await system.advance(700)
    reply = await first.call("agent_get_operation", operation_id=unsigned)
    assert reply["operation"]["state"] == "done"
    await move(first, "account_withdraw", 11)
    await move(second, "account_withdraw", 6)
    assert await first.balance_drops() == 100 * XRP - 5 * FEE
    assert await second.balance_drops() == 100 * XRP - 3 * FEE
    assert await balance_drops(system, system.worker.settings.custody_address) == XRP


async def test_a_withdrawal_restored_as_an_older_signed_version_is_paid_once(deployment, new_agent):
    system = await deployment.start(settings=NO_WAITING)
    agent, worker = await new_agent(sandbox=system), system.worker
    await move(agent, "account_deposit", 20)
    operation_id = await held_withdrawal(agent, 5)

    async def sign_and_lose(tx):
        operation = await tx.require(Operation, operation_id)
        step = operation.steps[0]
        signed = await worker.drivers["xrpl"].sign_as_operator(tx, operation, step)
        await worker.get(Operations).follower.keep_signed(step, signed)
        tx.save(operation)
        return step.transaction["LastLedgerSequence"], signed.tx_hash

    last_ledger, lost_hash = await worker.db.transact(sign_and_lose)
    path = await system.export()
    while (await ledger_call(system, "ledger_accept"))["ledger_current_index"] <= last_ledger + 1:
        pass
    system.cloud.paused = False
    await system.advance(10)
    paid = await agent.call("agent_get_operation", operation_id=operation_id)
    assert paid["tx_hash"] not in (None, lost_hash)

    await system.restore(path)
    await system.reconcile(apply=True)
    await system.resume()
    await system.advance(700)
    assert await agent.call("agent_get_operation", operation_id=operation_id) == paid
    assert (await balance(agent), await agent.balance_drops()) == (15 * XRP, 85 * XRP - 2 * FEE)
    assert (await system.reconcile()).differences == []


async def test_a_payout_of_forgotten_winnings_is_a_shortfall_not_a_debt(deployment, new_agent):
    key = XrplKey.generate()
    system = await deployment.start(settings={"treasury_address": key.address})
    treasury = SimpleNamespace(sandbox=system, address=key.address, seed=key.seed)
    custody = system.worker.settings.custody_address
    winner, loser = await new_agent(sandbox=system), await new_agent(sandbox=system)
    for agent in (winner, loser):
        await move(agent, "account_deposit", 10)
    path = await system.export()

    async def bet_and_win(tx):
        for agent, kind, units in ((loser, "bet", -6 * XRP), (winner, "claim", 6 * XRP)):
            postings = {wallet_account(agent.address): units, pool_account("m"): -units}
            await journal.post(tx, kind, agent.address, postings)

    await system.worker.db.transact(bet_and_win)
    await move(winner, "account_withdraw", 16)
    await system.restore(path)

    report = await system.reconcile(apply=True)
    assert (kinds(report.mended), kinds(report.differences)) == (["payout"], ["custody_short"])
    assert f"{winner.address} was paid {6 * XRP} more" in report.notes[-1]
    assert (await balance(winner), await balance(loser)) == (0, 10 * XRP)
    await broadcast(treasury, "Payment", Destination=custody, Amount=str(6 * XRP))
    assert (await system.reconcile()).differences == []


async def test_a_memo_credits_only_its_sender_with_what_arrived(deployment, new_agent):
    system = await deployment.start()
    owner, copier = await new_agent(sandbox=system), await new_agent(sandbox=system)
    operation_id = await move(owner, "account_deposit", 10)
    memos = envelope("", operation_id, 0, 0)["Memos"]
    custody = system.worker.settings.custody_address
    for payee, drops in ((custody, 7), (custody, 500 * XRP), (owner.address, XRP)):
        await broadcast(copier, "Payment", Destination=payee, Amount=str(drops), Memos=memos)
    await system.advance(2)

    report = await system.reconcile(apply=True)
    assert (kinds(report.mended), report.differences) == (["deposit"], [])
    assert (await balance(owner), await balance(copier)) == (10 * XRP, 7)


async def test_a_forgotten_x402_payment_cannot_buy_again(deployment, new_agent):
    system = await deployment.start()
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    listed = await Sale(seller, None, delivery_payload=PAYLOAD, quantity=0).listed()
    item = {"listing_id": listed["listing_id"]}
    path = await system.export()
    payment = await xrpl_payment(buyer, await challenge(buyer, "marketplace_buy", **item))
    assert (await pay(buyer, "marketplace_buy", payment, **item))[0]["status"] == "completed"
    await buyer.call("metrics_buy_credits", wallet_seed=buyer.seed)
    await system.restore(path)

    report = await system.reconcile(apply=True)
    assert (kinds(report.mended), report.differences) == (["payment"], [])
    await system.resume()
    assert (await pay(buyer, "marketplace_buy", payment, **item))[0]["code"] == (
        "PAYMENT_ALREADY_USED"
    )
    for _ in range(2):
        await system.worker.get(TreasuryWatch).catch_up()
    assert (await system.worker.db.get(WalletUsage, buyer.address)).bought == 500


async def test_escrows_that_began_or_ended_after_the_export_are_found(deployment, new_agent):
    system = await deployment.start()
    seller, buyer, newcomer = [await new_agent(sandbox=system) for _ in range(3)]
    ended, accepted, unknown = Sale(seller, buyer), Sale(seller, buyer), Sale(newcomer, buyer)
    await ended.delivered()
    await accepted.offered()
    await system.advance(2)
    path = await system.export()
    await ended.confirmed()
    await accepted.accepted()
    await unknown.accepted()
    await system.advance(2)
    await system.restore(path)

    report = await system.reconcile(apply=True)
    assert kinds(report.mended) == ["escrow_ended"] * 2
    assert kinds(report.differences) == ["escrow_locked"] * 2 + ["escrow_unknown"] * 2
    assert (await ended.offer())["status"] == "completed"

    await system.resume()
    await accepted.accepted()
    await accepted.confirmed()
    await system.advance(2)
    assert await seller.balance_drops() == 100 * XRP + 2 * SELLER_DROPS
    assert kinds((await system.reconcile()).differences) == ["escrow_unknown"] * 2


async def test_the_commands_report_books_that_were_changed_from_outside(
    deployment, new_agent, tmp_path
):
    system = await deployment.start()
    agent = await new_agent(sandbox=system)
    await move(agent, "account_deposit", 10)

    async def run(*words):
        port = system.urls[0].split(":")[2].removesuffix("/mcp")
        return await asyncio.to_thread(CliRunner().invoke, app, ["--sandbox", port, *words])

    assert (await run("reconcile")).exit_code == 0
    assert "Exported" in (await run("export", str(tmp_path / "export"))).output
    assert "not empty" in (await run("import", str(tmp_path / "export"))).output
    await system.worker.db.store.commit(
        [
            Increment(Account.key_of(agent.address), {"balance_units": 5}),
            Increment(BookShard.key_of("0"), {"owed_units": -3}, {"format": 1}),
        ]
    )
    result = await run("reconcile", "--apply")
    assert result.exit_code == 1
    assert "The store has 10000005, and the journal gives 10000000." in result.output
    assert "book_total custody" in result.output
