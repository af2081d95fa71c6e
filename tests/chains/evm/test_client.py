import json

import httpx
import pytest

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import RevertedError
from mangrove.chains.evm.networks import BASE, BASE_SEPOLIA
from mangrove.chains.rpc import RpcServers
from mangrove.core.errors import UnavailableError

URL = "http://127.0.0.1:1/secret-key"


def client_of(status, body, chain_id=BASE_SEPOLIA.chain_id):
    def answer(request):
        if json.loads(request.content)["method"] == "eth_chainId":
            said = json.dumps({"result": hex(chain_id)}).encode()
            return httpx.Response(200, stream=httpx.ByteStream(said))
        return httpx.Response(status, stream=httpx.ByteStream(body))

    http = httpx.AsyncClient(transport=httpx.MockTransport(answer))
    return EvmClient(BASE_SEPOLIA, RpcServers.at(http, URL, 0.5))


async def test_a_server_of_another_chain_is_not_believed():
    assert await client_of(200, b'{"result": "0x7"}').tip_wei() == 7
    with pytest.raises(UnavailableError, match="serves chain 8453,"):
        await client_of(200, b'{"result": "0x7"}', BASE.chain_id).tip_wei()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (502, b"<html>"),
        (429, b'{"result": "0x0"}'),
        (200, b"[]"),
        (200, b'{"result": null}'),
        (200, b'{"result": "0x"}'),
        (200, b'{"error": {"code": -32005, "message": "secret-key is over its limit"}}'),
    ],
)
async def test_an_unusable_reply_is_an_outage_and_never_a_zero(status, body):
    with pytest.raises(UnavailableError) as raised:
        await client_of(status, body).token_balance(BASE_SEPOLIA.usdc, BASE_SEPOLIA.weth)
    with pytest.raises(UnavailableError):
        await client_of(status, body).balance_wei(BASE_SEPOLIA.weth, "latest")
    with pytest.raises(UnavailableError):
        await client_of(status, body).head()
    assert "secret-key" not in str(raised.value)


async def test_a_contract_cannot_send_us_to_a_url_of_its_choosing():
    terms = BASE_SEPOLIA.usdc, ["http://127.0.0.1:1/{data}"], b"", b"1234", b""
    lookup = encode_call("OffchainLookup(address,string[],bytes,bytes4,bytes)", *terms)
    refusal = {"error": {"code": 3, "message": "execution reverted", "data": lookup}}
    with pytest.raises(RevertedError):
        await client_of(200, json.dumps(refusal).encode()).token_balance(*[BASE_SEPOLIA.usdc] * 2)
