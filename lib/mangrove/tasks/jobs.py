"""Durable background work.

A job is a record, written in the same commit as the change that calls for it, so no crash can
lose it. A task only prompts it; the sweep prompts whatever the queue dropped.
"""

import logging
from functools import partial
from typing import ClassVar

from mangrove.core import tracing
from mangrove.core.clock import MINUTE
from mangrove.core.correlation import correlation_id
from mangrove.core.errors import UnavailableError
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.tasks.port import JobPrompt, TaskQueue

log = logging.getLogger(__name__)

# Anything due later than this is left to the sweep, which runs every minute.
PROMPT_HORIZON = MINUTE


class Job(Record):
    collection: ClassVar[str] = "jobs"

    kind: str
    subject: str
    due_at: int
    failures: int = 0

    @staticmethod
    def id_for(kind: str, subject: str) -> str:
        return f"{kind}:{subject}"


class Jobs:
    """Schedules jobs: at most one for each kind and subject.

    Call `schedule` and `finish` only in a transaction that also writes the subject. That write
    is what stops a slow worker from finishing a job that somebody has just scheduled again.
    """

    def __init__(self, queue: TaskQueue) -> None:
        self._queue = queue

    def schedule(self, tx: Transaction, kind: str, subject: str, due_at: int | None = None) -> None:
        due_at = tx.now if due_at is None else due_at
        job = Job(id=Job.id_for(kind, subject), kind=kind, subject=subject, due_at=due_at)
        tx.overwrite(job)
        self.prompt_after_commit(tx, job)

    def finish(self, tx: Transaction, kind: str, subject: str) -> None:
        tx.delete(Job, Job.id_for(kind, subject))

    def prompt_after_commit(self, tx: Transaction, job: Job) -> None:
        if job.due_at <= tx.now + PROMPT_HORIZON:
            tx.after_commit(partial(self.prompt, job), job)

    async def prompt(self, job: Job) -> None:
        prompt = JobPrompt(
            job_id=job.id, correlation_id=correlation_id.get(), traceparent=tracing.traceparent()
        )
        try:
            await self._queue.enqueue(prompt, job.due_at)
        except UnavailableError as error:
            log.warning("job left to the sweep", extra={"job_id": job.id, "cause": error.message})
