"""Tools that work on any operation."""

from typing import Annotated

from pydantic import ConfigDict, Field

from mangrove.operations.replies import MoneyReply
from mangrove.operations.service import Operations
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Keys, Toolset, tool
from mangrove.toolkit.fields import Id


class AnyMoneyReply(MoneyReply):
    """Also has the fields of the reply of the call that began the operation."""

    model_config = ConfigDict(extra="allow")


class OperationArguments(Arguments):
    operation_id: Id
    """From a money tool's reply."""


class SubmitSignedArguments(OperationArguments):
    signed_transactions: Annotated[
        list[Annotated[str, Field(max_length=8_000)]], Field(min_length=1, max_length=10)
    ]
    """Each of unsigned_transactions, signed and unchanged: hex, or base64 on Solana."""


@tool(Toolset.AGENT, Effect.READS, finishes=True, errors=("OPERATION_NOT_FOUND",))
async def agent_get_operation(
    operations: Operations, call: Call, args: OperationArguments
) -> AnyMoneyReply:
    """Get a money call's reply as it stands now, if its `operation.state` was `pending`."""
    return AnyMoneyReply(**(await operations.get(call, args.operation_id)).model_dump())


async def _submit(
    operations: Operations, call: Call, args: SubmitSignedArguments, _subject: str = ""
) -> AnyMoneyReply:
    reply = await operations.submit_signed(call, args.operation_id, args.signed_transactions)
    return AnyMoneyReply(**reply.model_dump())


@tool(
    Toolset.WALLET,
    Effect.COMMITS,
    finishes=True,
    keys=Keys.ANY_TOOLSET,
    errors=("OPERATION_NOT_FOUND", "SIGNED_TRANSACTION_INVALID", "NETWORK_ERROR"),
    replay=_submit,
)
async def wallet_submit_signed(
    operations: Operations, call: Call, args: SubmitSignedArguments
) -> AnyMoneyReply:
    """Finish a call that answered `signature_required`, with the transactions that you signed
    yourself. If an offer's had gone stale, it answers with fresh ones to sign."""
    return await _submit(operations, call, args)
