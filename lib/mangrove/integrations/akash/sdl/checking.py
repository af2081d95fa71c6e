"""An SDL, or INVALID_SDL with the place and cause of each problem."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from pydantic import ValidationError

from mangrove.core.errors import MangroveError
from mangrove.integrations.akash.sdl.models import Outline, Path, Problem, Section
from mangrove.integrations.akash.sdl.reading import UnreadableError, read_yaml

S = TypeVar("S", bound=Section)

_MAX_PROBLEMS = 10
_HARMLESS_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{0,23}\d{0,3}")
_CAUSES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "literal_error": "must be {expected}",
    "value_error": "{error}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "string_too_short": "must have a length of at least {min_length}",
    "too_short": "must not be empty",
    "string_type": "must be text, in quotes",
    "list_type": "must be a list",
    **dict.fromkeys(("dict_type", "model_type"), "must be a mapping"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("decimal_type", "decimal_parsing"), "must be a number"),
}


def check_sdl(text: str) -> Outline:
    """Takes up to some tenths of a second, so run it in a thread."""
    return read_as(text, Outline, Outline.problems)


def read_as(text: str, shape: type[S], problems: Callable[[S], Iterator[Problem]]) -> S:
    try:
        sdl = shape.model_validate(read_yaml(text))
    except UnreadableError as error:
        found = [(error.place, error.cause)]
    except ValidationError as error:
        found = [
            (
                _place(each["loc"]),
                _CAUSES.get(each["type"], "is not valid").format_map(each.get("ctx", {})),
            )
            for each in error.errors()[:_MAX_PROBLEMS]
        ]
    else:
        found = [(_place(at), cause) for at, cause in islice(problems(sdl), _MAX_PROBLEMS)]
        if not found:
            return sdl
    raise MangroveError(
        "INVALID_SDL",
        "; ".join(f"{place} {cause}" for place, cause in found) + ".",
        "Correct the SDL and call again. Nothing was sent to Akash.",
        problems=[{"place": place, "cause": cause} for place, cause in found],
    )


def _place(path: Path) -> str:
    steps = (
        f"[{step}]"
        if isinstance(step, int)
        else f".{step if _HARMLESS_NAME.fullmatch(step) else '(name withheld)'}"
        for step in path
        if step != "[key]"
    )
    return "".join(steps).removeprefix(".") or "the SDL"
