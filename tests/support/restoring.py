"""A deployment that loses its store, and gets an export back in a new one."""

import itertools

import pytest

from mangrove.admin import controls
from mangrove.admin.reconcile.service import reconcile
from mangrove.admin.transfer.exporting import export_store
from mangrove.admin.transfer.importing import PAUSED_BY_IMPORT, import_store
from mangrove.bootstrap import build_services
from mangrove.operations.pauses import HOLDS_WITHIN
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox
from mangrove.store import gate
from mangrove.store.database import Database
from mangrove.store.opening import open_ungated_store


class Deployment:
    """The ledger and the secrets outlast each sandbox. Agents made on it follow."""

    def __init__(self, folder):
        self._folder = folder
        self._numbers = itertools.count()
        self.sandbox = None

    def __getattr__(self, name):
        return getattr(self.sandbox, name)

    async def start(self, store="sqlite", **options):
        self._options = options
        await self._run(store, {})
        return self

    async def _run(self, store, settings):
        is_icrc = self._options.get("betting_token") == "icrc"
        options = SandboxOptions(
            data=self._folder / "data",
            rate_limits=False,
            without={"evm", "solana", *([] if is_icrc else ["icp"])}
            - set(self._options.get("chains", ())),
            settings={**self._options.get("settings", {}), **settings, "store": store},
            betting_token="icrc" if is_icrc else "xrp",
        )
        self.sandbox = await Sandbox(options).__aenter__()

    async def stop(self):
        if self.sandbox:
            running, self.sandbox = self.sandbox, None
            await running.__aexit__()

    async def export(self):
        path = self._folder / f"{next(self._numbers)}.jsonl"
        await export_store(self.worker.db, "testnet", path)
        return path

    async def restore(self, path, store="sqlite"):
        name = f"restored-{next(self._numbers)}"
        place = {"sqlite_path": self._folder / f"{name}.db", "firestore_database": name}
        settings, clock = self.worker.settings, self.clock
        await self.stop()
        empty = open_ungated_store(settings.model_copy(update={**place, "store": store}), clock)
        try:
            await import_store(Database(empty, clock), "testnet", path)
        finally:
            await empty.close()
        await self._run(store, place)

    async def restart_on(self, store, **place):
        await self.stop()
        await self._run(store, place)

    async def reconcile(self, apply=False):
        """With services of its own, as the command has."""
        services = build_services(self.worker.settings, clock=self.clock)
        try:
            return await reconcile(services, apply=apply)
        finally:
            await services.close()

    async def resume(self):
        await controls.resume(self.worker.db, PAUSED_BY_IMPORT)
        await self.advance(HOLDS_WITHIN / 1000)


@pytest.fixture
async def deployment(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "SHUTS_WITHIN_SECONDS", 0)
    made = Deployment(tmp_path)
    yield made
    await made.stop()
