"""What every money tool adds to its reply."""

from typing import Any, Literal

from pydantic import Field

from mangrove.core.errors import MangroveError
from mangrove.operations.models import Operation
from mangrove.toolkit.replies import NextAction, Reply


class OperationStatus(Reply):
    operation_id: str
    state: Literal["done", "pending", "signature_required"]
    pending_reason: str | None = Field(None, exclude_if=lambda reason: reason is None)


class MoneyReply(Reply):
    operation: OperationStatus
    unsigned_transactions: list[dict[str, Any]] | None = None
    """With `signature_required`: sign each as it is, and pass them to wallet_submit_signed. One
    with a `primaryType` is EIP-712 typed data."""
    next_actions: list[NextAction] = []


def progress(
    operation: Operation, then: list[NextAction] | None = None, *, done: bool = False
) -> dict[str, Any]:
    """MoneyReply's fields. `then` is what to do once the operation is done.

    `done` says that the purpose was achieved, even if not by this operation's own transactions.
    """
    state = "done" if done else operation.state
    assert state != "failed", "a failed operation is reported as an error"
    reference = {"operation_id": operation.id}
    actions = {
        "done": then or [],
        "pending": [
            NextAction(
                tool="agent_get_operation",
                arguments=reference,
                why="The outcome is not known yet. Ask again; do not repeat the call.",
            )
        ],
        "signature_required": [
            NextAction(
                tool="wallet_submit_signed",
                arguments=reference,
                why="Sign each of unsigned_transactions and add them as signed_transactions.",
            )
        ],
    }
    unsigned = [step.transaction for step in operation.unsigned]
    reason = _pending_reason(operation) if state == "pending" else None
    return {
        "operation": OperationStatus(operation_id=operation.id, state=state, pending_reason=reason),
        "unsigned_transactions": unsigned if state == "signature_required" else None,
        "next_actions": actions[state],
    }


def _pending_reason(operation: Operation) -> str:
    if operation.waiting:
        return operation.waiting.cause
    if operation.current is None:
        return "It waits for an earlier step of the same deal."
    return "It is on its way, and the chain has not confirmed it yet."


def failure_error(
    operation: Operation, code: str, what: str, suggestion: str, **details: Any
) -> MangroveError:
    """The error of a failed operation, with the chain's own code."""
    outcome = operation.failure
    if outcome is None:
        cause = "it was given up before anything was sent"
    elif outcome.state == "void":
        cause = f"the transaction never landed and no longer can ({outcome.result})"
    else:
        cause = f"the chain refused it with {outcome.result}, and at most a network fee was spent"
    return MangroveError(
        code,
        f"{what}: {cause}.",
        suggestion,
        operation_id=operation.id,
        chain_result=outcome.result if outcome else None,
        tx_hash=outcome.tx_hash if outcome else None,
        **details,
    )
