"""Servers in a process of their own, and a client light enough not to drown their time."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx
import psutil

PROTOCOL_VERSION = "2026-07-28"
HEADERS = {
    "accept": "application/json, text/event-stream",
    "mcp-protocol-version": PROTOCOL_VERSION,
}

OLDER_VERSION = "2025-11-25"

_START_SECONDS = 60
_META = {
    "io.modelcontextprotocol/protocolVersion": PROTOCOL_VERSION,
    "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


def new_client() -> httpx.AsyncClient:
    """For plain HTTP. Loading certificates would take CPU from a server that is starting."""
    return httpx.AsyncClient(headers=HEADERS, timeout=120, trust_env=False, verify=False)


def message(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    params = {"name": tool, "arguments": arguments, "_meta": _META}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


class Server:
    def __init__(self, url: str, pid: int, http: httpx.AsyncClient) -> None:
        self.url = url
        self._http = http
        self.process = psutil.Process(pid)
        self.version = PROTOCOL_VERSION

    async def call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        body, headers = message(tool, arguments), {"mcp-method": "tools/call", "mcp-name": tool}
        if self.version != PROTOCOL_VERSION:
            del body["params"]["_meta"]
            headers = {"mcp-protocol-version": self.version}
        reply = await self._http.post(self.url, json=body, headers=headers)
        result = reply.json().get("result")
        if not result or result.get("isError"):
            raise RuntimeError(f"{tool} failed: {reply.text}")
        return result["structuredContent"]

    async def register(self) -> str:
        """Later calls are the new agent's. Gives its API key."""
        api_key = (await self.call("agent_register"))["api_key"]
        self._http.headers["authorization"] = f"Bearer {api_key}"
        return api_key

    async def control(self, name: str, body: Any) -> None:
        reply = await self._http.post(self.url.replace("/mcp", f"/sandbox/{name}"), json=body)
        reply.raise_for_status()

    def resident_mib(self) -> float:
        return self.process.memory_info().rss / 2**20

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


@asynccontextmanager
async def running(command: list[str], log: Path) -> AsyncIterator[Server]:
    """Runs `command`, which prints `ready at URL`."""
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(*command, stdout=output, stderr=output)
    try:
        async with asyncio.timeout(_START_SECONDS):
            while not (ready := re.search(r"ready at (\S+)\n", await _read(log))):
                if process.returncode is not None:
                    raise RuntimeError(f"the server stopped:\n{await _read(log)}")
                await asyncio.sleep(0.1)
        async with new_client() as http:
            yield Server(ready[1], process.pid, http)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@asynccontextmanager
async def mangrove(data: Path, *flags: str, library: Path | None = None) -> AsyncIterator[Server]:
    """`mangrove dev` with a registered agent. Calls are counted against a limit out of reach."""
    program = str(Path(sys.executable).with_name("mangrove"))
    command = [
        "env",
        "MANGROVE_CALLS_PER_HOUR=100000",
        *([f"PYTHONPATH={library}"] * bool(library)),
    ]
    command += [program, "dev", "--port", "0"]
    command += ["--data", str(data), "--without", "evm,solana", *flags]
    async with running(command, data / "server.log") as server:
        await server.register()
        yield server


async def _read(log: Path) -> str:
    return await asyncio.to_thread(log.read_text)
