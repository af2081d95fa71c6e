"""What a caller means by a token."""

from mangrove.chains.xrpl.addresses import ZERO_ADDRESS
from mangrove.core.errors import MangroveError
from mangrove.core.money import Asset
from mangrove.dex.adapter import Adapter

# The addresses by which other exchanges name a chain's own coin.
_COINS = {
    f"0x{'0' * 40}": "ETH",
    f"0x{'e' * 40}": "ETH",
    "1" * 32: "SOL",
    f"so{'1' * 41}": "SOL",
    ZERO_ADDRESS.lower(): "XRP",
}


def plain_name(text: str) -> str:
    return _COINS.get(text.lower(), text.removeprefix("$"))


def listed_as(adapter: Adapter, text: str) -> list[Asset]:
    """The listed assets that a ticker or id could mean on the adapter's chain."""
    text = plain_name(text)
    if text.upper() == "USD":
        text = adapter.usd
    return [
        asset
        for asset in adapter.listed
        if text == asset.id or text.upper() == asset.symbol.upper()
    ]


def knows(adapter: Adapter, text: str) -> bool:
    return bool(listed_as(adapter, text)) or adapter.names_asset(plain_name(text))


def require_unambiguous(adapter: Adapter, argument: str, text: str) -> None:
    choices = [asset.id for asset in listed_as(adapter, text)]
    if len(choices) > 1:
        raise MangroveError(
            "TOKEN_AMBIGUOUS",
            f"On {adapter.venue.chain}, {argument} could mean any of: {', '.join(choices)}.",
            f"Pass one of those as {argument}.",
            choices=choices,
        )


async def resolve(adapter: Adapter, text: str) -> Asset:
    listed = listed_as(adapter, text)
    return listed[0] if listed else await adapter.asset(text)
