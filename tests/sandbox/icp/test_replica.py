import asyncio
import time

import cbor2
import pytest
from icp_agent import Agent, Client
from icp_agent.agent import sign_request
from icp_canister import Canister
from icp_certificate import certificate as stock_certificate
from icp_identity import Identity
from icp_principal import Principal
from py_arkworks_bls12381 import GT, G1Point, G2Point

from mangrove.predictions.sources.oracle_types import METHODS
from mangrove.sandbox.icp.oracle import CANISTER_ID
from tests.support.football import final, fixture, icp_data, running_oracle

MINUTE_NS = 60 * 10**9


class Counter:
    runs = 0

    def handle(self, method, arg, caller, *, is_query):
        self.runs += 1
        return b""


@pytest.fixture
async def site(tmp_path):
    async with running_oracle(tmp_path) as site:
        yield site


def signed(identity, expires_in_ns=MINUTE_NS, **fields):
    content = {"sender": identity.sender().bytes, "ingress_expiry": time.time_ns() + expires_in_ns}
    if "paths" not in fields:
        canister_id = Principal.from_str(CANISTER_ID).bytes
        content |= {"canister_id": canister_id, "method_name": "count", "arg": b""}
    return sign_request({"request_type": "call", **content, **fields}, identity)


async def post(site, endpoint, body):
    url = f"{site.settings.icp_url}/api/v3/canister/{CANISTER_ID}/{endpoint}"
    return await site.http.post(url, content=body, headers={"content-type": "application/cbor"})


async def test_the_stock_sdk_reads_every_method_by_the_published_interface(site):
    site.oracle.set_matches([fixture(1, status="InProgress"), final(1, 2, 1)])
    site.oracle.set_matches([fixture(2, status="postponed")])
    agent = Agent(Identity(anonymous=True), Client(url=site.settings.icp_url))
    oracle = Canister(agent, CANISTER_ID, icp_data("football-oracle.did").decode())

    async def ask(method, *args):
        return (await asyncio.to_thread(getattr(oracle, method), *args))[0]["value"]

    assert set(oracle.methods) == set(METHODS)
    rows = await ask("get_scheduled_matches")
    assert rows[1]["latestEvent"][0]["eventData"]["MatchCancelled"]["reason"] == "Postponed"
    request = dict.fromkeys(
        ["startTime", "endTime", "offset", "limit", "league", "sortBy", "sortOrder"], None
    )
    assert await ask("query_scheduled_matches", request | {"status": ["Final"]}) == rows[:1]
    events = (await ask("get_match_events", 1))["Ok"]
    assert events[1]["eventData"]["MatchFinal"]["outcome"] == {"HomeWin": None}
    assert (await ask("get_match_record", 1))[0]["events"] == events
    assert await ask("get_latest_event", 1) == events[1:]
    assert await ask("get_match_events", 3) == {"Error": {"MatchNotFound": None}}
    assert await ask("get_monitored_leagues") == []


@pytest.mark.parametrize(("curve", "defers"), [("ed25519", False), ("secp256k1", True)])
async def test_the_stock_sdk_accepts_its_certificates(site, monkeypatch, curve, defers):
    def pairing(signature, message, key):
        digest = G1Point.hash_to_curve(message, stock_certificate.IC_BLS_DST)
        signed_side = GT.pairing(G1Point.from_compressed_bytes(signature), G2Point())
        return signed_side == GT.pairing(digest, G2Point.from_compressed_bytes(key))

    monkeypatch.setattr(stock_certificate, "verify_bls_signature_blst", pairing)
    monkeypatch.setattr(stock_certificate, "IC_ROOT_KEY", site.replica.root_key.der)
    site.replica.defers_replies = defers
    agent = Agent(Identity(type=curve), Client(url=site.settings.icp_url))
    reply = await asyncio.to_thread(agent.update, CANISTER_ID, "get_monitored_leagues", [])
    assert reply[0]["value"] == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"expires_in_ns": -MINUTE_NS}, "ingress_expiry"),
        ({"expires_in_ns": 10 * MINUTE_NS}, "ingress_expiry"),
        ({"sender": b"\x01" * 29}, "not the sender's"),
        ({"sender": b"\x04"}, "anonymous"),
        ({"canister_id": b"\x01"}, "canister_id"),
        ({"request_type": "query"}, "request_type"),
        ({"novelty": b""}, "not modelled"),
    ],
)
async def test_a_faulty_call_is_refused_with_its_cause(site, fields, cause):
    reply = await post(site, "call", signed(Identity(), **fields)[1])
    assert reply.status_code == 400
    assert cause in reply.text


async def test_a_call_sent_twice_runs_once_and_only_its_sender_may_read_it(site):
    counter, sender = Counter(), Identity()
    site.replica.install(CANISTER_ID, counter)
    request_id, envelope = signed(sender)
    for _ in range(2):
        assert cbor2.loads((await post(site, "call", envelope)).content)["status"] == "replied"
    assert counter.runs == 1
    for reader, path, status in [
        (sender, [b"request_status", request_id], 200),
        (Identity(), [b"request_status", request_id], 403),
        (sender, [b"subnet"], 501),
    ]:
        _, read = signed(reader, request_type="read_state", paths=[path])
        assert (await post(site, "read_state", read)).status_code == status
