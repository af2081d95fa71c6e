"""What became of a transfer, a swap or an approval, by the chain alone, whoever sent them."""

from contextlib import suppress

from mangrove.chains.evm.abi import decode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import (
    Block,
    Receipt,
    RefusedError,
    RevertedError,
    SentTransaction,
    number,
    word,
)
from mangrove.chains.evm.searching import (
    block_of_change,
    is_deep,
    is_settled,
    keeps_logs_of,
    last_block_by,
    logs_between,
)
from mangrove.chains.evm.swap_calls import SwapCall
from mangrove.chains.evm.tokens import ALLOWANCE, APPROVE, TRANSFERRED
from mangrove.chains.signing import off_loop
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Outcome, Step, Waiting

TOO_LITTLE_RECEIVED = "too_little_received"
TRANSFER_FAILED = "transfer_failed"
APPROVAL_FAILED = "approval_failed"
GRACE_SECONDS = 30
LOGS_LAG_SECONDS = 300
"""How long to wait before believing that a swap has no logs, as a server's index may lag."""
UNSEEN = Waiting(
    cause="The chain's state has moved on, but no server shows the transaction that moved it yet."
)

# A contract's own words are anybody's, so only these are passed on, in ours.
_REVERT_RESULTS = {
    "Too little received": TOO_LITTLE_RECEIVED,
    "STF": TRANSFER_FAILED,
    "Transaction too old": "deadline_passed",
}
_EXPIRED = Outcome(state="void", result="deadline_passed")
_NONCE_USED = Outcome(state="void", result="nonce_used")


def too_shallow(client: EvmClient) -> Waiting:
    return Waiting(
        cause=f"It is in a block. That counts once the chain is {client.depth_seconds} s past it, "
        "since the newest blocks can be undone."
    )


async def approval_outcome(
    client: EvmClient, step: Step, swap: SwapCall
) -> Outcome | Waiting | None:
    """It has succeeded once the allowance is in place, by whatever transaction."""
    head, sent = await client.head(), step.transaction
    mined = await client.nonce(sent["from"], head.number)
    if mined <= sent["nonce"]:
        return _EXPIRED if _is_over(client, swap, head) else None
    terms = await off_loop(decode_call, APPROVE, sent["data"])
    assert terms
    router, units = terms
    (allowed,) = await client.read(sent["to"], ALLOWANCE, sent["from"], router, at=head.number)
    # A wallet that sends for itself may be further on already, and the later steps then tell.
    if (allowed >= units if units else allowed == 0) or mined > sent["nonce"] + 1:
        return Outcome(state="succeeded", result="nonce_used")
    found = await _sender_of_nonce(client, step, head)
    if isinstance(found, Receipt):
        if found.status:
            return Outcome(state="succeeded", result="nonce_used")
        if await is_settled(client, found, head):
            return Outcome(state="failed", result=APPROVAL_FAILED, tx_hash=found.tx_hash)
        return too_shallow(client)
    return found or (_EXPIRED if _is_over(client, swap, head) else UNSEEN)


async def swap_outcome(client: EvmClient, step: Step, swap: SwapCall) -> Outcome | Waiting | None:
    head, sent = await client.head(), step.transaction
    if await client.nonce(sent["from"], head.number) <= sent["nonce"]:
        return _EXPIRED if _is_over(client, swap, head) else None
    found = await _sender_of_nonce(client, step, head) or await _by_logs(client, step, swap)
    return await _once_settled(client, step, found, head)


async def transfer_outcome(client: EvmClient, step: Step) -> Outcome | Waiting | None:
    """A transfer has no deadline: it can land until something else takes its nonce."""
    head, sent = await client.head(), step.transaction
    if await client.nonce(sent["from"], head.number) <= sent["nonce"]:
        return None
    found = await _sender_of_nonce(client, step, head) or UNSEEN
    return await _once_settled(client, step, found, head)


async def _once_settled(
    client: EvmClient, step: Step, found: Receipt | Outcome | Waiting, head: Block
) -> Outcome | Waiting:
    if not isinstance(found, Receipt):
        return found
    if not await is_settled(client, found, head):
        return too_shallow(client)
    return Outcome(
        state="succeeded" if found.status else "failed",
        result="success" if found.status else await _why_reverted(client, step, found),
        tx_hash=found.tx_hash,
        facts={"block_number": found.block_number, "fee_wei": str(found.fee_wei)},
    )


def _is_over(client: EvmClient, swap: SwapCall, head: Block) -> bool:
    return head.unix_seconds > swap.deadline + max(GRACE_SECONDS, client.depth_seconds)


def _is_step(found: SentTransaction, step: Step) -> bool:
    sent = step.transaction
    wanted = sent["from"].lower(), sent["nonce"], sent["to"].lower(), sent["data"]
    is_same_call = (found.sender, found.nonce, found.to, found.data) == wanted
    return is_same_call and found.value_wei == number(sent["value"])


async def _sender_of_nonce(
    client: EvmClient, step: Step, head: Block
) -> Receipt | Outcome | Waiting | None:
    """The step's receipt, under any hash, or that another took its nonce. None if none can say."""
    sent = step.transaction
    if step.tx_hash and (receipt := await client.receipt(step.tx_hash)):
        return receipt

    async def is_used(block_number: int) -> bool:
        return bool(await client.nonce(sent["from"], block_number) > sent["nonce"])

    used_in = await block_of_change(is_used, step.built_at_height, head.number)
    if used_in is None:
        return None
    in_block = await client.transactions_in(used_in)
    if ours := next((each for each in in_block if _is_step(each, step)), None):
        return await client.receipt(ours.tx_hash) or UNSEEN
    # That block may have been undone between the two questions, so it is asked about again.
    if await is_deep(client, used_in, head) and await is_used(used_in):
        return _NONCE_USED
    return too_shallow(client)


async def _by_logs(client: EvmClient, step: Step, swap: SwapCall) -> Receipt | Outcome | Waiting:
    """Finds the swap by the tokens that it moved, once the state around it has been pruned."""
    sent, first = step.transaction, step.built_at_height
    token, topics = swap.token_in, [TRANSFERRED, word(sent["from"])]
    if swap.pays_eth:
        token, topics = swap.token_out, [TRANSFERRED, word(sent["to"]), word(sent["from"])]
    for server in client.each_server():
        with suppress(UnavailableError):
            head = await server.head()
            last = await last_block_by(server, swap.deadline, first, head)
            async for log in logs_between(server, token, topics, first, last):
                if _is_step(await server.transaction(log.tx_hash), step):
                    return await server.receipt(log.tx_hash) or UNSEEN
            is_indexed = head.unix_seconds > swap.deadline + LOGS_LAG_SECONDS
            if is_indexed and await keeps_logs_of(server, first):
                return _NONCE_USED
    return UNSEEN


async def _why_reverted(client: EvmClient, step: Step, receipt: Receipt) -> str:
    """A receipt has no reason, so the call is tried again on its block."""
    try:
        await client.rehearse(step.transaction, receipt.block_number)
    except RevertedError as error:
        return next((v for k, v in _REVERT_RESULTS.items() if k in error.reason), "reverted")
    except RefusedError:
        pass  # The server no longer has that block's state.
    return "reverted"
