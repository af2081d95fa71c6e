import json
import re
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from mangrove.core.clock import DAY, HOUR, MINUTE
from mangrove.core.errors import UnavailableError
from mangrove.core.logs import JsonFormatter
from mangrove.operations.evm.operator import BaseOperator, BaseOperatorAccount
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, wallet_account
from mangrove.predictions.markets.feed import FeedState
from mangrove.store.port import Delete
from mangrove.tasks.jobs import Jobs
from mangrove.watchdog.models import ALERTS
from tests.support.admin import alerts
from tests.support.dollars import Dollars
from tests.support.football import fixture
from tests.support.icrc import Holder
from tests.support.sales import HOUR_SECONDS, STATIC, XRP, Sale


@pytest.fixture
def raised(caplog):
    """The alerts in the log of one sweep, five minutes on."""

    async def sweep(system, minutes=5):
        system.cloud.paused = True
        await system.cloud.drain()
        await system.clock.move_to(system.clock.now() + minutes * MINUTE)
        caplog.clear()
        assert await system.cloud.fire("sweep") == 204
        lines = [json.loads(JsonFormatter().format(each)) for each in caplog.records]
        found = [line for line in lines if "alert" in line]
        assert all(line["severity"] == "ERROR" for line in found)
        return {(line["alert"], line["subject"]) for line in found}

    return sweep


@pytest.fixture
async def sale(start_sandbox, new_agent, faulty_ledger):
    settings = {"operation_wait_seconds": 1}
    system = await start_sandbox(ledger_through=faulty_ledger, settings=settings)
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system), **STATIC)
    for step in (sale.offered, sale.accepted):
        await step()
        await system.advance(1)
    return sale


async def test_a_release_that_cannot_land_is_stuck_and_then_near_its_deadline(
    sale, faulty_ledger, raised
):
    system = sale.buyer.sandbox
    await sale.delivered()
    await system.advance(45 * HOUR_SECONDS)
    await sale.offer()  # Its link is checked while the ledger still answers.
    with faulty_ledger.down():
        stuck = ("stuck_settlement", (await sale.confirmed())["operation"]["operation_id"])
        assert await raised(system) == set()
        assert await raised(system, 15) == {stuck}
        assert await raised(system, 60) == {stuck, ("escrow_near_deadline", sale.offer_id)}
    await system.advance(11 * 60)
    assert await raised(system) == set()


async def test_a_silent_buyer_near_the_deadline_is_no_alert(sale, raised):
    await sale.delivered()
    await sale.buyer.sandbox.advance(47.5 * HOUR_SECONDS)
    assert await raised(sale.buyer.sandbox) == set()


@pytest.mark.parametrize("cancelled", [False, True])
async def test_an_overdue_refund_is_an_alert_until_it_lands(sale, faulty_ledger, raised, cancelled):
    system = sale.buyer.sandbox
    if cancelled:
        await sale.cancelled_by(sale.buyer)
    await system.advance(47.9 * HOUR_SECONDS)
    with faulty_ledger.down():
        assert await raised(system, 10) == set()
        assert await raised(system, 20) == {("escrow_near_deadline", sale.offer_id)}
    await system.advance(11 * 60)
    assert (await sale.offer())["escrow_refunded"]
    assert await raised(system) == set()


async def test_a_job_that_keeps_failing_is_stuck(start_sandbox, raised):
    system = await start_sandbox()

    async def schedule(tx):
        system.worker.get(Jobs).schedule(tx, "unknown", "kind")

    await system.worker.db.transact(schedule)
    assert await raised(system) == set()
    await system.advance(HOUR_SECONDS)
    assert await raised(system) == {("stuck_settlement", "unknown:kind")}


