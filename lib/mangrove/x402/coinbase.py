"""Coinbase's facilitator wants a JWT that is good for one route, for two minutes."""

import base64
import json
from secrets import token_hex
from typing import Any

import httpx

from mangrove.chains.signing import off_loop
from mangrove.core.clock import SECOND, SystemClock
from mangrove.core.errors import UnavailableError
from mangrove.secrets.port import Secrets

_GOOD_FOR_SECONDS = 120
_ED25519_SEED_BYTES = 32


class CoinbaseKey:
    def __init__(self, secrets: Secrets, secret_name: str) -> None:
        self._secrets = secrets
        self._secret_name = secret_name

    async def headers(self, method: str, url: httpx.URL) -> dict[str, str]:
        if not self._secret_name:
            return {}
        key_file = await self._secrets.get(self._secret_name)
        route = f"{method} {url.netloc.decode()}{url.path}"
        try:
            token = await off_loop(_token, key_file, route)
        except (ValueError, LookupError, TypeError, AttributeError):
            message = f"The secret {self._secret_name} is not a Coinbase API key's JSON file."
            raise UnavailableError("SERVICE_PAUSED", message, 60) from None
        return {"authorization": f"Bearer {token}"}


def _token(key_file: str, route: str) -> str:
    """A key is Ed25519 in base64 with an `id`, or an older ECDSA one in PEM with a `name`."""
    import jwt
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    fields = json.loads(key_file)
    key_id, text = fields.get("id") or fields["name"], fields["privateKey"].strip()
    key: Any
    if text.startswith("-----"):
        key, algorithm = load_pem_private_key(text.encode(), None), "ES256"
    else:
        seed = base64.b64decode(text)[:_ED25519_SEED_BYTES]
        key, algorithm = Ed25519PrivateKey.from_private_bytes(seed), "EdDSA"
    now = SystemClock().now() // SECOND
    times = {"iat": now, "nbf": now, "exp": now + _GOOD_FOR_SECONDS}
    claims = {"sub": key_id, "iss": "cdp", "uris": [route], **times}
    return jwt.encode(claims, key, algorithm, {"kid": key_id, "nonce": token_hex(16)})
