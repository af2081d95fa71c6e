"""Collects an x402 payment: challenge, verify, claim, and only then send."""

from collections.abc import Mapping, Sequence
from typing import cast

from pydantic import SecretStr

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.money import Chain
from mangrove.core.settings import Settings
from mangrove.operations.models import Proof
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks
from mangrove.x402 import orders, wire
from mangrove.x402.models import OrderRequest, Price
from mangrove.x402.orders import Attempt, OrderHandler, Orders
from mangrove.x402.port import Bill, InvalidPaymentError, Payment, Rail
from mangrove.x402.product import Product
from mangrove.x402.wire import ChallengeError, PaidArguments, PaidReply, SentPayment
from mangrove.x402.xrpl.rail import XrplRail


class Billing:
    def __init__(self, rails: Mapping[Chain, Rail], timeout_seconds: int) -> None:
        self._rails = rails
        self._timeout_seconds = timeout_seconds

    async def bill(
        self,
        product: Product,
        request: OrderRequest,
        chain: Chain,
        offered_units: int | None = None,
    ) -> Bill:
        price = next((p for p in await self._prices(product, request) if p.chain == chain), None)
        if price is None:
            raise InvalidPaymentError("invalid_network", f"This has no price on {chain}.")
        units = price.units
        if price.least_units and offered_units:
            units = min(max(offered_units, price.least_units), price.units)
        return Bill(units, price.pay_to, request.reference, self._timeout_seconds)

    async def challenge(
        self, product: Product, request: OrderRequest, fault: InvalidPaymentError | None = None
    ) -> ChallengeError:
        accepts, outages = [], []
        for price in await self._prices(product, request):
            bill = Bill(price.units, price.pay_to, request.reference, self._timeout_seconds)
            try:
                accepts.append(await self._rails[price.chain].requirements(bill))
            except UnavailableError as outage:
                outages.append(outage)
        if not accepts:
            raise outages[0]
        return ChallengeError(product.tool, accepts, fault)

    async def _prices(self, product: Product, request: OrderRequest) -> list[Price]:
        prices = await product.prices(request)
        payable = [price for price in prices if price.chain in self._rails and price.pay_to]
        if not payable:
            raise MangroveError(
                "CHAIN_NOT_SUPPORTED_IN_V1",
                "The operator has not set up any chain on which this can be paid.",
                "Ask the operator to configure the chain and its treasury.",
            )
        return payable


