"""Plain words for what is wrong with a call. None repeats a value, since any may be a secret."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from pydantic_core import ErrorDetails

from mangrove.toolkit.fields import spelling_key

# Too short or too regular to be a seed or a key.
_HARMLESS_NAME = re.compile(r"[A-Za-z_-]{1,24}|[a-z]{1,15}(_[a-z]{1,15}){1,4}")
_LONGEST_NAME = 64
_LIKE_A_WORD, _LIKE_A_NAME, _CLEAR_LEAD, _MOST_NAMES = 0.75, 0.87, 0.15, 3
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_SHORTEST_SECRET = 8

_CAUSES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "string_type": "must be text, in quotes",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "string_pattern_mismatch": "must match the pattern {pattern}",
    "too_short": "must have a length of at least {min_length}",
    "too_long": "must have a length of at most {max_length}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "finite_number": "must be a finite number",
    "literal_error": "must be one of {expected}",
    "enum": "must be one of {expected}",
    "value_error": "{error}",
    **dict.fromkeys(
        ("int_type", "int_parsing", "int_parsing_size", "int_from_float"),
        "must be a whole number, with no separator or unit",
    ),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number, with no comma or unit"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("list_type", "tuple_type", "set_type"), "must be a list"),
    **dict.fromkeys(("dict_type", "model_type"), "must be an object"),
}


def quoted(name: str) -> str:
    """A name that the caller made up, if it is safe to repeat."""
    return name if _HARMLESS_NAME.fullmatch(name) else "(name withheld)"


def nearest(name: str, known: Collection[str]) -> str | None:
    """What `name` is a misspelling or a part of: `a`, or `a or b` if they are about as near.

    Never a name with another word in its place, such as seller_address for buyer_address.
    """
    key = spelling_key(name[:_LONGEST_NAME])
    by_key = {spelling_key(each): each for each in known}
    if key in by_key:
        return by_key[key]
    likeness = {
        each: _likeness(key, each)
        for each, spelt in by_key.items()
        if _likeness(key, each) >= _LIKE_A_NAME or _has_the_words(spelt, name[:_LONGEST_NAME])
    }
    if not likeness:
        return None
    best = max(likeness.values())
    ranked = sorted(likeness, key=likeness.__getitem__, reverse=True)[:_MOST_NAMES]
    return " or ".join(by_key[each] for each in ranked if best - likeness[each] < _CLEAR_LEAD)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


def _has_the_words(known: str, typed: str) -> bool:
    words, wanted = _WORD.findall(known), _WORD.findall(typed)
    return bool(wanted) and all(
        any(_likeness(each, word) >= _LIKE_A_WORD for word in words) for each in wanted
    )


def describe(error: ErrorDetails) -> str:
    """`tags[2] must have at most 50 characters`."""
    cause = _CAUSES.get(error["type"], "is not valid").format_map(error.get("ctx", {}))
    value = error["input"]
    # A library's ValueError, raised inside a validator, may quote what it was given.
    quotable = error["type"] == "value_error" and isinstance(value, str)
    if quotable and len(value) >= _SHORTEST_SECRET and value[:_LONGEST_NAME] in cause:
        cause = "is not valid"
    if not error["loc"]:
        return cause
    name, *inner = error["loc"]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{quoted(part)}" for part in inner)
    return f"{name}{path} {cause}"
