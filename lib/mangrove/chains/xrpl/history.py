"""An account's past, from servers that may have forgotten part of it."""

from collections.abc import AsyncIterator

from mangrove.chains.xrpl.client import LedgerUnavailableError, MissingHistoryError, XrplClient
from mangrove.chains.xrpl.models import Landed, LedgerState


async def longest_memory(client: XrplClient) -> tuple[XrplClient, LedgerState]:
    """Of the servers that answer, the one whose history starts first."""
    found, failure = [], None
    for one in client.each_server():
        try:
            found.append((one, await one.state()))
        except LedgerUnavailableError as error:
            failure = error
    if not found:
        raise failure or MissingHistoryError(client.network)
    return min(found, key=lambda each: each[1].first_index)


async def history_since(
    client: XrplClient, address: str, since_at: int, *, up_to: int = -1, max_pages: int = 100
) -> AsyncIterator[Landed]:
    """Newest first. Ending without an error proves that nothing since then is left out."""
    server, ledger = await longest_memory(client)
    if up_to == -1 or up_to >= ledger.first_index:
        async for landed in server.history(address, up_to=up_to, max_pages=max_pages):
            if landed.closed_at < since_at:
                return
            yield landed
    # The account may have come, or the network begun, after `since_at`.
    if ledger.has_all_history or await server.account(address, ledger.first_index) is None:
        return
    first_at = await server.closed_at(ledger.first_index)
    if first_at is None or first_at >= since_at:
        raise MissingHistoryError(client.network, first_at)
