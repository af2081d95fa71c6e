"""The whole system in one process: production code, reaching stand-ins over loopback sockets."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, closing
from functools import partial
from typing import Any, Self

from starlette.applications import Starlette

from mangrove.bootstrap import build_services
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.clock import SECOND, SystemClock, iso
from mangrove.core.settings import Settings
from mangrove.metrics.activity import ActivityLog
from mangrove.registry import Services
from mangrove.sandbox import control_admin, control_advance, control_fund
from mangrove.sandbox.clock import SandboxClock
from mangrove.sandbox.cloud.emulator import CloudEmulator
from mangrove.sandbox.cloud.state import open_state
from mangrove.sandbox.controls import Control, control_route
from mangrove.sandbox.folder import holding
from mangrove.sandbox.identity import (
    OPERATOR_ROOT,
    OperatorSecrets,
    derive,
    load_identity,
    xrpl_seed,
)
from mangrove.sandbox.ledgers import start_ledger
from mangrove.sandbox.loopback import Port, Servers, stay_on_this_machine
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.parts import Part, Site
from mangrove.sandbox.roster import start_parts
from mangrove.sandbox.timeline import Timeline
from mangrove.sandbox.wiring import require_firestore_emulator, sandbox_settings
from mangrove.sandbox.workers import Schedules, worker_urls, workers_app
from mangrove.sandbox.xrpl.node import XrplNode
from mangrove.secrets.port import CUSTODY_XRPL_SEED, OPERATOR_XRPL_SEED, SEALING_KEYS, Secrets
from mangrove.secrets.sealing import new_keyring
from mangrove.secrets.secret_manager import SecretManager
from mangrove.server.app import create_app
from mangrove.store.opening import open_store
from mangrove.store.queries import JOBS_DUE
from mangrove.tasks.jobs import PROMPT_HORIZON, Job, Jobs
from mangrove.watchdog.wallets import note_operator_addresses

OPERATOR_DROPS = 1_000_000_000
TREASURY_DROPS = 100_000_000
CUSTODY_DROPS = 1_000_000
"""The ledger's reserve, so that custody starts with nothing to spend."""

_MAX_JOBS_RESUMED = 200


