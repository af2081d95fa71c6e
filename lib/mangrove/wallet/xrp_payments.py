"""What the XRP Ledger asks of a payment, checked before it costs a network fee."""

from typing import Any

from mangrove.chains.signing import Intent
from mangrove.chains.xrpl.addresses import ZERO_ADDRESS, read_x_address
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.models import LedgerState
from mangrove.core.errors import MangroveError
from mangrove.core.money import xrp_text
from mangrove.operations.xrpl.sequences import Terms

_FUND = "Send a smaller amount, or fund the wallet first."


def with_classic_destination(send: dict[str, Any]) -> dict[str, Any]:
    """wallet_send's arguments, with an X-address taken apart. Raises ValueError."""
    if (packed := read_x_address(str(send.get("destination")).strip())) is None:
        return send
    if packed.is_for_tests and send.get("network") == "mainnet":
        raise ValueError("destination is a test network's X-address, and this is real money")
    if packed.tag is None:
        return send | {"destination": packed.classic}
    # Some clients fill every number that they do not mean with 0.
    if str(send.get("destination_tag") or packed.tag).strip() != str(packed.tag):
        raise ValueError("destination_tag differs from the tag inside destination's X-address")
    return send | {"destination": packed.classic, "destination_tag": packed.tag}


def require_funds(terms: Terms | None, drops: int) -> Terms:
    """A payment may leave exactly the reserve: the ledger takes the fee out of that."""
    have = terms.account.balance_drops if terms else 0
    need = drops + (terms.account.reserve_drops(terms.ledger) if terms else 0)
    if terms is None or have < need:
        raise MangroveError(
            "INSUFFICIENT_BALANCE",
            f"Not enough XRP: have {xrp_text(have)}, need {xrp_text(need)} including reserve.",
            _FUND,
        )
    return terms


def paying(sender: str, destination: str, units: int, max_fee_drops: int) -> Intent:
    """All that the signature of one payment may allow."""
    return Intent(
        account=sender, types=["Payment"], payments={destination: units}, max_fee=max_fee_drops
    )


async def require_deliverable(
    client: XrplClient,
    ledger: LedgerState,
    sender: str,
    destination: str,
    drops: int | None,
    tag: int | None = None,
) -> None:
    """Refuse what the ledger would refuse, before it costs a network fee. A token has no drops."""
    if destination == ZERO_ADDRESS:
        # No ledger would take it, so every later transaction of the wallet would wait behind it.
        raise MangroveError(
            "INVALID_DESTINATION",
            "The destination is the all-zero address, which the ledger never pays.",
            "Pass the payee's own address.",
        )
    if destination == sender:
        raise MangroveError(
            "INVALID_DESTINATION", "The destination is the sender.", "Name another wallet."
        )
    payee = await client.account(destination, "current")
    if payee is None and (drops or 0) < ledger.base_reserve_drops:
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} does not exist yet, and this is too little to create it "
            "(tecNO_DST_INSUF_XRP). Nothing was sent.",
            f"Check the address, or send at least {xrp_text(ledger.base_reserve_drops)}.",
        )
    if payee and payee.disallows_xrp and drops:
        raise MangroveError(
            "INVALID_DESTINATION",
            f"{destination} has set DisallowXRP: its owner does not expect XRP, and may never "
            "see it. Nothing was sent.",
            "Ask the recipient for an address that takes XRP.",
        )
    if payee and payee.requires_destination_tag and tag is None:
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} requires a destination tag (tecDST_TAG_NEEDED). Nothing was sent.",
            "Ask the recipient for its tag, and pass it as destination_tag.",
        )
    if payee and not await client.takes_deposits(payee, sender):
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} has set DepositAuth, and has not authorised {sender} "
            "(tecNO_PERMISSION). Nothing was sent.",
            "Ask the recipient to authorise the sender, or for another address.",
        )
