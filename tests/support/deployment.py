"""Production processes, started by their production commands, against the stand-ins.

They run from the checkout or from bundles. Only their clock is not production's: it follows the
sandbox's, through `clock_site/sitecustomize.py`.
"""

import asyncio
import json
import os
import secrets
import signal
import socket
import sys
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from mangrove.bootstrap import build_services
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.clock import SECOND, SystemClock
from mangrove.sandbox.clock import SandboxClock
from mangrove.sandbox.cloud.emulator import CloudEmulator
from mangrove.sandbox.identity import derive, load_identity
from mangrove.sandbox.ledgers import start_ledger
from mangrove.sandbox.loopback import HOST, Servers, stay_on_this_machine
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.parts import Site
from mangrove.sandbox.roster import PARTS, start_parts
from mangrove.sandbox.system import CUSTODY_DROPS, OPERATOR_DROPS, TREASURY_DROPS
from mangrove.sandbox.timeline import Timeline
from mangrove.sandbox.wiring import sandbox_settings
from mangrove.sandbox.workers import Schedules
from mangrove.secrets.port import CUSTODY_XRPL_SEED, OPERATOR_XRPL_SEED, SEALING_KEYS
from mangrove.secrets.sealing import new_keyring

CHECKOUT = Path(__file__).resolve().parents[2]
BUNDLE_OF = {
    "settlement": "settlement",
    "sync_fixtures": "oracle_sync",
    "resolve_markets": "oracle_sync",
    "metrics_rollup": "metrics_rollup",
}


def from_checkout(bundle):
    """The Python to run, and the folder that holds main.py."""
    return Path(sys.executable), CHECKOUT / "functions" / bundle


class Process:
    """One instance. Its port is held for it, so it keeps its URL over a restart."""

    def __init__(self, component, source, log):
        self._held = socket.socket()
        self._held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._held.bind((HOST, 0))
        self.port = self._held.getsockname()[1]
        self.origin = f"http://{HOST}:{self.port}"
        self.env = {}
        self.library = None
        """A folder with another release's `mangrove`, for its next start."""
        python, self._folder = source(BUNDLE_OF.get(component, component))
        framework = ["-m", "functions_framework", "--target", component]
        self._command = [python, *(["main.py"] if component == "mcp_entry" else framework)]
        self._log = log
        # gunicorn keeps a socket there under a fixed name, and a socket's path must be short.
        self._home = TemporaryDirectory()
        self._process = None

    @property
    def output(self):
        """All that it has printed, over every start."""
        return self._log.read_text()

    @property
    def logs(self):
        return [json.loads(line) for line in self.output.splitlines()]

    async def start(self):
        env = {**self.env, "HOME": self._home.name, "HOST": HOST, "PORT": str(self.port)}
        if self.library:
            env["PYTHONPATH"] += f"{os.pathsep}{self.library}"
        with self._log.open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *self._command, cwd=self._folder, env=env, stdout=log, stderr=log, process_group=0
            )
        async with httpx.AsyncClient(verify=False, trust_env=False, timeout=120) as http:
            async with asyncio.timeout(180):
                while True:
                    assert self._process.returncode is None, self.output
                    with suppress(httpx.TransportError):
                        return await http.get(f"{self.origin}/robots.txt")
                    await asyncio.sleep(0.1)

    async def stop(self):
        """SIGTERM, as Cloud Run sends it. Gives the exit status."""
        self._process.terminate()
        return await self._process.wait()

    async def kill(self):
        """kill -9, of the framework's worker too."""
        if self._process and self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            await self._process.wait()

    async def restart(self):
        await self.kill()
        await self.start()

    async def close(self):
        await self.kill()
        self._held.close()
        self._home.cleanup()


