"""Puts a statement together from every wallet that the agent has linked."""

import asyncio
import re
from dataclasses import dataclass

from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.clock import DAY, MINUTE
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.predictions.funds.currency import Currency
from mangrove.statements import records, replies
from mangrove.statements.arguments import GetStatement
from mangrove.statements.ledger import LedgerLines
from mangrove.statements.models import Line, Period
from mangrove.statements.replies import Statement
from mangrove.store.database import Database
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.purses.choosing import Purses

LINES_IN_A_PAGE = 200
_DEFAULT_SPAN = 31 * DAY
_WALLETS_AT_ONCE = 3
_MOST_SECONDS = 50
_TOOLSETS_NEEDED = (
    Toolset.WALLET,
    Toolset.MARKETPLACE,
    Toolset.DEX,
    Toolset.PREDICTIONS,
    Toolset.METRICS,
)


@dataclass(eq=False)
class Statements:
    _db: Database
    _links: WalletLinks
    _ledger: LedgerLines
    _currency: Currency
    _purses: Purses

    async def of(self, call: Call, args: GetStatement) -> Statement:
        for toolset in _TOOLSETS_NEEDED:
            call.scope.require(toolset)
        addresses = await self._links.addresses(call.agent_id) or [await self._links.first(call)]
        period, start = self._place(args)
        slots = asyncio.Semaphore(_WALLETS_AT_ONCE)

        async def lines_of(address: str) -> list[Line]:
            async with slots:
                return await self._lines_of(address, period)

        try:
            async with asyncio.timeout(_MOST_SECONDS):
                of_each = await asyncio.gather(*map(lines_of, addresses))
        except TimeoutError:
            raise UnavailableError(
                "NETWORK_ERROR", "The statement took too long to read. A shorter period is quicker."
            ) from None
        lines = sorted((line for each in of_each for line in each), key=lambda line: line.at)
        end = start + LINES_IN_A_PAGE
        cursor = f"{period.start_at}-{period.end_at}-{end}" if end < len(lines) else None
        return replies.statement(period, lines, lines[start:end], cursor)

    def _place(self, args: GetStatement) -> tuple[Period, int]:
        """The period, and the number of lines that earlier pages gave."""
        if args.cursor:
            if not (parts := re.fullmatch(r"(\d{1,15})-(\d{1,15})-(\d{1,7})", args.cursor)):
                raise MangroveError(
                    "INVALID_CURSOR",
                    "This cursor did not come from a statement.",
                    "Send next_cursor unchanged, or leave it out.",
                )
            return Period(int(parts[1]), int(parts[2])), int(parts[3])
        # A ledger's close time is rounded, and may be a little ahead of our clock.
        end_at = self._db.clock.now() + MINUTE if args.to is None else args.to
        start_at = max(0, end_at - _DEFAULT_SPAN if args.start is None else args.start)
        if start_at >= end_at:
            raise invalid(
                "from must be before to.",
                "A period runs from `from` up to, and not including, `to`.",
            )
        return Period(start_at, end_at), 0

    async def _lines_of(self, address: str, period: Period) -> list[Line]:
        lines = await records.other_chains_lines(self._db, self._purses, address, period)
        lines += await records.betting_lines(self._db, self._currency, address, period)
        lines += await records.usdc_sale_lines(self._db, address, period)
        if is_address(address):
            lines += reversed(await self._ledger.of(address, period))
        return lines
