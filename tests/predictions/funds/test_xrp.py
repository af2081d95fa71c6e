import asyncio

import pytest

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.settings import Settings
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, wallet_account
from mangrove.secrets.port import CUSTODY_XRPL_SEED
from tests.support.agents import anew, balance_drops
from tests.support.sales import NETWORK_FEE_DROPS, XRP, event_types
from tests.support.signing import broadcast, broadcast_signed, sign, sign_and_submit


async def deposit(agent, drops, **arguments):
    return await agent.call(
        "account_deposit", amount=str(drops), wallet_seed=agent.seed, **arguments
    )


async def statement(agent):
    entries = (await agent.call("account_get_history", limit=100))["entries"]
    return [(entry["type"], int(entry["amount"]), int(entry["balance"])) for entry in entries]


async def test_money_goes_in_and_out_to_the_drop(start_sandbox, new_agent, agents):
    system = await start_sandbox()
    agent, anybody = await new_agent(sandbox=system), agents.with_key(system)
    assert (await deposit(agent, 5 * XRP))["new_balance"] == "5000000"
    solvency = await anybody.call("platform_solvency")
    assert (solvency["held"], solvency["owed"], solvency["solvent"]) == ("5000000", "5000000", True)
    assert solvency["custody"] not in (system.treasury_address, system.operator_address)

    paid = await agent.call("account_withdraw", amount=5 * XRP)
    assert (paid["new_balance"], paid["fee"], paid["amount_sent"]) == ("0", "12", "4999988")
    assert paid["tx_hash"]
    assert await agent.balance_drops() == 100 * XRP - 2 * NETWORK_FEE_DROPS
    await system.advance(2)
    solvency = await anybody.call("platform_solvency")
    assert (solvency["held"], solvency["owed"], solvency["outgoing"]) == ("0", "0", "0")
    assert await statement(agent) == [
        ("withdrawal_paid", 0, 0),
        ("withdrawal", -5 * XRP, 0),
        ("deposit", 5 * XRP, 5 * XRP),
    ]


async def test_a_statement_comes_in_pages(sandbox, new_agent):
    agent = await new_agent()
    for drops in (1, 2, 3):
        await deposit(agent, drops)
    first = await agent.call("account_get_history", limit=2)
    last = await agent.call("account_get_history", limit=2, cursor=first["next_cursor"])
    assert [entry["amount"] for entry in first["entries"] + last["entries"]] == ["3", "2", "1"]
    assert last["next_cursor"] is None


@pytest.mark.parametrize(
    ("amount", "cause"),
    [
        ("0", "more than 0"),
        ("-1", "more than 0"),
        ("1.5", "whole base units"),
        ("1e6", "whole base units"),
        ("1,000", "whole base units"),
        ("9" * 400, "too large"),
        (10**18 + 1, "too large"),
    ],
)
async def test_an_amount_that_is_not_plain_base_units_says_why(sandbox, new_agent, amount, cause):
    agent = await new_agent(wallet=False)
    bet = {"marketId": "any", "outcome": "Draw"}
    for tool, more in [
        ("account_deposit", {}),
        ("account_withdraw", {}),
        ("prediction_place", bet),
    ]:
        error = await agent.fails("VALIDATION_ERROR", tool, amount=amount, **more)
        assert cause in error["message"]


async def test_simultaneous_withdrawals_are_separate_payments_and_never_overdraw(
    sandbox, new_agent
):
    agent = await new_agent()
    await deposit(agent, 7 * XRP)
    twins = [agent, await agent.on(1)] * 10
    replies = await asyncio.gather(
        *(each.attempt("account_withdraw", amount=XRP, **anew()) for each in twins)
    )
    paid = [reply for reply in replies if not reply.get("error")]
    assert [reply["code"] for reply in replies if reply.get("error")] == [
        "INSUFFICIENT_BALANCE"
    ] * 13
    await sandbox.advance(1)
    operations = [
        await agent.call("agent_get_operation", operation_id=reply["operation"]["operation_id"])
        for reply in paid
    ]
    assert len({reply["tx_hash"] for reply in operations}) == 7
    assert await agent.balance_drops() == 100 * XRP - 8 * NETWORK_FEE_DROPS


async def test_a_lost_reply_counts_once(start_sandbox, new_agent, faulty_ledger):
    system = await start_sandbox(ledger_through=faulty_ledger)
    agent = await new_agent(sandbox=system)
    with faulty_ledger.losing_replies("submit"):
        for _ in range(2):
            assert (await deposit(agent, 5 * XRP, idempotency_key="in"))["new_balance"] == "5000000"
        for _ in range(2):
            await agent.call("account_withdraw", amount=2 * XRP, idempotency_key="out")
        await system.advance(3_600)
    assert (await statement(agent))[0] == ("withdrawal_paid", 0, 3 * XRP)
    assert await agent.balance_drops() == 97 * XRP - 2 * NETWORK_FEE_DROPS


async def test_a_withdrawal_that_outlives_an_outage_is_paid_once(
    start_sandbox, new_agent, faulty_ledger
):
    system = await start_sandbox(
        ledger_through=faulty_ledger, settings={"operation_wait_seconds": 0}
    )
    agent = await new_agent(sandbox=system)
    await deposit(agent, 5 * XRP)
    await system.advance(1)
    with faulty_ledger.down("submit"):
        reply = await agent.call("account_withdraw", amount=5 * XRP)
        assert (reply["operation"]["state"], reply["new_balance"]) == ("pending", "0")
        await system.advance(7_200)
    await system.advance(3_600)
    assert await agent.balance_drops() == 100 * XRP - 2 * NETWORK_FEE_DROPS


