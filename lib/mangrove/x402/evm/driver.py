"""Base's side of the operation path, for x402 payments.

A failure to sign or to send is logged and not raised, so that the outcome is still looked for:
the payment may land by other hands, and must release its item when it expires.
"""

import json
import logging
import re
from dataclasses import dataclass

from mangrove.chains.evm.authorizations import is_spent
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.outcomes import CannotPay, Paid, find_payment
from mangrove.chains.signing import Signed
from mangrove.core.errors import UnavailableError
from mangrove.operations.evm.outcomes import UNSEEN, too_shallow
from mangrove.operations.models import Facts, Operation, Outcome, Step, Waiting
from mangrove.store.transaction import Transaction
from mangrove.x402.evm.models import authorization_of
from mangrove.x402.evm.relayer import Relayer
from mangrove.x402.facilitator import RemoteFacilitator

log = logging.getLogger(__name__)


_TX_HASH = re.compile("0x[0-9a-fA-F]{64}")


@dataclass(eq=False)
class BaseDriver:
    _client: EvmClient
    _relayer: Relayer
    _remote: RemoteFacilitator | None

    async def sign_as_operator(
        self, tx: Transaction, operation: Operation, step: Step
    ) -> Signed | None:
        try:
            return await self._relayer.sign(tx, operation, step)
        except UnavailableError as error:
            log.error("not relayed", extra={"operation_id": operation.id, "cause": error.message})
            return None

    async def submit(self, operation: Operation, blob: str) -> Waiting | None:
        step = operation.current
        assert step
        try:
            if operation.operator_secret:
                await self._relayer.send(step, blob)
            elif self._remote and await self._is_open(step):
                sent_as = str(await self._remote.settle(json.loads(blob)))
                if _TX_HASH.fullmatch(sent_as):
                    return Waiting(cause="The facilitator has sent it.", sent_as=sent_as)
        except UnavailableError as error:
            log.warning("not sent", extra={"operation_id": operation.id, "cause": error.message})
            return Waiting(cause=error.message)
        return None

    async def outcome(self, operation: Operation, step: Step) -> Outcome | Waiting | None:
        authorization, head = authorization_of(step), await self._client.head()
        sent_as = step.tx_hash if operation.operator_secret else step.sent_as
        found = await find_payment(self._client, authorization, step.built_at_height, head, sent_as)
        if found == "shallow":
            return too_shallow(self._client)
        if found == "unseen":
            return UNSEEN
        if isinstance(found, Paid):
            facts: Facts = {"block_number": found.block_number}
            return Outcome(state="succeeded", result="success", tx_hash=found.tx_hash, facts=facts)
        if isinstance(found, CannotPay):
            return Outcome(state="void", result=found.result, final=True)
        if operation.operator_secret and await self._relayer.lost_its_nonce(step, head):
            return Outcome(state="void", result="nonce_taken")
        return None

    async def _is_open(self, step: Step) -> bool:
        authorization, head = authorization_of(step), await self._client.head()
        if head.unix_seconds >= authorization.valid_before:
            return False
        return not await is_spent(self._client, authorization, head.number)
