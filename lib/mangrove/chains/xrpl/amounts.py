"""Assets and amounts. An asset's id is `XRP` or `CODE.ISSUER`, with the ledger's own code."""

import re
from fractions import Fraction
from typing import Any

from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.money import XRP_DECIMALS, format_units

XRP = "XRP"
TOKEN_DECIMALS = 15
LEDGER_DIGITS = 16
"""The significant digits of a token amount on the ledger."""

LedgerAmount = str | dict[str, str]

_CODE_BYTES = 20
_LETTER = r"[A-Za-z0-9?!@#$%^&*<>(){}\[\]|]"
_SHORT_CODE = re.compile(f"{_LETTER}{{3}}")
_LONG_CODE = re.compile(rf"(?:{_LETTER}|[_-]){{2,{_CODE_BYTES}}}")
_HEX_CODE = re.compile("[0-9A-Fa-f]{40}")
_TOKEN = re.compile(r"(\S+?)\s*[.:+/]\s*(r\w+)")
_VALUE = re.compile(r"-?\d{1,100}(\.\d{1,100})?([eE][+-]?\d{1,2})?", re.ASCII)


def token_id(text: str) -> str | None:
    """The id of a token as people write it, or None if the text names none."""
    match = _TOKEN.fullmatch(text.strip())
    code = _ledger_code(match[1]) if match and is_address(match[2]) else None
    return f"{code}.{match[2]}" if match and code else None


def _ledger_code(text: str) -> str | None:
    if _HEX_CODE.fullmatch(text):
        raw = bytes.fromhex(text)
        if any(raw[:12] + raw[15:]):
            return text.upper()
        text = raw[12:15].decode("latin-1")
    if _SHORT_CODE.fullmatch(text):
        return None if text == XRP else text
    if _LONG_CODE.fullmatch(text):
        return text.encode().ljust(_CODE_BYTES, b"\0").hex().upper()
    return None


def ticker(asset: str) -> str:
    """The asset's code, as text if `token_id` would read that text as the same code."""
    code = asset.partition(".")[0]
    if not _HEX_CODE.fullmatch(code):
        return code
    text = bytes.fromhex(code).rstrip(b"\0").decode("latin-1")
    return text if _ledger_code(text) == code else code


def issuer_of(asset: str) -> str | None:
    return asset.partition(".")[2] or None


def decimals_of(asset: str) -> int:
    return XRP_DECIMALS if asset == XRP else TOKEN_DECIMALS


def issue(asset: str) -> dict[str, str]:
    """An asset as requests name it."""
    code, _, issuer = asset.partition(".")
    return {"currency": code, "issuer": issuer} if issuer else {"currency": XRP}


def round_down(units: int, digits: int = LEDGER_DIGITS) -> int:
    return units - units % int(10 ** max(0, len(str(units)) - digits))


def round_up(units: int) -> int:
    return units + -units % int(10 ** max(0, len(str(units)) - LEDGER_DIGITS))


def to_amount(asset: str, units: int) -> LedgerAmount:
    """A token's units must have no more than LEDGER_DIGITS significant digits."""
    if asset == XRP:
        return str(units)
    return {**issue(asset), "value": format_units(units, TOKEN_DECIMALS)}


def exact_units(asset: str, value: str) -> Fraction:
    """The ledger's tokens divide further than our units do."""
    if not _VALUE.fullmatch(value):
        raise ValueError("not an amount")
    return Fraction(value) * (1 if asset == XRP else 10**TOKEN_DECIMALS)


def read_amount(amount: Any) -> tuple[str, Fraction]:
    """The asset and its units. Raises KeyError, TypeError or ValueError if it is no amount."""
    if isinstance(amount, str):
        return XRP, exact_units(XRP, amount)
    asset = f"{amount['currency']}.{amount['issuer']}"
    return asset, exact_units(asset, amount["value"])
