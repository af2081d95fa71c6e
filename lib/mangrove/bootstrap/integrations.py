"""Builds Akash, Bittensor and Agentverse."""

from mangrove.integrations.agentverse.service import Agentverse
from mangrove.integrations.akash.nodes import MAX_LIST_BYTES, Nodes
from mangrove.integrations.akash.service import Deployments
from mangrove.integrations.bittensor.service import Bittensor
from mangrove.integrations.remote import Remote
from mangrove.registry import Services


def build(services: Services) -> None:
    settings = services.settings
    providers = Remote(
        services.http,
        "Akash's provider list",
        settings.akash_providers_url,
        "NODES_API_ERROR",
        timeout_seconds=settings.akash_timeout_seconds,
        max_bytes=MAX_LIST_BYTES,
    )
    services.add(Nodes(providers, services.clock))
    services.add(Deployments(services.db, services.http, settings))
    services.add(Bittensor(services.http, settings))
    services.add(Agentverse(services.http, services.secrets, settings))
