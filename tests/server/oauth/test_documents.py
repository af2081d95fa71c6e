"""Metadata documents, through a resolver and a transport of the test's own. Nothing is dialled."""

import asyncio
import json

import httpx
import pytest

from mangrove.server.oauth import documents
from mangrove.server.oauth.documents import Documents
from tests.support.oauth import REDIRECT

ID = "https://app.example/client.json"
DOCUMENT = {"client_id": ID, "client_name": "Described", "redirect_uris": [REDIRECT]}
PUBLIC = "8.8.8.8"


def served(addresses=(PUBLIC,), status=200, body=DOCUMENT):
    requests = []

    async def resolve(host):
        return list(addresses)

    async def answer(request):
        requests.append(request)
        if body is None:
            await asyncio.Event().wait()
        stream = httpx.ByteStream(json.dumps(body).encode())
        return httpx.Response(status, stream=stream, headers={"location": ID})

    return Documents(httpx.AsyncClient(transport=httpx.MockTransport(answer)), resolve), requests


async def test_a_document_is_fetched_once_from_the_address_that_was_checked():
    source, requests = served()
    assert [await source.read(ID), await source.read(ID)] == [DOCUMENT] * 2
    [request] = requests
    assert (request.url.host, request.headers["host"]) == (PUBLIC, "app.example")
    assert request.extensions["sni_hostname"] == "app.example"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
async def test_a_host_with_any_address_that_is_not_public_is_not_asked(address):
    source, requests = served([PUBLIC, address])
    assert (await source.read(ID), requests) == (None, [])


@pytest.mark.parametrize(
    "url",
    [
        *("http://app.example/c", "https://app.example", "https://app.example:8443/c"),
        *("https://me@app.example/c", "https://app.example/c#d", "https://\x00/c", "ftp://a/c"),
    ],
)
async def test_only_a_plain_https_url_with_a_path_is_asked(url):
    source, requests = served()
    assert (await source.read(url), requests) == (None, [])


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 302},
        {"body": DOCUMENT | {"client_id": "https://other.example/c"}},
        {"body": DOCUMENT | {"padding": "x" * documents.MAX_BYTES}},
        {"body": []},
        {"body": None},
    ],
    ids=["redirected", "another's", "too large", "no object", "silent"],
)
async def test_a_reply_that_is_not_its_own_small_prompt_document_is_refused(reply, monkeypatch):
    monkeypatch.setattr(documents, "TIMEOUT_SECONDS", 0.05)
    source, requests = served(**reply)
    assert (await source.read(ID), len(requests)) == (None, 1)


async def test_a_client_signs_in_by_its_document(client, http, monkeypatch):
    source, fetch = served()[0], Documents._fetch
    monkeypatch.setattr(Documents, "_fetch", lambda _, url: fetch(source, url))
    client.client_id = ID
    page = await http.get(client.authorize_url(), follow_redirects=True)
    assert "comes from app.example" in page.text
    await client.sign_in()
    assert (await client.call("agent_list_keys"))["keys"][0]["granted_to"] == "Described"
