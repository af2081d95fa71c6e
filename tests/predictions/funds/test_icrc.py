import asyncio
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from mangrove.core.clock import DAY
from mangrove.sandbox.icp.canister import RejectError
from tests.support.agents import anew
from tests.support.football import final, fixture
from tests.support.icrc import DOLLAR, FEE, Holder, ledger_of, replica_of

HOUR_SECONDS = 3600


@pytest.fixture
def open_account(start_sandbox, new_agent):
    """A linked holder of 100 dollars, less one fee, who has approved custody for 50."""

    async def start(wait_seconds=9, curve="ed25519"):
        settings = {"operation_wait_seconds": wait_seconds}
        system = await start_sandbox(betting_token="icrc", instances=2, settings=settings)
        agent = await new_agent(sandbox=system, wallet=False)
        holder = await Holder(system, curve).fund(100)
        await holder.link(agent)
        custody = (await holder.control("GET", "/sandbox"))["custody_address"]
        assert "Ok" in await holder.approve(custody, 50 * DOLLAR)
        return SimpleNamespace(system=system, agent=agent, holder=holder, custody=custody)

    return start


@contextmanager
def transfers_meeting(system, fault):
    """`fault(run)` handles each update in the ledger's place. Gives the arguments that came."""
    ledger, seen = ledger_of(system), []
    handle = ledger.handle

    def faulty(method, arg, caller, *, is_query):
        if is_query:
            return handle(method, arg, caller, is_query=True)
        seen.append(arg)
        return fault(lambda: handle(method, arg, caller, is_query=False))

    ledger.handle = faulty
    try:
        yield seen
    finally:
        del ledger.handle


def never_arriving(run):
    raise RejectError("The canister is stopped.")


async def unanswered(it, tool, amount, *, arrives=True):
    """Begins an operation whose sends get no answer, and gives the arguments that name it."""
    replica_of(it.system).loses_replies = True
    with transfers_meeting(it.system, (lambda run: run()) if arrives else never_arriving) as seen:
        reply = await it.agent.call(tool, amount=str(amount))
        await it.system.advance(30)
    replica_of(it.system).loses_replies = False
    assert reply["operation"]["state"] == "pending"
    assert len(seen) > 1
    assert len(set(seen)) == 1
    return {"operation_id": reply["operation"]["operation_id"]}


async def state(it, operation):
    return (await it.agent.call("agent_get_operation", **operation))["operation"]["state"]


async def assert_books(it, owed):
    await it.system.advance(6)
    solvency = await it.agent.call("platform_solvency")
    assert (solvency["owed"], solvency["held"], solvency["outgoing"]) == (str(owed), str(owed), "0")
    assert await it.holder.balance(it.custody) == owed


def set_fee(system, units):
    with ledger_of(system).books() as books:
        books.fee_units = units


@pytest.mark.parametrize("curve", ["ed25519", "secp256k1"])
async def test_approve_deposit_and_withdraw_are_exact(open_account, curve):
    it = await open_account(curve=curve)
    deposit = await it.agent.call("account_deposit", amount="20000000")
    assert (deposit["new_balance"], deposit["operation"]["state"]) == ("20000000", "done")
    assert await it.holder.balance() == 80 * DOLLAR - 2 * FEE
    await assert_books(it, 20 * DOLLAR)

    by_key = {"wallet_seed": it.holder.identity.privkey}
    withdrawal = await it.agent.call("account_withdraw", amount="20000000", **by_key)
    assert (withdrawal["new_balance"], withdrawal["fee"]) == ("0", str(FEE))
    assert await it.holder.balance() == 100 * DOLLAR - 3 * FEE
    await assert_books(it, 0)


