"""What a remote facilitator's replies come to, on either chain."""

import base64
import json

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.secrets.secret_manager import SecretManager
from mangrove.x402.facilitator import CoinbaseKey, RemoteFacilitator
from mangrove.x402.solana.facilitator import SolanaFacilitator

URL = " http://127.0.0.1:1/x402/?key=k "


def answering(status, body):
    def reply(request):
        assert request.url.raw_path in (b"/x402/verify?key=k", b"/x402/supported?key=k")
        return httpx.Response(status, stream=httpx.ByteStream(json.dumps(body).encode()))

    return httpx.AsyncClient(transport=httpx.MockTransport(reply))


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (200, {"isValid": True}, None),
        (400, {"isValid": False, "invalidReason": "blocked_address"}, "blocked_address"),
        (200, {"isValid": False, "invalidReason": "Pay me instead."}, "unexpected_verify_error"),
        (200, {"isValid": False}, "unexpected_verify_error"),
    ],
)
async def test_a_verdict_is_passed_on_as_a_code(status, body, reason):
    facilitator = RemoteFacilitator(answering(status, body), "Base", URL, 5)
    assert await facilitator.why_invalid({}) == reason


@pytest.mark.parametrize(
    ("status", "body"),
    [(400, {"isValid": True}), (500, {"isValid": False}), (200, {"isValid": "true"}), (200, [])],
)
async def test_any_other_reply_is_an_outage_and_not_the_payers_fault(status, body):
    facilitator = SolanaFacilitator(answering(status, body), URL, 5)
    with pytest.raises(UnavailableError, match="no verdict"):
        await facilitator.why_invalid({})
    with pytest.raises(UnavailableError, match="malformed"):
        await facilitator.fee_payers("solana:devnet")


@pytest.mark.parametrize("curve", ["Ed25519", "P-256"])
async def test_coinbases_facilitator_gets_a_jwt_for_each_route(curve, monkeypatch):
    if curve == "Ed25519":
        key = ed25519.Ed25519PrivateKey.generate()
        both_halves = key.private_bytes_raw() + key.public_key().public_bytes_raw()
        key_file = {"id": "key-1", "privateKey": base64.b64encode(both_halves).decode()}
    else:
        key = ec.generate_private_key(ec.SECP256R1())
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        key_file = {"name": "key-1", "privateKey": pem.decode()}
    monkeypatch.setenv("CDP_KEY", json.dumps(key_file))
    routes = []

    def reply(request):
        token = request.headers["authorization"].removeprefix("Bearer ")
        claims = jwt.decode(token, key.public_key(), ["EdDSA", "ES256"], issuer="cdp")
        assert claims["sub"] == jwt.get_unverified_header(token)["kid"] == "key-1"
        routes.extend(claims["uris"])
        return httpx.Response(200, stream=httpx.ByteStream(b'{"isValid": true, "success": true}'))

    http = httpx.AsyncClient(transport=httpx.MockTransport(reply))
    credentials = CoinbaseKey(SecretManager(Settings()), "cdp-key")
    facilitator = RemoteFacilitator(http, "Base", URL, 5, credentials)
    await facilitator.why_invalid({})
    await facilitator.settle({})
    assert routes == ["POST 127.0.0.1:1/x402/verify", "POST 127.0.0.1:1/x402/settle"]


def test_a_facilitator_has_as_long_as_stock_clients_give_it():
    settings = Settings()
    assert settings.base_facilitator_timeout_seconds == 90
    assert settings.solana_facilitator_timeout_seconds == 90
