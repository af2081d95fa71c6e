"""Money is integer base units. Decimals exist only in arguments and replies."""

import re
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import ConfigDict, PlainSerializer

from mangrove.core.stored import Stored

XRP_DECIMALS = 6
USDC_DECIMALS = 6
DROPS_PER_XRP = 1_000_000
MAX_DROPS = 10**17
BASIS_POINTS = 10_000

Units = Annotated[int, PlainSerializer(str, return_type=str)]
"""An amount of any asset, stored as text since it may not fit the store's 64 bits."""

Chain = Literal["xrpl", "ethereum", "base", "solana", "icp"]


class Asset(Stored):
    model_config = ConfigDict(frozen=True)

    chain: Chain
    id: str
    """Exactly one asset of the chain: its coin's ticker, `CODE.ISSUER`, an address or a mint."""
    symbol: str
    """From a token list. An unlisted asset goes by its id, since anybody can pick any symbol."""
    decimals: int

    def whole(self, units: int) -> float:
        """For a reply."""
        return units / int(10**self.decimals)

    def amount(self, units: int) -> "Amount":
        return Amount(asset=self, units=units)


class Amount(Stored):
    model_config = ConfigDict(frozen=True)

    asset: Asset
    units: Units

    @property
    def whole(self) -> float:
        return self.asset.whole(self.units)

    @property
    def text(self) -> str:
        """For a message: `8.2 XRP`."""
        return f"{format_units(self.units, self.asset.decimals)} {self.asset.symbol}"

    def units_of(self, asset: Asset) -> int:
        """0 for an amount of another asset."""
        return self.units if (self.asset.chain, self.asset.id) == (asset.chain, asset.id) else 0


XRP = Asset(chain="xrpl", id="XRP", symbol="XRP", decimals=XRP_DECIMALS)

_MAX_DIGITS = 40
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


def parse_units(amount: object, decimals: int) -> int:
    """Turn 8.2 or "8.2" into exact base units, or raise a ValueError that says why not."""
    if isinstance(amount, bool) or not isinstance(amount, int | float | str):
        raise ValueError("must be a number, such as 8.2")
    # The shortest text of a float is what the caller typed; its binary value is not.
    text = str(amount).strip()
    if len(text) > _MAX_DIGITS:
        raise ValueError(f"has more than {_MAX_DIGITS} digits")
    if "," in text:
        raise ValueError(
            "has a comma, which could mean decimals or thousands: write 8.2 or 1200, with no comma"
        )
    if not _NUMBER.fullmatch(text):
        raise ValueError("must be a finite number with no unit, such as 8.2")
    numerator, denominator = Decimal(text).as_integer_ratio()
    units, remainder = divmod(numerator * int(10**decimals), denominator)
    if remainder:
        raise ValueError(f"has more than {decimals} decimal places")
    return units


def format_units(units: int, decimals: int) -> str:
    whole, fraction = divmod(abs(units), 10**decimals)
    text = f"{whole}.{fraction:0{decimals}d}".rstrip("0").rstrip(".")
    return f"-{text}" if units < 0 else text


def to_xrp(drops: int) -> float:
    """For a reply's `*_xrp` field."""
    return drops / DROPS_PER_XRP


def to_usdc(units: int) -> float:
    """For a reply's `*_usdc` field."""
    return units / int(10**USDC_DECIMALS)


def xrp_text(drops: int) -> str:
    """For a message: `8.2 XRP`."""
    return f"{format_units(drops, XRP_DECIMALS)} XRP"


def share(units: int, basis_points: int) -> int:
    """A fee on `units`, rounded down in the payer's favour."""
    return units * basis_points // BASIS_POINTS
