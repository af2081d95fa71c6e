import json

import icp_candid
import pytest

from mangrove.chains.icp import candid
from mangrove.core.clock import DAY, HOUR, iso
from mangrove.predictions.sources import oracle as oracle_source
from mangrove.predictions.sources.oracle_types import METHODS, decode_reply, encode_arg
from mangrove.predictions.sources.port import Match, SourceError
from mangrove.sandbox.icp.canister import RejectError
from mangrove.sandbox.icp.oracle import CANISTER_ID
from tests.support.football import START, final, fixture, icp_data, running_oracle


@pytest.fixture
async def site(tmp_path):
    async with running_oracle(tmp_path) as site:
        site.oracle.set_matches([fixture(1), fixture(2)])
        yield site


async def play(site, *reports):
    """An hour apart. Gives match 1 as it then stands."""
    for report in reports:
        site.clock.at += HOUR
        site.oracle.set_matches(
            [{"id": 1, "status": report} if isinstance(report, str) else report]
        )
    return (await site.source.results(["1"])).get("1")


def tamper(site, change):
    class Tampered:
        def handle(self, method, arg, caller, *, is_query):
            return change(method, arg, site.oracle.handle(method, arg, caller, is_query=is_query))

    site.replica.install(CANISTER_ID, Tampered())


def vector(name):
    return next(
        each for each in json.loads(icp_data("candid-vectors.json")) if each["name"] == name
    )


def as_json(value):
    if isinstance(value, dict):
        return {name: as_json(each) for name, each in value.items()}
    if isinstance(value, list):
        return [as_json(each) for each in value]
    return str(value) if isinstance(value, int) else value


async def test_a_correction_replaces_the_result_and_keeps_the_start(site):
    assert await play(site, "InProgress", final(1, 1, 0), final(1, 1, 1)) == Match(
        "1",
        "Mock City",
        "Testnet Town",
        "Sandbox League",
        START + DAY,
        "final",
        score=(1, 1),
        reported_at=START + 3 * HOUR,
        started_by=START + HOUR,
    )


@pytest.mark.parametrize(
    ("reports", "state"),
    [
        ([], "scheduled"),
        (["InProgress"], "in_play"),
        (["InProgress", "Abandoned"], "called_off"),
        ([final(1, 1, 0), "Cancelled"], "called_off"),
        ([final(1, 1, 0), "InProgress"], "in_play"),
        (["Postponed", "Scheduled"], "called_off"),
        (["Postponed", "Scheduled", "InProgress", final(1, 2, 0)], "called_off"),
    ],
)
async def test_only_a_standing_final_has_an_outcome(site, reports, state):
    match = await play(site, *reports)
    listed = {each.id: each for each in await site.source.fixtures(START, START + DAY)}
    assert (match.state, listed["1"].state, match.outcome) == (state, state, None)


async def test_a_kickoff_is_followed_however_far_it_moves(site):
    await play(site)
    match = await play(site, {"id": 1, "kickoff": iso(START + 300 * DAY)})
    assert match.kickoff_at == START + 300 * DAY


async def test_a_removed_match_is_left_out_though_its_events_remain(site):
    await play(site, final(1, 1, 0))
    site.oracle.remove(1)
    assert list(await site.source.results(["1", "2", "3", "x", "²"])) == ["2"]


async def test_every_page_is_read_and_the_span_is_inclusive(site, monkeypatch):
    monkeypatch.setattr(oracle_source, "PAGE_SIZE", 4)
    site.oracle.set_matches([fixture(n, START + n * HOUR) for n in range(1, 21)])
    site.oracle.set_matches([final(n, n, 0) for n in range(1, 21)])
    results = await site.source.results([str(n) for n in range(1, 21)])
    assert {int(key): match.score for key, match in results.items()} == {
        n: (n, 0) for n in range(1, 21)
    }
    listed = await site.source.fixtures(START + 3 * HOUR, START + 14 * HOUR)
    assert [int(match.id) for match in listed] == list(range(3, 15))


async def test_a_list_without_end_is_given_up(site, monkeypatch):
    monkeypatch.setattr(oracle_source, "PAGE_SIZE", 1)
    monkeypatch.setattr(oracle_source, "MAX_PAGES", 2)
    with pytest.raises(SourceError, match="more than 2"):
        await site.source.fixtures(START, START + DAY)


async def test_names_are_one_short_visible_line(site):
    match = await play(site, {"id": 1, "home": "Mö\x00ck\u202e\n City", "away": "x" * 200})
    assert (match.home, match.away) == ("Möck City", "x" * 80)


def contradict(record):
    record["events"][-1]["eventData"]["MatchFinal"]["outcome"] = {"AwayWin": None}


def misfile(record):
    record["events"][-1]["oracleId"] = 2


def trap(record):
    raise RejectError("trapped")


@pytest.mark.parametrize("spoil", [contradict, misfile, trap])
async def test_a_bad_record_is_left_out_and_spoils_no_other(site, spoil):
    def change(method, arg, reply):
        if method != "get_match_record" or arg != encode_arg(method, 1):
            return reply
        records = decode_reply(method, reply)
        spoil(records[0])
        return candid.encode(METHODS[method][1], records)

    site.oracle.set_matches([final(1, 1, 0), final(2, 1, 0)])
    tamper(site, change)
    assert list(await site.source.results(["1", "2"])) == ["2"]


async def test_an_event_of_a_new_kind_spoils_only_its_own_match(site):
    old, new = (
        icp_candid.candid.LEB128.encode_u(icp_candid.candid.idl_hash("MatchCancelled") + step)
        for step in (0, 1)
    )
    site.oracle.set_matches([{"id": 1, "status": "Cancelled"}, final(2, 1, 0)])
    tamper(site, lambda method, arg, reply: reply.replace(old, new))
    assert [match.id for match in await site.source.fixtures(START, START + DAY)] == ["2"]
    assert list(await site.source.results(["1", "2"])) == ["2"]


@pytest.mark.parametrize(
    "reply", [None, b"", b"DIDL\xff\xff\xff\xff\xff\x7f", b"DIDL\x00\x01\x7d\x01"]
)
async def test_a_stopped_or_garbled_oracle_is_an_error_not_an_empty_list(site, reply):
    site.oracle.down = reply is None
    tamper(site, lambda *_: reply)
    with pytest.raises(SourceError):
        await site.source.fixtures(START, START + DAY)
    with pytest.raises(SourceError):
        await site.source.results(["1"])


async def test_results_rest_on_no_query(site):
    class NoQueries:
        def handle(self, method, arg, caller, *, is_query):
            assert not is_query
            return site.oracle.handle(method, arg, caller, is_query=is_query)

    site.replica.install(CANISTER_ID, NoQueries())
    assert (await play(site, final(1, 0, 2))).outcome == "AwayWin"


@pytest.mark.parametrize(
    "name", ["none", "final", "cancelled", "in_progress", "list", "events_not_found"]
)
def test_replies_from_another_encoder_are_read(name):
    each = vector(name)
    assert as_json(decode_reply(each["method"], bytes.fromhex(each["hex"]))) == each["value"]


def test_an_argument_from_another_encoder_is_read():
    each = vector("request")
    kind = METHODS[each["method"]][0]
    assert as_json(candid.decode(kind, bytes.fromhex(each["hex"]))) == each["value"]
