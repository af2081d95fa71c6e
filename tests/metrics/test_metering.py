import asyncio

from mangrove.chains.xrpl.transactions import _MEMO_TYPE
from tests.support.agents import anew
from tests.support.sales import XRP, event_types, treasury_drops
from tests.support.signing import broadcast, broadcast_signed
from tests.support.x402 import challenge, pay, stock_xrpl_payment, xrpl_payment

OVERVIEW, BUY = "metrics_market_overview", "metrics_buy_credits"


async def use_up(agent):
    for _ in range(50):
        await agent.call(OVERVIEW)


async def remaining(agent, **arguments):
    return (await agent.call(OVERVIEW, **arguments))["usage"]["calls_remaining"]


async def test_sixty_simultaneous_calls_on_two_instances_get_fifty_answers(sandbox, new_agent):
    agent = await new_agent()
    twins = [agent, await agent.on(1)] * 30
    replies = await asyncio.gather(*(twin.attempt(OVERVIEW) for twin in twins))
    used = sorted(reply["usage"]["calls_used"] for reply in replies if "usage" in reply)
    assert used == list(range(1, 51))
    refusals = [reply for reply in replies if "usage" not in reply]
    assert {reply["code"] for reply in refusals} == {"USAGE_LIMIT_EXCEEDED"}
    assert sandbox.treasury_address in refusals[0]["suggestion"]


async def test_neither_a_fresh_wallet_nor_a_fresh_agent_resets_the_free_calls(
    module_sandbox, new_agent
):
    system = await module_sandbox()
    agent, heir = await new_agent(sandbox=system), await new_agent(sandbox=system, wallet=False)
    await heir.fails("WALLET_NOT_FOUND", OVERVIEW)
    await use_up(agent)
    fresh = await agent.call("wallet_create")
    await agent.fails("USAGE_LIMIT_EXCEEDED", OVERVIEW, wallet_address=fresh["address"])
    await heir.fails("NOT_AUTHORIZED", OVERVIEW, wallet_address=fresh["address"])
    await heir.call("wallet_link", address=agent.address, wallet_seed=agent.seed)
    await heir.fails("USAGE_LIMIT_EXCEEDED", OVERVIEW)


async def test_a_failed_call_costs_nothing(sandbox, new_agent):
    agent = await new_agent()
    await agent.fails("INVALID_TIME_WINDOW", OVERVIEW, time_window="1y")
    usage = (await agent.call(OVERVIEW))["usage"]
    assert usage == {"calls_used": 1, "calls_remaining": 49, "tier": "free"}


async def test_credits_bought_by_x402_count_once_though_the_treasury_is_watched(
    module_sandbox, new_agent
):
    system = await module_sandbox()
    agent, before = await new_agent(sandbox=system), await treasury_drops(system)
    payment = await stock_xrpl_payment(agent, await challenge(agent, BUY))
    for _ in range(2):
        reply, receipt = await pay(agent, BUY, payment)
        assert (reply["calls_added"], receipt["success"]) == (500, True)
    await agent.call(BUY, wallet_seed=agent.seed, **anew())
    await system.advance(600)
    usage = (await agent.call(OVERVIEW))["usage"]
    assert usage == {"calls_used": 1, "calls_remaining": 1_049, "tier": "standard"}
    assert await treasury_drops(system) == before + 20 * XRP


async def test_a_plain_payment_is_credited_to_its_sender_once_with_no_call(
    module_sandbox, new_agent
):
    system = await module_sandbox()
    agent, treasury = await new_agent(sandbox=system), system.treasury_address
    await broadcast(agent, "Payment", Destination=treasury, Amount=str(10 * XRP))
    await broadcast(agent, "Payment", Destination=treasury, Amount=str(10 * XRP - 1))
    await agent.call(
        "wallet_send",
        sender_address=agent.address,
        sender_seed=agent.seed,
        destination=treasury,
        amount_xrp=15,
    )
    for _ in range(2):
        await system.advance(300)
    assert await event_types(agent) == ["credits.added"] * 3
    assert await remaining(agent) == 49 + 500 + 499 + 750


async def test_a_payment_credited_as_plain_cannot_be_presented_too(module_sandbox, new_agent):
    system = await module_sandbox()
    agent = await new_agent(sandbox=system)
    payment = await xrpl_payment(agent, await challenge(agent, BUY))
    await broadcast_signed(agent, payment["payload"]["signedTxBlob"])
    await system.advance(300)
    assert (await pay(agent, BUY, payment))[0]["code"] == "PAYMENT_ALREADY_USED"
    assert await remaining(agent) == 549


async def test_an_agent_out_of_calls_can_pay_and_go_on_at_once(module_sandbox, new_agent):
    system = await module_sandbox()
    agent = await new_agent(sandbox=system)
    await use_up(agent)
    await broadcast(agent, "Payment", Destination=system.treasury_address, Amount=str(10 * XRP))
    assert await remaining(agent) == 499


async def test_a_large_swaps_fee_buys_nothing_and_a_forged_memo_stalls_nothing(
    module_sandbox, new_agent
):
    system = await module_sandbox()
    agent, before = await new_agent(sandbox=system), await treasury_drops(system)
    await system.fund(agent.address, 30_000 * XRP)
    quotes = await agent.call(
        "dex_get_quote", input_token="XRP", output_token="USD", amount=25_000, venue_id="xpmarket"
    )
    swap = {"quote_id": quotes["best_quote"]["quote_id"], "max_price_impact_percent": 10}
    await agent.call("dex_swap", **swap, wallet_seed=agent.seed)
    assert await treasury_drops(system) >= before + 10 * XRP
    for name in (b"a/b", b"__id__", b"\xff\x00"):
        memos = [{"Memo": {"MemoType": _MEMO_TYPE, "MemoData": name.hex().upper()}}]
        await broadcast(
            agent, "Payment", Destination=system.treasury_address, Amount=str(10 * XRP), Memos=memos
        )
    await system.advance(300)
    assert await remaining(agent) == 49 + 3 * 500
