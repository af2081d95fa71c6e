"""Google's async gRPC clients, opened on first use."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

Client = TypeVar("Client")
T = TypeVar("T")

_OPEN_TIMEOUT_SECONDS = 20
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
KEEPALIVE_OPTIONS = [
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
]
"""Cloud Run drops an idle connection without a word. Google's Firestore client pings as often."""
_EMULATOR_OPTIONS = [
    *KEEPALIVE_OPTIONS,
    ("grpc.enable_http_proxy", 0),
    # By default gRPC waits up to two minutes before it tries a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.use_local_subchannel_pool", 1),
]


class GoogleError(Exception):
    """A call failed. `status` is gRPC's name for the cause, such as NOT_FOUND."""

    def __init__(self, status: str) -> None:
        super().__init__(status)
        self.status = status


class GoogleClient(Generic[Client]):
    """`import_class` imports the SDK and returns its async client class. It runs in a thread."""

    def __init__(self, import_class: Callable[[], type[Client]], emulator_host: str | None) -> None:
        self._import_class = import_class
        self._emulator_host = emulator_host
        self._client: Any = None
        self._opening = asyncio.Lock()

    async def call(self, request: Callable[[Client], Awaitable[T]], retry_seconds: float = 0) -> T:
        """Raises GoogleError. `request` must set its own time limit.

        After a passing failure it is sent again, until `retry_seconds` after the first began.
        """
        client = self._client or await self._open()
        from google.api_core import exceptions
        from google.api_core.retry import AsyncRetry, if_exception_type

        is_passing = if_exception_type(
            exceptions.ServiceUnavailable, exceptions.InternalServerError, exceptions.GatewayTimeout
        )
        retrying = AsyncRetry(is_passing, initial=0.05, timeout=retry_seconds)
        try:
            return await (retrying(request) if retry_seconds else request)(client)
        except (exceptions.GoogleAPICallError, exceptions.RetryError) as error:
            cause = error.cause if isinstance(error, exceptions.RetryError) else error
            status = cause.grpc_status_code
            raise GoogleError(status.name if status else "UNKNOWN") from error

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.transport.close()

    async def _open(self) -> Any:
        try:
            async with asyncio.timeout(_OPEN_TIMEOUT_SECONDS), self._opening:
                if self._client is None:
                    self._client = self._connect(*await asyncio.to_thread(self._load))
        except TimeoutError:
            raise GoogleError("DEADLINE_EXCEEDED") from None
        return self._client

    def _load(self) -> tuple[Any, Any]:
        import google.auth
        from google.auth.credentials import AnonymousCredentials
        from google.auth.exceptions import GoogleAuthError

        client_class = self._import_class()
        if self._emulator_host:
            return client_class, AnonymousCredentials()  # type: ignore[no-untyped-call]
        try:
            return client_class, google.auth.default(scopes=_SCOPES)[0]
        except GoogleAuthError as error:
            raise GoogleError("UNAUTHENTICATED") from error

    def _connect(self, client_class: Any, credentials: Any) -> Any:
        # A channel belongs to the event loop that makes it, so this part cannot be in the thread.
        import grpc

        transport_class = client_class.get_transport_class("grpc_asyncio")
        if self._emulator_host:
            channel = grpc.aio.insecure_channel(self._emulator_host, options=_EMULATOR_OPTIONS)
        else:
            host = f"{transport_class.DEFAULT_HOST}:443"
            channel = transport_class.create_channel(host, credentials, options=KEEPALIVE_OPTIONS)
        return client_class(transport=transport_class(channel=channel, credentials=credentials))
