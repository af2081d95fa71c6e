"""What clients add to a call by themselves: empty values for optional arguments, and own fields."""

from typing import Any

from mangrove.server.schemas import Schema
from mangrove.toolkit.fields import spelling_key

_CLIENTS_OWN = {"toolcallid", "sessionid", "chatinput", "action"}
# Leaving one of these out would allow more than its empty value does.
_NARROWING = {"toolsets", "limits", "auto_accept"}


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
