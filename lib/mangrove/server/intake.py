"""Bounds what requests can make an instance hold, before any key is checked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from mcp import types
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mangrove.server.access import client_address
from mangrove.server.json_size import MAX_TOKENS, is_too_intricate

MAX_BODY_BYTES = 4 * 1024 * 1024
SILENCE_SECONDS = 10.0
BODY_SECONDS = 30.0
QUEUE_SECONDS = 30.0

_SMALL_BYTES = 64 * 1024
_LARGE_ARRIVING = 8
_LARGE_ARRIVING_FROM_ONE_ADDRESS = 4
# A body is held several times over while its call runs, at up to four bytes a character.
_LARGE_BYTES_AT_WORK = 6 * 1024 * 1024


class _RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        error = {"code": types.INVALID_REQUEST, "message": message}
        self.response = JSONResponse(
            {"jsonrpc": "2.0", "id": None, "error": error},
            status,
            {"retry-after": "5"} if status == 503 else None,
        )


class Intake:
    """Small bodies never wait. Large ones queue to arrive, and again to be worked on."""

    def __init__(self, app: ASGIApp, trusted_proxies: int) -> None:
        self._app = app
        self._trusted_proxies = trusted_proxies
        self._arriving = asyncio.Semaphore(_LARGE_ARRIVING)
        self._by_address: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._bytes_at_work = 0
        self._next_to_work = asyncio.Lock()
        self._work_ended = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Every reply is JSON, and many plain HTTP clients name no type, or only that one.
        headers = MutableHeaders(scope=scope)
        if headers.get("accept", "").strip() in ("", "application/json"):
            headers["accept"] = "application/json, text/event-stream"
        async with AsyncExitStack() as working:
            try:
                unread = [await self._admit(Request(scope, receive), working)]
            except ClientDisconnect:
                return
            except _RefusedError as refusal:
                await refusal.response(scope, receive, send)
                return

            async def replay() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await receive()

            await self._app(scope, replay, send)

    async def _admit(self, request: Request, working: AsyncExitStack) -> bytes:
        chunks, parts = request.stream(), list[bytes]()
        if await _read(chunks, parts, _SMALL_BYTES):
            return _whole(parts)
        address = client_address(request, self._trusted_proxies)
        own = self._by_address.setdefault(
            address, asyncio.Semaphore(_LARGE_ARRIVING_FROM_ONE_ADDRESS)
        )
        async with AsyncExitStack() as arriving:
            async with _queueing():
                await arriving.enter_async_context(own)
                await arriving.enter_async_context(self._arriving)
            if not await _read(chunks, parts, MAX_BODY_BYTES):
                raise _RefusedError(413, f"The body is larger than {MAX_BODY_BYTES:,} bytes.")
            body = _whole(parts)
            async with _queueing():
                await working.enter_async_context(self._at_work(len(body)))
            return body

    @asynccontextmanager
    async def _at_work(self, size_bytes: int) -> AsyncIterator[None]:
        async with self._next_to_work:
            while self._bytes_at_work + size_bytes > _LARGE_BYTES_AT_WORK:
                self._work_ended.clear()
                await self._work_ended.wait()
            self._bytes_at_work += size_bytes
        try:
            yield
        finally:
            self._bytes_at_work -= size_bytes
            self._work_ended.set()


@asynccontextmanager
async def _queueing() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(QUEUE_SECONDS):
            yield
    except TimeoutError:
        raise _RefusedError(503, "Too many large requests at once. Nothing was done.") from None


async def _read(chunks: AsyncIterator[bytes], parts: list[bytes], up_to_bytes: int) -> bool:
    """Whether the body ended within that size."""
    size_bytes, loop = sum(map(len, parts)), asyncio.get_running_loop()
    give_up = loop.time() + BODY_SECONDS
    try:
        async with asyncio.timeout(None) as limit:
            while size_bytes <= up_to_bytes:
                limit.reschedule(min(give_up, loop.time() + SILENCE_SECONDS))
                if (chunk := await anext(chunks, None)) is None:
                    return True
                parts.append(chunk)
                size_bytes += len(chunk)
    except TimeoutError:
        refusal = _RefusedError(408, "The body came too slowly.")
        refusal.response.headers["connection"] = "close"
        raise refusal from None
    return False


def _whole(parts: list[bytes]) -> bytes:
    body = b"".join(parts)
    parts.clear()
    if is_too_intricate(body):
        raise _RefusedError(413, f"The body has more than {MAX_TOKENS:,} JSON texts and commas.")
    return body
