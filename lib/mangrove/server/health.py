"""`/health`. Its checks run at most once in a few seconds, however often it is asked."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse

from mangrove.core.clock import SECOND, Clock, iso
from mangrove.core.errors import UnavailableError


@dataclass(frozen=True)
class Check:
    problem: Callable[[], Awaitable[str | None]]
    """Says what is wrong, if anything. Raising, or taking too long, is a problem too."""
    vital: bool
    """Whether the endpoint is of no use while this fails."""


_FRESH_FOR = 5 * SECOND
_CHECK_TIMEOUT_SECONDS = 3

_log = logging.getLogger(__name__)


async def _run(name: str, check: Check) -> str | None:
    try:
        async with asyncio.timeout(_CHECK_TIMEOUT_SECONDS):
            return await check.problem()
    except UnavailableError as error:
        return error.message
    except Exception:
        _log.warning("health check failed", extra={"check": name}, exc_info=True)
        return "It could not be checked."


class Health:
    def __init__(self, clock: Clock, checks: Mapping[str, Check]) -> None:
        self._clock = clock
        self._checks = checks
        self._problems: dict[str, str] = {}
        self._stale_at = 0
        self._checking = asyncio.Lock()

    async def respond(self, request: Request) -> JSONResponse:
        async with self._checking:
            if self._clock.now() >= self._stale_at:
                results = await asyncio.gather(*(_run(*each) for each in self._checks.items()))
                self._problems = {
                    name: text for name, text in zip(self._checks, results, strict=True) if text
                }
                self._stale_at = self._clock.now() + _FRESH_FOR
        problems = self._problems
        return JSONResponse(
            {
                "status": "degraded" if problems else "ok",
                "timestamp": iso(self._clock.now()),
                "checks": {name: "failing" if name in problems else "ok" for name in self._checks},
                "problems": problems,
            },
            status_code=503 if any(self._checks[name].vital for name in problems) else 200,
            headers={"cache-control": "no-store"},
        )
