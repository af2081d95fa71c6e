import pytest
from xrpl.constants import CryptoAlgorithm
from xrpl.wallet import Wallet

from tests.support.agents import anew
from tests.support.sales import NETWORK_FEE_DROPS, XRP
from tests.support.signing import broadcast, broadcast_signed, rekey, sign, sign_and_submit


@pytest.fixture
async def pair(sandbox, new_agent):
    return await new_agent(0), await new_agent(1)


def payment(sender, payee, **changes):
    return {
        "sender_address": sender.address,
        "sender_seed": sender.seed,
        "destination": payee.address,
        "amount_xrp": 8.2,
        **changes,
    }


async def test_a_payment_moves_the_exact_amount_and_shows_in_history(pair):
    sender, payee = pair
    reply = await sender.call("wallet_send", **payment(*pair, destination_tag="7"))
    assert reply["operation"]["state"] == "done"
    assert (reply["status"], reply["from"], reply["to"]) == (
        "tesSUCCESS",
        sender.address,
        payee.address,
    )
    assert (reply["amount_xrp"], reply["fee_xrp"]) == (8.2, 0.000012)
    assert reply["new_balance_xrp"] == 91.799988
    assert await payee.balance_drops() == 108_200_000
    assert (
        await sender.call("agent_get_operation", operation_id=reply["operation"]["operation_id"])
        == reply
    )

    history = await payee.call("wallet_transactions", address=payee.address, tx_type="payment")
    newest = history["transactions"][0]
    assert (history["total_count"], newest["tx_hash"]) == (2, reply["tx_hash"])
    assert (newest["amount_xrp"], newest["from_address"]) == (8.2, sender.address)
    other = await payee.call("wallet_transactions", address=payee.address, tx_type="escrow_create")
    assert other["transactions"] == []


async def test_a_retry_pays_once_and_other_arguments_are_refused(pair):
    sender, payee = pair
    first = await sender.call("wallet_send", **payment(*pair), idempotency_key="k")
    again = payment(*pair, amount_xrp="8.20", idempotency_key="k")
    assert await (await sender.on(1)).call("wallet_send", **again) == first
    await sender.fails("IDEMPOTENCY_KEY_REUSED", "wallet_send", **again | {"amount_xrp": 1})
    assert await payee.balance_drops() == 108_200_000


async def test_a_payment_may_leave_exactly_the_reserve(pair):
    sender, _ = pair
    error = await sender.fails(
        "INSUFFICIENT_BALANCE", "wallet_send", **payment(*pair, amount_xrp="99.000001")
    )
    assert "have 100 XRP, need 100.000001 XRP including reserve" in error["message"]
    await sender.call("wallet_send", **payment(*pair, amount_xrp=99))
    assert await sender.balance_drops() == XRP - NETWORK_FEE_DROPS


async def test_what_the_ledger_would_refuse_costs_nothing(pair):
    sender, payee = pair
    await broadcast(payee, "AccountSet", SetFlag=1)
    for code, changes in [
        ("INVALID_DESTINATION", {"destination": payee.address[:-1]}),
        ("INVALID_DESTINATION", {"destination": sender.address}),
        ("TRANSACTION_FAILED", {"destination": Wallet.create().address, "amount_xrp": 0.5}),
        ("TRANSACTION_FAILED", {}),
        ("VALIDATION_ERROR", {"amount_xrp": "8,2"}),
        ("VALIDATION_ERROR", {"sender_seed": sender.seed[:-1]}),
        ("NOT_AUTHORIZED", {"sender_seed": payee.seed}),
        ("NETWORK_INVALID", {"network": "mainnet"}),
    ]:
        await sender.fails(code, "wallet_send", **payment(*pair, **changes))
    assert await sender.balance_drops() == 100 * XRP


async def test_a_refusal_by_the_ledger_is_reported_with_its_code(pair):
    sender, payee = pair
    await broadcast(payee, "AccountSet", SetFlag=9)
    error = await sender.fails("TRANSACTION_FAILED", "wallet_send", **payment(*pair))
    assert "tecNO_PERMISSION" in error["message"]


