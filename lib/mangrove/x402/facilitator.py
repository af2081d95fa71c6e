"""Somebody else's facilitator. It may refuse a payment, but only the chain can confirm one."""

import base64
import json
import logging
import re
from secrets import token_hex
from typing import Any

import httpx

from mangrove.chains.signing import off_loop
from mangrove.core.clock import SECOND, SystemClock
from mangrove.core.errors import UnavailableError
from mangrove.core.http import HttpError, fetch
from mangrove.secrets.port import Secrets

_GOOD_FOR_SECONDS = 120
_ED25519_SEED_BYTES = 32
log = logging.getLogger(__name__)

_MAX_REPLY_BYTES = 256 * 1024
_REASON = re.compile(r"[a-z0-9_]{1,120}")


class CoinbaseKey:
    """Coinbase's facilitator wants a JWT that is good for one route, for two minutes."""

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


def facilitator_request(wanted: dict[str, Any], payload: dict[str, Any]) -> dict[str, Any]:
    """The body of /verify and of /settle."""
    payment = {"x402Version": 2, "accepted": wanted, "payload": payload}
    return {"x402Version": 2, "paymentPayload": payment, "paymentRequirements": wanted}


def reason_code(reason: object) -> str:
    """A facilitator's words are passed on only if they are a code."""
    if isinstance(reason, str) and _REASON.fullmatch(reason):
        return reason
    return "unexpected_verify_error"


class RemoteFacilitator:
    def __init__(
        self,
        http: httpx.AsyncClient,
        chain_name: str,
        url: str,
        timeout_seconds: float,
        key: CoinbaseKey | None = None,
    ) -> None:
        self._key = key
        self._http = http
        self._chain_name = chain_name
        self._url = httpx.URL(url.strip())
        self._timeout_seconds = timeout_seconds

    async def why_invalid(self, request: dict[str, Any]) -> str | None:
        is_valid, body = await self._verdict("verify", request, "isValid")
        return None if is_valid else reason_code(body.get("invalidReason"))

    async def settle(self, request: dict[str, Any]) -> object:
        """The transaction that it says it sent, which is only a place to look."""
        is_sent, body = await self._verdict("settle", request, "success")
        if not is_sent:
            reason = reason_code(body.get("errorReason"))
            log.warning("the facilitator did not settle", extra={"reason": reason})
        return body.get("transaction")

    async def _verdict(
        self, route: str, request: dict[str, Any], flag: str
    ) -> tuple[bool, dict[str, Any]]:
        status, body = await self._ask("POST", route, request)
        said = body.get(flag) if isinstance(body, dict) else None
        if status == httpx.codes.OK and said is True:
            return True, body
        # Some facilitators give a refusal with HTTP 400.
        if said is False and not httpx.codes.is_server_error(status):
            return False, body
        raise self._unusable(f"its /{route} reply (HTTP {status}) holds no verdict")

    async def _ask(self, method: str, route: str, request: object = None) -> tuple[int, Any]:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{route}")
        try:
            reply = await fetch(
                self._http,
                method,
                str(url),
                json=request,
                headers=await self._key.headers(method, url) if self._key else {},
                timeout_seconds=self._timeout_seconds,
                max_bytes=_MAX_REPLY_BYTES,
            )
            return reply.status, reply.json()
        except HttpError as error:
            raise self._unusable(str(error)) from None

    def _unusable(self, cause: str) -> UnavailableError:
        message = f"The x402 facilitator for {self._chain_name} gave no usable answer: {cause}."
        return UnavailableError("NETWORK_ERROR", message)
