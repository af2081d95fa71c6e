import asyncio
import json
import os
import random
import signal
from hashlib import sha256
from subprocess import DEVNULL, PIPE

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from mangrove.goods.cipher import new_key, parse_key
from mangrove.sandbox.loopback import Servers
from tests.support.kubo import kubo  # noqa: F401
from tests.support.sandbox import MANGROVE
from tests.support.upload_providers import KEYS, running_providers

pytestmark = pytest.mark.slow

DATA = random.Random(2).randbytes(3 * 2**20 + 5)
HASH = sha256(DATA).hexdigest()
NO_PUBLIC_SERVICES = {
    f"MANGROVE_{name}": ""
    for name in ("PINATA_URL", "LIGHTHOUSE_URL", "TURBO_URL", "IPFS_GATEWAYS", "ARWEAVE_GATEWAYS")
}


async def start(*arguments, **env):
    return await asyncio.create_subprocess_exec(
        *map(str, (MANGROVE, "goods", *arguments)),
        env={**os.environ, **NO_PUBLIC_SERVICES, **env},
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
    )


async def succeeds(*arguments, **env):
    process = await start(*arguments, **env)
    out, err = await process.communicate()
    assert process.returncode == 0, err
    assert b"MiB" in err, "the progress bar is missing"
    return json.loads(out)


async def fails(*arguments, **env):
    process = await start(*arguments, **env)
    out, err = await process.communicate()
    assert (process.returncode, out) == (1, b"")
    assert b"Traceback" not in err
    return err.decode()


@pytest.fixture
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("seller") / "my data.bin"
    path.write_bytes(DATA)
    return path


async def test_a_large_file_goes_through_real_kubo_and_back(kubo, source, tmp_path):  # noqa: F811
    sold = await succeeds("upload", source, "--provider", " IPFS", "--url", kubo.api_url)
    assert (sold["content_hash"], sold["provider"]) == (HASH, "kubo")
    await succeeds(
        *("download", sold["storage_uri"], "--hash", HASH.upper(), "-o", tmp_path / "bought"),
        *("--gateway", kubo.gateway_url),
        MANGROVE_DECRYPTION_KEY=sold["decryption_key"],
    )
    assert (tmp_path / "bought").read_bytes() == DATA


async def test_a_file_is_replaced_only_when_asked_and_verified(start_sandbox, source, tmp_path):
    url = (await start_sandbox()).urls[0]
    sold = await succeeds("upload", source, "--sandbox", url)
    target = tmp_path / "bought"
    target.write_text("mine")
    download = ("download", sold["storage_uri"], "--sandbox", url, "-o", target)
    right = ("--hash", HASH, "--key", sold["decryption_key"])

    assert "--force" in await fails(*download, *right)
    assert "does not open" in await fails(*download, "--force", "--hash", HASH, "--key", new_key())
    assert "SHA-256 is not" in await fails(*download, "--force", *right, "--hash", "0" * 64)
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "mine")

    assert (await succeeds(*download, *right, "--force"))["size_bytes"] == len(DATA)
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], DATA)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_an_interrupted_download_leaves_nothing(tmp_path, stop):
    begun, ended = asyncio.Event(), asyncio.Event()

    async def half_a_file(scope, receive, send):
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": DATA, "more_body": True})
            begun.set()
            await ended.wait()
            await send({"type": "http.response.body"})

    async with Servers() as servers:
        port = servers.reserve()
        await servers.serve(half_a_file, port)
        process = await start(
            *("download", "ar://" + "a" * 43, "--hash", HASH, "--key", new_key()),
            *("--gateway", port.origin, "-o", tmp_path / "bought"),
        )
        await begun.wait()
        assert [path.suffix for path in tmp_path.iterdir()] == [".part"]
        process.send_signal(stop)
        _, err = await process.communicate()
        ended.set()
    assert process.returncode != 0
    assert b"Stopped before the end." in err
    assert b"Traceback" not in err
    assert list(tmp_path.iterdir()) == []


async def test_arweave_gets_a_large_file_sealed_and_paid_for_by_the_key(source):
    async with running_providers() as providers:
        upload = ("upload", source, "--provider", "arweave", "--url", f"{providers.origin}/turbo")
        assert "wants payment" in await fails(*upload)
        sold = await succeeds(*upload, MANGROVE_STORAGE_API_KEY=KEYS["turbo"])
    sealed = providers.files[sold["storage_uri"].removeprefix("ar://")]
    assert AESGCM(parse_key(sold["decryption_key"])).decrypt(sealed[:12], sealed[12:], None) == DATA


async def test_a_missing_choice_names_its_flag(source, tmp_path):
    assert "--url" in await fails("upload", source)
    assert "lighthouse" in await fails("upload", source, "--provider", "dropbox")
    assert "--key" in await fails("download", "ar://x", "--hash", HASH, "-o", tmp_path / "bought")


async def test_a_missing_key_names_its_variable(tmp_path):
    process = await start("download", "ipfs://any", "--hash", HASH, "-o", tmp_path / "bought")
    _, err = await process.communicate()
    assert process.returncode == 1
    assert b"Set MANGROVE_DECRYPTION_KEY" in err
