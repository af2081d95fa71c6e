import pytest
from eth_account import Account

from mangrove.catalogue import TOOLS
from tests.support.listings import create_listing
from tests.support.sales import XRP, Sale, buy, event_types
from tests.support.signing import rekey

KINDS = {
    "full": {},
    "read-only": {"read_only": True},
    "spends nothing": {"limits": []},
    **{
        toolset: {"toolsets": [toolset]}
        for toolset in ("marketplace", "wallet", "dex", "predictions", "metrics", "integrations")
    },
}
FOR_FULL_KEYS = {"agent_create_key", "wallet_create", "wallet_link"}
FOR_ANY_TOOLSET = {"wallet_submit_signed", "platform_solvency"}
CHANGING = {
    *FOR_FULL_KEYS,
    *("agent_revoke_key", "wallet_send", "wallet_submit_signed", "dex_swap", "metrics_buy_credits"),
    *("account_deposit", "account_withdraw", "prediction_place", "prediction_claim_winnings"),
    *(f"integration_akash_{name}" for name in ("deploy", "status", "close")),
    *(f"marketplace_{name}" for name in ("create_listing", "update_listing", "upload", "rate")),
    *(f"marketplace_{name}" for name in ("make_offer", "accept_offer", "deliver", "cancel")),
    *(f"marketplace_{name}" for name in ("confirm_delivery", "buy", "pay_fees", "post_request")),
    *(f"marketplace_{name}" for name in ("reject_delivery", "resolve_dispute", "send_message")),
}


def may_call(kind, tool):
    if kind == "full":
        return True
    if tool.name in FOR_FULL_KEYS:
        return False
    if kind == "read-only":
        return tool.name not in CHANGING
    return (
        kind == "spends nothing" or tool.toolset in ("agent", kind) or tool.name in FOR_ANY_TOOLSET
    )


async def test_every_tool_against_every_kind_of_key(buyer):
    assert "agent_list_keys" in [tool.name for tool in TOOLS]
    wrong = []
    for kind, scope in KINDS.items():
        caller = await buyer.with_new_key(**scope)
        for tool in TOOLS:
            # A call that passes the gate then stops at its unknown argument, and does nothing.
            code = (await caller.attempt(tool.name, no_such_argument=1))["code"]
            if code != ("VALIDATION_ERROR" if may_call(kind, tool) else "NOT_AUTHORIZED"):
                wrong.append((kind, tool.name, code))
    assert not wrong


async def test_a_key_that_may_spend_nothing_spends_nothing_with_any_tool(system, seller, buyer):
    item = {"listing_id": await create_listing(seller, delivery_payload="token")}
    quote = await buyer.call("dex_get_quote", input_token="XRP", output_token="RLUSD", amount=1)
    seed, capped = {"wallet_seed": buyer.seed}, await buyer.with_new_key(limits=[])
    payment = {"sender_address": buyer.address, "destination": seller.address, "amount_xrp": 1}
    for tool, arguments in {
        "wallet_send": payment | {"sender_seed": buyer.seed},
        "marketplace_make_offer": item | {"buyer_address": buyer.address},
        "marketplace_buy": item | seed,
        "metrics_buy_credits": seed,
        "account_deposit": seed | {"amount": "5"},
        "dex_swap": seed | {"quote_id": quote["best_quote"]["quote_id"]},
    }.items():
        await capped.fails("SPENDING_LIMIT_EXCEEDED", tool, **arguments)
    assert await buyer.balance_drops() == 100 * XRP


async def test_a_key_of_another_toolset_reads_neither_a_purchase_nor_its_events(seller, buyer):
    bought = await buy(buyer, await create_listing(seller, delivery_payload="token"))
    metrics, named = await buyer.with_new_key(toolsets=["metrics"]), bought["operation"]
    asked = {"operation_id": named["operation_id"]}
    await metrics.fails("NOT_AUTHORIZED", "agent_get_operation", **asked)
    await metrics.fails("NOT_AUTHORIZED", "wallet_submit_signed", **asked, signed_transactions="00")
    assert (await event_types(metrics), await event_types(buyer)) == ([], ["offer.completed"])


async def test_a_capped_key_releases_only_what_its_caps_cover(seller, buyer):
    capped = await buyer.with_new_key(limits=[{"asset": "XRP", "per_day": 1}])
    large, own = Sale(seller, buyer, price_xrp=50), Sale(seller, capped, price_xrp=1)
    await large.delivered()
    await capped.fails("SPENDING_LIMIT_EXCEEDED", "marketplace_confirm_delivery", **large.as_buyer)
    assert (await own.confirmed())["status"] == "completed"


async def test_a_capped_key_sets_the_terms_of_its_own_drafts_alone(seller):
    capped, update = await seller.with_new_key(limits=[]), "marketplace_update_listing"
    owners = {"listing_id": await create_listing(seller, draft=True, delivery_payload="token")}
    payee = {"price_usdc": 9, "pay_to_base": Account.create().address}
    for change in ({"price_xrp": 0.000001}, payee, {"publish": True}):
        await capped.fails("NOT_AUTHORIZED", update, **owners, **change)
    await capped.call(update, **owners, title="Reworded")
    own = {"listing_id": await create_listing(capped, draft=True)}
    await capped.call(update, **own, price_xrp=2)
    await capped.fails("NOT_AUTHORIZED", update, **own, **payee)
    await seller.call(update, **own, delivery_payload="the owner's secret")
    await capped.fails("NOT_AUTHORIZED", update, **own, price_xrp=0.000001)