async def test_a_bettor_goes_from_approval_to_claim_and_custody_ends_empty(open_account, new_agent):
    it = await open_account()
    rival, rivals = await new_agent(sandbox=it.system, wallet=False), Holder(it.system, "secp256k1")
    await (await rivals.fund(100)).link(rival)
    token = (await rival.call("account_get_info"))["token"]
    await rivals.approve(token["spender"], 20 * DOLLAR + int(token["fee"]))
    match = fixture(7, it.system.clock.now() + DAY, home="Icrc Town")
    await it.holder.control("POST", "/sandbox/matches", [match])
    await it.system.advance(6 * HOUR_SECONDS)
    markets = (await rival.call("markets_list_open"))["markets"]
    market = next(each["marketId"] for each in markets if "Icrc Town" in each["matchDetails"])
    for agent, outcome in ((it.agent, "HomeWin"), (rival, "Draw")):
        await agent.call("account_deposit", amount="20000000")
        await agent.call("prediction_place", marketId=market, outcome=outcome, amount="7000000")

    await it.system.advance(20 * HOUR_SECONDS)
    await it.holder.control("POST", "/sandbox/matches", [final(7, 2, 0)])
    for _ in range(3):
        await it.system.advance(HOUR_SECONDS)
    claim = await it.agent.call("prediction_claim_winnings", marketId=market)
    assert (claim["amount_claimed"], claim["new_balance"]) == ("14000000", "27000000")
    await it.agent.call("account_withdraw", amount="27000000")
    await rival.call("account_withdraw", amount="13000000")
    assert await it.holder.balance() == 107 * DOLLAR - 3 * FEE
    assert await rivals.balance() == 93 * DOLLAR - 3 * FEE
    await assert_books(it, 0)


async def test_a_deposit_that_cannot_work_says_what_to_do(open_account):
    it = await open_account()
    await it.agent.fails("INSUFFICIENT_BALANCE", "account_deposit", amount=100 * DOLLAR)
    error = await it.agent.fails("INSUFFICIENT_ALLOWANCE", "account_deposit", amount=50 * DOLLAR)
    assert f"spender {it.custody} and amount {50 * DOLLAR + FEE}" in error["suggestion"]
    await it.holder.approve(error["spender"], int(error["required"]))
    await it.agent.call("account_deposit", amount=50 * DOLLAR)
    await assert_books(it, 50 * DOLLAR)


async def test_nobody_can_pull_anothers_allowance(open_account, new_agent):
    it = await open_account()
    other, own = await new_agent(sandbox=it.system), await Holder(it.system).fund(5)
    await other.fails("WALLET_NOT_FOUND", "account_deposit", amount="1")
    await own.link(other)
    theirs = {"amount": "1", "wallet_address": it.holder.principal.upper()}
    await other.fails("NOT_AUTHORIZED", "account_deposit", **theirs)
    own_key = {"wallet_seed": own.identity.privkey}
    await other.fails("NOT_AUTHORIZED", "account_deposit", **theirs, **own_key)
    await other.fails("INSUFFICIENT_ALLOWANCE", "account_deposit", amount="1")
    for of_xrpl in ({"wallet_address": other.address}, {"wallet_seed": other.seed}):
        await other.fails("VALIDATION_ERROR", "account_deposit", amount="1", **of_xrpl)
    assert await it.holder.balance() == 100 * DOLLAR - FEE


async def test_two_equal_withdrawals_at_once_are_two_payments(open_account):
    it = await open_account()
    await it.agent.call("account_deposit", amount=20 * DOLLAR)
    both = (it.agent, await it.agent.on(1))
    paid = await asyncio.gather(
        *(a.call("account_withdraw", amount=10 * DOLLAR, **anew()) for a in both)
    )
    assert paid[0]["tx_hash"] != paid[1]["tx_hash"]
    assert await it.holder.balance() == 100 * DOLLAR - 4 * FEE
    await assert_books(it, 0)


async def test_a_transfer_whose_reply_is_lost_counts_once(open_account):
    it = await open_account(wait_seconds=0.1)
    for tool, owed in (("account_deposit", 20 * DOLLAR), ("account_withdraw", 0)):
        operation = await unanswered(it, tool, 20 * DOLLAR)
        await it.system.advance(HOUR_SECONDS)
        assert await state(it, operation) == "done"
        await assert_books(it, owed)
    assert await it.holder.balance() == 100 * DOLLAR - 3 * FEE


