"""The signing guard: no XRPL transaction is signed unless it passes here."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from mangrove.chains.signing import ChainTransaction, GuardError, Intent, check_payments
from mangrove.chains.xrpl.amounts import read_amount
from mangrove.chains.xrpl.transactions import (
    PARTIAL_PAYMENT,
    SET_NO_RIPPLE,
    disable_master_key,
    no_op,
    set_regular_key,
)

# NetworkID is absent on purpose: the public networks refuse it, so it would mean another chain.
_COMMON_FIELDS = {
    "TransactionType",
    "Account",
    "Fee",
    "Sequence",
    "TicketSequence",
    "LastLedgerSequence",
    "Memos",
}
_OWN_FIELDS: dict[str, set[str]] = {
    "Payment": {"Destination", "DestinationTag", "Amount"},
    "TicketCreate": {"TicketCount"},
    "EscrowCreate": {"Destination", "Amount", "Condition", "CancelAfter"},
    "EscrowFinish": {"Owner", "OfferSequence", "Condition", "Fulfillment"},
    "EscrowCancel": {"Owner", "OfferSequence"},
    # With no fields of its own, this does nothing but use up a ticket.
    "AccountSet": set(),
    "TrustSet": {"LimitAmount", "Flags"},
}
_SWAP_FIELDS = {"SendMax", "DeliverMin", "Flags"}


MAX_TRANSFER_RATE = Fraction(101, 100)
"""The most that a token's issuer may add to a plain transfer."""


def check(transactions: Sequence[ChainTransaction], intent: Intent) -> None:
    paid: Counter[str] = Counter()
    if intent.successor_key:
        _check_handover(transactions, intent, intent.successor_key)
        return
    if intent.token:
        _check_token_payments(transactions, intent, intent.token)
        return
    if sum(map(_is_swap, transactions)) > 1:
        raise GuardError("it trades more than once")
    for transaction in transactions:
        _check_shape(transaction, intent)
        if _is_swap(transaction):
            _check_swap(transaction, intent)
        elif transaction["TransactionType"] == "TrustSet":
            _check_trust(transaction, intent)
        elif "Amount" in transaction:
            paid[transaction["Destination"]] += _drops(transaction["Amount"])
    check_payments(paid, intent.payments)


def _check_handover(steps: Sequence[ChainTransaction], intent: Intent, key_address: str) -> None:
    for step in steps:
        own = {name: each for name, each in step.items() if name not in _COMMON_FIELDS}
        own["TransactionType"] = step.get("TransactionType")
        if own not in (set_regular_key(key_address), disable_master_key()):
            raise GuardError("it does not hand the account to its next key")
        common = {name: each for name, each in step.items() if name in _COMMON_FIELDS}
        _check_shape(common | no_op(), intent)


def _check_token_payments(payments: Sequence[ChainTransaction], intent: Intent, token: str) -> None:
    paid: Counter[str] = Counter()
    for payment in payments:
        _check_shape({name: each for name, each in payment.items() if name != "SendMax"}, intent)
        units = _units(payment.get("Amount"), token)
        if _units(payment.get("SendMax", payment["Amount"]), token) > units * MAX_TRANSFER_RATE:
            raise GuardError("it lets the issuer take more than 1%")
        paid[payment["Destination"]] += math.ceil(units)
    check_payments(paid, intent.payments)


def _check_shape(transaction: ChainTransaction, intent: Intent) -> None:
    kind = transaction.get("TransactionType")
    if kind not in intent.types or kind not in _OWN_FIELDS:
        raise GuardError("the call did not ask for a transaction of its type")
    allowed = _OWN_FIELDS[kind] | (_SWAP_FIELDS if _is_swap(transaction) else set())
    if transaction.keys() - _COMMON_FIELDS - allowed:
        raise GuardError(f"it has a field that a plain {kind} does not need")
    if transaction.get("Account") != intent.account:
        raise GuardError("it is for another account")
    if _drops(transaction.get("Fee")) > intent.max_fee:
        raise GuardError(f"its network fee is above the cap of {intent.max_fee} drops")


def _is_swap(transaction: ChainTransaction) -> bool:
    return transaction.get("TransactionType") == "Payment" and "SendMax" in transaction


def _check_swap(payment: ChainTransaction, intent: Intent) -> None:
    limits = intent.swap
    if limits is None:
        raise GuardError("the call did not ask for a trade")
    if payment.get("Destination") != intent.account:
        raise GuardError("it gives what it buys to somebody else")
    if payment.get("Flags") != PARTIAL_PAYMENT:
        raise GuardError("it has other flags than a trade needs")
    if _units(payment["SendMax"], limits.sell) > limits.max_sell_units:
        raise GuardError("it sells more than the call asked for")
    least = min(_units(payment.get(name), limits.buy) for name in ("Amount", "DeliverMin"))
    if least < limits.min_buy_units:
        raise GuardError("it accepts less than the call asked for")


def _check_trust(trust_set: ChainTransaction, intent: Intent) -> None:
    limits = intent.swap
    if limits is None or trust_set.get("Flags") != SET_NO_RIPPLE:
        raise GuardError("it changes a trust line in a way that the call did not ask for")
    if _units(trust_set.get("LimitAmount"), limits.buy) < limits.min_buy_units:
        raise GuardError("its trust line is too small for the trade")


def _units(amount: object, asset: str) -> Fraction:
    try:
        named, units = read_amount(amount)
    except (KeyError, TypeError, ValueError):
        raise GuardError("an amount in it is missing or malformed") from None
    if named != asset:
        raise GuardError("it has an asset that the call did not name")
    return units


def _drops(amount: object) -> int:
    if not (isinstance(amount, str) and amount.isascii() and amount.isdigit()):
        raise GuardError("an amount in it is not in drops")
    return int(amount)
