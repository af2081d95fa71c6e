"""Finds tokens that keep part of each transfer.

The router checks its minimum before it hands a token on, so a taxed one would arrive short.
"""

import secrets
from itertools import pairwise

from more_itertools import chunked

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.signing import ChainTransaction, off_loop

_TRANSFER = "transfer(address,uint256)"
_ROUNDING_UNITS = 2  # A token that counts in shares, as stETH does, may lose this much.


async def arrives_whole(client: EvmClient, token: str, pool: str, router: str, units: int) -> bool:
    """Simulates its way out of the pool, through the router to a stranger, and back to the pool."""
    calls = await off_loop(
        _round_trip, token, [pool, router, f"0x{secrets.token_hex(20)}", pool], units
    )
    results = await client.simulate(calls)
    if not all(each.status for each in results):
        return False
    return all(
        int(after.returned, 16) - int(before.returned, 16) >= units - (hop + 1) * _ROUNDING_UNITS
        for hop, (before, _, after) in enumerate(chunked(results, 3))
    )


def _round_trip(token: str, holders: list[str], units: int) -> list[ChainTransaction]:
    calls = []
    for hop, (sender, payee) in enumerate(pairwise(holders)):
        look = {"to": token, "data": encode_call("balanceOf(address)", payee)}
        data = encode_call(_TRANSFER, payee, max(0, units - hop * _ROUNDING_UNITS))
        calls += [look, {"from": sender, "to": token, "data": data}, look]
    return calls
