"""Keeps the operator's and custody's accounts fit to sign: on their newest key, with tickets."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from mangrove.chains.signing import ChainTransaction, Intent
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.operations.models import Operation, Step
from mangrove.operations.own_keys import OwnKeys, XrplAccountKeys, sign
from mangrove.operations.port import OperationHandler
from mangrove.operations.service import Operations
from mangrove.operations.xrpl.sequences import Terms, complete, read_terms
from mangrove.operations.xrpl.tickets import UPKEEP_JOB, is_running_low
from mangrove.secrets.port import OPERATOR_XRPL_SEED
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

UPKEEP = "xrpl.upkeep"

SpareDrops = Callable[[Terms], Awaitable[int]]
"""How much of an account's XRP its tickets may hold in reserve, all together."""


class LastUpkeep(Record):
    """Its id is the name of the account's secret. There is one operation at a time."""

    collection: ClassVar[str] = "xrpl_upkeep"

    operation_id: str = ""


@dataclass(eq=False)
class Upkeep(OperationHandler):
    _db: Database
    _jobs: Jobs
    _operations: Operations
    _networks: XrplNetworks
    _keys: OwnKeys
    _settings: Settings

    def __post_init__(self) -> None:
        self.accounts: dict[str, SpareDrops] = {OPERATOR_XRPL_SEED: self._operators_spare}
        self._operations.register(UPKEEP, self)

    async def run(self, secret: str) -> None:
        """The job."""
        await self.look(secret, fresh=True)
        await self._db.transact(partial(self._finish, secret))

    async def look(self, secret: str, *, fresh: bool = False) -> None:
        own, network = await self._keys.xrpl(secret, fresh=fresh), self._settings.network

        async def work(tx: Transaction) -> None:
            last = await tx.get(LastUpkeep, secret) or LastUpkeep(id=secret)
            earlier = await self._db.get(Operation, last.operation_id)
            if earlier and earlier.state == "pending":
                return
            client = self._networks.get(network)
            terms = await read_terms(client, own.address, self._settings.xrpl_max_fee_drops)
            body = terms and (await _handover(own, terms) or await self._tickets(secret, terms))
            if not body:
                return
            last.operation_id = new_id()
            tx.save(last)
            operation = Operation(
                id=last.operation_id,
                kind=UPKEEP,
                chain="xrpl",
                network=network,
                wallet_address=own.address,
                operator_secret=secret,
                steps=[Step(name="upkeep", transaction=body)],
                created_at=tx.now,
            )
            self._operations.follower.start(tx, operation)

        await self._db.transact(work)

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        is_handover = operation.steps[0].transaction["TransactionType"] != "TicketCreate"
        if is_handover and operation.operator_secret and not operation.failure:
            self._jobs.schedule(tx, UPKEEP_JOB, operation.operator_secret)

    async def _finish(self, secret: str, tx: Transaction) -> None:
        """If that loses a later request, the next sweep makes up for it."""
        self._jobs.finish(tx, UPKEEP_JOB, secret)

    async def _tickets(self, secret: str, terms: Terms) -> ChainTransaction | None:
        count, wanted = terms.account.ticket_count, self._settings.xrpl_tickets
        if not is_running_low(count, wanted):
            return None
        wanted = min(wanted, await self.accounts[secret](terms) // terms.ledger.owner_reserve_drops)
        return transactions.ticket_create(wanted - count) if is_running_low(count, wanted) else None

    async def _operators_spare(self, terms: Terms) -> int:
        return (free_drops(terms) - self._settings.operator_refund_floor_drops) // 2


def free_drops(terms: Terms) -> int:
    """What the account could spend if it had no tickets."""
    account, ledger = terms.account, terms.ledger
    return account.available_drops(ledger) + account.ticket_count * ledger.owner_reserve_drops


async def _handover(own: XrplAccountKeys, terms: Terms) -> ChainTransaction | None:
    """The next step to leaving the newest key as the only one of ours that the ledger accepts."""
    newest, *older = own.keys
    account = terms.account
    if not any(account.accepts_key(key.address) for key in older):
        return None
    # A key that cannot sign would lock us out.
    nothing = complete(terms, "", transactions.no_op(), 0)
    await sign(
        newest, nothing, Intent(account=own.address, types=["AccountSet"], max_fee=terms.fee_drops)
    )
    if not account.accepts_key(newest.address):
        return transactions.set_regular_key(newest.address)
    holds_master = any(key.address == own.address for key in older)
    return transactions.disable_master_key() if holds_master else None
