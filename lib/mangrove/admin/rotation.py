"""`rotate-key` puts a new key in front of a secret. The settlement function does the rest."""

from collections import Counter
from contextlib import aclosing

from mangrove.admin import keys
from mangrove.admin.audit import audit
from mangrove.admin.keys import KeyKind
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import invalid
from mangrove.escrow.base.rules import terms_of
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.settlement import OFFER_JOB
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.follower import FOLLOW_JOB
from mangrove.operations.models import Operation
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.xrpl.tickets import UPKEEP_JOB
from mangrove.predictions.funds.service import Funds
from mangrove.registry import Services
from mangrove.secrets.versions import SecretVersions, Version
from mangrove.store.queries import JOBS_OF_KIND
from mangrove.tasks.jobs import Job, Jobs

_KINDS = {"operator": keys.OPERATOR_XRPL, "custody": keys.CUSTODY_XRPL, "base": keys.OPERATOR_EVM}


async def rotate_key(services: Services, wallet: str) -> str:
    kind = _kind_of(wallet)
    if kind is keys.CUSTODY_XRPL:
        await _require_spare_fees(services)
    async with aclosing(SecretVersions(services.settings)) as versions:
        earlier = await _latest(services, versions, kind)
        address, entries = await _parts(services, kind, earlier.value)
        value = " ".join([*address, await kind.make(services), *entries])
        (name, *_) = await kind.names(services, value)
        await _replace(services, versions, kind, earlier, value, "rotate-key")
    if kind is keys.OPERATOR_EVM:
        return (
            f"Send ETH on Base to {name}. It takes new sales from the next sweep after that, and "
            "the old key ends its own escrows."
        )
    await services.db.write(lambda tx: services.get(Jobs).schedule(tx, UPKEEP_JOB, kind.secret))
    return f"{name} keeps its address, and moves to the new key within a few ledgers."


async def retire_keys(services: Services, wallet: str) -> str:
    kind = _kind_of(wallet)
    async with aclosing(SecretVersions(services.settings)) as versions:
        earlier = await _latest(services, versions, kind)
        address, entries = await _parts(services, kind, earlier.value)
        find_uses = _uses_on_base if kind is keys.OPERATOR_EVM else _uses_on_xrpl
        uses = (await find_uses(services, kind, earlier.value))[1:]
        kept = [entries[0], *(each for each, use in zip(entries[1:], uses, strict=True) if use)]
        if kept != entries:
            value = " ".join([*address, *kept])
            await _replace(services, versions, kind, earlier, value, "retire-key")
    return "\n".join([f"Keys retired: {len(entries) - len(kept)}.", *filter(None, uses)])


def _kind_of(wallet: str) -> KeyKind:
    if wallet not in _KINDS:
        raise invalid("That is no wallet of Mangrove's.", f"Choose from {', '.join(_KINDS)}.")
    keys.refuse_variable(_KINDS[wallet].secret)
    return _KINDS[wallet]


async def _require_spare_fees(services: Services) -> None:
    """Paid out of bettors' money, the two network fees would leave custody short, and stopped."""
    books = await services.get(Funds).solvency.read()
    spare_drops = int(books.held) - int(books.owed) - int(books.outgoing)
    if books.solvent and spare_drops < 2 * services.settings.xrpl_max_fee_drops:
        raise invalid(
            "Custody has no XRP of its own to pay for the change.",
            f"Send {books.custody} 1 XRP from the treasury, and run this again.",
        )


async def _latest(services: Services, versions: SecretVersions, kind: KeyKind) -> Version:
    await versions.ensure(kind.secret, await services.secrets.get(kind.secret))
    return await versions.read(kind.secret)


async def _parts(services: Services, kind: KeyKind, value: str) -> tuple[list[str], list[str]]:
    """The account's address, if its keys are apart from it, and the keys."""
    if kind is keys.OPERATOR_EVM:
        return [], value.split()
    address = await kind.names(services, value)
    return address, [each for each in value.split() if each not in address]


async def _replace(
    services: Services,
    versions: SecretVersions,
    kind: KeyKind,
    earlier: Version,
    value: str,
    action: str,
) -> None:
    await services.db.write(lambda tx: audit(tx, action, secret=kind.secret))
    number = earlier.number
    while (added := await versions.add(kind.secret, value)) != number + 1:
        # A twin run came in between, and its key may already be the one that the chain knows.
        missed = [await versions.read(kind.secret, each) for each in range(number + 1, added)]
        entries = [*value.split(), *(entry for each in missed for entry in each.value.split())]
        if (merged := " ".join(dict.fromkeys(entries))) == value:
            return
        number, value = added, merged


async def _uses_on_xrpl(services: Services, kind: KeyKind, value: str) -> list[str | None]:
    """For each key, why it must be kept."""
    own = await services.get(OwnKeys).xrpl_in(kind.secret, value)
    account = await services.get(XrplNetworks).get(services.settings.network).account(own.address)
    return [
        f"Kept {key.address}: the ledger still accepts it."
        if account is None or account.accepts_key(key.address)
        else None
        for key in own.keys
    ]


async def _uses_on_base(services: Services, kind: KeyKind, value: str) -> list[str | None]:
    db, escrows = services.db, Counter[str]()
    # Every offer that could still move money has this job, or an operation's.
    for job_kind in (OFFER_JOB, FOLLOW_JOB):
        async for job in db.scan(Job, JOBS_OF_KIND, job_kind):
            operation = await db.get(Operation, job.subject) if job_kind == FOLLOW_JOB else None
            offer = await db.get(Offer, operation.subject if operation else job.subject)
            if offer and offer.escrow and offer.escrow.asset.chain == "base":
                escrows[terms_of(offer.escrow).operator] += 1
    current, uses = await services.get(BaseOperator).address(), list[str | None]()
    for address in await kind.names(services, value):
        if address == current:
            uses.append(f"Kept {address}: it takes new sales until a newer key has ETH.")
        else:
            uses.append(f"Kept {address}: it has open escrows." if escrows[address] else None)
    return uses
