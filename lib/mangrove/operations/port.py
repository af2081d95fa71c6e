"""What the operation path needs from a chain, from a feature, and about wallets."""

from typing import Protocol, runtime_checkable

from mangrove.chains.signing import Signed
from mangrove.core.errors import MangroveError
from mangrove.operations.models import Operation, Outcome, Step, Taken, Waiting
from mangrove.operations.replies import MoneyReply
from mangrove.store.transaction import Transaction
from mangrove.toolkit.declaration import Toolset


class Driver(Protocol):
    """Sends a signed transaction to one chain, and reads its outcome there."""

    async def submit(self, operation: Operation, blob: str) -> Waiting | Taken | None:
        """Safe to repeat. Says what holds it up, if the server does."""

    async def outcome(self, operation: Operation, step: Step) -> Outcome | Waiting | None:
        """No Outcome until the step has landed for good, or provably cannot."""


class ClosesLedgers(Protocol):
    """A driver whose `submit` may answer Taken."""

    async def latest_ledger(self, network: str) -> int: ...

    async def landed(self, operation: Operation, step: Step) -> Outcome | None:
        """Cheaper than `outcome`, and blind to all but a landing under the step's own hash."""


@runtime_checkable
class Outbids(Protocol):
    async def outbid(self, tx: Transaction, operation: Operation, step: Step) -> Signed | None:
        """The operator's transaction again, in the same place in its sequence, at a higher fee."""


class OperatorDriver(Driver, Protocol):
    """A chain on which the operator signs."""

    async def sign_as_operator(
        self, tx: Transaction, operation: Operation, step: Step
    ) -> Signed | None:
        """Complete `step.transaction`, reserving its sequence number in `tx`, and sign it.

        None means not now: the outcome is still looked for, and this is asked again later.
        """


class WalletDriver(Driver, Protocol):
    """A chain on which Mangrove builds transactions for agents' wallets to sign."""

    async def match_signed(self, operation: Operation, blobs: list[str]) -> list[Signed]:
        """The blobs in the order of `operation.unsigned`, if they are exactly those transactions
        and signed by a key that controls the account. Raises MangroveError otherwise."""

    async def claim_slot(self, tx: Transaction, operation: Operation) -> bool:
        """Reserve the sequence number of an operation built earlier. False if it is stale."""


def signature_mismatch(message: str) -> MangroveError:
    return MangroveError(
        "SIGNED_TRANSACTION_INVALID",
        message,
        "Nothing was sent. Get unsigned_transactions from agent_get_operation, and sign each "
        "without changing or filling in any field.",
    )


@runtime_checkable
class LeasesAhead(Protocol):
    """A driver that reserves sequence numbers for steps before their turn."""

    async def release_unsent(self, tx: Transaction, operation: Operation) -> None:
        """A step has failed, so the ones after it will never be sent."""


class OperationHandler:
    """A feature's hooks into its operations. Each runs in the commit that records its event."""

    toolset: Toolset = Toolset.WALLET
    """An API key needs this toolset to see or sign these operations."""

    follows_unsigned = True
    """Whether to watch for the wallet sending the transactions itself."""

    async def renew(self, tx: Transaction, operation: Operation) -> bool:
        """Rebuild stale unsigned transactions. False if the old and new could both pay."""
        return False

    async def require_payable(self, operation: Operation) -> None:
        """Called before the operator signs. Raising puts it off."""

    async def on_signed(self, tx: Transaction, operation: Operation) -> None:
        pass

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        """A step has its outcome."""

    async def was_undone(self, operation: Operation) -> bool:
        """Whether its purpose, such as an offer, was later cancelled. A like call is then new."""
        return False

    async def report(self, operation: Operation) -> MoneyReply:
        """The up-to-date reply to the call that began the operation. Raises that call's error."""
        raise NotImplementedError


class Ownership(Protocol):
    async def is_linked(
        self, agent_id: str, address: str, network: str, tx: Transaction | None = None
    ) -> bool:
        """With `tx`, the commit fails if the answer changes first."""

    async def proof_stands(
        self, address: str, network: str, key_address: str | None, proved_at: int
    ) -> bool:
        """Whether the ledger still accepts that key, with no `revoke_others` since the proof."""
