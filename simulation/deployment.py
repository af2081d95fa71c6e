"""Two entrypoints and two workers on one store, each of which may die at any commit or submit."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar
from unittest.mock import patch

from starlette.requests import Request

from mangrove.bootstrap import build_services
from mangrove.catalogue import TOOLS
from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.predictions.markets.jobs import OracleSync
from mangrove.registry import Services
from mangrove.server.pipeline import Pipeline
from mangrove.server.validation import Validator
from mangrove.store.port import Document, Key, Page, Store, StoreUnavailableError, Write
from mangrove.tasks.port import JobPrompt
from mangrove.tasks.runner import JobRunner
from simulation.chaos import Chaos
from simulation.determinism import VirtualClock
from simulation.outside import Feed, Json, LedgerConnection, LedgerServer, Storage

log = logging.getLogger(__name__)

T = TypeVar("T")

_MAX_SKEW_MS = 8_000
_validator = cache(Validator)  # Only so that a restart is cheap: it holds no state.


class CrashedError(Exception):
    """The process died before it answered."""


class _Secrets:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    async def get(self, name: str, *, fresh: bool = False) -> str:
        return self._values[name]

    async def close(self) -> None:
        pass


class Process:
    """One life of one process. It is also that process's store and task queue."""

    def __init__(self, deployment: "Deployment") -> None:
        self.is_dead = False
        self._deployment = deployment
        self._chaos = chaos = deployment.chaos
        self._store = deployment.store
        self._tasks: dict[asyncio.Future[Any], None] = {}
        skew_ms = chaos.random.randint(-_MAX_SKEW_MS, _MAX_SKEW_MS)
        http = LedgerConnection(deployment.ledger, chaos, self._may_crash)
        with (
            patch("mangrove.registry.new_http_client", lambda: http),
            patch("mangrove.bootstrap.marketplace.Gateways", lambda *_: deployment.storage),
            patch("mangrove.bootstrap.predictions.open_source", lambda *_: deployment.feed),
            patch("mangrove.server.pipeline.Validator", _validator),
        ):
            self.services: Services = build_services(
                deployment.settings,
                clock=VirtualClock(skew_ms if chaos.strikes("clock skewed") else 0),
                store=self,
                queue=self,
                secrets=deployment.secrets,
            )
            self.pipeline = Pipeline(self.services, TOOLS, None)

    async def run(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        self._tasks[task] = None
        await asyncio.wait([task])
        del self._tasks[task]
        if self.is_dead:
            if not task.cancelled():
                task.exception()
            raise CrashedError
        return task.result()

    def _may_crash(self, fault: str) -> None:
        if not self.is_dead and self._chaos.strikes(fault):
            self.is_dead = True
            for task in self._tasks:
                task.cancel()
        if self.is_dead:
            raise asyncio.CancelledError

    def _may_fail(self, fault: str) -> None:
        if self._chaos.strikes(fault):
            raise StoreUnavailableError("did not answer")

    async def get(self, key: Key) -> Document | None:
        await asyncio.sleep(0)
        self._may_fail("read failed")
        return await self._store.get(key)

    async def get_many(self, keys: Sequence[Key]) -> list[Document | None]:
        self._may_fail("read failed")
        return await self._store.get_many(keys)

    async def query(self, *arguments: Any, **paging: Any) -> Page:
        self._may_fail("read failed")
        return await self._store.query(*arguments, **paging)

    def scan(self, collections: Sequence[str] | None = None) -> AsyncGenerator[Document, None]:
        return self._store.scan(collections)

    async def commit(self, writes: Sequence[Write]) -> None:
        await self._chaos.latency()
        self._may_crash("crash before a commit")
        self._may_fail("commit failed")
        await self._store.commit(writes)
        self._may_crash("crash after a commit")
        self._may_fail("commit applied, but reported as failed")

    async def enqueue(self, prompt: JobPrompt, run_at: int) -> None:
        self._deployment.enqueue(prompt.job_id, run_at)

    async def close(self) -> None:
        pass


class Deployment:
    def __init__(
        self,
        settings: Settings,
        secrets: Mapping[str, str],
        store: Store,
        ledger: LedgerServer,
        chaos: Chaos,
    ) -> None:
        self.settings, self.store, self.ledger, self.chaos = settings, store, ledger, chaos
        self.secrets = _Secrets(secrets)
        self.feed, self.storage = Feed(chaos), Storage(chaos)
        self.clock = VirtualClock()
        self.calls = self.tasks = 0
        self._entrypoints = [Process(self), Process(self)]
        self._workers = [Process(self), Process(self)]
        self._background: set[asyncio.Task[None]] = set()

    async def call(self, tool: str, arguments: Json) -> Json:
        """The reply or the error envelope. Raises CrashedError."""
        self.calls += 1
        process = self._any(self._entrypoints)
        request = Request({"type": "http", "headers": [], "query_string": b"", "client": None})
        result = await process.run(process.pipeline.call(request, tool, arguments, {}))
        return dict(result.structured_content)

    def enqueue(self, job_id: str, run_at: int) -> None:
        if self.chaos.strikes("task lost"):
            return
        for _ in range(2 if self.chaos.strikes("task doubled") else 1):
            late = self.chaos.random.random() * 90 if self.chaos.strikes("task late") else 0
            self._spawn(self._deliver(job_id, (run_at - self.clock.now()) / 1_000 + late))

    def start_schedules(self) -> None:
        self._spawn(self._every(60, lambda services: services.get(JobRunner).sweep()))
        self._spawn(self._every(900, lambda services: services.get(OracleSync).sync_fixtures()))
        self._spawn(self._every(300, lambda services: services.get(OracleSync).resolve_markets()))

    async def _deliver(self, job_id: str, delay_seconds: float) -> None:
        await asyncio.sleep(delay_seconds)
        self.tasks += 1
        await self._work(lambda services: services.get(JobRunner).run(job_id))

    async def _every(self, seconds: int, work: Callable[[Services], Awaitable[None]]) -> None:
        while True:
            self._spawn(self._work(work))
            await asyncio.sleep(seconds)

    async def _work(self, work: Callable[[Services], Awaitable[None]]) -> None:
        process = self._any(self._workers)
        try:
            await process.run(work(process.services))
        except* (CrashedError, UnavailableError):
            pass  # Nothing tries again but the next schedule, which is harsher than Cloud Tasks.
        except* Exception:
            log.exception("a worker")

    def _any(self, processes: list[Process]) -> Process:
        place = self.chaos.random.randrange(len(processes))
        if processes[place].is_dead:
            processes[place] = Process(self)
        return processes[place]

    def _spawn(self, work: Any) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
