"""A chain's JSON-RPC servers: each request goes to the first that is well, and then the next."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, Self, TypeVar

import httpx

from mangrove.core.http import HttpError, HttpReply, fetch
from mangrove.core.settings.base import url_list

T = TypeVar("T")

_SHUNNED_FOR_SECONDS = 30
_USUAL_REST_SECONDS = 1
_LONGEST_REST_SECONDS = 600
_LEAST_REST_SECONDS = 0.1


class BusyError(HttpError):
    def __init__(self, seconds: float) -> None:
        super().__init__("it is limiting our requests")
        self.seconds = seconds


class LacksError(HttpError):
    """The server is well, but does not offer what was asked. Another may."""


def retry_after_seconds(error: HttpError) -> int:
    return max(5, math.ceil(error.seconds)) if isinstance(error, BusyError) else 5


@dataclass
class RpcServer:
    http: httpx.AsyncClient
    url: str = field(repr=False)
    timeout_seconds: float
    is_identified: bool = False
    """It has shown that it serves the right network."""
    rests_until: float = 0
    shunned_until: float = 0

    async def post(self, message: object) -> HttpReply:
        reply = await fetch(
            self.http, "POST", self.url, json=message, timeout_seconds=self.timeout_seconds
        )
        asked = reply.headers.get("retry-after")
        if reply.status == httpx.codes.TOO_MANY_REQUESTS or (asked and reply.status >= 500):
            raise self.busy(_rest_seconds(reply))
        return reply

    async def json(self, message: object) -> Any:
        reply = await self.post(message)
        if reply.status != httpx.codes.OK:
            raise HttpError(f"it answered HTTP {reply.status}")
        return reply.json()

    def busy(self, seconds: float = _USUAL_REST_SECONDS) -> BusyError:
        self.rests_until = max(self.rests_until, _now() + seconds)
        return BusyError(seconds)


class RpcServers:
    def __init__(self, servers: Sequence[RpcServer]) -> None:
        self._servers = servers

    @classmethod
    def at(cls, http: httpx.AsyncClient, urls: str, timeout_seconds: float) -> Self:
        return cls([RpcServer(http, url, timeout_seconds) for url in url_list(urls)])

    def each(self) -> list["RpcServers"]:
        """For several requests that must all be answered by one server."""
        return [RpcServers([server]) for server in self._servers]

    async def ask(self, request: Callable[[RpcServer], Awaitable[T]]) -> T:
        """Raises HttpError once every server has failed, or asks for longer than a time limit."""
        failure = HttpError("no server is set")
        untried, began = list(self._servers), _now()
        while untried:
            now = _now()
            server = min(untried, key=lambda s: (max(s.rests_until, now), s.shunned_until > now))
            if (rest := server.rests_until - now) > 0:
                if server.rests_until > began + server.timeout_seconds:
                    raise BusyError(rest)
                await asyncio.sleep(rest)
            try:
                return await request(server)
            except BusyError:
                continue
            except HttpError as error:
                untried.remove(server)
                # That one server lacks a thing says less than that another could not be asked.
                if not isinstance(error, LacksError):
                    failure, server.shunned_until = error, _now() + _SHUNNED_FOR_SECONDS
                elif len(untried) == len(self._servers) - 1:
                    failure = error
        raise failure


def _rest_seconds(reply: HttpReply) -> float:
    """Retry-After is a number of seconds, or a date by the server's own clock."""
    asked = reply.headers.get("retry-after", "").strip()
    try:
        if asked.isdigit():
            seconds = float(asked)
        else:
            until, now = map(parsedate_to_datetime, (asked, reply.headers.get("date", "")))
            seconds = (until - now).total_seconds()
    except (TypeError, ValueError):
        seconds = _USUAL_REST_SECONDS
    return min(max(seconds, _LEAST_REST_SECONDS), _LONGEST_REST_SECONDS)


def _now() -> float:
    return asyncio.get_running_loop().time()
