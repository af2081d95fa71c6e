"""The rail of Base."""

from contextlib import suppress
from typing import Any

from mangrove.chains.evm import holds
from mangrove.chains.evm.abi import view
from mangrove.chains.evm.authorizations import Authorization, is_spent
from mangrove.chains.evm.client import At
from mangrove.chains.evm.holds import PaymentInfo, read_hold
from mangrove.chains.evm.models import RevertedError
from mangrove.chains.evm.searching import deepest_new_block
from mangrove.chains.signing import HoldLimits, Intent, off_loop
from mangrove.core.clock import MINUTE, SECOND
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import digest
from mangrove.core.money import USDC_DECIMALS, format_units
from mangrove.core.settings import Settings
from mangrove.escrow.base import gas, rules, wire
from mangrove.escrow.base.driver import SIGNATURE_STEP, rehearsed
from mangrove.escrow.models import FUNDING_KIND, MOVE_KINDS, Escrow, Move, Share
from mangrove.escrow.port import PayeeError, Send, SentHold
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.models import Operation, Step
from mangrove.secrets.port import OPERATOR_EVM_KEY
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.x402.models import asset_paid_on
from mangrove.x402.port import InvalidPaymentError

_IS_BLACKLISTED = view("isBlacklisted", ["address"], ["bool"])
# A client's clock may be this far from ours.
_CLOCK_SLACK = 10 * MINUTE


