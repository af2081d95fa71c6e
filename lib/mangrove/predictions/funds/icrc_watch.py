"""Credits an ICRC token that reaches custody by a plain transfer to its sender's account."""

from functools import partial
from typing import ClassVar

from mangrove.chains.icp.icrc import IcrcLedger
from mangrove.chains.icp.icrc_log import LoggedTransfer, transfers_since
from mangrove.chains.icp.keys import normal_principal
from mangrove.core.clock import MINUTE
from mangrove.operations.models import Claim
from mangrove.operations.pauses import Paused
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.custody_watch import credit_plain_payment
from mangrove.predictions.funds.icrc import block_claim_id
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.toolkit.declaration import CUSTODY

GIFT_MEMO = b"gift"
"""Marks the operator's payment towards a shortfall."""

_CLOCKS_DIFFER_BY = 5 * MINUTE


class BlockScan(Record):
    """Its id is the ledger's canister."""

    collection: ClassVar[str] = "block_scans"

    scanned_at: int


class IcrcCustodyWatch:
    def __init__(
        self, db: Database, ledger: IcrcLedger, currency: Currency, custody_address: str
    ) -> None:
        self._db = db
        self._ledger = ledger
        self._currency = currency
        self._custody = normal_principal(custody_address)

    async def catch_up(self) -> None:
        paused, now = await self._db.get(Paused, Paused.ID), self._db.clock.now()
        if not self._custody or (paused and CUSTODY in paused.features):
            return
        if not await self._ledger.has_block_log():
            return
        scan_id = self._ledger.canister_id
        scan = await self._db.get(BlockScan, scan_id) or BlockScan(id=scan_id, scanned_at=now)
        async for logged in transfers_since(self._ledger, scan.scanned_at - _CLOCKS_DIFFER_BY):
            if self._is_plain_deposit(logged):
                await self._currency.require()
                await self._db.transact(partial(self._credit, logged))
        scan.scanned_at = now  # Going back does no harm, since each transfer is claimed.
        await self._db.write(lambda tx: tx.overwrite(scan))

    def _is_plain_deposit(self, logged: LoggedTransfer) -> bool:
        is_to_custody = logged.payee == self._custody not in (logged.payer, logged.spender)
        return is_to_custody and logged.units > 0 and logged.memo != GIFT_MEMO

    async def _credit(self, logged: LoggedTransfer, tx: Transaction) -> None:
        claim_id = block_claim_id(self._ledger.canister_id, str(logged.block_index))
        if await tx.get(Claim, claim_id) is None:
            tx.save(Claim(id=claim_id, operation_id=""))
            # A subaccount's owner is its principal.
            sender = logged.payer.partition(".")[0]
            await credit_plain_payment(tx, sender, logged.units, str(logged.block_index))
