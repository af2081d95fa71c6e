"""Whether Firestore is still making its daily backup. It logs no failure that could be watched."""

from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, cast

from mangrove.core.clock import DAY, HOUR, iso, to_instant
from mangrove.core.google import GoogleClient, GoogleError
from mangrove.core.settings import Settings
from mangrove.store import gate
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.watchdog.models import Finding

if TYPE_CHECKING:
    from google.cloud.firestore_admin_v1.services.firestore_admin import FirestoreAdminAsyncClient

# A day's backup may come at any hour of that day.
_OLDEST_BACKUP = 2 * DAY + 2 * HOUR


class Home(Record):
    collection: ClassVar[str] = gate.HOME.collection
    ID: ClassVar[str] = gate.HOME.id

    database: str
    since: int


def _import_client() -> "type[FirestoreAdminAsyncClient]":
    from google.cloud.firestore_admin_v1.services.firestore_admin import FirestoreAdminAsyncClient

    return FirestoreAdminAsyncClient


async def note_home(db: Database, settings: Settings) -> Home:
    async def work(tx: Transaction) -> Home:
        if (home := await tx.get(Home, Home.ID)) is None:
            tx.save(home := Home(id=Home.ID, database=settings.firestore_database, since=tx.now))
        return home

    return await db.transact(work)


async def stale_backups(db: Database, settings: Settings) -> list[Finding]:
    home = await db.get(Home, Home.ID)
    if home is None or db.clock.now() < home.since + _OLDEST_BACKUP:
        return []
    project = f"projects/{settings.project}"
    google = GoogleClient(_import_client, settings.cloud_emulator_host)
    try:
        listed = await google.call(
            lambda api: api.list_backups(parent=f"{project}/locations/-", retry=None, timeout=5)
        )
    except GoogleError as error:
        return [
            Finding("stale_backup", home.database, f"No backup can be listed ({error.status}).")
        ]
    finally:
        await google.close()
    made_at = [
        to_instant(cast(datetime, each.snapshot_time))
        for each in listed.backups
        if each.database == f"{project}/databases/{home.database}" and each.state.name == "READY"
    ]
    last_at = max([home.since, *made_at])
    if db.clock.now() < last_at + _OLDEST_BACKUP:
        return []
    return [Finding("stale_backup", home.database, f"There is no backup since {iso(last_at)}.")]