async def test_a_secp256k1_seed_alone_is_proof_for_that_call(sandbox, pair):
    sender, payee = pair
    outside = Wallet.create(CryptoAlgorithm.SECP256K1)
    await sandbox.fund(outside.address, 20 * XRP)
    sender.address, sender.seed = outside.address, outside.seed
    for _ in range(4):
        reply = await sender.call("wallet_send", **payment(*pair, amount_xrp=1), **anew())
    await sender.call("agent_get_operation", operation_id=reply["operation"]["operation_id"])
    assert await payee.balance_drops() == 104 * XRP
    await sender.fails("NOT_AUTHORIZED", "wallet_send", **payment(*pair, sender_seed=None))


async def test_only_a_key_that_the_ledger_accepts_signs(pair):
    sender, _ = pair
    regular_seed = await rekey(sender)
    await sender.fails("NOT_AUTHORIZED", "wallet_send", **payment(*pair))
    await sender.call("wallet_link", address=sender.address, wallet_seed=regular_seed)
    asked = await sender.call("wallet_send", **payment(*pair, sender_seed=None))
    assert (await sign_and_submit(sender, asked))["code"] == "NOT_AUTHORIZED"
    assert (await sign_and_submit(sender, asked, regular_seed))["status"] == "tesSUCCESS"


async def test_signed_bytes_that_differ_are_refused(pair):
    sender, payee = pair
    asked = await sender.call("wallet_send", **payment(*pair, sender_seed=None))
    assert (asked["status"], asked["tx_hash"]) == (None, None)
    [transaction] = asked["unsigned_transactions"]
    good = sign(transaction, sender.seed)
    for blob in [
        sign({**transaction, "Amount": "1"}, sender.seed),
        sign({**transaction, "Fee": "5000"}, sender.seed),
        good.replace(f"{8_200_000:X}", f"{8_200_001:X}"),
        "zz",
    ]:
        await sender.fails(
            "SIGNED_TRANSACTION_INVALID",
            "wallet_submit_signed",
            operation_id=asked["operation"]["operation_id"],
            signed_transactions=[blob],
        )
    assert (await sign_and_submit(sender, asked))["status"] == "tesSUCCESS"
    assert await payee.balance_drops() == 108_200_000


async def test_the_same_key_with_the_seed_finishes_an_unsigned_payment(pair):
    sender, _ = pair
    asked = await sender.call(
        "wallet_send", **payment(*pair, sender_seed=None), idempotency_key="k"
    )
    done = await sender.call("wallet_send", **payment(*pair), idempotency_key="k")
    assert done["operation"] == {**asked["operation"], "state": "done"}


async def test_a_payment_that_the_wallet_broadcast_itself_is_found(pair):
    sender, _ = pair
    asked = await sender.call("wallet_send", **payment(*pair, sender_seed=None))
    await broadcast_signed(sender, sign(asked["unsigned_transactions"][0], sender.seed))
    found = await sender.call(
        "agent_get_operation", operation_id=asked["operation"]["operation_id"]
    )
    assert (found["operation"]["state"], found["status"]) == ("done", "tesSUCCESS")


async def test_an_unsigned_payment_blocks_no_other_and_fails_once_overtaken(pair):
    sender, payee = pair
    asked = await sender.call("wallet_send", **payment(*pair, sender_seed=None))
    await sender.call("wallet_send", **payment(*pair, amount_xrp=1))
    assert (await sign_and_submit(sender, asked))["chain_result"] == "tefPAST_SEQ"
    assert await payee.balance_drops() == 101 * XRP


async def test_a_payment_never_signed_fails_once_it_cannot_land(start_sandbox, new_agent):
    system = await start_sandbox()
    pair = await new_agent(sandbox=system), await new_agent(sandbox=system)
    asked = await pair[0].call("wallet_send", **payment(*pair, sender_seed=None))
    await system.advance(3_600)
    assert (await sign_and_submit(pair[0], asked))["chain_result"] == "tefMAX_LEDGER"
