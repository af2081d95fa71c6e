import base64
import io
import random
from hashlib import sha256

import httpx
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from mangrove.core.errors import MangroveError
from mangrove.core.http import new_http_client
from mangrove.core.settings.goods import UploadsSettings
from mangrove.goods.cipher import new_key
from mangrove.goods.service import MAX_INLINE_BYTES, Goods
from tests.support.kubo import kubo  # noqa: F401
from tests.support.upload_providers import KEYS, running_providers

LARGEST = random.Random(3).randbytes(MAX_INLINE_BYTES)


def b64(data):
    return base64.b64encode(data).decode()


def claim(upload):
    return {name: upload[name] for name in ("storage_uri", "content_hash", "decryption_key")}


async def upload_file(sandbox, data, size_bytes):
    async with new_http_client() as http:
        described = (await http.get(httpx.URL(sandbox.urls[0]).join("/sandbox"))).json()
        goods = Goods(http, None, UploadsSettings(kubo_api_url=described["ipfs_api_url"]))
        return await goods.upload_file(io.BytesIO(data), size_bytes, None, None)


@pytest.fixture
async def agent(sandbox, new_agent):
    return await new_agent(wallet=False)


async def test_text_comes_back_exactly_on_another_instance(agent):
    text = "\ufeff  naïve,日本\r\n\n"
    upload = await agent.call("marketplace_upload", content=text)
    assert upload["content_hash"] == sha256(text.encode()).hexdigest()
    assert (await (await agent.on(1)).call("marketplace_download", **claim(upload))) == {
        "content": text,
        "content_base64": None,
        "size_bytes": len(text.encode()),
    }


@pytest.mark.parametrize("spelling", ["+/8A/g==", "-_8A_g", "+/8A\r\n/g==\n"])
async def test_base64_may_be_wrapped_unpadded_or_url_safe(agent, spelling):
    upload = await agent.call("marketplace_upload", content_base64=spelling)
    assert (await agent.call("marketplace_download", **claim(upload)))[
        "content_base64"
    ] == "+/8A/g=="


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"content": "a", "content_base64": "YQ=="},
        {"content_base64": "not base64!"},
        {"content_base64": "é"},
        {"content": "a", "provider": "dropbox"},
    ],
)
async def test_an_unclear_upload_is_refused(agent, arguments):
    await agent.fails("VALIDATION_ERROR", "marketplace_upload", **arguments)


async def test_more_than_a_mebibyte_points_to_the_command(sandbox, agent):
    text = "é" * (MAX_INLINE_BYTES // 2) + "!"
    refusal = await agent.fails("CONTENT_TOO_LARGE", "marketplace_upload", content=text)
    assert "mangrove goods upload" in refusal["suggestion"]
    upload = vars(await upload_file(sandbox, LARGEST + b"!", MAX_INLINE_BYTES + 1))
    refusal = await agent.fails("CONTENT_TOO_LARGE", "marketplace_download", **claim(upload))
    assert "mangrove goods download" in refusal["suggestion"]


@pytest.mark.parametrize("size_bytes", [4, 6])
async def test_a_file_that_changes_size_is_not_uploaded(sandbox, size_bytes):
    with pytest.raises(MangroveError, match="changed size"):
        await upload_file(sandbox, b"12345", size_bytes)


async def test_a_wrong_key_or_hash_gives_no_content(agent):
    right = claim(await agent.call("marketplace_upload", content="goods"))
    for wrong in ({"decryption_key": new_key()}, {"content_hash": "0" * 64}):
        await agent.fails("CONTENT_HASH_MISMATCH", "marketplace_download", **right | wrong)


async def test_the_largest_upload_goes_through_real_kubo(kubo, start_sandbox, new_agent):  # noqa: F811
    settings = {"kubo_api_url": kubo.api_url, "ipfs_gateways": [kubo.gateway_url]}
    agent = await new_agent(wallet=False, sandbox=await start_sandbox(settings=settings))
    upload = await agent.call("marketplace_upload", content_base64=b64(LARGEST), provider="IPFS")
    download = await agent.call("marketplace_download", **claim(upload))
    assert download["content_base64"] == b64(LARGEST)


async def test_a_provider_gets_only_ciphertext_and_no_key_is_kept(
    start_sandbox, new_agent, tmp_path, caplog
):
    caplog.set_level("INFO")
    async with running_providers() as providers:
        sandbox = await start_sandbox(settings=providers.settings, data=tmp_path)
        agent = await new_agent(wallet=False, sandbox=sandbox)
        secrets = list(KEYS.values())
        for name, key in KEYS.items():
            upload = await agent.call(
                "marketplace_upload", content="goods", provider=name, storage_api_key=key
            )
            sealed = providers.files[upload["storage_uri"].partition("://")[2]]
            opener = AESGCM(base64.b64decode(upload["decryption_key"]))
            assert opener.decrypt(sealed[:12], sealed[12:], None) == b"goods"
            secrets.append(upload["decryption_key"])
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    kept = b"".join([*files, caplog.text.encode()])
    assert agent.agent_id.encode() in kept
    assert [secret for secret in secrets if secret.encode() in kept] == []
