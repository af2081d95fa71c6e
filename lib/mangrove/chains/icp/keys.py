"""Principals, and the keys behind self-authenticating ones."""

import contextlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from icp_principal import Principal

from mangrove.chains.icp import icrc_guard
from mangrove.chains.signing import ChainTransaction, Intent, RemoteKey, Signed
from mangrove.core.ids import digest
from mangrove.core.money import Chain

CHAIN: Chain = "icp"

_PublicKey = ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey
_CURVES = (ec.SECP256K1(), ec.SECP256R1())
_ECDSA = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)
_SCALAR_BYTES = 32
_MAX_PRINCIPAL_BYTES = 29
_SELF_AUTHENTICATING = b"\x02"


def normal_principal(text: str) -> str | None:
    """The one spelling of a principal given in any case, with or without its dashes."""
    letters = text.lower().replace("-", "")
    grouped = "-".join(letters[start : start + 5] for start in range(0, len(letters), 5))
    try:
        size = len(Principal.from_str(grouped).bytes)
    except (ValueError, TypeError):
        return None
    return grouped if size <= _MAX_PRINCIPAL_BYTES else None


def has_key(principal: str) -> bool:
    """False for a canister and for the anonymous principal."""
    raw = Principal.from_str(principal).bytes
    return len(raw) == _MAX_PRINCIPAL_BYTES and bool(raw.endswith(_SELF_AUTHENTICATING))


def _der(key: _PublicKey) -> bytes:
    return key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def _principal_of(key: _PublicKey) -> str:
    return str(Principal.self_authenticating(_der(key)).to_str())


@dataclass(frozen=True)
class IcpKey:
    _private: ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | RemoteKey = field(repr=False)
    _public: _PublicKey

    @classmethod
    def of(cls, private: ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey) -> Self:
        return cls(private, private.public_key())

    @classmethod
    def remote(cls, key: RemoteKey) -> Self:
        return cls(key, ed25519.Ed25519PublicKey.from_public_bytes(key.public_bytes))

    @property
    def address(self) -> str:
        return _principal_of(self._public)

    @property
    def public_key_der(self) -> bytes:
        return _der(self._public)

    def sign(self, message: bytes) -> bytes:
        if not isinstance(self._private, ec.EllipticCurvePrivateKey):
            return self._private.sign(message)
        r, s = utils.decode_dss_signature(self._private.sign(message, _ECDSA))
        low_s = min(s, self._private.curve.group_order - s)
        return r.to_bytes(_SCALAR_BYTES) + low_s.to_bytes(_SCALAR_BYTES)

    def sign_all(self, transactions: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        """Fix the transfers that this key will send.

        A request's own signature expires within minutes, so each send is signed as it goes.
        """
        icrc_guard.check(transactions, intent, self.address)
        blobs = [json.dumps(each, sort_keys=True) for each in transactions]
        return [Signed(blob, digest(blob), self.public_key_der.hex()) for blob in blobs]


def _from_pem(text: str) -> IcpKey:
    """As `dfx identity export` gives it."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = load_pem_private_key(text.encode(), None)
        if isinstance(key, ed25519.Ed25519PrivateKey):
            return IcpKey.of(key)
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in [
            c.name for c in _CURVES
        ]:
            return IcpKey.of(key)
    raise ValueError("not a private key in PEM")


def keys_from_hex(text: str) -> list[IcpKey]:
    """A private key does not say which curve it is for: one reading for each, Ed25519 first.

    Raises a ValueError that does not hold the key.
    """
    if text.startswith("-----BEGIN"):
        return [_from_pem(text)]
    try:
        secret = bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        secret = b""
    if len(secret) != _SCALAR_BYTES:
        raise ValueError("not a private key in hex")
    scalar = int.from_bytes(secret)
    curves = [curve for curve in _CURVES if 0 < scalar < curve.group_order]
    return [
        IcpKey.of(ed25519.Ed25519PrivateKey.from_private_bytes(secret)),
        *(IcpKey.of(ec.derive_private_key(scalar, curve)) for curve in curves),
    ]


def signer_of(message: bytes, signature: str, public_key: str) -> str | None:
    """The principal whose key made this signature. Both come in hex."""
    try:
        raw_key, raw_signature = bytes.fromhex(public_key), bytes.fromhex(signature)
    except ValueError:
        return None
    for key in _public_keys(raw_key):
        with contextlib.suppress(InvalidSignature):
            if isinstance(key, ed25519.Ed25519PublicKey):
                key.verify(raw_signature, message)
            else:
                key.verify(_der_signature(raw_signature), message, _ECDSA)
            return _principal_of(key)
    return None


def _public_keys(raw: bytes) -> list[_PublicKey]:
    """What the bytes may be: DER, a bare Ed25519 key, or a point on either curve."""
    if len(raw) == _SCALAR_BYTES:
        return [ed25519.Ed25519PublicKey.from_public_bytes(raw)]
    keys: list[_PublicKey] = []
    point = b"\x04" + raw if len(raw) == 2 * _SCALAR_BYTES else raw
    for curve in _CURVES:
        with contextlib.suppress(ValueError):
            keys.append(ec.EllipticCurvePublicKey.from_encoded_point(curve, point))
    with contextlib.suppress(ValueError, UnsupportedAlgorithm):
        key = serialization.load_der_public_key(raw)
        if isinstance(key, ed25519.Ed25519PublicKey) or (
            isinstance(key, ec.EllipticCurvePublicKey)
            and key.curve.name in {curve.name for curve in _CURVES}
        ):
            keys.append(key)
    return keys


def _der_signature(raw: bytes) -> bytes:
    """Identities give r and s side by side; OpenSSL gives DER."""
    if len(raw) != 2 * _SCALAR_BYTES:
        return raw
    r, s = int.from_bytes(raw[:_SCALAR_BYTES]), int.from_bytes(raw[_SCALAR_BYTES:])
    return utils.encode_dss_signature(r, s)
