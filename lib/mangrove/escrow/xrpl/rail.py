"""The rail of the XRP Ledger."""

import asyncio
from contextlib import suppress

from mangrove.chains.signing import off_loop
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.client import MissingHistoryError
from mangrove.chains.xrpl.keys import address_of
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.outcomes import escrow_ending, escrow_exists
from mangrove.core.errors import UnavailableError
from mangrove.core.money import XRP
from mangrove.core.settings import Settings
from mangrove.escrow.models import FUNDING_KIND, MOVE_KINDS, Escrow, Move, Share
from mangrove.escrow.port import PayeeError, Send
from mangrove.escrow.rules import release_by
from mangrove.escrow.xrpl import rules
from mangrove.escrow.xrpl.presigning import Presigning, held_name, require_funds, short_of_xrp
from mangrove.escrow.xrpl.reserve import OperatorReserve, reserve
from mangrove.escrow.xrpl.rules import details_of
from mangrove.fees.debts import Debts
from mangrove.operations.models import Operation, Outcome, Step
from mangrove.operations.xrpl.budget import record_fee
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.operations.xrpl.sequences import Terms, open_sequences, read_terms
from mangrove.secrets.port import OPERATOR_XRPL_SEED
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

_TREASURYS_FAULTS = ("tecNO_DST", "tecDST_TAG_NEEDED", "tecNO_PERMISSION")


