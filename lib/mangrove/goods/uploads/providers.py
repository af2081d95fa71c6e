"""The storage providers, and the choice between them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

import httpx

from mangrove.core.errors import MangroveError, invalid
from mangrove.core.settings.goods import UploadProvider, UploadsSettings
from mangrove.goods.uploads.ipfs import to_kubo, to_lighthouse, to_pinata
from mangrove.goods.uploads.keys import provider_of
from mangrove.goods.uploads.transport import Body, Endpoint, Progress
from mangrove.goods.uploads.turbo import to_turbo

ProviderName = Literal[UploadProvider, "ipfs", "arweave", "filecoin"]


@dataclass(frozen=True)
class Provider:
    title: str
    url_setting: str
    send: Callable[[Endpoint, Body, str | None], Awaitable[str]]
    max_bytes: int | None = None
    """The most that it takes in one request."""


PROVIDERS: dict[UploadProvider, Provider] = {
    "kubo": Provider("Kubo", "kubo_api_url", to_kubo),
    "pinata": Provider("Pinata", "pinata_url", to_pinata, 90 * 2**20),
    "lighthouse": Provider("Lighthouse", "lighthouse_url", to_lighthouse),
    "turbo": Provider("Turbo", "turbo_url", to_turbo, 4 * 2**30),
}


def choose(settings: UploadsSettings, name: ProviderName | None, has_key: bool) -> UploadProvider:
    match name:
        case None:
            return settings.upload_provider
        case "ipfs":
            return "kubo" if settings.kubo_api_url and not has_key else "pinata"
        case "arweave":
            return "turbo"
        case "filecoin":
            return "lighthouse"
    return name


async def send(
    http: httpx.AsyncClient,
    settings: UploadsSettings,
    name: UploadProvider,
    file: Body,
    key: str | None,
    on_progress: Progress | None = None,
) -> str:
    """Stores the file, and gives its URI."""
    provider = PROVIDERS[name]
    url = getattr(settings, provider.url_setting)
    if not url:
        usable = [each for each, other in PROVIDERS.items() if getattr(settings, other.url_setting)]
        raise MangroveError(
            "STORAGE_PROVIDER_DISABLED",
            f"Uploads to {provider.title} are not set up here.",
            f"Set provider to one of: {', '.join(usable)}."
            if usable
            else "Upload from your own machine with `mangrove goods upload`.",
        )
    if key and (owner := provider_of(key)) and owner != name:
        raise invalid(
            f"The storage API key has the form of one for {PROVIDERS[owner].title}, so it was not "
            f"sent to {provider.title}.",
            f"Set provider to {owner}, or give {provider.title}'s own key, or none.",
        )
    if provider.max_bytes and file.size_bytes > provider.max_bytes:
        raise MangroveError(
            "CONTENT_TOO_LARGE",
            f"{provider.title} takes up to {provider.max_bytes // 2**20:,} MiB in one upload.",
            "Use kubo or lighthouse for a file this large.",
        )
    endpoint = Endpoint(http, provider.title, url, settings.upload_timeout_seconds, on_progress)
    return await provider.send(endpoint, file, key)
