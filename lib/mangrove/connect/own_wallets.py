"""Which of this machine's wallets a call means, when it names none. No I/O."""

from mangrove.chains.solana.addresses import is_address as is_on_solana
from mangrove.connect.keys import Family
from mangrove.connect.upstream import Json
from mangrove.core.errors import invalid

FAMILY: dict[str, Family] = {"xrpl": "xrpl", "solana": "solana", "base": "evm", "ethereum": "evm"}
NOT_THIS_WALLET = ("NOT_BUYER", "NOT_SELLER", "NOT_AUTHORIZED", "NOT_PARTICIPANT")
"""What the server says when a sale belongs to the wallet on the other chain."""


def is_true(flag: object) -> bool:
    return str(flag).strip().lower() in ("true", "1", "yes")


def chain_of_send(arguments: Json) -> str:
    destination = str(arguments.get("destination")).strip()
    if chain := _word(arguments, "chain"):
        if chain not in FAMILY:
            raise invalid(f"chain must be one of {', '.join(FAMILY)}.", "Choose one.")
        return chain
    if destination.lower().startswith("0x"):
        raise invalid(
            "destination is on both Base and Ethereum, and a recipient may watch only one.",
            'Pass chain: "base" or "ethereum".',
        )
    return "solana" if is_on_solana(destination) else "xrpl"


def chain_of_offer(arguments: Json, listing: Json | None) -> str:
    """`listing` is what the model was shown of it."""
    if address := _word(arguments, "buyer_address"):
        return "base" if address.startswith("0x") else "xrpl"
    in_usdc_alone = listing is not None and not listing["price_xrp"]
    return "base" if (_word(arguments, "asset") or "usdc" * in_usdc_alone) == "usdc" else "xrpl"


def family_for(tool: str, given: Json, listing: Json | None) -> Family:
    match tool:
        case "wallet_send":
            return FAMILY[chain_of_send(given)]
        case "marketplace_make_offer":
            return FAMILY[chain_of_offer(given, listing)]
        case "wallet_balance":
            return FAMILY.get(_word(given, "chain"), "xrpl")
    return "xrpl"


def _word(arguments: Json, name: str) -> str:
    return str(arguments.get(name) or "").strip().lower()
