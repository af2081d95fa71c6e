"""A transaction's `AffectedNodes`, and the thread of `PreviousTxnID` through what it touched."""

from mangrove.sandbox.xrpl.ledger import keys
from mangrove.sandbox.xrpl.ledger.view import Json, View

# The stand-in's own index of a book. The real ledger has no such entry, so no reply shows one.
BOOK_LEVELS = "BookLevels"
_DEFAULTS = (0, "0", "0" * 40, {"currency": "XRP"})
_LIMITS = ("LowLimit", "HighLimit")
_THREAD = ("PreviousTxnID", "PreviousTxnLgrSeq")
_LEFT_OUT = ("LedgerEntryType", "Indexes")
_ACCOUNT_FIELDS = ("Account", "Destination", "Owner", "Authorize", "RegularKey", "NFTokenMinter")


def thread_changes(view: View, transaction_hash: str) -> list[Json]:
    """Stamps every entry that the view changed, and describes the changes."""
    nodes: dict[str, Json] = {}
    owners: set[str] = set()
    for key, after in view.changes.items():
        before = view.base(key)
        if before == after:
            continue
        final = after or view.erased[key]
        if final["LedgerEntryType"] == BOOK_LEVELS:
            continue
        nodes[key] = _describe(key, before, final, deleted=after is None)
        if before is None or after is None:
            owners.update(final[name] for name in ("Account", "Destination") if name in final)
            owners.update(final[name]["issuer"] for name in _LIMITS if name in final)
    for key in map(keys.account, owners):
        if key not in nodes and (root := view.get(key)):
            nodes[key] = {"ModifiedNode": _identity(key, root) | _thread(root)}
    for key in nodes:
        if view.get(key):
            view.update(key, PreviousTxnID=transaction_hash, PreviousTxnLgrSeq=view.index)
    return [nodes[key] for key in sorted(nodes)]


def affected_accounts(meta: Json) -> set[str]:
    """The accounts whose history lists the transaction."""
    accounts: set[str] = set()
    for wrapper in meta["AffectedNodes"]:
        (node,) = wrapper.values()
        fields = node.get("NewFields") or node.get("FinalFields") or {}
        accounts.update(fields[name] for name in _ACCOUNT_FIELDS if name in fields)
        amounts = (fields.get(name) for name in (*_LIMITS, "TakerPays", "TakerGets"))
        accounts.update(amount["issuer"] for amount in amounts if isinstance(amount, dict))
    return accounts


def _describe(key: str, before: Json | None, final: Json, *, deleted: bool) -> Json:
    node = _identity(key, final)
    if before is None:
        fields = {
            name: value for name, value in _visible_fields(final).items() if value not in _DEFAULTS
        }
        return {"CreatedNode": node | {"NewFields": fields}}
    previous = {
        name: value for name, value in _visible_fields(before).items() if final.get(name) != value
    }
    if previous:
        node["PreviousFields"] = previous
    if deleted:
        return {"DeletedNode": node | {"FinalFields": _visible_fields(final) | _thread(final)}}
    return {"ModifiedNode": node | {"FinalFields": _visible_fields(final)} | _thread(before)}


def _identity(key: str, entry: Json) -> Json:
    return {"LedgerEntryType": entry["LedgerEntryType"], "LedgerIndex": key}


def _visible_fields(entry: Json) -> Json:
    return {name: value for name, value in entry.items() if name not in _THREAD + _LEFT_OUT}


def _thread(entry: Json) -> Json:
    return {name: entry[name] for name in _THREAD} if entry["PreviousTxnLgrSeq"] else {}
