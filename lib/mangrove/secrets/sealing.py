"""Sealing with AES-256-GCM, under keys that can be rotated.

A keyring is base64 keys separated by commas, newest first. Sealed text is
`v1.<key id>.<base64 of nonce, ciphertext and tag>`; a key's id is the start of its SHA-256.
"""

import base64
import hashlib
import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from mangrove.core.errors import UnavailableError
from mangrove.secrets.port import SEALING_KEYS, Secrets

_FORMAT = "v1"
_KEY_BYTES = 32
_NONCE_BYTES = 12


class BrokenSealError(Exception):
    """The text was altered, or was sealed for another context."""


def new_keyring() -> str:
    return base64.b64encode(os.urandom(_KEY_BYTES)).decode()


def rotate_keyring(keyring: str) -> str:
    """A keyring that seals with a new key and still opens whatever `keyring` opens."""
    return merge_keyrings(new_keyring(), keyring)


def merge_keyrings(*keyrings: str) -> str:
    keys = {key_id: key for each in keyrings for key_id, key in _keys_by_id(each).items()}
    return ",".join(base64.b64encode(key).decode() for key in keys.values())


def key_ids(keyring: str) -> list[str]:
    return list(_keys_by_id(keyring))


class Sealer:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    async def seal(self, text: str, context: str) -> str:
        """`context` names the place where the result is kept: it opens nowhere else."""
        key_id, key = next(iter((await self._keys()).items()))
        nonce = os.urandom(_NONCE_BYTES)
        ciphertext = AESGCM(key).encrypt(nonce, text.encode(), _associated_data(context))
        return f"{_FORMAT}.{key_id}.{base64.b64encode(nonce + ciphertext).decode()}"

    async def open(self, sealed: str, context: str) -> str:
        parts = sealed.split(".")
        if len(parts) != 3 or parts[0] != _FORMAT:
            raise BrokenSealError("the sealed text is in no known format")
        _, key_id, encoded = parts
        # Another instance may have seen a rotation first.
        key = (await self._keys()).get(key_id) or (await self._keys(fresh=True)).get(key_id)
        if key is None:
            raise _bad_keyring("lacks the key that sealed this data")
        try:
            body = base64.b64decode(encoded, validate=True)
            nonce, ciphertext = body[:_NONCE_BYTES], body[_NONCE_BYTES:]
            return AESGCM(key).decrypt(nonce, ciphertext, _associated_data(context)).decode()
        except (InvalidTag, ValueError):
            raise BrokenSealError("the sealed text was altered or belongs elsewhere") from None

    async def open_given(self, sealed: str, context: str) -> str | None:
        """`open`, for what a stranger hands in: None if it is not ours, and no secret is reread."""
        if sealed.partition(".")[2].partition(".")[0] not in await self._keys():
            return None
        try:
            return await self.open(sealed, context)
        except BrokenSealError:
            return None

    async def keys_for(self, purpose: str) -> dict[str, bytes]:
        """Keys for another use that rotate with the keyring, by id, newest first."""
        keys = await self._keys()
        return {name: hmac.digest(key, purpose.encode(), "sha256") for name, key in keys.items()}

    async def _keys(self, *, fresh: bool = False) -> dict[str, bytes]:
        return _keys_by_id(await self._secrets.get(SEALING_KEYS, fresh=fresh))


def _associated_data(context: str) -> bytes:
    return f"{_FORMAT}.{context}".encode()


def _keys_by_id(keyring: str) -> dict[str, bytes]:
    try:
        keys = [base64.b64decode(key, validate=True) for key in keyring.replace(",", " ").split()]
    except ValueError:
        keys = []
    if not keys or any(len(key) != _KEY_BYTES for key in keys):
        raise _bad_keyring(f"must be base64 keys of {_KEY_BYTES} bytes, separated by commas")
    return {hashlib.sha256(key).hexdigest()[:12]: key for key in keys}


def _bad_keyring(cause: str) -> UnavailableError:
    return UnavailableError("SECRETS_UNAVAILABLE", f"Mangrove's secret {SEALING_KEYS} {cause}.", 60)
