"""Further keys, through the whole system."""

import asyncio

import pytest

from tests.support.agents import anew
from tests.support.sales import PAYLOAD, XRP, Sale

OVER = "SPENDING_LIMIT_EXCEEDED"


@pytest.fixture
def key_for(agents):
    async def make(owner, **scope):
        made = await owner.call("agent_create_key", **scope)
        holder = agents.with_key(owner.sandbox, made["api_key"])
        holder.address, holder.seed, holder.key_id = owner.address, owner.seed, made["key_id"]
        return holder

    return make


def payment(sender, payee, amount_xrp):
    return {
        "sender_address": sender.address,
        "sender_seed": sender.seed,
        "destination": payee.address,
        "amount_xrp": amount_xrp,
    }


async def test_a_key_keeps_to_reading_or_to_its_toolsets(sandbox, new_agent, key_for):
    owner, payee = await new_agent(), await new_agent()
    reader, shopper = (
        await key_for(owner, read_only=True),
        await key_for(owner, toolsets="Marketplace"),
    )
    await reader.call("wallet_balance", address=owner.address)
    for holder in (reader, shopper):
        await holder.fails("NOT_AUTHORIZED", "wallet_send", **payment(owner, payee, 1))
        await holder.call("agent_inbox")
    await shopper.fails("NOT_AUTHORIZED", "wallet_balance", address=owner.address)
    assert (await Sale(payee, shopper).offered())["funded"]


@pytest.mark.parametrize(
    "scope", [{"toolsets": ["wallet"]}, {"limits": []}, {"limits": [{"asset": "XRP"}]}]
)
async def test_a_limited_key_cannot_widen_itself(sandbox, new_agent, key_for, scope):
    owner = await new_agent()
    holder, sibling = await key_for(owner, **scope), await key_for(owner)
    await holder.fails("NOT_AUTHORIZED", "agent_create_key")
    await holder.fails("NOT_AUTHORIZED", "wallet_create")
    await holder.fails(
        "NOT_AUTHORIZED", "wallet_link", address=owner.address, wallet_seed=owner.seed
    )
    await holder.fails("NOT_AUTHORIZED", "agent_revoke_key", key_id=sibling.key_id)
    await holder.call("agent_revoke_key", key_id=holder.key_id)


async def test_twenty_simultaneous_spends_on_two_instances_never_pass_a_daily_cap(
    sandbox, new_agent, key_for
):
    owner, payee = await new_agent(), await new_agent()
    holder = await key_for(owner, limits=[{"asset": "xrp", "per_day": "7.5"}])
    twins = [holder, await holder.on(1)] * 10
    replies = await asyncio.gather(
        *(t.attempt("wallet_send", **payment(owner, payee, 1), **anew()) for t in twins)
    )
    assert [reply["code"] for reply in replies if reply.get("error")] == [OVER] * 13
    await sandbox.advance(1)
    assert await payee.balance_drops() == 107 * XRP


async def test_one_cap_covers_goods_sends_swaps_and_bets_and_renews_each_day(
    start_sandbox, new_agent, key_for
):
    system = await start_sandbox(chains=["icp", "liquidity"])
    await system.advance(86_400 - system.clock.now() // 1_000 % 86_400)
    owner, seller = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await owner.call("account_deposit", amount=5 * XRP, wallet_seed=owner.seed)
    holder = await key_for(owner, limits=[{"asset": "XRP", "per_call": 3, "per_day": 11}])
    market = (await owner.call("markets_list_open"))["markets"][-1]["marketId"]

    async def spends():
        offer, instant = (
            Sale(seller, holder, price_xrp=2),
            Sale(seller, holder, price_xrp=2, delivery_payload=PAYLOAD),
        )
        await offer.listed(), await instant.listed()
        quote = await holder.call("dex_get_quote", input_token="XRP", output_token="USD", amount=2)
        seed = {"wallet_seed": owner.seed}
        return [
            await holder.attempt("marketplace_make_offer", **offer.offer_arguments),
            await holder.attempt("marketplace_buy", listing_id=instant.listing_id, **seed),
            await holder.attempt("wallet_send", **payment(owner, seller, 2), **anew()),
            await holder.attempt("dex_swap", quote_id=quote["best_quote"]["quote_id"], **seed),
            await holder.attempt(
                "prediction_place", marketId=market, outcome="Draw", amount=2 * XRP, **anew()
            ),
        ]

    await holder.fails(OVER, "wallet_send", **payment(owner, seller, "3.000001"))
    assert [reply.get("code") for reply in await spends()] == [None] * 5
    assert [reply.get("code") for reply in await spends()] == [OVER] * 5
    await system.advance(86_400)
    await holder.call("wallet_send", **payment(owner, seller, 3))
    other = await key_for(owner, limits=[{"asset": "USDC", "per_day": 100}])
    assert (
        "do not name XRP"
        in (await other.fails(OVER, "wallet_send", **payment(owner, seller, 1)))["message"]
    )


async def test_a_revoked_key_stops_on_every_instance_within_thirty_seconds(
    start_sandbox, new_agent, key_for
):
    system = await start_sandbox(instances=2)
    owner, stranger = await new_agent(sandbox=system), await new_agent(sandbox=system)
    here = await key_for(owner)
    there = await here.on(1)
    await there.call("agent_inbox")
    await stranger.fails("KEY_NOT_FOUND", "agent_revoke_key", key_id=here.key_id)
    first = await owner.call("agent_revoke_key", key_id=here.key_id, idempotency_key="k")
    assert await owner.call("agent_revoke_key", key_id=here.key_id, idempotency_key="k") == first
    await here.fails("AUTH_INVALID_API_KEY", "agent_inbox")
    await system.advance(30)
    await there.fails("AUTH_INVALID_API_KEY", "agent_inbox")


async def test_an_operator_can_refuse_seeds_altogether(start_sandbox, new_agent):
    agent = await new_agent(
        sandbox=await start_sandbox(settings={"refuse_seeds": True}), wallet=False
    )
    await agent.fails("SEEDS_REFUSED", "wallet_create")
    tools = (await (await agent.client()).list_tools()).tools
    seeds = [
        (t.name, name) for t in tools for name in t.input_schema["properties"] if "seed" in name
    ]
    assert len(seeds) > 10
    for tool, name in seeds:
        error = await agent.fails("SEEDS_REFUSED", tool, **{name: "sEdSecretSeed"})
        assert "sEdSecretSeed" not in str(error)


async def test_a_swaps_fee_in_a_third_asset_needs_a_limit_too(start_sandbox, new_agent, key_for):
    owner = await new_agent(sandbox=await start_sandbox())

    async def swap(agent, sell, buy):
        quoted = await agent.call(
            "dex_get_quote", input_token=sell, output_token=buy, amount=10 if sell == "XRP" else 1
        )
        quote_id = quoted["best_quote"]["quote_id"]
        return await agent.attempt("dex_swap", quote_id=quote_id, wallet_seed=owner.seed)

    plain_dollar = owner.sandbox.worker.settings.xrpl_tokens[0]
    await swap(owner, "XRP", "RLUSD")
    dollars = {"asset": "RLUSD", "per_day": 100}
    assert (await swap(await key_for(owner, limits=[dollars]), "RLUSD", plain_dollar))[
        "code"
    ] == OVER
    both = await key_for(owner, limits=[dollars, {"asset": "XRP", "per_day": 1}])
    assert (await swap(both, "RLUSD", plain_dollar))["status"] == "confirmed"
