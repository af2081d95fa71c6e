"""A whole job, in which no agent calls a tool that a reply or its inbox has not just offered."""

import json

import pytest

from tests.support.sales import XRP, record_of

pytestmark = pytest.mark.slow

DOCUMENTS = {"documents": ["Bonjour", "Merci", "Au revoir"]}
TEXTS = {"type": "array", "items": {"type": "string"}, "minItems": 1}
SCHEMAS = {
    "input_schema": {
        "type": "object",
        "properties": {"documents": TEXTS},
        "required": ["documents"],
    },
    "output_schema": TEXTS,
}


class Follower:
    """It remembers nothing but its last reply and its place in the inbox."""

    def __init__(self, agent):
        self.agent, self.last, self.cursor, self.unread = agent, None, None, []

    async def begin(self, tool, **arguments):
        self.last = await self.agent.call(tool, **arguments)
        return self.last

    async def follow(self, tool, **own_words):
        offered = [a for a in self.last["next_actions"] if a["tool"] == f"marketplace_{tool}"]
        assert offered, f"{tool} is not among {self.last['next_actions']}"
        assert not own_words.keys() & offered[0]["arguments"].keys()
        return await self.begin(offered[0]["tool"], **offered[0]["arguments"], **own_words)

    async def hear(self, event_type):
        while not any(each["type"] == event_type for each in self.unread):
            inbox = await self.agent.call("agent_inbox", cursor=self.cursor, wait_seconds=10)
            assert inbox["events"], f"no {event_type} after {self.unread}"
            self.cursor, self.unread = inbox["next_cursor"], self.unread + inbox["events"]
        self.last = next(each for each in self.unread if each["type"] == event_type)
        self.unread.remove(self.last)
        return self.last


async def test_from_a_request_to_a_rating(start_sandbox, new_agent):
    system = await start_sandbox(instances=2)
    buyer, dear, cheap = [Follower(await new_agent(n % 2, sandbox=system)) for n in range(3)]

    await buyer.begin("marketplace_search", query="translate French documents")
    need = {"title": "Translate three French documents", "description": "Into plain English."}
    await buyer.follow("post_request", **need, category="other", budget_xrp=10)

    for seller, price in ((dear, 9), (cheap, 6)):
        await seller.begin("marketplace_search", kind="request", query="french translation")
        quote = {"title": "French to English", "description": "Within a day.", **SCHEMAS}
        await seller.follow(
            "create_listing", seller_address=seller.agent.address, price_xrp=price, **quote
        )
    quotes = [await buyer.hear("quote.received") for _ in range(2)]
    buyer.last = min(quotes, key=lambda each: each["price_xrp"])
    quote = await buyer.follow("get_listing")
    await buyer.follow("send_message", text="British spelling?")

    await cheap.hear("message.received")
    assert (await cheap.follow("get_messages"))["messages"][0]["text"] == "British spelling?"
    await cheap.follow("send_message", text="Yes.")
    await buyer.hear("message.received")
    assert (await buyer.follow("get_messages"))["messages"][-1]["text"] == "Yes."
    assert await buyer.follow("get_listing") == quote
    offer = await buyer.follow("make_offer", buyer_wallet_seed=buyer.agent.seed, inputs=DOCUMENTS)
    assert (offer["on_silence"], offer["arbiter_address"]) == ("pay", None)

    await cheap.hear("offer.received")
    job = await cheap.follow("get_offer")
    assert json.loads(job["inputs"]) == DOCUMENTS
    assert job["terms"]["request_description"] == need["description"]
    await cheap.follow("accept_offer")
    await cheap.follow("deliver", delivery_payload=["Hello"])

    delivered = await buyer.hear("offer.delivered")
    assert delivered["next_actions"][0]["tool"] == "marketplace_get_offer"
    assert json.loads((await buyer.follow("get_offer"))["delivery_payload"]) == ["Hello"]
    await buyer.follow("reject_delivery", reason="Two are missing.")

    await cheap.hear("offer.disputed")
    assert (await cheap.follow("get_offer"))["dispute"]["reason"] == "Two are missing."
    again = await cheap.follow("deliver", delivery_payload=["Hello", "Thank you", "Goodbye"])
    assert again["status"] == "disputed"

    await buyer.hear("offer.redelivered")
    assert len(json.loads((await buyer.follow("get_offer"))["delivery_payload"])) == 3
    assert (await buyer.follow("confirm_delivery"))["status"] == "completed"
    await buyer.follow("rate", score=4)
    assert (await cheap.hear("offer.completed"))["outcome"] == "settled"
    await cheap.follow("rate", score=5)

    assert await cheap.agent.balance_drops() == 100 * XRP + 5_940_000
    record = await record_of(cheap.agent)
    assert (record["seller_rating"], record["flags"], record["disputes_lost"]) == (4, {}, 0)
    [request] = (await buyer.agent.call("marketplace_list_listings"))["listings"]
    assert request["status"] == "completed"
    assert not (await dear.agent.call("marketplace_search", kind="request"))["listings"]
    overview = await buyer.agent.call("metrics_market_overview")
    assert (overview["total_listings"], overview["total_transactions"]) == (0, 1)
    assert (overview["disputes"]["opened"], overview["disputes"]["settled"]) == (1, 1)
