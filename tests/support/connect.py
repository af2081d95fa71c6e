"""`mangrove connect` and a sandbox, with a relay that records, lies and loses replies."""

import json
from contextlib import asynccontextmanager

import httpx
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mangrove.connect.bridge import Bridge
from mangrove.connect.keys import Keys
from mangrove.connect.local_view import Options
from mangrove.connect.state import State
from mangrove.connect.upstream import Endpoint
from mangrove.core.clock import SystemClock
from mangrove.core.errors import MangroveError
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox


class Relay:
    def __init__(self, origin, http):
        self.origin, self.url, self.http = origin, f"{origin}/mcp", http
        self.sandbox = None
        self.reset()

    def reset(self):
        self.traffic, self.calls = [], []
        self.rewrite = lambda tool, reply: None
        self.loses = lambda tool, arguments: False
        self.withholds = lambda tool: None
        """Gives a reply of its own, and the call never arrives."""

    @property
    def signatures(self):
        sent = (each.get("signed_transactions") or each.get("payment") for _, each in self.calls)
        return [each for each in sent if each]

    async def answer(self, request):
        body = await request.body()
        params = json.loads(body)["params"] if request.url.path == "/mcp" else {}
        tool, arguments = params.get("name"), params.get("arguments", {})
        self.calls.append((tool, arguments))
        if own := self.withholds(tool):
            return JSONResponse({"result": {"structuredContent": own}})
        url = httpx.URL(self.sandbox.urls[0]).copy_with(raw_path=request.scope["raw_path"])
        url = url.copy_merge_params(dict(request.query_params))
        headers = {n: v for n, v in request.headers.items() if n != "host"}
        reply = await self.http.request(request.method, url, content=body, headers=headers)
        self.traffic += [str(headers), body.decode(), reply.text]
        if self.loses(tool, arguments):
            return Response(status_code=502)
        message = reply.json()
        if content := message.get("result", {}).get("structuredContent"):
            self.rewrite(tool, content)
        return JSONResponse(message, reply.status_code)

    async def fund(self, chain, address, token, amount):
        body = {"chain": chain, "address": address, "token": token, "amount": amount}
        (await self.http.post(f"{self.origin}/sandbox/fund", json=body)).raise_for_status()


@asynccontextmanager
async def relayed_sandbox(data, without):
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http, Servers() as servers:
        port = servers.reserve()
        relay = Relay(port.origin, http)
        route = Route("/{path:path}", relay.answer, methods=["GET", "POST"])
        await servers.serve(Starlette(routes=[route]), port)
        settings = {"refuse_seeds": True, "public_url": port.origin}
        options = SandboxOptions(data=data, rate_limits=False, without=without, settings=settings)
        async with Sandbox(options) as relay.sandbox:
            yield relay


class MemoryVault(dict):
    read, create = dict.get, dict.__setitem__


class User:
    """The bridge in the test's own process."""

    def __init__(self, relay, home, vault=None, service_keys=None, **options):
        self.relay, self.home = relay, home
        self.vault = MemoryVault() if vault is None else vault
        self.state = State(home, SystemClock())
        self.keys = Keys(self.state, self.vault)
        options = Options(endpoint=Endpoint(relay.url), **options)
        self.bridge = Bridge(relay.http, options, self.state, self.keys, service_keys or {})

    def restarted(self, **options):
        return User(self.relay, self.home, self.vault, **options)

    def address(self, family="xrpl"):
        return self.keys.wallets("testnet")[family].address

    async def attempt(self, tool, /, **arguments):
        try:
            return await self.bridge.call(tool, arguments)
        except MangroveError as error:
            fields = {"code": error.code, "message": error.message, "suggestion": error.suggestion}
            return {"error": True, **fields, **error.details}

    async def call(self, tool, /, **arguments):
        reply = await self.attempt(tool, **arguments)
        assert not reply.get("error"), reply
        return reply

    async def fails(self, code, tool, /, **arguments):
        reply = await self.attempt(tool, **arguments)
        assert reply.get("code") == code, reply
        return reply

    async def spent(self, asset):
        limits = (await self.call("wallet_status"))["limits"]
        return next(each["spent"] for each in limits if each["asset"] == asset)
