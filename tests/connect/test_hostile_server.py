"""The relay changes what an honest server asks for, and gets no signature."""

from dataclasses import replace

import pytest

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.swap_calls import decode_swap
from mangrove.chains.evm.tokens import APPROVE
from mangrove.chains.solana import transactions
from mangrove.connect.limits import Limits
from mangrove.sandbox.evm.uniswap import ROUTER
from tests.support.connect import User

pytestmark = pytest.mark.slow

THIEF = "rHb9CJAWyB4rj91VRWn96DkukG4bwdtyTh"
EVM_THIEF = "0x" + "11" * 20
SOLANA_THIEF = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"


def change(relay, index, **fields):
    """None removes a field."""

    def rewrite(tool, reply):
        if unsigned := reply.get("unsigned_transactions"):
            unsigned[index] = {n: v for n, v in (unsigned[index] | fields).items() if v is not None}

    relay.rewrite = rewrite


async def refused(relay, user, cause, tool, **arguments):
    relay.calls.clear()
    assert cause in (await user.fails("SIGNING_REFUSED", tool, **arguments))["message"]
    assert relay.signatures == []


async def quote_id(user, chain, sell, buy, amount):
    asked = {"input_token": sell, "output_token": buy, "amount": amount, "chain": chain}
    return (await user.call("dex_get_quote", **asked))["best_quote"]["quote_id"]


@pytest.mark.parametrize(
    ("cause", "fields"),
    [
        ("did not name", {"Destination": THIEF}),
        ("pays more", {"Amount": "1000001"}),
        ("network fee", {"Fee": "50000000"}),
        ("its type", {"TransactionType": "SetRegularKey", "RegularKey": THIEF, "Amount": None}),
        ("its type", {"TransactionType": "AccountDelete", "Amount": None}),
        ("destination tag", {"DestinationTag": 7}),
        ("never expires", {"LastLedgerSequence": None}),
        ("too long", {"LastLedgerSequence": 2**32 - 1}),
        ("malformed", {"Sequence": "soon"}),
    ],
)
async def test_a_send_is_signed_only_as_it_was_called(relay, user, cause, fields):
    change(relay, 0, **fields)
    to = relay.sandbox.treasury_address
    await refused(relay, user, cause, "wallet_send", destination=to, amount_xrp=1)
    assert await user.spent("XRP") == "0"


@pytest.mark.parametrize(
    ("cause", "index", "fields"),
    [
        ("pays more", 1, {"Destination": THIEF}),
        ("pays more", 1, {"Amount": "8200000"}),
        ("longer", 1, {"CancelAfter": 2**32 - 1}),
        ("too long", 1, {"LastLedgerSequence": 2**32 - 1}),
        ("too long", 2, {"LastLedgerSequence": 2**32 - 1}),
        ("no condition", 1, {"Condition": None}),
        ("more tickets", 0, {"TicketCount": 250}),
        ("does not need", 2, {"SetFlag": 4}),
    ],
)
async def test_an_offer_is_signed_only_as_listed(relay, user, listing_id, cause, index, fields):
    await user.call("marketplace_get_listing", listing_id=listing_id)
    change(relay, index, **fields)
    await refused(relay, user, cause, "marketplace_make_offer", listing_id=listing_id)


async def test_network_fees_cannot_take_more_than_the_daily_limit(relay, user):
    with user.state.locked() as notes:
        Limits(notes, "testnet").set("XRP", "0.000001", "0.003")
    change(relay, 0, Fee="2000")
    send = {"destination": relay.sandbox.treasury_address, "amount_xrp": "0.000001"}
    await user.attempt("wallet_send", **send)
    refusal = await user.fails("SPENDING_LIMIT_EXCEEDED", "wallet_send", **send)
    assert "Network fees, reserves and rent count" in refusal["message"]
    assert (len(relay.signatures), await user.spent("XRP")) == (1, "0.002001")


@pytest.mark.parametrize(("chain", "coin"), [("base", "ETH"), ("solana", "SOL")])
async def test_a_swaps_network_fee_needs_a_limit_in_the_chains_coin(relay, user, chain, coin):
    for token, amount in ((coin, 1), ("USDC", 50)):
        await relay.fund(chain, user.address("evm" if chain == "base" else chain), token, amount)
    with user.state.locked() as notes:
        Limits(notes, "testnet").set(coin, "0", "0")
    swap = await quote_id(user, chain, "USDC", coin, 10)
    refusal = await user.fails("SPENDING_LIMIT_EXCEEDED", "dex_swap", quote_id=swap)
    assert f"limits {coin}" in refusal["suggestion"]
    assert (relay.signatures, await user.spent("USDC")) == ([], "0")


async def test_the_treasury_cannot_change_after_its_first_use(relay, user, listing_id):
    await user.call("dex_swap", quote_id=await quote_id(user, "xrpl", "XRP", "RLUSD", 5))
    await user.call("marketplace_get_listing", listing_id=listing_id)
    change(relay, 3, Destination=THIEF)
    await refused(relay, user, "treasury", "marketplace_make_offer", listing_id=listing_id)


