"""The composition root: the one place that builds the services from settings."""

from mangrove.bootstrap import (
    dex,
    foundation,
    integrations,
    marketplace,
    metrics,
    predictions,
    statements,
    wallets,
    x402,
)
from mangrove.core.clock import Clock, SystemClock
from mangrove.core.settings import Settings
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
    for feature in (
        wallets,
        x402,
        marketplace,
        predictions,
        dex,
        metrics,
        integrations,
        statements,
    ):
        feature.build(services)
    watchdog = services.add(Watchdog(services))
    services.add(JobRunner(db, services.get(Jobs), services.job_handlers, watchdog.watch))
    return services
