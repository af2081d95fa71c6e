"""One loopback gRPC server that Google's own clients take for the three services."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

import grpc

from mangrove.core.clock import Clock
from mangrove.sandbox.cloud.backups import BackupService
from mangrove.sandbox.cloud.delivery import MAX_DEADLINE_SECONDS, Courier, Target, is_loopback
from mangrove.sandbox.cloud.dispatch import Dispatcher
from mangrove.sandbox.cloud.kms import KmsService
from mangrove.sandbox.cloud.scheduler import Rhythm, SchedulerService
from mangrove.sandbox.cloud.secrets import SecretService
from mangrove.sandbox.cloud.state import open_state
from mangrove.sandbox.cloud.tasks import TaskService
from mangrove.sandbox.cloud.tokens import KEYS_PATH, TokenIssuer

_LOOPBACK = "127.0.0.1"


class CloudEmulator:
    """An async context manager, entered once. `host` and `oidc_keys_url` are set on entry."""

    host: str
    oidc_keys_url: str

    def __init__(
        self, *, clock: Clock, state_path: Path | None = None, port: int = 0, keys_port: int = 0
    ) -> None:
        self._port = port
        self._keys_port = keys_port
        self._changed = asyncio.Event()
        self._state = open_state(state_path)
        self._issuer = TokenIssuer(self._state)
        self._courier = Courier(self._issuer)
        self._secrets = SecretService(self._state)
        self.kms = KmsService(self._state)
        self.firestore = BackupService()
        self._tasks = TaskService(self._state, clock, self._courier, self._changed)
        self._scheduler = SchedulerService(self._state, clock, self._courier, self._changed)
        self._dispatcher = Dispatcher(clock, [self._tasks, self._scheduler], self._changed)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self._state.close)
            stack.push_async_callback(self._courier.close)
            await self._serve_keys(stack)
            await self._serve_grpc(stack)
            stack.push_async_callback(_stop, asyncio.create_task(self._dispatcher.run()))
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    @property
    def paused(self) -> bool:
        """Holds background delivery. `drain` and `fire` still deliver."""
        return self._dispatcher.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._dispatcher.paused = paused
        self._changed.set()

    @property
    def drop_tasks(self) -> bool:
        """Accepts new tasks and loses them."""
        return self._tasks.drop_tasks

    @drop_tasks.setter
    def drop_tasks(self, drop: bool) -> None:
        self._tasks.drop_tasks = drop

    def ensure_queue(self, project: str, region: str, name: str) -> None:
        self._tasks.add_queue(f"projects/{project}/locations/{region}/queues/{name}")

    def ensure_secret(self, project: str, name: str, make_value: Callable[[], str]) -> str:
        """The secret's latest value, made now if it has none."""
        return self._secrets.ensure(f"projects/{project}/secrets/{name}", make_value)

    def with_later_versions(self, project: str, values: Mapping[str, str]) -> dict[str, str]:
        """`values`, but for those that have a secret here by the same name."""
        return {
            name: self._secrets.latest(f"projects/{project}/secrets/{name}") or value
            for name, value in values.items()
        }

    def schedule(
        self, name: str, *, every_seconds: float, url: str, body: bytes, service_account: str
    ) -> None:
        """POST `body` to `url`, first one period from now. Replaces a schedule of that name."""
        if not is_loopback(url):
            raise ValueError("the emulator delivers only to http:// URLs on loopback")
        if every_seconds < 0.001:
            raise ValueError("a schedule's period must be at least a millisecond")
        target = Target(
            url=url,
            headers={"Content-Type": "application/json"},
            body=body,
            service_account=service_account,
            audience=url,
            deadline_seconds=MAX_DEADLINE_SECONDS,
        )
        self._scheduler.put(name, Rhythm(every_seconds=every_seconds), target)

    async def fire(self, name: str) -> int | None:
        """Run a schedule now. Returns its reply's status, or None when there was no reply."""
        if not self._scheduler.exists(name):
            raise LookupError(f"there is no schedule named {name}")
        return await self._dispatcher.deliver_now(self._scheduler, name)

    def next_task_at(self) -> int | None:
        """When the earliest unfinished task is due. Schedules do not count."""
        return next((due_at for _, due_at in self._tasks.upcoming(1)), None)

    async def drain(self) -> None:
        """Deliver each due task, and each missed schedule once, until all is idle."""
        await self._dispatcher.drain()

    def oidc_token(self, audience: str, service_account: str) -> str:
        return self._issuer.token(audience, service_account)

    async def _serve_keys(self, stack: AsyncExitStack) -> None:
        server = await asyncio.start_server(self._issuer.serve_keys, _LOOPBACK, self._keys_port)
        stack.callback(server.close)
        self.oidc_keys_url = f"http://{_LOOPBACK}:{server.sockets[0].getsockname()[1]}{KEYS_PATH}"

    async def _serve_grpc(self, stack: AsyncExitStack) -> None:
        services = self._tasks, self._secrets, self._scheduler, self.kms, self.firestore
        handlers = [each.handler() for each in services]
        # By default gRPC shares a port that is taken, and two emulators would split the calls.
        server = grpc.aio.server(handlers=handlers, options=[("grpc.so_reuseport", 0)])
        try:
            port = server.add_insecure_port(f"{_LOOPBACK}:{self._port}")
        except RuntimeError:
            raise OSError(f"port {self._port} is taken or not allowed") from None
        await server.start()
        stack.push_async_callback(server.stop, 0.5)
        self.host = f"{_LOOPBACK}:{port}"


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
