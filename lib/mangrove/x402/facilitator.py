"""Somebody else's facilitator. It may refuse a payment, but only the chain can confirm one."""

import logging
import re
from typing import Any

import httpx

from mangrove.core.errors import UnavailableError
from mangrove.core.http import HttpError, fetch
from mangrove.x402.coinbase import CoinbaseKey

log = logging.getLogger(__name__)

_MAX_REPLY_BYTES = 256 * 1024
_REASON = re.compile(r"[a-z0-9_]{1,120}")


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
