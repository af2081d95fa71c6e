"""Looking up one transaction."""

import re

from mangrove.sandbox.xrpl.errors import RpcError
from mangrove.sandbox.xrpl.history import FIRST_INDEX, Validated
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.rpc import render
from mangrove.sandbox.xrpl.rpc.request import Request, as_uint32, invalid_field, is_hash
from mangrove.sandbox.xrpl.transaction import Transaction

_MAX_RANGE_LEDGERS = 1000
_CTID = re.compile(r"C([0-9A-F]{7})([0-9A-F]{4})([0-9A-F]{4})", re.IGNORECASE)


def tx(request: Request) -> Json:
    wanted = _wanted_hash(request)
    searched = _searched_range(request)
    validated = request.chain.history.by_hash.get(wanted)
    if validated and validated.ledger_index >= request.chain.history.first_served:
        return _validated(request, validated)
    if not validated and (transaction := request.chain.unvalidated(wanted)):
        return _body(request, transaction, {}) | {"validated": False}
    raise RpcError("txnNotFound", "Transaction not found.", **searched)


def _wanted_hash(request: Request) -> str:
    if ("transaction" in request.params) == ("ctid" in request.params):
        raise RpcError("invalidParams", "Give either 'transaction' or 'ctid'.")
    if "transaction" in request.params:
        wanted = request.params["transaction"]
        if not is_hash(wanted):
            raise RpcError("notImpl", "A transaction's hash is 64 hexadecimal digits.")
        return wanted.upper()
    match = _CTID.fullmatch(request.text("ctid"))
    if match is None:
        raise invalid_field("ctid")
    index, position, network_id = (int(part, 16) for part in match.groups())
    if network_id != (request.chain.network_id or 0):
        raise RpcError("wrongNetwork", f"That transaction is on network {network_id}.")
    history = request.chain.history
    if FIRST_INDEX <= index <= history.last.index:
        transactions = history.ledger(index).transactions
        if position < len(transactions):
            return transactions[position].transaction.hash
    raise RpcError("txnNotFound", "Transaction not found.")


def _searched_range(request: Request) -> Json:
    if "min_ledger" not in request.params or "max_ledger" not in request.params:
        return {}
    first, last = as_uint32(request.params["min_ledger"]), as_uint32(request.params["max_ledger"])
    if first is None or last is None or last < first:
        raise RpcError("invalidLgrRange", "The ledger range is invalid.")
    if last - first > _MAX_RANGE_LEDGERS:
        raise RpcError("excessiveLgrRange", f"The range exceeds {_MAX_RANGE_LEDGERS} ledgers.")
    history = request.chain.history
    return {"searched_all": first >= history.first_served and last <= history.last.index}


def _body(request: Request, transaction: Transaction, placement: Json) -> Json:
    binary = request.params.get("binary")
    fields = render.fields_json(request, transaction) | placement
    if request.api_version > 1:
        body: Json = {"tx_blob": transaction.blob} if binary else {"tx_json": fields}
    else:
        body = {"tx": transaction.blob, **placement} if binary else fields
    return body | {"hash": transaction.hash}


def _validated(request: Request, validated: Validated) -> Json:
    reply = _body(request, validated.transaction, render.placement(request, validated))
    if request.params.get("binary"):
        reply |= render.meta_blob(request, validated.meta)
    else:
        reply["meta"] = render.meta_json(validated.transaction, validated.meta)
    if request.api_version > 1:
        reply |= render.envelope(request, validated)
    return reply | {"ctid": render.ctid(request, validated), "validated": True}
