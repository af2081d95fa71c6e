"""Base behind a server that refuses logs and lags, with 200 ms blocks that can be undone."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from eth_abi import encode
from eth_account import Account

from mangrove.admin.doctor_chains import chain_checks
from mangrove.chains.evm import holds
from mangrove.chains.rpc import RpcServer
from mangrove.sandbox.evm.limits import Limits
from mangrove.sandbox.evm.uniswap import TEST_TOKEN
from tests.support.evm import (
    GOODS,
    PRICE_UNITS,
    running_base,
    signed_payment,
    transfer_call,
)
from tests.support.uniswap import Trader
from tests.support.x402 import challenge

pytestmark = pytest.mark.slow

DEPTH_SECONDS = 6
MEAN = Limits(log_blocks=0, receipt_lag_blocks=12, batch_size=10)
PRUNED = Limits(log_blocks=10, state_blocks=8)


@pytest.fixture(scope="module")
async def bases(tmp_path_factory):
    settings = {"base_depth_seconds": DEPTH_SECONDS, "dex_timeout_seconds": 30}
    async with (
        running_base(tmp_path_factory.mktemp("own"), remote=False, **settings) as own,
        running_base(tmp_path_factory.mktemp("remote"), remote=True, **settings) as remote,
    ):
        yield {"own": own, "remote": remote}


@pytest.fixture
def base(bases, request):
    base = bases[getattr(request, "param", "own")]
    yield base
    base.chain.limits, base.chain.mining = Limits(), True


@pytest.fixture
async def trader(base, new_agent):
    return await Trader.funded(base.sandbox, new_agent, USDC=100, TT=100)


async def run_for(base, seconds):
    """Five blocks a second, with Mangrove looking in between."""
    for _ in range(seconds):
        head = await base.chain.anvil("eth_getBlockByNumber", "latest", False)
        for _ in range(5):
            await base.chain.mine(int(head["timestamp"], 16) + 1)
        await base.sandbox.advance(1)


async def until_sent(base, count_before):
    async with asyncio.timeout(30):
        while await base.transactions_sent() == count_before:
            await base.sandbox.advance(1)


async def fresh_payment(base, sale):
    """These chains run ahead of the wall clock, which the stock client signs by."""
    head = await base.chain.anvil("eth_getBlockByNumber", "latest", False)
    return signed_payment(
        sale.account, sale.asked, validBefore=str(int(head["timestamp"], 16) + 99)
    )


@asynccontextmanager
async def wrapped_token(chain, prologue):
    """The test token, with more code that runs first and may change the call in memory."""
    code, inner = await chain.anvil("eth_getCode", TEST_TOKEN, "latest"), Account.create().address
    await chain.anvil("anvil_setCode", inner, code)
    pass_on = f"5f5f365f73{inner[2:]}5af4503d5f5f3e3d5ff3"
    await chain.anvil("anvil_setCode", TEST_TOKEN, f"0x365f5f37{prologue}{pass_on}")
    try:
        yield
    finally:
        await chain.anvil("anvil_setCode", TEST_TOKEN, code)


KEEPS_A_HUNDREDTH = "5f3560e01c63a9059cbb14602435026064900460243503602452"
BURNS_90_000_GAS = "6043361162030000025150"
FAILS_TO_APPROVE = "5f3560e01c63095ea7b31463ffffffff025150"


@pytest.mark.parametrize("base", ["own", "remote"], indirect=True)
async def test_a_buyer_gets_its_goods_with_logs_refused_and_receipts_lagging(base, new_agent):
    sale, sent = await base.sale(new_agent), await base.transactions_sent()
    base.chain.limits = MEAN
    reply = await sale.pay(await fresh_payment(base, sale))
    await until_sent(base, sent)
    await run_for(base, 3 * DEPTH_SECONDS)
    assert (await sale.status(reply))["delivery_payload"] == GOODS


@pytest.mark.parametrize("limits", [MEAN, PRUNED], ids=["no logs", "ten blocks of logs"])
async def test_a_payment_that_a_stranger_sent_is_found(base, new_agent, limits):
    sale = await base.sale(new_agent)
    payment = await fresh_payment(base, sale)
    async with base.stalled():
        reply = await sale.pay(payment)
        base.chain.limits = Limits(refused_methods=("eth_getBlockByNumber",))
        await run_for(base, 3)
        await base.as_stranger(await transfer_call(payment))
        await run_for(base, 2 * DEPTH_SECONDS)
        base.chain.limits = limits
        assert (await sale.ended(reply))["delivery_payload"] == GOODS


async def test_a_block_that_is_undone_gives_nothing_away(base, new_agent):
    sale, sent = await base.sale(new_agent), await base.transactions_sent()
    payment = await fresh_payment(base, sale)
    snapshot = await base.chain.anvil("evm_snapshot")
    reply = await sale.pay(payment)
    await until_sent(base, sent)
    base.chain.mining = False
    await run_for(base, 2)
    assert await base.usdc(sale.payee) == PRICE_UNITS
    shallow = await sale.status(reply)
    assert shallow["delivery_payload"] is None
    assert "can be undone" in shallow["operation"]["pending_reason"]

    async with base.stalled():
        await base.chain.anvil("evm_revert", snapshot)
        await base.chain.anvil("anvil_setBalance", base.relayer, "0x0")
        await base.expire(payment)
        await run_for(base, DEPTH_SECONDS + 1)
        assert (await sale.ended(reply))["code"] == "PAYMENT_FAILED"
    assert await base.usdc(sale.payee) == 0
    await challenge(sale.buyer, "marketplace_buy", listing_id=sale.listing_id)


@pytest.mark.parametrize("is_deployed", [True, False])
async def test_a_smart_wallet_that_wraps_its_signature_pays_once_deployed(
    base, new_agent, is_deployed
):
    sale = await base.sale(new_agent)
    if is_deployed:
        takes_any_short_signature = "61012c3610631626ba7e0260e01b5f5260205ff3"
        await base.chain.anvil(
            "anvil_setCode", sale.account.address, f"0x{takes_any_short_signature}"
        )
    payment = await fresh_payment(base, sale)
    wrapper = encode(["address", "bytes", "bytes"], [sale.payee, b"deploy" * 40, b"s" * 96])
    payment["payload"]["signature"] = f"0x{wrapper.hex()}{'6492' * 16}"
    reply = await sale.pay(payment)
    if is_deployed:
        await run_for(base, 2 * DEPTH_SECONDS)
        assert (await sale.ended(reply))["delivery_payload"] == GOODS
    else:
        assert "must be deployed" in reply["message"]


async def test_a_swap_that_traded_is_never_reported_as_failed(base, trader):
    base.chain.limits = MEAN
    swap, seen = await trader.swap(await trader.quote(100, "USDC", "ETH")), []
    for _ in range(3 * DEPTH_SECONDS):
        await run_for(base, 1)
        seen.append((await trader.status(swap))["status"])
    assert list(dict.fromkeys(seen))[-2:] == ["submitted", "confirmed"]
    assert "failed" not in seen
    assert await trader.held("USDC") == 0


@pytest.mark.parametrize("limits", [MEAN, PRUNED], ids=["no logs", "ten blocks of logs"])
async def test_a_swap_that_its_wallet_sent_at_another_price_is_found(base, trader, limits):
    await trader.link()
    quote = await trader.quote(1, "ETH", "USDC")
    swap = await trader.swap(quote, wallet_seed=None, wallet_address=trader.account.address)
    [unsigned] = swap["unsigned_transactions"]
    tx_hash = await trader.broadcast(unsigned | {"gas": unsigned["gas"] + 1})
    base.chain.limits = limits
    await run_for(base, 2 * DEPTH_SECONDS)
    await base.sandbox.advance(180)
    latest = await trader.status(swap)
    assert (latest["status"], latest["tx_hash"]) == ("confirmed", tx_hash)


async def settled(base, trader, swap):
    await run_for(base, 2 * DEPTH_SECONDS)
    return await trader.ended(swap)


async def test_gas_limits_follow_what_storage_costs(base, trader):
    async with wrapped_token(base.chain, BURNS_90_000_GAS):
        swap = await trader.swap(await trader.quote(100, "TT", "USDC"))
        assert "code" not in swap, swap
        assert (await settled(base, trader, swap))["status"] == "confirmed"


async def test_a_failed_approval_fails_the_swap_and_frees_its_nonce(base, trader):
    base.chain.mining = False
    swap = await trader.swap(await trader.quote(100, "TT", "USDC"))
    await base.sandbox.advance(2)
    async with wrapped_token(base.chain, FAILS_TO_APPROVE):
        failed = await settled(base, trader, swap)
    assert (failed["status"], await trader.sent_count()) == ("failed", 1)
    assert "approval_failed" in failed["error_message"]
    again = await trader.swap(await trader.quote(50, "TT", "USDC"))
    assert (await settled(base, trader, again))["status"] == "confirmed"


@pytest.mark.parametrize("pair", [("ETH", "TT"), ("TT", "ETH")])
async def test_a_taxed_token_gets_no_quote(base, trader, pair):
    asked = {"input_token": pair[0], "output_token": pair[1], "amount": 1, "chain": "base"}
    async with wrapped_token(base.chain, KEEPS_A_HUNDREDTH):
        error = await trader.agent.attempt("dex_get_quote", **asked)
    assert "keeps part of each transfer" in json.dumps(error)
    assert await trader.quote(1, *pair)


async def test_a_quote_is_one_request_to_the_server(base, trader, monkeypatch):
    await trader.quote(1, "ETH", "USDC")
    posts, post = [], RpcServer.post

    async def counting(server, message):
        posts.extend([message] if server.url == base.chain.url else [])
        return await post(server, message)

    monkeypatch.setattr(RpcServer, "post", counting)
    await trader.quote(2, "ETH", "USDC")
    assert [len(each) for each in posts if isinstance(each, list)] == [8]


async def test_the_balance_must_also_cover_the_fee_for_posting_to_ethereum(base, trader):
    oracle, asks_two_eth = f"0x42{'0' * 37}F", f"0x67{2 * 10**18:016x}5f5260205ff3"
    await base.chain.anvil("anvil_setCode", oracle, asks_two_eth)
    try:
        refusal = await trader.swap(await trader.quote(9, "ETH", "USDC"))
    finally:
        await base.chain.anvil("anvil_setCode", oracle, "0x")
    assert refusal["code"] == "INSUFFICIENT_BALANCE"


async def test_the_doctor_wants_either_old_logs_or_old_state(base):
    await run_for(base, 3)
    base.chain.limits = PRUNED
    probe = next(
        each for name, each, _ in chain_checks(base.sandbox.worker) if name == "history base"
    )
    assert await probe() is None
    base.chain.limits = Limits(log_blocks=0, state_blocks=8)
    assert "neither the state nor the logs" in await probe()


async def test_the_doctor_wants_code_where_the_escrow_should_be(base):
    probes = {name: each for name, each, _ in chain_checks(base.sandbox.worker)}
    assert await probes["escrow base"]() is None
    code = await base.chain.anvil("eth_getCode", holds.COLLECTOR, "latest")
    await base.chain.anvil("anvil_setCode", holds.COLLECTOR, "0x")
    try:
        assert await probes["escrow base"]() == f"There is no contract at {holds.COLLECTOR}."
    finally:
        await base.chain.anvil("anvil_setCode", holds.COLLECTOR, code)
