"""What became of a Solana transaction, read from the chain alone."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from mangrove.chains.signing import off_loop
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.models import Status
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Outcome, Step

_MAX_LOOKALIKES = 100
_MAX_RESULT_CHARACTERS = 120


@dataclass(frozen=True)
class Search:
    """Finds a transaction whose signature we do not know, by the memo that it carries."""

    address: str
    memo: str
    is_it: Callable[[str], bool]
    """Given each transaction with that memo, in base64, since anybody can copy a memo."""


async def find_outcome(
    client: SolanaClient,
    step: Step,
    signature: str | None,
    last_valid_height: int,
    search: Search | None,
) -> Outcome | None:
    """None while the transaction has not landed and still could."""
    # One server must answer it all: what it does not find counts only if it has those blocks.
    *others, last = client.each_server() or [client]
    for server in others:
        with suppress(UnavailableError):
            return await _find_on(server, step, signature, last_valid_height, search)
    return await _find_on(last, step, signature, last_valid_height, search)


async def _find_on(
    client: SolanaClient,
    step: Step,
    signature: str | None,
    last_valid_height: int,
    search: Search | None,
) -> Outcome | None:
    # The tip is read first, so that a search which finds nothing has covered it.
    tip = await client.finalized_tip()
    expired = tip.height > last_valid_height
    landed = await client.status(signature, tip.slot) if signature else None
    # One message has many valid signatures, so its signer may have sent it under another.
    if landed is None and search and (expired or not signature):
        landed = await _search(client, search, step.built_at_height, tip.slot)
    if landed:
        return _once_final(landed)
    if not expired:
        return None
    if (signature or search) and await client.first_available_slot() > step.built_at_height:
        raise client.unavailable("the server no longer has the blocks to search")
    return Outcome(state="void", result="BlockhashExpired", final=True)


def result_of(err: JsonValue) -> str:
    return json.dumps(err, separators=(",", ":"))[:_MAX_RESULT_CHARACTERS]


async def _search(
    client: SolanaClient, search: Search, since_slot: int, min_slot: int
) -> Status | None:
    history = await client.history(search.address, since_slot, min_slot)
    alike = [each for each in reversed(history) if search.memo in (each.memo or "")]
    for candidate in alike[:_MAX_LOOKALIKES]:
        with suppress(ValueError):
            if await off_loop(search.is_it, await client.transaction(candidate.signature)):
                return candidate
    if len(alike) > _MAX_LOOKALIKES:
        raise client.unavailable("too many transactions carry the same memo")
    return None


def _once_final(landed: Status) -> Outcome | None:
    facts: dict[str, str | int] = {"slot": landed.slot}
    if landed.err is None and landed.commitment in ("confirmed", "finalized"):
        return Outcome(state="succeeded", result="Ok", tx_hash=landed.signature, facts=facts)
    # A failure frees stock and invites another try, so it waits until no fork could hold a success.
    if landed.commitment == "finalized":
        return Outcome(
            state="failed", result=result_of(landed.err), tx_hash=landed.signature, facts=facts
        )
    return None
