"""Settings: Akash, Bittensor and Agentverse."""

from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from mangrove.core.settings.base import Group

MAX_SUBNET_ID = 65_535


class AkashSettings(Group):
    """Akash"""

    akash_testnet_url: str = "https://console-api-sandbox.akash.network"
    """The Console API of Akash's sandbox network. Empty switches the network off."""
    akash_mainnet_url: str = "https://console-api.akash.network"
    """The Console API of Akash's mainnet. Deploying there also needs `allow_mainnet`."""
    akash_providers_url: str = "https://console-api.akash.network"
    """The Console API whose public provider list answers integration_nodes_status."""
    akash_timeout_seconds: float = Field(30, gt=0, le=60)
    """The time limit of one request to the Console, which may wait for a block."""
    akash_wait_seconds: float = Field(45, ge=0, le=120)
    """How long one call follows a deployment before it answers `pending`."""
    akash_gather_bids_seconds: float = Field(15, ge=0)
    """How long bids gather before the cheapest is taken."""
    akash_no_bids_seconds: float = Field(35, ge=0)
    """The age at which a deployment with no fitting bid is closed."""


def _split_pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [item.partition("=") for item in value.split(",") if item.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("each gateway is written SUBNET=URL")
    return {subnet.strip(): url.strip() for subnet, _, url in pairs}


_SubnetId = Annotated[int, Field(ge=0, le=MAX_SUBNET_ID)]
_Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
_Gateways = Annotated[dict[_SubnetId, _Url], NoDecode, BeforeValidator(_split_pairs)]


class BittensorSettings(Group):
    """Bittensor"""

    bittensor_gateways: _Gateways = {64: "https://llm.chutes.ai/v1"}
    """Each subnet's OpenAI-compatible gateway, as `SUBNET=URL`. Commas separate them. Callers'
    keys are sent there."""
    bittensor_chain_url: str = "https://entrypoint-finney.opentensor.ai"
    """A Subtensor node's JSON-RPC URL, asked whether a subnet without a gateway exists."""


class AgentverseSettings(Group):
    """Agentverse"""

    agentverse_url: str = "https://agentverse.ai"
    """The origin of Agentverse's search API. Empty switches the tool off."""
    agentverse_api_key_secret: str = ""
    """The name of the secret that holds an Agentverse token. Empty sends none."""
    agentverse_timeout_seconds: float = Field(10, gt=0)
    """The time limit of one search."""