async def test_credits_are_spent_only_by_a_key_that_may_spend(buyer):
    await buyer.call("metrics_buy_credits", wallet_seed=buyer.seed)
    reader, capped = await buyer.with_new_key(read_only=True), await buyer.with_new_key(limits=[])
    for _ in range(50):
        await reader.call("metrics_market_overview")
    await reader.fails("NOT_AUTHORIZED", "metrics_market_overview")
    await capped.fails("SPENDING_LIMIT_EXCEEDED", "metrics_market_overview")
    assert (await buyer.call("metrics_market_overview"))["usage"]["calls_remaining"] == 499


async def test_the_keys_that_a_leaked_key_made_go_with_it(buyer):
    leaked, innocent = await buyer.with_new_key(), await buyer.with_new_key(read_only=True)
    child = await leaked.with_new_key()
    grandchild = await child.with_new_key(toolsets=["wallet"])
    revoked = await buyer.call("agent_revoke_key", key_id=leaked.key_id)
    for each in (leaked, child, grandchild):
        await each.fails("AUTH_INVALID_API_KEY", "agent_inbox")
    assert revoked["also_revoked"] == [child.key_id, grandchild.key_id]
    first, second = (await buyer.call("agent_list_keys"))["keys"]
    assert (second["key_id"], second["made_by"]) == (innocent.key_id, first["key_id"])
    assert (first["last_used_at"] is None, second["last_used_at"] is None) == (False, True)
    assert len((await innocent.call("agent_list_keys"))["keys"]) == 1


async def test_a_key_is_replaced_by_revoking_it_with_its_successor(buyer):
    old = await buyer.with_new_key()
    new, thiefs = await old.with_new_key(), await old.with_new_key()
    await new.call("agent_revoke_key", key_id=old.key_id)
    await new.call("agent_inbox")
    await thiefs.fails("AUTH_INVALID_API_KEY", "agent_inbox")


async def test_a_revoked_key_that_an_instance_still_trusts_leaves_no_heir(start_sandbox, new_agent):
    owner = await new_agent(sandbox=await start_sandbox(instances=2), wallet=False)
    leaked = await owner.with_new_key()
    elsewhere = await leaked.on(1)
    await elsewhere.call("agent_inbox")
    await owner.call("agent_revoke_key", key_id=leaked.key_id)
    await elsewhere.fails("AUTH_INVALID_API_KEY", "agent_create_key")


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("remedy", ["a new key on the ledger", "revoke_others"])
async def test_a_thief_loses_the_wallet_when_its_owner_acts(
    system, seller, buyer, new_agent, remedy, linked
):
    thief = await new_agent(sandbox=system, wallet=False)
    thief.address, thief.seed = buyer.address, buyer.seed
    wallet = {"address": buyer.address, "wallet_seed": buyer.seed}
    if linked:
        await thief.call("wallet_link", **wallet)
    bought = await buy(thief, await create_listing(seller, delivery_payload="token"))
    sale = Sale(seller, buyer)
    await sale.delivered()
    await buyer.call("account_deposit", amount=str(XRP), wallet_seed=buyer.seed)
    await thief.call("marketplace_get_offer", offer_id=bought["offer_id"])

    if remedy == "revoke_others":
        await buyer.call("wallet_link", **wallet, revoke_others=True)
    else:
        wallet["wallet_seed"] = await rekey(buyer)
        await system.advance(60)
        await buyer.call("wallet_link", **wallet)

    purchase, own = {"offer_id": bought["offer_id"]}, {"wallet_address": buyer.address}
    await thief.fails("NOT_AUTHORIZED", "marketplace_get_offer", **purchase)
    rating = {"rater_address": buyer.address, "score": 1}
    await thief.fails("NOT_AUTHORIZED", "marketplace_rate", **purchase, **rating)
    await thief.fails("NOT_AUTHORIZED", "marketplace_confirm_delivery", **sale.as_buyer)
    await thief.fails("NOT_AUTHORIZED", "account_withdraw", **own, amount=str(XRP))
    await thief.fails("OPERATION_NOT_FOUND", "agent_get_operation", operation_id=bought["offer_id"])
    assert not (await thief.attempt("marketplace_list_offers")).get("offers")
    assert await event_types(thief) == []
    assert (await sale.confirmed())["status"] == "completed"


async def test_a_wallet_is_told_of_each_new_link(system, buyer, new_agent):
    other = await new_agent(sandbox=system, wallet=False)
    for _ in range(2):
        await other.call("wallet_link", address=buyer.address, wallet_seed=buyer.seed)
    [event] = (await buyer.call("agent_inbox"))["events"]
    assert (event["type"], event["agent_id"]) == ("wallet.linked", other.agent_id)


async def test_a_link_is_not_trusted_through_a_long_outage_of_the_ledger(
    start_sandbox, new_agent, faulty_ledger
):
    system = await start_sandbox(ledger_through=faulty_ledger)
    agent = await new_agent(sandbox=system)
    await agent.call("marketplace_list_offers")
    with faulty_ledger.down():
        await system.clock.move_to(system.clock.now() + 45_000)
        await agent.call("marketplace_list_offers")
        await system.clock.move_to(system.clock.now() + 20_000)
        await agent.fails("NETWORK_ERROR", "marketplace_list_offers")
    await agent.call("marketplace_list_offers")
