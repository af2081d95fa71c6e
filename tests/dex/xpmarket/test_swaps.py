import asyncio

import httpx
import pytest

from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.roster import PARTS
from mangrove.sandbox.system import Sandbox
from tests.support.agents import balance_drops, ledger_call
from tests.support.sales import NETWORK_FEE_DROPS, XRP
from tests.support.signing import broadcast, broadcast_signed, sign, sign_and_submit

PAST_THE_LANDING_WINDOW_SECONDS = 1_500


async def quote(agent, sell="XRP", buy="USD", amount=20):
    # Plain "USD" means RLUSD, so the sandbox's other dollar goes by its id.
    plain_dollar = agent.sandbox.worker.settings.xrpl_tokens[0]
    sell, buy = (plain_dollar if each == "USD" else each for each in (sell, buy))
    reply = await agent.call(
        "dex_get_quote", input_token=sell, output_token=buy, amount=amount, venue_id="xpmarket"
    )
    return reply["best_quote"]


async def swap(agent, quoted, **more):
    arguments = {"quote_id": quoted["quote_id"], "wallet_seed": agent.seed, **more}
    return await agent.attempt("dex_swap", **arguments)


async def holdings(agent):
    reply = await agent.call("wallet_balance", address=agent.address)
    tokens = {line["currency"]: line["balance"] for line in reply["tokens"]}
    return {"XRP": reply["balance_xrp"], "USD": 0, "RLUSD": 0, "USDC": 0, **tokens}


async def status(agent, reply):
    await agent.sandbox.advance(0)
    return await agent.call("dex_swap_status", swap_id=reply["swap_id"])


async def move_the_price(whale):
    await whale.sandbox.fund(whale.address, 10_000 * XRP)
    assert (await swap(whale, await quote(whale, amount=10_000)))["status"] == "confirmed"


async def fund(agent, token, amount):
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        body = {"address": agent.address, "token": token, "amount": amount}
        return await http.post(agent.sandbox.urls[0].replace("/mcp", "/sandbox/fund"), json=body)


async def test_the_wallet_and_the_treasury_change_by_what_the_reply_says(sandbox, new_agent):
    agent = await new_agent()
    await sandbox.fund(agent.address, 20_000 * XRP)
    for sell, buy, amount, sent in [
        ("XRP", "USD", 9_000, 3),
        ("XRP", "USD", 0.001, 1),
        ("USD", "RLUSD", 100.123456789, 3),
        ("USD", "XRP", 3_000, 2),
        ("XRP", "USDC", 50, 3),
        ("USDC", "XRP", "all", 2),
    ]:
        before = await holdings(agent)
        treasury = await balance_drops(sandbox, sandbox.treasury_address)
        quoted = await quote(agent, sell, buy, before[sell] if amount == "all" else amount)
        reply = await swap(agent, quoted, slippage_percent=0)
        assert (reply.get("status"), reply.get("fee_owed")) == ("confirmed", False), reply
        assert reply["output_amount"] == pytest.approx(quoted["output_amount"], rel=1e-6)
        assert reply["total_cost"] == pytest.approx(quoted["total_cost"], rel=1e-12)

        fee_drops = round(reply["mangrove_fee"] * XRP)
        worth_drops = quoted["input_amount"] * XRP * (1 if sell == "XRP" else 2)
        assert fee_drops == pytest.approx(worth_drops * 0.0005, rel=0.06, abs=1)
        assert await balance_drops(sandbox, sandbox.treasury_address) == treasury + fee_drops
        before[sell] -= reply["total_cost"]
        before[buy] += reply["output_amount"]
        before["XRP"] -= sent * NETWORK_FEE_DROPS / XRP
        if "XRP" not in (sell, buy):
            before["XRP"] -= reply["mangrove_fee"]
        assert await holdings(agent) == pytest.approx(before, rel=0, abs=1e-9)


async def test_only_the_first_swap_opens_a_line_and_it_says_what_that_holds(sandbox, new_agent):
    agent = await new_agent()
    quoted = await quote(agent)
    assert "0.2 XRP" in quoted["notes"][0]
    assert "0.2 XRP" in (await swap(agent, quoted))["notes"][0]
    assert (await swap(agent, await quote(agent)))["notes"] == []
    balance = await agent.call("wallet_balance", address=agent.address)
    assert (balance["reserve_xrp"], balance["tokens"][0]["asset"]) == (1.2, quoted["output_asset"])