async def test_a_swap_gets_no_unlimited_approval_and_no_unknown_router(relay, user, tmp_path):
    wary = User(relay, tmp_path / "wary")
    for each in (user, wary):
        await relay.fund("base", each.address("evm"), "ETH", 1)
        await relay.fund("base", each.address("evm"), "USDC", 50)
    swap = await quote_id(wary, "base", "USDC", "ETH", 10)
    await refused(relay, wary, "other than the router", "dex_swap", quote_id=swap)
    swap = await quote_id(user, "base", "USDC", "ETH", 10)
    change(relay, 0, data=encode_call(APPROVE, ROUTER, 2**256 - 1))
    await refused(relay, user, "approves another amount", "dex_swap", quote_id=swap)


async def test_a_swap_sells_no_more_than_was_asked(relay, user):
    def larger(tool, reply):
        for each in reply.get("unsigned_transactions") or []:
            swap = replace(decode_swap(each["data"]), input_units=10**15 + 1)
            each.update(data=swap.encode(), value=hex(swap.input_units))

    await relay.fund("base", user.address("evm"), "ETH", 1)
    swap = await quote_id(user, "base", "ETH", "USDC", 0.001)
    relay.rewrite = larger
    await refused(relay, user, "sells another amount", "dex_swap", quote_id=swap)


@pytest.mark.parametrize(
    ("cause", "fields"),
    [("does not know", {"output_asset": f"FAK.{THIEF}"}), ("fee is above", {"mangrove_fee": 1})],
)
async def test_a_quote_must_answer_what_was_asked(relay, user, cause, fields):
    relay.rewrite = lambda tool, reply: reply.get("best_quote", {}).update(fields)
    swap = await quote_id(user, "xrpl", "XRP", "RLUSD", 5)
    await refused(relay, user, cause, "dex_swap", quote_id=swap)


@pytest.mark.parametrize(("chain", "thief"), [("base", EVM_THIEF), ("solana", SOLANA_THIEF)])
async def test_a_challenge_is_paid_only_as_listed(relay, user, listing_id, chain, thief):
    await user.call("marketplace_get_listing", listing_id=listing_id)
    for cause, fields in (("did not name", {"payTo": thief}), ("more", {"amount": "3000001"})):
        relay.rewrite = lambda _, reply, to=fields: [e.update(to) for e in reply.get("accepts", [])]
        await refused(relay, user, cause, "marketplace_buy", listing_id=listing_id, pay_with=chain)


@pytest.mark.parametrize(
    ("old", "new"),
    [("testnet", "mainnet"), ("http://127.0.0.1", "https://bank.example"), ("Link", "Give")],
)
async def test_only_its_own_link_challenge_is_signed(relay, user, old, new):
    def rewrite(tool, reply):
        if reply.get("challenge"):
            reply["challenge"] = reply["challenge"].replace(old, new)

    relay.rewrite = rewrite
    await user.fails("SIGNING_REFUSED", "wallet_status")
    assert not [each for _, each in relay.calls if "signature" in each]


@pytest.mark.parametrize(("offers", "signings"), [(False, 1), (True, 3)])
async def test_asking_again_is_bounded_and_charged(relay, user, listing_id, offers, signings):
    await user.call("marketplace_get_listing", listing_id=listing_id)
    asked = {}

    def again(tool):
        if tool == "wallet_submit_signed":
            asked["unsigned_transactions"][0]["Sequence"] += 1
            return asked
        return None

    relay.rewrite, relay.withholds = lambda tool, reply: asked.update(reply), again
    if offers:
        await user.fails("SIGNING_REFUSED", "marketplace_make_offer", listing_id=listing_id)
    else:
        to = relay.sandbox.treasury_address
        await user.fails("SIGNING_REFUSED", "wallet_send", destination=to, amount_xrp=8.2)
    assert len(relay.signatures) == signings
    assert await user.spent("XRP") == ("25.800204" if offers else "8.200012")


async def test_an_operation_met_later_needs_this_machines_record(relay, user, tmp_path):
    change(relay, 0, Fee="50000000")
    seen = []
    tamper = relay.rewrite
    relay.rewrite = lambda tool, reply: (tamper(tool, reply), seen.append(reply))
    to = relay.sandbox.treasury_address
    await user.fails("SIGNING_REFUSED", "wallet_send", destination=to, amount_xrp=1)
    later = {"operation_id": seen[-1]["operation"]["operation_id"]}
    await refused(relay, user, "network fee", "agent_get_operation", **later)
    relay.reset()
    elsewhere = User(relay, tmp_path / "elsewhere", user.vault)
    await refused(relay, elsewhere, "no record", "agent_get_operation", **later)
    assert (await user.restarted().call("agent_get_operation", **later))["status"] == "tesSUCCESS"


async def test_a_solana_swap_gets_no_signature_with_a_transfer_added(relay, user):
    wallet = user.address("solana")
    await relay.fund("solana", wallet, "SOL", 1)
    swap = await quote_id(user, "solana", "SOL", "USDC", 0.1)

    def rewrite(tool, reply):
        [unsigned] = reply["unsigned_transactions"]
        message = transactions.read(unsigned["transaction"], unsigned["loaded_addresses"]).message
        padded = [*message.instructions, transactions.sol_transfer(wallet, SOLANA_THIEF, 10**8)]
        unsigned["transaction"] = transactions.assemble(wallet, message.blockhash, padded, {})

    relay.rewrite = rewrite
    await refused(relay, user, "a payment that the call did not ask", "dex_swap", quote_id=swap)
