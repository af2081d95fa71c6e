import asyncio

import pytest

from mangrove.sandbox.loopback import Servers
from tests.support.agents import anew
from tests.support.listings import create_listing
from tests.support.sales import PAYLOAD
from tests.support.solana import Facilitator, Solana
from tests.support.x402 import challenge, pay

BUY = "marketplace_buy"


class SolanaSale:
    """One item at 0.25 USDC, and a buyer with 1 USDC and no SOL."""

    def __init__(self, sandbox, facilitator):
        self.sandbox, self.facilitator, self.solana = sandbox, facilitator, Solana(sandbox)
        self.chain = self.solana.chain
        self.fee_payer = facilitator.key.pubkey() if facilitator else self.solana.fee_payer

    async def open(self, new_agent):
        self.seller = await new_agent(sandbox=self.sandbox)
        self.buyer = await new_agent(sandbox=self.sandbox)
        self.payee = await self.solana.wallet(SOL=1)
        self.payer = await self.solana.wallet(USDC=1)
        await self.relist(self.payee)

    async def relist(self, payee, **changes):
        terms = {"delivery_payload": PAYLOAD, "price_usdc": 0.25, **changes}
        listing_id = await create_listing(self.seller, pay_to_solana=str(payee.pubkey()), **terms)
        self.item = {"listing_id": listing_id}

    async def challenge(self):
        return await challenge(self.buyer, BUY, **self.item, **anew())

    async def payment(self):
        return await self.solana.stock_payment(self.payer, await self.challenge())

    async def pay(self, payment, agent=None):
        return (await pay(agent or self.buyer, BUY, payment, **self.item))[0]

    async def buy(self, payment, agent=None):
        """Pays, and asks again while the answer is pending."""
        async with asyncio.timeout(60):
            while (reply := await self.pay(payment, agent)).get("status") == "pending":
                await self.sandbox.advance(1)
        return reply

    async def still_pending(self, payment):
        await self.pay(payment)
        await self.sandbox.advance(5)
        return (await self.pay(payment)).get("status") == "pending"

    async def balances(self):
        return await self.solana.usdc_units(self.payer), await self.solana.usdc_units(self.payee)


@pytest.fixture
async def new_sale(start_sandbox, new_agent):
    async with Servers() as servers:

        async def start(remote=False, instances=1, **settings):
            facilitator = Facilitator() if remote else None
            if facilitator:
                port = servers.reserve()
                await servers.serve(facilitator.app, port)
                settings["solana_facilitator_url"] = port.origin
            settings = {"operation_wait_seconds": 0, **settings}
            sandbox = await start_sandbox(chains=["solana"], instances=instances, settings=settings)
            sale = SolanaSale(sandbox, facilitator)
            if facilitator:
                facilitator.rpc_url = sale.solana.url
                await sale.solana.fund(sale.fee_payer, "SOL", 1)
            await sale.open(new_agent)
            return sale

        yield start


@pytest.fixture(params=[False, True], ids=["own", "remote"])
def remote(request):
    return request.param
