"""What a crowd of large, keyless request bodies adds to an entrypoint's memory."""

import asyncio
import json
import tempfile
import time
from pathlib import Path

import httpx

from bench.support import entrypoint, servers
from bench.support.figures import Figure
from mangrove.sandbox.ipfs.app import ipfs_app
from mangrove.sandbox.ipfs.blocks import Blocks
from mangrove.sandbox.loopback import Servers

BODIES = 32
TARGET_MIB = 150
UPLOAD = "0123456789abcdef" * 2**16
_FILLING_BYTES = 4 * 2**20 - 1_000

SHAPES = {
    "`[{},{},…]`": lambda: {"tags": [{}] * (_FILLING_BYTES // 3)},
    "one text of 4-byte characters": lambda: {"query": "\U0001f333" + "a" * _FILLING_BYTES},
}


async def run() -> list[Figure]:
    figures = []
    for name, arguments in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            added_mib, seconds = await _flood(Path(folder), arguments())
        figures += [
            Figure(f"{BODIES} of {name}: memory added", added_mib, "MiB", TARGET_MIB),
            Figure("a 1 MiB upload among them", seconds, "s"),
        ]
    return figures


async def _flood(data: Path, arguments: dict[str, object]) -> tuple[float, float]:
    message = servers.message("marketplace_search", arguments)
    body = json.dumps(message, separators=(",", ":"), ensure_ascii=False).encode()
    headers = {
        "content-type": "application/json",
        "mcp-method": "tools/call",
        "mcp-name": "marketplace_search",
    }
    async with Servers() as stand_ins, servers.new_client() as strangers:
        kubo = stand_ins.reserve()
        await stand_ins.serve(ipfs_app(Blocks(data / "ipfs")), kubo)
        storage = {"upload_provider": "kubo", "kubo_api_url": kubo.origin}
        async with entrypoint.cold(data, **storage) as server:
            await server.register()
            await server.call("marketplace_upload", content="warm")
            before_mib = server.resident_mib()
            posts = (
                strangers.post(server.url, content=body, headers=headers) for _ in range(BODIES)
            )
            *replies, seconds = await asyncio.gather(*posts, _upload(server))
            _require_refused(replies)
            return await asyncio.to_thread(_peak_mib, server.process.pid) - before_mib, seconds


async def _upload(server: servers.Server) -> float:
    started = time.perf_counter()
    reply = await server.call("marketplace_upload", content=UPLOAD)
    if reply["size_bytes"] != len(UPLOAD):
        raise RuntimeError(f"the upload went wrong: {reply}")
    return time.perf_counter() - started


def _require_refused(replies: list[httpx.Response]) -> None:
    for reply in replies:
        if reply.status_code != 413 and "VALIDATION_ERROR" not in reply.text:
            raise RuntimeError(f"a body got HTTP {reply.status_code}: {reply.text[:200]}")


def _peak_mib(pid: int) -> float:
    """By the kernel's own high-water mark, which no sampling could miss."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
