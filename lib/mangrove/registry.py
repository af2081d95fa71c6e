"""The services of one process."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, TypeVar, cast

from mangrove.core.http import new_http_client
from mangrove.core.settings import Settings
from mangrove.operations.port import Driver
from mangrove.secrets.port import Secrets
from mangrove.store.database import Database
from mangrove.store.opening import open_files
from mangrove.tasks.runner import JobHandler

S = TypeVar("S")


class Services:
    """One process's services, found by their type."""

    def __init__(self, settings: Settings, db: Database, secrets: Secrets) -> None:
        self.settings = settings
        self.db = db
        self.clock = db.clock
        self.secrets = secrets
        self.files = open_files(settings)
        self.http = new_http_client()
        self.drivers: dict[str, Driver] = {}
        self.job_handlers: dict[str, JobHandler] = {}
        self.health_checks: dict[str, Callable[[], Awaitable[str | None]]] = {}
        """Each says what is wrong with its feature, if anything."""
        self.rollup_steps: list[Callable[[], Awaitable[object]]] = []
        """What the metrics_rollup function does."""
        self._by_type: dict[type, Any] = {}
        self._closing = AsyncExitStack()
        self._closing.push_async_callback(db.store.close)
        self._closing.push_async_callback(self.http.aclose)
        self._closing.push_async_callback(secrets.close)

    def get(self, kind: type[S]) -> S:
        return cast(S, self._by_type[kind])

    def add(self, service: S) -> S:
        self._by_type[type(service)] = service
        if close := getattr(service, "close", None):
            self._closing.push_async_callback(close)
        return service

    async def close(self) -> None:
        await self._closing.aclose()
