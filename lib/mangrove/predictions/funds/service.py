"""A betting account's money, apart from its bets."""

from mangrove.core.clock import iso
from mangrove.operations.service import Operations
from mangrove.predictions.bettors import Bettors
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.funds.deposits import DEPOSIT, Deposits
from mangrove.predictions.funds.replies import StatementLine, StatementReply
from mangrove.predictions.funds.solvency import Solvency
from mangrove.predictions.funds.token import Token
from mangrove.predictions.funds.withdrawals import WITHDRAWAL, Withdrawals
from mangrove.predictions.ledger.models import Entry
from mangrove.store.database import Database
from mangrove.store.queries import STATEMENT


class Funds:
    def __init__(
        self, db: Database, operations: Operations, bettors: Bettors, token: Token, network: str
    ) -> None:
        self._db = db
        self.operations = operations
        self.bettors = bettors
        self.currency = Currency(db, token)
        self.deposits = Deposits(db, operations, token, self.currency)
        self.solvency = Solvency(db, token, network)
        self.withdrawals = Withdrawals(db, operations, token, self.currency, self.solvency)
        operations.register(DEPOSIT, self.deposits)
        operations.register(WITHDRAWAL, self.withdrawals)

    async def statement(self, address: str, limit: int, cursor: str | None) -> StatementReply:
        page = await self._db.query(
            Entry, STATEMENT, address, limit=limit, cursor=cursor, skip_newer=True
        )
        lines = [
            StatementLine(
                entry_id=entry.id,
                type=entry.kind,
                amount=str(entry.change_units),
                balance=str(entry.balance_units),
                created_at=iso(entry.created_at),
                references=entry.references,
            )
            for entry in page.records
        ]
        has_more = page.is_full and not (page.records and page.records[-1].number == 1)
        cursor = page.cursor if has_more else None
        return await self.currency.named(
            StatementReply(wallet_address=address, entries=lines, next_cursor=cursor)
        )