async def test_a_line_that_is_too_small_is_raised_and_the_tap_needs_room(sandbox, new_agent):
    agent = await new_agent()
    quoted = await quote(agent, buy="RLUSD")
    assert "no trust line" in (await fund(agent, "usd", 1)).json()["message"]
    currency, issuer = quoted["output_asset"].split(".")
    limit = {"currency": currency, "issuer": issuer, "value": "2"}
    assert await broadcast(agent, "TrustSet", LimitAmount=limit) == "tesSUCCESS"
    assert (await fund(agent, "usd", 1.5)).is_success
    assert (await fund(agent, "usd", 1)).is_client_error
    reply = await swap(agent, quoted)
    assert "raises the limit" in reply["notes"][0]
    assert (await holdings(agent))["RLUSD"] == pytest.approx(1.5 + quoted["output_amount"])


async def test_a_short_wallet_is_refused_before_anything_is_sent(sandbox, new_agent):
    agent = await new_agent()
    for quoted in (await quote(agent, amount=98.8), await quote(agent, "USD", "XRP")):
        assert (await swap(agent, quoted))["code"] == "INSUFFICIENT_BALANCE"
    assert await agent.balance_drops() == 100 * XRP


async def test_pairs_are_those_with_liquidity(sandbox, new_agent):
    agent = await new_agent()
    pairs = (await agent.call("dex_supported_pairs", venue_id="xpmarket"))["pairs"]
    names = [f"{each['base_token']}/{each['quote_token']}" for each in pairs]
    assert names == ["XRP/USD", "XRP/RLUSD", "XRP/USDC", "USD/RLUSD"]
    for code, token in [
        ("NO_LIQUIDITY", f"EUR:{agent.address}"),
        ("PAIR_NOT_SUPPORTED", "USD.rvYAfWj5gh67oV6fW32ZzP3Aw4Eubs59B"),
    ]:
        await agent.fails(code, "dex_get_quote", input_token="XRP", output_token=token, amount=1)


async def test_two_swaps_of_one_quote_on_two_instances_trade_once(sandbox, new_agent):
    agent = await new_agent()
    quoted, twin = await quote(agent), await agent.on(1)
    first, second = await asyncio.gather(swap(agent, quoted), swap(twin, quoted))
    assert (first["status"], first["tx_hash"]) == ("confirmed", second["tx_hash"])
    assert await agent.balance_drops() == 79_990_000 - 3 * NETWORK_FEE_DROPS


async def test_a_wallets_swaps_at_once_never_share_a_number(sandbox, new_agent):
    agent = await new_agent()
    quotes = [await quote(agent, buy=token) for token in ("USD", "RLUSD")]
    replies = await asyncio.gather(swap(agent, quotes[0]), swap(await agent.on(1), quotes[1]))
    await sandbox.advance(10)
    assert [(await status(agent, each))["status"] for each in replies] == ["confirmed"] * 2
    assert await agent.balance_drops() == 100 * XRP - 2 * (20_010_000 + 3 * NETWORK_FEE_DROPS)


async def test_a_wallet_may_sign_for_itself(sandbox, new_agent):
    agent = await new_agent()
    reply = await swap(agent, await quote(agent), wallet_seed=None)
    assert (reply["status"], reply["operation"]["state"]) == ("pending", "signature_required")
    assert (await sign_and_submit(agent, reply))["status"] == "confirmed"
    assert await agent.balance_drops() == 79_990_000 - 3 * NETWORK_FEE_DROPS


async def test_a_wallet_may_hand_back_a_trust_line_that_it_has_sent(sandbox, new_agent):
    agent = await new_agent()
    reply = await swap(agent, await quote(agent), wallet_seed=None)
    trust_line = sign(reply["unsigned_transactions"][0], agent.seed)
    assert await broadcast_signed(agent, trust_line) == "tesSUCCESS"
    assert len((await status(agent, reply))["unsigned_transactions"]) == 2
    assert (await sign_and_submit(agent, reply))["status"] == "confirmed"
    assert await agent.balance_drops() == 79_990_000 - 3 * NETWORK_FEE_DROPS


