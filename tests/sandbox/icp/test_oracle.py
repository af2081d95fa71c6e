import httpx
import pytest

from mangrove.core.clock import DAY, HOUR
from mangrove.core.errors import MangroveError
from tests.support.football import START, final, fixture, running_oracle


@pytest.fixture
async def site(tmp_path):
    async with running_oracle(tmp_path) as site:
        yield site


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": 2}, "needs home, away and kickoff"),
        (fixture(2, status="Final", home_score=1), "needs home_score and away_score"),
        (fixture(2, status="over"), "status: must be one of"),
        (fixture(2, kickoff="Saturday"), "kickoff: must be an ISO 8601"),
        (fixture(2, home_score=-1), "home_score"),
        (fixture(2, home=" "), "home"),
        (fixture(2, homeScore=1), "homeScore"),
        (fixture(True), "id"),
        (fixture(1.5), "id"),
    ],
)
async def test_one_bad_match_sets_none(site, bad, cause):
    with pytest.raises(MangroveError, match=cause):
        site.oracle.set_matches([fixture(1), bad])
    assert site.oracle.listed() == []


async def test_spellings_of_one_match_agree(site):
    plain = fixture(1, kickoff="2030-05-01T15:00:00Z", status="InProgress")
    loose = fixture("1", kickoff=" 2030-05-01 17:00+02:00", status=" in_progress", home_score=None)
    assert site.oracle.set_matches([plain]) == site.oracle.set_matches([loose])


async def test_only_news_becomes_an_event(site):
    playing = {"id": 1, "status": "InProgress"}
    goal = {"id": 1, "home_score": 1}
    site.oracle.set_matches([fixture(1), playing, playing, goal, *[final(1, 1, 0)] * 2])
    assert [(event.status, event.score) for event in site.oracle.find(1).events] == [
        ("InProgress", (0, 0)),
        ("InProgress", (1, 0)),
        ("Final", (1, 0)),
    ]


async def test_house_matches_play_out_and_a_set_match_stands_still(site):
    site.oracle.house_matches = True
    first, second, *_ = await site.source.fixtures(START, START + 7 * DAY)
    assert (first.id, first.state) == ("9000000", "scheduled")
    assert START + HOUR < first.kickoff_at < START + 6 * HOUR
    site.oracle.set_matches([{"id": second.id}])
    for site.clock.at, state in [(first.kickoff_at, "in_play"), (START + 9 * DAY, "final")]:
        results = await site.source.results([first.id, second.id])
        assert (results[first.id].state, results[second.id]) == (state, second)


async def test_house_matches_roll_on_for_centuries(site):
    site.oracle.house_matches = True
    site.clock.at += 300 * 365 * DAY
    upcoming = await site.source.fixtures(site.clock.at, site.clock.at + 7 * DAY)
    assert [match.state for match in upcoming] == ["scheduled"] * 3
    assert all(match.home != match.away for match in site.oracle.listed())


async def test_a_restart_keeps_matches_and_drops_a_half_written_change(tmp_path):
    async with running_oracle(tmp_path, house_matches=True) as site:
        site.oracle.set_matches([fixture(1), final(1, 2, 0), fixture(2)])
        site.oracle.remove(2)
        before = site.oracle.listed()
    journal = tmp_path / "oracle.jsonl"
    journal.write_bytes(journal.read_bytes() + b'{"matches":[{"id"')
    async with running_oracle(tmp_path, house_matches=True, at=START + HOUR) as site:
        assert site.oracle.listed() == before


async def test_the_control_sets_matches_that_outlive_a_kill(start_dev):
    dev = await start_dev(
        "--without", "evm,solana", env={"MANGROVE_SANDBOX_HOUSE_MATCHES": "false"}
    )
    async with httpx.AsyncClient(trust_env=False, timeout=120) as http:
        first = await http.post(f"{dev.origin}/sandbox/matches", json=[fixture(1), final(1, 2, 0)])
        await dev.restart()
        again = await http.post(f"{dev.origin}/sandbox/matches", json=[{"id": 1}])
        house = await http.post(f"{dev.origin}/sandbox/matches", json=[{"id": 9_000_000}])
    assert again.json()["matches"] == first.json()["matches"]
    assert again.json()["matches"][0]["home_score"] == 2
    assert (house.status_code, house.json()["code"]) == (400, "VALIDATION_ERROR")
