"""Whether custody covers the books."""

from mangrove.core.clock import SECOND, iso
from mangrove.core.errors import UnavailableError
from mangrove.core.sharing import SharedReading
from mangrove.predictions.funds.replies import SolvencyReply
from mangrove.predictions.funds.token import Token
from mangrove.predictions.ledger import journal
from mangrove.store.database import Database

_FRESH_FOR = 2 * SECOND
_READINGS = 3


class Solvency:
    def __init__(self, db: Database, token: Token, network: str) -> None:
        self._db = db
        self._token = token
        self._network = network
        self._last: tuple[int, SolvencyReply] | None = None
        self._reading = SharedReading(self._read)

    async def check(self) -> SolvencyReply:
        """Anybody may ask, with no key, so an answer is kept for a moment."""
        if self._last and self._db.clock.now() < self._last[0] + _FRESH_FOR:
            return self._last[1]
        return await self.read()

    async def read(self) -> SolvencyReply:
        return await self._reading.get()

    async def require_room_to_pay(self, units: int) -> None:
        """A shortfall may mean a forged balance. At best, paying would leave it to the last."""
        for _ in range(2):  # The first reading may have begun before these units left the balance.
            books = await self.read()
            if int(books.held) >= int(books.owed) + units:
                return
        raise UnavailableError(
            "SERVICE_PAUSED",
            "Custody holds less than it owes, and pays nothing until that is made up.",
            30,
        )

    async def _read(self) -> SolvencyReply:
        """Money may move between reading the books and the chain, so a shortfall is read again."""
        books, facts = await journal.book_totals(self._db), await self._token.facts()
        for _ in range(_READINGS):
            held = await self._token.held_units()
            if held >= books[0] or (after := await journal.book_totals(self._db)) == books:
                break
            books = after
        now = self._db.clock.now()
        reply = SolvencyReply(
            held=str(held),
            owed=str(books[0]),
            outgoing=str(books[1]),
            solvent=held >= books[0],
            token=facts.symbol,
            custody=facts.custody,
            as_of=iso(now),
            network=self._network,
        )
        self._last = now, reply
        return reply
