"""The part of the Akash Console API that Mangrove uses. Anything else is refused."""

import asyncio
import hashlib
import uuid
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from mangrove.core.clock import HOUR, Clock, iso
from mangrove.integrations.akash.wire import Data, OrderId
from mangrove.sandbox.akash.market import (
    OPENING_DEPOSIT_UACT,
    Deployment,
    Json,
    Market,
    RefusedError,
    groups_of,
    hash_of,
    manifest_of,
)
from mangrove.sandbox.akash.providers import PROVIDERS
from mangrove.sandbox.folder import StateFile

KEY_PREFIX = "sandbox-"
AKT_PRICE_USD = 2.0
_MOST_HOURS_AT_ONCE, _MOST_HOURS = 48, 8_760

Handler = Callable[[Request], Awaitable[Any]]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Create(_Body):
    sdl: str
    deposit: float | None = None
    """Ignored, as the Console ignores it."""
    hours: int | None = Field(None, alias="runtimeLimitHours", ge=1, le=_MOST_HOURS_AT_ONCE)


class _Leases(_Body):
    manifest: str | None = None
    """Ignored: the Console derives it from the SDL that it has kept."""
    leases: list[OrderId] = Field(min_length=1)


class _Limit(_Body):
    hours: int = Field(alias="runtimeLimitHours", ge=1, le=_MOST_HOURS)


class _Page(_Body):
    skip: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=100)


def _owner(request: Request) -> str:
    key = request.headers.get("x-api-key", "")
    if not key.startswith(KEY_PREFIX):
        raise RefusedError(401, f"This stand-in takes any key that starts with {KEY_PREFIX}")
    return "akash1" + hashlib.sha256(key.encode()).hexdigest()[:38]


