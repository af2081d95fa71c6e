"""Closes a connection whose headers stall or never end. uvicorn would wait, and keep them all."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 10.0
MAX_HEADER_BYTES = 64 * 1024


class ImpatientProtocol(HttpToolsProtocol):
    _deadline: asyncio.TimerHandle | None = None
    _is_unfinished = False
    _bytes_besides_body = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch(is_stalling=True)

    def data_received(self, data: bytes) -> None:
        self._bytes_besides_body += len(data)
        super().data_received(data)
        if self._bytes_besides_body > MAX_HEADER_BYTES:
            self.send_400_response("The headers are too long.")
        self._look()
        # The rest of a refused body switches uvicorn's own timer off.
        if not (self._is_answering or self._deadline or self.timeout_keep_alive_task):
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def on_message_begin(self) -> None:
        self._is_unfinished = True
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._bytes_besides_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_unfinished, self._bytes_besides_body = False, 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._look()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch(is_stalling=False)
        super().connection_lost(exc)

    @property
    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _look(self) -> None:
        is_awaited = self._is_unfinished or self.cycle is None
        self._watch(is_stalling=is_awaited and not self._is_answering)

    def _watch(self, *, is_stalling: bool) -> None:
        if is_stalling:
            self._deadline = self._deadline or self.loop.call_later(
                HEADER_SECONDS, self.transport.close
            )
        elif self._deadline:
            self._deadline.cancel()
            self._deadline = None
