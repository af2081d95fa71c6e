"""Settings: The endpoint."""

from typing import Literal

from pydantic import Field

from mangrove.core.settings.base import CommaList, Group


class EndpointSettings(Group):
    """The endpoint"""

    public_url: str = "http://127.0.0.1:8080"
    """The endpoint's origin, as agents reach it. Requests for another host are refused."""
    extra_hosts: CommaList = []
    """Other `Host` values to answer on, separated by commas."""
    cors_origins: CommaList = []
    """The web origins whose pages may call the endpoint, separated by commas. Empty allows any,
    or only loopback ones while `public_url` is on loopback."""
    trusted_proxies: int = Field(0, ge=0)
    """How many proxies append to `X-Forwarded-For` in front of the entrypoint: 1 on Cloud Run."""
    rate_limits: bool = True
    """Whether the four limits below apply."""
    calls_per_hour: int = Field(1_000, ge=1)
    """Calls for each agent, over all its keys."""

    keyless_calls_per_minute: int = Field(120, ge=1)
    """Calls with no key from each caller's address, registrations aside."""
    registrations_per_hour: int = Field(100, ge=1)
    """Registrations from each caller's address. Past it, only new callers there register."""
    bad_keys_per_hour: int = Field(100, ge=1)
    """Unknown API keys from each caller's address."""
    refuse_seeds: bool | None = None
    """Whether to refuse every call that carries or makes a seed. Unset, only on mainnet."""
    max_waiting_calls: int = Field(600, ge=0)
    """How many calls may wait on `agent_inbox` at one instance. Keep it under the number of
    requests that an instance is given at once."""
    operation_wait_seconds: float = Field(9, ge=0)
    """How long a money tool waits for the chain before it answers `pending`."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    """The least severity that is logged."""