class ConsoleStandIn:
    def __init__(self, clock: Clock, file: Path) -> None:
        self._file = StateFile(file, Market)
        self.market = self._file.read() or Market()
        self._clock = clock
        self._one_at_a_time = asyncio.Lock()
        routes: list[tuple[str, str, Handler, tuple[str, ...]]] = [
            ("GET", "/v1/providers", self._providers, ()),
            ("GET", "/v1/market-data/akt", self._price, ()),
            ("POST", "/v1/deployments", self._create, ()),
            ("GET", "/v1/deployments", self._list, ("skip", "limit")),
            ("GET", "/v1/deployments/{dseq}", self._read, ()),
            ("DELETE", "/v1/deployments/{dseq}", self._close, ()),
            ("GET", "/v1/bids", self._bids, ("dseq",)),
            ("POST", "/v1/leases", self._lease, ()),
            ("GET", "/v2/deployment-settings/{dseq}", self._settings, ()),
            ("PATCH", "/v2/deployment-settings/{dseq}", self._raise_limit, ()),
        ]
        self.app = Starlette(
            routes=[
                Route(path, self._endpoint(handler, query), methods=[method])
                for method, path, handler, query in routes
            ]
        )

    def _endpoint(self, handler: Handler, query: tuple[str, ...]) -> Handler:
        async def answer(request: Request) -> JSONResponse:
            await request.body()
            async with self._one_at_a_time:
                try:
                    if request.query_params.keys() - set(query):
                        raise RefusedError(400, "This stand-in does not model that parameter")
                    body, status = await handler(request), 201 if handler == self._create else 200
                except RefusedError as error:
                    body, status = _error(error.status, str(error)), error.status
                except ValidationError:
                    body, status = _error(400, "Validation error"), 400
                if request.method != "GET":
                    await asyncio.to_thread(self._file.write, self.market)
            return JSONResponse(
                body if isinstance(body, list) else body | {"sandbox": True}, status
            )

        return answer

    def _named(self, request: Request) -> Deployment:
        return self.market.find(_owner(request), request.path_params["dseq"])

    async def _providers(self, request: Request) -> list[Json]:
        return [provider.listed() for provider in PROVIDERS]

    async def _price(self, request: Request) -> Json:
        rest = ("volume", "marketCap", "marketCapRank", "priceChange24h", "priceChangePercentage24")
        return {"price": AKT_PRICE_USD, **dict.fromkeys(rest, 0)}

    async def _create(self, request: Request) -> Json:
        owner, now = _owner(request), self._clock.now()
        asked = Data[_Create].model_validate_json(await request.body()).data
        sdl, manifest = await asyncio.to_thread(manifest_of, asked.sdl)
        if self.market.balance_uact(owner, now) < OPENING_DEPOSIT_UACT:
            raise RefusedError(402, "The balance does not cover the deposit")
        dseq = max([now, *(each.dseq + 1 for each in self.market.deployments[-1:])])
        self.market.deployments.append(
            Deployment(
                owner=owner,
                dseq=dseq,
                hash=hash_of(manifest),
                deposit_uact=OPENING_DEPOSIT_UACT,
                limit_hours=asked.hours,
                groups=groups_of(sdl),
            )
        )
        sent = {"code": 0, "transactionHash": f"{dseq:064X}", "rawLog": ""}
        return {"data": {"dseq": str(dseq), "manifest": manifest, "signTx": sent}}

    async def _list(self, request: Request) -> Json:
        page, now = _Page.model_validate(dict(request.query_params)), self._clock.now()
        mine = [each for each in self.market.owned_by(_owner(request)) if each.is_open(now)]
        end = page.skip + page.limit
        return {
            "data": {
                "deployments": [each.to_json(now) for each in mine[page.skip : end]],
                "pagination": {**page.model_dump(), "total": len(mine), "hasMore": len(mine) > end},
            }
        }

    async def _read(self, request: Request) -> Json:
        return {"data": self._named(request).to_json(self._clock.now())}

    async def _close(self, request: Request) -> Json:
        deployment = self._named(request)
        deployment.closed_at = deployment.closed_at or self._clock.now()
        return {"data": {"success": True}}

    async def _bids(self, request: Request) -> Json:
        deployment = self.market.find(_owner(request), request.query_params.get("dseq", ""))
        return {"data": deployment.bids(self._clock.now())}

    async def _lease(self, request: Request) -> Json:
        asked, now = _Leases.model_validate_json(await request.body()), self._clock.now()
        deployment = self.market.find(_owner(request), asked.leases[0].dseq)
        if deployment.leased_at is None:
            orders = sorted(asked.leases, key=lambda each: each.gseq)
            if [each.gseq for each in orders] != list(range(1, len(deployment.groups) + 1)):
                raise RefusedError(400, "This stand-in models only one lease for every group")
            pairs = list(zip(orders, deployment.groups, strict=True))
            if not deployment.takes_leases(now) or any(
                order.oseq != 1 or order.provider not in group.bids_uact for order, group in pairs
            ):
                raise RefusedError(400, "That bid is not open")
            for order, group in pairs:
                group.provider = order.provider
            deployment.leased_at = now
        deployment.delivered = True
        return {"data": deployment.to_json(now)}

    async def _raise_limit(self, request: Request) -> Json:
        deployment = self._named(request)
        hours = Data[_Limit].model_validate_json(await request.body()).data.hours
        if not deployment.is_open(self._clock.now()):
            raise RefusedError(400, "The deployment is closed")
        if not 0 < hours - (deployment.limit_hours or 0) <= _MOST_HOURS_AT_ONCE:
            raise RefusedError(400, f"A limit only rises, by at most {_MOST_HOURS_AT_ONCE} hours")
        deployment.limit_hours, deployment.auto_top_up = hours, True
        return await self._settings(request)

    async def _settings(self, request: Request) -> Json:
        deployment = self._named(request)
        return {
            "data": {
                "id": str(uuid.UUID(int=deployment.dseq)),
                "userId": deployment.owner,
                "dseq": str(deployment.dseq),
                "autoTopUpEnabled": deployment.auto_top_up,
                "runtimeLimitHours": deployment.limit_hours,
                "runtimeEndsAt": iso(deployment.ends_at) if deployment.ends_at else None,
                "estimatedTopUpAmount": 0,
                "topUpFrequencyMs": HOUR,
                "createdAt": iso(deployment.dseq),
                "updatedAt": iso(self._clock.now()),
            }
        }


def _error(status: int, message: str) -> Json:
    code = {400: "bad_request", 401: "unauthorized", 404: "not_found"}.get(status, "unknown_error")
    name = HTTPStatus(status).phrase.replace(" ", "")
    return {"error": f"{name}Error", "message": message, "code": code, "type": "client_error"}
