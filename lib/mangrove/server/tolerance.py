"""Turns input as models write it into what the schema asks for, wherever that takes no guess."""

import json
import math
import re
from typing import Any

from pydantic_core import from_json

from mangrove.server.json_size import is_too_intricate
from mangrove.server.schemas import Schema
from mangrove.toolkit.fields import spelling_key

MAX_DEPTH = 16
MAX_VALUES = 5_000

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_LIST_SEPARATOR = re.compile(r"[,;\t\r\n]")
_CLIENTS_OWN = {"toolcallid", "sessionid", "chatinput", "action"}
# Leaving one of these out would allow more than its empty value does.
_NARROWING = {"toolsets", "limits", "auto_accept"}


class UnusableError(Exception):
    """`kind` is the nearest of pydantic's error types, so that `FailsAs.when` can name it."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = cause


def is_absent(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def tidy(value: Any, schema: Schema, *, verbatim: bool = False) -> Any:
    """One argument, which is not absent."""
    _check(value)
    return _convert(value, schema, verbatim)


def _check(value: Any) -> None:
    """Refuse what cannot be stored, or would be costly to walk. A level at a time: no recursion."""
    level, seen = [value], 0
    for _ in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for each in level:
            if isinstance(each, str):
                if _NOT_TEXT.search(each):
                    raise UnusableError(
                        "string_unicode", "holds a NUL or half of a surrogate pair: remove it"
                    )
            elif isinstance(each, float) and not math.isfinite(each):
                raise UnusableError("finite_number", "must not be NaN or infinite")
            elif isinstance(each, list | dict):
                seen += len(each)
                if seen > MAX_VALUES:
                    raise UnusableError("too_long", f"holds more than {MAX_VALUES:,} values")
                below += [*each, *each.values()] if isinstance(each, dict) else each
        if not below:
            return
        level = below
    raise UnusableError("too_long", f"is nested more than {MAX_DEPTH} levels deep")


def _convert(value: Any, schema: Schema, verbatim: bool) -> Any:
    match schema.get("type"):
        case "string":
            return _text(value, schema, verbatim)
        case "array":
            items = schema.get("items", {})
            present = (each for each in _list(value) if not is_absent(each))
            return [_convert(each, items, verbatim) for each in present]
        case "object":
            return _object(value, schema, verbatim)
        case "integer" | "number" if isinstance(value, bool):
            raise UnusableError("value_error", "must be a number, not true or false")
    return value.strip() if isinstance(value, str) and not verbatim else value


def _text(value: Any, schema: Schema, verbatim: bool) -> Any:
    # Parsing made 1.10 into 1.1: near enough for a title, but not for content.
    lossless = (int, dict, list) if verbatim else (int, float)
    if type(value) in lossless:
        value = json.dumps(value, ensure_ascii=False)
    if verbatim or not isinstance(value, str):
        return value
    text = value.strip()
    choices = schema.get("enum")
    if choices and text not in choices:
        return {spelling_key(choice): choice for choice in choices}.get(spelling_key(text), text)
    return text


def _list(value: Any) -> list[Any]:
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{")):
            value = _parse(value)
        else:
            value = _LIST_SEPARATOR.split(value, MAX_VALUES)
            _check(value)
    return value if isinstance(value, list) else [value]


def _object(value: Any, schema: Schema, verbatim: bool) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _parse(value)
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    return {
        name: _convert(each, schema["properties"].get(name, {}), verbatim)
        for name, each in value.items()
        if not is_absent(each)
    }


def _parse(text: str) -> Any:
    if is_too_intricate(text.encode()):
        raise UnusableError("too_long", f"holds more than {MAX_VALUES:,} values")
    try:
        value = from_json(text)
    except ValueError:
        raise UnusableError(
            "json_invalid", 'starts like JSON but is not valid JSON, such as ["a", "b"]'
        ) from None
    _check(value)
    return value


def without_fillers(given: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """An empty value is absent where it can mean nothing else.

    A call that has every optional argument, some as empty text, was filled in by its client. Its
    other empty values are then absent too. Text, such as "0" or "false", always means what it says.
    """
    properties = schema.get("properties", {})
    optional = properties.keys() - {*schema.get("required", ()), "api_key"}
    was_filled = optional <= given.keys() and any(given[name] == "" for name in optional)

    def is_filler(name: str, value: Any) -> bool:
        if name not in properties:
            return spelling_key(name) in _CLIENTS_OWN
        if name not in optional or name in _NARROWING or value not in (0, [], {}):
            return False
        field = properties[name]
        is_number = field.get("type") in ("integer", "number") and type(value) in (int, float)
        return was_filled or (is_number and field.get("minimum") != 0)

    return {name: value for name, value in given.items() if not is_filler(name, value)}
