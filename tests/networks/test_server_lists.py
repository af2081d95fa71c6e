"""Several servers for one chain, on a clock that only the waiting moves."""

import json

import httpx
import pytest

from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import RevertedError
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.chains.evm.tokens import DECIMALS
from mangrove.chains.rpc import RpcServers
from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.server.readiness import problems


class Hosts:
    """Each host plays its script of troubles, and is then well."""

    def __init__(self, **scripts):
        self.scripts, self.asked, self.waited = scripts, [], 0

    def client(self):
        urls = " , ".join(f"http://{host}.invalid/" for host in self.scripts)
        http = httpx.AsyncClient(transport=httpx.MockTransport(self.answer))
        return EvmClient(BASE_SEPOLIA, RpcServers.at(http, urls, 5))

    def answer(self, request):
        host, message = request.url.host.partition(".")[0], json.loads(request.content)
        if isinstance(message, dict) and message["method"] == "eth_chainId":
            chain_id = 1 if host == "stranger" else BASE_SEPOLIA.chain_id
            return reply(200, {"result": hex(chain_id)})
        self.asked.append(host)
        if self.scripts[host]:
            return self.scripts[host].pop(0)
        if isinstance(message, list):
            return reply(200, [{"id": each["id"], "result": f"0x{7:064x}"} for each in message])
        return reply(200, {"result": f"0x{7:064x}"})


def reply(status, body=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return httpx.Response(status, headers=named, stream=httpx.ByteStream(json.dumps(body).encode()))


@pytest.fixture
def waits(monkeypatch):
    waited = []

    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr("mangrove.chains.rpc._now", lambda: sum(waited))
    monkeypatch.setattr("mangrove.chains.rpc.asyncio", type("Asyncio", (), {"sleep": sleep}))
    return waited


async def test_a_failing_server_and_one_of_another_chain_are_passed_over(waits):
    hosts = Hosts(down=[reply(500)], stranger=[], well=[])
    client = hosts.client()
    assert [await client.tip_wei(), await client.tip_wei()] == [7, 7]
    assert hosts.asked == ["down", "well", "well"]
    waits.append(31)
    await client.tip_wei()
    assert hosts.asked[-1] == "down"


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (reply(429, retry_after="3"), 3),
        (reply(429), 1),
        (reply(200, {"error": {"code": -32016, "message": "over rate limit"}}), 1),
        (
            reply(
                503,
                retry_after="Wed, 21 Oct 2026 07:28:02 GMT",
                date="Wed, 21 Oct 2026 07:28:00 GMT",
            ),
            2,
        ),
    ],
)
async def test_a_server_that_limits_us_is_left_alone_for_as_long_as_it_asks(
    waits, refusal, seconds
):
    assert await Hosts(only=[refusal]).client().tip_wei() == 7
    assert waits == [seconds]


async def test_a_long_retry_after_goes_to_the_next_server_or_back_to_the_caller(waits):
    assert await Hosts(busy=[reply(429, retry_after="60")], well=[]).client().tip_wei() == 7
    hosts = Hosts(only=[reply(429, retry_after="60")])
    client = hosts.client()
    for _ in range(2):
        with pytest.raises(UnavailableError) as raised:
            await client.tip_wei()
        assert raised.value.details["retry_after_seconds"] == 60
    assert (hosts.asked, waits) == (["only"], [])


async def test_reads_go_in_batches_of_ten_or_singly_where_batches_are_refused():
    reads = [(BASE_SEPOLIA.usdc, DECIMALS, [])] * 12
    hosts = Hosts(only=[])
    assert await hosts.client().read_all(reads) == [(7,)] * 12
    assert len(hosts.asked) == 2
    hosts = Hosts(only=[reply(200, {"error": {"code": -32600, "message": "no batches"}})])
    assert await hosts.client().read_all(reads) == [(7,)] * 12


def test_production_checks_every_url_of_a_list():
    def causes(urls):
        settings = Settings(environment="production", base_rpc_url=urls)
        return [each for each in problems(settings, "settlement") if "BASE_RPC" in each]

    assert not causes("https://one.example, https://two.example")
    assert causes("https://one.example,http://two.example")


ACCOUNT = "0x" + "ab" * 20
QUESTIONS = {
    "head": (),
    "transactions_in": (1,),
    "nonce": (ACCOUNT, "latest"),
    "balance_wei": (ACCOUNT, 1),
    "code": (ACCOUNT,),
    "read": (ACCOUNT, DECIMALS),
    "estimate_gas": ({"to": ACCOUNT, "data": "0x"},),
    "simulate": ([{"from": ACCOUNT, "to": ACCOUNT, "data": "0x"}],),
    "logs": (ACCOUNT, [], 1, 2),
    "receipt": ("0x" + "00" * 32,),
    "transaction": ("0x" + "00" * 32,),
}


@pytest.mark.parametrize("junk", ["text", [1], [{"calls": 1}], {"logs": [1], "number": []}])
@pytest.mark.parametrize("question", QUESTIONS)
async def test_a_malformed_result_is_an_outage(question, junk):
    client = Hosts(odd=[reply(200, {"result": junk})]).client()
    with pytest.raises(UnavailableError, match="malformed"):
        await getattr(client, question)(*QUESTIONS[question])


async def test_a_url_that_a_contract_names_is_not_followed():
    lookup = encode_call(
        "OffchainLookup(address,string[],bytes,bytes4,bytes)",
        *(ACCOUNT, ["https://contract.invalid/{sender}/{data}"], b"", bytes(4), b""),
    )
    error = {"code": 3, "message": "execution reverted", "data": lookup}
    hosts = Hosts(chain=[reply(200, {"error": error})])
    with pytest.raises(RevertedError):
        await hosts.client().rehearse({"to": ACCOUNT, "data": "0x"}, "latest")
    assert hosts.asked == ["chain"]
