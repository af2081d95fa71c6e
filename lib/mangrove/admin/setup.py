"""`init`: a deployment's keys, made before anything else of it exists."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path

from mangrove.admin import keys
from mangrove.admin.audit import audit
from mangrove.admin.doctor import require_store
from mangrove.admin.keys import KeyKind
from mangrove.chains.xrpl import faucet
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import UnavailableError, invalid
from mangrove.core.http import HttpError
from mangrove.registry import Services
from mangrove.secrets.versions import SecretVersions
from mangrove.store.transaction import Transaction
from mangrove.watchdog.service import attempt

_FAUCET_SECONDS = 40
_AUDIT_SECONDS = 10


@dataclass(frozen=True)
class MadeKey:
    kind: KeyKind
    is_new: bool
    name: str
    """Its address, or the id of the key that seals."""


async def make_keys(services: Services, kinds: Sequence[KeyKind]) -> AsyncIterator[MadeKey]:
    for kind in kinds:
        keys.refuse_variable(kind.secret)
    async with aclosing(SecretVersions(services.settings)) as versions:
        for kind in kinds:
            fresh = value = None
            with suppress(UnavailableError):
                value = await services.secrets.get(kind.secret)
            if not value:
                fresh = await kind.make(services)
                value = await versions.ensure(kind.secret, fresh)
            names, configured = await kind.names(services, value), services.settings.custody_address
            yield MadeKey(kind, value == fresh, configured if configured in names else names[0])


async def record(services: Services, made: Sequence[MadeKey]) -> bool:
    """Whether there was a store to take the audit record."""

    async def work(tx: Transaction) -> None:
        require_store(services.settings)
        audit(tx, "init", **{each.kind.secret: each.name for each in made})

    _, cause = await attempt(lambda: services.db.transact(work), _AUDIT_SECONDS)
    return cause is None


async def open_account(services: Services, address: str) -> str:
    """Asks a test network's faucet, unless the account exists. Says what happened."""
    settings = services.settings
    if settings.network == "mainnet":
        return "must be funded by you"
    client = services.get(XrplNetworks).get(settings.network)
    if await client.account(address):
        return "is already funded"
    url = getattr(settings, f"xrpl_{settings.network}_faucet_url")
    try:
        await faucet.fund(services.http, url, client, address, _FAUCET_SECONDS)
    except HttpError as error:
        raise invalid(
            f"The faucet did not fund {address}: {error}.",
            "The keys are kept. Run this again, or send the address test XRP yourself.",
        ) from None
    return "was funded by the faucet"


def read_variables(path: Path) -> dict[str, object]:
    variables = None
    with suppress(ValueError):
        variables = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
    if not isinstance(variables, dict):
        raise invalid(f"{path} is not a JSON object.", "Name a file that ends in .tfvars.json.")
    return variables


def merge_variables(path: Path, addresses: dict[str, str]) -> None:
    variables = read_variables(path)
    for name, address in addresses.items():
        if variables.get(name) not in (None, "", address):
            raise invalid(
                f"{path} has another {name} than this project's key, which is {address}.",
                "It was left as it is. Check MANGROVE_PROJECT, or remove that entry.",
            )
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(json.dumps(variables | addresses, indent=2) + "\n")
    draft.replace(path)