async def test_a_price_that_has_moved_costs_only_network_fees(start_sandbox, new_agent):
    sandbox = await start_sandbox()
    agent, whale = await new_agent(sandbox=sandbox), await new_agent(sandbox=sandbox)
    stale, unsigned = await quote(agent), await swap(agent, await quote(agent), wallet_seed=None)
    await move_the_price(whale)

    assert (await swap(agent, stale))["code"] == "SLIPPAGE_EXCEEDED"
    assert await agent.balance_drops() == 100 * XRP
    error = await sign_and_submit(agent, unsigned)
    assert (error["code"], error["chain_result"]) == ("SLIPPAGE_EXCEEDED", "tecPATH_PARTIAL")
    assert await agent.balance_drops() == 100 * XRP - 2 * NETWORK_FEE_DROPS
    # The fee's number was freed, so this does not wait behind it.
    assert (await swap(agent, await quote(agent)))["status"] == "confirmed"


async def test_the_next_swap_frees_one_that_waits_behind_a_failed_swap(
    start_sandbox, new_agent, faulty_ledger
):
    settings = {"operation_wait_seconds": 0.3}
    sandbox = await start_sandbox(ledger_through=faulty_ledger, settings=settings)
    agent, whale = await new_agent(sandbox=sandbox), await new_agent(sandbox=sandbox)
    await sandbox.fund(whale.address, 10_000 * XRP)
    moving = await swap(whale, await quote(whale, amount=10_000), wallet_seed=None)
    with faulty_ledger.down("submit"):
        replies = [await swap(agent, await quote(agent, buy=each)) for each in ("USD", "RLUSD")]
        for transaction in moving["unsigned_transactions"]:
            assert await broadcast_signed(whale, sign(transaction, whale.seed)) == "tesSUCCESS"
    await sandbox.advance(60)
    replies.append(await swap(agent, await quote(agent)))
    await sandbox.advance(180)
    ended = [await status(agent, each) for each in replies]
    assert [each["status"] for each in ended] == ["failed", "confirmed", "confirmed"]
    assert await agent.balance_drops() == 100 * XRP - 2 * 20_010_000 - 7 * NETWORK_FEE_DROPS


async def test_a_swap_that_never_lands_fails_once_it_cannot(
    start_sandbox, new_agent, faulty_ledger
):
    settings = {"operation_wait_seconds": 0.3}
    sandbox = await start_sandbox(ledger_through=faulty_ledger, settings=settings)
    agent = await new_agent(sandbox=sandbox)
    with faulty_ledger.down("submit"):
        reply = await swap(agent, await quote(agent))
        await sandbox.advance(60)
        assert reply["status"] == (await status(agent, reply))["status"] == "submitted"
        await sandbox.advance(2 * PAST_THE_LANDING_WINDOW_SECONDS)
    ended = await status(agent, reply)
    assert (ended["status"], ended["output_amount"]) == ("failed", None)
    assert await agent.balance_drops() == 100 * XRP


async def test_a_fee_that_is_not_paid_is_owed(start_sandbox, new_agent):
    sandbox = await start_sandbox()
    agent = await new_agent(sandbox=sandbox)
    reply = await swap(agent, await quote(agent), wallet_seed=None)
    for transaction in reply["unsigned_transactions"][:2]:
        assert await broadcast_signed(agent, sign(transaction, agent.seed)) == "tesSUCCESS"
    assert await broadcast(agent, "AccountSet") == "tesSUCCESS"
    await sandbox.advance(600)
    ended = await status(agent, reply)
    assert (ended["status"], ended["fee_owed"]) == ("confirmed", True)

    treasury = await balance_drops(sandbox, sandbox.treasury_address)
    await agent.call("marketplace_pay_fees", seller_address=agent.address, wallet_seed=agent.seed)
    assert await balance_drops(sandbox, sandbox.treasury_address) == treasury + 10_000


async def test_a_folder_is_seeded_once(tmp_path):
    async def market():
        options = SandboxOptions(data=tmp_path, without=PARTS.keys() - {"liquidity"})
        async with Sandbox(options) as sandbox, httpx.AsyncClient(trust_env=False) as http:
            described = await http.get(sandbox.urls[0].replace("/mcp", "/sandbox"))
            tokens = described.json()["xrpl_tokens"]
            usd = {name: tokens[0][name] for name in ("currency", "issuer")}
            pair = {"taker_gets": usd, "taker_pays": {"currency": "XRP"}}
            book = await ledger_call(sandbox, "book_offers", **pair)
        return [each["token"] for each in tokens], usd, len(book["offers"])

    first = await market()
    assert await market() == first == (["USD", "RLUSD", "USDC"], first[1], 2)
