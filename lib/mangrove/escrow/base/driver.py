"""The escrow's side of the operation path on Base: the payer's signature, and the operator's calls.

A partial capture pays again if it is repeated. So a call is signed anew only once its nonce has
gone to another transaction, in a block that is deep and that shows the call not to have happened.
"""

from contextlib import suppress

from mangrove.chains.evm import hold_guard, holds
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import At
from mangrove.chains.evm.holds import Hold, read_hold
from mangrove.chains.evm.models import RefusedError, RevertedError
from mangrove.chains.evm.searching import (
    block_of_change,
    deepest_new_block,
    is_settled,
    logs_between,
)
from mangrove.chains.evm.signatures import accepted_signature
from mangrove.chains.signing import Intent, Signed, off_loop
from mangrove.escrow.base import rules
from mangrove.operations.evm.envelopes import ContractCall
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.evm.outcomes import too_shallow
from mangrove.operations.models import Facts, Operation, Outcome, Step, Waiting
from mangrove.operations.port import signature_mismatch
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction

SIGNATURE_STEP = "authorization"


async def rehearsed(operator: BaseOperator, step: Step, signature: str) -> ContractCall:
    """The step's call. Raises RevertedError. A fee that cannot be paid is waived, in the step."""
    info = holds.terms_in(step.transaction)

    async def call(function: str, *arguments: object) -> ContractCall:
        data = await off_loop(encode_call, function, info.values(), *arguments)
        gas = await operator.gas_for({"from": info.operator, "to": holds.ESCROW, "data": data})
        return ContractCall(holds.ESCROW, data, gas)

    if step.name == "refund":
        return await call(holds.VOID)
    if step.name == "lock":
        signed = bytes.fromhex(signature[2:])
        return await call(holds.AUTHORIZE, info.max_amount, holds.COLLECTOR, signed)
    units, step.transaction["feeBps"] = int(step.transaction["units"]), info.max_fee_bps
    try:
        return await call(holds.CAPTURE, units, info.max_fee_bps, info.fee_receiver)
    except RevertedError as error:
        if rules.result_of(error.reason) != "blacklisted":
            raise
    step.transaction["feeBps"] = 0
    return await call(holds.CAPTURE, units, 0, info.fee_receiver)


FORGOTTEN_REFUND = "escrow.refund_forgotten"
"""The kind of an operation that voids a hold whose offer a restore has lost."""


class HoldDriver:
    def __init__(self, operator: BaseOperator, sealer: Sealer) -> None:
        self._operator = operator
        self._client = operator.client
        self._sealer = sealer

    async def match_signed(self, operation: Operation, blobs: list[str]) -> list[Signed]:
        if len(blobs) != 1:
            raise signature_mismatch("This takes one signature, of the typed data.")
        unsigned = operation.steps[0].transaction
        info, digest = holds.terms_in(unsigned), await off_loop(holds.signing_hash, unsigned)
        signature = await accepted_signature(self._client, info.payer, digest, blobs[0])
        if signature is None:
            raise signature_mismatch(
                f"That is not {info.payer}'s EIP-712 signature of these terms. "
                "A smart wallet must be deployed first."
            )
        payment_hash = await off_loop(info.hash, self._client.network.chain_id)
        return [Signed(signature, payment_hash, info.payer)]

    async def claim_slot(self, tx: Transaction, operation: Operation) -> bool:
        return True

    async def sign_as_operator(
        self, tx: Transaction, operation: Operation, step: Step
    ) -> Signed | None:
        # A store that was restored from a backup may ask for what has been done.
        if rules.is_done(step.name, await self._hold(step, "pending")):
            return None
        try:
            call = await self._rehearsed(step)
        except RevertedError:
            return None
        info = holds.terms_in(step.transaction)
        intent = Intent(
            account=info.operator,
            types=[hold_guard.OPERATE],
            payments={info.receiver: int(step.transaction.get("units", 0))},
            max_fee=self._operator.max_fee_wei,
        )
        return await self._operator.sign(tx, operation.id, step, call, intent)

    async def submit(self, operation: Operation, blob: str) -> None:
        if (step := operation.current) and step.name != SIGNATURE_STEP:
            await self._operator.fill_gap(step)
            await self._operator.send(step, blob)

    async def outcome(self, operation: Operation, step: Step) -> Outcome | Waiting | None:
        if step.name == SIGNATURE_STEP:
            return Outcome(state="succeeded", result="signed")
        head = await self._client.head()
        deep = await deepest_new_block(self._client, head)
        hold = await self._hold(step, deep.number)
        receipt = await self._client.receipt(step.tx_hash) if step.tx_hash else None
        facts: Facts = {"fee_wei": str(receipt.fee_wei)} if receipt else {}
        if rules.is_done(step.name, hold):
            facts |= {
                "held_units": str(hold.held_units),
                "captured_units": str(hold.captured_units),
                "block_number": deep.number,
            }
            is_ours = receipt and receipt.status
            tx_hash = step.tx_hash if is_ours else await self._done_by(step, deep.number)
            return Outcome(state="succeeded", result="success", tx_hash=tx_hash, facts=facts)
        if receipt and not receipt.status and await is_settled(self._client, receipt, head):
            result = await self._why_refused(step) or "reverted"
            return Outcome(state="failed", result=result, tx_hash=receipt.tx_hash, facts=facts)
        if receipt:
            return too_shallow(self._client)
        if step.tx_hash:
            relay = step.transaction["relay"]
            is_taken = await self._client.nonce(relay["from"], deep.number) > relay["nonce"]
            return Outcome(state="void", result="nonce_taken") if is_taken else None
        refusal = await self._why_refused(step)
        # The latest block may hold the call itself, and a server that lags may not have the lock.
        is_steady = await self._hold(step, "pending") == hold
        if refusal and is_steady and hold.is_collected == (step.name != "lock"):
            return Outcome(state="void", result=refusal, final=True)
        return None

    async def _hold(self, step: Step, at: At) -> Hold:
        return await read_hold(self._client, step.transaction["payment_hash"], at)

    async def _rehearsed(self, step: Step) -> ContractCall:
        sealed, context = step.sealed_fields.get("signature"), step.transaction["payment_hash"]
        signature = await self._sealer.open(sealed, context) if sealed else ""
        return await rehearsed(self._operator, step, signature)

    async def _why_refused(self, step: Step) -> str | None:
        try:
            await self._rehearsed(step.model_copy(deep=True))
        except RevertedError as error:
            return rules.result_of(error.reason)
        return None

    async def _done_by(self, step: Step, by_block: int) -> str | None:
        """Such as the payer's own reclaim. None if no server still shows it."""

        async def is_done(block_number: int) -> bool:
            return rules.is_done(step.name, await self._hold(step, block_number))

        first, topics = step.built_at_height, [None, step.transaction["payment_hash"]]
        found = await block_of_change(is_done, first, by_block)
        with suppress(RefusedError):
            span = found or first, found or by_block
            logs = [each async for each in logs_between(self._client, holds.ESCROW, topics, *span)]
            return logs[0 if found else -1].tx_hash if logs else None
        return None
