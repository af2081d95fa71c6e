"""The Akash tools of the integrations toolset."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, WithJsonSchema

from mangrove.core.money import parse_units
from mangrove.integrations.akash.nodes import Nodes, NodesReply, NodeStatus, NodeType
from mangrove.integrations.akash.replies import DeploymentReply
from mangrove.integrations.akash.service import Deployments
from mangrove.toolkit.arguments import Arguments, FailsAs, Verbatim
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Toolset, tool
from mangrove.toolkit.fields import NetworkName, Whole, unfenced

_MAX_BUDGET_UAKT = 10**15
_ERRORS = ("DEPLOYMENT_NOT_FOUND", "NETWORK_INVALID", "AKASH_API_ERROR")


def _budget_uakt(value: object) -> int:
    amount = parse_units(value, 6)
    if not 0 < amount <= _MAX_BUDGET_UAKT:
        raise ValueError("must be more than 0, and at most a billion")
    return amount


def _address(text: str) -> str:
    if not re.fullmatch(r"akash1[a-z0-9]{1,80}", text.lower()):
        raise ValueError("must be an Akash address, which starts with akash1")
    return text.lower()


def _dseq(text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,20}", text):
        raise ValueError("must be the digits that integration_akash_deploy returned")
    return str(int(text))


class AccountArguments(Arguments):
    akash_api_key: Annotated[SecretStr, Field(max_length=500)]
    """Your Akash Console API key. Not kept."""
    network: NetworkName | None = None
    """Default: testnet. mainnet is real money."""


class DeployArguments(AccountArguments):
    sdl: Annotated[str, Verbatim(), BeforeValidator(unfenced)]
    """The SDL manifest as YAML, up to 65,536 characters. Never stored."""
    wallet_address: Annotated[str, AfterValidator(_address)]
    """Your Akash address. It needs no proof: the API key's wallet pays."""
    budget_akt: Annotated[int, BeforeValidator(_budget_uakt), WithJsonSchema({"type": "number"})]
    """The most to spend, at today's dollar price. The deployment is closed before it is passed."""


class CloseArguments(AccountArguments):
    deployment_id: Annotated[str, AfterValidator(_dseq)]
    """From integration_akash_deploy."""


class StatusArguments(CloseArguments):
    # As a credential it is no part of a retry's fingerprint, so a retry may add it.
    sdl: (
        Annotated[SecretStr, Verbatim(), Field(max_length=65_536), BeforeValidator(unfenced)] | None
    ) = None
    """Not needed. If sent, it must be the same SDL."""


class NodesArguments(Arguments):
    node_type: NodeType | None = None
    """Default: both."""
    status: NodeStatus | None = None
    """Default: both, online first."""
    gpu_model: Annotated[str, Field(max_length=50)] | None = None
    """Part of a model's name, such as a100 or RTX 4090."""
    limit: Annotated[Whole, Field(ge=1, le=100)] = 20
    """How many to return."""
    cursor: (
        Annotated[str, Field(pattern=r"^[01]:", max_length=200), FailsAs("INVALID_CURSOR")] | None
    ) = None
    """The previous page's next_cursor."""


async def _deploy(
    akash: Deployments, call: Call, args: DeployArguments, _subject: str = ""
) -> DeploymentReply:
    console = akash.console(args.network, args.akash_api_key)
    return await akash.deploy(call, console, args.sdl, args.wallet_address, args.budget_akt)


async def _status(
    akash: Deployments, call: Call, args: StatusArguments, dseq: str
) -> DeploymentReply:
    sdl = args.sdl.get_secret_value() if args.sdl else None
    return await akash.status(call, akash.console(args.network, args.akash_api_key), dseq, sdl)


async def _close(
    akash: Deployments, call: Call, args: CloseArguments, dseq: str
) -> DeploymentReply:
    return await akash.shut(call, akash.console(args.network, args.akash_api_key), dseq)


@tool(
    Toolset.INTEGRATIONS,
    Effect.COMMITS,
    errors=("INVALID_SDL", "INSUFFICIENT_AKT", "NO_PROVIDERS", *_ERRORS),
    replay=_deploy,
)
async def integration_akash_deploy(
    akash: Deployments, call: Call, args: DeployArguments
) -> DeploymentReply:
    """Run containers on the Akash Network at the cheapest bid, paid from your Console account. May
    take a minute. A repeat reaches the same deployment; for a second copy, send a new
    idempotency_key."""
    return await _deploy(akash, call, args)


@tool(Toolset.INTEGRATIONS, Effect.COMMITS, finishes=True, errors=_ERRORS, replay=_status)
async def integration_akash_status(
    akash: Deployments, call: Call, args: StatusArguments
) -> DeploymentReply:
    """An Akash deployment's state, addresses and spending. It also carries on an unfinished
    deploy: leases the cheapest bid, or closes the deployment if none came."""
    reply = await _status(akash, call, args, args.deployment_id)
    await akash.remember(call, args.deployment_id)
    return reply


@tool(Toolset.INTEGRATIONS, Effect.COMMITS, finishes=True, errors=_ERRORS, replay=_close)
async def integration_akash_close(
    akash: Deployments, call: Call, args: CloseArguments
) -> DeploymentReply:
    """Stop an Akash deployment and paying for it. Its data is lost, and the rest of its deposit
    returns to your Console account."""
    reply = await _close(akash, call, args, args.deployment_id)
    await akash.remember(call, args.deployment_id)
    return reply


@tool(Toolset.INTEGRATIONS, Effect.READS, errors=("NODES_API_ERROR", "INVALID_CURSOR"))
async def integration_nodes_status(nodes: Nodes, call: Call, args: NodesArguments) -> NodesReply:
    """List the Akash Network's GPU and CPU providers that are online. Nodes.ai is not covered."""
    return await nodes.page(**args.model_dump())
