import pytest

from mangrove.sandbox.icp.canister import RejectError
from tests.support.admin import admin, alerts, audited
from tests.support.icrc import DOLLAR, Holder, ledger_of, replica_of
from tests.support.sales import HOUR_SECONDS, Sale


async def state(agent, operation_id):
    reply = await agent.attempt("agent_get_operation", operation_id=operation_id)
    return reply.get("code") or reply["operation"]["state"]


async def test_retry_runs_a_stuck_release_without_waiting_for_its_backoff(
    start_sandbox, new_agent, faulty_ledger
):
    settings = {"operation_wait_seconds": 1}
    system = await start_sandbox(ledger_through=faulty_ledger, settings=settings)
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))
    for step in (sale.offered, sale.accepted, sale.delivered):
        await step()
        await system.advance(1)
    with faulty_ledger.down():
        release = (await sale.confirmed())["operation"]["operation_id"]
        await system.advance(1_500)
    await system.advance(1)
    assert ("stuck_settlement", release) in await alerts(system)

    await admin(system, "retry", release)
    await system.advance(5)
    assert await state(sale.buyer, release) == "done"
    assert await alerts(system) == set()
    assert "done" in await admin(system, "retry", release, status=1)
    assert "No operation" in await admin(system, "retry", "nothing", status=1)
    assert await audited(system) == [("retry", {"subject": release})]


@pytest.mark.parametrize("arrives", [True, False])
async def test_a_lost_icrc_withdrawal_is_booked_as_the_operator_found_it(
    start_sandbox, new_agent, monkeypatch, arrives
):
    system = await start_sandbox(betting_token="icrc", settings={"operation_wait_seconds": 0.1})
    agent, holder = await new_agent(sandbox=system, wallet=False), await Holder(system).fund(100)
    await holder.link(agent)
    approved = await holder.approve(system.worker.settings.custody_address, 50 * DOLLAR)
    await agent.call("account_deposit", amount=10 * DOLLAR)
    await system.advance(5)
    ledger, handle = ledger_of(system), ledger_of(system).handle

    def stopped(method, arg, caller, *, is_query):
        if not (is_query or arrives):
            raise RejectError("The canister is stopped.")
        return handle(method, arg, caller, is_query=is_query)

    with monkeypatch.context() as outage:
        outage.setattr(ledger, "handle", stopped)
        outage.setattr(replica_of(system), "loses_replies", True)
        reply = await agent.call("account_withdraw", amount=10 * DOLLAR)
        settle = ("settle-transfer", operation_id := reply["operation"]["operation_id"])
        await system.advance(HOUR_SECONDS)
        assert "may still take" in await admin(system, *settle, "--not-in-ledger", status=1)
        await system.advance(25 * HOUR_SECONDS)
    await system.advance(HOUR_SECONDS)
    assert ("stuck_settlement", operation_id) in await alerts(system)
    assert "either" in await admin(system, *settle, status=1)
    deposit_block = approved["Ok"] + 1
    assert "already paid" in await admin(system, *settle, "--block", deposit_block, status=1)

    await admin(
        system, *settle, *(["--block", deposit_block + 1] if arrives else ["--not-in-ledger"])
    )
    await system.advance(10)
    assert await state(agent, operation_id) == ("done" if arrives else "WITHDRAWAL_FAILED")
    books, left = await agent.call("platform_solvency"), "0" if arrives else str(10 * DOLLAR)
    assert (books["owed"], books["held"], books["outgoing"]) == (left, left, "0")
    assert [action for action, _ in await audited(system)] == ["settle-transfer"]
