import asyncio

from mangrove.chains.solana import transactions
from mangrove.sandbox.solana import tokens
from mangrove.sandbox.solana.chain import BLOCKHASH_LIFE_BLOCKS
from mangrove.sandbox.solana.jupiter.market import COINS
from tests.support.jupiter import units_of

RENT = 2_039_280


def last_network_fee(trader):
    landed = list(trader.chain.landed.values())[-1]
    fee = transactions.fee_lamports(trader.chain.read(landed.blob).message)
    assert 5_000 < fee < 5_200
    return fee


async def test_balances_change_by_what_was_quoted_and_the_treasury_gets_its_fee(trader):
    for sell, buy, amount, fee_token, fee, rent in [
        ("SOL", "USDC", 2, "SOL", 0.001, 0),
        ("USDC", "SOL", 300, "USDC", 0.15, 0),
        ("USDC", "JUP", 100, "USDC", 0.05, RENT),
        # The treasury has no account for JUP, so the fee comes out of what is bought.
        ("JUP", "USDC", 80, "USDC", 0.01995, 0),
        ("JUP", "SOL", 60, "SOL", 0.00009975, 0),
    ]:
        expected = {symbol: trader.units(symbol) for symbol in COINS}
        earned = trader.units(fee_token, trader.treasury)
        quote = await trader.quote(sell, buy, amount)

        swap = await trader.agent.call("dex_swap", **trader.with_seed(quote), slippage_percent=0)

        assert (swap["status"], swap["fee_token"]) == ("confirmed", fee_token)
        assert swap["mangrove_fee"] == quote["mangrove_fee"] == fee
        assert swap["total_cost"] == quote["total_cost"]
        assert swap["output_amount"] == quote["output_amount"]
        expected[sell] -= units_of(swap["total_cost"], sell)
        expected[buy] += units_of(swap["output_amount"], buy)
        expected["SOL"] -= last_network_fee(trader) + rent
        assert {symbol: trader.units(symbol) for symbol in COINS} == expected
        assert trader.units(fee_token, trader.treasury) - earned == units_of(fee, fee_token)
        assert any("0.00203928 SOL in rent" in note for note in swap["notes"]) == bool(rent)


async def test_the_fill_is_what_landed_and_sol_that_was_already_wrapped_is_not_output(trader):
    tokens.give_tokens(trader.chain, trader.address, COINS["SOL"].mint, 5 * 10**9)
    swap = await trader.agent.call(
        "dex_swap", quote_id=(await trader.quote("USD", "SOL", 100))["quote_id"]
    )
    trader.jupiter.market.set_price("SOL", "USDC", 100)

    done = await submit(trader, swap)

    assert (done["status"], done["output_amount"]) == ("confirmed", 0.9975)


async def test_a_price_that_moved_before_the_swap_costs_nothing(trader):
    quote = await trader.quote()
    trader.jupiter.market.set_price("SOL", "USDC", 148)

    await trader.agent.fails("SLIPPAGE_EXCEEDED", "dex_swap", **trader.with_seed(quote))

    assert not trader.chain.landed
    swap = await trader.agent.call("dex_swap", **trader.with_seed(quote), slippage_percent=2)
    assert swap["output_amount"] == 147.63


async def test_the_chain_enforces_the_quotes_minimum_after_our_fee(trader):
    tokens.give_tokens(trader.chain, trader.address, COINS["JUP"].mint, 10**9)
    quote = await trader.quote("JUP", "USDC", 1000)
    trader.jupiter.market.set_price("JUP", "USDC", "0.496")
    swap = await trader.agent.call("dex_swap", quote_id=quote["quote_id"])
    # Within 1% of the fresh route, and of the quote too, but for our fee.
    trader.jupiter.market.set_price("JUP", "USDC", "0.4949")
    before = {symbol: trader.units(symbol) for symbol in COINS}

    error = await submit(trader, swap)

    assert error["code"] == "SLIPPAGE_EXCEEDED"
    assert trader.chain.landed[error["tx_hash"]].err
    before["SOL"] -= last_network_fee(trader)
    assert {symbol: trader.units(symbol) for symbol in COINS} == before
    assert trader.units("USDC", trader.treasury) == 0


async def test_a_swap_that_never_lands_fails_only_once_its_blockhash_has_expired(new_trader):
    trader = await new_trader(operation_wait_seconds=0.5)
    trader.chain.hold()
    swap = await trader.agent.call("dex_swap", **trader.with_seed(await trader.quote()))
    await trader.sandbox.advance(30)
    assert trader.chain.held
    assert (await status(trader, swap))["status"] == "submitted"

    trader.chain.advance(BLOCKHASH_LIFE_BLOCKS + 1)
    await trader.sandbox.advance(60)

    assert (await status(trader, swap))["status"] == "failed"
    trader.chain.release()
    assert trader.units("SOL") == 10 * 10**9


async def test_two_simultaneous_swaps_of_one_quote_trade_once(new_trader):
    trader = await new_trader(instances=2)
    arguments = trader.with_seed(await trader.quote())
    agents = [trader.agent, await trader.agent.on(1)]

    one, other = await asyncio.gather(*(each.call("dex_swap", **arguments) for each in agents))

    assert one["swap_id"] == other["swap_id"]
    assert len(trader.chain.landed) == 1


async def test_only_the_asked_for_transaction_with_its_signature_is_taken(trader):
    swap, other = [
        await trader.agent.call("dex_swap", quote_id=(await trader.quote())["quote_id"])
        for _ in range(2)
    ]
    blank = swap["unsigned_transactions"][0]["transaction"]
    for blobs in (["junk"], [blank], [trader.signed(other)], [trader.signed(swap)] * 2):
        assert (await submit(trader, swap, blobs))["code"] == "SIGNED_TRANSACTION_INVALID"
    assert not trader.chain.landed

    assert (await submit(trader, swap))["status"] == "confirmed"


async def test_a_swap_that_the_wallet_broadcast_is_found_after_its_blockhash_expired(trader):
    swap = await trader.agent.call("dex_swap", quote_id=(await trader.quote())["quote_id"])
    landed = trader.chain.execute(trader.chain.read(trader.signed(swap)))
    trader.chain.advance(BLOCKHASH_LIFE_BLOCKS + 1)

    found = await status(trader, swap)

    assert (found["status"], found["tx_hash"]) == ("confirmed", landed.signature)
    assert found["output_amount"] == 149.625


async def test_a_signature_that_comes_too_late_is_told_to_quote_again(trader):
    swap = await trader.agent.call("dex_swap", quote_id=(await trader.quote())["quote_id"])
    trader.chain.advance(BLOCKHASH_LIFE_BLOCKS + 1)

    error = await submit(trader, swap)

    assert (error["code"], error["chain_result"]) == ("SWAP_FAILED", "BlockhashExpired")
    assert "dex_get_quote" in error["suggestion"]
    assert not trader.chain.landed


async def test_a_wallet_that_cannot_cover_the_amount_and_the_fee_sends_nothing(trader):
    for pair in (("SOL", "USDC", 10), ("USDC", "SOL", 1000.01), ("JUP", "USDC", 1)):
        arguments = trader.with_seed(await trader.quote(*pair))
        await trader.agent.fails("INSUFFICIENT_BALANCE", "dex_swap", **arguments)
    assert not trader.chain.landed


async def submit(trader, swap, blobs=None):
    return await trader.agent.attempt(
        "wallet_submit_signed",
        operation_id=swap["swap_id"],
        signed_transactions=blobs or [trader.signed(swap)],
    )


async def status(trader, swap):
    return await trader.agent.call("dex_swap_status", swap_id=swap["swap_id"])
