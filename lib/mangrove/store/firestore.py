"""The store on Cloud Firestore, or on its emulator when FIRESTORE_EMULATOR_HOST is set."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import google.auth
import grpc
from google.api_core import exceptions
from google.api_core.retry import AsyncRetry, if_exception_type
from google.auth.exceptions import GoogleAuthError
from google.cloud.firestore_v1 import types
from google.cloud.firestore_v1.services.firestore import FirestoreAsyncClient
from google.cloud.firestore_v1.services.firestore.transports import FirestoreGrpcAsyncIOTransport

from mangrove.core.google import KEEPALIVE_OPTIONS
from mangrove.store import firestore_wire as wire
from mangrove.store.firestore_feed import Batch, FeedReader
from mangrove.store.limits import checked_writes, is_storable
from mangrove.store.port import (
    COMMITTED_AT,
    ConflictError,
    Document,
    Key,
    Page,
    Query,
    Scalar,
    StoreUnavailableError,
    Write,
)
from mangrove.store.selection import Selection, select

_GET_SECONDS = 5
_COMMIT_SECONDS = 5
_QUERY_SECONDS = 20
_SCAN_PAGE_SIZE = 200
_MAX_REPLY_BYTES = 16 * 1024 * 1024

_retry_read = AsyncRetry(
    if_exception_type(
        exceptions.ServiceUnavailable, exceptions.InternalServerError, exceptions.Aborted
    ),
    initial=0.05,
    timeout=1,
)
# The first three are failed preconditions. Aborted is a lost race for a lock, or a wait for one
# that timed out. Each means that nothing was written.
_CONFLICTS = (
    exceptions.FailedPrecondition,
    exceptions.NotFound,
    exceptions.AlreadyExists,
    exceptions.Aborted,
)


class FirestoreStore:
    """Connects on first use, and from then on belongs to that event loop."""

    def __init__(self, project: str, database: str = "(default)") -> None:
        self._database = f"projects/{project}/databases/{database}"
        self._root = f"{self._database}/documents"
        self._emulator_host = os.environ.get("FIRESTORE_EMULATOR_HOST")
        # The emulator lists collections only for its owner.
        owner = [("authorization", "Bearer owner")] if self._emulator_host else []
        self._options: dict[str, Any] = {
            "retry": None,
            "timeout": _QUERY_SECONDS,
            "metadata": owner,
        }
        self._client: FirestoreAsyncClient | None = None
        self._connecting = asyncio.Lock()
        self._feeds = FeedReader(self._root, self._run_query, self._run_sum)

    async def get(self, key: Key) -> Document | None:
        return (await self.get_many([key]))[0]

    async def get_many(self, keys: Sequence[Key]) -> list[Document | None]:
        names = {wire.name_of(self._root, key) for key in keys if is_storable(key)}
        found = {}
        if names:
            request = {"database": self._database, "documents": list(names)}
            async with _answering_within(_GET_SECONDS):
                replies = await self._read(
                    (await self._connect()).batch_get_documents,
                    _message(types.BatchGetDocumentsRequest, request),
                )
            found = {wire.key_of(each.found): each.found for each in replies if each.found.name}
        return [wire.document_of(found[key]) if key in found else None for key in keys]

    async def query(
        self,
        query: Query,
        values: Sequence[Scalar | Sequence[Scalar]] = (),
        *,
        limit: int,
        cursor: str | None = None,
    ) -> Page:
        selection = select(query, values, limit, cursor)
        if selection.matches_nothing:
            return selection.page([])
        async with _answering_within(_QUERY_SECONDS):
            if query.order_by == COMMITTED_AT:
                return await self._feeds.page(selection)
            return await self._page(selection)

    async def scan(
        self, collections: Sequence[str] | None = None
    ) -> AsyncGenerator[Document, None]:
        """Firestore keeps a moment readable for an hour, so a longer scan fails."""
        async with _answering_within(_QUERY_SECONDS):
            # Any query tells the store's time.
            read_at = (await self._run_query(wire.scan_message("controls", 1), None)).read_at
            names = await self._collections(read_at) if collections is None else collections
        for name in names:
            message = wire.scan_message(name, _SCAN_PAGE_SIZE)
            while True:
                async with _answering_within(_QUERY_SECONDS):
                    page = (await self._run_query(message, read_at)).stored
                for stored in page:
                    yield wire.document_of(stored)
                if len(page) < _SCAN_PAGE_SIZE:
                    break
                last = {"reference_value": page[-1].name}
                message["start_at"] = {"values": [last], "before": False}

    async def commit(self, writes: Sequence[Write]) -> None:
        # In key order, so that two commits never wait for each other's locks.
        ordered = sorted(checked_writes(writes), key=lambda write: write.key)
        messages = [wire.write_message(self._root, each) for each in ordered]
        if not messages:
            return
        request = _message(types.CommitRequest, {"database": self._database, "writes": messages})
        async with _answering_within(_COMMIT_SECONDS):
            # Never retried: a commit that got no answer may have been applied.
            options: dict[str, Any] = {**self._options, "timeout": _COMMIT_SECONDS}
            try:
                await (await self._connect()).commit(request, **options)
            except _CONFLICTS as conflict:
                raise ConflictError(type(conflict).__name__) from None

    async def close(self) -> None:
        if self._client:
            await self._client.transport.close()  # type: ignore[no-untyped-call]
            self._client = None

    async def _collections(self, read_at: int) -> list[str]:
        fields = {"parent": self._root, "read_time": wire.timestamp(read_at)}
        request = _message(types.ListCollectionIdsRequest, fields)
        names = await (await self._connect()).list_collection_ids(request, **self._options)
        return [name async for name in names]

    async def _page(self, selection: Selection) -> Page:
        message = wire.query_message(selection) | {"limit": {"value": selection.limit}}
        if selection.after:
            message["start_at"] = wire.start_after(self._root, selection, *selection.after)
        batch = await self._run_query(message, None)
        return selection.page([wire.document_of(each) for each in batch.stored])

    async def _run_query(self, query: wire.Message, read_at: int | None) -> Batch:
        request: wire.Message = {"parent": self._root, "structured_query": query}
        if read_at:
            request["read_time"] = wire.timestamp(read_at)
        replies = await self._read(
            (await self._connect()).run_query, _message(types.RunQueryRequest, request)
        )
        return Batch(
            [each.document for each in replies if each.HasField("document")],
            min(each.read_time.ToMicroseconds() for each in replies if each.HasField("read_time")),
        )

    async def _run_sum(self, aggregation: wire.Message, read_at: int) -> int:
        fields = {
            "parent": self._root,
            "structured_aggregation_query": aggregation,
            "read_time": wire.timestamp(read_at),
        }
        request = _message(types.RunAggregationQueryRequest, fields)
        replies = await self._read((await self._connect()).run_aggregation_query, request)
        return sum(each.result.aggregate_fields["total"].integer_value for each in replies)

    async def _read(self, method: Any, request: Any) -> list[Any]:
        async def attempt() -> list[Any]:
            return [type(reply).pb(reply) async for reply in await method(request, **self._options)]

        return await _retry_read(attempt)()

    async def _connect(self) -> FirestoreAsyncClient:
        async with self._connecting:
            if self._client is None:
                transport = await _open_transport(self._emulator_host)
                self._client = FirestoreAsyncClient(transport=transport)
            return self._client


async def _open_transport(emulator_host: str | None) -> FirestoreGrpcAsyncIOTransport:
    options = [("grpc.max_receive_message_length", _MAX_REPLY_BYTES), *KEEPALIVE_OPTIONS]
    if emulator_host:
        channel = grpc.aio.insecure_channel(emulator_host, options=options)
    else:
        credentials, _ = await asyncio.to_thread(google.auth.default)
        channel = FirestoreGrpcAsyncIOTransport.create_channel(
            credentials=credentials, options=options
        )
    return FirestoreGrpcAsyncIOTransport(channel=channel)


def _message(kind: Any, fields: wire.Message) -> Any:
    return kind.wrap(kind.pb()(**fields))


@asynccontextmanager
async def _answering_within(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (TimeoutError, exceptions.DeadlineExceeded) as error:
        raise StoreUnavailableError("did not answer in time") from error
    except exceptions.InvalidArgument as error:
        raise ValueError("Firestore refused the request as invalid") from error
    except exceptions.FailedPrecondition as error:
        raise StoreUnavailableError("lacks an index, or is still building it") from error
    except (GoogleAuthError, exceptions.Unauthorized, exceptions.Forbidden) as error:
        raise StoreUnavailableError("did not accept this deployment's credentials") from error
    except exceptions.GoogleAPIError as error:
        raise StoreUnavailableError("is not answering") from error