class Deployment:
    """An async context manager. Agents and sales take it in place of a sandbox.

    `parts` are the stand-ins beside the ledger and the cloud, `functions` the targets that run,
    `env` more variables for every process, and `options` those of SandboxOptions.
    """

    def __init__(
        self, data, *, source=from_checkout, parts=(), functions=(*BUNDLE_OF,), env=(), **options
    ):
        options = {"rate_limits": False, **options}
        self.options = SandboxOptions(data=data, without=PARTS.keys() - set(parts), **options)
        self._source, self._targets, self._env = source, functions, dict(env)

    async def __aenter__(self):
        stay_on_this_machine()
        self.options.data.mkdir(parents=True, exist_ok=True)
        async with AsyncExitStack() as stack:
            await self._start(stack)
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        self.cloud.paused = True
        await self._running.aclose()

    @property
    def processes(self):
        return [*self.entrypoints, *self.functions.values()]

    async def advance(self, seconds):
        """Move every process's clock, running what falls due. All the functions must be up."""
        return await self._timeline.advance(round(seconds * SECOND))

    async def fund(self, address, drops):
        await self._chain.fund(address, drops)

    async def _start(self, stack):
        options = self.options
        servers = await stack.enter_async_context(Servers())
        self.clock = SandboxClock(options.data / "clock.json", SystemClock())
        self._chain = await start_ledger(options, self.clock, servers, stack)
        self.ledger, self.xrpl_url = self._chain.node, self._chain.url
        self.cloud = await stack.enter_async_context(CloudEmulator(clock=self.clock))
        self.cloud.paused = True
        entropy = partial(derive, secrets.token_hex())
        site = Site(options, self.clock, servers, stack, entropy, self._chain)
        self.parts = await start_parts(site)

        def process(component, name):
            made = Process(component, self._source, options.data / f"{name}.log")
            stack.push_async_callback(made.close)
            return made

        self.entrypoints = [process("mcp_entry", f"entry-{n}") for n in range(options.instances)]
        self.urls = [f"{each.origin}/mcp" for each in self.entrypoints]
        functions = {target: process(target, target) for target in BUNDLE_OF}
        self.functions = {target: functions[target] for target in self._targets}
        await self._provision({f"{name}_url": f"{f.origin}/" for name, f in functions.items()})

        self.observer = build_services(self.settings, clock=self.clock)
        """For a test to read the store with. It serves nothing."""
        stack.push_async_callback(self.observer.close)
        schedules = Schedules(self.cloud, self.observer, football="icp" in self.parts)
        schedules.create()
        followers = [self._chain.follow, *(f for p in self.parts.values() for f in p.followers)]
        self._timeline = Timeline(
            self.clock, self.cloud, schedules, self.observer.db, followers, []
        )
        async with asyncio.TaskGroup() as starting:
            for each in self.processes:
                each.env = self._environment()
                starting.create_task(each.start())
        self.cloud.paused = False

    async def _provision(self, urls):
        operator, custody = XrplKey.generate(), XrplKey.generate()
        self.keys = {SEALING_KEYS: new_keyring()}
        self.keys |= {OPERATOR_XRPL_SEED: operator.seed, CUSTODY_XRPL_SEED: custody.seed}
        addresses = {"custody_address": custody.address, "xrpl_built_in_tokens": False}
        for part in self.parts.values():
            addresses |= part.settings
            self.keys |= part.worker_secrets
        addresses |= urls | {
            "public_url": self.entrypoints[0].origin,
            "cloud_emulator_host": self.cloud.host,
            "oidc_keys_url": self.cloud.oidc_keys_url,
            "xrpl_testnet_url": self._chain.url,
            "xrpl_testnet_faucet_url": self._chain.faucet_url,
        }
        settings = sandbox_settings(self.options, load_identity(self.options), addresses)
        self.settings = settings
        self.operator_address, self.treasury_address = operator.address, settings.treasury_address
        self.cloud.ensure_queue(settings.project, settings.region, settings.settlement_queue)
        for name, value in self.keys.items():
            self.cloud.ensure_secret(settings.project, name, lambda value=value: value)
        await self._chain.open_account(operator.address, OPERATOR_DROPS)
        await self._chain.open_account(self.treasury_address, TREASURY_DROPS)
        await self._chain.open_account(custody.address, CUSTODY_DROPS)

    def _environment(self):
        chosen = self.settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        env = {f"MANGROVE_{name.upper()}": _as_variable(value) for name, value in chosen.items()}
        if self.options.store == "firestore":
            env["FIRESTORE_EMULATOR_HOST"] = os.environ["FIRESTORE_EMULATOR_HOST"]
        return env | {
            "NO_GCE_CHECK": "true",
            "PYTHONPATH": str(Path(__file__).with_name("clock_site")),
            "SANDBOX_CLOCK_FILE": str(self.options.data / "clock.json"),
            **self._env,
        }


def _as_variable(value):
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return ",".join(value) if isinstance(value, list) else str(value)
