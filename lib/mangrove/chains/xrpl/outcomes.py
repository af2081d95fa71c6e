"""What became of a transaction or an escrow, by the validated ledger, whoever sent what."""

from dataclasses import dataclass
from typing import Any, Literal

from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl.client import LedgerUnavailableError, MissingHistoryError, XrplClient
from mangrove.chains.xrpl.history import longest_memory
from mangrove.chains.xrpl.models import Landed
from mangrove.chains.xrpl.transactions import effect

# To take one of these for lost, when it did land, moves no money twice.
_SAFE_TO_LOSE = ("AccountSet", "SetRegularKey", "TrustSet", "EscrowFinish", "EscrowCancel")
_LEAVE_A_TRACE = ("EscrowCreate", "TicketCreate")


@dataclass(frozen=True)
class CannotLand:
    result: Literal["tefMAX_LEDGER", "tefPAST_SEQ", "tefNO_TICKET"]


async def find_outcome(
    ledger: XrplClient, transaction: ChainTransaction, tx_hash: str | None, built_in_ledger: int
) -> Landed | CannotLand | None:
    """None while it has not landed and still could."""
    if tx_hash and (landed := await ledger.landed(tx_hash)):
        return landed
    index = (await ledger.state()).index
    if index < built_in_ledger:
        return None
    if not await slot_is_used(ledger, transaction, index):
        return CannotLand("tefMAX_LEDGER") if index >= transaction["LastLedgerSequence"] else None
    # Its owner may have signed it again and sent that, under a hash that we never saw.
    searched = min(built_in_ledger, last := min(index, transaction["LastLedgerSequence"])), last
    try:
        async for landed in ledger.history(transaction["Account"], ledgers=searched):
            if landed.tx_hash == tx_hash or _does_the_same(landed.transaction, transaction):
                return landed
    except MissingHistoryError:
        if transaction["TransactionType"] not in (*_SAFE_TO_LOSE, *_LEAVE_A_TRACE):
            raise
        if created := await _creation_by_its_trace(ledger, transaction, tx_hash, index):
            return created
    return CannotLand("tefNO_TICKET" if "TicketSequence" in transaction else "tefPAST_SEQ")


def _does_the_same(landed: ChainTransaction, planned: ChainTransaction) -> bool:
    """A finish is planned without its Fulfillment."""
    return effect(landed) | {"Fulfillment": None} == effect(planned) | {"Fulfillment": None}


async def _creation_by_its_trace(
    ledger: XrplClient, create: ChainTransaction, tx_hash: str | None, index: int
) -> Landed | None:
    """An escrow that is not there was never made, or was refunded: only we could finish it."""
    owner, sequence = create["Account"], create.get("TicketSequence") or create["Sequence"]
    entry = None
    if create["TransactionType"] == "EscrowCreate":
        entry = await _escrow(ledger, owner, sequence, create, index)
    elif create["TransactionType"] == "TicketCreate":
        ticket = await ledger.entry(index, ticket={"account": owner, "ticket_seq": sequence + 1})
        entry = ticket if ticket and ticket["PreviousTxnID"] == tx_hash else None
    if entry is None:
        return None
    meta = {"TransactionResult": "tesSUCCESS", "AffectedNodes": []}
    return Landed(entry["PreviousTxnID"], entry["PreviousTxnLgrSeq"], 0, create, meta)


async def slot_is_used(ledger: XrplClient, transaction: ChainTransaction, index: int | str) -> bool:
    address, ticket = transaction["Account"], transaction.get("TicketSequence")
    account = await ledger.account(address, index)
    if account is None:
        return True
    if account.sequence <= (ticket or transaction["Sequence"]):
        return False
    if ticket is None:
        return True
    return await ledger.entry(index, ticket={"account": address, "ticket_seq": ticket}) is None


async def escrow_exists(
    ledger: XrplClient, owner: str, sequence: int, create: ChainTransaction, index: int
) -> bool:
    """Whether the escrow is there on exactly the terms of `create`, and is no lookalike."""
    return await _escrow(ledger, owner, sequence, create, index) is not None


async def _escrow(
    ledger: XrplClient, owner: str, sequence: int, create: ChainTransaction, index: int
) -> dict[str, Any] | None:
    entry = await ledger.entry(index, escrow={"owner": owner, "seq": sequence})
    terms = ("Destination", "Amount", "Condition", "CancelAfter", "FinishAfter")
    return entry if entry and all(entry.get(name) == create.get(name) for name in terms) else None


async def escrow_ending(
    ledger: XrplClient, owner: str, sequence: int, ledgers: tuple[int, int]
) -> Landed | None:
    """The finish or cancel that removed an escrow within `ledgers`. None if it is forgotten."""
    server, state = await longest_memory(ledger)
    kept = max(ledgers[0], state.first_index), ledgers[1]
    if kept[0] > kept[1]:
        return None
    async for landed in server.history(owner, ledgers=kept if kept == ledgers else None):
        fields = landed.transaction
        if (
            landed.succeeded
            and fields["TransactionType"] in ("EscrowFinish", "EscrowCancel")
            and (fields["Owner"], fields["OfferSequence"]) == (owner, sequence)
        ):
            return landed
    if kept != ledgers and state.index >= ledgers[1]:
        return None
    raise LedgerUnavailableError(ledger.network, "its history does not show how an escrow ended")
