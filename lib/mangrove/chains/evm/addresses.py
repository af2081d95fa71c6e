"""EVM addresses, checked without loading an SDK."""

import re

from eth_hash.auto import keccak

_ADDRESS = re.compile(r"0[xX][0-9a-fA-F]{40}")


def is_address(text: str) -> bool:
    """Mixed case is an EIP-55 checksum, and must hold."""
    if not _ADDRESS.fullmatch(text):
        return False
    digits = text[2:]
    return digits in (digits.lower(), digits.upper(), checksummed(text)[2:])


def checksummed(address: str) -> str:
    digits = address[2:].lower()
    nibbles = keccak(digits.encode()).hex()
    return "0x" + "".join(
        digit.upper() if nibble >= "8" else digit
        for digit, nibble in zip(digits, nibbles, strict=False)
    )
