"""Whatever Jupiter supplies, the wallet signs only the swap that it asked for."""

import base64
import struct

import pytest
from solders.keypair import Keypair

from mangrove.chains.signing import GuardError
from mangrove.chains.solana import routes, transactions
from mangrove.chains.solana.accounts import Account
from mangrove.chains.solana.keys import SolanaKey
from mangrove.chains.solana.models import Instruction
from mangrove.chains.solana.networks import (
    ASSOCIATED_TOKEN_PROGRAM,
    MEMO_PROGRAM,
    SYSTEM_PROGRAM,
    TOKEN_PROGRAM,
)
from mangrove.chains.solana.swap_guard import SwapTerms
from mangrove.chains.solana.transactions import token_account
from mangrove.dex.jupiter.rules import check_effects
from mangrove.sandbox.solana import tokens
from mangrove.sandbox.solana.jupiter.api import wire
from mangrove.sandbox.solana.jupiter.market import COINS

SOL, USDC, JUP = (COINS[symbol].mint for symbol in ("SOL", "USDC", "JUP"))
STRANGER = str(Keypair().pubkey())


def adding(instruction):
    return lambda reply: reply["otherInstructions"].append(wire(instruction))


def naming(accounts):
    def tamper(reply):
        for position, address in accounts.items():
            reply["swapInstruction"]["accounts"][position]["pubkey"] = address

    return tamper


def writing(offset, content):
    def tamper(reply):
        data = bytearray(base64.b64decode(reply["swapInstruction"]["data"]))
        data[offset : offset + len(content)] = content
        reply["swapInstruction"]["data"] = base64.b64encode(data).decode()

    return tamper


def tamperings(wallet):
    usdc, jup = token_account(wallet, USDC), token_account(wallet, JUP)
    their_usdc, their_jup = token_account(STRANGER, USDC), token_account(STRANGER, JUP)

    def extra(program, accounts, data, signer=wallet):
        return adding(
            Instruction(program, accounts, data, frozenset(accounts), frozenset([signer]))
        )

    needless, one = "does not need", struct.pack("<Q", 1)
    opening = [wallet, their_jup, STRANGER, JUP, SYSTEM_PROGRAM, TOKEN_PROGRAM]
    return [
        ("did not ask for", adding(transactions.sol_transfer(wallet, STRANGER, 1))),
        (
            "did not ask",
            extra(TOKEN_PROGRAM, [usdc, USDC, their_usdc, wallet], b"\x0c" + one + b"\6"),
        ),
        (needless, extra(TOKEN_PROGRAM, [jup, their_jup, wallet], b"\x03" + one)),
        (needless, extra(TOKEN_PROGRAM, [usdc, STRANGER, wallet], b"\x04" + one)),
        (needless, extra(TOKEN_PROGRAM, [usdc, wallet], b"\x06\x02\x01" + bytes(32))),
        (needless, extra(TOKEN_PROGRAM, [token_account(wallet, SOL), STRANGER, wallet], b"\x09")),
        (needless, extra(SYSTEM_PROGRAM, [wallet], b"\x01\0\0\0" + bytes(32))),
        (needless, extra(STRANGER, [wallet], b"")),
        ("opens a token account", extra(ASSOCIATED_TOKEN_PROGRAM, opening, b"\x01")),
        ("only signer", extra(MEMO_PROGRAM, [STRANGER], b"hello", signer=STRANGER)),
        ("network fee", adding(transactions.budget_instructions(1, 10**9)[1])),
        ("one exact-input", lambda it: it["otherInstructions"].append(it["swapInstruction"])),
        ("one exact-input", writing(0, bytes(8))),
        ("leaves SOL wrapped", lambda reply: reply.update(cleanupInstruction=None)),
        ("sells more", writing(8, struct.pack("<Q", 200 * 10**6))),
        ("takes a fee", writing(26, b"\x01")),
        ("takes a fee", writing(28, b"\x01")),
        ("other tokens", naming({4: JUP})),
        ("own token accounts", naming({2: their_usdc})),
        ("somebody else", naming({7: their_usdc})),
        # These hide in the route's leg, where only simulation sees them.
        ("in simulation", naming({14: token_account(STRANGER, SOL)})),
        ("in simulation", naming({13: jup, 11: their_jup})),
    ]


async def test_a_hostile_transaction_is_neither_signed_nor_handed_out(trader):
    for owner in (trader.address, STRANGER):
        tokens.give_tokens(trader.chain, owner, JUP, 10**9)
    tokens.give_tokens(trader.chain, STRANGER, SOL, 0)
    quote = await trader.quote("USDC", "SOL", 100)

    for cause, tamper in tamperings(trader.address):
        trader.jupiter.tamper = tamper
        for arguments in (trader.with_seed(quote), {"quote_id": quote["quote_id"]}):
            error = await trader.agent.fails("SIGNING_REFUSED", "dex_swap", **arguments)
            assert cause in error["message"]

    assert not trader.chain.landed
    trader.jupiter.tamper = None
    assert (await trader.agent.call("dex_swap", **trader.with_seed(quote)))["status"] == "confirmed"


async def test_jupiters_word_on_tables_priority_and_slippage_is_not_taken(trader):
    def tamper(reply):
        tables = reply["addressesByLookupTableAddress"]
        tables.update({at: held[::-1] for at, held in tables.items()})
        reply["computeBudgetInstructions"] = [wire(transactions.budget_instructions(1, 10**15)[1])]
        writing(24, struct.pack("<H", 10_000))(reply)

    trader.jupiter.tamper = tamper
    swap = await trader.agent.call("dex_swap", quote_id=(await trader.quote())["quote_id"])

    (unsigned,) = swap["unsigned_transactions"]
    message = trader.chain.read(unsigned["transaction"]).message
    assert unsigned["loaded_addresses"]
    assert message.accounts[-len(unsigned["loaded_addresses"]) :] == unsigned["loaded_addresses"]
    assert 1_000_000 < transactions.fee_lamports(message) <= 1_005_000
    (route,) = filter(None, map(routes.as_route, message.instructions))
    assert route.min_output_units == 148_128_750

    higher = SwapTerms(SOL, USDC, 10**9, 148_128_751).intent(trader.address, {}, 10**7)
    with pytest.raises(GuardError, match="less than the minimum"):
        SolanaKey.from_seed(str(trader.key)).sign_all([unsigned], higher)


@pytest.mark.parametrize("offset", [32, 72, 129], ids=["owner", "delegate", "closer"])
def test_a_simulation_that_changes_who_controls_a_token_account_is_refused(offset):
    key = Keypair().pubkey()
    data = bytearray(bytes(32) + bytes(key) + bytes(101))
    before = {"held": Account(1, TOKEN_PROGRAM, bytes(data))}
    check_effects(str(key), before, before, {}, 0)
    data[offset] ^= 1

    with pytest.raises(GuardError, match="who controls"):
        check_effects(str(key), before, {"held": Account(1, TOKEN_PROGRAM, bytes(data))}, {}, 0)
