"""Cloud KMS: keys that sign on Ed25519 and secp256k1."""

import sqlite3
from typing import cast

import grpc
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from google.cloud import kms_v1 as api

from mangrove.sandbox.cloud import rpc

_ED25519, _SECP256K1 = "EC_SIGN_ED25519", "EC_SIGN_SECP256K1_SHA256"
_KEY = rf"{rpc.LOCATION}/keyRings/{rpc.ID}{{1,63}}/cryptoKeys/{rpc.ID}{{1,63}}"
_MAX_DATA_BYTES = 64 * 1024
_HASH_BYTES = 32

_PrivateKey = ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey


class KmsService:
    def __init__(self, state: sqlite3.Connection) -> None:
        self._state = state
        self.disabled: set[str] = set()
        """The names of versions that may not sign."""

    def handler(self) -> grpc.GenericRpcHandler:
        return rpc.service(
            "google.cloud.kms.v1.KeyManagementService",
            {
                "CreateCryptoKeyVersion": (api.CreateCryptoKeyVersionRequest, self._create_version),
                "GetCryptoKeyVersion": (api.GetCryptoKeyVersionRequest, self._get_version),
                "GetPublicKey": (api.GetPublicKeyRequest, self._get_public_key),
                "AsymmetricSign": (api.AsymmetricSignRequest, self._sign),
            },
        )

    def ensure_key(self, name: str, algorithm: str) -> None:
        """With no version, as Terraform makes it."""
        rpc.require_name(name, _KEY)
        if algorithm not in (_ED25519, _SECP256K1):
            raise rpc.unmodelled(algorithm)
        with self._state as state:
            state.execute("INSERT OR IGNORE INTO kms_keys VALUES (?, ?)", [name, algorithm])

    def _create_version(self, request: api.CreateCryptoKeyVersionRequest) -> api.CryptoKeyVersion:
        rpc.require_only(request.crypto_key_version)
        key, execute = request.parent, self._state.execute
        if not (row := execute("SELECT algorithm FROM kms_keys WHERE name = ?", [key]).fetchone()):
            raise rpc.not_found(key)
        private = (
            ed25519.Ed25519PrivateKey.generate()
            if row[0] == _ED25519
            else ec.generate_private_key(ec.SECP256K1())
        )
        der = private.private_bytes(
            serialization.Encoding.DER,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        (count,) = execute("SELECT count(*) FROM kms_versions WHERE key = ?", [key]).fetchone()
        name = f"{key}/cryptoKeyVersions/{count + 1}"
        with self._state:
            execute("INSERT INTO kms_versions VALUES (?, ?, ?)", [name, key, der])
        return api.CryptoKeyVersion(name=name, state="PENDING_GENERATION")

    def _get_version(self, request: api.GetCryptoKeyVersionRequest) -> api.CryptoKeyVersion:
        self._private(request.name)
        state = "DISABLED" if request.name in self.disabled else "ENABLED"
        return api.CryptoKeyVersion(name=request.name, state=state)

    def _get_public_key(self, request: api.GetPublicKeyRequest) -> api.PublicKey:
        rpc.require_only(request, "name")
        form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        pem = self._enabled(request.name).public_key().public_bytes(*form)
        return api.PublicKey(name=request.name, pem=pem.decode())

    def _sign(self, request: api.AsymmetricSignRequest) -> api.AsymmetricSignResponse:
        private = self._enabled(request.name)
        if isinstance(private, ed25519.Ed25519PrivateKey):
            if "digest" in request or not 0 < len(request.data) <= _MAX_DATA_BYTES:
                raise rpc.invalid("An Ed25519 key signs data of up to 64 KiB, and no digest.")
            rpc.require_only(request, "name", "data")
            signature = private.sign(request.data)
        else:
            rpc.require_only(request, "name", "digest")
            if len(request.digest.sha256) != _HASH_BYTES:
                raise rpc.invalid("The digest must be 32 bytes, given as SHA-256.")
            over_hash = ec.ECDSA(utils.Prehashed(hashes.SHA256()))
            r, s = utils.decode_dss_signature(private.sign(request.digest.sha256, over_hash))
            signature = utils.encode_dss_signature(r, min(s, private.curve.group_order - s))
        return api.AsymmetricSignResponse(name=request.name, signature=signature)

    def _enabled(self, name: str) -> _PrivateKey:
        if name in self.disabled:
            raise rpc.RefusalError(grpc.StatusCode.FAILED_PRECONDITION, f"{name} is not enabled.")
        return self._private(name)

    def _private(self, name: str) -> _PrivateKey:
        row = self._state.execute("SELECT der FROM kms_versions WHERE name = ?", [name]).fetchone()
        if row is None:
            raise rpc.not_found(name)
        return cast(_PrivateKey, serialization.load_der_private_key(row[0], None))
