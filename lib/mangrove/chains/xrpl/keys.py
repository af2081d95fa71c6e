"""XRPL keys and signatures. All of it loads the SDK, so async callers use `off_loop`.

The curve arithmetic is OpenSSL's: the SDK's own is pure Python, slow and not constant-time.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from mangrove.chains.signing import ChainTransaction, Intent, RemoteKey, Signed
from mangrove.chains.xrpl import guard

_ED25519_PREFIX = "ED"
_PRIVATE_KEY = re.compile("(ED|00)[0-9A-F]{64}", re.IGNORECASE)
_TRANSACTION_ID_PREFIX = b"TXN\0"
_CURVE = ec.SECP256K1()
# The ledger hashes with half a SHA-512; SHA256 here only gives the digest's length.
_ECDSA = ec.ECDSA(utils.Prehashed(hashes.SHA256()), deterministic_signing=True)


def _half_sha512(data: bytes) -> bytes:
    return hashlib.sha512(data).digest()[:32]


def address_of(public_key: str) -> str:
    from xrpl.core.keypairs import derive_classic_address

    return derive_classic_address(public_key)


def transaction_hash(blob: str) -> str:
    return _half_sha512(_TRANSACTION_ID_PREFIX + bytes.fromhex(blob)).hex().upper()


@dataclass(frozen=True)
class XrplKey:
    public_key: str
    address: str
    """The account whose master key this is. It may also be another account's regular key."""
    seed: str = field(repr=False)
    _private: ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | RemoteKey = field(repr=False)

    @classmethod
    def remote(cls, key: RemoteKey) -> Self:
        if len(key.public_bytes) != 32:
            raise ValueError("not an Ed25519 key")
        public_key = _ED25519_PREFIX + key.public_bytes.hex().upper()
        return cls(public_key, address_of(public_key), "", key)

    @classmethod
    def generate(cls) -> Self:
        from xrpl.core.keypairs import generate_seed

        return cls.from_seed(generate_seed())

    @classmethod
    def from_seed(cls, seed: str) -> Self:
        """Raises a ValueError that does not hold the seed."""
        from xrpl.constants import CryptoAlgorithm, XRPLException
        from xrpl.core.addresscodec import decode_seed
        from xrpl.core.keypairs import derive_keypair

        if _PRIVATE_KEY.fullmatch(seed):
            return cls._from_private_key(seed)
        try:
            entropy, algorithm = decode_seed(seed)
        except (XRPLException, ValueError):
            raise ValueError("not an XRPL seed") from None
        if algorithm == CryptoAlgorithm.ED25519:
            return replace(cls._on_ed25519(entropy), seed=seed)
        return replace(cls._from_private_key(derive_keypair(seed)[1]), seed=seed)

    @classmethod
    def each_from(cls, seed: str) -> list[Self]:
        """The usual reading first. Some wallets give an Ed25519 account a seed without `sEd`."""
        from xrpl.core.addresscodec import decode_seed

        key = cls.from_seed(seed)
        if key.public_key.startswith(_ED25519_PREFIX) or _PRIVATE_KEY.fullmatch(seed):
            return [key]
        return [key, cls._on_ed25519(decode_seed(seed)[0])]

    @classmethod
    def _on_ed25519(cls, entropy: bytes) -> Self:
        return cls._from_private_key(_ED25519_PREFIX + _half_sha512(entropy).hex())

    @classmethod
    def _from_private_key(cls, text: str) -> Self:
        secret = bytes.fromhex(text[2:])
        if text.upper().startswith(_ED25519_PREFIX):
            edwards = ed25519.Ed25519PrivateKey.from_private_bytes(secret)
            public_key = _ED25519_PREFIX + edwards.public_key().public_bytes_raw().hex().upper()
            return cls(public_key, address_of(public_key), text, edwards)
        private = ec.derive_private_key(int.from_bytes(secret), _CURVE)
        point = private.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
        return cls(point.hex().upper(), address_of(point.hex().upper()), text, private)

    def sign_all(self, transactions: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        from xrpl.core.binarycodec import encode, encode_for_signing

        guard.check(transactions, intent)
        signed = []
        for transaction in transactions:
            fields = {**transaction, "SigningPubKey": self.public_key}
            signature = self._sign(bytes.fromhex(encode_for_signing(fields)))
            blob = encode({**fields, "TxnSignature": signature.hex().upper()})
            signed.append(Signed(blob, transaction_hash(blob), self.public_key))
        return signed

    def _sign(self, message: bytes) -> bytes:
        if not isinstance(self._private, ec.EllipticCurvePrivateKey):
            return self._private.sign(message)
        r, s = utils.decode_dss_signature(self._private.sign(_half_sha512(message), _ECDSA))
        return utils.encode_dss_signature(r, min(s, _CURVE.group_order - s))


def is_signed_by(message: bytes, signature: str, public_key: str) -> bool:
    """Whether the ledger would accept this signature. It refuses ECDSA's high-S twin."""
    try:
        key, raw = bytes.fromhex(public_key), bytes.fromhex(signature)
        if len(key) != 33:
            return False
        if public_key.upper().startswith(_ED25519_PREFIX):
            ed25519.Ed25519PublicKey.from_public_bytes(key[1:]).verify(raw, message)
            return True
        point = ec.EllipticCurvePublicKey.from_encoded_point(_CURVE, key)
        point.verify(raw, _half_sha512(message), _ECDSA)
        return utils.decode_dss_signature(raw)[1] <= _CURVE.group_order // 2
    except (InvalidSignature, ValueError):
        return False


def read_signed(blob: str) -> tuple[ChainTransaction, Signed]:
    """Decode a blob and check its signature. Raises a ValueError that says what is wrong."""
    from xrpl.core.binarycodec import decode, encode, encode_for_signing

    try:
        transaction = decode(blob)
        # The ledger hashes the canonical form, whatever order the fields came in.
        canonical, message = encode(transaction), bytes.fromhex(encode_for_signing(transaction))
    except Exception:  # The codec raises many types on bad bytes.
        raise ValueError("is not a transaction blob in hex") from None
    public_key = transaction.get("SigningPubKey", "")
    if not is_signed_by(message, transaction.get("TxnSignature", ""), public_key):
        raise ValueError("has no valid signature")
    return transaction, Signed(canonical, transaction_hash(canonical), public_key)