class Sandbox:
    """An async context manager, entered once. Its attributes are set on entry."""

    urls: list[str]
    xrpl_url: str
    treasury_address: str
    operator_address: str
    clock: SandboxClock
    cloud: CloudEmulator
    ledger: XrplNode | None
    """The stand-in, unless another ledger was asked for."""
    parts: dict[str, Part]
    instances: list[Services]
    worker: Services

    def __init__(self, options: SandboxOptions) -> None:
        self.options = options

    async def __aenter__(self) -> Self:
        stay_on_this_machine()
        if self.options.store == "firestore":
            await require_firestore_emulator()
        async with AsyncExitStack() as stack:
            await self._start(stack)
            self._running = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.cloud.paused = True
        await self._running.aclose()

    async def advance(self, seconds: float) -> bool:
        """Move the clock, running what falls due. False if the work outlasted its time limit."""
        if seconds:
            self._chain.require_own_clock()
        return await self._timeline.advance(round(seconds * SECOND))

    async def fund(self, address: str, drops: int) -> None:
        await self._chain.fund(address, drops)

    async def _start(self, stack: AsyncExitStack) -> None:
        options = self.options
        servers = await stack.enter_async_context(Servers())
        stack.enter_context(holding(options.data))
        ports = [
            servers.reserve(0 if index else options.port) for index in range(options.instances)
        ]
        worker_port = servers.reserve()
        self.urls = [f"{port.origin}/mcp" for port in ports]

        identity = load_identity(options)
        self.clock = SandboxClock(options.data / "clock.json", SystemClock())
        self._chain = await start_ledger(options, self.clock, servers, stack)
        self.ledger, self.xrpl_url = self._chain.node, self._chain.url
        self.cloud = await stack.enter_async_context(self._new_cloud())
        root = self.cloud.ensure_secret(identity.project, OPERATOR_ROOT, secrets.token_hex)
        site = Site(options, self.clock, servers, stack, partial(derive, root), self._chain)
        self.parts = await start_parts(site)
        custody = XrplKey.from_seed(xrpl_seed(site.entropy("custody")))
        addresses = {
            "custody_address": custody.address,
            "xrpl_built_in_tokens": bool(options.network) and Settings().xrpl_built_in_tokens,
            **self._merged(lambda part: part.settings),
            "public_url": ports[0].origin,
            "test_funds_note": f"For test money, POST to {ports[0].origin}/sandbox/fund a JSON "
            "object with chain, address, token and amount.",
            **worker_urls(worker_port.origin),
            "cloud_emulator_host": self.cloud.host,
            "oidc_keys_url": self.cloud.oidc_keys_url,
            "xrpl_testnet_url": self._chain.url,
            "xrpl_standalone": bool(options.xrpl_url),
            "xrpl_testnet_faucet_url": self._chain.faucet_url,
        }
        settings = sandbox_settings(options, identity, addresses)
        self._provision_cloud(settings)
        operator = XrplKey.from_seed(xrpl_seed(site.entropy("xrpl")))
        self.operator_address, self.treasury_address = operator.address, settings.treasury_address
        await self._chain.open_account(self.operator_address, OPERATOR_DROPS)
        await self._chain.open_account(self.treasury_address, TREASURY_DROPS)
        await self._chain.open_account(custody.address, CUSTODY_DROPS)

        self.instances = [self._new_services(settings, stack) for _ in ports]
        first_keys = {
            OPERATOR_XRPL_SEED: operator.seed,
            CUSTODY_XRPL_SEED: custody.seed,
            **self._merged(lambda part: part.worker_secrets),
        }
        keys = partial(self.cloud.with_later_versions, settings.project, first_keys)
        worker_secrets = OperatorSecrets(keys, SecretManager(settings))
        self.worker = self._new_services(settings, stack, worker_secrets)
        self._describe_worker = partial(control_admin.describe, self.worker, keys)
        self._schedules = Schedules(self.cloud, self.worker, football="icp" in self.parts)
        self._schedules.create()
        flushes = [each.get(ActivityLog).flush for each in self.instances]
        followers = [self._chain.follow, *(f for p in self.parts.values() for f in p.followers)]
        self._timeline = Timeline(
            self.clock, self.cloud, self._schedules, self.worker.db, followers, flushes
        )

        # Requests must end before the services that they use are closed.
        stack.push_async_callback(servers.stop)
        await servers.serve(workers_app(self.worker), worker_port)
        for services, port in zip(self.instances, ports, strict=True):
            await servers.serve(self._entrypoint(services, port), port, guards_itself=True)
        await note_operator_addresses(self.worker)
        await self._resume_jobs()
        self.cloud.paused = False
        await self._schedules.follow_football()

    def _new_cloud(self) -> CloudEmulator:
        path = self.options.data / "cloud.db"
        # A task from an earlier run names a port that is no longer ours. Its job is in the store.
        with closing(open_state(path)) as state, state:
            state.execute("DELETE FROM tasks")
        cloud = CloudEmulator(clock=self.clock, state_path=path)
        cloud.paused = True
        return cloud

    def _merged(self, pick: Callable[[Part], Mapping[str, Any]]) -> dict[str, Any]:
        return {name: value for part in self.parts.values() for name, value in pick(part).items()}

    def _provision_cloud(self, settings: Settings) -> None:
        """What a deployment sets up in Google Cloud."""
        self.cloud.ensure_queue(settings.project, settings.region, settings.settlement_queue)
        self.cloud.ensure_secret(settings.project, SEALING_KEYS, new_keyring)

    def _new_services(
        self, settings: Settings, stack: AsyncExitStack, own_secrets: Secrets | None = None
    ) -> Services:
        store = open_store(settings, self.clock)
        if self.options.wrap_store:
            store = self.options.wrap_store(store)
        services = build_services(settings, clock=self.clock, store=store, secrets=own_secrets)
        stack.push_async_callback(services.close)
        return services

    def _entrypoint(self, services: Services, port: Port) -> Starlette:
        app = create_app(services, decorate_reply=None if self.options.network else _mark_sandbox)
        taps = [self._chain.tap(), *(tap for part in self.parts.values() for tap in part.taps)]
        controls: list[tuple[str, str, Control]] = [
            ("GET", "/sandbox", self._describe),
            ("GET", "/sandbox/admin", self._describe_worker),
            (
                "POST",
                "/sandbox/advance",
                partial(control_advance.advance, self.advance, self.clock),
            ),
            ("POST", "/sandbox/fund", partial(control_fund.fund, taps)),
            *(
                (method, path, partial(self._then_catch_up, control))
                for part in self.parts.values()
                for method, path, control in part.controls
            ),
        ]
        app.router.routes += [control_route(*control, port.hosts) for control in controls]
        return app

    async def _then_catch_up(self, control: Control, body: bytes) -> dict[str, Any]:
        """A change to a stand-in shows in the product by the time that its control answers."""
        reply = await control(body)
        await self._schedules.follow_football()
        return reply

    async def _describe(self, _: bytes) -> dict[str, Any]:
        return {
            "now": iso(self.clock.now()),
            "instances": self.urls,
            "xrpl_url": self.xrpl_url,
            "treasury_address": self.treasury_address,
            "operator_address": self.operator_address,
            "betting_token": self.options.betting_token,
            "custody_address": self.worker.settings.custody_address,
            **self._merged(lambda part: part.description),
        }

    async def _resume_jobs(self) -> None:
        soon = self.clock.now() + PROMPT_HORIZON
        page = await self.worker.db.query(
            Job, JOBS_DUE, soon, limit=_MAX_JOBS_RESUMED, skip_newer=True
        )
        for job in page.records:
            await self.worker.get(Jobs).prompt(job)


def _mark_sandbox(reply: dict[str, Any]) -> dict[str, Any]:
    """The stand-in plays testnet, and nobody should look for its money on the real one."""
    return {**reply, "sandbox": True} if "network" in reply else reply
