"""A quote on the XRP Ledger, through MCP, when each request to the ledger takes 200 ms."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from bench.support.figures import Figure
from bench.support.servers import Server, new_client
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox

REQUEST_SECONDS = 0.2
ROUNDS = 15


async def run() -> list[Figure]:
    async def slow_ledger(request: Request) -> JSONResponse:
        delay = asyncio.create_task(asyncio.sleep(REQUEST_SECONDS))
        message = await request.json()
        assert sandbox.ledger
        result = sandbox.ledger.handle(message["method"], message["params"][0])
        await delay
        return JSONResponse({"result": result})

    with tempfile.TemporaryDirectory() as folder:
        async with (
            Servers() as servers,
            new_client() as http,
        ):
            port = servers.reserve()
            await servers.serve(Starlette(routes=[Route("/", slow_ledger, methods=["POST"])]), port)
            options = SandboxOptions(
                data=Path(folder),
                without=("evm", "solana", "icp", "ipfs"),
                rate_limits=False,
                settings={"xrpl_testnet_url": f"{port.origin}/"},
            )
            async with Sandbox(options) as sandbox:
                server = Server(sandbox.urls[0], os.getpid(), http)
                await server.register()
                # Plain "USD" means RLUSD, so the other dollar goes by its id.
                dollar = sandbox.parts["liquidity"].handle.tokens["USD"]
                pairs = (("XRP", "RLUSD"), (dollar, "RLUSD"))
                return [figure for pair in pairs for figure in await _measure(server, *pair)]


async def _measure(server: Server, sell: str, buy: str) -> list[Figure]:
    samples = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        await server.call("dex_get_quote", input_token=sell, output_token=buy, amount=5_000)
        samples.append(time.perf_counter() - started)
    median = statistics.median(samples)
    return [
        Figure(f"{sell.partition('.')[0]} to {buy}, median", median * 1000, "ms"),
        Figure("the same, over one request's time", median / REQUEST_SECONDS, "times", at_most=1.2),
    ]
