"""Argument types of the prediction tools."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from mangrove.toolkit.arguments import Arguments

MAX_UNITS = 10**18
"""The most in one amount, and in custody altogether: totals must fit the store's 64 bits."""

_DIGITS = re.compile(r"\+?0*(\d+)", re.ASCII)
_EXAMPLE = 'such as "1500000" for 1.5 of a token with 6 decimals'


def _base_units(value: object) -> int:
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if len(text) > 40:
        raise ValueError(f"is too large: the most is {MAX_UNITS}")
    digits = _DIGITS.fullmatch(text)
    if text.startswith("-") or (digits and not int(digits[1])):
        raise ValueError("must be more than 0")
    if not digits:
        raise ValueError(f"must be whole base units in plain digits, {_EXAMPLE}")
    if int(digits[1]) > MAX_UNITS:
        raise ValueError(f"is too large: the most is {MAX_UNITS}")
    return int(digits[1])


BaseUnits = Annotated[int, BeforeValidator(_base_units), WithJsonSchema({"type": "string"})]


class AccountArguments(Arguments):
    wallet_address: Annotated[str, Field(max_length=100)] | None = None
    """Default: your first linked wallet."""
