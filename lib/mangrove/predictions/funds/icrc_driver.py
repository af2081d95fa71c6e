"""An ICRC ledger's side of the operation path."""

import logging

from mangrove.chains.icp.icrc import IcrcLedger
from mangrove.chains.icp.icrc_guard import IcrcTransfer
from mangrove.chains.icp.keys import IcpKey, normal_principal
from mangrove.chains.signing import Signed
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Operation, Outcome, Step
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.pauses import Paused, require_custody_running
from mangrove.predictions.funds.icrc import outcome_in_block
from mangrove.predictions.funds.icrc_sends import IcrcSends
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

log = logging.getLogger(__name__)


class IcrcDriver:
    def __init__(
        self, db: Database, ledger: IcrcLedger, keys: OwnKeys, custody_address: str
    ) -> None:
        self._db = db
        self.ledger = ledger
        self._keys = keys
        self._custody = normal_principal(custody_address)

    async def sign_as_operator(self, tx: Transaction, operation: Operation, step: Step) -> Signed:
        assert operation.intent
        key = await self._key(operation)
        # The ledger remembers a transfer for a day from its time, so an outage is waited out first.
        await self.ledger.fee_units(fresh=True)
        step.transaction = {**step.transaction, "created_at": tx.now}
        tx.save(IcrcSends(id=operation.id))
        return key.sign_all([step.transaction], operation.intent)[0]

    async def submit(self, operation: Operation, blob: str) -> None:
        """A send that raises stays recorded as unanswered, since it may have arrived."""
        transfer, key = IcrcTransfer.model_validate_json(blob), await self._key(operation)

        async def begin(tx: Transaction) -> tuple[int, int] | None:
            sends = await tx.require(IcrcSends, operation.id)
            if sends.is_decided:
                return None
            sends.begin(tx.now)
            tx.save(sends)
            return tx.now, sends.lost

        began = await self._db.transact(begin)
        if began is None:
            return
        answer = await self.ledger.send(transfer, key)

        async def record(tx: Transaction) -> IcrcSends:
            sends = await tx.require(IcrcSends, operation.id)
            sends.answered(*began, answer)
            tx.save(sends)
            return sends

        context = {"operation_id": operation.id, "result": answer.result}
        if (await self._db.transact(record)).needs_operator(answer):
            log.error("look for this transfer's memo in the ledger's blocks", extra=context)
        else:
            log.info("submitted", extra=context)

    async def outcome(self, operation: Operation, step: Step) -> Outcome | None:
        sends = await self._db.get(IcrcSends, operation.id)
        if sends and sends.block_index:
            return outcome_in_block(sends.block_index, step.transaction)
        if sends and sends.refusal:
            return Outcome(state="void", result=sends.refusal, final=True)
        return None

    async def _key(self, operation: Operation) -> IcpKey:
        assert operation.operator_secret
        require_custody_running(await self._db.get(Paused, Paused.ID))
        for key in await self._keys.icp(operation.operator_secret):
            if key.address == self._custody:
                return key
        log.error("the custody key is not the custody principal's")
        raise UnavailableError("SERVICE_PAUSED", "The operator's custody key is wrong.")
