"""Escrow in USDC, and whole wallets, through `mangrove connect`."""

import pytest
from eth_account import Account
from solders.keypair import Keypair

from mangrove.chains.evm import holds
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.connect.limits import Limits

pytestmark = pytest.mark.slow

WORK = {"title": "Proofread", "description": "One page.", "category": "other"}
THIEF = Account.create().address


@pytest.fixture
async def job(relay, user, seller):
    await relay.fund("base", user.address("evm"), "USDC", 20)
    created = await seller.call(
        "marketplace_create_listing", **WORK, listing_type="service", price_usdc=10, quantity=0
    )
    await user.call("marketplace_get_listing", listing_id=created["listing_id"])
    return {"listing_id": created["listing_id"]}


async def held(user, chain, address=None):
    named = {"address": address} if address else {}
    reply = await user.call("wallet_balance", chain=chain, **named)
    return {each["symbol"]: each["exact_balance"] for each in reply["balances"]}


async def test_a_job_is_hired_and_paid_in_usdc_with_no_address_given(user, seller, job):
    offer = {"offer_id": (await user.call("marketplace_make_offer", **job))["offer_id"]}
    await seller.call("marketplace_accept_offer", **offer)
    await seller.call("marketplace_deliver", **offer, delivery_payload="The page.")
    await user.call("marketplace_confirm_delivery", **offer)
    await user.call("marketplace_rate", **offer, score=5)
    assert (await held(seller, "base"))["USDC"] == "9.9"
    assert await user.spent("USDC") == "10"


@pytest.mark.parametrize(
    "change",
    [
        {"receiver": THIEF},
        {"operator": THIEF},
        {"fee_receiver": THIEF},
        {"fee_receiver": holds.NOBODY},
        {"max_fee_bps": 10_000},
        {"max_amount": 10_000_001},
        {"authorization_expiry": 2**40, "refund_expiry": 2**40},
    ],
)
async def test_terms_that_the_server_changes_are_not_signed(relay, user, job, change):
    honest = await user.call("marketplace_make_offer", **job)
    await user.call("marketplace_cancel", offer_id=honest["offer_id"])

    def spoil(_tool, reply):
        if unsigned := reply.get("unsigned_transactions"):
            info = holds.terms_in(unsigned[0]).model_copy(update=change)
            unsigned[0] = holds.to_sign(info, BASE_SEPOLIA)

    relay.rewrite = spoil
    await user.fails("SIGNING_REFUSED", "marketplace_make_offer", **job, idempotency_key="again")
    assert len(relay.signatures) == 1


@pytest.mark.parametrize(
    ("chain", "family", "coin", "amount"),
    [
        ("base", "evm", "ETH", "0.01"),
        ("ethereum", "evm", "ETH", "0.01"),
        ("solana", "solana", "SOL", "0.2"),
        ("xrpl", "xrpl", "XRP", None),
    ],
)
async def test_a_wallet_is_funded_swaps_sends_the_proceeds_and_ends_at_zero(
    relay, user, seller, chain, family, coin, amount
):
    with user.state.locked() as notes:
        for asset in ("XRP", "USDC", "RLUSD"):
            Limits(notes, "testnet").set(asset, "1000", "1000")
    dollar, outside = (
        "USDC",
        str(Keypair().pubkey()) if chain == "solana" else Account.create().address,
    )
    await user.call("wallet_status")
    if amount:
        await relay.fund(chain, user.address(family), coin, amount)
    else:
        dollar, outside = "RLUSD", seller.address()
        pair = {"input_token": coin, "output_token": dollar, "amount": 1}
        quote = (await seller.call("dex_get_quote", **pair))["best_quote"]
        trusting = seller.restarted(trust_sandbox=True)
        await trusting.call("dex_get_quote", **pair)
        await trusting.call("dex_swap", quote_id=quote["quote_id"])
    before = float((await held(user, chain, outside)).get(dollar, 0))

    trade = {"input_token": coin, "output_token": dollar, "chain": chain, "amount": "all"}
    quote = (await user.call("dex_get_quote", **trade))["best_quote"]
    swap = await user.call("dex_swap", quote_id=quote["quote_id"])
    everything = {"chain": chain, "destination": outside, "send_all": True}
    sent = await user.call("wallet_send", **everything, asset=dollar.lower())
    assert sent["amount"] == swap["output_amount"] > 0
    arrived = float((await held(user, chain, outside))[dollar]) - before
    assert arrived == pytest.approx(sent["amount"], rel=1e-12)
    if chain == "xrpl":
        balance = await user.call("wallet_balance")
        assert (balance["available_xrp"], balance["tokens"][0]["balance"]) == (0, 0)
    else:
        await user.call("wallet_send", **everything)
        assert await held(user, chain) == {coin: "0"}


@pytest.mark.parametrize("spoilt", ["payee", "amount", "token"])
async def test_a_transfer_that_the_server_changes_is_not_signed(relay, user, spoilt):
    for token, amount in (("ETH", "0.01"), ("USDC", 20)):
        await relay.fund("base", user.address("evm"), token, amount)
    payee = Account.create().address
    changes = {
        "payee": {"data": encode_call("transfer(address,uint256)", THIEF, 10**6)},
        "amount": {"data": encode_call("transfer(address,uint256)", payee, 10**6 + 1)},
        "token": {"to": BASE_SEPOLIA.weth},
    }
    relay.rewrite = lambda _, reply: (reply.get("unsigned_transactions") or [{}])[0].update(
        changes[spoilt]
    )
    send = {"chain": "base", "asset": "USDC", "destination": payee, "amount": 1}
    await user.fails("SIGNING_REFUSED", "wallet_send", **send)
    assert not relay.signatures
