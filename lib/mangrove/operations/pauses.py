"""What the operator has paused."""

from typing import ClassVar

from mangrove.core.clock import SECOND
from mangrove.core.errors import UnavailableError
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.toolkit.declaration import CUSTODY, Toolset

TOOLSETS = frozenset(each.value for each in Toolset if each is not Toolset.AGENT)
"""Those that can be paused."""

HOLDS_WITHIN = 10 * SECOND


class Paused(Record):
    collection: ClassVar[str] = "controls"
    ID: ClassVar[str] = "paused"

    features: list[str] = []
    """Toolsets, and CUSTODY."""


class Pauses:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._features: list[str] = []
        self._stale_at = 0

    async def require_running(self, feature: str) -> None:
        if (now := self._db.clock.now()) >= self._stale_at:
            paused = await self._db.get(Paused, Paused.ID)
            self._features, self._stale_at = paused.features if paused else [], now + HOLDS_WITHIN
        if feature in self._features:
            raise UnavailableError("SERVICE_PAUSED", f"The operator has paused {feature}.", 300)


def require_custody_running(paused: Paused | None) -> None:
    """Pass the record freshly read: a restored store may hold a withdrawal that was paid since."""
    if paused and CUSTODY in paused.features:
        raise UnavailableError("SERVICE_PAUSED", f"The operator has paused {CUSTODY}.", 300)
