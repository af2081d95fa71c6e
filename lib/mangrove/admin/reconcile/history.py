"""The part of an account's history that a restored store may have forgotten."""

from collections.abc import AsyncIterator

from mangrove.admin.transfer.models import Restored
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.history import history_since
from mangrove.chains.xrpl.models import Landed
from mangrove.core.clock import HOUR, MINUTE

MAX_PAGES = 100_000

# A payment may land some time before it is presented, and a ledger's close time is rounded.
BEFORE_EXPORT = HOUR
_AFTER_IMPORT = MINUTE


async def forgotten_history(
    client: XrplClient, address: str, restored: Restored
) -> AsyncIterator[Landed]:
    """The transactions that succeeded between the export and the import, newest first."""
    if await client.account(address) is None:
        return
    since_at = restored.exported_at - BEFORE_EXPORT
    async for landed in history_since(client, address, since_at, max_pages=MAX_PAGES):
        if landed.succeeded and landed.closed_at <= restored.imported_at + _AFTER_IMPORT:
            yield landed
