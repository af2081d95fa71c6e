"""Runs jobs: one when a task prompts it, and all that are due in a sweep."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress

from cachetools import LRUCache

from mangrove.core.clock import MINUTE, SECOND
from mangrove.core.correlation import correlation_id
from mangrove.core.errors import UnavailableError
from mangrove.core.ids import new_id
from mangrove.store.database import Database
from mangrove.store.port import ConflictError, Document, Put
from mangrove.store.queries import JOBS_DUE
from mangrove.store.records import NewerFormatError, readable
from mangrove.tasks.jobs import PROMPT_HORIZON, Job, Jobs

log = logging.getLogger(__name__)

JobHandler = Callable[[str], Awaitable[object]]
"""Takes the job's subject. It finishes or reschedules the job in its own commit."""

JOB_TIMEOUT_SECONDS = 20 * 60
SWEEP_CONCURRENCY = 16
SWEEP_MAX_RUNS = 2_000
SWEEP_MAX_RUNS_OF_ONE_JOB = 20
# Cloud Scheduler starts no sweep while the one before has not answered.
SWEEP_SECONDS = 50.0

_TOLERATED_SKEW = 250
_CORRECTED_SKEW = 5 * SECOND
_FIRST_BACKOFF = SECOND
_LONGEST_BACKOFF = 10 * MINUTE
_LONGEST_BACKOFF_IN_AN_OUTAGE = 30 * SECOND
_PAGE_SIZE = 200
_HANDING_OUT_SECONDS = 15


class JobRunner:
    def __init__(
        self,
        db: Database,
        jobs: Jobs,
        handlers: Mapping[str, JobHandler],
        after_sweep: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._after_sweep = after_sweep
        self._db = db
        self._jobs = jobs
        self._handlers = handlers
        # With the version: a job that is scheduled again while it runs needs a run of its own.
        self._running: set[tuple[str, str]] = set()
        self._put_off: LRUCache[tuple[str, str], None] = LRUCache(SWEEP_MAX_RUNS)
        self._swept: set[asyncio.Task[None]] = set()

    async def run(self, job_id: str) -> None:
        """Run the job if it is due. A handler's failure is not raised; the store's is."""
        document = await self._db.store.get(Job.key_of(job_id))
        if document is None or (job_id, document.version) in self._running:
            return
        job = Job.from_document(document)
        early_by = job.due_at - self._db.clock.now()
        if early_by <= _TOLERATED_SKEW:
            await self._attempt(job, document.version)
        elif early_by <= _CORRECTED_SKEW and (job_id, document.version) not in self._put_off:
            # The queue's clock may be ahead of ours, so the same time would come early again.
            # Only once: if that is early too, asking again would spin. The sweep has it then.
            self._put_off[job_id, document.version] = None
            await self._jobs.prompt(job.model_copy(update={"due_at": job.due_at + early_by}))

    async def sweep(self) -> None:
        """Run what is due, oldest first, and whatever that makes due.

        A job that outlasts the sweep goes on in the background.
        """
        active: set[asyncio.Task[None]] = set()
        try:
            async with asyncio.timeout(SWEEP_SECONDS):
                await self._hand_out_backlog()
                await self._start_all_due(active)
                if active:
                    await asyncio.wait(active)
        except TimeoutError:
            log.warning("the sweep ran out of time", extra={"still_running": len(active)})
        except asyncio.CancelledError:
            await _cancel(active)
            raise
        if self._after_sweep:
            await self._after_sweep()

    async def close(self) -> None:
        """Stop jobs that outlasted their sweep. They stay due."""
        await _cancel(self._swept)

    async def _attempt(self, job: Job, version: str) -> None:
        self._running.add((job.id, version))
        try:
            async with asyncio.timeout(JOB_TIMEOUT_SECONDS):
                await self._handlers[job.kind](job.subject)
        except NewerFormatError:
            log.warning("job waits for a later release", extra={"job_id": job.id})
            await self._push_back(job, version)
        except Exception as error:
            log.exception("job failed", extra={"job_id": job.id, "failures": job.failures + 1})
            await self._push_back(job, version, _longest_backoff_after(error))
        finally:
            self._running.discard((job.id, version))

    async def _push_back(self, job: Job, version: str, longest: int = _LONGEST_BACKOFF) -> None:
        backoff = min(_FIRST_BACKOFF * 2 ** min(job.failures, 20), longest)
        job.failures += 1
        job.due_at = self._db.clock.now() + backoff
        try:
            await self._db.store.commit([Put(job.key, job.to_data(), version)])
        except ConflictError:
            return  # It was finished or scheduled again meanwhile, and that stands.
        if backoff <= PROMPT_HORIZON:
            await self._jobs.prompt(job)

    async def _hand_out_backlog(self) -> None:
        """What is due beyond one page also goes to the queue, which spreads it over instances."""
        backlog: list[Document] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(_HANDING_OUT_SECONDS):
                place = 0
                async for document in self._due():
                    if (place := place + 1) > _PAGE_SIZE:
                        backlog.append(document)
                    if len(backlog) == _PAGE_SIZE:
                        await self._prompt_all(backlog)
                await self._prompt_all(backlog)

    async def _prompt_all(self, documents: list[Document]) -> None:
        await asyncio.gather(*map(self._jobs.prompt, readable(Job, documents)))
        documents.clear()

    async def _start_all_due(self, active: set[asyncio.Task[None]]) -> None:
        seen: set[tuple[str, str]] = set()
        runs: Counter[str] = Counter()
        while True:
            was_idle, seen_before = not active, len(seen)
            async for document in self._due():
                job_id = document.key.id
                attempt = (job_id, document.version)
                if attempt in seen or runs[job_id] == SWEEP_MAX_RUNS_OF_ONE_JOB:
                    continue
                if len(seen) == SWEEP_MAX_RUNS:
                    log.warning("more jobs are due than one sweep runs")
                    return
                seen.add(attempt)
                runs[job_id] += 1
                await self._start(job_id, active)
            if len(seen) == seen_before:
                if was_idle:
                    return
                if active:
                    await asyncio.wait(active, return_when=asyncio.FIRST_COMPLETED)

    async def _due(self) -> AsyncIterator[Document]:
        # Documents, not records: one job that cannot be read must not fail its whole page.
        now, cursor = self._db.clock.now(), None
        while True:
            page = await self._db.store.query(JOBS_DUE, [now], limit=_PAGE_SIZE, cursor=cursor)
            for document in page.documents:
                yield document
            if len(page.documents) < _PAGE_SIZE:
                return
            cursor = page.cursor

    async def _start(self, job_id: str, active: set[asyncio.Task[None]]) -> None:
        while len(active) >= SWEEP_CONCURRENCY:
            await asyncio.wait(active, return_when=asyncio.FIRST_COMPLETED)
        task = asyncio.create_task(self._run_swept(job_id))
        for group in (active, self._swept):
            group.add(task)
            task.add_done_callback(group.discard)

    async def _run_swept(self, job_id: str) -> None:
        correlation_id.set(new_id())
        try:
            await self.run(job_id)
        except Exception:
            log.exception("job left to the next sweep", extra={"job_id": job_id})


def _longest_backoff_after(error: Exception) -> int:
    """An outage may end at any moment, and other work may be waiting behind this job."""
    if not isinstance(error, UnavailableError):
        return _LONGEST_BACKOFF
    asked: int = error.details["retry_after_seconds"] * SECOND
    return min(max(asked, _LONGEST_BACKOFF_IN_AN_OUTAGE), _LONGEST_BACKOFF)


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
