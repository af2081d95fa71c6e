"""JSON-RPC calls to one chain's servers, singly or in batches."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx
from more_itertools import chunked
from pydantic import BaseModel, TypeAdapter, ValidationError

from mangrove.chains.evm.models import RefusedError, RevertedError, unusable
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.rpc import LacksError, RpcServer, RpcServers, retry_after_seconds
from mangrove.core.http import HttpError

Call = tuple[str, list[Any]]

_EXECUTION_REVERTED = 3
_MOST_IN_A_BATCH = 10  # What Base's public server takes.
_OVER_ITS_RATE = re.compile(r"rate.?limit|too many requests|per second", re.IGNORECASE)


class _Refusal(BaseModel):
    code: int
    message: str


class _Reply(BaseModel):
    id: int | None = None
    result: Any = None
    error: _Refusal | None = None


class _RefusedError(LacksError):
    def __init__(self, reason: str) -> None:
        super().__init__("it refused a request")
        self.reason = reason


_REPLIES = TypeAdapter(list[_Reply])


class Transport:
    def __init__(self, servers: RpcServers, network: EvmNetwork) -> None:
        self.servers = servers
        self._network = network

    async def result(self, method: str, params: list[Any]) -> Any:
        (result,) = await self.results([(method, params)])
        if isinstance(result, RevertedError):
            raise result
        return result

    async def results(self, calls: Sequence[Call]) -> list[Any]:
        """Each call's result, or the RevertedError of one that its contract refused."""
        found: dict[int, Any] = {}

        async def ask(server: RpcServer) -> None:
            await self._identify(server)
            # After a refusal for its rate, or on the next server, only the rest are asked.
            left = [(at, call) for at, call in enumerate(calls) if at not in found]
            for batch in chunked(left, _MOST_IN_A_BATCH):
                replies = await _exchange(server, dict(batch))
                for at, reply in replies.items():
                    if not reply.error:
                        found[at] = reply.result
                    elif _is_revert(reply.error):
                        found[at] = RevertedError(self._network, reply.error.message)
                for at, reply in replies.items():
                    if reply.error and at not in found:
                        raise _failure(server, reply.error)

        try:
            await self.servers.ask(ask)
        except _RefusedError as error:
            raise RefusedError(self._network, error.reason) from None
        except HttpError as error:
            raise unusable(self._network, str(error), retry_after_seconds(error)) from None
        return [found[at] for at in range(len(calls))]

    async def _identify(self, server: RpcServer) -> None:
        if server.is_identified:
            return
        reply = (await _exchange(server, {0: ("eth_chainId", [])}))[0]
        if reply.error:
            failure = _failure(server, reply.error)
            raise (
                HttpError("it does not name its chain")
                if type(failure) is _RefusedError
                else failure
            )
        if not re.fullmatch("0x[0-9a-fA-F]{1,16}", str(reply.result)):
            raise HttpError("its reply is malformed")
        if (chain_id := int(reply.result, 16)) != self._network.chain_id:
            raise HttpError(f"it serves chain {chain_id}, not {self._network.chain_id}")
        server.is_identified = True


async def _exchange(server: RpcServer, calls: dict[int, Call]) -> dict[int, _Reply]:
    messages = [
        {"jsonrpc": "2.0", "id": at, "method": method, "params": params}
        for at, (method, params) in calls.items()
    ]
    if len(messages) > 1:
        answer = await server.post(messages)
        with suppress(HttpError, ValidationError):
            by_id = {each.id: each for each in _REPLIES.validate_python(answer.json())}
            if answer.status == httpx.codes.OK and by_id.keys() == calls.keys():
                return {at: by_id[at] for at in calls}
    # Some servers take no batches, or only smaller ones.
    return {at: await _one(server, message) for at, message in zip(calls, messages, strict=True)}


async def _one(server: RpcServer, message: object) -> _Reply:
    answer = await server.post(message)
    try:
        reply = _Reply.model_validate(answer.json())
    except ValidationError:
        raise HttpError("its reply is malformed") from None
    if answer.status != httpx.codes.OK and not reply.error:
        raise HttpError(f"it answered HTTP {answer.status}")
    return reply


def _is_revert(refusal: _Refusal) -> bool:
    return refusal.code == _EXECUTION_REVERTED or "revert" in refusal.message


def _failure(server: RpcServer, refusal: _Refusal) -> HttpError:
    if refusal.code == httpx.codes.TOO_MANY_REQUESTS or _OVER_ITS_RATE.search(refusal.message):
        return server.busy()
    return _RefusedError(refusal.message)
