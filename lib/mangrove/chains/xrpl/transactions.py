"""Builds the XRPL transactions that Mangrove uses, and compares them."""

import hashlib
import json
import secrets
from decimal import Decimal

from mangrove.chains.signing import ChainTransaction, SwapLimits
from mangrove.chains.xrpl.amounts import to_amount
from mangrove.chains.xrpl.models import LedgerState, to_ledger_time
from mangrove.core.ids import digest

LANDING_WINDOW_LEDGERS = 300
"""About 20 minutes: time to sign and land, after which a transaction provably cannot."""

FINISH_FEE_UNITS = 35
"""Checking a 32-byte preimage costs this many plain fees."""

PARTIAL_PAYMENT = 0x0002_0000
SET_NO_RIPPLE = 0x0002_0000

_MEMO_TYPE = b"mangrove/operation".hex().upper()
_DISABLE_MASTER = 4
_FULLY_CANONICAL = 0x8000_0000


def plain_fee_drops(ledger: LedgerState, cap_drops: int) -> int:
    """A fifth above the queue's price, since a signed fee cannot be raised."""
    return min(cap_drops, max(ledger.base_fee_drops, ledger.queue_fee_drops) * 6 // 5)


def replacing_fee_drops(fee_drops: int) -> int:
    """The least that takes the place of a queued transaction: over a quarter more."""
    return fee_drops * 5 // 4 + 1


def envelope(
    account: str, operation_id: str, fee_drops: int, last_ledger: int, **slot: int
) -> ChainTransaction:
    """The fields that every transaction has. `slot` is its Sequence or TicketSequence."""
    memo = {"MemoType": _MEMO_TYPE, "MemoData": operation_id.encode().hex().upper()}
    return {
        "Account": account,
        "Fee": str(fee_drops),
        "Sequence": 0,
        **slot,
        "LastLedgerSequence": last_ledger,
        "Memos": [{"Memo": memo}],
    }


def payment(destination: str, drops: int, destination_tag: int | None = None) -> ChainTransaction:
    tag = {} if destination_tag is None else {"DestinationTag": destination_tag}
    return {"TransactionType": "Payment", "Destination": destination, "Amount": str(drops), **tag}


def swap(
    account: str, limits: SwapLimits, max_buy_units: int, destination_tag: int | None = None
) -> ChainTransaction:
    """A payment to oneself that sells all it may, unless `max_buy_units` arrive first."""
    return payment(account, 0, destination_tag) | {
        "Amount": to_amount(limits.buy, max_buy_units),
        "SendMax": to_amount(limits.sell, limits.max_sell_units),
        "DeliverMin": to_amount(limits.buy, limits.min_buy_units),
        "Flags": PARTIAL_PAYMENT,
    }


def trust_set(token: str, limit_units: int) -> ChainTransaction:
    """Without rippling, others could exchange the holding for another issuer's of that code."""
    limit = to_amount(token, limit_units)
    return {"TransactionType": "TrustSet", "LimitAmount": limit, "Flags": SET_NO_RIPPLE}


def ticket_create(count: int) -> ChainTransaction:
    return {"TransactionType": "TicketCreate", "TicketCount": count}


def set_regular_key(key_address: str) -> ChainTransaction:
    return {"TransactionType": "SetRegularKey", "RegularKey": key_address}


def disable_master_key() -> ChainTransaction:
    return {"TransactionType": "AccountSet", "SetFlag": _DISABLE_MASTER}


def no_op() -> ChainTransaction:
    return {"TransactionType": "AccountSet"}


def escrow_create(payee: str, drops: int, condition: str, cancel_after: int) -> ChainTransaction:
    return {
        "TransactionType": "EscrowCreate",
        "Destination": payee,
        "Amount": str(drops),
        "Condition": condition,
        "CancelAfter": to_ledger_time(cancel_after),
    }


def escrow_finish(owner: str, sequence: int, condition: str) -> ChainTransaction:
    """All but the Fulfillment, which stays sealed until the moment of signing."""
    return {
        "TransactionType": "EscrowFinish",
        "Owner": owner,
        "OfferSequence": sequence,
        "Condition": condition,
    }


def escrow_cancel(owner: str, sequence: int) -> ChainTransaction:
    return {"TransactionType": "EscrowCancel", "Owner": owner, "OfferSequence": sequence}


def new_condition() -> tuple[str, str]:
    """A PREIMAGE-SHA-256 condition and its fulfillment, in DER."""
    preimage = secrets.token_bytes(32)
    condition = f"A0258020{hashlib.sha256(preimage).hexdigest()}810120"
    return condition.upper(), f"A0228020{preimage.hex()}".upper()


def without_signature(transaction: ChainTransaction) -> ChainTransaction:
    """What was signed, less the fields that signers add and that change nothing."""
    return {
        name: value
        for name, value in transaction.items()
        if name not in ("SigningPubKey", "TxnSignature", "Signers")
        and not (name == "Flags" and value in (0, _FULLY_CANONICAL))
    }


def content(transaction: ChainTransaction) -> ChainTransaction:
    """What was signed, for comparing: 1e3 tokens are 1000 tokens."""
    fields = {name: _any_spelling(value) for name, value in without_signature(transaction).items()}
    return fields | {"Flags": transaction.get("Flags", 0) & ~_FULLY_CANONICAL}


def effect(transaction: ChainTransaction) -> ChainTransaction:
    """What a transaction does, whoever signed it, at what fee and by when."""
    return content(transaction) | {"Fee": None, "LastLedgerSequence": None}


def _any_spelling(field: object) -> object:
    if isinstance(field, dict) and "value" in field:
        return field | {"value": Decimal(field["value"])}
    return field


def operation_named_in(transaction: ChainTransaction) -> str | None:
    """The operation id in its memo. Anybody can write such a memo."""
    for wrapped in transaction.get("Memos", []):
        if wrapped["Memo"].get("MemoType") == _MEMO_TYPE:
            return bytes.fromhex(wrapped["Memo"].get("MemoData", "")).decode(errors="replace")
    return None


def claim_id(network: str, transaction: ChainTransaction) -> str:
    """Not its hash: signing one payment twice gives two hashes, and only one can land."""
    return digest("xrpl", network, json.dumps(effect(transaction), sort_keys=True, default=str))
