"""An operation: the transactions of one movement of money, and what became of each."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import Field, computed_field

from mangrove.chains.signing import ChainTransaction, Intent, SigningKey
from mangrove.core.stored import Stored
from mangrove.store.records import Record

Facts = dict[str, str | int]


class Outcome(Stored):
    state: Literal["succeeded", "failed", "void"]
    """`failed` is on the chain but had no effect. `void` is not on it, and no longer can be."""
    result: str
    """The chain's own code."""
    tx_hash: str | None = None
    facts: Facts = {}
    final: bool = False
    """Stops the operator from signing a `void` transaction again."""


class Waiting(Stored):
    """Why a transaction has no outcome yet."""

    cause: str
    """For the agent, in our own words."""
    for_its_fee: bool = False
    """A higher fee would help."""
    since: int = 0
    sent_as: str | None = Field(default=None, exclude=True)
    """For the step's field of that name."""


@dataclass(frozen=True)
class Taken:
    """A server has taken a transaction for one of the next ledgers."""

    after_ledger: int
    held_up: Waiting | None = None


class Step(Stored):
    name: str
    transaction: ChainTransaction
    role: Literal["prepares", "trails"] | None = None
    """The step after one that `prepares` is sent along with it, and alone decides the outcome.
    No caller waits for one that `trails`."""
    built_at_height: int = 0
    """A ledger or block from before it existed: the search for it starts there."""
    sealed_fields: dict[str, str] = {}
    """Fields that are secret until it is sent."""
    sealed_blob: str | None = None
    tx_hash: str | None = None
    sent_as: str | None = None
    """The hash under which somebody else says that it sent the transaction."""
    public_key: str | None = None
    submitted_at: int | None = None
    outcome: Outcome | None = None


class Operation(Record):
    collection: ClassVar[str] = "operations"

    kind: str
    subject: str = ""
    """The id of the record that it serves, such as an offer."""
    chain: str
    network: str
    wallet_address: str
    """Whoever has proved this wallet may see the operation."""
    seed_holder_id: str | None = None
    """The agent that began it with a seed and no link. It sees it while that key is in force."""
    holder_key_address: str | None = None

    intent: Intent | None = None
    operator_secret: str | None = None
    """The name of the secret with the operator's key, if the operator signs it."""

    steps: list[Step] = []
    """Sent in order, each once the one before has succeeded. Empty until it can start."""
    held: list[Step] = []
    """Signed along with `steps`, and kept for later operations to send."""
    rival: Step | None = None
    """Sent in place of the current step, whose purpose is gone. Only one of the two can land."""
    waiting: Waiting | None = None
    withdrawn: bool = False
    """Given up before anything was sent."""
    follow_up_id: str | None = None
    """An operation that this one started. A caller waits for that too."""

    created_at: int
    started_at: int | None = None

    @property
    def current(self) -> Step | None:
        """The step to send or follow now."""
        if self.withdrawn or self.failure:
            return None
        return next((step for step in self.steps if step.outcome is None), None)

    @property
    def failure(self) -> Outcome | None:
        """The first cause, which may be a preparation's."""
        failed = [each for each in self.steps if each.outcome and each.outcome.state != "succeeded"]
        if all(step.role == "prepares" for step in failed):
            return None
        return failed[0].outcome

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reportable_id(self) -> str | None:
        """Its id, once a caller has nothing left to wait for. One query serves many callers."""
        is_trailing = self.current is not None and self.current.role == "trails"
        return self.id if self.state != "pending" or is_trailing else None

    @property
    def unsigned(self) -> list[Step]:
        """What the wallet has still to sign."""
        if self.operator_secret:
            return []
        return [step for step in self.steps + self.held if not (step.sealed_blob or step.outcome)]

    @property
    def state(self) -> Literal["signature_required", "pending", "done", "failed"]:
        if self.withdrawn or self.failure:
            return "failed"
        if self.unsigned:
            return "signature_required"
        return "done" if self.steps and self.current is None else "pending"

    def held_step(self, name: str) -> Step:
        return next(step for step in self.held if step.name == name).model_copy(deep=True)


@dataclass(frozen=True)
class Proof:
    """Evidence that the caller may act for a wallet."""

    address: str
    network: str
    linked: bool
    key: SigningKey | None = None
    """Present when the call carried the seed. It lives no longer than the call."""
    presigned: bool = False
    """The owner has already signed the payment, so no link or key is needed."""
    key_address: str | None = None
    """The address of the key that gave the proof. None if a link gave it."""


class Claim(Record):
    """Lets an incoming payment count once, whatever it is for. Claims are never deleted.

    Its id identifies the payment on its chain, however encoded.
    """

    collection: ClassVar[str] = "claims"

    operation_id: str
