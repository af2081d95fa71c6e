"""Asks each chain's servers for what Mangrove will need of them on a bad day."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from mangrove.chains.evm import holds
from mangrove.chains.evm.client import EvmClient, base_client, ethereum_client
from mangrove.chains.evm.models import RefusedError, word
from mangrove.chains.evm.searching import keeps_logs_of, last_block_by
from mangrove.chains.solana.client import SolanaClient, solana_client
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import DAY, iso
from mangrove.core.errors import UnavailableError
from mangrove.registry import Services

C = TypeVar("C")
Probe = Callable[[], Awaitable[str | None]]

_XRPL_HISTORY = 7 * DAY  # An escrow lasts under 4 days.
_SOLANA_HISTORY_SLOTS = 20_000  # An hour or two.
_EVM_HISTORY_SECONDS = 3_600
_LEAST_LOG_BLOCKS = 5


def chain_checks(services: Services) -> Iterator[tuple[str, Probe, str]]:
    """Each check's name, probe and remedy. Every server must be well, and one must look back."""
    settings, http = services.settings, services.http
    if (networks := services.get(XrplNetworks)).serves(settings.network):
        xrpl = networks.get(settings.network).each_server()
        name = f"XRPL_{settings.network.upper()}"
        yield from _checks("xrpl", name, xrpl, XrplClient.state, _xrpl_history)
    else:
        yield "chain xrpl", partial(_unset, networks, settings.network), _working("XRPL_*")
    for chain, open_client in (("base", base_client), ("ethereum", ethereum_client)):
        evm = open_client(http, settings).each_server()
        yield from _checks(chain, f"{chain.upper()}_RPC", evm, EvmClient.head, _evm_history)
    if settings.base_rpc_url:
        check = partial(_has_escrow, base_client(http, settings))
        yield "escrow base", check, _working("BASE_RPC")
    solana = solana_client(http, settings).each_server()
    yield from _checks("solana", "SOLANA_RPC", solana, SolanaClient.finalized_tip, _solana_history)


def _working(variable: str) -> str:
    return f"Point MANGROVE_{variable}_URL at working servers of this deployment's network."


async def _unset(networks: XrplNetworks, network: str) -> None:
    networks.get(network)


def _checks(
    chain: str,
    variable: str,
    servers: Sequence[C],
    ask: Callable[[C], Awaitable[object]],
    history: Callable[[C], Awaitable[str | None]],
) -> Iterator[tuple[str, Probe, str]]:
    if servers:
        yield f"chain {chain}", partial(_all_answer, servers, ask), _working(variable)
        remedy = f"Add a server that keeps more to MANGROVE_{variable}_URL, after a comma."
        yield f"history {chain}", partial(_one_looks_back, servers, history), remedy


async def _all_answer(servers: Sequence[C], ask: Callable[[C], Awaitable[object]]) -> str | None:
    """A server is named by its place, as its URL may hold a key."""
    problems = []
    for place, server in enumerate(servers, start=1):
        try:
            await ask(server)
        except UnavailableError as error:
            problems.append(f"Server {place}: {error.message}")
    return " ".join(problems) or None


async def _one_looks_back(
    servers: Sequence[C], history: Callable[[C], Awaitable[str | None]]
) -> str | None:
    problem = None
    for server in servers:
        try:
            if (problem := await history(server)) is None:
                break
        except UnavailableError as error:
            problem = error.message
    return problem


async def _has_escrow(client: EvmClient) -> str | None:
    """A call to an address with no code succeeds, and would hold nothing."""
    empty = [at for at in (holds.ESCROW, holds.COLLECTOR) if not await client.code(at)]
    return f"There is no contract at {' or '.join(empty)}." if empty else None


async def _xrpl_history(server: XrplClient) -> str | None:
    ledger = await server.state()
    # A little in from the first, which a server may drop at any moment.
    first_at = await server.closed_at(min(ledger.first_index + 2, ledger.index)) or ledger.closed_at
    if ledger.has_all_history or ledger.closed_at - first_at >= _XRPL_HISTORY:
        return None
    return f"It keeps ledgers only from {iso(first_at)}, and 7 days are needed."


async def _solana_history(server: SolanaClient) -> str | None:
    first, tip = await server.first_available_slot(), await server.finalized_tip()
    if first <= max(1, tip.slot - _SOLANA_HISTORY_SLOTS):
        return None
    return f"It keeps {tip.slot - first} slots, and {_SOLANA_HISTORY_SLOTS} are needed."


async def _evm_history(server: EvmClient) -> str | None:
    """Either an hour-old state or an hour-old log finds a transaction that another has sent."""
    head, usdc = await server.head(), server.network.usdc
    old = await last_block_by(server, head.unix_seconds - _EVM_HISTORY_SECONDS, 0, head)
    with suppress(RefusedError):
        await server.logs(usdc, [word("0x")], old, min(head.number, old + _LEAST_LOG_BLOCKS - 1))
        if await keeps_logs_of(server, old):
            return None
    with suppress(RefusedError):
        await server.nonce(usdc, old)
        return None
    return "It serves neither the state nor the logs of an hour ago."
