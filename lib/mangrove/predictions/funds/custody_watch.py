"""Credits XRP that reaches custody by any plain payment to its sender's betting account."""

from typing import ClassVar

from mangrove.agents.inbox import notify
from mangrove.chains.xrpl.models import Landed
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.settings import Settings
from mangrove.operations.pauses import Paused
from mangrove.operations.xrpl.arrivals import Arrivals
from mangrove.operations.xrpl.sequences import Terms
from mangrove.operations.xrpl.upkeep import free_drops
from mangrove.predictions import guidance
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.deposits import DEPOSIT
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, wallet_account
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction


class CustodyGifts(Counters):
    """What the treasury has paid custody. Only that may go into the reserve of tickets."""

    collection: ClassVar[str] = "custody_gifts"

    given_drops: int = 0


class CustodyWatch(Arrivals):
    def __init__(
        self, db: Database, networks: XrplNetworks, currency: Currency, settings: Settings
    ) -> None:
        super().__init__(db, networks, settings.network, settings.custody_address)
        self._currency = currency
        self._treasury_address = settings.treasury_address

    async def catch_up(self) -> None:
        paused = await self._db.get(Paused, Paused.ID)
        if not (paused and CUSTODY in paused.features):
            await super().catch_up()

    async def _is_unordered(self, landed: Landed) -> bool:
        operation = await self._operation_behind(landed)
        if operation and operation.kind == DEPOSIT:
            return False
        await self._currency.require()
        return True

    async def _credit(self, tx: Transaction, landed: Landed) -> None:
        sender, drops = landed.transaction["Account"], landed.delivered_drops or 0
        if sender == self._treasury_address:
            tx.increment(CustodyGifts, self.address, {"given_drops": drops})
        else:
            await credit_plain_payment(tx, sender, drops, landed.tx_hash)

    async def spare_drops(self, terms: Terms) -> int:
        """A surplus alone could be a deposit that is not credited yet. A tenth is left for fees."""
        gifts = await self._db.get(CustodyGifts, self.address)
        if gifts is None:
            return 0
        surplus = free_drops(terms) - sum(await journal.book_totals(self._db))
        return min(gifts.given_drops, surplus) * 9 // 10


async def credit_plain_payment(tx: Transaction, sender: str, units: int, tx_hash: str) -> None:
    postings = {wallet_account(sender): units, CUSTODY: -units}
    await journal.post(tx, "deposit", sender, postings, tx_hash=tx_hash)
    action = guidance.see_account(sender, "It is in your betting balance: bet or withdraw it.")
    notify(tx, sender, "deposit.credited", {"amount": str(units), "tx_hash": tx_hash}, [action])
