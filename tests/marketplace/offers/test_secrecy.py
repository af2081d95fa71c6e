"""Ids and addresses give no power, and secrets reach only those who own them."""

import json

import pytest

from tests.support.agents import ledger_call
from tests.support.sales import PAYLOAD, STATIC, Sale, owner_count
from tests.support.secrets import all_that_is_kept, spellings

pytestmark = pytest.mark.slow

FILE_KEY = "5f1c9e7a" * 8
TOKEN = json.loads(PAYLOAD)["token"]
STAGES = ["offered", "accepted", "delivered", "confirmed"]


def calls_that_need_a_party(sale, operation_ids, stranger):
    """Each with the code that refuses it: as a party, as itself, and as a party by its own seed."""
    offer, listing = {"offer_id": sale.offer_id}, {"listing_id": sale.listing_id}
    seller, buyer = sale.seller.address, sale.buyer.address
    delivery, rating = {**offer, "delivery_payload": "x"}, {**offer, "score": 1}
    for tool, arguments, role, seed_name, party, own_code in [
        ("accept_offer", offer, "seller", "seller_wallet_seed", seller, "NOT_SELLER"),
        ("deliver", delivery, "seller", "seller_wallet_seed", seller, "NOT_SELLER"),
        ("confirm_delivery", offer, "buyer", "buyer_wallet_seed", buyer, "NOT_BUYER"),
        ("cancel", offer, "caller", "wallet_seed", buyer, "NOT_AUTHORIZED"),
        ("cancel", offer, "caller", "wallet_seed", seller, "NOT_AUTHORIZED"),
        ("cancel", listing, "caller", "wallet_seed", seller, "NOT_AUTHORIZED"),
        ("rate", rating, "rater", "rater_wallet_seed", buyer, "NOT_PARTICIPANT"),
        ("make_offer", listing, "buyer", "buyer_wallet_seed", buyer, None),
    ]:
        tool, posing = f"marketplace_{tool}", {**arguments, f"{role}_address": party}
        yield "NOT_AUTHORIZED", tool, posing
        yield "NOT_AUTHORIZED", tool, {**posing, seed_name: stranger.seed}
        if own_code:
            yield own_code, tool, {**arguments, f"{role}_address": stranger.address}
    yield "NOT_AUTHORIZED", "marketplace_get_offer", offer
    yield "NOT_AUTHORIZED", "marketplace_get_messages", offer
    yield "NOT_AUTHORIZED", "marketplace_send_message", {**offer, "text": "x"}
    yield "NOT_AUTHORIZED", "marketplace_reject_delivery", {**offer, "reason": "x"}
    yield "NOT_AUTHORIZED", "marketplace_resolve_dispute", sale.ruling(0)
    yield "NOT_AUTHORIZED", "marketplace_update_listing", {**listing, "title": "Mine now"}
    yield "NOT_AUTHORIZED", "wallet_link", {"address": buyer, "wallet_seed": stranger.seed}
    payment = {"sender_address": buyer, "destination": stranger.address, "amount_xrp": 1}
    yield "NOT_AUTHORIZED", "wallet_send", payment
    yield "NOT_AUTHORIZED", "wallet_send", {**payment, "sender_seed": stranger.seed}
    for operation_id in operation_ids:
        operation = {"operation_id": operation_id}
        signed = {**operation, "signed_transactions": ["00"]}
        yield "OPERATION_NOT_FOUND", "agent_get_operation", operation
        yield "OPERATION_NOT_FOUND", "wallet_submit_signed", signed


async def all_it_can_read(agent, sale):
    calls = [
        ("agent_inbox", {}),
        ("marketplace_list_offers", {}),
        ("marketplace_get_listing", {"listing_id": sale.listing_id}),
        ("marketplace_search", {"query": sale.listing["title"]}),
    ]
    for party in (sale.seller, sale.buyer):
        calls += [
            (tool, {"address": party.address})
            for tool in ("marketplace_get_reputation", "wallet_transactions")
        ]
    replies = [await agent.call(tool, **arguments) for tool, arguments in calls]
    return [*replies, await ledger_call(agent.sandbox, "account_tx", account=sale.buyer.address)]


async def state_of(sale):
    return (
        await sale.offer(),
        await sale.seller.call("marketplace_get_listing", listing_id=sale.listing_id),
        await sale.buyer.balance_drops(),
        await owner_count(sale.buyer),
    )


async def test_a_stranger_who_knows_every_id_can_do_nothing_and_read_no_payload(
    new_sale, new_agent
):
    sale, stranger = await new_sale(), await new_agent()
    operation_ids, tried = [], set()
    for stage in STAGES:
        reply = await getattr(sale, stage)()
        if "operation" in reply:
            operation_ids.append(reply["operation"]["operation_id"])
        before = await state_of(sale)
        seen = await all_it_can_read(stranger, sale)
        for code, tool, arguments in calls_that_need_a_party(sale, operation_ids, stranger):
            seen.append(await stranger.fails(code, tool, **arguments))
            tried.add(tool)
        assert TOKEN not in json.dumps(seen)
        assert await state_of(sale) == before
    await stranger.fails("LISTING_NOT_ACTIVE", "marketplace_buy", listing_id=sale.listing_id)
    assert (await stranger.call("agent_inbox"))["events"] == []
    assert (await stranger.call("marketplace_list_offers"))["offers"] == []

    take_an_id = {
        tool.name
        for tool in (await (await stranger.client()).list_tools()).tools
        if {"offer_id", "listing_id", "operation_id"} & set(tool.input_schema["properties"])
    }
    assert take_an_id - tried == {"marketplace_get_listing", "marketplace_buy"}


