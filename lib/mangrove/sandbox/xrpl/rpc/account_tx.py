"""An account's history, a page at a time."""

from bisect import bisect_left
from operator import attrgetter

from mangrove.sandbox.xrpl.errors import RpcError
from mangrove.sandbox.xrpl.history import Validated
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.rpc import render
from mangrove.sandbox.xrpl.rpc.request import Request, as_uint32, invalid_field, is_account

_DEFAULT_PAGE = 200
_MAX_PAGE = 400


def account_tx(request: Request) -> Json:
    address = request.text("account")
    if not is_account(address):
        raise RpcError("actMalformed", "Account malformed.")
    forward, binary = request.flag("forward"), request.flag("binary")
    limit = request.number("limit", 0)
    first, last = _ledger_range(request)
    start, stop = (first, 0), (last + 1, 0)
    if marker := _marker(request):
        if forward:
            start = max(start, marker)
        else:
            stop = min(stop, (marker[0], marker[1] + 1))

    history = request.chain.history.of_account(address)
    places = range(*(bisect_left(history, at, key=attrgetter("position")) for at in (start, stop)))
    if not forward:
        places = places[::-1]
    size = min(limit or _DEFAULT_PAGE, _MAX_PAGE)
    reply: Json = {
        "account": address,
        "ledger_index_min": first,
        "ledger_index_max": last,
        "limit": limit,
        "transactions": [_row(request, history[place], binary) for place in places[:size]],
        "validated": True,
    }
    if len(places) > size:
        index, position = history[places[size]].position
        reply["marker"] = {"ledger": index, "seq": position}
    return reply


def _ledger_range(request: Request) -> tuple[int, int]:
    params, newest = request.params, request.chain.history.last.index
    strict = request.api_version > 1
    names_one = "ledger_index" in params or "ledger_hash" in params
    names_range = "ledger_index_min" in params or "ledger_index_max" in params
    if names_one and not names_range:
        ledger = request.ledger()
        if ledger.closed is None:
            raise RpcError("lgrNotValidated", "Ledger not validated.")
        return ledger.index, ledger.index
    if names_one and strict:
        raise RpcError("invalidParams", "Name one ledger or a range, not both.")
    oldest = request.chain.history.first_served
    first = _bound(request, "ledger_index_min", oldest) or oldest
    last = _bound(request, "ledger_index_max", newest)
    if strict and (first < oldest or last > newest):
        raise RpcError("lgrIdxMalformed", "Ledger index malformed.")
    first, last = max(first, oldest), min(last, newest)
    if last < first:
        raise RpcError("invalidLgrRange" if strict else "lgrIdxsInvalid", "The range is empty.")
    return first, last


def _bound(request: Request, name: str, unbounded: int) -> int:
    value = request.params.get(name, -1)
    if type(value) is not int:
        raise invalid_field(name)
    return unbounded if value < 0 else value


def _marker(request: Request) -> tuple[int, int] | None:
    if "marker" not in request.params:
        return None
    marker = request.params["marker"]
    if isinstance(marker, dict):
        index, position = as_uint32(marker.get("ledger")), as_uint32(marker.get("seq"))
        if index is not None and position is not None:
            return index, position
    raise invalid_field("marker")


def _row(request: Request, validated: Validated, binary: bool) -> Json:
    transaction = validated.transaction
    if binary:
        row = {"tx_blob": transaction.blob, "ledger_index": validated.ledger_index}
        return row | render.meta_blob(request, validated.meta) | {"validated": True}
    fields = render.fields_json(request, transaction) | render.placement(request, validated)
    meta = render.meta_json(transaction, validated.meta)
    if request.api_version > 1:
        return render.envelope(request, validated) | {"tx_json": fields, "meta": meta}
    return {"tx": fields | {"hash": transaction.hash}, "meta": meta, "validated": True}
