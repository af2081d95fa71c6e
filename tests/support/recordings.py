"""Transcripts of a real rippled, and how a reply is compared with one."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
FOLDER = SHARED / "xrpl"
# For token amounts, both relative and absolute. XRP must agree to the drop.
_TOLERANCE = Fraction(1, 10**9)

# Hashes of ledgers, and texts for people. Both sides must have the field, with any value.
_OPAQUE = {
    "account_hash",
    "engine_result_message",
    "error_exception",
    "error_message",
    "ledger_hash",
    "parent_hash",
    "transaction_hash",
}
# What `server_info` and `server_state` say about the process, and not about the ledger.
_PROCESS = {
    "hostid",
    "initial_sync_duration_us",
    "io_latency_ms",
    "jq_trans_overflow",
    "last_close",
    "load",
    "node_size",
    "peer_disconnects",
    "peer_disconnects_resources",
    "ports",
    "pubkey_node",
    "pubkey_validator",
    "server_state_duration_us",
    "state_accounting",
    "uptime",
    "validator_list",
    "validator_list_expires",
}


def names(*prefixes):
    """Parameters for a test: the recordings with these prefixes, or one visible skip."""
    found = sorted(path.stem for prefix in prefixes for path in FOLDER.glob(f"{prefix}*.json"))
    return found or [pytest.param("", marks=pytest.mark.skip(reason=f"no recordings in {FOLDER}"))]


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


async def play(client, step):
    """Posts the step's request, and returns the reply in the form that recordings store."""
    body = step["request"]
    if "close_time" in step:
        body = body | {"params": [{"close_time": step["close_time"]}]}
    reply = await client.post("/", json=body)
    if reply.status_code != 200:
        return {"http_status": reply.status_code, "http_body": reply.text}
    return reply.json()


def comparable(value, parent=None):
    if isinstance(value, list):
        return [comparable(item, parent) for item in value]
    if not isinstance(value, dict):
        return value
    ignored = _PROCESS if parent in ("info", "state") else ()
    opaque = _OPAQUE | {"hash"} if parent == "validated_ledger" else _OPAQUE
    return {
        key: "..." if key in opaque else comparable(item, key)
        for key, item in value.items()
        if key not in ignored
    }


class Comparison:
    """Compares the replies of one replay. It learns each pool's address, which is arbitrary."""

    def __init__(self):
        self.pools = {}

    def with_our_pools(self, step):
        text = json.dumps(step)
        for recorded, ours in self.pools.items():
            text = text.replace(recorded, ours)
        return json.loads(text)

    def both(self, reply, recorded):
        """Our reply and the recorded one, in forms that are equal if they agree."""
        self.pools |= dict(zip(_pools_in(recorded), _pools_in(reply), strict=False))
        pools = set(self.pools.values())
        expected = _neutral(comparable(self.with_our_pools(recorded)), pools)
        return _neutral(comparable(reply), pools), _tolerant(expected)


def _pools_in(value):
    if isinstance(value, dict):
        if "AMMID" in value or "LPTokenBalance" in value or "lp_token" in value:
            yield value.get("Account") or value["account"]
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list):
        for item in value:
            yield from _pools_in(item)


def _neutral(value, pools):
    """Takes out what follows from a pool's address: keys, their order, and which end is low."""
    if isinstance(value, list):
        return [_neutral(item, pools) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: _neutral(item, pools) for key, item in value.items()}
    if "lines" in value and pools:
        value["lines"].sort(key=lambda line: (line["account"], line["currency"]))
    if "AffectedNodes" in value:
        value["AffectedNodes"].sort(key=lambda node: next(iter(node.values()))["LedgerIndex"])
    fields = value.get("NewFields") or value.get("FinalFields") or value
    ends = [fields[end]["issuer"] for end in ("LowLimit", "HighLimit") if end in fields]
    named = {fields.get("Account"), fields.get("Owner"), *ends}
    if "LedgerEntryType" in value and named & pools:
        if ends and ends[0] not in pools:
            for part in (fields, value.get("PreviousFields", {})):
                _swap_ends(part)
        label = f"{value['LedgerEntryType']} {sorted(filter(None, named))}"
        label += fields["Balance"]["currency"] if ends else ""
        value |= dict.fromkeys(value.keys() & {"LedgerIndex", "index"}, label)
        fields.pop("RootIndex", None)
    return value


def _swap_ends(line):
    for low, high in (("LowLimit", "HighLimit"), ("LowNode", "HighNode")):
        taken = {new: line.pop(old) for old, new in ((low, high), (high, low)) if old in line}
        line |= taken
    if "Balance" in line and (held := line["Balance"]["value"]) != "0":
        line["Balance"]["value"] = held[1:] if held.startswith("-") else f"-{held}"
    if "Flags" in line:
        flags = line["Flags"]
        line["Flags"] = flags & ~0xFF_0000 | (flags & 0x55_0000) << 1 | (flags & 0xAA_0000) >> 1


class _TokenValue:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        expected = Fraction(self.text)
        return abs(Fraction(other) - expected) <= _TOLERANCE * (1 + abs(expected))

    def __repr__(self):
        return repr(self.text)


def _tolerant(value, name=None):
    if isinstance(value, list):
        return [_tolerant(item) for item in value]
    if isinstance(value, dict):
        if isinstance(value.get("TakerGets"), dict) and "owner_funds" in value:
            value = value | {"owner_funds": _TokenValue(value["owner_funds"])}
        return {key: _tolerant(item, key) for key, item in value.items()}
    return _TokenValue(value) if name in ("value", "balance") else value
