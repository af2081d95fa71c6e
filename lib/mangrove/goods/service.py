"""Sealing goods into storage, and opening them again."""

import asyncio
import hashlib
import io
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

import httpx

from mangrove.core.errors import MangroveError, invalid
from mangrove.core.settings.goods import UploadProvider, UploadsSettings
from mangrove.goods import cipher
from mangrove.goods.copying import open_copy
from mangrove.goods.gateways import Gateways
from mangrove.goods.uploads import providers
from mangrove.goods.uploads.providers import ProviderName
from mangrove.goods.uploads.transport import CHUNK_BYTES, Body, Progress, off_loop
from mangrove.goods.verdicts import mismatch
from mangrove.store.blobs import Blob, pieces_of
from mangrove.toolkit.call import Call

MAX_INLINE_BYTES = 1024 * 1024

_SHA256 = re.compile(r"(?:sha-?256:|0x)?([0-9a-f]{64})")


_HOME_GOES_FIRST_FOR_SECONDS = 8


@dataclass(frozen=True)
class PaidCopy:
    """Mangrove's copy of a file, for a caller who has paid for it."""

    blob: Blob
    size_bytes: int
    url: str


FindCopy = Callable[[Call, str, str], Awaitable[PaidCopy | None]]
"""Takes the file's URI and its hash."""


@dataclass(frozen=True)
class Upload:
    storage_uri: str
    content_hash: str
    decryption_key: str = field(repr=False)
    size_bytes: int
    provider: UploadProvider


@dataclass(eq=False)
class Goods:
    _http: httpx.AsyncClient
    _gateways: Gateways
    _settings: UploadsSettings
    _find_copy: FindCopy | None = None

    async def upload(
        self, content: bytes, provider: ProviderName | None, storage_api_key: str | None
    ) -> Upload:
        if len(content) > MAX_INLINE_BYTES:
            raise MangroveError(
                "CONTENT_TOO_LARGE",
                f"The content is {len(content):,} bytes, and a call takes {MAX_INLINE_BYTES:,}.",
                "Upload it with `mangrove goods upload FILE`, which encrypts on your machine.",
                max_bytes=MAX_INLINE_BYTES,
            )
        return await self.upload_file(io.BytesIO(content), len(content), provider, storage_api_key)

    async def upload_file(
        self,
        file: BinaryIO,
        size_bytes: int,
        provider: ProviderName | None,
        storage_api_key: str | None,
        on_progress: Progress | None = None,
    ) -> Upload:
        """Seals the file under a new key as it is sent, in constant memory."""
        chosen = providers.choose(self._settings, provider, bool(storage_api_key))
        key, digest = cipher.new_key(), hashlib.sha256()
        sealed = cipher.encrypt(cipher.parse_key(key), _read(file, size_bytes, digest.update))
        body = Body(size_bytes + cipher.OVERHEAD_BYTES, off_loop(sealed))
        uri = await providers.send(
            self._http, self._settings, chosen, body, storage_api_key, on_progress
        )
        return Upload(uri, digest.hexdigest(), key, size_bytes, chosen)

    async def download(self, call: Call, storage_uri: str, content_hash: str, key: str) -> bytes:
        copy = await self._find_copy(call, storage_uri, content_hash) if self._find_copy else None
        if copy is None:
            return await self._from_home(storage_uri, content_hash, key)
        if copy.size_bytes > MAX_INLINE_BYTES + cipher.OVERHEAD_BYTES:
            raise MangroveError(
                "CONTENT_TOO_LARGE",
                f"The file is larger than {MAX_INLINE_BYTES} bytes.",
                "Fetch it with `mangrove goods download`, which writes to disk. Add `--copy` with "
                "copy_url, good for a day, and it falls back on Mangrove's own copy.",
                max_bytes=MAX_INLINE_BYTES,
                copy_url=copy.url,
            )
        with suppress(MangroveError, TimeoutError):
            async with asyncio.timeout(_HOME_GOES_FIRST_FOR_SECONDS):
                return await self._from_home(storage_uri, content_hash, key)
        plaintext = io.BytesIO()
        result = await open_copy(pieces_of(copy.blob), content_hash, key, plaintext.write)
        if result.verdict != "verified":
            raise mismatch(result.cause)
        return plaintext.getvalue()

    async def _from_home(self, storage_uri: str, content_hash: str, decryption_key: str) -> bytes:
        plaintext = io.BytesIO()
        await self._gateways.download(
            storage_uri, content_hash, decryption_key, plaintext, max_bytes=MAX_INLINE_BYTES
        )
        return plaintext.getvalue()


def parse_content_hash(text: str) -> str:
    match = _SHA256.fullmatch(text.strip().lower())
    if match is None:
        raise ValueError("must be a SHA-256 hash: 64 hexadecimal digits")
    return match[1]


def _read(file: BinaryIO, size_bytes: int, observe: Callable[[bytes], None]) -> Iterator[bytes]:
    left = size_bytes
    while left and (chunk := file.read(min(left, CHUNK_BYTES))):
        left -= len(chunk)
        observe(chunk)
        yield chunk
    if left or file.read(1):
        raise invalid(
            "The file changed size while it was being read.",
            "Upload it again once nothing is writing to it.",
        )
