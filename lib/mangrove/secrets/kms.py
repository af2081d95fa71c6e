"""Signing keys in Cloud KMS."""

import asyncio
import re
from typing import TYPE_CHECKING, Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from mangrove.core.errors import UnavailableError
from mangrove.core.google import GoogleClient, GoogleError
from mangrove.core.settings import Settings

if TYPE_CHECKING:
    from google.cloud.kms_v1 import KeyManagementServiceAsyncClient

_VERSION_NAME = re.compile(
    r"projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+/cryptoKeyVersions/\d+"
)
_TIMEOUT_SECONDS = 3
_RETRY_SECONDS = 4
_GENERATION_POLLS = 60
# KMS takes any 32-byte hash in SHA-256's place.
_OVER_A_HASH = ec.ECDSA(utils.Prehashed(hashes.SHA256()))

_PublicKey = ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey


def is_version_name(text: str) -> bool:
    return _VERSION_NAME.fullmatch(text) is not None


def _import_client() -> "type[KeyManagementServiceAsyncClient]":
    from google.cloud.kms_v1 import KeyManagementServiceAsyncClient

    return KeyManagementServiceAsyncClient


class Kms:
    def __init__(self, settings: Settings) -> None:
        self._google = GoogleClient(_import_client, settings.cloud_emulator_host)

    async def aclose(self) -> None:
        await self._google.close()

    async def key(self, version_name: str) -> "KmsKey":
        """Raises ValueError if it is on a curve that no chain here uses."""
        reply = await self._call("get_public_key", {"name": version_name})
        public = serialization.load_pem_public_key(reply.pem.encode())
        if isinstance(public, ed25519.Ed25519PublicKey) or (
            isinstance(public, ec.EllipticCurvePublicKey) and public.curve.name == "secp256k1"
        ):
            return KmsKey(self, version_name, public)
        raise ValueError("is on another curve")

    async def new_version(self, key_name: str) -> str:
        """Returns once KMS has generated it."""
        request = {"parent": key_name, "crypto_key_version": {}}
        version = await self._call("create_crypto_key_version", request, retry_seconds=0)
        for _ in range(_GENERATION_POLLS):
            version = await self._call("get_crypto_key_version", {"name": version.name})
            if version.state.name == "ENABLED":
                return str(version.name)
            await asyncio.sleep(1)
        raise _unavailable(f"it left a new key {version.state.name}")

    async def sign(self, request: dict[str, Any]) -> bytes:
        return bytes((await self._call("asymmetric_sign", request)).signature)

    async def _call(
        self, method: str, request: dict[str, Any], retry_seconds: float = _RETRY_SECONDS
    ) -> Any:
        try:
            return await self._google.call(
                lambda api: getattr(api, method)(request, retry=None, timeout=_TIMEOUT_SECONDS),
                retry_seconds,
            )
        except GoogleError as error:
            raise _unavailable(error.status) from error


class KmsKey:
    def __init__(self, kms: Kms, name: str, public: _PublicKey) -> None:
        self._kms = kms
        self._name = name
        self._public = public
        self._loop = asyncio.get_running_loop()

    @property
    def public_bytes(self) -> bytes:
        if isinstance(self._public, ed25519.Ed25519PublicKey):
            return self._public.public_bytes_raw()
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        return self._public.public_bytes(*form)[1:]

    def sign(self, data: bytes) -> bytes:
        """Call it from a thread. Verifying the answer also shows that nothing was damaged."""
        try:
            if isinstance(self._public, ed25519.Ed25519PublicKey):
                signature = self._ask({"data": data})
                self._public.verify(signature, data)
            else:
                signature = self._ask({"digest": {"sha256": data}})
                self._public.verify(signature, data, _OVER_A_HASH)
        except InvalidSignature:
            raise _unavailable("its signature is wrong") from None
        return signature

    def _ask(self, signed: dict[str, Any]) -> bytes:
        asking = self._kms.sign({"name": self._name, **signed})
        return asyncio.run_coroutine_threadsafe(asking, self._loop).result(2 * _RETRY_SECONDS + 1)


def _unavailable(cause: str) -> UnavailableError:
    return UnavailableError(
        "SECRETS_UNAVAILABLE", f"Mangrove cannot use its key in Cloud KMS ({cause})."
    )
