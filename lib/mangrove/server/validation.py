"""From a call's raw arguments to the tool's own model, or to an error that says what to fix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import SecretStr, ValidationError
from pydantic.fields import FieldInfo

from mangrove.core.errors import MangroveError, invalid
from mangrove.server import wording
from mangrove.server.schemas import MAX_IDEMPOTENCY_KEY_LENGTH, input_schema
from mangrove.server.tolerance import UnusableError, is_absent, tidy, without_fillers
from mangrove.toolkit.arguments import Arguments, FailsAs, Verbatim
from mangrove.toolkit.declaration import Tool

_MAX_PROBLEMS_NAMED = 5


@dataclass(frozen=True)
class _Problem:
    argument: str
    kind: str
    text: str


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for each in get_args(annotation):
        yield from _parts(each)


def marks(field: FieldInfo) -> list[Any]:
    """A field's metadata and types, those inside `X | None` or `list[X]` included."""
    return [*field.metadata, *_parts(field.annotation)]


class Validator:
    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self._schema = input_schema(tool)
        self._properties = self._schema["properties"]
        fields = tool.arguments.model_fields
        marked = [
            (field.alias or name, mark) for name, field in fields.items() for mark in marks(field)
        ]
        self._verbatim = {name for name, mark in marked if isinstance(mark, Verbatim)}
        self._own_codes = [(name, mark) for name, mark in marked if isinstance(mark, FailsAs)]
        self.credentials = {name for name, field in fields.items() if SecretStr in marks(field)}

    def validate(self, raw: dict[str, Any]) -> tuple[Arguments, str | None]:
        """The arguments and the idempotency key."""
        values, problems = self._tidy(without_fillers(raw, self._schema))
        key = values.pop("idempotency_key", None)
        if key is not None and not (
            isinstance(key, str) and len(key) <= MAX_IDEMPOTENCY_KEY_LENGTH
        ):
            text = (
                f"idempotency_key must be text of at most {MAX_IDEMPOTENCY_KEY_LENGTH} characters"
            )
            problems.append(_Problem("idempotency_key", "string_type", text))
        if problems:
            raise self._refusal(problems)
        try:
            return self._tool.arguments.model_validate(values), key
        except ValidationError as error:
            problems = [
                _Problem(
                    str(each["loc"][0]) if each["loc"] else "", each["type"], wording.describe(each)
                )
                for each in error.errors(include_url=False)
            ]
        raise self._refusal(problems)

    def _tidy(self, raw: dict[str, Any]) -> tuple[dict[str, Any], list[_Problem]]:
        values, problems = {}, []
        for name, value in raw.items():
            if name == "api_key" or is_absent(value):
                continue
            if name not in self._properties:
                raise self._unknown(name)
            try:
                values[name] = tidy(value, self._properties[name], verbatim=name in self._verbatim)
            except UnusableError as error:
                problems.append(_Problem(name, error.kind, f"{name} {error.cause}"))
        return values, problems

    def _unknown(self, name: str) -> MangroveError:
        message = f"{self._tool.name} has no argument {wording.quoted(name)}."
        if name == "idempotency_key":
            return invalid(message, "Leave it out: this tool's replies are never replayed.")
        suggestion = f"It takes: {', '.join(self._properties) or 'no arguments'}."
        if close := wording.nearest(name, self._properties):
            return invalid(f"{message} Did you mean {close}?", suggestion)
        return invalid(message, suggestion)

    def _own_code(self, problem: _Problem) -> str | None:
        for name, mark in self._own_codes:
            covered = problem.kind in mark.when if mark.when else problem.kind != "missing"
            if name == problem.argument and covered:
                return mark.code
        return None

    def _refusal(self, problems: list[_Problem]) -> MangroveError:
        problems.sort(key=lambda each: self._own_code(each) is None)
        first = problems[0]
        message = "; ".join(each.text.rstrip(".") for each in problems[:_MAX_PROBLEMS_NAMED])
        if len(problems) > _MAX_PROBLEMS_NAMED:
            message += f"; and {len(problems) - _MAX_PROBLEMS_NAMED} more"
        suggestion = f"Correct that and call {self._tool.name} again."
        if description := self._properties.get(first.argument, {}).get("description"):
            suggestion += f" {first.argument}: {description}"
        return MangroveError(self._own_code(first) or "VALIDATION_ERROR", f"{message}.", suggestion)
