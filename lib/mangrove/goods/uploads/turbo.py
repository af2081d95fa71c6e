"""Arweave, through Turbo. It takes no API key: whoever signs the item pays for it."""

import asyncio
import base64
import json
import struct
from dataclasses import dataclass
from hashlib import sha256, sha384
from tempfile import SpooledTemporaryFile

import base58
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mangrove.core.errors import invalid
from mangrove.core.http import HttpError
from mangrove.goods.uploads.transport import CHUNK_BYTES, Body, Endpoint, off_loop

_ALREADY_RECEIVED = 202
_IN_MEMORY_BYTES = 2 * 1024 * 1024
_SEED_BYTES = 32
_ED25519 = 2
_NO_TARGET_OR_ANCHOR = b"\0\0"
# An Avro array of one (name, value) pair. Avro writes a count or length under 64 as its double.
_TAGS = b"\x02" + b"\x18Content-Type" + b"\x30application/octet-stream" + b"\0"
_TAG_COUNT = 1


async def to_turbo(endpoint: Endpoint, file: Body, key: str | None) -> str:
    signer = _signer(key) if key else Ed25519PrivateKey.generate()
    # The signature comes first on the wire and covers the data, which must wait somewhere.
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        digest = sha384()
        async for chunk in file.chunks:
            await asyncio.to_thread(digest.update, chunk)
            await asyncio.to_thread(spool.write, chunk)
        await asyncio.to_thread(spool.seek, 0)
        header = sign_header(signer, file.size_bytes, digest.digest())
        data = Body(file.size_bytes, off_loop(iter(lambda: spool.read(CHUNK_BYTES), b"")))
        headers = {"content-type": "application/octet-stream"}
        reply = await endpoint.post("/v1/tx/solana", data.between(header.encoded), headers)
    if reply.status != _ALREADY_RECEIVED:
        try:
            receipt = reply.json()
        except HttpError as error:
            raise endpoint.unavailable(str(error)) from None
        if not isinstance(receipt, dict) or receipt.get("id") != header.item_id:
            raise endpoint.unavailable("its receipt is not for this file")
    return f"ar://{header.item_id}"


def _signer(key: str) -> Ed25519PrivateKey:
    """A Solana secret key: the seed, then the public key, which catches a typing mistake."""
    try:
        secret = bytes(json.loads(key)) if key.startswith("[") else base58.b58decode(key)
        signer = Ed25519PrivateKey.from_private_bytes(secret[:_SEED_BYTES])
        if secret[_SEED_BYTES:] == signer.public_key().public_bytes_raw():
            return signer
    except (ValueError, TypeError, RecursionError):
        pass
    raise invalid(
        "For Turbo, the storage API key must be a Solana secret key of 64 bytes.",
        "Give the key of the wallet that holds your Turbo credits, in base58 or as its JSON "
        "array. Leave it out for a file small enough to be free.",
    )


@dataclass(frozen=True)
class SignedHeader:
    item_id: str
    encoded: bytes
    """The item is these bytes, then the data."""


def sign_header(key: Ed25519PrivateKey, data_size_bytes: int, data_sha384: bytes) -> SignedHeader:
    owner = key.public_key().public_bytes_raw()
    fields = (b"dataitem", b"1", b"%d" % _ED25519, owner, b"", b"", _TAGS)
    leaves = [_leaf(len(field), sha384(field).digest()) for field in fields]
    signature = key.sign(_deep_hash([*leaves, _leaf(data_size_bytes, data_sha384)]))
    return SignedHeader(
        item_id=base64.urlsafe_b64encode(sha256(signature).digest()).rstrip(b"=").decode(),
        encoded=struct.pack("<H", _ED25519)
        + signature
        + owner
        + _NO_TARGET_OR_ANCHOR
        + struct.pack("<QQ", _TAG_COUNT, len(_TAGS))
        + _TAGS,
    )


def _leaf(size_bytes: int, digest: bytes) -> bytes:
    return sha384(sha384(b"blob%d" % size_bytes).digest() + digest).digest()


def _deep_hash(leaves: list[bytes]) -> bytes:
    digest = sha384(b"list%d" % len(leaves)).digest()
    for leaf in leaves:
        digest = sha384(digest + leaf).digest()
    return digest
