"""One EVM chain's side of the operation path. An operation is a transfer, or any approvals and
then a swap."""

import logging

from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.signatures import read_signed, signing_hash
from mangrove.chains.evm.swap_calls import SwapCall, decode_swap
from mangrove.chains.signing import Signed, off_loop
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.operations.evm.outcomes import approval_outcome, swap_outcome, transfer_outcome
from mangrove.operations.evm.queue import open_queue, release
from mangrove.operations.models import Operation, Outcome, Step, Waiting
from mangrove.operations.port import signature_mismatch
from mangrove.store.transaction import Transaction

log = logging.getLogger(__name__)


TRANSFER_STEP = "transfer"


def driver_name(chain: str) -> str:
    return f"evm.{chain}"


class EvmDriver:
    def __init__(self, client: EvmClient) -> None:
        self._client = client

    async def match_signed(self, operation: Operation, blobs: list[str]) -> list[Signed]:
        return await off_loop(_match, operation, blobs)

    async def claim_slot(self, tx: Transaction, operation: Operation) -> bool:
        queue = await open_queue(tx, self._client, operation.wallet_address)
        transactions = [step.transaction for step in operation.unsigned]
        taken = {each.nonce for each in queue.live if each.operation_id != operation.id}
        if any(each["nonce"] in taken for each in transactions):
            raise MangroveError(
                "SIGNED_TRANSACTION_INVALID",
                "Another of this wallet's transactions was signed first, and has taken the nonce.",
                "Nothing was sent. Begin anew, and sign each before you begin the next.",
            )
        if operation.steps[0].name == TRANSFER_STEP:
            await queue.lease_transfer(operation.id, transactions[0])
        else:
            queue.lease(operation.id, transactions, await _swap_of(operation))
        return True

    async def release_unsent(self, tx: Transaction, operation: Operation) -> None:
        unsent = {step.transaction["nonce"] for step in operation.steps if step.outcome is None}
        await release(tx, self._client, operation.wallet_address, operation.id, unsent)

    async def submit(self, operation: Operation, blob: str) -> None:
        try:
            await self._client.send(blob)
        except UnavailableError as error:
            # A repeat is refused too, so only the outcome tells.
            log.warning("not sent", extra={"operation_id": operation.id, "cause": error.message})

    async def outcome(self, operation: Operation, step: Step) -> Outcome | Waiting | None:
        if step.name == TRANSFER_STEP:
            return await transfer_outcome(self._client, step)
        read = swap_outcome if step.name == operation.steps[-1].name else approval_outcome
        return await read(self._client, step, await _swap_of(operation))


async def _swap_of(operation: Operation) -> SwapCall:
    swap = await off_loop(decode_swap, operation.steps[-1].transaction["data"])
    assert swap
    return swap


def _match(operation: Operation, blobs: list[str]) -> list[Signed]:
    # Every step counts here: the wallet may hand back an approval that it has already sent.
    names = {signing_hash(step.transaction): step.name for step in operation.steps}
    found: dict[str, Signed] = {}
    for position, blob in enumerate(blobs, start=1):
        try:
            digest, sender, signed = read_signed(blob)
        except ValueError as error:
            raise signature_mismatch(f"Signed transaction {position} {error}.") from None
        if digest not in names:
            raise signature_mismatch(
                f"Signed transaction {position} differs from what was asked for."
            )
        if sender != operation.wallet_address:
            raise MangroveError(
                "NOT_AUTHORIZED",
                f"Signed transaction {position} is not signed by {operation.wallet_address}.",
                "Sign with that wallet's own key.",
            )
        found[names[digest]] = signed
    if missing := [step.name for step in operation.unsigned if step.name not in found]:
        raise signature_mismatch(
            f"Every transaction needs signing, and these did not come: {missing}."
        )
    return [found[step.name] for step in operation.unsigned]
