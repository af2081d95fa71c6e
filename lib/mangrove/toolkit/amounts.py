"""An amount whose asset is known only later, or else all that there is."""

from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from mangrove.core.money import format_units, parse_units

_MOST_DECIMALS = 18
_ALL = ("all", "max")


def _text(value: object) -> str:
    return format_units(parse_units(value, _MOST_DECIMALS), _MOST_DECIMALS)


AmountText = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": "number"})]


def with_all_as_flag(given: dict[str, Any], flag: str) -> dict[str, Any]:
    """Models also write "all" or "max" for the amount."""
    words = [n for n in ("amount", "amount_xrp") if str(given.get(n)).strip().lower() in _ALL]
    return {n: v for n, v in given.items() if n not in words} | {flag: True} if words else given
