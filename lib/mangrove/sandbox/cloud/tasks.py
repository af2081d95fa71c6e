"""Cloud Tasks: queues of HTTP tasks, with Google's default retry settings."""

import asyncio
import re
import sqlite3
import uuid
from dataclasses import dataclass

import grpc
from google.cloud import tasks_v2

from mangrove.core.clock import DAY, HOUR, Clock, to_datetime
from mangrove.sandbox.cloud import rpc
from mangrove.sandbox.cloud.delivery import Courier, Target, target_of

MAX_ATTEMPTS = 100
MAX_REMEMBERED_NAMES = 100_000
MAX_PENDING_TASKS = 100_000

_FIRST_BACKOFF = 100
_LONGEST_BACKOFF = HOUR
_NAMES_KEPT_FOR = DAY
_FURTHEST_AHEAD = 30 * DAY
_MAX_TASK_BYTES = 1024 * 1024
_DEFAULT_DEADLINE_SECONDS = 600


@dataclass(eq=False)
class TaskService:
    _state: sqlite3.Connection
    _clock: Clock
    _courier: Courier
    _changed: asyncio.Event
    drop_tasks: bool = False

    def handler(self) -> grpc.GenericRpcHandler:
        return rpc.service(
            "google.cloud.tasks.v2.CloudTasks",
            {
                "CreateQueue": (tasks_v2.CreateQueueRequest, self._create_queue),
                "GetQueue": (tasks_v2.GetQueueRequest, self._get_queue),
                "CreateTask": (tasks_v2.CreateTaskRequest, self._create_task),
                "DeleteTask": (tasks_v2.DeleteTaskRequest, self._delete_task),
            },
        )

    def add_queue(self, name: str) -> bool:
        """Whether the queue is new."""
        with self._state as state:
            return state.execute("INSERT OR IGNORE INTO queues VALUES (?)", [name]).rowcount == 1

    def upcoming(self, limit: int) -> list[tuple[str, int]]:
        query = "SELECT name, due_at FROM tasks ORDER BY due_at LIMIT ?"
        return self._state.execute(query, [limit]).fetchall()

    async def deliver(self, name: str) -> int | None:
        query = "SELECT failures, target FROM tasks WHERE name = ?"
        if not (row := self._state.execute(query, [name]).fetchone()):
            return None
        failures, target = row
        *_, queue_id, _, task_id = name.split("/")
        headers = {
            "User-Agent": "Google-Cloud-Tasks",
            "X-CloudTasks-QueueName": queue_id,
            "X-CloudTasks-TaskName": task_id,
            "X-CloudTasks-TaskRetryCount": str(failures),
        }
        status = await self._courier.deliver(Target.model_validate_json(target), headers)
        with self._state as state:
            if (status and 200 <= status < 300) or failures + 1 == MAX_ATTEMPTS:
                state.execute("DELETE FROM tasks WHERE name = ?", [name])
            else:
                due_at = self._clock.now() + min(_FIRST_BACKOFF * 2**failures, _LONGEST_BACKOFF)
                state.execute(
                    "UPDATE tasks SET failures = failures + 1, due_at = ? WHERE name = ?",
                    [due_at, name],
                )
        return status

    def _create_queue(self, request: tasks_v2.CreateQueueRequest) -> tasks_v2.Queue:
        name = request.queue.name
        rpc.require_only(request.queue, "name")
        rpc.require_name(request.parent, rpc.LOCATION)
        rpc.require_name(name, rf"{re.escape(request.parent)}/queues/[A-Za-z0-9-]{{1,100}}")
        if not self.add_queue(name):
            raise rpc.already_exists(name)
        return tasks_v2.Queue(name=name, state=tasks_v2.Queue.State.RUNNING)

    def _get_queue(self, request: tasks_v2.GetQueueRequest) -> tasks_v2.Queue:
        name = request.name
        if not self._state.execute("SELECT 1 FROM queues WHERE name = ?", [name]).fetchone():
            raise rpc.not_found(name)
        return tasks_v2.Queue(name=name, state=tasks_v2.Queue.State.RUNNING)

    def _create_task(self, request: tasks_v2.CreateTaskRequest) -> tasks_v2.Task:
        task, queue, now = request.task, request.parent, self._clock.now()
        rpc.require_only(task, "name", "http_request", "schedule_time", "dispatch_deadline")
        if not self._state.execute("SELECT 1 FROM queues WHERE name = ?", [queue]).fetchone():
            raise rpc.not_found(queue)
        name = task.name or f"{queue}/tasks/{uuid.uuid4().hex}"
        rpc.require_name(name, rf"{re.escape(queue)}/tasks/{rpc.ID}{{1,500}}")
        wire = tasks_v2.Task.pb(task)
        if wire.ByteSize() > _MAX_TASK_BYTES:
            raise rpc.invalid("The task is over 1 MiB.")
        due_at = max(wire.schedule_time.ToMilliseconds(), now)
        if due_at > now + _FURTHEST_AHEAD:
            raise rpc.invalid("The schedule time is more than 30 days ahead.")
        deadline_seconds = wire.dispatch_deadline.seconds or _DEFAULT_DEADLINE_SECONDS
        target = target_of(task.http_request, task.http_request.url, deadline_seconds)
        self._add_task(name, due_at, target)
        return tasks_v2.Task(
            name=name, schedule_time=to_datetime(due_at), create_time=to_datetime(now)
        )

    def _add_task(self, name: str, due_at: int, target: Target) -> None:
        now = self._clock.now()
        with self._state as state:
            if state.execute(
                "SELECT 1 FROM task_names WHERE name = ?1 AND used_at > ?2 "
                "UNION ALL SELECT 1 FROM tasks WHERE name = ?1",
                [name, now - _NAMES_KEPT_FOR],
            ).fetchone():
                raise rpc.already_exists(name)
            if state.execute("SELECT count(*) FROM tasks").fetchone()[0] >= MAX_PENDING_TASKS:
                raise rpc.RefusalError(grpc.StatusCode.RESOURCE_EXHAUSTED, "Too many tasks wait.")
            newest = state.execute("REPLACE INTO task_names VALUES (?, ?)", [name, now]).lastrowid
            state.execute(
                "DELETE FROM task_names WHERE rowid <= ? - ?", [newest, MAX_REMEMBERED_NAMES]
            )
            if not self.drop_tasks:
                state.execute(
                    "INSERT INTO tasks VALUES (?, ?, 0, ?)",
                    [name, due_at, target.model_dump_json()],
                )
        self._changed.set()

    def _delete_task(self, request: tasks_v2.DeleteTaskRequest) -> None:
        with self._state as state:
            if not state.execute("DELETE FROM tasks WHERE name = ?", [request.name]).rowcount:
                raise rpc.not_found(request.name)
