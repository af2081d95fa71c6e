"""An order from its placing to its outcome.

The claim, the item and the operation are one commit, so a payment buys one thing once, and an
item that is gone is never paid for.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.clock import DAY, seconds_to_next
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import new_id
from mangrove.operations.models import Claim, Operation, Proof
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import failure_error
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks
from mangrove.x402.models import LatestOrder, Order, OrderRequest, RelayFailures
from mangrove.x402.port import Bill, Payment, Rail, driver_name
from mangrove.x402.product import Product
from mangrove.x402.wire import PaidReply

_Reader = Database | Transaction
_RELAY_FAILURES_PER_DAY = 10


@dataclass(frozen=True)
class Attempt:
    call: Call
    product: Product
    request: OrderRequest
    wallet: Proof | None


@dataclass(eq=False)
class Orders:
    _db: Database
    _links: WalletLinks
    _operations: Operations
    _network: str

    async def place(
        self,
        attempt: Attempt,
        rail: Rail,
        bill: Bill,
        pay: Callable[[Transaction, str], Awaitable[Payment]],
    ) -> str:
        """`pay` is given the new order's id. Returns it, or that of a concurrent repeat's order."""
        request = attempt.request

        async def work(tx: Transaction) -> str:
            order_id = new_id()
            payment = await pay(tx, order_id)
            if earlier_id := await claimed(tx, payment.claim_id, request):
                return earlier_id
            await require_none_in_flight(tx, request)
            wallet = attempt.wallet or await self._wallet_for(request.agent_id, payment.payer)
            order = Order(
                id=order_id,
                agent_id=request.agent_id,
                product=request.product,
                item=request.item,
                quantity=request.quantity,
                wallet_address=wallet.address,
                chain=rail.chain,
                network=rail.network,
                units=bill.units,
                pay_to=bill.pay_to,
                payer=payment.payer,
                is_reserved=payment.is_signed,
            )
            if payment.operator_secret:
                await _require_few_failures(self._db, request.agent_id)
            await attempt.product.admit(tx, order)
            if order.is_reserved:
                await attempt.product.reserve(tx, order)
            tx.save(order)
            tx.save(Claim(id=payment.claim_id, operation_id=order_id))
            tx.save(LatestOrder(id=request.reference, order_id=order_id))
            operation = await self._operation_for(order, rail, payment, tx.now)
            key_address = wallet.key_address or payment.key_address
            proof = replace(wallet, key=None, presigned=True, key_address=key_address)
            await self._operations.begin(tx, attempt.call, proof, operation, order.amount)
            return order_id

        return await self._db.transact(work)

    async def _operation_for(
        self, order: Order, rail: Rail, payment: Payment, now: int
    ) -> Operation:
        step = payment.step.model_copy(deep=True)
        if payment.signed:
            await self._operations.follower.keep_signed(step, payment.signed)
        return Operation(
            id=order.id,
            kind=order.product,
            subject=order.item,
            chain=driver_name(rail.chain),
            network=self._network,
            wallet_address=order.wallet_address,
            intent=payment.intent,
            operator_secret=payment.operator_secret,
            steps=[step],
            created_at=now,
        )

    async def _wallet_for(self, agent_id: str, payer: str) -> Proof:
        linked = await self._links.addresses(agent_id)
        address = payer if payer in linked else next(filter(is_address, linked), payer)
        return Proof(address, self._network, linked=address in linked)


async def _require_few_failures(db: Database, agent_id: str) -> None:
    now = db.clock.now()
    failures = await db.get(RelayFailures, RelayFailures.id_of(agent_id, now))
    if failures and failures.count >= _RELAY_FAILURES_PER_DAY:
        raise UnavailableError(
            "RATE_LIMITED",
            f"{failures.count} of your payments in USDC failed today, at Mangrove's cost in gas. "
            "You can still pay in XRP.",
            seconds_to_next(DAY, now),
        )


async def claimed(reader: _Reader, claim_id: str, request: OrderRequest) -> str | None:
    """The order that this payment has already gone to, if it is the caller's own."""
    claim = await reader.get(Claim, claim_id)
    if claim is None:
        return None
    operation = await reader.get(Operation, claim.operation_id)
    if operation and operation.failure and operation.failure.state == "void":
        return None  # It never landed, so its place in the payer's sequence is free again.
    order = await reader.get(Order, claim.operation_id)
    if order is None or order.request != request:
        raise MangroveError(
            "PAYMENT_ALREADY_USED",
            "This payment belongs to another order or another agent.",
            "Call again with no payment to get a challenge of your own.",
        )
    return order.id


async def latest(reader: _Reader, request: OrderRequest) -> Operation | None:
    record = await reader.get(LatestOrder, request.reference)
    return await reader.require(Operation, record.order_id) if record else None


async def in_flight(reader: _Reader, request: OrderRequest) -> Operation | None:
    operation = await latest(reader, request)
    return operation if operation and operation.state in ("signature_required", "pending") else None


async def require_none_in_flight(reader: _Reader, request: OrderRequest) -> None:
    if earlier := await in_flight(reader, request):
        raise MangroveError(
            "PAYMENT_IN_PROGRESS",
            "Your earlier payment for this has no outcome yet, so this one was not sent.",
            "Do not pay again. Follow the earlier one with agent_get_operation.",
            operation_id=earlier.id,
        )


class OrderHandler(OperationHandler):
    def __init__(self, db: Database, product: Product) -> None:
        self.toolset = product.toolset
        self._db = db
        self._product = product

    async def on_signed(self, tx: Transaction, operation: Operation) -> None:
        order = await tx.require(Order, operation.id)
        if not order.is_reserved:
            await self._product.admit(tx, order)
            await self._product.reserve(tx, order)
            order.is_reserved = True
            tx.save(order)

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        order, outcome = await tx.require(Order, operation.id), operation.steps[0].outcome
        if outcome and outcome.state == "succeeded" and outcome.tx_hash:
            await self._product.fulfil(tx, order, outcome.tx_hash)
            return
        if order.is_reserved:
            await self._product.release(tx, order)
        if operation.operator_secret and operation.steps[0].tx_hash:
            failures_id = RelayFailures.id_of(order.agent_id, tx.now)
            fresh = RelayFailures(id=failures_id, purge_at=tx.now + DAY)
            failures = await tx.get(RelayFailures, failures_id) or fresh
            failures.count += 1
            tx.save(failures)

    async def report(self, operation: Operation) -> PaidReply:
        if operation.failure:
            raise failure_error(
                operation,
                "PAYMENT_FAILED",
                "Nothing was paid and nothing was bought",
                "Check the paying wallet. To try again, call with no payment and a new "
                "idempotency_key.",
            )
        return await self._product.reply(await self._db.require(Order, operation.id), operation)
