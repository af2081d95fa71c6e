"""The three escrow transactions. Their time rules read the close time of the parent ledger."""

import hashlib

from mangrove.sandbox.xrpl.errors import not_modelled, require
from mangrove.sandbox.xrpl.ledger import accounts, directory, keys
from mangrove.sandbox.xrpl.ledger.view import Json, View
from mangrove.sandbox.xrpl.transaction import Transaction
from mangrove.sandbox.xrpl.transactors.base import (
    Context,
    Transactor,
    require_deposit_allowed,
    require_destination_tag,
)

_TERMS = ("Condition", "CancelAfter", "FinishAfter", "DestinationTag")
_COPIED = ("Account", "Destination", "Amount", "SourceTag", *_TERMS)
_MAX_PREIMAGE_BYTES = 128
_PREIMAGE_TYPE = 0xA0
_FIRST_FIELD = 0x80
_SECOND_FIELD = 0x81


class EscrowCreate(Transactor):
    required = ("Destination", "Amount")
    optional = _TERMS

    def check(self, fields: Json) -> None:
        if not isinstance(fields["Amount"], str):
            raise not_modelled("tokens in escrow")
        require(int(fields["Amount"]) > 0, "temBAD_AMOUNT")
        require("CancelAfter" in fields or "FinishAfter" in fields, "temBAD_EXPIRATION")
        if "CancelAfter" in fields and "FinishAfter" in fields:
            require(fields["CancelAfter"] > fields["FinishAfter"], "temBAD_EXPIRATION")
        if "Condition" in fields:
            require(is_condition(fields["Condition"]), "temMALFORMED")
        else:
            require("FinishAfter" in fields, "temMALFORMED")

    def apply(self, context: Context) -> None:
        view, fields, owner = context.view, context.fields, context.account
        receiver, drops = fields["Destination"], int(fields["Amount"])
        require(view.get(keys.account(receiver)), "tecNO_DST")
        require("AMMID" not in view[keys.account(receiver)], "tecNO_PERMISSION")
        require(not _has_passed(view, fields, "CancelAfter"), "tecNO_PERMISSION")
        require(not _has_passed(view, fields, "FinishAfter"), "tecNO_PERMISSION")
        root = context.root
        spare_drops = int(root["Balance"]) - accounts.reserve_drops(root["OwnerCount"] + 1)
        require(spare_drops >= 0, "tecINSUFFICIENT_RESERVE")
        require(spare_drops >= drops, "tecUNFUNDED")
        require_destination_tag(view[keys.account(receiver)], fields)

        number = context.transaction.number
        key = keys.escrow(owner, number)
        entry = {name: fields[name] for name in _COPIED if name in fields}
        entry["OwnerNode"] = directory.insert(view, owner, key)
        if receiver != owner:
            entry["DestinationNode"] = directory.insert(view, receiver, key)
        view.create(key, "Escrow", Sequence=number, **entry)
        accounts.add_drops(view, owner, -drops)
        accounts.add_owned(view, owner, 1)


class EscrowFinish(Transactor):
    required = ("Owner", "OfferSequence")
    optional = ("Condition", "Fulfillment")

    def base_fee_drops(self, transaction: Transaction, view: View) -> int:
        if "Fulfillment" not in transaction.fields:
            return accounts.BASE_FEE_DROPS
        size_bytes = len(transaction.fields["Fulfillment"]) // 2
        return accounts.BASE_FEE_DROPS * (33 + size_bytes // 16)

    def check(self, fields: Json) -> None:
        require(("Condition" in fields) == ("Fulfillment" in fields), "temMALFORMED")

    def apply(self, context: Context) -> None:
        view, fields = context.view, context.fields
        key, escrow = _target(context)
        if "FinishAfter" in escrow:
            require(_has_passed(view, escrow, "FinishAfter"), "tecNO_PERMISSION")
        require(not _has_passed(view, escrow, "CancelAfter"), "tecNO_PERMISSION")
        require(fields.get("Condition") == escrow.get("Condition"), "tecCRYPTOCONDITION_ERROR")
        if "Condition" in escrow:
            fulfilled = fulfills(fields["Fulfillment"], escrow["Condition"])
            require(fulfilled, "tecCRYPTOCONDITION_ERROR")
        require_deposit_allowed(view, context.account, view[keys.account(escrow["Destination"])])
        _pay_out(view, key, escrow["Destination"])


class EscrowCancel(Transactor):
    required = ("Owner", "OfferSequence")

    def apply(self, context: Context) -> None:
        key, escrow = _target(context)
        require(_has_passed(context.view, escrow, "CancelAfter"), "tecNO_PERMISSION")
        _pay_out(context.view, key, escrow["Account"])


def _has_passed(view: View, terms: Json, name: str) -> bool:
    return name in terms and view.parent_close_time > terms[name]


def _target(context: Context) -> tuple[str, Json]:
    key = keys.escrow(context.fields["Owner"], context.fields["OfferSequence"])
    require(context.view.get(key), "tecNO_TARGET")
    return key, context.view[key]


def _pay_out(view: View, key: str, receiver: str) -> None:
    escrow = view[key]
    for party, page in (("Account", "OwnerNode"), ("Destination", "DestinationNode")):
        if page in escrow:
            directory.remove(view, escrow[party], escrow[page], key, keep_root=True)
    accounts.add_drops(view, receiver, int(escrow["Amount"]))
    accounts.add_owned(view, escrow["Account"], -1)
    view.erase(key)


def is_condition(condition_hex: str) -> bool:
    return _read_condition(condition_hex) is not None


def fulfills(fulfillment_hex: str, condition_hex: str) -> bool:
    try:
        (body,) = _read(bytes.fromhex(fulfillment_hex), _PREIMAGE_TYPE)
        (preimage,) = _read(body, _FIRST_FIELD)
    except ValueError:
        return False
    return _read_condition(condition_hex) == (hashlib.sha256(preimage).digest(), len(preimage))


def _read_condition(condition_hex: str) -> tuple[bytes, int] | None:
    """The preimage's digest and length."""
    try:
        (body,) = _read(bytes.fromhex(condition_hex), _PREIMAGE_TYPE)
        digest, cost = _read(body, _FIRST_FIELD, _SECOND_FIELD)
    except ValueError:
        return None
    length = int.from_bytes(cost, signed=True)
    if len(digest) != 32 or not 1 <= len(cost) <= 5 or not 0 <= length <= _MAX_PREIMAGE_BYTES:
        return None
    return digest, length


def _read(data: bytes, *tags: int) -> list[bytes]:
    """The contents of DER elements that have exactly these tags and fill the data."""
    contents = []
    for tag in tags:
        if len(data) < 2 or data[0] != tag:
            raise ValueError("another element was expected")
        start, length = 2, data[1]
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(data[2:start])
        if start + length > len(data):
            raise ValueError("the element is cut short")
        contents.append(data[start : start + length])
        data = data[start + length :]
    if data:
        raise ValueError("bytes are left over")
    return contents
