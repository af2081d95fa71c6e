"""An account's root and what it owns."""

from itertools import dropwhile, islice

from mangrove.sandbox.xrpl.dex.books import price_of
from mangrove.sandbox.xrpl.errors import RpcError, not_modelled
from mangrove.sandbox.xrpl.ledger import directory, keys, numbers
from mangrove.sandbox.xrpl.ledger.accounts import AccountFlag, has_flag
from mangrove.sandbox.xrpl.ledger.assets import asset_of
from mangrove.sandbox.xrpl.ledger.lines import Line, LineFlag
from mangrove.sandbox.xrpl.ledger.view import Json, Reader
from mangrove.sandbox.xrpl.rpc.request import Request, Selected, invalid_field, is_account, is_hash

_DEFAULT_PAGE = 200
_MAX_PAGE = 400
_FLAG_NAMES = {
    "allowTrustLineClawback": AccountFlag.ALLOW_TRUST_LINE_CLAWBACK,
    "allowTrustLineLocking": AccountFlag.ALLOW_TRUST_LINE_LOCKING,
    "defaultRipple": AccountFlag.DEFAULT_RIPPLE,
    "depositAuth": AccountFlag.DEPOSIT_AUTH,
    "disableMasterKey": AccountFlag.DISABLE_MASTER_KEY,
    "disallowIncomingCheck": AccountFlag.DISALLOW_INCOMING_CHECK,
    "disallowIncomingNFTokenOffer": AccountFlag.DISALLOW_INCOMING_NFTOKEN_OFFER,
    "disallowIncomingPayChan": AccountFlag.DISALLOW_INCOMING_PAY_CHAN,
    "disallowIncomingTrustline": AccountFlag.DISALLOW_INCOMING_TRUSTLINE,
    "disallowIncomingXRP": AccountFlag.DISALLOW_INCOMING_XRP,
    "globalFreeze": AccountFlag.GLOBAL_FREEZE,
    "noFreeze": AccountFlag.NO_FREEZE,
    "passwordSpent": AccountFlag.PASSWORD_SPENT,
    "requireAuthorization": AccountFlag.REQUIRE_AUTHORIZATION,
    "requireDestinationTag": AccountFlag.REQUIRE_DESTINATION_TAG,
}
_OBJECT_TYPES = {
    "amm": "AMM",
    "check": "Check",
    "credential": "Credential",
    "delegate": "Delegate",
    "deposit_preauth": "DepositPreauth",
    "did": "DID",
    "escrow": "Escrow",
    "mpt_issuance": "MPTokenIssuance",
    "mptoken": "MPToken",
    "nft_offer": "NFTokenOffer",
    "nft_page": "NFTokenPage",
    "offer": "Offer",
    "oracle": "Oracle",
    "payment_channel": "PayChannel",
    "signer_list": "SignerList",
    "state": "RippleState",
    "ticket": "Ticket",
}
_BY_LOWERCASE_NAME = {name.lower(): name for name in _OBJECT_TYPES.values()}
_DELETION_BLOCKERS = {"Escrow", "RippleState"}


def account_info(request: Request) -> Json:
    address, ledger = _account_and_ledger(request)
    key = keys.account(address)
    root = ledger.read(key)
    if root is None:
        raise RpcError("actNotFound", "Account not found.", account=address, **ledger.fields)
    reply: Json = ledger.fields | {
        "account_data": root | {"index": key},
        "account_flags": {name: has_flag(root, flag) for name, flag in _FLAG_NAMES.items()},
    }
    if "AMMID" in root:
        reply["pseudo_account"] = {"type": "AMM"}
    if request.flag("signer_lists"):
        (reply if request.api_version > 1 else reply["account_data"])["signer_lists"] = []
    if request.params.get("queue"):
        if ledger.closed:
            raise RpcError("invalidParams", "Only the open ledger has a queue.")
        if request.chain.queue.of(address):
            raise not_modelled("the list of an account's queued transactions")
        reply["queue_data"] = {"txn_count": 0}
    return reply


