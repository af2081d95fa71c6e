"""The parts that a reference page and a tool's specification share."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from mangrove.server.reference.examples import example_of
from mangrove.server.schemas import Schema
from mangrove.toolkit.declaration import Effect, Keys, Tier, Tool

_WIDTH = 96
_TIERS = {
    Tier.FREE: "Needs no API key.",
    Tier.PUBLIC: "Works with or without an API key.",
    Tier.AUTH: "Needs an API key.",
    Tier.X402: "Needs an API key and an x402 payment.",
}
_EFFECTS = {
    Effect.READS: "Changes nothing.",
    Effect.CHANGES: "Changes records; takes `idempotency_key`.",
    Effect.COMMITS: "Moves money or cannot be undone; takes `idempotency_key`.",
    Effect.ISSUES_CREDENTIAL: "Returns a new credential on each call.",
}
_KEYS = {
    Keys.IN_SCOPE: "",
    Keys.ANY_TOOLSET: " A key for any toolset may call it.",
    Keys.FULL_ONLY: " A limited key may not call it.",
    Keys.WALLET_KEEPERS: " A limited key may not call it, except the grant that made the agent.",
}
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "item count at least {}",
    "maxItems": "item count at most {}",
}


def _type(schema: Schema) -> str:
    names = schema.get("type", "any")
    kinds = []
    for name in [names] if isinstance(names, str) else names:
        if name == "array":
            kinds.append(f"list of {_type(schema.get('items', {}))}")
        elif "enum" in schema and name != "null":
            kinds.append(", ".join(f"`{choice}`" for choice in schema["enum"]))
        else:
            kinds.append(name)
    limits = [text.format(schema[key]) for key, text in _LIMITS.items() if key in schema]
    return " or ".join(kinds) + (f" ({', '.join(limits)})" if limits else "")


def _fields(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Schema, bool]]:
    for name, field in schema.get("properties", {}).items():
        yield prefix + name, field, name in schema.get("required", ())
        if name != "next_actions":
            yield from _fields(field, f"{prefix}{name}.")
            yield from _fields(field.get("items", {}), f"{prefix}{name}[].")


def _default(field: Schema, required: bool) -> str:
    if required:
        return "required"
    return f"`{json.dumps(field['default'])}`" if "default" in field else ""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def access(tool: Tool) -> str:
    keys = "" if tool.tier is Tier.FREE else _KEYS[tool.keys]
    return f"{_TIERS[tool.tier]}{keys} {_EFFECTS[tool.effect]}"


def arguments_table(schema: Schema) -> str:
    rows = [
        [f"`{name}`", _type(field), _default(field, required), field.get("description", "")]
        for name, field, required in _fields(schema)
    ]
    return table(["Argument", "Type", "Default", "Meaning"], rows) if rows else "No arguments."


def reply_table(schema: Schema) -> str:
    rows = [
        [f"`{name}`", _type(field), field.get("description", "")]
        for name, field, _ in _fields(schema)
    ]
    return table(["Reply field", "Type", "Meaning"], rows)


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _folded(value: Any, indent: str, taken: int) -> str:
    """JSON in which whatever fits on a line stays on one."""
    line = json.dumps(value)
    if taken + len(line) <= _WIDTH or not value or not isinstance(value, dict | list):
        return line
    inner = indent + "  "
    labelled = (
        [(f"{inner}{json.dumps(name)}: ", each) for name, each in value.items()]
        if isinstance(value, dict)
        else [(inner, each) for each in value]
    )
    body = ",\n".join(label + _folded(each, inner, len(label)) for label, each in labelled)
    return f"{line[0]}\n{body}\n{indent}{line[-1]}"


def json_block(value: Any) -> str:
    return f"```json\n{_folded(value, '', 0)}\n```"


def example_blocks(tool: Tool) -> list[str]:
    example = example_of(tool)
    if example is None:
        return ["It has no example yet."]
    return [
        json_block({"name": tool.name, "arguments": example.arguments}),
        json_block(example.reply),
    ]