async def test_a_refusal_counts_only_once_no_lost_send_can_arrive(open_account):
    it = await open_account(wait_seconds=0.1)
    operation = await unanswered(it, "account_deposit", DOLLAR, arrives=False)
    with ledger_of(it.system).books() as books:
        books.allowances.clear()
    await it.system.advance(300)
    assert await state(it, operation) == "pending"
    await it.system.advance(HOUR_SECONDS)
    error = await it.agent.fails("DEPOSIT_FAILED", "agent_get_operation", **operation)
    assert error["chain_result"] == "InsufficientAllowance"
    await assert_books(it, 0)


async def test_a_busy_ledger_is_waited_for_until_the_transfer_is_too_old(open_account):
    it = await open_account(wait_seconds=0.1)
    for busy_seconds, code in ((10, None), (25 * HOUR_SECONDS, "DEPOSIT_FAILED")):
        with ledger_of(it.system).books() as books:
            books.throttled = True
        reply = await it.agent.call("account_deposit", amount=DOLLAR)
        await it.system.advance(busy_seconds)
        with ledger_of(it.system).books() as books:
            books.throttled = False
        await it.system.advance(2 * HOUR_SECONDS)
        operation_id = reply["operation"]["operation_id"]
        reply = await it.agent.attempt("agent_get_operation", operation_id=operation_id)
        assert reply.get("code") == code
        await assert_books(it, DOLLAR)


async def test_a_deposit_repeated_after_a_kill_is_pulled_once(start_dev, new_agent):
    dev = await start_dev("--betting-token", "icrc")
    agent, holder = await new_agent(sandbox=dev, wallet=False), await Holder(dev).fund(10)
    await holder.link(agent)
    custody = (await holder.control("GET", "/sandbox"))["custody_address"]
    await holder.approve(custody, 9 * DOLLAR)
    deposit = {"amount": DOLLAR, "idempotency_key": "first"}
    await agent.call("account_deposit", **deposit)
    await dev.restart()
    assert (await agent.call("account_deposit", **deposit))["new_balance"] == str(DOLLAR)
    assert (await agent.call("account_deposit", amount=1))["new_balance"] == str(DOLLAR + 1)
    assert await holder.balance(custody) == DOLLAR + 1


async def test_a_changed_fee_fails_a_withdrawal_and_gives_it_all_back(open_account):
    it = await open_account()
    await it.agent.call("account_deposit", amount=DOLLAR)

    def raising_the_fee(run):
        set_fee(it.system, 2 * FEE)
        return run()

    with transfers_meeting(it.system, raising_the_fee):
        error = await it.agent.fails("WITHDRAWAL_FAILED", "account_withdraw", amount=DOLLAR)
    assert error["chain_result"] == "BadFee"
    await assert_books(it, DOLLAR)
    await it.system.advance(10)
    assert (await it.agent.call("account_withdraw", amount=DOLLAR))["fee"] == str(2 * FEE)
    await assert_books(it, 0)


async def test_a_paid_withdrawal_is_not_given_back_when_the_ledger_will_not_say(
    open_account, caplog
):
    it = await open_account(wait_seconds=0.1)
    await it.agent.call("account_deposit", amount=20 * DOLLAR)
    await it.system.advance(5)
    operation = await unanswered(it, "account_withdraw", 10 * DOLLAR)
    set_fee(it.system, 2 * FEE)
    await it.system.advance(25 * HOUR_SECONDS)
    set_fee(it.system, FEE)
    await it.system.advance(2 * HOUR_SECONDS)

    assert await state(it, operation) == "pending"
    assert await it.holder.balance(it.custody) == 10 * DOLLAR
    assert (await it.agent.call("platform_solvency"))["owed"] == str(10 * DOLLAR)
    alerts = [each for each in caplog.records if "memo" in each.message]
    assert {(each.levelname, each.result) for each in alerts} == {
        ("ERROR", "BadFee"),
        ("ERROR", "TooOld"),
    }