class XrplEscrowRail:
    asset = XRP
    driver = CHAIN
    is_voidable = False
    least_fee_units = rules.LEAST_FEE_DROPS

    def __init__(
        self,
        db: Database,
        networks: XrplNetworks,
        sealer: Sealer,
        operator_reserve: OperatorReserve,
        debts: Debts,
        settings: Settings,
    ) -> None:
        self.treasury_address = settings.treasury_address
        self._db = db
        self._networks = networks
        self._operator_reserve = operator_reserve
        self._debts = debts
        self._max_fee_drops = settings.xrpl_max_fee_drops
        self._presigning = Presigning(sealer, self._max_fee_drops)

    async def plan(
        self, tx: Transaction, escrow: Escrow, funding: Operation, promised_units: int, signs: bool
    ) -> int:
        terms = await self._terms(escrow)
        sequences = await open_sequences(tx, terms, funding.id)
        cost_drops = require_funds(escrow, terms, sequences, promised_units)
        sequence = sequences.next_free(after_unsigned=not signs)
        await self._presigning.plan(escrow, funding, terms, sequence, tx.now)
        sequences.take(funding.id, funding.steps[0].transaction, signed=signs)
        return cost_drops

    async def plan_again(self, tx: Transaction, escrow: Escrow, funding: Operation) -> None:
        terms = await self._terms(escrow)
        sequences = await open_sequences(tx, terms, funding.id)
        await self._presigning.plan(escrow, funding, terms, sequences.next_free(), tx.now)
        sequences.take(funding.id, funding.steps[0].transaction, signed=False)

    async def prepare_lock(self, tx: Transaction, escrow: Escrow) -> bool:
        client = self._networks.get(escrow.network)
        ledger, seller = await asyncio.gather(
            client.state(), client.account(escrow.seller_share.payee)
        )
        plain_drops = transactions.plain_fee_drops(ledger, self._max_fee_drops)
        cost_drops = len(escrow.shares) * transactions.FINISH_FEE_UNITS * plain_drops
        if 0 < escrow.fee.units < cost_drops:
            raise UnavailableError(
                "SERVICE_PAUSED",
                "The ledger is so busy that finishing this sale would cost more than its fee.",
                60,
            )
        await self._operator_reserve.require_room(cost_drops)
        if obstacle := rules.obstacle_to_payment(seller):
            raise PayeeError(obstacle)
        if not await self._signatures_still_count(escrow):
            return False
        escrow.reserved_units = cost_drops
        reserve(tx, escrow.deal_id, cost_drops)
        return True

    async def release_obstacle(self, escrow: Escrow) -> str | None:
        """A finish that the ledger refuses still costs its fee, and publishes its fulfillment."""
        with suppress(UnavailableError):
            client = self._networks.get(escrow.network)
            seller = await client.account(escrow.seller_share.payee, "current")
            if seller and seller.requires_deposit_authorisation:
                return "The seller has set DepositAuth, so the ledger would refuse to pay it."
        return None

    async def next_sends(
        self, tx: Transaction, escrow: Escrow, may_release: bool, chain_time: int
    ) -> list[Send]:
        return [
            await _send(tx, escrow, share, move)
            for share in escrow.shares
            if (move := rules.next_move(escrow, share, may_release, tx.now, chain_time))
        ]

    async def rival_to_lock(self, tx: Transaction, escrow: Escrow, share: Share) -> Step | None:
        return (await _send(tx, escrow, share, "free")).step

    async def record(self, tx: Transaction, escrow: Escrow, operation: Operation) -> None:
        if operation.kind == FUNDING_KIND:
            for share in escrow.shares:
                share.state = "unused" if operation.failure else "ready"
            with suppress(UnavailableError):
                await self._operator_reserve.note_address_once()
            return
        share = next(each for each in escrow.shares if each.operation_id == operation.id)
        share.operation_id, outcome = None, operation.steps[0].outcome
        assert outcome
        is_release = operation.kind == MOVE_KINDS["release"]
        if operation.operator_secret:
            _note_network_fee(tx, escrow, share, outcome, is_release)
        if operation.kind == MOVE_KINDS["lock"]:
            self._after_lock(tx, escrow, share, outcome)
        elif operation.kind == MOVE_KINDS["free"]:
            await self._after_free(escrow, share, outcome)
        elif outcome.state == "succeeded":
            share.state, share.end_tx_hash = (
                "released" if is_release else "refunded",
                outcome.tx_hash,
            )
        else:
            await self._after_failed_ending(tx, escrow, share, outcome, is_release)
        _free_reserve_if_ended(tx, escrow)

    async def observe(self, tx: Transaction, escrow: Escrow) -> int:
        ledger = await self._networks.get(escrow.network).state()
        for share in escrow.shares:
            if share.state == "locked" and not share.operation_id:
                await self._observe(escrow, share, ledger.index)
        _free_reserve_if_ended(tx, escrow)
        return ledger.closed_at

    async def is_on_chain(self, escrow: Escrow, share: Share) -> bool:
        return await self._exists(
            escrow, share, (await self._networks.get(escrow.network).state()).index
        )

    async def _terms(self, escrow: Escrow) -> Terms:
        client = self._networks.get(escrow.network)
        if terms := await read_terms(client, escrow.payer, self._max_fee_drops):
            return terms
        raise short_of_xrp(0, escrow.total.units, 0)

    async def _signatures_still_count(self, escrow: Escrow) -> bool:
        """Under a key that is now disabled, a lock would neither land nor fail for a day."""
        funding = await self._db.require(Operation, escrow.funding_operation_id)
        payer = await self._networks.get(escrow.network).account(escrow.payer)
        for public_key in {step.public_key for step in funding.held}:
            if not (payer and payer.accepts_key(await off_loop(address_of, public_key))):
                return False
        return True

    def _after_lock(self, tx: Transaction, escrow: Escrow, share: Share, outcome: Outcome) -> None:
        if outcome.state == "succeeded":
            share.state, share.lock_tx_hash = "locked", outcome.tx_hash
            details_of(share)["seen_in_ledger"] = int(outcome.facts["ledger_index"])
            return
        share.failed_attempts += 1
        if outcome.state == "failed":
            share.state = "unused"  # A transaction that lands uses up its ticket, even if it fails.
        if share.name == "fee" and not (
            outcome.result in _TREASURYS_FAULTS or escrow.is_called_off
        ):
            # The operator must now finish the escrow with nothing locked to pay for that.
            escrow.fee_booked_units = min(share.units, rules.LEAST_FEE_DROPS)
            self._debts.book_waste(tx, escrow.payer, escrow.fee_booked_units)

    async def _after_free(self, escrow: Escrow, share: Share, outcome: Outcome) -> None:
        share.state = "unused"
        if outcome.state != "void":
            return
        # A payer who signed for itself may have used the ticket to lock the share: refund it too.
        index = (await self._networks.get(escrow.network).state()).index
        if await self._exists(escrow, share, index):
            share.state, details_of(share)["seen_in_ledger"] = "locked", index

    async def _after_failed_ending(
        self, tx: Transaction, escrow: Escrow, share: Share, outcome: Outcome, is_release: bool
    ) -> None:
        share.failed_attempts += 1
        if is_release:
            details_of(share)["fulfillment_is_public"] = True
        if share.name == "seller":
            escrow.release_wanted = False
            if is_release and outcome.result == "tecNO_PERMISSION" and tx.now < release_by(escrow):
                self._debts.book_waste(tx, share.payee, int(outcome.facts["fee_drops"]))
        # The usual cause is that somebody else ended it first.
        await self._observe(escrow, share, int(outcome.facts["ledger_index"]))

    async def _observe(self, escrow: Escrow, share: Share, index: int) -> None:
        details = details_of(share)
        if index < details["seen_in_ledger"]:
            return
        if await self._exists(escrow, share, index):
            details["seen_in_ledger"] = index
            return
        client, ledgers = self._networks.get(escrow.network), (details["seen_in_ledger"], index)
        ending = await escrow_ending(client, escrow.payer, details["ticket"], ledgers)
        if ending:
            released = ending.transaction["TransactionType"] == "EscrowFinish"
            share.state, share.end_tx_hash = "released" if released else "refunded", ending.tx_hash
        elif state := rules.forgotten_ending(escrow, share, (await client.state()).closed_at):
            share.state = state
        else:
            raise MissingHistoryError(escrow.network)

    async def _exists(self, escrow: Escrow, share: Share, index: int) -> bool:
        client, creation = self._networks.get(escrow.network), rules.creation_of(escrow, share)
        return await escrow_exists(
            client, escrow.payer, details_of(share)["ticket"], creation, index
        )