async def test_a_feed_with_no_result_long_after_kickoff_is_stale(
    start_sandbox, raised, monkeypatch
):
    monkeypatch.setenv("MANGROVE_SANDBOX_HOUSE_MATCHES", "false")
    system = await start_sandbox(chains=["icp"], settings={"feed_stale_after_hours": 6})
    now = system.clock.now()
    matches = [fixture(1, now + HOUR), fixture(2, now + 9 * DAY)]
    await Holder(system).control("POST", "/sandbox/matches", matches)
    assert await raised(system) == set()
    await system.advance(8 * HOUR_SECONDS)
    assert await raised(system) == {("stale_oracle", "oracle")}


async def test_a_new_deployment_has_twenty_minutes_for_its_first_sync(start_sandbox, raised):
    system = await start_sandbox(chains=["icp"])
    assert await raised(system) == set()

    async def forget_the_sync(tx):
        tx.delete(FeedState, (await tx.get(FeedState, "oracle")).id)

    await system.worker.db.transact(forget_the_sync)
    assert await raised(system) == set()
    assert await raised(system, 15) == {("stale_oracle", "oracle")}


async def test_a_low_wallet_is_logged_every_five_minutes_until_it_is_funded(start_sandbox, raised):
    system = await start_sandbox(settings={"operator_refund_floor_drops": 1_000 * XRP})
    low = {("low_operator_wallet", system.operator_address)}
    assert await raised(system) == low == await alerts(system)
    assert await raised(system, 1) == set()
    assert await raised(system, 4) == low
    await system.fund(system.operator_address, 10 * XRP)
    assert await raised(system) == set()


async def test_books_that_owe_one_drop_more_than_custody_holds_are_insolvent(
    start_sandbox, new_agent, raised
):
    system = await start_sandbox()
    bettor = await new_agent(sandbox=system)
    await bettor.call("account_deposit", amount=str(XRP), wallet_seed=bettor.seed)
    assert await raised(system) == set()
    unbacked = {CUSTODY: -1, wallet_account(bettor.address): 1}
    await system.worker.db.transact(
        lambda tx: journal.post(tx, "deposit", bettor.address, unbacked)
    )
    assert await raised(system) == {("insolvent", system.worker.settings.custody_address)}


async def test_a_check_that_breaks_fails_neither_the_sweep_nor_the_others(
    start_sandbox, raised, monkeypatch, caplog
):
    system = await start_sandbox(settings={"operator_refund_floor_drops": 1_000 * XRP})
    monkeypatch.setattr(journal, "book_totals", None)
    assert await raised(system) == {("low_operator_wallet", system.operator_address)}
    assert [each.check for each in caplog.records if hasattr(each, "check")] == ["solvency"]


@pytest.mark.parametrize(
    "failure", [TimeoutError(), UnavailableError("SECRETS_UNAVAILABLE", "It cannot be read.")]
)
async def test_a_first_sweep_that_fails_says_so_and_the_next_opens_sales_in_usdc(
    start_sandbox, new_agent, raised, monkeypatch, caplog, failure
):
    dollars = await Dollars.start(start_sandbox, new_agent)
    system, sale = dollars.sandbox, await dollars.sale()
    await sale.listed()
    await system.worker.db.store.commit(
        [Delete(BaseOperatorAccount.key_of(BaseOperatorAccount.ID))]
    )

    with monkeypatch.context() as patch:
        patch.setattr(BaseOperator, "note_address", AsyncMock(side_effect=failure))
        await raised(system)
    assert [each.record for each in caplog.records if hasattr(each, "record")] == ["addresses"]
    await sale.buyer.fails("SERVICE_PAUSED", "marketplace_make_offer", **sale.offer_arguments)

    await raised(system, 1)
    system.cloud.paused = False
    assert (await sale.offered())["status"] == "pending"


def test_each_alert_has_a_runbook():
    page = (Path(__file__).parents[2] / "docs/operators/runbooks.md").read_text()
    headings = re.findall(r"^## (.+)$", page, re.MULTILINE)
    assert headings[: len(ALERTS)] == [a.replace("_", "-") for a in ALERTS]
