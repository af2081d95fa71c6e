"""The task queue's port."""

from typing import Protocol

from pydantic import BaseModel, Field


class JobPrompt(BaseModel):
    """The body of a request to the settlement function: run this job if it is due."""

    job_id: str
    correlation_id: str | None = None
    traceparent: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """In the body, because Google's front end replaces the header with a span of its own."""


class TaskQueue(Protocol):
    async def enqueue(self, prompt: JobPrompt, run_at: int) -> None:
        """Deliver `prompt` at or after `run_at`. It may arrive more than once.

        Raises UnavailableError when the queue does not answer.
        """

    async def close(self) -> None: ...