class BaseEscrowRail:
    driver = "escrow.base"
    is_voidable = True
    least_fee_units = 0  # The least price in USDC does that job.

    def __init__(self, db: Database, operator: BaseOperator, settings: Settings) -> None:
        self._db = db
        self._operator = operator
        self._client = operator.client
        self._network = operator.client.network
        self._fee_bps = settings.marketplace_fee_bps
        self._funds_note = "" if settings.network == "mainnet" else settings.test_funds_note
        self._budget_wei = settings.operator_daily_gas_budget_wei
        self.asset = asset_paid_on(self._network.caip2)
        self.treasury_address = settings.treasury_base_address.strip()

    async def plan(
        self, tx: Transaction, escrow: Escrow, funding: Operation, promised_units: int, signs: bool
    ) -> int:
        have, cost = await self._balance(escrow), escrow.total.units
        if have < cost + promised_units:
            raise _short_of_usdc(have, cost, promised_units, self._funds_note)
        await self._ask_for(escrow, funding, await self._terms(escrow))
        return cost

    async def plan_again(self, tx: Transaction, escrow: Escrow, funding: Operation) -> None:
        """An authorisation takes no place in a sequence, so it never goes stale."""

    async def requirements(self, escrow: Escrow, reference: str) -> dict[str, Any]:
        info = await self._terms(escrow, refund_expiry=wire.refund_expiry_for(reference))
        valid_seconds = -((self._db.clock.now() - escrow.lock_by) // SECOND)
        return wire.requirements(info, self._network, valid_seconds)

    def read_payment(self, raw: object) -> SentHold:
        return wire.read_payment(raw, self._network)

    async def adopt(
        self, escrow: Escrow, funding: Operation, sent: SentHold, reference: str
    ) -> None:
        signed: Authorization = sent.details["authorization"]
        valid_until = signed.valid_before * SECOND
        if not escrow.lock_by - _CLOCK_SLACK <= valid_until <= escrow.deadline:
            raise InvalidPaymentError(
                "invalid_authorization_valid_before",
                "validBefore must be maxTimeoutSeconds from now, in Unix seconds.",
            )
        escrow.lock_by = min(escrow.lock_by, valid_until)
        info = await self._terms(
            escrow,
            pre_approval_expiry=signed.valid_before,
            refund_expiry=wire.refund_expiry_for(reference),
            salt=sent.details["salt"],
        )
        if signed != await off_loop(info.authorization, self._network.chain_id):
            raise InvalidPaymentError(
                "invalid_authorization_terms",
                "It was signed for other terms, other arguments or another agent.",
            )
        await self._ask_for(escrow, funding, info)

    async def prepare_lock(self, tx: Transaction, escrow: Escrow) -> bool:
        info, head = rules.terms_of(escrow), await self._client.head()
        # The contract would lock the money for a blocked seller, and then never pay it.
        if (await self._client.read(info.token, _IS_BLACKLISTED, info.receiver))[0]:
            raise PayeeError("for USDC is blocked by its issuer")
        authorization = await off_loop(info.authorization, self._network.chain_id)
        if not (await self._hold(escrow, head.number)).is_collected:
            if await is_spent(self._client, authorization, head.number):
                escrow.why_not_locked = rules.CAUSES["authorization_canceled"]
            elif await self._balance(escrow) < info.max_amount:
                escrow.why_not_locked = rules.CAUSES["insufficient_balance"]
        if escrow.why_not_locked:
            return False
        await gas.set_aside(tx, self._db, self._operator, escrow, self._budget_wei)
        return True

    async def release_obstacle(self, escrow: Escrow) -> str | None:
        with suppress(UnavailableError):
            try:
                await rehearsed(self._operator, _step(escrow, "release"), "")
            except RevertedError as error:
                # Any other refusal means that it is paid or over, which the release will find.
                if (result := rules.result_of(error.reason)) in ("blacklisted", "paused"):
                    return f"The seller cannot be paid just now. {rules.CAUSES[result]}"
        return None

    def split(self, escrow: Escrow, seller_percent: int) -> None:
        sold_units = max(1, escrow.total.units * seller_percent // 100)
        rules.divide(escrow, sold_units, rules.terms_of(escrow).max_fee_bps)

    async def next_sends(
        self, tx: Transaction, escrow: Escrow, may_release: bool, chain_time: int
    ) -> list[Send]:
        if escrow.is_called_off:
            await _drop_unsent_lock(tx, escrow)
        if not (due := rules.next_move(escrow, may_release, tx.now, is_periodic=chain_time > 0)):
            return []
        move, shares = due
        step = _step(escrow, move)
        if move == "lock":
            (signed,) = (await tx.require(Operation, escrow.funding_operation_id)).steps
            assert signed.sealed_blob
            step.sealed_fields = {"signature": signed.sealed_blob}
        return [Send(move, shares, step, OPERATOR_EVM_KEY)]

    async def rival_to_lock(self, tx: Transaction, escrow: Escrow, share: Share) -> Step | None:
        """None is needed, since a lock that lands too late is voided at once."""
        return None

    async def record(self, tx: Transaction, escrow: Escrow, operation: Operation) -> None:
        if operation.kind == FUNDING_KIND:
            for share in escrow.shares:
                share.state = "ready"
            return
        (step,) = operation.steps
        assert step.outcome
        facts = step.outcome.facts
        moved = [share for share in escrow.shares if share.operation_id == operation.id]
        for share in moved:
            share.operation_id = None
        gas.note_spent(escrow, int(facts.get("fee_wei", 0)))
        if operation.kind == MOVE_KINDS["release"]:
            escrow.release_wanted = False
        if step.outcome.state == "succeeded":
            hold = holds.Hold(True, int(facts["held_units"]), int(facts["captured_units"]))
            rules.follow(escrow, hold, step.outcome.tx_hash, step.transaction.get("feeBps"))
            escrow.seller_share.details["seen_in_block"] = facts["block_number"]
        else:
            for share in moved:
                share.failed_attempts += 1
                if operation.kind == MOVE_KINDS["lock"]:
                    share.state, escrow.why_not_locked = "unused", rules.CAUSES[step.outcome.result]
        gas.settle_if_ended(tx, escrow)

    async def observe(self, tx: Transaction, escrow: Escrow) -> int:
        head = await self._client.head()
        # From the deadline on, the void that is due finds a payer's reclaim, and its hash too.
        if not escrow.is_moving and tx.now < escrow.deadline:
            deep = await deepest_new_block(self._client, head)
            rules.follow(escrow, await self._hold(escrow, deep.number), None)
            gas.settle_if_ended(tx, escrow)
        return head.unix_seconds * SECOND

    async def is_on_chain(self, escrow: Escrow, share: Share) -> bool:
        hold = await self._hold(escrow, "latest")
        if share.state == "ready":
            return hold.is_collected
        return hold.held_units > 0 and (share.name == "payer" or not hold.captured_units)

    async def _terms(self, escrow: Escrow, **chosen: Any) -> PaymentInfo:
        fee = escrow.fee_share
        terms = {
            "operator": await self._operator.address(),
            "payer": escrow.payer or holds.NOBODY,
            "receiver": escrow.seller_share.payee,
            "token": self._network.usdc,
            "max_amount": escrow.total.units,
            "pre_approval_expiry": escrow.lock_by // SECOND,
            "authorization_expiry": escrow.deadline // SECOND,
            "refund_expiry": escrow.deadline // SECOND,
            "min_fee_bps": 0,
            "max_fee_bps": self._fee_bps if fee else 0,
            "fee_receiver": fee.payee if fee else holds.NOBODY,
            "salt": f"0x{digest(escrow.deal_id)}",
        }
        return PaymentInfo.model_validate(terms | chosen)

    async def _ask_for(self, escrow: Escrow, funding: Operation, info: PaymentInfo) -> None:
        escrow.seller_share.details = {
            "paymentInfo": info.model_dump(),
            "payment_hash": await off_loop(info.hash, self._network.chain_id),
            "seen_in_block": (await self._client.head()).number,
        }
        unsigned = await off_loop(holds.to_sign, info, self._network)
        funding.steps = [Step(name=SIGNATURE_STEP, transaction=unsigned)]
        limits = HoldLimits(
            operator=info.operator,
            payee=escrow.seller_share.payee,
            max_units=escrow.total.units,
            fee_payee=self.treasury_address if escrow.fee_share else holds.NOBODY,
            max_fee_bps=self._fee_bps,
            lock_by_seconds=escrow.lock_by // SECOND,
            deadline_seconds=escrow.deadline // SECOND,
        )
        funding.intent = Intent(account=escrow.payer, types=[], max_fee=0, hold=limits)

    async def _balance(self, escrow: Escrow) -> int:
        return await self._client.token_balance(self._network.usdc, escrow.payer)

    async def _hold(self, escrow: Escrow, at: At) -> holds.Hold:
        return await read_hold(self._client, escrow.seller_share.details["payment_hash"], at)


def _step(escrow: Escrow, move: Move) -> Step:
    details = escrow.seller_share.details
    transaction = {name: details[name] for name in ("paymentInfo", "payment_hash")}
    if move == "release":
        transaction["units"] = str(sum(share.units for share in rules.sold_shares(escrow)))
    return Step(name=move, transaction=transaction, built_at_height=details["seen_in_block"])


async def _drop_unsent_lock(tx: Transaction, escrow: Escrow) -> None:
    """The payer's signature stays valid, and is safe only because we never send it."""
    seller = escrow.seller_share
    if seller.state not in ("planned", "ready"):
        return
    if seller.operation_id and not (await tx.require(Operation, seller.operation_id)).withdrawn:
        return
    for share in escrow.shares:
        share.state, share.operation_id = "unused", None
    gas.settle_if_ended(tx, escrow)


def _short_of_usdc(have: int, cost: int, promised: int, funds_note: str) -> MangroveError:
    def text(units: int) -> str:
        return f"{format_units(units, USDC_DECIMALS)} USDC"

    others = f" ({text(promised)} of it for your other offers)" if promised else ""
    return MangroveError(
        "INSUFFICIENT_BALANCE",
        f"Not enough USDC on Base: have {text(have)}, need {text(cost + promised)}{others}.",
        f"Add {text(cost + promised - have)}. The wallet needs no ETH. {funds_note}".strip(),
    )
