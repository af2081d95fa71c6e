"""The XRP Ledger's side of the operation path."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from mangrove.chains.signing import ChainTransaction, Intent, Signed, off_loop
from mangrove.chains.xrpl import amounts, transactions
from mangrove.chains.xrpl.keys import address_of, read_signed
from mangrove.chains.xrpl.models import Account, Landed
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.outcomes import CannotLand, find_outcome, slot_is_used
from mangrove.core.clock import SECOND, Clock
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.money import Chain
from mangrove.core.settings import Settings
from mangrove.operations.models import Facts, Operation, Outcome, Step, Taken, Waiting
from mangrove.operations.own_keys import OwnKeys, sign
from mangrove.operations.pauses import Paused, require_custody_running
from mangrove.operations.port import signature_mismatch
from mangrove.operations.xrpl.sequences import (
    Sequences,
    open_sequences,
    read_terms,
    release,
)
from mangrove.operations.xrpl.tickets import AccountTickets
from mangrove.secrets.port import CUSTODY_XRPL_SEED
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

log = logging.getLogger(__name__)

CHAIN: Chain = "xrpl"

_LEDGERS_TO_LAND = 5
# A place in the fee queue usually comes up within a ledger or two.
_PASSED_OVER_AFTER = 30 * SECOND
_QUEUED = Waiting(
    cause="The ledger is full, so it waits in the fee queue for a later one.", for_its_fee=True
)
_OUTBID = Waiting(
    cause="The ledger's fee queue has no room for it at the fee that it was signed with. It is "
    "sent again until there is, or until it lapses.",
    for_its_fee=True,
)
_BEHIND = Waiting(cause="It waits behind an earlier transaction of the same account.")
# A new signature mends this, as a higher fee would mend the others.
_OLD_KEY = Waiting(cause="It was signed with a key that has since been replaced.", for_its_fee=True)
_HOLD_UPS = {
    **dict.fromkeys(("tefBAD_AUTH", "tefBAD_AUTH_MASTER", "tefMASTER_DISABLED"), _OLD_KEY),
    "terQUEUED": _QUEUED,
    "telCAN_NOT_QUEUE_FEE": _QUEUED,  # The answer to one that is queued already.
    "telCAN_NOT_QUEUE_FULL": _OUTBID,
    "telINSUF_FEE_P": _OUTBID,
    **dict.fromkeys(("terPRE_SEQ", "terPRE_TICKET", "telCAN_NOT_QUEUE"), _BEHIND),
    **dict.fromkeys(("telCAN_NOT_QUEUE_BLOCKS", "telCAN_NOT_QUEUE_BLOCKED"), _BEHIND),
    "telCAN_NOT_QUEUE_BALANCE": _BEHIND,
    "terINSUF_FEE_B": Waiting(cause="Its account has too little XRP for the network fee."),
}


class XrplDriver:
    def __init__(
        self,
        networks: XrplNetworks,
        keys: OwnKeys,
        sealer: Sealer,
        jobs: Jobs,
        clock: Clock,
        settings: Settings,
    ) -> None:
        self._networks = networks
        self._keys = keys
        self._tickets_of: Callable[[str, str], AccountTickets] = cache(
            lambda network, at: AccountTickets(networks.get(network), at, jobs, clock, settings)
        )
        self._sealer = sealer
        self._max_fee_drops = settings.xrpl_max_fee_drops

    async def match_signed(self, operation: Operation, blobs: list[str]) -> list[Signed]:
        wanted = [transactions.content(step.transaction) for step in operation.unsigned]
        sent = [transactions.content(step.transaction) for step in operation.steps if step.outcome]
        signed = await off_loop(_match, wanted, sent, blobs)
        address = wanted[0]["Account"]
        account = await self._networks.get(operation.network).account(address)
        for public_key in {each.public_key for each in signed}:
            if not (account and account.accepts_key(await off_loop(address_of, public_key))):
                raise MangroveError(
                    "NOT_AUTHORIZED",
                    f"The ledger does not accept the signing key for {address}.",
                    "Sign with the account's regular key, or its master key if that is enabled.",
                )
        return signed

    async def claim_slot(self, tx: Transaction, operation: Operation) -> bool:
        step, client = operation.unsigned[0], self._networks.get(operation.network)
        terms = await read_terms(client, step.transaction["Account"], self._max_fee_drops)
        if terms is None:
            return False
        book = await open_sequences(tx, terms, operation.id)
        # One that goes on a ticket has Sequence 0.
        numbered = [each.transaction for each in operation.unsigned if each.transaction["Sequence"]]
        in_time = terms.ledger.index + _LEDGERS_TO_LAND < step.transaction["LastLedgerSequence"]
        if in_time and _take_if_next(book, operation.id, numbered):
            return True
        # Not stale if what took its place is the transaction itself, sent by the wallet.
        found = await find_outcome(client, step.transaction, step.tx_hash, step.built_at_height)
        if not isinstance(found, Landed):
            return False
        later = [each for each in numbered[1:] if each["Sequence"] >= book.floor]
        _take_if_next(book, operation.id, later)
        return True

    async def release_unsent(self, tx: Transaction, operation: Operation) -> None:
        unsent = [step.transaction for step in operation.steps if step.outcome is None]
        if numbered := [each for each in unsent if each.get("Sequence")]:
            await release(tx, operation.network, operation.id, numbered)

    async def sign_as_operator(
        self, tx: Transaction, operation: Operation, step: Step
    ) -> Signed | None:
        assert operation.operator_secret
        if operation.operator_secret == CUSTODY_XRPL_SEED:
            require_custody_running(await tx.get(Paused, Paused.ID))
        address = (await self._keys.xrpl(operation.operator_secret)).address
        tickets = self._tickets_of(operation.network, address)
        terms = await tickets.terms()
        fee_drops = terms.fee_drops * _fee_units(step) if terms else 0
        if operation.intent:  # It has charged its fee to somebody already.
            fee_drops = operation.intent.max_fee
        # The ledger takes a fee out of the account's reserve too, so accepted sales go on.
        if terms is None or terms.account.balance_drops < fee_drops:
            log.error("operator wallet is low", extra={"address": address})
            raise UnavailableError("SERVICE_PAUSED", "The operator's wallet needs funds.")
        terms = replace(terms, fee_drops=fee_drops)
        if (numbered := await tickets.numbered(tx, terms, operation, step.transaction)) is None:
            return None
        step.transaction, step.built_at_height = numbered, terms.ledger.index
        return await self._sign(operation, step, terms.account)

    async def outbid(self, tx: Transaction, operation: Operation, step: Step) -> Signed | None:
        assert operation.waiting
        fields, units = step.transaction, _fee_units(step)
        client = self._networks.get(operation.network)
        terms = await read_terms(client, fields["Account"], self._max_fee_drops)
        if terms is None or await slot_is_used(client, fields, "current"):
            return None
        if operation.waiting.cause == _OLD_KEY.cause:
            return await self._sign(operation, step, terms.account)
        if operation.intent:  # Its fee was charged to somebody, and nobody would pay for more.
            return None
        paid = int(fields["Fee"])
        least = transactions.replacing_fee_drops(paid)
        is_next = fields["Sequence"] in (0, terms.account.sequence)
        if terms.ledger.queue_fee_drops * units > paid:
            bid = max(least, terms.fee_drops * units)
        elif is_next and tx.now >= operation.waiting.since + _PASSED_OVER_AFTER:
            bid = 2 * paid
        else:
            return None
        bid = min(bid, self._max_fee_drops * units, terms.account.balance_drops)
        if bid < least:
            return None
        step.transaction = fields | {"Fee": str(bid)}
        return await self._sign(operation, step, terms.account)

    async def _sign(self, operation: Operation, step: Step, account: Account) -> Signed:
        assert operation.operator_secret
        own = await self._keys.xrpl(operation.operator_secret)
        if not any(account.accepts_key(key.address) for key in own.keys):
            own = await self._keys.xrpl(operation.operator_secret, fresh=True)
        usable = [key for key in own.keys if account.accepts_key(key.address)]
        if "SetFlag" in step.transaction:  # Only a master key can disable itself.
            usable = [key for key in own.keys if key.address == own.address]
        if not usable:
            log.error("the ledger accepts none of our keys", extra={"address": own.address})
            raise UnavailableError("SERVICE_PAUSED", "The operator's key is out of date.")
        secret_fields = {
            name: await self._sealer.open(sealed, operation.subject)
            for name, sealed in step.sealed_fields.items()
        }
        is_handover = step.transaction["TransactionType"] in ("SetRegularKey", "AccountSet")
        intent = operation.intent or Intent(
            account=own.address,
            types=["EscrowFinish", "EscrowCancel", "TicketCreate", "AccountSet"],
            max_fee=self._max_fee_drops * _fee_units(step),
        )
        intent = intent.model_copy(
            update={"successor_key": own.keys[0].address if is_handover else None}
        )
        return await sign(usable[0], step.transaction | secret_fields, intent)

    async def submit(self, operation: Operation, blob: str) -> Waiting | Taken | None:
        result, ledger = await self._networks.get(operation.network).submit(blob)
        log.info("submitted", extra={"operation_id": operation.id, "result": result})
        if result.startswith(("tes", "tec", "terQUEUED")):
            return Taken(ledger, _HOLD_UPS.get(result))
        return _HOLD_UPS.get(result)

    async def latest_ledger(self, network: str) -> int:
        return (await self._networks.get(network).state()).index

    async def landed(self, operation: Operation, step: Step) -> Outcome | None:
        assert step.tx_hash
        found = await self._networks.get(operation.network).landed(step.tx_hash)
        return outcome_of(found) if found else None

    async def outcome(self, operation: Operation, step: Step) -> Outcome | None:
        if operation.operator_secret and not step.tx_hash:
            return None
        client = self._networks.get(operation.network)
        found = await find_outcome(client, step.transaction, step.tx_hash, step.built_at_height)
        if found is None:
            return None
        if isinstance(found, CannotLand):
            return Outcome(state="void", result=found.result)
        return outcome_of(found)


def outcome_of(landed: Landed) -> Outcome:
    state = "succeeded" if landed.succeeded else "failed"
    return Outcome(state=state, result=landed.result, tx_hash=landed.tx_hash, facts=_facts(landed))


def _fee_units(step: Step) -> int:
    is_finish = step.transaction["TransactionType"] == "EscrowFinish"
    return transactions.FINISH_FEE_UNITS if is_finish else 1


def _take_if_next(book: Sequences, operation_id: str, wanted: list[ChainTransaction]) -> bool:
    if not wanted or book.next_free_numbers(len(wanted)) != [each["Sequence"] for each in wanted]:
        return False
    for transaction in wanted:
        book.take(operation_id, transaction, signed=True)
    return True


def _facts(landed: Landed) -> Facts:
    facts: Facts = {
        "ledger_index": landed.ledger_index,
        "fee_drops": int(landed.transaction["Fee"]),
    }
    for root in landed.final_fields("AccountRoot"):
        if root["Account"] == landed.transaction["Account"]:
            facts["balance_drops"] = int(root["Balance"])
    if landed.delivered_drops is not None:
        facts["delivered_drops"] = landed.delivered_drops
    if landed.succeeded and "SendMax" in landed.transaction:
        # As text, since a token's units may not fit the store's integers.
        sold, _ = amounts.read_amount(landed.transaction["SendMax"])
        facts["spent_units"] = str(max(0, landed.spent_units(sold)))
        facts["delivered_units"] = str(int(amounts.read_amount(landed.meta["delivered_amount"])[1]))
    return facts


def _match(
    wanted: list[ChainTransaction], sent: list[ChainTransaction], blobs: list[str]
) -> list[Signed]:
    """The blobs may include transactions that the wallet has already `sent` itself."""
    found: dict[int, Signed] = {}
    for position, blob in enumerate(blobs, start=1):
        try:
            transaction, signed = read_signed(blob)
        except ValueError as error:
            raise signature_mismatch(f"Signed transaction {position} {error}.") from None
        content = transactions.content(transaction)
        if content in wanted:
            found[wanted.index(content)] = signed
        elif content not in sent:
            raise signature_mismatch(
                f"Signed transaction {position} differs from what was asked for."
            )
    if len(found) != len(wanted):
        raise signature_mismatch(f"{len(wanted)} transactions need signing, and {len(found)} came.")
    return [found[position] for position in range(len(wanted))]