def account_objects(request: Request) -> Json:
    reply, entries = _owned_page(request)
    if request.params.get("deletion_blockers_only"):
        entries = [entry for entry in entries if entry["LedgerEntryType"] in _DELETION_BLOCKERS]
    if "type" in request.params:
        name = request.text("type")
        wanted = _OBJECT_TYPES.get(name) or _BY_LOWERCASE_NAME.get(name.lower())
        if wanted is None:
            raise invalid_field("type")
        entries = [entry for entry in entries if entry["LedgerEntryType"] == wanted]
    return reply | {"account_objects": entries}


def account_lines(request: Request) -> Json:
    reply, entries = _owned_page(request)
    peer = request.params.get("peer")
    if peer and not is_account(peer):
        raise RpcError("actMalformed", "Account malformed.")
    read, holder = request.ledger().read, reply["account"]
    lines = [
        Line(holder, asset_of(entry[end]))
        for entry in entries
        for end in ("LowLimit", "HighLimit")
        if end in entry and entry[end]["issuer"] != holder
    ]
    if peer:
        lines = [line for line in lines if line.asset.issuer == peer]
    if request.params.get("ignore_default"):
        lines = [line for line in lines if line.has(read, LineFlag.RESERVE)]
    return reply | {"lines": [_line_row(read, line) for line in lines]}


def account_offers(request: Request) -> Json:
    reply, entries = _owned_page(request)
    offers = [entry for entry in entries if entry["LedgerEntryType"] == "Offer"]
    return reply | {"offers": [_offer_row(offer) for offer in offers]}


def _line_row(read: Reader, line: Line) -> Json:
    flags = {
        "authorized": line.has(read, LineFlag.AUTHORIZED),
        "no_ripple": line.has(read, LineFlag.NO_RIPPLE),
        "no_ripple_peer": line.peer.has(read, LineFlag.NO_RIPPLE),
        "peer_authorized": line.peer.has(read, LineFlag.AUTHORIZED),
    }
    return {
        "account": line.asset.issuer,
        "balance": numbers.text(line.balance(read)),
        "currency": line.asset.currency,
        "limit": numbers.text(line.limit(read)),
        "limit_peer": numbers.text(line.peer.limit(read)),
        "quality_in": 0,
        "quality_out": 0,
        **{name: True for name, is_set in flags.items() if is_set},
    }


def _offer_row(offer: Json) -> Json:
    row = {
        "flags": offer["Flags"],
        "quality": numbers.text(price_of(offer)),
        "seq": offer["Sequence"],
        "taker_gets": offer["TakerGets"],
        "taker_pays": offer["TakerPays"],
    }
    return row | {"expiration": offer["Expiration"]} if "Expiration" in offer else row


def _account_and_ledger(request: Request) -> tuple[str, Selected]:
    address = request.text("account")
    ledger = request.ledger()
    if not is_account(address):
        raise RpcError("actMalformed", "Account malformed.", **ledger.fields)
    return address, ledger


def _owned_page(request: Request) -> tuple[Json, list[Json]]:
    """As in rippled, the limit counts entries before any filter, so a page can come out empty."""
    address, ledger = _account_and_ledger(request)
    if ledger.read(keys.account(address)) is None:
        raise RpcError("actNotFound", "Account not found.")
    limit = min(request.number("limit", _DEFAULT_PAGE), _MAX_PAGE)
    if limit == 0:
        raise invalid_field("limit")
    places = directory.walk(ledger.read, address)
    if "marker" in request.params:
        page, _, first = request.text("marker").partition(",")
        listed = (ledger.read(page) or {}) if is_hash(page) else {}
        if listed.get("Owner") != address or first not in listed.get("Indexes", ()):
            raise invalid_field("marker")
        places = dropwhile(lambda at: at[1] != first, directory.walk(ledger.read, address, page))
    found = list(islice(places, limit + 1))
    reply = ledger.fields | {"account": address}
    if len(found) > limit:
        reply |= {"limit": limit, "marker": ",".join(found.pop())}
    return reply, [entry | {"index": key} for _, key in found if (entry := ledger.read(key))]
