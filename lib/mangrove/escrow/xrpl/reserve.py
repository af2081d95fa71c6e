"""Sets aside, in the operator's wallet, the network fees of every sale that is accepted."""

import zlib
from typing import ClassVar

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import SECOND
from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.core.sharing import SharedReading
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.xrpl.budget import require_budget
from mangrove.secrets.port import OPERATOR_XRPL_SEED
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

_SHARDS = 8
# With room for hundreds of sales, a reading is good for a few seconds.
_AMPLE_DROPS = 5_000_000
_AMPLE_FOR = 3 * SECOND


class OperatorAccount(Record):
    """Tells the entrypoint, which never has the operator's key, which wallet to look at."""

    collection: ClassVar[str] = "controls"
    ID: ClassVar[str] = "operator_account"

    address: str


class ReserveShard(Counters):
    collection: ClassVar[str] = "operator_reserves"

    reserved_drops: int = 0


def reserve(tx: Transaction, sale_id: str, drops: int) -> None:
    """Negative `drops` are freed."""
    tx.increment(
        ReserveShard, str(zlib.crc32(sale_id.encode()) % _SHARDS), {"reserved_drops": drops}
    )


class OperatorReserve:
    def __init__(
        self, db: Database, networks: XrplNetworks, keys: OwnKeys, settings: Settings
    ) -> None:
        self._db = db
        self._networks = networks
        self._keys = keys
        self._noted: str | None = None
        self._room = SharedReading(self._read_room)
        self._ample_until = 0
        self._settings = settings

    async def note_address(self) -> None:
        """Only the settlement function can. Its watchdog does, and so does its first offer."""
        address = (await self._keys.xrpl(OPERATOR_XRPL_SEED)).address

        async def note(tx: Transaction) -> None:
            known = await tx.get(OperatorAccount, OperatorAccount.ID)
            if known is None or known.address != address:
                tx.save(OperatorAccount(id=OperatorAccount.ID, address=address))

        await self._db.transact(note)
        self._noted = address

    async def note_address_once(self) -> None:
        if self._noted is None:
            await self.note_address()

    async def reserved_drops(self) -> int:
        shards = await self._db.get_many(ReserveShard, [str(n) for n in range(_SHARDS)])
        return sum(shard.reserved_drops for shard in shards if shard)

    async def require_room(self, drops: int) -> None:
        """Accepts that race may each find the same room. The floor takes up the difference."""
        if self._db.clock.now() >= self._ample_until and await self._room.get() < drops:
            raise UnavailableError(
                "SERVICE_PAUSED",
                "New sales are paused: the operator's wallet could not pay to finish this one.",
                60,
            )

    async def _read_room(self) -> int:
        settings, client = self._settings, self._networks.get(self._settings.network)
        budget = settings.operator_daily_fee_budget_drops
        unspent = await require_budget(self._db, settings.network, budget)
        known = await self._db.get(OperatorAccount, OperatorAccount.ID)
        account = await client.account(known.address) if known else None
        available = account.available_drops(await client.state()) if account else 0
        room = available - settings.operator_refund_floor_drops - await self.reserved_drops()
        if min(room, unspent) >= _AMPLE_DROPS:
            self._ample_until = self._db.clock.now() + _AMPLE_FOR
        return room
