"""Base in tests: wallets, the stock x402 client, and a remote facilitator that can misbehave."""

import asyncio
import secrets
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest
from eth_account import Account
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from x402 import x402Client
from x402.mechanisms.evm.exact.client import ExactEvmScheme as PayingScheme
from x402.mechanisms.evm.exact.facilitator import ExactEvmScheme as SettlingScheme
from x402.mechanisms.evm.signers import FacilitatorWeb3Signer
from x402.schemas import PaymentPayload, PaymentRequired, PaymentRequirements

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.authorizations import Authorization, relay_call, typed_data
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.sandbox.evm.part import RELAYER_WEI
from mangrove.sandbox.evm.taps import give_eth, give_usdc
from mangrove.sandbox.evm.toolchain import MissingToolError, find_anvil
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox
from tests.support.listings import create_listing
from tests.support.x402 import challenge, pay

USDC = BASE_SEPOLIA.usdc
PRICE_UNITS = 750_000
FUNDS_UNITS = 5_000_000
GOODS = "door code 4417"


def require_anvil():
    try:
        find_anvil()
    except MissingToolError as error:
        pytest.skip(str(error))


async def stock_payment(account, asked):
    client = x402Client().register(BASE_SEPOLIA.caip2, PayingScheme(account))
    payment = await client.create_payment_payload(PaymentRequired.model_validate(asked))
    return payment.model_dump(mode="json", by_alias=True, exclude_none=True)


def signed_payment(account, asked, **changes):
    """Built field by field, so that a test can spoil any."""
    [accepted] = [each for each in asked["accepts"] if each["network"] == BASE_SEPOLIA.caip2]
    fields = {
        "from": account.address,
        "to": accepted["payTo"],
        "value": accepted["amount"],
        "validAfter": "0",
        "validBefore": str(int(time.time()) + accepted["maxTimeoutSeconds"]),
        "nonce": f"0x{secrets.token_hex(32)}",
        **changes,
    }
    terms = typed_data(Authorization.model_validate(fields), BASE_SEPOLIA)
    signature = account.sign_typed_data(**terms).signature.to_0x_hex()
    payload = {"authorization": fields, "signature": signature}
    return {"x402Version": 2, "accepted": accepted, "payload": payload}


class Facilitator:
    """The x402 package's own facilitator, over HTTP. `answer` replaces its settling."""

    def __init__(self):
        self.account = Account.create()
        self.scheme = None
        self.answer = None
        self.settle_requests = 0

    async def handle(self, request):
        body = await request.json()
        action = request.path_params["action"]
        if action == "settle":
            self.settle_requests += 1
            if self.answer:
                return self.answer
        result = await asyncio.to_thread(
            getattr(self.scheme, action),
            PaymentPayload.model_validate(body["paymentPayload"]),
            PaymentRequirements.model_validate(body["paymentRequirements"]),
        )
        return JSONResponse(result.model_dump(mode="json", by_alias=True))


@dataclass
class Sale:
    buyer: object
    account: object
    listing_id: str
    payee: str
    asked: dict

    async def pay(self, payment):
        reply, _ = await pay(self.buyer, "marketplace_buy", payment, listing_id=self.listing_id)
        return reply

    async def status(self, reply):
        operation_id = reply["operation"]["operation_id"]
        return await self.buyer.attempt("agent_get_operation", operation_id=operation_id)

    async def ended(self, reply):
        """Moves the clock until the purchase is no longer pending."""
        for _ in range(10):
            latest = await self.status(reply)
            if latest.get("status") != "pending":
                return latest
            await self.buyer.sandbox.advance(5)
        pytest.fail(f"still pending: {latest}")

    async def stays_pending(self, reply):
        await self.buyer.sandbox.advance(6)
        latest = await self.status(reply)
        assert (latest["status"], latest["delivery_payload"]) == ("pending", None)


class Base:
    def __init__(self, sandbox, facilitator=None):
        self.sandbox = sandbox
        self.facilitator = facilitator
        self.chain = sandbox.parts["evm"].handle.base
        self.relayer = sandbox.parts["evm"].description["base"]["relayer_address"]

    async def sale(self, new_agent, like=None):
        """A listing of one item, and a funded buyer. `like` shares that sale's payer and payee."""
        seller = await new_agent(sandbox=self.sandbox)
        buyer = await new_agent(sandbox=self.sandbox, wallet=False)
        account = like.account if like else Account.create()
        payee = like.payee if like else Account.create().address
        if not like:
            await give_usdc(self.chain, account.address, FUNDS_UNITS)
        listing_id = await create_listing(
            seller, delivery_payload=GOODS, price_usdc="0.75", pay_to_base=payee
        )
        asked = await challenge(buyer, "marketplace_buy", listing_id=listing_id)
        return Sale(buyer, account, listing_id, payee, asked)

    async def usdc(self, address):
        call = {"to": USDC, "data": encode_call("balanceOf(address)", address)}
        return int(await self.chain.anvil("eth_call", call, "latest"), 16)

    async def transactions_sent(self):
        """By whoever pays the gas for Mangrove."""
        sender = self.facilitator.account.address if self.facilitator else self.relayer
        return int(await self.chain.anvil("eth_getTransactionCount", sender, "pending"), 16)

    async def as_stranger(self, data, to=USDC):
        async with self.chain.changing():
            return await self.chain.transact(to, data)

    async def expire(self, payment):
        async with self.chain.changing():
            await self.chain.mine(int(payment["payload"]["authorization"]["validBefore"]))

    async def soon(self):
        """The nearest validBefore that leaves a test time to pay."""
        head = await self.chain.anvil("eth_getBlockByNumber", "latest", False)
        return str(max(int(head["timestamp"], 16), int(time.time())) + 15)

    @asynccontextmanager
    async def stalled(self):
        """Mangrove's payments do not reach the chain: no ETH for gas, or a facilitator down."""
        if self.facilitator:
            self.facilitator.answer = Response(status_code=503)
        await self.chain.anvil("anvil_setBalance", self.relayer, "0x0")
        try:
            yield
        finally:
            await give_eth(self.chain, self.relayer, RELAYER_WEI)
            if self.facilitator:
                self.facilitator.answer = None


async def transfer_call(payment):
    payload = payment["payload"]
    authorization = Authorization.model_validate(payload["authorization"])
    return await relay_call(authorization, payload["signature"])


@asynccontextmanager
async def running_base(data, *, remote, **changes):
    """Two instances that hardly wait for the chain, so that a pending payment costs no time."""
    require_anvil()
    async with Servers() as servers:
        settings, facilitator = {"operation_wait_seconds": 0.1, **changes}, None
        if remote:
            facilitator, port = Facilitator(), servers.reserve()
            route = Route("/{action}", facilitator.handle, methods=["POST"])
            await servers.serve(Starlette(routes=[route]), port)
            settings["base_facilitator_url"] = f"{port.origin}/"
        options = SandboxOptions(
            data=data, instances=2, rate_limits=False, without=["solana"], settings=settings
        )
        async with Sandbox(options) as sandbox:
            base = Base(sandbox, facilitator)
            if facilitator:
                await give_eth(base.chain, facilitator.account.address, RELAYER_WEI)
                key = facilitator.account.key.to_0x_hex()
                signer = await asyncio.to_thread(FacilitatorWeb3Signer, key, base.chain.url)
                facilitator.scheme = SettlingScheme(signer)
            yield base
