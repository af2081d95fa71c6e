"""One sale between two agents, a step at a time."""

import json
from datetime import datetime

from mangrove.core.clock import to_instant
from tests.support.agents import balance_drops
from tests.support.goods import put_sealed
from tests.support.signing import account_root

XRP = 1_000_000
HOUR_SECONDS = 3_600
PRICE_DROPS, SELLER_DROPS, FEE_DROPS = 8_200_000, 8_118_000, 82_000
NETWORK_FEE_DROPS = 12
FREEING_FEE_DROPS = 16
"""Freeing a ticket pays enough to take the place of a lock in the fee queue."""
PAYLOAD = json.dumps({"url": "https://gpu.example/v1", "token": "t0k3n-9f8e7d6c"})
REASON = "The endpoint answers 404."
KEY = "5e" * 32
STATIC = {
    "listing_type": "static",
    "storage_uri": "https://files.example/prices.enc",
    "content_hash": "ab" * 32,
}


class Sale:
    """Each step first takes the ones before it that have not been taken. Steps give their reply."""

    def __init__(self, seller, buyer, payload=PAYLOAD, **listing):
        self.seller, self.buyer, self.payload = seller, buyer, payload
        self.listing = {
            "title": "One GPU hour",
            "description": "An A100 for an hour.",
            "category": "compute",
            "price_xrp": 8.2,
            "listing_type": "service",
            **listing,
        }
        self.listing_id = self.offer_id = None
        self._taken = set()

    @property
    def is_unchecked(self):
        return self.listing.get("storage_uri", "").startswith("https://")

    @property
    def payload(self):
        return KEY if self.is_unchecked and self._payload == PAYLOAD else self._payload

    @payload.setter
    def payload(self, text):
        self._payload = text

    def with_buyer(self, buyer):
        """Another sale of the same listing."""
        other = Sale(self.seller, buyer, self.payload, **self.listing)
        other.listing_id = self.listing_id
        return other

    @property
    def as_seller(self):
        return {"offer_id": self.offer_id, "seller_address": self.seller.address}

    @property
    def as_buyer(self):
        return {"offer_id": self.offer_id, "buyer_address": self.buyer.address}

    @property
    def offer_arguments(self):
        return {
            "listing_id": self.listing_id,
            "buyer_address": self.buyer.address,
            "buyer_wallet_seed": self.buyer.seed,
            **({"require_verified": False} if self.is_unchecked else {}),
        }

    async def listed(self):
        reply = await self.seller.call(
            "marketplace_create_listing", seller_address=self.seller.address, **self.listing
        )
        self.listing_id = reply["listing_id"]
        return reply

    async def offered(self, **arguments):
        if not self.listing_id:
            await self.listed()
        reply = await self.buyer.call("marketplace_make_offer", **self.offer_arguments | arguments)
        self.offer_id = reply["offer_id"]
        return reply

    async def accepted(self, **arguments):
        if not self.offer_id:
            await self.offered()
        self._taken.add("accepted")
        return await self.seller.call("marketplace_accept_offer", **self.as_seller, **arguments)

    async def delivered(self, **arguments):
        if "accepted" not in self._taken:
            await self.accepted()
        self._taken.add("delivered")
        arguments = {"delivery_payload": self.payload, **self.as_seller, **arguments}
        return await self.seller.call("marketplace_deliver", **arguments)

    async def confirmed(self, **arguments):
        if "delivered" not in self._taken:
            await self.delivered()
        return await self.buyer.call("marketplace_confirm_delivery", **self.as_buyer, **arguments)

    async def disputed(self, reason=REASON, **arguments):
        if "delivered" not in self._taken:
            await self.delivered()
        return await self.buyer.call(
            "marketplace_reject_delivery", offer_id=self.offer_id, reason=reason, **arguments
        )

    async def said_by(self, agent, text="It works as listed."):
        return await agent.call("marketplace_send_message", offer_id=self.offer_id, text=text)

    def ruling(self, seller_percent):
        return {"offer_id": self.offer_id, "seller_percent": seller_percent, "reason": "So I find."}

    async def wait_until(self, deadline, seconds_later=5):
        """Moves the clock past one of the offer's times, and lets the work that is due run."""
        system = self.buyer.sandbox
        moment = to_instant(datetime.fromisoformat((await self.offer())[deadline]))
        await system.advance((moment - system.clock.now()) / 1_000 + seconds_later)

    async def cancelled_by(self, agent):
        return await agent.call(
            "marketplace_cancel", offer_id=self.offer_id, caller_address=agent.address
        )

    async def offer(self):
        """As the buyer sees it."""
        return await self.buyer.call("marketplace_get_offer", offer_id=self.offer_id)

    async def listing_status(self):
        reply = await self.seller.call("marketplace_get_listing", listing_id=self.listing_id)
        return reply["status"]


async def arbitrated_sale(seller, buyer, arbiter, **listing):
    """An offer in which both sides have named `arbiter`."""
    sale = Sale(seller, buyer, arbiter_address=arbiter.address, **listing)
    await sale.offered(arbiter_address=arbiter.address)
    sale.arbiter = arbiter
    return sale


async def record_of(agent):
    """Its public record, with the flags by name."""
    record = await agent.call("marketplace_get_reputation", address=agent.address)
    return record | {"flags": {each["flag"]: each["count"] for each in record["flags"]}}


def tools_in(reply):
    return [action["tool"].removeprefix("marketplace_") for action in reply["next_actions"]]


async def treasury_drops(sandbox):
    return await balance_drops(sandbox, sandbox.treasury_address)


async def owner_count(agent):
    """How many tickets and escrows hold the agent's reserve."""
    return (await account_root(agent))["OwnerCount"]


async def event_types(agent):
    return [event["type"] for event in (await agent.call("agent_inbox"))["events"]]


async def file_sale(seller, buyer, plaintext, *, holds_key=False, **listing):
    """A sale of a file on the sandbox's IPFS. Its `goods` are what a download takes."""
    goods = await put_sealed(seller.sandbox, plaintext)
    key = goods["decryption_key"]
    listing |= {name: goods[name] for name in ("storage_uri", "content_hash")}
    listing |= {"delivery_payload": key} if holds_key else {}
    sale = Sale(seller, buyer, key, listing_type="static", **listing)
    sale.goods = goods
    return sale


async def buy(buyer, listing_id, **arguments):
    return await buyer.call(
        "marketplace_buy", listing_id=listing_id, wallet_seed=buyer.seed, **arguments
    )
