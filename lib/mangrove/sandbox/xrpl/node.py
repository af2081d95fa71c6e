"""One node: it answers requests, and decides when a ledger closes."""

import json
import threading
from pathlib import Path
from typing import Literal

from mangrove.core.clock import SECOND, Clock, SystemClock
from mangrove.sandbox.journal import Journal
from mangrove.sandbox.xrpl.chain import LedgerChain
from mangrove.sandbox.xrpl.errors import RpcError
from mangrove.sandbox.xrpl.ledger.times import to_instant, to_ledger_time
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.queue import Traffic
from mangrove.sandbox.xrpl.rpc.methods import METHODS
from mangrove.sandbox.xrpl.rpc.request import Request, invalid_field

_FIRST_CLOSE_TIME_WITHOUT_CLOCK = 850_000_000
_CLOSE_STEP_WITHOUT_CLOCK_SECONDS = 10
_SECRET_PARAMS = ("secret", "seed", "seed_hex", "passphrase")


def is_api_version(value: object) -> bool:
    return type(value) is int and value in (1, 2)


class XrplNode:
    def __init__(
        self,
        *,
        clock: Clock | None = None,
        journal: Path | None = None,
        network_id: int | None = None,
        close: Literal["manual", "on_demand", "timed"] = "manual",
        ledger_seconds: float = 4,
    ) -> None:
        self._interval_ms = round(ledger_seconds * SECOND)
        if self._interval_ms < 1:
            raise ValueError("ledger_seconds must be at least 0.001")
        self._mode = close
        self._clock = clock if clock or close == "manual" else SystemClock()
        self._lock = threading.Lock()
        self._journal = Journal(journal) if journal else None
        started_at = (
            self._clock.now() if self._clock else to_instant(_FIRST_CLOSE_TIME_WITHOUT_CLOCK)
        )
        try:
            self._chain = LedgerChain(to_ledger_time(started_at), network_id, self._journal)
        except BaseException:
            self.close()
            raise
        last_close_at = to_instant(self._chain.history.last.close_time)
        self._last_tick_at = min(started_at, last_close_at + started_at % SECOND)
        self._last_request_at = self._last_tick_at

    def handle(self, method: str, params: Json) -> Json:
        """The reply's `result` object. The caller owns it."""
        with self._lock:
            try:
                result = self._answer(method, params) | {"status": "success"}
            except RpcError as error:
                masked = {name: "<masked>" for name in _SECRET_PARAMS if name in params}
                echo = params | masked | {"command": method}
                result = error.fields | {"status": "error", "request": echo}
        copied: Json = json.loads(json.dumps(result))
        return copied

    def set_traffic(self, traffic: Traffic) -> None:
        with self._lock:
            self._chain.queue.traffic = traffic

    def keep_ledgers(self, count: int | None) -> None:
        """Serve only the latest ledgers, as a node with `online_delete` does. None serves all."""
        self._chain.history.ledgers_served = count

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _answer(self, method: str, params: Json) -> Json:
        version = params.get("api_version", 1)
        if not is_api_version(version):
            raise RpcError("invalid_API_version", "The API versions are 1 and 2.")
        now = self._clock.now() if self._clock else to_instant(self._chain.history.last.close_time)
        if self._mode != "manual":
            self._follow_clock(now, is_submission=method == "submit")
        request = Request(self._chain, params, version, to_ledger_time(now))
        if method == "ledger_accept":
            return self._ledger_accept(request)
        if method not in METHODS:
            raise RpcError("unknownCmd", "The stand-in has no such method.")
        return METHODS[method](request)

    def _ledger_accept(self, request: Request) -> Json:
        step_seconds = 0 if self._clock else _CLOSE_STEP_WITHOUT_CLOCK_SECONDS
        close_time = request.number("close_time", request.now + step_seconds)
        if "close_time" in request.params and close_time < self._chain.history.last.close_time:
            raise invalid_field("close_time")
        self._chain.close(close_time)
        return {"ledger_current_index": self._chain.open.index}

    def _follow_clock(self, now: int, *, is_submission: bool) -> None:
        chain = self._chain
        due = max(0, (now - self._last_tick_at) // self._interval_ms)
        on_demand = self._mode == "on_demand"
        # Nobody can tell that the close waited for a reader, and a run of submissions shares it.
        if on_demand and (due or not is_submission):
            while chain.has_work:
                chain.close(to_ledger_time(self._last_request_at))
        while due and chain.has_work:
            chain.close(to_ledger_time(self._last_tick_at + self._interval_ms))
            self._last_tick_at += self._interval_ms
            due -= 1
        if due:
            tick_at = self._last_tick_at + due * self._interval_ms
            chain.skip(due, to_ledger_time(now if on_demand else tick_at))
            self._last_tick_at = tick_at
        self._last_request_at = now
