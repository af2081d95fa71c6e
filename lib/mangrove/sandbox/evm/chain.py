"""One local chain: anvil, behind a door that mines its blocks and saves each before answering.

anvil's own saving is by timer, so a kill would forget payments that the store remembers. Blocks
come when somebody is looking, so that an idle chain does not grow and still keeps wall time.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.signing import off_loop
from mangrove.core.clock import SECOND, SystemClock
from mangrove.core.http import fetch, new_http_client
from mangrove.sandbox.bodies import read_body
from mangrove.sandbox.evm.anvil import running_anvil
from mangrove.sandbox.evm.limits import Limits
from mangrove.sandbox.folder import StateFile
from mangrove.sandbox.options import SandboxError
from mangrove.sandbox.parts import Site

ADMIN = "0x00000000000000000000000000000000000ad314"
"""Owns the contracts. Nobody has its key: anvil is told to act for it."""

_BLOCK_SECONDS = 2
_PUBLIC_PREFIXES = ("eth_", "net_", "web3_")
_UNSIGNED_PREFIXES = ("eth_sendTransaction", "eth_sendUnsigned", "eth_sign")
_SEND = "eth_sendRawTransaction"
_MAX_REQUEST_BYTES = 1024 * 1024
_MAX_STATE_BYTES = 256 * 1024 * 1024
_ANVIL_SECONDS = 30
_ADMIN_GAS = {"gas": hex(10**7), "maxFeePerGas": hex(10**10), "maxPriorityFeePerGas": hex(10**6)}
_FLAGS = (
    *("--no-mining", "--no-cors", "--no-request-size-limit", "--disable-min-priority-fee"),
    *("--accounts", "0", "--prune-history", "128", "--block-base-fee-per-gas", "5000000"),
)


class _Saved(BaseModel):
    anvil_state: str


class _Call(BaseModel):
    id: int | str | None = None
    method: str
    params: list[Any] = []


class LocalChain:
    def __init__(
        self, network: EvmNetwork, http: httpx.AsyncClient, anvil_url: str, file: StateFile[_Saved]
    ) -> None:
        self.network = network
        self.url = ""
        self.mining = True
        """Switched off, transactions wait in the pool."""
        self.limits = Limits()
        self._http = http
        self._anvil_url = anvil_url
        self._file = file
        self._lock = asyncio.Lock()
        self._head_seconds = 0

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        """Changes made inside are saved together, before anybody sees them."""
        async with self._lock:
            yield
            await self._save()

    async def anvil(self, method: str, *params: Any) -> Any:
        reply = await self._forward(_Call(id=1, method=method, params=list(params)))
        if "error" in reply:
            raise SandboxError(f"anvil refused {method}: {reply['error']['message']}")
        return reply["result"]

    async def administer(self, contract: str, function: str, *arguments: Any) -> None:
        """Call a contract as its owner, in a block of its own."""
        await self.transact(contract, await off_loop(encode_call, function, *arguments))

    async def transact(self, contract: str, data: str) -> str:
        call = {"from": ADMIN, "to": contract, "data": data, **_ADMIN_GAS}
        tx_hash = await self.anvil("eth_sendTransaction", call)
        await self.mine()
        if (await self.anvil("eth_getTransactionReceipt", tx_hash))["status"] != "0x1":
            raise SandboxError(f"A call of {contract} failed on the local {self.network.name}.")
        return str(tx_hash)

    async def mine(self, not_before_seconds: int = 0) -> None:
        self._head_seconds = max(self._head_seconds, _wall_seconds(), not_before_seconds)
        await self.anvil("evm_mine", {"timestamp": self._head_seconds})

    async def resume(self) -> None:
        if saved := await asyncio.to_thread(self._file.read):
            await self.anvil("anvil_loadState", saved.anvil_state)
        head = await self.anvil("eth_getBlockByNumber", "latest", False)
        self._head_seconds = int(head["timestamp"], 16)
        await self.anvil("anvil_impersonateAccount", ADMIN)
        await self.anvil("anvil_setBalance", ADMIN, hex(10**24))

    async def answer(self, request: Request) -> Response:
        body = await read_body(request, _MAX_REQUEST_BYTES)
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            return JSONResponse(_error(None, -32700, "The request is not JSON."))
        if not isinstance(message, list):
            return JSONResponse(await self._answer_one(message))
        if len(message) > (most := self.limits.batch_size):
            return JSONResponse(_error(None, -32600, f"A batch holds at most {most} calls."))
        return JSONResponse([await self._answer_one(each) for each in message])

    async def _answer_one(self, message: object) -> dict[str, Any]:
        try:
            call = _Call.model_validate(message)
        except ValidationError:
            return _error(None, -32600, "A call needs a method, and its params as a list.")
        if call.method.startswith(_UNSIGNED_PREFIXES) or not call.method.startswith(
            _PUBLIC_PREFIXES
        ):
            return _error(call.id, -32601, "A public node does not offer this method.")
        async with self._lock:
            if self.mining and _wall_seconds() >= self._head_seconds + _BLOCK_SECONDS:
                await self.mine()
                await self._save()
            reply = await self._within_limits(call)
            if self.mining and call.method == _SEND and "result" in reply:
                await self.mine()
                await self._save()
            return reply

    async def _within_limits(self, call: _Call) -> dict[str, Any]:
        if self.limits == Limits():
            return await self._forward(call)
        head_number = int(await self.anvil("eth_blockNumber"), 16)
        if refusal := self.limits.refusal(call.method, call.params, head_number):
            return _error(call.id, *refusal)
        reply = await self._forward(call)
        is_hidden = self.limits.hides(call.method, reply.get("result"), head_number)
        return reply | {"result": None} if is_hidden else reply

    async def _save(self) -> None:
        saved = _Saved(anvil_state=await self.anvil("anvil_dumpState"))
        await asyncio.to_thread(self._file.write, saved)

    async def _forward(self, call: _Call) -> dict[str, Any]:
        reply = await fetch(
            self._http,
            "POST",
            self._anvil_url,
            timeout_seconds=_ANVIL_SECONDS,
            max_bytes=_MAX_STATE_BYTES,
            json={**call.model_dump(), "jsonrpc": "2.0", "id": 1},
        )
        return {**reply.json(), "id": call.id}


async def start_chain(site: Site, program: str, network: EvmNetwork) -> LocalChain:
    flags = [*_FLAGS, "--chain-id", str(network.chain_id)]
    anvil_url = await site.stack.enter_async_context(running_anvil(program, flags))
    http = await site.stack.enter_async_context(new_http_client())
    file = StateFile(site.options.data / f"evm-{network.chain_id}.json", _Saved)
    chain = LocalChain(network, http, anvil_url, file)
    await chain.resume()
    port = site.servers.reserve()
    await site.servers.serve(Starlette(routes=[Route("/", chain.answer, methods=["POST"])]), port)
    chain.url = f"{port.origin}/"
    return chain


def _wall_seconds() -> int:
    return SystemClock().now() // SECOND


def _error(call_id: int | str | None, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": call_id, "error": {"code": code, "message": message}}