async def _send(tx: Transaction, escrow: Escrow, share: Share, move: Move) -> Send:
    details = details_of(share)
    if move == "release":
        finish = transactions.escrow_finish(escrow.payer, details["ticket"], details["condition"])
        secret = {"Fulfillment": details["sealed_fulfillment"]}
        step = Step(name=move, transaction=finish, sealed_fields=secret)
    elif move == "refund":
        step = Step(
            name=move, transaction=transactions.escrow_cancel(escrow.payer, details["ticket"])
        )
    else:
        # What it holds no longer changes, once a share is ready.
        funding = await tx.glance(Operation, escrow.funding_operation_id)
        assert funding
        return Send(move, [share], funding.held_step(held_name(move, share)))
    return Send(move, [share], step, OPERATOR_XRPL_SEED)


def _note_network_fee(
    tx: Transaction, escrow: Escrow, share: Share, outcome: Outcome, is_release: bool
) -> None:
    """A release's is held back, since the sale's fee will usually repay it."""
    fee_drops = int(outcome.facts.get("fee_drops", 0))
    if is_release and outcome.state == "succeeded" and escrow.reserved_units:
        details_of(share)["release_drops"] = fee_drops
    else:
        record_fee(tx, escrow.network, fee_drops)


def _free_reserve_if_ended(tx: Transaction, escrow: Escrow) -> None:
    has_ended = all(share.state in ("released", "refunded", "unused") for share in escrow.shares)
    if escrow.reserved_units and has_ended:
        reserve(tx, escrow.deal_id, -escrow.reserved_units)
        spent = sum(details_of(share).get("release_drops", 0) for share in escrow.shares)
        if unpaid := spent - (min(spent, escrow.fee.units) if escrow.fee_is_paid else 0):
            record_fee(tx, escrow.network, unpaid)
        escrow.reserved_units = 0
