"""The task queue on Cloud Tasks."""

from datetime import timedelta
from typing import TYPE_CHECKING

from mangrove.core.clock import to_datetime
from mangrove.core.errors import UnavailableError
from mangrove.core.google import GoogleClient, GoogleError
from mangrove.core.settings import Settings
from mangrove.tasks.port import JobPrompt
from mangrove.tasks.runner import JOB_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from google.cloud.tasks_v2 import CloudTasksAsyncClient

# An agent's call waits on this, and the sweep makes up for a task that is lost.
_TIMEOUT_SECONDS = 2
_RETRY_SECONDS = 1
_DISPATCH_DEADLINE = timedelta(seconds=JOB_TIMEOUT_SECONDS + 60)


def import_client() -> "type[CloudTasksAsyncClient]":
    from google.cloud.tasks_v2 import CloudTasksAsyncClient

    return CloudTasksAsyncClient


def queue_name(settings: Settings) -> str:
    place = f"projects/{settings.project}/locations/{settings.region}"
    return f"{place}/queues/{settings.settlement_queue}"


class CloudTasksQueue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._google = GoogleClient(import_client, settings.cloud_emulator_host)

    async def enqueue(self, prompt: JobPrompt, run_at: int) -> None:
        settings = self._settings
        if not (settings.settlement_url and settings.invoker_service_account):
            raise _unavailable("needs MANGROVE_SETTLEMENT_URL and MANGROVE_INVOKER_SERVICE_ACCOUNT")
        queue = queue_name(settings)
        # It has no name: named tasks are slower to create, and a job may be prompted twice.
        task = {
            "schedule_time": to_datetime(run_at),
            "dispatch_deadline": _DISPATCH_DEADLINE,
            "http_request": {
                "http_method": "POST",
                "url": settings.settlement_url,
                "headers": {"Content-Type": "application/json"},
                "body": prompt.model_dump_json().encode(),
                "oidc_token": {
                    "service_account_email": settings.invoker_service_account,
                    "audience": settings.settlement_url,
                },
            },
        }
        try:
            await self._google.call(
                lambda client: client.create_task(
                    {"parent": queue, "task": task}, retry=None, timeout=_TIMEOUT_SECONDS
                ),
                _RETRY_SECONDS,
            )
        except GoogleError as error:
            raise _unavailable(f"did not take the task ({error.status})") from error

    async def close(self) -> None:
        await self._google.close()


def _unavailable(cause: str) -> UnavailableError:
    return UnavailableError("QUEUE_UNAVAILABLE", f"Mangrove's task queue {cause}.")
