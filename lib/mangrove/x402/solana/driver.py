"""Sends a payment on Solana, and reads what became of it from the chain alone."""

import json
import logging
from dataclasses import dataclass

from mangrove.chains.signing import GuardError, Signed
from mangrove.chains.solana import transactions
from mangrove.chains.solana.client import SolanaClient
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Operation, Outcome, Step
from mangrove.operations.own_keys import OwnKeys, sign
from mangrove.operations.solana.outcomes import Search, find_outcome
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.x402.facilitator import RemoteFacilitator
from mangrove.x402.solana.rules import SEALED_FIELD, Terms, fee_only

log = logging.getLogger(__name__)


@dataclass(eq=False)
class SolanaDriver:
    _client: SolanaClient
    _remote: RemoteFacilitator | None
    _keys: OwnKeys
    _sealer: Sealer
    _max_fee_lamports: int

    async def sign_as_operator(
        self, tx: Transaction, operation: Operation, step: Step
    ) -> Signed | None:
        assert operation.operator_secret
        terms = Terms.model_validate(step.transaction)
        intent = fee_only(terms.fee_payer, terms.destination, terms.units, self._max_fee_lamports)
        try:
            key = await self._keys.solana(operation.operator_secret)
            blob = await self._sealer.open(step.sealed_fields[SEALED_FIELD], terms.digest)
            return await sign(key, {"transaction": blob}, intent)
        except (UnavailableError, GuardError, ValueError) as error:
            # Raising would keep the payment from expiring, and its stock from being freed.
            details = {"operation_id": operation.id, "cause": str(error)}
            log.error("the operator's Solana key cannot sign", extra=details)
            return None

    async def submit(self, operation: Operation, blob: str) -> None:
        try:
            if operation.operator_secret:
                await self._client.send(blob)
            elif self._remote:
                await self._remote.settle(json.loads(blob))
        except UnavailableError as error:
            # It may have landed all the same, so its outcome must still be looked for.
            details = {"operation_id": operation.id, "cause": error.message}
            log.warning("submission was not acknowledged", extra=details)

    async def outcome(self, operation: Operation, step: Step) -> Outcome | None:
        terms = Terms.model_validate(step.transaction)
        if operation.operator_secret:
            return await find_outcome(
                self._client, step, step.tx_hash, terms.last_valid_height, None
            )

        # It is known by the facilitator's signature, which we cannot foresee.
        def is_it(blob: str) -> bool:
            return transactions.read(blob).message.digest == terms.digest

        search = Search(terms.source, terms.memo, is_it)
        return await find_outcome(self._client, step, None, terms.last_valid_height, search)
