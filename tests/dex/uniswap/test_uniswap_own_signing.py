import pytest
from eth_account import Account

from mangrove.chains.evm.abi import encode_call
from mangrove.sandbox.evm.uniswap import ROUTER


async def unsigned_swap(trader, *trade):
    await trader.link()
    swap = await trader.swap(await trader.quote(*trade), wallet_seed=None)
    assert (swap["status"], swap["operation"]["state"]) == ("pending", "signature_required")
    return swap, swap["unsigned_transactions"]


async def submit(trader, swap, blobs):
    signed = {"operation_id": swap["swap_id"], "signed_transactions": blobs}
    return await trader.agent.attempt("wallet_submit_signed", **signed)


async def test_only_the_very_transactions_signed_by_the_wallet_are_sent(new_trader):
    trader = await new_trader("ethereum", USDC=100)
    swap, (approval, trade) = await unsigned_swap(trader, 100, "USDC", "ETH")
    assert approval["data"] == encode_call("approve(address,uint256)", ROUTER, 100 * 10**6)
    stranger = Account.create()
    forged = stranger.sign_transaction(trade | {"from": stranger.address}).raw_transaction.hex()
    for blobs, code in [
        ([trader.sign(trade | {"value": "0x1"})], "SIGNED_TRANSACTION_INVALID"),
        ([trader.sign(trade)[:-8]], "SIGNED_TRANSACTION_INVALID"),
        (["not hex"], "SIGNED_TRANSACTION_INVALID"),
        ([], "SIGNED_TRANSACTION_INVALID"),
        ([forged], "NOT_AUTHORIZED"),
    ]:
        assert (await submit(trader, swap, [trader.sign(approval), *blobs]))["code"] == code
    assert await trader.sent_count() == 0
    await submit(trader, swap, [trader.sign(trade), trader.sign(approval)])
    assert (await trader.ended(swap))["status"] == "confirmed"


@pytest.mark.parametrize(("allowed", "approvals"), [(100, []), (60, [0, 100])])
async def test_an_approval_is_asked_for_only_if_needed(new_trader, allowed, approvals):
    def approving(amount):
        return encode_call("approve(address,uint256)", ROUTER, amount * 10**6)

    trader = await new_trader(USDC=100)
    _, (approval, _) = await unsigned_swap(trader, 100, "USDC", "ETH")
    await trader.broadcast(approval | {"data": approving(allowed)})
    _, transactions = await unsigned_swap(trader, 100, "USDC", "ETH")
    assert [each["data"] for each in transactions[:-1]] == [approving(n) for n in approvals]


@pytest.mark.parametrize("trade", [(1, "ETH", "USDC"), (100, "USDC", "ETH")])
async def test_the_wallet_may_send_it_itself_at_a_higher_gas_price(new_trader, trade):
    trader = await new_trader(USDC=100)
    swap, transactions = await unsigned_swap(trader, *trade)
    for transaction in transactions:
        tx_hash = await trader.broadcast(transaction | {"maxFeePerGas": hex(10**10)})
    ended = await trader.status(swap)
    assert (ended["status"], ended["tx_hash"]) == ("confirmed", tx_hash)
    assert ended["total_cost"] == trade[0]


async def test_the_chain_refuses_a_price_that_moves_after_signing(new_trader):
    trader, whale = await new_trader(), await new_trader(ETH=60)
    swap, [trade] = await unsigned_swap(trader, 1, "ETH", "TT")
    await whale.swap(await whale.quote(50, "ETH", "TT"))
    before, (block, _) = await trader.held("ETH"), await trader.head()
    assert (await submit(trader, swap, [trader.sign(trade)]))["code"] == "SLIPPAGE_EXCEEDED"
    assert before - await trader.held("ETH") == await trader.gas_paid(block) > 0
    assert await trader.held("TT") == 0


async def test_a_swap_that_is_never_signed_holds_up_no_other_and_fails(new_trader):
    trader = await new_trader()
    abandoned, _ = await unsigned_swap(trader, 1, "ETH", "USDC")
    assert (await trader.swap(await trader.quote(2, "ETH", "USDC")))["status"] == "confirmed"
    ended = await trader.ended(abandoned)
    assert (ended["status"], ended["error_code"]) == ("failed", "SWAP_FAILED")


async def test_a_replaced_approval_does_not_fail_a_swap_that_can_still_trade(new_trader):
    trader = await new_trader(USDC=100)
    swap, (approval, trade) = await unsigned_swap(trader, 100, "USDC", "ETH")
    await trader.broadcast(
        approval | {"data": encode_call("approve(address,uint256)", ROUTER, 2**99)}
    )
    assert (await trader.status(swap))["status"] == "pending"
    await submit(trader, swap, [trader.sign(approval), trader.sign(trade)])
    assert (await trader.ended(swap))["status"] == "confirmed"


async def test_a_swap_with_no_wallet_says_which_kind_to_link(uniswap_sandbox, new_agent):
    agent = await new_agent(sandbox=uniswap_sandbox)
    pair = {"input_token": "ETH", "output_token": "USDC", "amount": 1}
    quote = (await agent.call("dex_get_quote", **pair, chain="base"))["best_quote"]
    refusal = await agent.fails("WALLET_NOT_FOUND", "dex_swap", quote_id=quote["quote_id"])
    assert "no linked wallet on Ethereum or Base" in refusal["message"]
