"""Contract calls. Encoding and decoding import the SDK, so run them through `off_loop`."""

from collections.abc import Sequence
from typing import Any

AbiFunction = dict[str, Any]


def view(name: str, inputs: Sequence[str | Sequence[str]], outputs: Sequence[str]) -> AbiFunction:
    """The ABI of a function that is only read. A list among its inputs is a struct."""
    return {
        "type": "function",
        "name": name,
        "inputs": [_parameter(each) for each in inputs],
        "outputs": [_parameter(each) for each in outputs],
    }


def _parameter(kind: str | Sequence[str]) -> dict[str, Any]:
    if isinstance(kind, str):
        return {"name": "", "type": kind}
    return {"name": "", "type": "tuple", "components": [_parameter(each) for each in kind]}


def encode_call(function: str, *arguments: Any) -> str:
    """`function` is a signature, such as `balanceOf(address)`."""
    selector, types = _parts(function)
    return f"0x{selector.hex()}{encode_arguments(types, arguments)}"


def encode_arguments(types: Sequence[str], arguments: Sequence[Any]) -> str:
    from eth_abi.abi import encode

    return encode(types, arguments).hex()


def decode_call(function: str, data: str) -> tuple[Any, ...] | None:
    """The arguments, if `data` is a call of `function`."""
    from eth_abi.abi import decode
    from eth_abi.exceptions import DecodingError

    selector, types = _parts(function)
    try:
        raw = bytes.fromhex(data.removeprefix("0x"))
        return decode(types, raw[4:]) if raw[:4] == selector else None
    except (DecodingError, ValueError):
        return None


def _parts(function: str) -> tuple[bytes, list[str]]:
    from eth_abi.grammar import parse
    from eth_utils.crypto import keccak

    listed = function[function.index("(") :]
    types = [] if listed == "()" else [each.to_type_str() for each in parse(listed).components]
    return keccak(text=function)[:4], types
