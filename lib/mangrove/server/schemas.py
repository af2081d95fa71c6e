"""A tool's listing. Input schemas are flat, since many model APIs refuse anything else."""

from functools import cache
from typing import Any

from mcp import types

from mangrove.toolkit.declaration import Effect, Tier, Tool

Schema = dict[str, Any]

MAX_IDEMPOTENCY_KEY_LENGTH = 200

_KEYWORDS = {
    *("type", "description", "enum", "default", "required", "pattern"),
    *("minimum", "maximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
}
# Pydantic leaves a bound under its own name when a validator stands between it and the type.
# Gemini refuses an exclusive bound, so none is shown.
_BOUNDS = {"ge": "minimum", "le": "maximum"}
# These two are repeated in nearly every listing, so the server's instructions say the rest.
_IDEMPOTENCY_KEY = {"type": "string", "description": "Unique; reuse it to retry."}
_API_KEY = {"type": "string", "description": "Unless in a header."}
# A model copies these rather than composing them, so their longest length tells it nothing.
_COPIED = ("_id", "Id", "_seed", "_key", "_hash", "address", "cursor", "signature", "challenge")
_ERROR = {"required": ["error", "code", "message", "suggestion", "correlation_id"]}
_PAYMENT_CHALLENGE = {"required": ["x402Version", "accepts"]}


def _flatten(schema: Schema, definitions: Schema, *, nullable: bool) -> Schema:
    """Inline references and unions. Null is absence in arguments, but a value in replies."""
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        schema = {**target, **schema}
    flat: Schema = {}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        branches = [_flatten(each, definitions, nullable=nullable) for each in options]
        flat = _merge(branches, nullable=nullable)
    if "const" in schema:
        flat["enum"] = [schema["const"]]
    for keyword, value in schema.items():
        if keyword == "properties":
            flat[keyword] = {
                name: _flatten(each, definitions, nullable=nullable) for name, each in value.items()
            }
        elif keyword == "items":
            flat[keyword] = _flatten(value, definitions, nullable=nullable)
        elif keyword == "description":
            flat[keyword] = " ".join(value.split())
        elif (keyword in _KEYWORDS or keyword in _BOUNDS) and value is not None:
            flat[_BOUNDS.get(keyword, keyword)] = value
    return flat


def _merge(branches: list[Schema], *, nullable: bool) -> Schema:
    values = [each for each in branches if each.get("type") != "null"]
    merged = dict(values[0]) if len(values) == 1 else {}
    if len(values) > 1 and all("properties" in each for each in values):
        merged = _either_object(values)
    names = [each.get("type") for each in (branches if nullable else values)]
    if all(isinstance(name, str) for name in names):
        distinct = list(dict.fromkeys(names))
        merged["type"] = distinct[0] if len(distinct) == 1 else distinct
    return merged


def _either_object(objects: list[Schema]) -> Schema:
    """All their fields, of which only those that every one has are required."""
    properties: Schema = {}
    for name, field in (pair for each in objects for pair in each["properties"].items()):
        known = properties.setdefault(name, dict(field))
        if "enum" in known:
            known["enum"] = list(dict.fromkeys([*known["enum"], *field["enum"]]))
        if known.get("default") != field.get("default"):
            known.pop("default", None)
    required = [name for name in properties if all(name in each["required"] for each in objects)]
    return {"properties": properties, "required": required}


def arguments_schema(tool: Tool) -> Schema:
    """The arguments that the tool itself declares."""
    schema = tool.arguments.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}), nullable=False)
    flat.pop("description", None)
    return flat


@cache
def input_schema(tool: Tool) -> Schema:
    """What a model reads, less what it would assume. Validation still holds every limit."""
    schema = arguments_schema(tool)
    for name, field in schema["properties"].items():
        if name.endswith(_COPIED):
            field.pop("maxLength", None)
        if field.get("default") is False or field.get("default") == []:
            del field["default"]
    if tool.replay:
        schema["properties"]["idempotency_key"] = _IDEMPOTENCY_KEY
    # OpenAI cannot make a schema strict that has no property at all.
    if tool.tier is not Tier.FREE or not schema["properties"]:
        schema["properties"]["api_key"] = _API_KEY
    return schema


def reply_schema(tool: Tool) -> Schema:
    """A successful reply in full."""
    schema = tool.reply.model_json_schema(mode="serialization")
    return _flatten(schema, schema.get("$defs", {}), nullable=True)


def output_schema(tool: Tool) -> Schema:
    """One level deep: clients check every reply against it, and some check errors too."""
    reply = reply_schema(tool)
    success = {
        "properties": {
            name: {"type": field["type"]} if "type" in field else {}
            for name, field in reply.get("properties", {}).items()
        },
        "required": reply.get("required", []),
    }
    return {"type": "object", "anyOf": [success, _ERROR, _PAYMENT_CHALLENGE]}


@cache
def listing(tool: Tool, takes_keys: bool = True) -> types.Tool:
    schema = input_schema(tool)
    if not takes_keys:
        keyless = {name: each for name, each in schema["properties"].items() if name != "api_key"}
        schema = schema | {"properties": keyless or schema["properties"]}
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema,
        output_schema=output_schema(tool),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.COMMITS,
            # A change is idempotent only with a key, which the hint cannot say.
            idempotent_hint=tool.effect is Effect.READS,
            open_world_hint=True,
        ),
    )