async def test_a_stranger_gains_nothing_by_repeating_the_buyers_idempotency_key(
    new_sale, new_agent
):
    sale, stranger = await new_sale(), await new_agent()
    await sale.confirmed(idempotency_key="known")
    await stranger.fails(
        "NOT_AUTHORIZED", "marketplace_confirm_delivery", **sale.as_buyer, idempotency_key="known"
    )


async def test_the_buyer_sees_a_files_key_only_after_paying(start_sandbox, new_agent):
    system = await start_sandbox(settings={"operation_wait_seconds": 0})
    system.cloud.paused = True
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    sale = Sale(seller, buyer, FILE_KEY, **STATIC)
    replies = []
    for step in (sale.offered, sale.accepted):
        replies.append(await step())
        await system.advance(5)

    async def all_the_buyer_sees():
        operations = [
            await buyer.attempt("agent_get_operation", operation_id=operation["operation_id"])
            for operation in (reply["operation"] for reply in replies)
        ]
        refusals = [
            await buyer.fails("CANNOT_CANCEL", "marketplace_cancel", **cancel),
            await buyer.attempt("marketplace_make_offer", **sale.offer_arguments),
        ]
        public = await all_it_can_read(buyer, sale)
        return json.dumps([replies, operations, refusals, public, await sale.offer()])

    cancel = {"offer_id": sale.offer_id, "caller_address": buyer.address}
    await sale.delivered()
    assert FILE_KEY not in await all_the_buyer_sees()

    # The release is asked for, but the paused queue has not sent it.
    replies += [await sale.confirmed(), await sale.confirmed()]
    assert not replies[-1]["escrow_released"]
    assert FILE_KEY not in await all_the_buyer_sees()

    await system.advance(5)
    assert (await sale.offer())["delivery_payload"] == FILE_KEY


async def fail_while_carrying_secrets(sale, agents):
    seller, buyer = sale.seller, sale.buyer
    delivery = {**sale.as_seller, "delivery_payload": sale.payload}
    offer, keyless = sale.offer_arguments, agents.with_key(seller.sandbox)
    for agent, tool, arguments in [
        (buyer, "marketplace_make_offer", {**offer, "buyer_wallet_seed": seller.seed}),
        (buyer, "marketplace_make_offer", {**offer, "buyer_wallet_seed": buyer.seed + "x"}),
        (buyer, "marketplace_make_offer", {**offer, "buyer_address": buyer.seed}),
        (buyer, "marketplace_make_offer", {**offer, "listing_id": buyer.seed}),
        (buyer, "marketplace_make_offer", {**offer, "seed": buyer.seed}),
        (keyless, "agent_inbox", {"api_key": [buyer.api_key]}),
        (keyless, "marketplace_deliver", {**delivery, "api_key": buyer.api_key}),
        (buyer, "marketplace_deliver", delivery),
        (seller, "marketplace_deliver", {**delivery, "delivery_payload": sale.payload * 400}),
        (seller, "marketplace_deliver", {**delivery, "idempotency_key": "delivery", "x": 1}),
        (seller, "marketplace_delivr", delivery),
        (agents.with_key(seller.sandbox, seller.api_key + "x"), "marketplace_deliver", delivery),
    ]:
        envelope = await agent.attempt(tool, **arguments)
        assert envelope.get("error"), (tool, arguments)
        for secret in (seller.seed, buyer.seed, seller.api_key, buyer.api_key, TOKEN):
            assert secret not in json.dumps(envelope)


async def test_no_secret_reaches_the_data_folder_or_the_logs(start_dev, new_agent, agents):
    dev = await start_dev(env={"MANGROVE_LOG_LEVEL": "DEBUG"})
    seller, buyer = await new_agent(sandbox=dev), await new_agent(sandbox=dev)
    service, file = Sale(seller, buyer), Sale(seller, buyer, FILE_KEY, **STATIC)
    await service.offered(idempotency_key="offer", api_key=buyer.api_key)
    await service.accepted(seller_wallet_seed=seller.seed)
    await fail_while_carrying_secrets(service, agents)
    await service.delivered(idempotency_key="delivery")
    await service.confirmed(buyer_wallet_seed=buyer.seed)
    assert (await file.confirmed())["delivery_payload"] == FILE_KEY
    await buyer.call("wallet_link", address=seller.address, wallet_seed=seller.seed)
    # Killed, so that the store's write-ahead log is left to be searched too.
    await dev.kill()

    kept = all_that_is_kept(dev)
    assert b"VALIDATION_ERROR" in kept["the output"]
    assert any(service.offer_id.encode() in kept[name] for name in kept if "mangrove.db" in name)
    for secret in (seller.seed, buyer.seed, seller.api_key, buyer.api_key, TOKEN, FILE_KEY):
        for name, content in kept.items():
            assert not any(each in content for each in spellings(secret)), f"{secret} is in {name}"
