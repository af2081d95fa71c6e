"""Client ID metadata documents: a client whose id is a URL describes itself there.

A stranger chooses that URL, so it is fetched only over HTTPS from a public address.
"""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from cachetools import TTLCache

from mangrove.core.http import HttpError, fetch

Resolve = Callable[[str], Awaitable[list[str]]]

MAX_BYTES = 16 * 1024
TIMEOUT_SECONDS = 5.0
_LONGEST_URL = 500
_KEPT_SECONDS = 300
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")

_log = logging.getLogger(__name__)


async def resolve_by_dns(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, 443, type=socket.SOCK_STREAM)
    return [str(each[4][0]) for each in found]


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address) and (
        # The rest can carry an IPv4 address inside.
        address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo
    ):
        return False
    return address.is_global and not address.is_multicast


class Documents:
    def __init__(self, http: httpx.AsyncClient, resolve: Resolve = resolve_by_dns) -> None:
        self._http = http
        self._resolve = resolve
        self._kept: TTLCache[str, dict[str, Any]] = TTLCache(256, _KEPT_SECONDS)

    async def read(self, client_id: str) -> dict[str, Any] | None:
        if (document := self._kept.get(client_id)) is None:
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    document = self._kept[client_id] = await self._fetch(client_id)
            except (HttpError, OSError, ValueError, httpx.InvalidURL) as error:
                cause = str(error) if isinstance(error, HttpError) else type(error).__name__
                _log.info("client's metadata not read", extra={"cause": cause})
        return document

    async def _fetch(self, client_id: str) -> dict[str, Any]:
        url = httpx.URL(client_id)
        is_plain = url.scheme == "https" and not (url.port or url.userinfo or url.fragment)
        if not is_plain or url.path == "/" or len(client_id) > _LONGEST_URL:
            raise HttpError("its id is not a plain https URL with a path")
        host = url.raw_host.decode()
        addresses = await self._resolve(host)
        if not (addresses and all(map(is_public, addresses))):
            raise HttpError("its host is not public")
        # By the address that was checked, since a second lookup might give another.
        reply = await fetch(
            self._http,
            "GET",
            str(url.copy_with(host=min(addresses, key=lambda each: ":" in each))),
            timeout_seconds=TIMEOUT_SECONDS,
            max_bytes=MAX_BYTES,
            headers={"host": url.netloc.decode(), "connection": "close"},
            extensions={"sni_hostname": host},
        )
        document = reply.json() if reply.status == httpx.codes.OK else None
        if not (isinstance(document, dict) and document.get("client_id") == client_id):
            raise HttpError("it serves no document with that client_id")
        return document
