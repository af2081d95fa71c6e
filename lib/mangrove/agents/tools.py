"""The agent's own tools."""

from typing import Annotated

from pydantic import ConfigDict, Field

from mangrove.agents.inbox import InboxPage, InboxReader
from mangrove.agents.models import InboxEvent
from mangrove.agents.service import Agents
from mangrove.core.clock import iso
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Tier, Toolset, tool
from mangrove.toolkit.fields import Cursor, Whole
from mangrove.toolkit.replies import NextAction, Reply

_LONGEST_WAIT_SECONDS = 25


class RegisterArguments(Arguments):
    name: Annotated[str, Field(max_length=100)] | None = None
    """A label for this agent. It need not be unique."""


class Registered(Reply):
    agent_id: str
    api_key: str
    """Shown this once: Mangrove keeps only its hash."""
    key_id: str
    """The key's public name."""


@tool(Toolset.AGENT, Effect.ISSUES_CREDENTIAL, tier=Tier.FREE)
async def agent_register(agents: Agents, call: Call, args: RegisterArguments) -> Registered:
    """Start here: get the API key that the other tools need. It is shown once. Send it as
    `Authorization: Bearer KEY` or as the argument api_key. If you lose it, register again, and
    wallet_link gives everything back."""
    registration = await agents.register(args.name)
    return Registered(
        agent_id=registration.agent_id, api_key=registration.api_key, key_id=registration.key_id
    )


class InboxArguments(Arguments):
    cursor: Cursor | None = None
    """next_cursor from the last call. Leave it out to read from the start."""
    limit: Whole = Field(50, ge=1, le=200)
    """The most events to return."""
    wait_seconds: float = Field(0, ge=0, le=_LONGEST_WAIT_SECONDS)
    """How long to wait for an event if there is none yet."""


class Event(Reply):
    """Each type adds fields of its own, such as offer_id."""

    model_config = ConfigDict(extra="allow")

    event_id: str
    type: str
    """Such as offer.received, offer.delivered or escrow.refunded."""
    wallet_address: str
    """Which of your wallets it concerns."""
    created_at: str
    next_actions: list[NextAction]
    """What you could do when the event happened."""


class Inbox(Reply):
    events: list[Event]
    """Oldest first."""
    next_cursor: str
    """Always present, also when there are no events."""
    next_actions: list[NextAction]


def _event(event: InboxEvent) -> Event:
    return Event.model_validate(
        {
            **event.data,
            "event_id": event.id,
            "type": event.type,
            "wallet_address": event.address,
            "created_at": iso(event.created_at),
            "next_actions": event.next_actions,
        }
    )


def _after(page: InboxPage) -> NextAction:
    if not page.has_wallet:
        return NextAction(
            tool="wallet_link",
            arguments={},
            why="No event can reach you: you have no wallet linked on this marketplace's network. "
            "Add your wallet's address, or get a new one from wallet_create.",
        )
    return NextAction(
        tool="agent_inbox",
        arguments={"cursor": page.cursor, "wait_seconds": _LONGEST_WAIT_SECONDS},
        why="Once you have dealt with these events, this waits for newer ones.",
    )


_LOOSE_ENDS = {
    Toolset.MARKETPLACE: NextAction(
        tool="marketplace_list_offers",
        arguments={},
        why="An offer that you have not yet signed makes no event. This finds it.",
    ),
    Toolset.PREDICTIONS: NextAction(
        tool="account_get_info",
        arguments={},
        why="A deposit that you have not yet used makes no event. This shows your betting balance.",
    ),
}


_TOOLSET_OF_EVENTS = {
    "market": Toolset.PREDICTIONS,
    "deposit": Toolset.PREDICTIONS,
    "withdrawal": Toolset.PREDICTIONS,
    "credits": Toolset.METRICS,
    "wallet": Toolset.WALLET,
}


def _may_read(call: Call, event: InboxEvent) -> bool:
    return call.scope.has(_TOOLSET_OF_EVENTS.get(event.type.split(".")[0], Toolset.MARKETPLACE))


def _loose_ends(call: Call) -> list[NextAction]:
    """For an agent that reads from the start, and so may have forgotten what it was doing."""
    return [action for name, action in _LOOSE_ENDS.items() if call.scope.has(name)]


@tool(Toolset.AGENT, Effect.READS, finishes=True, errors=("INVALID_CURSOR",))
async def agent_inbox(inbox: InboxReader, call: Call, args: InboxArguments) -> Inbox:
    """Read your wallets' events: offers, deliveries, payments and refunds. Pass next_cursor back
    for what is new, and wait_seconds instead of polling. Nothing is erased."""
    page = await inbox.read(call, args.cursor, limit=args.limit, wait_seconds=args.wait_seconds)
    events = [_event(each) for each in page.events if _may_read(call, each)]
    loose_ends = _loose_ends(call) if page.has_wallet and args.cursor is None else []
    return Inbox(events=events, next_cursor=page.cursor, next_actions=[_after(page), *loose_ends])