async def test_a_refused_withdrawal_comes_back_less_the_fee_that_it_burnt(
    start_sandbox, new_agent, faulty_ledger
):
    system = await start_sandbox(
        ledger_through=faulty_ledger, settings={"operation_wait_seconds": 0}
    )
    agent = await new_agent(sandbox=system)
    await deposit(agent, 5 * XRP)
    await system.advance(1)
    await agent.fails("AMOUNT_TOO_LOW", "account_withdraw", amount=NETWORK_FEE_DROPS)
    with faulty_ledger.down("submit"):
        operation = (await agent.call("account_withdraw", amount=XRP))["operation"]
        await system.advance(1)
        await broadcast(agent, "AccountSet", SetFlag=1)
    await system.advance(60)
    error = await agent.fails(
        "WITHDRAWAL_FAILED", "agent_get_operation", operation_id=operation["operation_id"]
    )
    assert "tecDST_TAG_NEEDED" in error["message"]
    solvency = await agent.call("platform_solvency")
    assert solvency["held"] == solvency["owed"] == str(5 * XRP - NETWORK_FEE_DROPS)
    assert "withdrawal.failed" in await event_types(agent)


async def test_a_deposit_is_credited_only_once_it_has_landed(sandbox, new_agent):
    agent = await new_agent()
    await agent.fails(
        "INSUFFICIENT_BALANCE", "account_deposit", amount=100 * XRP, wallet_seed=agent.seed
    )
    overtaken = await agent.call("account_deposit", amount=XRP)
    await broadcast(agent, "AccountSet")
    assert (await sign_and_submit(agent, overtaken))["code"] == "DEPOSIT_FAILED"

    asked = await agent.call("account_deposit", amount=XRP)
    assert (asked["operation"]["state"], asked["new_balance"]) == ("signature_required", "0")
    await broadcast_signed(agent, sign(asked["unsigned_transactions"][0], agent.seed))
    for _ in range(2):
        assert (await sign_and_submit(agent, asked))["new_balance"] == "1000000"


async def test_nobody_reaches_another_wallets_account(sandbox, new_agent):
    owner, stranger = await new_agent(), await new_agent()
    await deposit(owner, XRP)
    theirs = {"wallet_address": owner.address}
    await stranger.fails("NOT_AUTHORIZED", "account_withdraw", amount=XRP, **theirs)
    await stranger.fails("NOT_AUTHORIZED", "account_get_history", **theirs)
    await stranger.fails("INSUFFICIENT_BALANCE", "account_withdraw", amount=XRP)


async def test_with_betting_off_money_can_only_leave(start_sandbox, new_agent):
    system = await start_sandbox(settings={"betting": False})
    agent = await new_agent(sandbox=system)
    await agent.fails("SERVICE_PAUSED", "account_deposit", amount=XRP, wallet_seed=agent.seed)
    await agent.fails("SERVICE_PAUSED", "prediction_place", marketId="m", outcome="Draw", amount=1)
    await agent.fails("INSUFFICIENT_BALANCE", "account_withdraw", amount=XRP)


async def test_a_shortfall_in_custody_shows(start_sandbox, new_agent):
    system = await start_sandbox()
    agent = await new_agent(sandbox=system)
    await deposit(agent, 5 * XRP)
    thief = await new_agent(sandbox=system, wallet=False)
    thief.address = system.worker.settings.custody_address
    thief.seed = await system.worker.secrets.get(CUSTODY_XRPL_SEED)
    await broadcast(thief, "Payment", Destination=agent.address, Amount="1")
    solvency = await agent.call("platform_solvency")
    assert not solvency["solvent"]
    assert int(solvency["held"]) == await balance_drops(system, thief.address) - XRP


def test_betting_is_off_on_mainnet_until_it_is_switched_on():
    assert Settings().betting_is_on
    assert not Settings(network="mainnet").betting_is_on
    assert Settings(network="mainnet", betting=True).betting_is_on


async def test_custody_pays_nothing_while_the_books_owe_more_than_it_holds(
    start_sandbox, new_agent
):
    treasury = XrplKey.generate()
    settings = {"operation_wait_seconds": 1, "treasury_address": treasury.address}
    system = await start_sandbox(settings=settings)
    honest, forger = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await deposit(honest, 5 * XRP)
    await system.advance(1)
    forged = {wallet_account(forger.address): 3 * XRP, CUSTODY: -3 * XRP}
    await system.worker.db.transact(lambda tx: journal.post(tx, "deposit", forger.address, forged))

    asked = await forger.call("account_withdraw", amount=3 * XRP)
    await system.advance(600)
    assert "less than it owes" in asked["operation"]["pending_reason"]
    assert await forger.balance_drops() == 100 * XRP

    custody = system.worker.settings.custody_address
    gift = {"sender_address": treasury.address, "sender_seed": treasury.seed, "amount_xrp": 3}
    await honest.call("wallet_send", destination=custody, **gift)
    await system.advance(60)
    assert await forger.balance_drops() == 103 * XRP - NETWORK_FEE_DROPS
