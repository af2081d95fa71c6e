import uuid

from mangrove.metrics.activity import ActivityLog
from mangrove.metrics.models import Activity
from mangrove.store.queries import ACTIVITY_FEED
from tests.support.listings import create_listing
from tests.support.search_model import fetched_model_folder

SEARCH = "marketplace_search"


async def test_what_one_instance_lists_the_other_finds_and_pages_at_once(sandbox, new_agent):
    seller = await new_agent()
    elsewhere = await seller.on(1)
    search = {"seller_address": seller.address, "tags": "a100, other", "sort_by": "Price-Asc"}
    for count, price in enumerate((3, 1, 2), start=1):
        await create_listing(seller, price_xrp=price, tags=["A100"])
        assert (await elsewhere.call(SEARCH, **search))["total_count"] == count

    first = await seller.call(SEARCH, **search, limit="2")
    second = await elsewhere.call(SEARCH, **search, cursor=first["next_cursor"])
    assert [each["price_xrp"] for each in first["listings"] + second["listings"]] == [1, 2, 3]
    assert second["next_cursor"] is None


async def test_each_bad_search_gets_its_own_code(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    for code, arguments in [
        ("INVALID_CATEGORY", {"category": "cheese"}),
        ("INVALID_SORT", {"sort_by": "cheapest"}),
        ("INVALID_PRICE_RANGE", {"min_price": 2, "max_price": 1}),
        ("LIMIT_TOO_HIGH", {"limit": 101}),
        ("INVALID_CURSOR", {"cursor": "abc"}),
        ("VALIDATION_ERROR", {"limit": -1}),
        ("VALIDATION_ERROR", {"query": "x" * 501}),
    ]:
        await agent.fails(code, SEARCH, **arguments)


async def test_a_search_is_recorded_with_its_agent(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    await agent.call(SEARCH, query="unheardof", category="media", tags=["4k"])
    await sandbox.instances[0].get(ActivityLog).flush()
    events = [
        (event.query, event.category, event.tags, event.result_count)
        async for record in sandbox.worker.db.scan(Activity, ACTIVITY_FEED)
        for event in record.events
        if event.kind == "search" and event.agent_id == agent.agent_id
    ]
    assert events == [("unheardof", "media", ["4k"], 0)]


async def test_an_empty_result_names_its_cause_and_its_next_action_finds_something(
    sandbox, new_agent
):
    seller, word = await new_agent(), f"w{uuid.uuid4().hex}"
    await create_listing(seller, title=word, description=word, price_xrp=2, category="data")
    for search, cause in [
        ({"category": "data", "max_price": 1.5}, ["max_price"]),
        ({"category": "code", "min_price": 1}, ["category"]),
        ({"category": "code", "max_price": 1, "min_price": 0.5}, ["category", "max_price"]),
        ({"query": f"{word} q7", "sort_by": "price_asc"}, ["query"]),
    ]:
        empty = await seller.call(SEARCH, **{"query": word} | search)
        assert (empty["listings"], empty["emptied_by"]) == ([], cause)
        assert cause[0] in empty["note"]
        action, post = empty["next_actions"]
        assert post["tool"] == "marketplace_post_request"
        assert (await seller.call(action["tool"], **action["arguments"]))["listings"][0][
            "title"
        ] == word


async def test_a_new_or_reworded_listing_is_found_by_meaning_on_another_instance(
    sandbox, new_agent
):
    fetched_model_folder()
    seller = await new_agent()
    elsewhere, own = await seller.on(1), {"seller_address": seller.address}
    listing_id = await create_listing(seller, title="Piano lessons", description="Weekly tuition")
    assert (await elsewhere.call(SEARCH, query="music tutor for keyboard", **own))[
        "total_count"
    ] == 1
    await seller.call(
        "marketplace_update_listing",
        listing_id=listing_id,
        title="Tax returns",
        description="Accounts",
    )
    assert (await elsewhere.call(SEARCH, query="music tutor for keyboard", **own))[
        "total_count"
    ] == 0
    assert (await elsewhere.call(SEARCH, query="accountant", **own))["total_count"] == 1
