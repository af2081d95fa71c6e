"""What Mangrove talks to. The ledger is the sandbox's; the feed and the gateways are ports."""

import asyncio
import hashlib
import json
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import httpx
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from mangrove.goods.copying import Copying
from mangrove.goods.verdicts import Check
from mangrove.predictions.sources.port import Match, SourceError
from mangrove.sandbox.xrpl.node import XrplNode
from mangrove.sandbox.xrpl.queue import Traffic
from simulation.chaos import Chaos

Json = dict[str, Any]

# Less than a result must stand: a feed that is wrong for longer is rightly believed.
_FEED_LAG_SECONDS = 20 * 60
_MOST_STATES_BEHIND = 50
_SHORT_HISTORY_LEDGERS = 20
_FULL_LEDGER = Traffic(fills_ledgers=True)
_FULL_QUEUE = Traffic(fills_ledgers=True, bid_drops=30, fills_queue=True)


class LedgerServer:
    """The node as Mangrove reaches it: sometimes down, busy, forgetful or stuck at an old ledger.

    That ledger may be older than one that it has shown, as when a cluster changes servers.
    """

    def __init__(self, node: XrplNode, chaos: Chaos) -> None:
        self._node = node
        self._chaos = chaos
        self._states = deque([node.handle("server_state", {})], maxlen=_MOST_STATES_BEHIND)
        self._stuck_state: Json | None = None

    def answer(self, method: str, params: Json) -> Json:
        """The agents' own wallets, and the auditor, reach a node with none of these troubles."""
        if self._chaos.meets("fee queue full"):
            self._node.set_traffic(_FULL_QUEUE)
        elif self._chaos.meets("ledger full"):
            self._node.set_traffic(_FULL_LEDGER)
        if self._chaos.meets("history short"):
            self._node.keep_ledgers(_SHORT_HISTORY_LEDGERS)
        try:
            return self._answer(method, params)
        finally:
            self._node.set_traffic(Traffic())
            self._node.keep_ledgers(None)

    def _answer(self, method: str, params: Json) -> Json:
        if self._chaos.meets("ledger down"):
            raise httpx.ConnectError("down")
        if self._chaos.meets("ledger lagging"):
            self._stuck_state = self._stuck_state or self._chaos.random.choice(self._states)
            return self._answer_as_of(self._stuck_state, method, params)
        self._stuck_state = None
        result = self._node.handle(method, params)
        if method == "server_state":
            self._states.append(result)
        return result

    def _answer_as_of(self, state: Json, method: str, params: Json) -> Json:
        if method == "server_state":
            return state
        index = state["state"]["validated_ledger"]["seq"]
        params = dict(params)
        for name in ("ledger_index", "ledger_index_max"):
            if params.get(name) in ("validated", "current", -1):
                params[name] = index
            elif params.get(name, index) > index:
                return {"error": "lgrNotFound"}
        result = self._node.handle(method, params)
        is_ahead = method == "tx" and result.get("ledger_index", 0) > index
        return {"error": "txnNotFound"} if is_ahead else result


class _Reply:
    status_code = 200
    headers = httpx.Headers()

    def __init__(self, result: Json) -> None:
        self._body = json.dumps({"result": result}).encode()

    async def aiter_raw(self) -> AsyncIterator[bytes]:
        yield self._body


class LedgerConnection:
    """Stands where one process's HTTP client does."""

    def __init__(
        self, server: LedgerServer, chaos: Chaos, may_crash: Callable[[str], None]
    ) -> None:
        self._server = server
        self._chaos = chaos
        self._may_crash = may_crash

    @asynccontextmanager
    async def stream(self, _method: str, _url: str, *, json: Json) -> AsyncIterator[_Reply]:
        await self._chaos.latency()
        method, [params] = json["method"], json["params"]
        yield _Reply(
            self._submit(params) if method == "submit" else self._server.answer(method, params)
        )

    def _submit(self, params: Json) -> Json:
        self._may_crash("crash before a submission")
        if self._chaos.strikes("submission lost"):
            return {"engine_result": "tesSUCCESS"}
        result = self._server.answer("submit", params)
        self._may_crash("crash after a submission")
        if self._chaos.strikes("submission's reply lost"):
            raise httpx.ReadError("lost")
        return result

    async def aclose(self) -> None:
        pass


class Feed:
    name = "oracle"

    def __init__(self, chaos: Chaos) -> None:
        self.matches: dict[str, Match] = {}
        self._delayed: dict[str, Match] = {}
        self._chaos = chaos

    def report(self, match: Match) -> None:
        self.matches[match.id] = match
        asyncio.get_running_loop().call_later(
            _FEED_LAG_SECONDS, self._delayed.update, {match.id: match}
        )

    async def _view(self) -> dict[str, Match]:
        await self._chaos.latency()
        if self._chaos.meets("oracle down"):
            raise SourceError("it is down")
        return self._delayed if self._chaos.meets("oracle lagging") else self.matches

    async def fixtures(self, from_at: int, until_at: int) -> list[Match]:
        return [m for m in (await self._view()).values() if from_at <= m.kickoff_at <= until_at]

    async def results(self, match_ids: Sequence[str]) -> dict[str, Match]:
        view = await self._view()
        return {each: view[each] for each in match_ids if each in view}


class Storage:
    def __init__(self, chaos: Chaos) -> None:
        self.files: dict[str, bytes] = {}
        self._chaos = chaos

    async def check(
        self, storage_uri: str, content_hash: str, key_text: str, copying: Copying
    ) -> Check:
        await asyncio.sleep(self._chaos.random.random() ** 4 * 40)
        if not await self.is_fetchable(storage_uri):
            return Check("unverified", "No gateway answered.")
        sealed = self.files[storage_uri]
        try:
            plain = AESGCM(bytes.fromhex(key_text)).decrypt(sealed[:12], sealed[12:], None)
        except InvalidTag:
            return Check("mismatch", "The key does not open the file.")
        if hashlib.sha256(plain).hexdigest() != content_hash:
            return Check("mismatch", "It is another file.")
        copying.start()
        copying.write(sealed)
        return Check("verified", "It is the listed file.")

    def why_never_checked(self, storage_uri: str) -> None:
        return None

    async def is_fetchable(self, storage_uri: str) -> bool:
        return not self._chaos.meets("gateways down")
