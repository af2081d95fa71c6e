"""Settings: Fetching files."""

from pydantic import Field, HttpUrl, field_validator

from mangrove.core.settings.base import CommaList, Group


class GatewaysSettings(Group):
    """Fetching files"""

    ipfs_gateways: CommaList = [
        "https://trustless-gateway.link",
        "https://ipfs.filebase.io",
        "https://gateway.pinata.cloud",
    ]
    """Gateways for ipfs:// and filecoin://, tried in order. Commas separate them."""
    arweave_gateways: CommaList = ["https://arweave.net", "https://turbo-gateway.com"]
    """Gateways for ar://, tried in order. A verdict takes two that agree."""
    content_max_bytes: int = Field(1024**3, ge=1)
    """The largest file that is checked, before sealing. A larger one is `unverified`."""
    gateway_idle_seconds: float = Field(30, gt=0)
    """How long a gateway may stay silent before the next is tried."""
    content_timeout_seconds: float = Field(480, gt=0)
    """The time limit of one check or download, over all gateways."""
    content_concurrent_checks: int = Field(4, ge=1)
    """How many files one instance checks at once. The rest wait."""

    @field_validator("ipfs_gateways", "arweave_gateways")
    @classmethod
    def _one_for_each_origin(cls, urls: list[str]) -> list[str]:
        """A gateway that is listed twice must not count as its own second opinion."""
        by_origin: dict[object, str] = {}
        for url in map(HttpUrl, urls):
            if url.query is not None or url.fragment is not None:
                raise ValueError("a gateway's URL takes no query or fragment")
            base = str(url).rstrip("/").removesuffix("/ipfs")
            by_origin.setdefault((url.host, url.port), base)
        return list(by_origin.values())
