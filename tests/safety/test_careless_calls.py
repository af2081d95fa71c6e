import asyncio

import pytest

from mangrove.core.clock import DAY
from tests.support.football import fixture
from tests.support.listings import create_listing
from tests.support.sales import XRP, Sale
from tests.support.signing import sign_and_submit
from tests.support.x402 import challenge, pay, stock_xrpl_payment


def sending(agent, payee, amount_xrp=1):
    return {"sender_address": agent.address, "destination": payee.address, "amount_xrp": amount_xrp}


async def test_a_swap_past_five_percent_of_impact_must_be_asked_for(system, buyer):
    await system.fund(buyer.address, 500_000 * XRP)
    asked = {"input_token": "XRP", "output_token": "RLUSD", "amount": 400_000}
    quote = (await buyer.call("dex_get_quote", **asked))["best_quote"]
    assert quote["price_impact_percent"] > 6
    swap = {"quote_id": quote["quote_id"], "wallet_seed": buyer.seed}
    before = await buyer.balance_drops()
    await buyer.fails("PRICE_IMPACT_TOO_HIGH", "dex_swap", **swap)
    await buyer.fails("PRICE_IMPACT_TOO_HIGH", "dex_swap", **swap, max_price_impact_percent=6)
    assert await buyer.balance_drops() == before
    swapped = await buyer.call("dex_swap", **swap, max_price_impact_percent="99.9%")
    assert swapped["status"] == "confirmed"


async def test_each_paying_call_is_refused_when_repeated_with_no_key(start_sandbox, new_agent):
    system = await start_sandbox(chains=["icp"], instances=2)
    agent, seller = await new_agent(sandbox=system), await new_agent(sandbox=system)
    system.parts["icp"].handle.set_matches([fixture(901, system.clock.now() + DAY)])
    await system.cloud.fire("sync_fixtures")
    market_id = (await agent.call("markets_list_open"))["markets"][0]["marketId"]
    terms = {"price_xrp": 1, "quantity": 0, "delivery_payload": "token", "auto_accept": True}
    item, seed = {"listing_id": await create_listing(seller, **terms)}, agent.seed
    calls = {
        "wallet_send": sending(agent, seller) | {"sender_seed": seed},
        "marketplace_buy": item | {"wallet_seed": seed},
        "marketplace_make_offer": item
        | {"buyer_address": agent.address, "buyer_wallet_seed": seed},
        "metrics_buy_credits": {"wallet_seed": seed},
        "account_deposit": {"amount": "9000000", "wallet_seed": seed},
        "account_withdraw": {"amount": "1000000"},
        "prediction_place": {"marketId": market_id, "outcome": "Draw", "amount": "1000000"},
    }
    elsewhere = await agent.on(1)
    for tool, arguments in calls.items():
        first = await agent.call(tool, **arguments)
        refusal = await elsewhere.fails("POSSIBLE_DUPLICATE", tool, **arguments)
        named = refusal.get("operation_id") or refusal["positionId"]
        assert named == (first.get("positionId") or first["operation"]["operation_id"])
        assert "idempotency_key" in refusal["suggestion"]
        await agent.call(tool, **arguments, idempotency_key=f"{tool} on purpose")
    await system.advance(125)
    for tool, arguments in calls.items():
        await agent.call(tool, **arguments)


async def test_twins_on_two_instances_pay_once(start_sandbox, new_agent):
    system = await start_sandbox(instances=2)
    agent, payee = await new_agent(sandbox=system), await new_agent(sandbox=system)
    twins = [agent, await agent.on(1)] * 3
    arguments = sending(agent, payee) | {"sender_seed": agent.seed}
    replies = await asyncio.gather(*(each.attempt("wallet_send", **arguments) for each in twins))
    assert [each.get("code") for each in replies].count("POSSIBLE_DUPLICATE") == 5
    assert await payee.balance_drops() == 101 * XRP


async def test_a_repeat_is_named_even_when_the_first_call_spent_the_balance(seller, buyer):
    await buyer.call("wallet_send", **sending(buyer, seller, 60), sender_seed=buyer.seed)
    again = sending(buyer, seller, " 60.0") | {"sender_seed": buyer.seed}
    await buyer.fails("POSSIBLE_DUPLICATE", "wallet_send", **again)


async def test_signing_is_no_repeat_but_starts_the_two_minutes(system, seller, buyer):
    await buyer.call("wallet_send", **sending(buyer, seller))
    unsigned = await buyer.call("wallet_send", **sending(buyer, seller))
    await system.advance(150)
    assert (await sign_and_submit(buyer, unsigned))["operation"]["state"] == "done"
    await buyer.fails("POSSIBLE_DUPLICATE", "wallet_send", **sending(buyer, seller))


async def test_paying_a_challenge_or_replaying_a_payment_is_no_repeat(seller, buyer):
    item = {"listing_id": await create_listing(seller, quantity=0, delivery_payload="token")}
    asked = await challenge(buyer, "marketplace_buy", **item)
    payment = await stock_xrpl_payment(buyer, asked)
    first, _ = await pay(buyer, "marketplace_buy", payment, **item)
    replayed, _ = await pay(buyer, "marketplace_buy", payment, **item)
    assert replayed["offer_id"] == first["offer_id"]
    await buyer.fails("POSSIBLE_DUPLICATE", "marketplace_buy", **item)


async def test_an_offer_that_has_ended_can_be_made_again_at_once(seller, buyer):
    sale = Sale(seller, buyer)
    first = await sale.offered()
    await sale.cancelled_by(buyer)
    assert (await sale.offered())["offer_id"] != first["offer_id"]


@pytest.mark.parametrize("network", ["mainnet", "testnet"])
async def test_seeds_are_refused_on_mainnet_unless_the_operator_allows_them(
    start_sandbox, new_agent, faulty_ledger, network
):
    mainnet = {"network": network, "allow_mainnet": True, "xrpl_mainnet_url": faulty_ledger.url}
    for allowed in ({}, {"refuse_seeds": False}):
        system = faulty_ledger.sandbox = await start_sandbox(settings=mainnet | allowed)
        agent = await new_agent(sandbox=system, wallet=False)
        link = {"address": system.treasury_address, "wallet_seed": "sEdNotASeed"}
        replies = [
            await agent.attempt("wallet_link", **link, network=" MainNet"),
            await agent.attempt("wallet_create", network="mainnet"),
        ]
        if network == "mainnet":
            key = {"provider": "turbo", "storage_api_key": "5" * 88}
            replies.append(await agent.attempt("marketplace_upload", content="x", **key))
        assert {each.get("code") == "SEEDS_REFUSED" for each in replies} == {not allowed}
        if network == "testnet":
            await agent.call("wallet_create")
