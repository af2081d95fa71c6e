"""Addresses, checked without loading the XRPL SDK."""

import struct
from typing import NamedTuple

import base58

ZERO_ADDRESS = "rrrrrrrrrrrrrrrrrrrrrhoLvTp"
"""Well-formed, but to the ledger it means no account at all."""

_ACCOUNT_ID_BYTES = 20
_MAX_LENGTH = 35
_X_LENGTH = 47
_X_FIELDS = struct.Struct("<2s20sBQ")
_X_MAINNET, _X_TEST = b"\x05\x44", b"\x04\x93"


class XAddress(NamedTuple):
    classic: str
    tag: int | None
    is_for_tests: bool


def read_x_address(text: str) -> XAddress | None:
    """The form in which wallets pack an account, a destination tag and a kind of network."""
    if len(text) != _X_LENGTH:
        return None
    try:
        payload = base58.b58decode_check(text, alphabet=base58.XRP_ALPHABET)
        prefix, account_id, has_tag, tag = _X_FIELDS.unpack(payload)
    except (ValueError, struct.error):
        return None
    if prefix not in (_X_MAINNET, _X_TEST) or has_tag > 1 or tag >= (2**32 if has_tag else 1):
        return None
    classic = base58.b58encode_check(b"\0" + account_id, alphabet=base58.XRP_ALPHABET).decode()
    return XAddress(classic, tag if has_tag else None, prefix == _X_TEST)


def is_address(text: str) -> bool:
    if len(text) > _MAX_LENGTH:
        return False
    try:
        payload = base58.b58decode_check(text, alphabet=base58.XRP_ALPHABET)
    except ValueError:
        return False
    return len(payload) == 1 + _ACCOUNT_ID_BYTES and payload[0] == 0
