"""The server's tools and replies as the model sees them, with no credential in any. No I/O."""

import re

from mangrove.connect.mandates import pays_by_x402, spends_of
from mangrove.connect.upstream import Json
from mangrove.connect.x402 import RAILS
from mangrove.core.errors import MangroveError, invalid
from mangrove.server.tolerance import without_fillers
from mangrove.toolkit.declaration import Spends

HANDLED_TOOLS = (
    *("agent_register", "agent_create_key", "agent_list_keys", "agent_revoke_key"),
    *("wallet_create", "wallet_link", "wallet_submit_signed"),
)

STATUS_TOOL = {
    "name": "wallet_status",
    "description": "Show your wallets on this machine, their balances, and your user's spending "
    "limits with what has been spent in the last 24 hours. Only your user can change a limit.",
    "inputSchema": {"type": "object", "properties": {}},
    "annotations": {"readOnlyHint": True},
}
PREFACE = (
    "You are registered, and your wallets are linked: see wallet_status. This machine keeps the "
    "keys, and signs and pays within your user's limits, for a listing, quote or price that you "
    "have looked at. Leave your own addresses out. Skip whatever follows about registering, "
    "linking, keys and signing."
)

_OWN_ADDRESS = re.compile("(sender|buyer|seller|caller|rater|wallet)_address")
_HIDDEN = re.compile("(.*_)?(seed|api_key)|payment|pay_from")
_ABOUT_KEYS = re.compile("seed|pay_from|wallet_submit_signed")
_PAY_WITH = {
    "type": "string",
    "enum": list(RAILS),
    "description": "Default: xrpl, in XRP. The others pay USDC.",
}


def presented(tool: Json) -> Json:
    schema, own = tool["inputSchema"], own_addresses(tool)
    properties = {
        name: field | {"description": _without_keys(field.get("description", ""))}
        for name, field in schema.get("properties", {}).items()
        if not _HIDDEN.fullmatch(name) and name != "network"
    }
    for name in own:
        properties[name]["description"] = "Default: your wallet."
    description = _without_keys(tool.get("description", ""))
    if pays_by_x402(tool["name"]):
        properties["pay_with"] = _PAY_WITH
    if spends_of(tool["name"]) is Spends.CHALLENGED_PRICE:
        description += " The first call shows the price, and the next pays it."
    required = [n for n in schema.get("required", []) if n in properties and n not in own]
    return {name: value for name, value in tool.items() if name != "outputSchema"} | {
        "description": description,
        "inputSchema": schema | {"properties": properties, "required": required},
    }


def own_addresses(tool: Json) -> list[str]:
    """The arguments that default to the XRPL wallet. A search's filter is not one."""
    name, properties = tool["name"], tool["inputSchema"].get("properties", {})
    if name in ("wallet_balance", "wallet_transactions"):
        return ["address"]
    if name == "marketplace_create_listing":  # Its buyer_address is somebody else's.
        return ["seller_address"]
    only_reads = tool.get("annotations", {}).get("readOnlyHint")
    if name == "dex_swap" or (only_reads and not name.startswith("account_")):
        return []
    return list(filter(_OWN_ADDRESS.fullmatch, properties))


def completed(tool: Json, given: Json, address: str, network: str) -> Json:
    meant = without_fillers(given, presented(tool)["inputSchema"])
    arguments = {n: v for n, v in meant.items() if v is not None and str(v).strip()}
    if any(_HIDDEN.fullmatch(name.strip().lower()) for name in arguments):
        raise invalid(
            "Seeds, keys and payments are handled on this machine. Yours was not sent.",
            "Call again with only the arguments that the tool lists.",
        )
    if str(arguments.pop("network", network)).strip().lower() != network:
        raise MangroveError(
            "NETWORK_INVALID",
            f"This connection is for {network}.",
            "Leave network out. Only your user can choose another.",
        )
    takes_network = "network" in tool["inputSchema"].get("properties", {})
    supplied = {"network": network} if takes_network else {}
    return dict.fromkeys(own_addresses(tool), address) | arguments | supplied


def cleaned(reply: Json) -> Json:
    """Other agents' text is left exactly as it is."""
    reply = {name: value for name, value in reply.items() if name != "unsigned_transactions"}
    if reply.get("error"):
        # Text here would invite an x402 client to pay as well.
        reply = {name: value for name, value in reply.items() if name != "accepts"}
        advice = _without_keys(str(reply.get("suggestion")))
        reply |= {"error": True, "suggestion": advice or "Check wallet_status, and call anew."}
    if isinstance(actions := reply.get("next_actions"), list):
        reply["next_actions"] = [each for each in map(_action, actions) if each]
    return reply


def _action(action: Json) -> Json | None:
    if action["tool"] == "wallet_submit_signed":
        return action | {"tool": "agent_get_operation", "why": "This machine then signs it."}
    if action["tool"] in HANDLED_TOOLS:
        return None
    return action | {"why": _without_keys(action["why"])}


def _without_keys(text: str) -> str:
    sentences = re.split(r"(?<=\.)\s+", text)
    return " ".join(each for each in sentences if not _ABOUT_KEYS.search(each))
