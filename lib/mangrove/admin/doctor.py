"""Checks each thing that a deployment depends on. It changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from mangrove.admin import keys
from mangrove.admin.doctor_chains import chain_checks
from mangrove.admin.keys import KeyKind
from mangrove.chains.icp.keys import normal_principal
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import DAY, iso
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.google import GoogleClient, GoogleError
from mangrove.core.settings import Settings
from mangrove.operations.own_keys import OwnKeys
from mangrove.predictions.funds.service import Funds
from mangrove.predictions.markets.feed import FeedHealth
from mangrove.predictions.sources.opening import open_source
from mangrove.registry import Services
from mangrove.store import queries
from mangrove.store.port import Query
from mangrove.tasks import cloud_tasks
from mangrove.watchdog.service import Watchdog, attempt
from mangrove.watchdog.stuck_work import late_jobs

_CHECK_SECONDS = 30
_PROBE_VALUES: dict[str, Any] = {"==": "", "<=": 0, ">=": 0, "in": [""], "array_contains_any": [""]}


@dataclass(frozen=True)
class Verdict:
    check: str
    problem: str | None = None
    remedy: str = ""


class _Check(NamedTuple):
    name: str
    probe: Callable[[], Awaitable[object]]
    """Fails by raising, or by giving the problem as text."""
    remedy: str


def require_store(settings: Settings) -> None:
    if settings.store == "sqlite" and not settings.sqlite_path.exists():
        raise invalid(
            f"There is no store at {settings.sqlite_path}.",
            "Set MANGROVE_STORE and MANGROVE_PROJECT, or use `mangrove admin --sandbox PORT`.",
        )


async def examine(services: Services) -> list[Verdict]:
    checks = [*_cloud_checks(services), *_chain_checks(services)]
    verdicts = []
    try:
        require_store(services.settings)
        checks += [*_store_checks(services), *_betting_checks(services)]
    except MangroveError as error:
        verdicts.append(Verdict("store", error.message, error.suggestion))
    return [*verdicts, *await asyncio.gather(*map(_judge, checks))]


async def _judge(check: _Check) -> Verdict:
    result, cause = await attempt(check.probe, _CHECK_SECONDS)
    problem = result if isinstance(result, str) else cause
    return Verdict(check.name, problem, check.remedy if problem else "")


def _cloud_checks(services: Services) -> Iterator[_Check]:
    settings, paid_on = services.settings, services.get(Watchdog).wallets.readers
    wanted: list[tuple[KeyKind, str | None]] = [(keys.SEALING, None), (keys.OPERATOR_XRPL, None)]
    if settings.betting_is_on and settings.betting_token == "icrc":
        wanted.append((keys.CUSTODY_ICP, normal_principal(settings.custody_address) or ""))
    elif settings.betting_is_on:
        wanted.append((keys.CUSTODY_XRPL, settings.custody_address))
    if "base" in paid_on:
        wanted.append((keys.OPERATOR_EVM, None))
    if "solana" in paid_on:
        wanted.append((keys.OPERATOR_SOLANA, settings.solana_fee_payer_address.strip()))
    for kind, address in wanted:
        remedy = "Run `mangrove admin init`, and deploy with the addresses that it prints."
        yield _Check(f"secret {kind.secret}", partial(_key, services, kind, address), remedy)
    remedy = "Check MANGROVE_REGION, and apply the Terraform or `gcloud tasks queues resume` it."
    yield _Check("queue", partial(_queue, settings), remedy)


def _store_checks(services: Services) -> Iterator[_Check]:
    remedy = "Check MANGROVE_FIRESTORE_DATABASE, apply the Terraform, and let the indexes build."
    yield _Check("indexes", partial(_indexes, services), remedy)
    remedy = "Check that the sweep's Scheduler job is enabled, and read the function's log."
    yield _Check("sweep", partial(_sweep, services), remedy)


def _chain_checks(services: Services) -> Iterator[_Check]:
    settings, wallets = services.settings, services.get(Watchdog).wallets
    yield from starmap(_Check, chain_checks(services))
    for chain in wallets.readers:
        remedy = "Once its key and its chain pass, send funds to this wallet."
        yield _Check(f"wallet {chain}", partial(_wallet, services, chain), remedy)
    remedy = "Set MANGROVE_TREASURY_ADDRESS to a funded account that takes untagged payments."
    yield _Check("treasury", partial(_payee, services, settings.treasury_address), remedy)


def _betting_checks(services: Services) -> Iterator[_Check]:
    settings = services.settings
    if settings.betting_is_on and settings.betting_token == "xrp":
        remedy = "Send the reserve to MANGROVE_CUSTODY_ADDRESS, and clear any such flag."
        yield _Check("custody", partial(_payee, services, settings.custody_address), remedy)
    if settings.betting_is_on:
        yield _Check(
            "solvency", partial(_solvency, services), "See docs/operators/runbooks.md#insolvent."
        )
    yield _Check(
        "oracle", partial(_oracle, services), "See docs/operators/runbooks.md#stale-oracle."
    )


async def _key(services: Services, kind: KeyKind, address: str | None) -> str | None:
    names = await kind.names(services, await services.secrets.get(kind.secret))
    if address is not None and address not in names:
        return f"It is the key of {names[0]}, but the settings name {address or 'no address'}."
    if kind in (keys.OPERATOR_XRPL, keys.CUSTODY_XRPL):
        return await _ledgers_objection(services, kind.secret)
    return None


async def _ledgers_objection(services: Services, secret: str) -> str | None:
    own = await services.get(OwnKeys).xrpl(secret)
    with suppress(UnavailableError):  # The chain has a check of its own.
        client = services.get(XrplNetworks).get(services.settings.network)
        account = await client.account(own.address)
        if account and not account.accepts_key(own.keys[0].address):
            return f"The ledger does not accept its newest key for {own.address}."
    return None


async def _queue(settings: Settings) -> str | None:
    name = cloud_tasks.queue_name(settings)
    google = GoogleClient(cloud_tasks.import_client, settings.cloud_emulator_host)
    try:
        queue = await google.call(lambda api: api.get_queue(name=name, retry=None, timeout=10))
    except GoogleError as error:
        return f"Cloud Tasks answered {error.status} for {name}."
    finally:
        await google.close()
    return None if queue.state.name == "RUNNING" else f"{name} is {queue.state.name}."


async def _indexes(services: Services) -> str | None:
    async def run(query: Query) -> str | None:
        values = [_PROBE_VALUES[operator] for _, operator in query.where]
        read = partial(services.db.store.query, query, values, limit=1)
        return (await attempt(read, _CHECK_SECONDS - 5))[1]

    causes = await asyncio.gather(*map(run, queries.DECLARED))
    failed = {each.name: why for each, why in zip(queries.DECLARED, causes, strict=True) if why}
    return f"{next(iter(failed.values()))} Failed: {', '.join(failed)}." if failed else None


async def _sweep(services: Services) -> str | None:
    late = await late_jobs(services.db)
    return f"A job has been due since {iso(late[0].due_at)}." if late else None


async def _wallet(services: Services, chain: str) -> str | None:
    wallet = await services.get(Watchdog).wallets.readers[chain]()
    return wallet.summary if wallet.is_low else None


async def _payee(services: Services, address: str) -> str | None:
    if not address:
        return "No address is set."
    network = services.settings.network
    account = await services.get(XrplNetworks).get(network).account(address)
    if account is None:
        return f"{address} does not exist on {network}."
    if account.requires_destination_tag or account.requires_deposit_authorisation:
        return f"{address} requires a destination tag or deposit authorisation."
    return None


async def _solvency(services: Services) -> str | None:
    books = await services.get(Funds).solvency.read()
    return None if books.solvent else f"Custody holds {books.held}, and owes {books.owed}."


async def _oracle(services: Services) -> str | None:
    if not await services.get(Watchdog).needs_feed():
        return None
    source = open_source(services.http, services.secrets, services.settings)
    await source.fixtures(services.clock.now(), services.clock.now() + DAY)
    return await services.get(FeedHealth).problem()
