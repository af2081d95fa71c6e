"""The ways to fund an offer in USDC, and what each refuses."""

import asyncio
import json
import secrets
import time
from pathlib import Path

import pytest
from eth_abi.abi import encode
from eth_account import Account
from eth_account.messages import encode_defunct

from mangrove.chains.evm import holds
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.sandbox.evm.taps import give_usdc
from tests.support.dollars import DOLLAR, smart_wallet_code, typed_signature
from tests.support.sales import PAYLOAD, tools_in
from tests.support.x402 import challenge, pay

OFFER = "marketplace_make_offer"
TOOLS = Path(__file__).parents[3] / ".tools"


async def stock_payment(seed, asked):
    node = TOOLS / "node/bin/node"
    if not (node.exists() and (TOOLS / "js/node_modules/@x402/evm").exists()):
        pytest.skip("The TypeScript x402 client is missing. Run `make tools`.")
    process = await asyncio.create_subprocess_exec(
        *(node, Path(__file__).with_name("pay.mjs")),
        env={"PAYER_KEY": seed, "JS_TOOLS": str(TOOLS / "js")},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    return json.loads((await process.communicate(json.dumps(asked).encode()))[0])


def payment_for(asked, signer, payer=None, **changes):
    """Built term by term, so that a test can spoil any."""
    (accepted,), salt = asked["accepts"], f"0x{secrets.token_hex(32)}"
    extra = accepted["extra"]
    terms = {
        "operator": extra["captureAuthorizer"],
        "payer": payer or signer.address,
        "receiver": accepted["payTo"],
        "token": accepted["asset"],
        "max_amount": accepted["amount"],
        "pre_approval_expiry": int(time.time()) + accepted["maxTimeoutSeconds"],
        "authorization_expiry": extra["captureDeadline"],
        "refund_expiry": extra["refundDeadline"],
        "min_fee_bps": extra["minFeeBps"],
        "max_fee_bps": extra["maxFeeBps"],
        "fee_receiver": extra["feeRecipient"],
        "salt": salt,
    }
    unsigned = holds.to_sign(holds.PaymentInfo(**terms | changes), BASE_SEPOLIA)
    signature = typed_signature(signer.key, unsigned)
    payload = {"authorization": unsigned["message"], "signature": signature, "salt": salt}
    return {"x402Version": 2, "accepted": accepted, "payload": payload}


@pytest.fixture
async def order(dollars, new_agent):
    """A listing that sells by itself, an agent with no wallet, and a key with 100 USDC."""
    sale = await dollars.sale(quantity=0, auto_accept=True, delivery_payload=PAYLOAD)
    await sale.listed()
    sale.account = Account.from_key(sale.buyer.seed)
    sale.stranger = await new_agent(sandbox=dollars.sandbox, wallet=False)
    sale.asked = await challenge(sale.stranger, OFFER, listing_id=sale.listing_id)
    return sale


async def test_the_stock_typescript_clients_signature_funds_an_offer(dollars, order):
    agent = order.stranger
    assert [each["scheme"] for each in order.asked["accepts"]] == ["auth-capture"]
    payment = await stock_payment(order.buyer.seed, order.asked)
    offered, _ = await pay(agent, OFFER, payment, listing_id=order.listing_id)
    assert (offered["status"], offered["amount_usdc"]) == ("delivered", 10)
    assert tools_in(offered)[0] == "wallet_link"
    confirm = next(each for each in offered["next_actions"] if "confirm" in each["tool"])
    assert (await agent.call(confirm["tool"], **confirm["arguments"]))["escrow_released"]
    assert await dollars.shares(order) == (9.9, 0.1, 90)


async def test_a_payment_funds_one_offer_for_the_agent_that_was_challenged(dollars, order):
    agent, named = order.stranger, {"listing_id": order.listing_id}
    payment = payment_for(order.asked, order.account)
    thief = await dollars.agent()
    assert (await pay(thief, OFFER, payment, **named))[0]["code"] == "PAYMENT_INVALID"
    assert (await pay(agent, OFFER, payment, **named, inputs="x"))[0]["code"] == "PAYMENT_INVALID"
    replies = await asyncio.gather(*(pay(agent, OFFER, payment, **named) for _ in range(2)))
    order.offer_id = next(reply["offer_id"] for reply, _ in replies if "offer_id" in reply)
    assert (await pay(thief, OFFER, payment, **named))[0]["code"] == "PAYMENT_ALREADY_USED"
    await order.cancelled_by(order.seller)
    again = await agent.call(OFFER, **named, payment=json.dumps(payment))
    assert (again["offer_id"], again["status"]) == (order.offer_id, "cancelled")
    assert await dollars.shares(order) == (0, 0, 100)


async def test_a_payment_for_any_other_term_is_refused(dollars, order):
    other, deadline = Account.create(), order.asked["accepts"][0]["extra"]["captureDeadline"]
    spoilt = [
        *({name: other.address} for name in ("operator", "receiver", "token", "fee_receiver")),
        {"max_amount": 10 * DOLLAR - 1},
        {"max_fee_bps": 0},
        {"min_fee_bps": 100},
        {"authorization_expiry": deadline - 1},
        {"refund_expiry": deadline},
        {"pre_approval_expiry": deadline + 1},
        {"pre_approval_expiry": int(time.time()) + 600},
    ]
    payments = [payment_for(order.asked, order.account, **each) for each in spoilt]
    payments += [payment_for(order.asked, other, order.account.address), {"x402Version": 2}]
    for payment in payments:
        reply, _ = await pay(order.stranger, OFFER, payment, listing_id=order.listing_id)
        assert (reply.get("code"), len(reply.get("accepts", ()))) == ("PAYMENT_INVALID", 1), reply
    assert await dollars.shares(order) == (0, 0, 100)


async def test_an_old_challenge_is_made_anew(private_dollars):
    dollars = await private_dollars()
    sale = await dollars.sale()
    named = {"listing_id": (await sale.listed())["listing_id"]}
    asked = await challenge(sale.buyer, OFFER, **named)
    await dollars.sandbox.advance(11 * 60)
    reply, _ = await pay(
        sale.buyer, OFFER, payment_for(asked, Account.from_key(sale.buyer.seed)), **named
    )
    assert "10 minutes old" in reply["message"]


async def test_a_linked_wallet_signs_typed_data_for_itself(dollars):
    sale = await dollars.sale()
    offered = await sale.offered(buyer_wallet_seed=None)
    assert (offered["operation"]["state"], offered["funded"]) == ("signature_required", False)
    (unsigned,) = offered["unsigned_transactions"]
    named = {"operation_id": offered["operation"]["operation_id"]}
    good = typed_signature(sale.buyer.seed, unsigned)
    order_of_curve = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
    high_s = f"{good[:66]}{order_of_curve - int(good[66:130], 16):064x}{55 - int(good[130:], 16):x}"
    low_v = f"{good[:130]}{int(good[130:], 16) - 27:02x}"
    for bad in (typed_signature(sale.seller.seed, unsigned), high_s, low_v, "0x", "no"):
        await sale.buyer.fails(
            "SIGNED_TRANSACTION_INVALID", "wallet_submit_signed", **named, signed_transactions=[bad]
        )
    signed = [f" {good[2:].upper()} "]
    assert (await sale.buyer.call("wallet_submit_signed", **named, signed_transactions=signed))[
        "funded"
    ]
    await sale.confirmed()
    assert await dollars.shares(sale) == (9.9, 0.1, 90)


async def test_a_deployed_smart_wallet_pays_and_links_and_its_wrapper_goes_nowhere(dollars, order):
    owner, wallet, agent = Account.create(), Account.create().address, order.stranger
    await give_usdc(dollars.chain, wallet, 10 * DOLLAR)
    payment = payment_for(order.asked, owner, wallet)
    inner = bytes.fromhex(payment["payload"]["signature"][2:])
    wrapper = encode(["address", "bytes", "bytes"], [owner.address, b"\xbe\xef" * 8, inner])
    payment["payload"]["signature"] = f"0x{wrapper.hex()}{'6492' * 16}"
    reply, _ = await pay(agent, OFFER, payment, listing_id=order.listing_id)
    assert "must be deployed" in reply["message"]

    await dollars.chain.anvil("anvil_setCode", wallet, smart_wallet_code(owner.address))
    offered, _ = await pay(agent, OFFER, payment, listing_id=order.listing_id)
    offer = await agent.call("marketplace_get_offer", offer_id=offered["offer_id"])
    sent = await dollars.chain.anvil("eth_getTransactionByHash", offer["escrow_tx_hash"])
    assert (inner.hex() in sent["input"], "beefbeef" in sent["input"]) == (True, False)

    text = (await agent.call("wallet_link", address=wallet))["challenge"]
    for signer, code in ((Account.create(), "NOT_AUTHORIZED"), (owner, None)):
        signature = signer.sign_message(encode_defunct(text=text)).signature.to_0x_hex()
        reply = await agent.attempt("wallet_link", address=wallet, signature=signature)
        assert reply.get("code") == code


async def test_a_keys_signature_is_refused_for_an_account_whose_code_does_not_take_it(dollars):
    sale = await dollars.sale()
    await dollars.chain.anvil("anvil_setCode", sale.buyer.address, "0x00")
    await sale.offered()
    error = await sale.seller.fails(
        "ESCROW_CREATION_FAILED", "marketplace_accept_offer", **sale.as_seller
    )
    assert "no longer accepts its signature" in error["message"]


async def test_the_balance_must_cover_every_pending_offer(dollars):
    first, second = await dollars.sale(60), await dollars.sale(60)
    second.buyer = first.buyer
    await first.offered()
    await second.listed()
    error = await first.buyer.fails("INSUFFICIENT_BALANCE", OFFER, **second.offer_arguments)
    assert "have 100 USDC, need 120 USDC" in error["message"]
    assert "/sandbox/fund" in error["suggestion"]


async def test_the_asset_must_fit_the_wallet_and_the_listing(dollars, new_agent):
    sale, on_xrpl = await dollars.sale(), await new_agent(sandbox=dollars.sandbox)
    await sale.listed()
    await sale.buyer.fails("VALIDATION_ERROR", OFFER, **sale.offer_arguments, asset="xrp")
    await on_xrpl.fails("ASSET_NOT_ACCEPTED", OFFER, **sale.with_buyer(on_xrpl).offer_arguments)
    await sale.seller.fails("SELF_PURCHASE", OFFER, **sale.with_buyer(sale.seller).offer_arguments)


async def test_a_cap_in_usdc_counts_an_offer(dollars):
    sale = await dollars.sale()
    await sale.listed()
    for limit in ({"asset": "XRP", "per_day": 50}, {"asset": "USDC", "per_call": 9}):
        capped = await sale.buyer.with_new_key(limits=[limit])
        await capped.fails("SPENDING_LIMIT_EXCEEDED", OFFER, **sale.offer_arguments)
    sale.buyer = await sale.buyer.with_new_key(limits=[{"asset": "USDC", "per_day": 10}])
    assert (await sale.confirmed())["escrow_released"]
