"""Cloud Scheduler: HTTP requests on a rhythm. A failed one waits for its next turn."""

import asyncio
import re
import sqlite3
from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import grpc
from cronsim import CronSim, CronSimError
from google.cloud import scheduler_v1
from pydantic import BaseModel

from mangrove.core.clock import SECOND, Clock, to_datetime, to_instant
from mangrove.sandbox.cloud import rpc
from mangrove.sandbox.cloud.delivery import Courier, Target, target_of

_DEFAULT_DEADLINE_SECONDS = 180


class Rhythm(BaseModel):
    """A cron expression, or else a period."""

    cron: str | None = None
    time_zone: str = ""
    every_seconds: float = 0

    def next_after(self, instant: int) -> int:
        if self.cron is None:
            return instant + round(self.every_seconds * SECOND)
        moment = to_datetime(instant)
        if self.time_zone:
            moment = moment.astimezone(ZoneInfo(self.time_zone))
        return to_instant(next(CronSim(self.cron, moment)))


@dataclass(eq=False)
class SchedulerService:
    _state: sqlite3.Connection
    _clock: Clock
    _courier: Courier
    _changed: asyncio.Event

    def handler(self) -> grpc.GenericRpcHandler:
        return rpc.service(
            "google.cloud.scheduler.v1.CloudScheduler",
            {
                "CreateJob": (scheduler_v1.CreateJobRequest, self._create_job),
                "RunJob": (scheduler_v1.RunJobRequest, self._run_job),
                "DeleteJob": (scheduler_v1.DeleteJobRequest, self._delete_job),
            },
        )

    def exists(self, name: str) -> bool:
        query = "SELECT 1 FROM schedules WHERE name = ?"
        return self._state.execute(query, [name]).fetchone() is not None

    def put(self, name: str, rhythm: Rhythm, target: Target) -> None:
        """Add or replace. An earlier turn is kept, so that restarts do not put it off."""
        due_at = rhythm.next_after(self._clock.now())
        with self._state as state:
            state.execute(
                "INSERT INTO schedules VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) "
                "DO UPDATE SET due_at = min(due_at, ?2), rhythm = ?3, target = ?4",
                [name, due_at, rhythm.model_dump_json(), target.model_dump_json()],
            )
        self._changed.set()

    def upcoming(self, limit: int) -> list[tuple[str, int]]:
        query = "SELECT name, due_at FROM schedules ORDER BY due_at LIMIT ?"
        return self._state.execute(query, [limit]).fetchall()

    async def deliver(self, name: str) -> int | None:
        query = "SELECT rhythm, target FROM schedules WHERE name = ?"
        if not (row := self._state.execute(query, [name]).fetchone()):
            return None
        rhythm, target = Rhythm.model_validate_json(row[0]), Target.model_validate_json(row[1])
        now = self._clock.now()
        with self._state as state:
            state.execute(
                "UPDATE schedules SET due_at = ? WHERE name = ? AND due_at <= ?",
                [rhythm.next_after(now), name, now],
            )
        headers = {
            "User-Agent": "Google-Cloud-Scheduler",
            "X-CloudScheduler": "true",
            "X-CloudScheduler-JobName": name.rpartition("/")[2],
        }
        return await self._courier.deliver(target, headers)

    def _create_job(self, request: scheduler_v1.CreateJobRequest) -> scheduler_v1.Job:
        job = request.job
        rpc.require_only(
            job, "name", "description", "schedule", "time_zone", "http_target", "attempt_deadline"
        )
        rpc.require_name(request.parent, rpc.LOCATION)
        rpc.require_name(job.name, rf"{re.escape(request.parent)}/jobs/{rpc.ID}{{1,500}}")
        if self.exists(job.name):
            raise rpc.already_exists(job.name)
        if len(job.schedule.split()) != 5:
            raise rpc.invalid("The schedule must be a cron expression of five fields.")
        seconds = scheduler_v1.Job.pb(job).attempt_deadline.seconds or _DEFAULT_DEADLINE_SECONDS
        target = target_of(job.http_target, job.http_target.uri, seconds)
        try:
            self.put(job.name, Rhythm(cron=job.schedule, time_zone=job.time_zone), target)
        except (CronSimError, StopIteration, ZoneInfoNotFoundError, ValueError):
            raise rpc.invalid("The schedule or its time zone is not valid.") from None
        return scheduler_v1.Job(job, state=scheduler_v1.Job.State.ENABLED)

    def _run_job(self, request: scheduler_v1.RunJobRequest) -> scheduler_v1.Job:
        with self._state as state:
            query = "UPDATE schedules SET due_at = ? WHERE name = ?"
            if not state.execute(query, [self._clock.now(), request.name]).rowcount:
                raise rpc.not_found(request.name)
        self._changed.set()
        return scheduler_v1.Job(name=request.name, state=scheduler_v1.Job.State.ENABLED)

    def _delete_job(self, request: scheduler_v1.DeleteJobRequest) -> None:
        with self._state as state:
            if not state.execute("DELETE FROM schedules WHERE name = ?", [request.name]).rowcount:
                raise rpc.not_found(request.name)
