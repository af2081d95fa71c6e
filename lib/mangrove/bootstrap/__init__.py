"""The composition root: the one place that builds the services from settings."""

from mangrove.bootstrap import (
    akash,
    betting_funds,
    betting_markets,
    dex,
    foundation,
    marketplace,
    metering,
    metrics,
    networks,
    statements,
    wallets,
)
from mangrove.bootstrap import x402 as x402
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import Clock, SystemClock
from mangrove.core.settings import Settings
from mangrove.predictions.markets.feed import FeedHealth
from mangrove.registry import Services
from mangrove.secrets.port import Secrets
from mangrove.secrets.secret_manager import SecretManager
from mangrove.store.database import Database
from mangrove.store.opening import open_store
from mangrove.store.port import Store
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.jobs import Jobs
from mangrove.tasks.port import TaskQueue
from mangrove.tasks.runner import JobRunner
from mangrove.watchdog.service import Watchdog

__all__ = ["Services", "build_services"]


def build_services(
    settings: Settings,
    *,
    clock: Clock | None = None,
    store: Store | None = None,
    queue: TaskQueue | None = None,
    secrets: Secrets | None = None,
) -> Services:
    """Contacts nothing: each outside service is reached on first use."""
    clock = clock or SystemClock()
    db = Database(store or open_store(settings, clock), clock)
    services = Services(settings, db, secrets or SecretManager(settings))
    foundation.build(services, queue or CloudTasksQueue(settings))
    wallets.build(services)
    x402.build(services)
    marketplace.build(services)
    betting_markets.build(services, betting_funds.build(services))

    async def ledger_problem() -> None:
        await services.get(XrplNetworks).get(settings.network).state()

    services.health_checks["ledger"] = ledger_problem
    if settings.betting_is_on:
        services.health_checks["oracle"] = services.get(FeedHealth).problem
    for feature in (dex, metering, metrics, akash, networks, statements):
        feature.build(services)
    watchdog = services.add(Watchdog(services))
    services.add(JobRunner(db, services.get(Jobs), services.job_handlers, watchdog.watch))
    return services
