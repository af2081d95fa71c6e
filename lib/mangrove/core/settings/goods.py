"""Settings: fetching, keeping and uploading files."""

from typing import Literal

from pydantic import Field, HttpUrl, PositiveFloat, field_validator

from mangrove.core.settings.base import BucketName, CommaList, Folder, Group

UploadProvider = Literal["kubo", "pinata", "lighthouse", "turbo"]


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


class CopiesSettings(Group):
    """Kept files"""

    files_bucket: BucketName = ""
    """The Cloud Storage bucket for copies of verified files, and for the log of revocations."""

    files_folder: Folder = None
    """Their folder when no bucket is set. By default, `mangrove-files` beside the SQLite file."""

    copies_bytes_per_agent: int = Field(5 * 1024**3, ge=0)
    """How much of one agent's files is kept. Past it, a file is `unverified`."""

    copies_bytes_total: int = Field(500 * 1024**3, ge=0)
    """The same for the whole deployment."""


class UploadsSettings(Group):
    """Uploading files"""

    upload_provider: UploadProvider = "kubo"
    """Where a file goes when the caller names no provider."""
    kubo_api_url: str = ""
    """The RPC API of your own IPFS node, which pins what agents upload. Empty switches it off."""
    pinata_url: str = "https://uploads.pinata.cloud"
    """Pinata's upload API, for IPFS. Empty switches it off."""
    lighthouse_url: str = "https://upload.lighthouse.storage"
    """Lighthouse's upload API, for Filecoin. Empty switches it off."""
    turbo_url: str = "https://upload.ardrive.io"
    """Turbo's upload API, for Arweave. Empty switches it off."""
    upload_timeout_seconds: PositiveFloat = 30
    """The time allowed for an upload, plus 10 s a megabyte. Also the longest that it may stall."""
