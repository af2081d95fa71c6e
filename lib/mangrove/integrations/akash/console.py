"""The Akash Console API, for the length of one call and with that caller's key."""

from collections.abc import Sequence
from typing import Any

import httpx
from pydantic import SecretStr

from mangrove.core.errors import MangroveError
from mangrove.core.http import HttpReply
from mangrove.core.settings import Settings
from mangrove.integrations.akash import wire
from mangrove.integrations.akash.rules import MICRO
from mangrove.integrations.akash.wire import Data
from mangrove.integrations.remote import Remote, key_header

_PAGE_SIZE = 100
_MAX_PAGES = 50
_MAX_QUOTED_CHARACTERS = 500
_CREATES_NOTHING = (400, 401, 402, 403, 404, 413, 422, 429)


class CreateRefusedError(MangroveError):
    """Certainly no deployment was made. After any other failure, one may have been."""


class Console:
    def __init__(
        self, http: httpx.AsyncClient, settings: Settings, network: str | None, key: SecretStr
    ) -> None:
        urls = {
            "testnet": settings.akash_testnet_url,
            "mainnet": settings.akash_mainnet_url if settings.allow_mainnet else "",
        }
        self.network = network or "testnet"
        if not urls.get(self.network):
            enabled = ", ".join(name for name, url in urls.items() if url)
            raise MangroveError(
                "NETWORK_INVALID",
                f"The operator has not enabled {self.network} for Akash.",
                f"Set network to one of: {enabled}." if enabled else "Ask the operator.",
            )
        self._headers = {"x-api-key": key_header(key, "akash_api_key")}
        self._remote = Remote(
            http,
            "The Akash Console",
            urls[self.network],
            "AKASH_API_ERROR",
            key_advice=f"Check that akash_api_key is a Console API key for {self.network}.",
            timeout_seconds=settings.akash_timeout_seconds,
        )

    async def akt_price_uact(self) -> int:
        market = await self._remote.call(wire.Market, "GET", "/v1/market-data/akt")
        return int(market.price * MICRO)

    async def create(self, sdl: str) -> wire.Created:
        """With the shortest runtime limit, since a limit can only be raised."""
        body = {"data": {"sdl": sdl, "runtimeLimitHours": 1}}
        reply = await self._send("POST", "/v1/deployments", json=body, handled=_CREATES_NOTHING)
        if reply.status in _CREATES_NOTHING:
            error = self._why_refused(reply)
            raise CreateRefusedError(error.code, error.message, error.suggestion, **error.details)
        return self._remote.parse(Data[wire.Created], reply).data

    async def open_deployments(self) -> list[wire.Deployment]:
        found: list[wire.Deployment] = []
        for page in range(_MAX_PAGES):
            query = {"skip": page * _PAGE_SIZE, "limit": _PAGE_SIZE}
            reply = await self._send("GET", "/v1/deployments", params=query)
            listed = self._remote.parse(Data[wire.Deployments], reply).data
            found += listed.deployments
            if not listed.pagination.has_more:
                return found
        raise self._remote.failure(f"it lists over {_MAX_PAGES * _PAGE_SIZE} open deployments")

    async def read(self, dseq: str) -> wire.Deployment:
        reply = await self._send("GET", f"/v1/deployments/{dseq}", handled=(404,))
        if reply.status == 404:
            raise MangroveError(
                "DEPLOYMENT_NOT_FOUND",
                f"This key's account has no such deployment on {self.network}.",
                "Use the akash_api_key and network that made it.",
            )
        return self._remote.parse(Data[wire.Deployment], reply).data

    async def bids(self, dseq: str) -> list[wire.Bid]:
        reply = await self._send("GET", "/v1/bids", params={"dseq": dseq})
        return [each.bid for each in self._remote.parse(Data[list[wire.BidEntry]], reply).data]

    async def limit_hours(self, dseq: str) -> int | None:
        """How long after its lease the Console closes it. With None, it is funded for ever."""
        reply = await self._send("GET", f"/v2/deployment-settings/{dseq}", handled=(404,))
        if reply.status == 404:
            return None
        return self._remote.parse(Data[wire.RuntimeLimit], reply).data.hours

    async def raise_limit(self, dseq: str, hours: int) -> None:
        body = {"data": {"runtimeLimitHours": hours}}
        reply = await self._send("PATCH", f"/v2/deployment-settings/{dseq}", json=body)
        if self._remote.parse(Data[wire.RuntimeLimit], reply).data.hours != hours:
            raise self._remote.failure("it did not set the runtime limit")

    async def lease(self, bids: Sequence[wire.Bid]) -> None:
        """The Console makes any that are missing, and hands their providers the manifest."""
        body = {"leases": [bid.id.model_dump() for bid in bids]}
        self._remote.parse(Data[wire.Deployment], await self._send("POST", "/v1/leases", json=body))

    async def close(self, dseq: str) -> None:
        reply = await self._send("DELETE", f"/v1/deployments/{dseq}")
        if not self._remote.parse(Data[wire.Closed], reply).data.success:
            raise self._remote.failure("it did not close the deployment")

    async def _send(self, method: str, path: str, **request: Any) -> HttpReply:
        return await self._remote.send(method, path, headers=self._headers, **request)

    def _why_refused(self, reply: HttpReply) -> MangroveError:
        try:
            said = self._remote.parse(wire.Refusal, reply).message
        except MangroveError:
            said = ""
        if said.startswith("Invalid SDL"):
            quoted = said.replace(self._headers["x-api-key"], "")[:_MAX_QUOTED_CHARACTERS]
            advice = "Correct what akash_message names, and call again."
            return MangroveError(
                "INVALID_SDL", "The Akash Console refused the SDL.", advice, akash_message=quoted
            )
        if reply.status == 402 or said.lower().startswith(("insufficient", "deposit too low")):
            return MangroveError(
                "INSUFFICIENT_AKT",
                "The key's Console account has too few credits to fund a deployment.",
                "Add credits in the Akash Console.",
            )
        return self._remote.refusal(reply)
