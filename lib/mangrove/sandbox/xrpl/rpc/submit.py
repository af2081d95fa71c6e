"""`submit` and `simulate`."""

import re

from xrpl.core.binarycodec import encode
from xrpl.core.binarycodec.definitions import get_transaction_result_code

from mangrove.sandbox.xrpl import engine
from mangrove.sandbox.xrpl.errors import RpcError, not_modelled
from mangrove.sandbox.xrpl.ledger import accounts, keys
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.queue import REFERENCE_LEVEL
from mangrove.sandbox.xrpl.rpc import render
from mangrove.sandbox.xrpl.rpc.request import Request, invalid_field, is_account
from mangrove.sandbox.xrpl.transaction import Transaction, check_memos, check_signature, parse
from mangrove.sandbox.xrpl.transactors.catalogue import check_format, transactor_for

_HEX = re.compile(r"[0-9A-Fa-f]+")
_MEANINGS = {
    "tes": "Applied. The result is final once a validated ledger holds it.",
    "tec": "Failed. In a ledger it costs its fee and its Sequence or ticket.",
    "tef": "Not applied: the ledger's present state rules it out.",
    "tel": "Not applied: this server turned it down.",
    "tem": "Not applied: the transaction is malformed.",
    "ter": "Not applied yet. It may be retried.",
}


def submit(request: Request) -> Json:
    if "tx_blob" not in request.params and "tx_json" in request.params:
        raise not_modelled("signing on the server; send tx_blob")
    parsed = parse(_blob(request))
    chain, transaction = request.chain, parsed.transaction
    check_format(transaction.fields)
    check_signature(parsed)
    check_memos(parsed)
    outcome, kept = chain.submit(transaction, fail_hard=bool(request.params.get("fail_hard")))

    applied, level = outcome.effects is not None, chain.open_level
    root = chain.open.get(keys.account(transaction.account))
    sequence = root["Sequence"] if root else 0
    fields = transaction.fields | {"hash": transaction.hash}
    if earlier := chain.history.by_hash.get(transaction.hash):
        index = earlier.ledger_index
        fields |= {"ctid": render.ctid(request, earlier), "inLedger": index, "ledger_index": index}
    reply = _verdict(outcome.code) | {
        "accepted": kept,
        "account_sequence_available": chain.queue.next_sequence(transaction.account, sequence),
        "account_sequence_next": sequence,
        "applied": applied,
        "broadcast": applied or outcome.code == "terQUEUED",
        "kept": kept,
        "open_ledger_cost": str(int(_cost(request, transaction)) * level // REFERENCE_LEVEL),
        "queued": outcome.code == "terQUEUED",
        "tx_blob": transaction.blob,
        "tx_json": fields,
        "validated_ledger_index": chain.history.last.index,
    }
    chain.release_successors(transaction)
    return reply


def simulate(request: Request) -> Json:
    chain, binary = request.chain, request.flag("binary")
    transaction = _autofilled(request, _draft(request))
    outcome = chain.run(transaction)
    if chain.must_queue(transaction, outcome):
        outcome = engine.Outcome("terQUEUED")
    reply = _verdict(outcome.code) | {"applied": False, "ledger_index": chain.open.index}
    if outcome.effects is not None:
        meta = engine.build_meta(outcome, transaction, len(chain.open_transactions))
        reply |= (
            {"meta_blob": encode(meta)} if binary else {"meta": render.meta_json(transaction, meta)}
        )
    if binary:
        return reply | {"tx_blob": transaction.blob}
    return reply | {"tx_json": transaction.fields | {"hash": transaction.hash}}


def _blob(request: Request) -> str:
    blob = request.text("tx_blob")
    if not _HEX.fullmatch(blob):
        raise invalid_field("tx_blob")
    return blob


def _verdict(code: str) -> Json:
    return {
        "engine_result": code,
        "engine_result_code": get_transaction_result_code(code),
        "engine_result_message": _MEANINGS[code[:3]],
    }


def _cost(request: Request, transaction: Transaction) -> str:
    return str(transactor_for(transaction.fields).base_fee_drops(transaction, request.chain.open))


def _draft(request: Request) -> Json:
    params = request.params
    if ("tx_blob" in params) == ("tx_json" in params):
        raise RpcError("invalidParams", "Give either 'tx_blob' or 'tx_json'.")
    draft = parse(_blob(request)).transaction.fields if "tx_blob" in params else params["tx_json"]
    if not isinstance(draft, dict):
        raise invalid_field("tx_json")
    for name in ("TransactionType", "Account"):
        if name not in draft:
            raise RpcError("invalidParams", f"Missing field 'tx.{name}'.")
    if draft.get("TxnSignature"):
        raise RpcError("transactionSigned", "A transaction to simulate must not be signed.")
    if not is_account(draft["Account"]):
        raise RpcError("srcActMalformed", "Invalid field 'tx.Account'.")
    return draft


def _autofilled(request: Request, draft: Json) -> Transaction:
    chain = request.chain
    defaults: Json = {"SigningPubKey": "", "TxnSignature": "", "Fee": str(accounts.BASE_FEE_DROPS)}
    if "TicketSequence" in draft:
        defaults["Sequence"] = 0
    elif root := chain.open.get(keys.account(draft["Account"])):
        defaults["Sequence"] = root["Sequence"]
    elif "Sequence" not in draft:
        raise RpcError("srcActNotFound", "Source account not found.")
    if (chain.network_id or 0) > engine.MAX_LEGACY_NETWORK_ID:
        defaults["NetworkID"] = chain.network_id
    transaction = _serialized(defaults | draft)
    if "Fee" in draft:
        return transaction
    return _serialized(transaction.fields | {"Fee": _cost(request, transaction)})


def _serialized(fields: Json) -> Transaction:
    try:
        blob = encode(fields)
    except Exception:  # The codec has no one error type for malformed input.
        raise invalid_field("tx_json") from None
    transaction = parse(blob).transaction
    check_format(transaction.fields)
    return transaction