class Payments:
    def __init__(
        self,
        db: Database,
        networks: XrplNetworks,
        links: WalletLinks,
        operations: Operations,
        rails: Sequence[Rail],
        settings: Settings,
    ) -> None:
        self._db = db
        self._networks = networks
        self.links = links
        self._products: dict[type[Product], Product] = {}
        self._operations = operations
        self._rails = {rail.chain: rail for rail in rails}
        self._network = settings.network
        self._billing = Billing(self._rails, settings.x402_timeout_seconds)
        self._orders = Orders(db, links, operations, settings.network)

    def sell(self, product: Product) -> None:
        self._products[type(product)] = product
        self._operations.register(product.name, OrderHandler(self._db, product))

    async def holds_usdc(self, chain: Chain, address: str) -> bool:
        """False too on a chain that is not set up."""
        return chain in self._rails and await self._rails[chain].is_holder(address)

    async def collect(
        self,
        call: Call,
        sold: type[Product],
        item: str,
        args: PaidArguments,
        wallet: Proof | None,
        quantity: int = 1,
    ) -> PaidReply:
        """Sell one item. With no `wallet`, it is booked to the payer or to the agent's first."""
        self._networks.home(args.network)
        product = self._products[sold]
        if reply := await product.already_bought(call, item, wallet):
            return _with_receipt(call, reply)
        attempt = Attempt(
            call, product, OrderRequest(call.agent_id, product.name, item, quantity), wallet
        )
        raw = call.meta.get(wire.PAYMENT_KEY) or args.payment
        if not product.can_be_paid_twice:
            return await self.answer(call, args, await self._order(attempt, args, raw))
        async with self._operations.repeats.refusing(
            call, product.name, item, quantity, wallet and wallet.address, has_paid=raw is not None
        ):
            order_id = await self._order(attempt, args, raw)
        return await self.answer(call, args, order_id)

    async def _order(self, attempt: Attempt, args: PaidArguments, raw: object) -> str:
        product = attempt.product
        try:
            if raw is not None:
                order_id = await self._with_payment(
                    attempt, wire.read_as(SentPayment, "exact", raw)
                )
            elif args.wallet_seed:
                order_id = await self._with_seed(attempt, args.wallet_seed)
            elif args.pay_from:
                order_id = await self._to_sign(attempt, args.pay_from)
            else:
                order_id = await self._without_payment(attempt)
        except InvalidPaymentError as fault:
            await orders.require_none_in_flight(self._db, attempt.request)
            raise await self._billing.challenge(product, attempt.request, fault) from None
        except MangroveError as refusal:
            # The caller may have lost the reply to the very purchase that ended the sale.
            paid = None if raw else await orders.latest(self._db, attempt.request)
            if not (paid and paid.state == "done"):
                raise
            if not product.settles(refusal):
                refusal.details["already_paid_operation_id"] = paid.id
                raise
            order_id = paid.id
        return order_id

    async def answer(self, call: Call, args: PaidArguments, order_id: str) -> PaidReply:
        """Wait for an order's payment, signing it first if this call has the seed."""
        operation = await self._operations.require_visible(call, order_id)
        if operation.unsigned and operation.intent and args.wallet_seed:
            payer = operation.intent.account
            proof = await self.links.require(call, payer, self._network, args.wallet_seed)
            reply = cast(PaidReply, await self._operations.resume(call, order_id, proof))
        else:
            reply = cast(PaidReply, await self._operations.answer(call, order_id))
        return _with_receipt(call, reply)

    async def _without_payment(self, attempt: Attempt) -> str:
        if earlier := await orders.in_flight(self._db, attempt.request):
            return earlier.id
        raise await self._billing.challenge(attempt.product, attempt.request)

    async def _with_payment(self, attempt: Attempt, sent: SentPayment) -> str:
        rail = next((r for r in self._rails.values() if r.network == sent.accepted.network), None)
        if rail is None:
            raise InvalidPaymentError("invalid_network", "Its network is not one that we take.")
        claim_id = await rail.claim_id(sent.payload)
        if order_id := await orders.claimed(self._db, claim_id, attempt.request):
            return order_id
        try:
            bill = await self._billing.bill(
                attempt.product, attempt.request, rail.chain, sent.accepted.amount
            )
            payment = await rail.verify(bill, sent.payload)
        except (MangroveError, InvalidPaymentError):
            # A twin of this call may have just spent the payment, or taken the last item.
            if order_id := await orders.claimed(self._db, claim_id, attempt.request):
                return order_id
            raise

        async def verified(_tx: Transaction, _order_id: str) -> Payment:
            return payment

        return await self._orders.place(attempt, rail, bill, verified)

    async def _with_seed(self, attempt: Attempt, seed: SecretStr) -> str:
        rail = next((rail for rail in self._rails.values() if rail.takes_seed(seed)), None)
        if rail is None:
            raise invalid(
                f"wallet_seed is not a key for any chain that we take: {', '.join(self._rails)}.",
                "Pass an XRPL seed (s...), a Base key (0x...) or a Solana key (base58).",
            )
        latest = await orders.latest(self._db, attempt.request)
        if latest and latest.state == "signature_required":
            return latest.id
        await orders.require_none_in_flight(self._db, attempt.request)
        bill = await self._billing.bill(attempt.product, attempt.request, rail.chain)
        return await self._orders.place(
            attempt, rail, bill, lambda tx, order_id: rail.pay(tx, order_id, bill, seed)
        )

    async def _to_sign(self, attempt: Attempt, payer: str) -> str:
        await self.links.require(attempt.call, payer, self._network)
        if earlier := await orders.in_flight(self._db, attempt.request):
            return earlier.id
        rail = cast(XrplRail, self._rails["xrpl"])
        bill = await self._billing.bill(attempt.product, attempt.request, rail.chain)
        return await self._orders.place(
            attempt, rail, bill, lambda tx, order_id: rail.draft(tx, order_id, bill, payer)
        )


def _with_receipt(call: Call, reply: PaidReply) -> PaidReply:
    if reply.receipt:
        call.reply_meta[wire.RECEIPT_KEY] = reply.receipt.model_dump()
    return reply
