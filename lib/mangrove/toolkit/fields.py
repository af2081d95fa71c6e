"""Argument types that many tools share, each as tolerant as it can be without guessing."""

import calendar
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    SecretStr,
    WithJsonSchema,
)
from pydantic_core import core_schema

from mangrove.chains.evm import addresses as evm
from mangrove.chains.xrpl.addresses import is_address, read_x_address
from mangrove.core.clock import to_instant
from mangrove.core.money import MAX_DROPS, XRP_DECIMALS, parse_units
from mangrove.core.settings import Network
from mangrove.toolkit.arguments import FailsAs

_TIME = r"(?:(?:T|,? +(?:AT +)?)(?P<time>\d[\d:.,]*) *(?:UTC|GMT)?(?P<offset>Z|[+-][\d:]+)?)?"
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? +)?"
_DATE_FORMS = [
    re.compile(
        form.format(
            year=r"(?P<year>\d{4})",
            day=r"(?P<day>\d\d?)(?:ST|ND|RD|TH)?",
            name=r"(?P<month>[A-Z]{3,9})",
            gap=r"[-/., ]+",
        )
        + _TIME,
        re.ASCII,
    )
    for form in (
        r"{year}[-/.](?P<month>\d\d?)[-/.]{day}",
        r"{year}(?P<month>\d\d)(?P<day>\d\d)",
        "{year}{gap}{name}{gap}{day}",
        _WEEKDAY + "{day}{gap}{name}{gap}{year}",
        _WEEKDAY + "{name}{gap}{day}{gap}{year}",
    )
]
_MONTHS = [name.upper() for name in calendar.month_name[1:]]


def spelling_key(text: str) -> str:
    return "".join(text.casefold().replace("-", " ").replace("_", " ").split())


def one_of(*values: str) -> GetPydanticSchema:
    """Narrows a field to some of its type's values, in validation and in its schema."""
    return GetPydanticSchema(lambda _type, _handler: core_schema.literal_schema(list(values)))


def any_spelling(choices: Any) -> BeforeValidator:
    """Accept a Literal's values in any case and with any separator: `Price-Asc`."""
    by_key = {spelling_key(choice): choice for choice in get_args(choices)}
    return BeforeValidator(
        lambda value: by_key.get(spelling_key(value), value) if isinstance(value, str) else value
    )


def drops(minimum: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        amount = parse_units(value, XRP_DECIMALS)
        if amount < minimum:
            raise ValueError("must be more than 0" if minimum else "must not be negative")
        if amount > MAX_DROPS:
            raise ValueError("is more XRP than exists")
        return amount

    return parse


def _address(text: str) -> str:
    if packed := read_x_address(text):
        if packed.tag is not None:
            raise ValueError(
                "is an X-address with a tag, which means one customer of a shared account. "
                "Only wallet_send's destination may have one"
            )
        return packed.classic
    if not is_address(text):
        raise ValueError(
            "is not an XRPL address: it starts with r or X, its case matters, "
            "and its checksum must hold"
        )
    return text


def _trader_address(text: str) -> str:
    if not text.lower().startswith("0x"):
        return _address(text)
    if not evm.is_address(text):
        raise ValueError(
            "is not a Base address: 0x and 40 hex digits, whose checksum must hold in mixed case"
        )
    return evm.checksummed(text)


def _iso_text(value: object) -> str:
    """Other spellings as ISO 8601. In digits alone, day-first and month-first look the same."""
    text = value.strip().upper() if isinstance(value, str) else ""
    match = next(filter(None, (form.fullmatch(text) for form in _DATE_FORMS)), None)
    if match is None:
        raise ValueError
    year, month, day, time, offset = match.group("year", "month", "day", "time", "offset")
    month = next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(month)), month)
    return f"{year}-{month:0>2}-{day:0>2}T{time or '00'}{offset or ''}"


def _instant(value: object) -> int:
    try:
        moment = datetime.fromisoformat(_iso_text(value))
        return to_instant(moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise ValueError(
            "must be an ISO 8601 time, year first, such as 2027-02-15T12:00:00Z"
        ) from None


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


def unfenced(text: object) -> object:
    """A model may hand over its Markdown code block whole."""
    lines = text.strip().splitlines() if isinstance(text, str) else []
    is_fenced = len(lines) > 2 and all(
        line.lstrip()[:3] in ("```", "~~~") for line in (lines[0], lines[-1])
    )
    return "\n".join(lines[1:-1]) + "\n" if is_fenced else text


def _bytes_as_text(value: object) -> object:
    """Solana's own tools save a key as a JSON list of its bytes."""
    return json.dumps(value) if isinstance(value, list) else value


_NUMBER = WithJsonSchema({"type": "number"})

Drops = Annotated[int, BeforeValidator(drops(minimum=1)), _NUMBER]
"""Sent as XRP, held as drops."""
DropsOrZero = Annotated[int, BeforeValidator(drops(minimum=0)), _NUMBER]
Instant = Annotated[int, BeforeValidator(_instant), WithJsonSchema({"type": "string"})]
"""Sent as ISO 8601 (UTC, if it has no offset), held as Unix ms."""
Whole = Annotated[int, BeforeValidator(_not_boolean)]
XrplAddress = Annotated[str, AfterValidator(_address)]
TraderAddress = Annotated[str, AfterValidator(_trader_address)]
"""A wallet on the XRP Ledger or on Base."""
Id = Annotated[str, Field(max_length=200), AfterValidator(str.lower)]
"""Any text: one that names nothing is the tool's own *_NOT_FOUND."""
Cursor = Annotated[str, Field(max_length=2_000)]
Seed = Annotated[SecretStr, Field(max_length=500), BeforeValidator(_bytes_as_text)]
NetworkName = Annotated[Network, any_spelling(Network), FailsAs("NETWORK_INVALID")]
