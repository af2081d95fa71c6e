"""The store that the settings choose."""

from mangrove.core.clock import Clock
from mangrove.core.settings import Settings
from mangrove.store.blobs import Blobs, FolderBlobs
from mangrove.store.blobs_cloud import CloudBlobs
from mangrove.store.gate import GatedStore
from mangrove.store.port import Store
from mangrove.store.sqlite import SqliteStore


def open_store(settings: Settings, clock: Clock) -> Store:
    database = settings.firestore_database if settings.store == "firestore" else None
    return GatedStore(open_ungated_store(settings, clock), database)


def open_ungated_store(settings: Settings, clock: Clock) -> Store:
    """It answers during an import too, and before an adoption."""
    if settings.store == "sqlite":
        return SqliteStore(settings.sqlite_path, clock)
    # Google's client takes a third of a second to import.
    from mangrove.store.firestore import FirestoreStore

    return FirestoreStore(settings.project, settings.firestore_database)


def open_files(settings: Settings) -> Blobs:
    if settings.files_bucket:
        return CloudBlobs(settings.project, settings.files_bucket)
    return FolderBlobs(settings.files_folder or settings.sqlite_path.with_name("mangrove-files"))
