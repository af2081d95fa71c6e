"""The prices and payees that the model has seen, as it last saw them."""

from mangrove.chains.xrpl.amounts import TOKEN_DECIMALS
from mangrove.connect.state import Notes
from mangrove.connect.upstream import Json
from mangrove.core.clock import DAY
from mangrove.core.errors import MangroveError

_LISTING = (
    *("seller_address", "price_xrp", "listing_type", "delivery_window_hours"),
    *("price_usdc", "pay_to_base", "pay_to_solana"),
)
_MAX_IN_A_REPLY = 100
SANDBOX_TOKENS = "tokens on xrpl"
"""The server's word for them, which only --trust-sandbox takes."""


class SeenTerms:
    def __init__(self, notes: Notes, scope: str) -> None:
        self._notes = notes
        self._kind = f"shown {scope}"

    def note_all(self, terms: dict[str, Json]) -> None:
        for subject, facts in terms.items():
            self.note(subject, facts)

    def note(self, subject: str, facts: Json) -> None:
        self._notes.put(self._kind, subject, facts, DAY)

    def get(self, subject: str) -> Json | None:
        facts: Json | None = self._notes.get(self._kind, subject)
        return facts

    def require(self, subject: str, tool: str) -> Json:
        if facts := self.get(subject):
            return facts
        raise MangroveError(
            "TERMS_NOT_SHOWN",
            "This machine signs only for terms that you have seen in the last 24 hours.",
            f"Call {tool} first, and then call again.",
        )


def terms_in(tool: str, arguments: Json, reply: Json) -> dict[str, Json]:
    """The prices and payees that a reply shows the model, by subject."""
    match tool, reply:
        case "marketplace_get_listing", {"listing_id": _}:
            return _of_listings([reply])
        case "marketplace_search", {"listings": list(listings)}:
            return _of_listings(listings)
        case "dex_get_quote", {"all_quotes": list(quotes), "best_quote": best}:
            return {
                f"quote {quote['quote_id']}": {"asked": arguments, "quote": quote}
                for quote in [*quotes[:_MAX_IN_A_REPLY], best]
            }
        case ("account_get_info", {"token": {"custody": str(custody)}}) | (
            "platform_solvency",
            {"custody": str(custody)},
        ):
            return {"custody": {"address": custody}}
    return {}


def holdings_in(chain: str, reply: Json) -> dict[str, Json]:
    """From wallet_balance. The amounts are the most that "all" may come to."""
    lines = reply["balances"]
    terms = {f"balance {chain}": {each["asset"]: each["exact_balance"] for each in lines}}
    if chain == "xrpl":
        token = {"chain": chain, "decimals": TOKEN_DECIMALS}
        terms[SANDBOX_TOKENS] = {
            each["asset"]: token | {"id": each["asset"], "symbol": each["symbol"]}
            for each in lines[1:]
        }
    return terms


def _of_listings(listings: list[Json]) -> dict[str, Json]:
    return {
        f"listing {listing['listing_id']}": {name: listing.get(name) for name in _LISTING}
        for listing in listings[:_MAX_IN_A_REPLY]
        if listing.get("kind") != "request"
    }
