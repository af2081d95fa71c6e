"""What an import keeps in the store."""

from typing import ClassVar

from mangrove.store.gate import IMPORT_UNDER_WAY
from mangrove.store.records import Record


class Importing(Record):
    """It shuts the store to everybody else, and moves on in the same commit as each batch."""

    collection: ClassVar[str] = IMPORT_UNDER_WAY.collection
    ID: ClassVar[str] = IMPORT_UNDER_WAY.id

    sha256: str
    through_line: int = 0
    """How far the file has been written, counted in order of commit time."""


class Restored(Record):
    """The latest import or adoption. The store knows nothing of the time between its instants."""

    collection: ClassVar[str] = "controls"
    ID: ClassVar[str] = "restored"

    sha256: str
    """The export's, or else a name for the adoption."""
    exported_at: int
    imported_at: int
