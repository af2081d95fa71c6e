"""Finds a transaction on servers that may limit their logs, prune their state, or lag."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import Block, Log, Receipt, RefusedError

_WIDEST_SEARCH_BLOCKS = 2_000
_NARROWEST_SEARCH_BLOCKS = 5
_MOST_SEARCHES = 1_000


async def is_deep(client: EvmClient, block_number: int, head: Block) -> bool:
    if block_number > head.number:
        return False
    return (
        head.unix_seconds >= (await client.block(block_number)).unix_seconds + client.depth_seconds
    )


async def deepest_new_block(client: EvmClient, head: Block) -> Block:
    """The latest block that is deep enough to be believed."""
    block = head
    while block.number and block.unix_seconds + client.depth_seconds > head.unix_seconds:
        block = await client.block(block.number - 1)
    return block


async def is_settled(client: EvmClient, receipt: Receipt, head: Block) -> bool:
    """Whether its block is still the chain's, and deep enough to be believed."""
    if receipt.block_number > head.number:
        return False
    block = await client.block(receipt.block_number)
    is_buried = head.unix_seconds >= block.unix_seconds + client.depth_seconds
    return is_buried and block.hash == receipt.block_hash


async def block_of_change(
    has_changed: Callable[[int], Awaitable[bool]], before: int, after: int
) -> int | None:
    """The block that made a lasting change to the state, which the block `after` shows.

    None unless a server has the state on both sides of that block.
    """
    low, is_proved = before - 1, False
    while after - low > 1:
        middle = (low + after) // 2
        try:
            if await has_changed(middle):
                after = middle
            else:
                low, is_proved = middle, True
        except RefusedError:
            low, is_proved = middle, False
    return after if is_proved else None


async def logs_between(
    client: EvmClient, address: str, topics: list[Any], first: int, last: int
) -> AsyncIterator[Log]:
    """Oldest first. Raises RefusedError unless the whole range is searched."""
    width = _WIDEST_SEARCH_BLOCKS
    for _ in range(_MOST_SEARCHES):
        if first > last:
            return
        width = min(width, last - first + 1)
        try:
            found = await client.logs(address, topics, first, first + width - 1)
        except RefusedError:
            if width <= _NARROWEST_SEARCH_BLOCKS:
                raise
            width = max(width // 4, _NARROWEST_SEARCH_BLOCKS)
            continue
        first += width
        for log in found:
            yield log
    raise RefusedError(client.network, "the range takes too many searches")


async def last_block_by(client: EvmClient, unix_seconds: int, first: int, head: Block) -> int:
    """No block after this one is as early as `unix_seconds`."""

    async def is_later(block_number: int) -> bool:
        return (await client.block(block_number)).unix_seconds > unix_seconds

    if head.unix_seconds <= unix_seconds:
        return head.number
    if await is_later(first):
        return first
    return await block_of_change(is_later, first, head.number) or head.number


async def keeps_logs_of(client: EvmClient, block_number: int) -> bool:
    """A server that has dropped a block's receipts may answer a search of it with nothing."""
    hashes = (await client.block(block_number)).tx_hashes
    return not hashes or await client.receipt(hashes[0]) is not None
