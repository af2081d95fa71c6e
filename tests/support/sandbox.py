"""Fixtures that run the whole system: in the test's event loop, or as `mangrove dev`."""

import asyncio
import itertools
import os
import re
import signal
import sys
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from mangrove.core.clock import DAY
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions
from tests.support.agents import Agents

MANGROVE = str(Path(sys.executable).with_name("mangrove"))
SLOW_CHAINS = ("icp", "evm", "solana")
"""Left out unless a test asks: `chains=["evm"]`, the ICRC token, or a `--without` flag."""
PATIENT_WITH_THE_LEDGER = {"xrpl_timeout_seconds": 30}
"""For a burst of calls. The ledger shares their event loop, so it answers only after them."""


def _sandbox(chains=(), **options):
    # Imported late: every test loads this plugin, and most need none of the system.
    from mangrove.sandbox.system import Sandbox

    if options.get("betting_token") == "icrc":
        chains = [*chains, "icp"]
    # On a busy machine the usual wait can run out, and a call would answer `pending`.
    options["settings"] = {"operation_wait_seconds": 60, **options.get("settings", {})}
    return Sandbox(SandboxOptions(without=set(SLOW_CHAINS) - set(chains), **options))


@pytest.fixture(scope="session")
def _few_signing_keys():
    """An RSA key takes longer to make than the rest of a sandbox does to start."""
    from mangrove.sandbox.cloud import tokens

    keys = itertools.cycle([tokens._new_key() for _ in range(3)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "_new_key", keys.__next__)
        yield


@pytest.fixture(autouse=True)
def _few_looks_at_escrows(request, monkeypatch):
    """Days pass in a few stops of the clock, and not in one an hour. Deadlines keep their time."""
    if {"start_sandbox", "module_sandbox", "deployment"} & set(request.fixturenames):
        monkeypatch.setattr("mangrove.escrow.rules._WATCH_EVERY", DAY)


@pytest.fixture(scope="session", params=["sqlite", "firestore"])
def shared_store(request):
    if request.param == "firestore":
        request.getfixturevalue("firestore_host")
    return request.param


@pytest.fixture(scope="session")
async def shared_sandboxes(tmp_path_factory):
    """Gives the one sandbox for a store. Both stay up, so tests may come in any order."""
    started = {}
    async with AsyncExitStack() as stack:

        async def get(store):
            if store not in started:
                data = tmp_path_factory.mktemp(store)
                started[store] = await stack.enter_async_context(
                    _sandbox(data=data, store=store, instances=2, rate_limits=False)
                )
            return started[store]

        yield get


@pytest.fixture(scope="session")
async def sandbox(shared_store, shared_sandboxes):
    """Two instances with no rate limits, shared: keep to your own agents, wallets and listings."""
    return await shared_sandboxes(shared_store)


@pytest.fixture
async def start_sandbox(tmp_path_factory, _few_signing_keys):
    """`await start_sandbox(**options)` gives a private sandbox; see SandboxOptions.

    Rate limits are off unless asked for. `store="firestore"` needs the `firestore_host` fixture.
    `ledger_through=faulty_ledger` puts that fixture between Mangrove and the ledger.
    """
    async with AsyncExitStack() as stack:

        async def start(*, ledger_through=None, **options):
            options = {"data": tmp_path_factory.mktemp("data"), "rate_limits": False, **options}
            if ledger_through:
                detour = {"xrpl_testnet_url": ledger_through.url}
                options["settings"] = {**options.get("settings", {}), **detour}
            started = _sandbox(**options)
            if ledger_through:
                ledger_through.sandbox = started
            return await stack.enter_async_context(started)

        yield start


@pytest.fixture(scope="module")
async def module_sandbox(tmp_path_factory, _few_signing_keys):
    """`await module_sandbox(**options)` gives the one sandbox that a file's tests share for those.

    A test must not count on what it holds already. One that moves the clock far is faster alone.
    """
    started = {}
    async with AsyncExitStack() as stack:

        async def get(**options):
            if (name := repr(options)) not in started:
                data = tmp_path_factory.mktemp("data")
                made = _sandbox(**{"data": data, "rate_limits": False, **options})
                started[name] = await stack.enter_async_context(made)
            return started[name]

        yield get


@pytest.fixture
async def agents():
    made = Agents()
    yield made
    await made.close()


@pytest.fixture
def new_agent(request, agents):
    """`await new_agent(instance=0, wallet=True, sandbox=None)` registers an agent.

    With no `sandbox` it joins the shared one, for which the test must ask too.
    """
    shared = request.getfixturevalue("sandbox") if "sandbox" in request.fixturenames else None

    async def register(instance=0, wallet=True, sandbox=None):
        assert sandbox or shared, "ask for the `sandbox` fixture, or pass sandbox= to new_agent"
        return await agents.register(sandbox or shared, instance, wallet)

    return register


class FaultyLedger:
    """Stands between Mangrove and the ledger. A test's own `ledger_call` goes round it.

    Each fault lasts for a `with` block, and hits the named RPC methods, or all of them.
    """

    def __init__(self, url, http):
        self.url = url
        self.sandbox = None
        self.hit = asyncio.Event()
        """Set once a request has met the current fault."""
        self._http = http
        self._fault = None
        self._methods = ()
        self._mended = asyncio.Event()

    def down(self, *methods):
        """Requests are answered 503 and never arrive."""
        return self._failing("down", methods)

    def hanging(self, *methods):
        """Requests wait for the block to end, and arrive then if their sender still waits."""
        return self._failing("hanging", methods)

    def losing_replies(self, *methods):
        """Requests arrive and take effect, but are answered 503."""
        return self._failing("losing_replies", methods)

    @contextmanager
    def _failing(self, fault, methods):
        self._fault, self._methods, self._mended = fault, methods, asyncio.Event()
        self.hit.clear()
        try:
            yield
        finally:
            self._fault = None
            self._mended.set()

    async def relay(self, request):
        message = await request.json()
        fault = self._fault if not self._methods or message["method"] in self._methods else None
        if fault:
            self.hit.set()
        if fault == "hanging":
            await self._mended.wait()
        if fault == "down" or (fault == "hanging" and await request.is_disconnected()):
            return Response(status_code=503)
        reply = await self._http.post(self.sandbox.xrpl_url, json=message)
        if fault == "losing_replies":
            return Response(status_code=503)
        return Response(reply.content, reply.status_code, media_type="application/json")


@pytest.fixture
async def faulty_ledger():
    async with httpx.AsyncClient(verify=False, trust_env=False) as http, Servers() as servers:
        port = servers.reserve()
        ledger = FaultyLedger(f"{port.origin}/", http)
        await servers.serve(Starlette(routes=[Route("/", ledger.relay, methods=["POST"])]), port)
        yield ledger


class DevProcess:
    """The real `mangrove dev`. Each start takes new ports, and agents made on it follow."""

    def __init__(self, data, log, flags=(), env=None):
        self.data = data
        self._log = log
        self._command = [MANGROVE, "dev", "--data", str(data), "--port", "0"]
        without = [name for name in SLOW_CHAINS if name != "icp" or "icrc" not in flags]
        self._command += ["--without", ",".join(without), *flags]
        self._env = {**os.environ, **(env or {})}
        self._process = None
        log.touch()

    @property
    def output(self):
        """All that it has printed and logged, over every start."""
        return self._log.read_text()

    async def start(self):
        seen = len(self.output)
        with self._log.open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *self._command, stdout=log, stderr=log, env=self._env
            )
        async with asyncio.timeout(120):
            while not (ready := re.search(r"ready at (http://\S+)/mcp", self.output[seen:])):
                assert self._process.returncode is None, self.output[seen:]
                await asyncio.sleep(0.05)
        self.origin = ready[1]
        described = await self._control("GET", "/sandbox")
        self.urls = described["instances"]
        self.xrpl_url = described["xrpl_url"]
        self.treasury_address = described["treasury_address"]
        self.operator_address = described["operator_address"]
        return self

    async def stop(self, with_signal=signal.SIGTERM):
        """Gives the exit status."""
        if self._process.returncode is None:
            self._process.send_signal(with_signal)
        return await self._process.wait()

    async def kill(self):
        await self.stop(signal.SIGKILL)

    async def restart(self):
        """kill -9, then start on the same folder."""
        await self.kill()
        await self.start()

    async def advance(self, seconds):
        return (await self._control("POST", "/sandbox/advance", {"seconds": seconds}))["idle"]

    async def fund(self, address, drops):
        await self._control("POST", "/sandbox/fund", {"address": address, "amount": f"{drops}e-6"})

    async def _control(self, method, path, body=None):
        async with httpx.AsyncClient(verify=False, trust_env=False, timeout=120) as http:
            reply = await http.request(method, self.origin + path, json=body)
        assert reply.is_success, reply.text
        return reply.json()


@pytest.fixture
async def start_dev(tmp_path):
    """`await start_dev(*flags, env=None)` gives a running DevProcess, killed after the test."""
    numbers = itertools.count()
    async with AsyncExitStack() as stack:

        async def start(*flags, env=None):
            name = f"dev-{next(numbers)}"
            process = DevProcess(tmp_path / name, tmp_path / f"{name}.log", flags, env)
            stack.push_async_callback(process.kill)
            return await process.start()

        yield start
