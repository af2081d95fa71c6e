import asyncio
import subprocess
import sys
from types import SimpleNamespace

import cbor2
import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from icp_principal import Principal

from mangrove.chains.icp.client import IcpClient, IcpRejectedError, IcpUnknownOutcomeError
from mangrove.sandbox.icp.canister import RejectError
from mangrove.sandbox.icp.certifying import RootKey
from tests.support.football import running_oracle

CANISTER = "ryjl3-tyaaa-aaaaa-aaaba-cai"


class Echo:
    runs = 0

    def handle(self, method, arg, caller, *, is_query):
        self.runs += 1
        if method == "reject":
            raise RejectError("no", code=arg[0])
        return caller + arg


def new_signer():
    key = Ed25519PrivateKey.generate()
    der = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return SimpleNamespace(public_key_der=der, sign=key.sign)


@pytest.fixture
async def site(tmp_path):
    async with running_oracle(tmp_path) as site:
        site.echo = Echo()
        site.replica.install(CANISTER, site.echo)
        yield site


def through(site, gateway, timeout_seconds=30):
    """A client whose gateway is `gateway(request) -> (status, body)`."""

    async def respond(request):
        status, body = await gateway(request)
        return httpx.Response(status, stream=httpx.ByteStream(body))

    http = httpx.AsyncClient(transport=httpx.MockTransport(respond))
    return IcpClient(http, site.settings.icp_url, site.settings.icp_root_key, timeout_seconds)


async def forward(site, request):
    reply = await site.http.post(request.url, content=request.content, headers=request.headers)
    return reply.status_code, reply.content


@pytest.mark.parametrize("defers", [False, True])
async def test_a_signed_call_runs_once_as_its_signer(site, defers):
    site.replica.defers_replies = defers
    signer = new_signer()
    principal = Principal.self_authenticating(signer.public_key_der).bytes
    assert await site.client.call(CANISTER, "echo", b"hi", signer) == principal + b"hi"
    assert site.echo.runs == 1


async def test_two_equal_calls_at_once_are_two_calls(site):
    await asyncio.gather(*(site.client.call(CANISTER, "echo", b"") for _ in range(2)))
    assert site.echo.runs == 2


async def test_a_query_is_anonymous(site):
    assert await site.client.query(CANISTER, "echo", b"hi") == b"\x04hi"


async def test_a_rejection_carries_its_code(site):
    for send in (site.client.call, site.client.query):
        with pytest.raises(IcpRejectedError) as raised:
            await send(CANISTER, "reject", b"\x04")
        assert raised.value.reject_code == 4


async def test_a_rejection_that_itself_says_unknown_is_unknown(site):
    with pytest.raises(IcpUnknownOutcomeError):
        await site.client.call(CANISTER, "reject", b"\x06")


async def test_a_lost_reply_is_unknown_and_not_resent(site):
    site.replica.loses_replies = True
    with pytest.raises(IcpUnknownOutcomeError, match="503"):
        await site.client.call(CANISTER, "echo", b"")
    assert site.echo.runs == 1


async def test_a_reply_under_another_root_key_is_not_returned(site):
    client = IcpClient(site.http, site.settings.icp_url, RootKey(b"other").der.hex(), 30)
    with pytest.raises(IcpUnknownOutcomeError, match="root key"):
        await client.call(CANISTER, "echo", b"")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>",
        cbor2.dumps({"status": "replied", "reply": {"arg": b"uncertified"}}),
        cbor2.dumps({"status": "non_replicated_rejection", "reject_code": 4}),
    ],
)
async def test_nothing_uncertified_ends_a_call(site, body):
    async def gateway(request):
        return 200, body

    with pytest.raises(IcpUnknownOutcomeError):
        await through(site, gateway).call(CANISTER, "echo", b"")


async def test_another_calls_certificate_is_no_answer(site):
    answers = []

    async def gateway(request):
        answers.append(answers[0] if answers else await forward(site, request))
        return answers[-1]

    await through(site, gateway).call(CANISTER, "echo", b"first")
    with pytest.raises(IcpUnknownOutcomeError, match="within"):
        await through(site, gateway, timeout_seconds=0.2).call(CANISTER, "echo", b"second")


async def test_polling_outlasts_a_busy_gateway(site):
    site.replica.defers_replies = True
    troubles = [429, 503]

    async def gateway(request):
        if request.url.path.endswith("read_state") and troubles:
            return troubles.pop(), b""
        return await forward(site, request)

    assert await through(site, gateway).call(CANISTER, "echo", b"hi") == b"\x04hi"
    assert not troubles


@pytest.mark.parametrize("borrowed", ["public_key_der", "sign"])
async def test_the_replica_runs_no_call_signed_with_another_key(site, borrowed):
    signer = new_signer()
    setattr(signer, borrowed, getattr(new_signer(), borrowed))
    with pytest.raises(IcpUnknownOutcomeError, match="400"):
        await site.client.call(CANISTER, "echo", b"", signer)
    assert site.echo.runs == 0


async def test_with_no_gateway_set_nothing_is_sent(site):
    client = IcpClient(site.http, "", site.settings.icp_root_key, 30)
    with pytest.raises(IcpUnknownOutcomeError, match="no gateway"):
        await client.call(CANISTER, "echo", b"")


def test_the_sdk_is_not_loaded_at_import():
    modules = "mangrove.predictions.sources.opening, mangrove.sandbox.icp.part"
    script = f"import sys, {modules}; print({{'icp_agent', 'icp_candid'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
