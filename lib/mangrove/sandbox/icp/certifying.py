"""The stand-in's root key, and the certificates that it signs."""

import hashlib
from typing import Any

from py_arkworks_bls12381 import G1Point, G2Point, Scalar

from mangrove.core.settings.betting import BLS_KEY_DER_PREFIX

State = dict[bytes, "State | bytes"]

_CIPHERSUITE = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
_EMPTY, _FORK, _LABELED, _LEAF = range(4)


class RootKey:
    def __init__(self, seed: bytes) -> None:
        self._secret = Scalar.from_be_bytes_mod_order(seed)
        public = (G2Point() * self._secret).to_compressed_bytes()
        self.der = bytes.fromhex(BLS_KEY_DER_PREFIX) + public

    def certify(self, state: State) -> dict[str, Any]:
        tree, digest = _tree(state)
        point = G1Point.hash_to_curve(_domain("ic-state-root") + digest, _CIPHERSUITE)
        return {"tree": tree, "signature": (point * self._secret).to_compressed_bytes()}


def _tree(state: State | bytes) -> tuple[list[Any], bytes]:
    """A hash tree and its digest."""
    if isinstance(state, bytes):
        return [_LEAF, state], _hash("leaf", state)
    if not state:
        return [_EMPTY], _hash("empty")
    first, *rest = sorted(state)
    below, digest = _tree(state[first])
    left, left_digest = [_LABELED, first, below], _hash("labeled", first, digest)
    if not rest:
        return left, left_digest
    right, right_digest = _tree({label: state[label] for label in rest})
    return [_FORK, left, right], _hash("fork", left_digest, right_digest)


def _hash(kind: str, *parts: bytes) -> bytes:
    return hashlib.sha256(_domain(f"ic-hashtree-{kind}") + b"".join(parts)).digest()


def _domain(name: str) -> bytes:
    return bytes([len(name)]) + name.encode()
