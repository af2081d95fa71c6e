from functools import partial
from types import SimpleNamespace

import pytest

from mangrove.admin.controls import void_market
from mangrove.core.clock import DAY, HOUR, MINUTE, SECOND, iso
from mangrove.core.errors import MangroveError


@pytest.fixture
async def game(bookie):
    """A market with 100 on the home side and 300 on the visitors."""
    market, home, away = await bookie.market(), await bookie.bettor(), await bookie.bettor()
    await bookie.bet(home, market, "HomeWin", 100)
    await bookie.bet(away, market, "AwayWin", 300)

    async def ending():
        reason = (await home.call("markets_get", marketId=market))["refund_reason"]
        return reason, await bookie.claim(home, market), await bookie.claim(away, market)

    return SimpleNamespace(
        id=market, home=home, away=away, ending=ending, status=lambda: bookie.status(home, market)
    )


async def test_a_result_stands_30_minutes_from_its_last_change(bookie, game):
    assert await bookie.next_due_at() == bookie.kickoff_at - 5 * MINUTE
    await bookie.resolve_at(0)
    assert await bookie.next_due_at() == bookie.kickoff_at + 7 * DAY
    bookie.final(game.id, 1, 0)
    await bookie.resolve_at(120 * MINUTE)
    bookie.final(game.id, 1, 2)
    await bookie.resolve_at(151 * MINUTE)
    stands_at = await bookie.next_due_at() - bookie.kickoff_at
    assert 181 * MINUTE <= stands_at < 182 * MINUTE
    await bookie.resolve_at(stands_at - 20 * SECOND)
    details = await game.home.call("markets_get", marketId=game.id)
    assert (details["status"], details["result"]) == ("Closed", None)
    await bookie.resolve_at(stands_at)
    assert await game.ending() == (None, 0, 400)
    assert await bookie.next_due_at() is None


async def test_a_failing_feed_confirms_no_winner(bookie, game):
    await bookie.at(2 * HOUR)
    bookie.final(game.id, 1, 0)
    await bookie.resolve()
    bookie.oracle.down = True
    await bookie.resolve_at(3 * HOUR)
    assert await game.status() == "Closed"
    assert "unavailable" in await bookie.problem()
    assert await bookie.next_due_at() == bookie.kickoff_at + 7 * DAY
    bookie.oracle.down = False
    await bookie.resolve()
    assert await game.ending() == (None, 400, 0)


@pytest.mark.parametrize("feed_is_down", [False, True])
async def test_no_result_in_7_days_refunds(bookie, game, feed_is_down):
    bookie.oracle.down = feed_is_down
    await bookie.resolve_at(7 * DAY - MINUTE)
    assert await game.status() == "Closed"
    await bookie.resolve_at(7 * DAY)
    assert await game.ending() == ("no_result", 100, 300)


@pytest.mark.parametrize(
    ("reported", "ending"), [(2 * HOUR, (None, 400, 0)), (7 * DAY + HOUR, ("no_result", 100, 300))]
)
async def test_late_timers_pay_only_a_result_that_came_in_time(bookie, game, reported, ending):
    await bookie.at(reported)
    bookie.final(game.id, 1, 0)
    await bookie.resolve_at(8 * DAY)
    await bookie.resolve_at(8 * DAY + HOUR)
    assert await game.ending() == ending


async def test_a_match_postponed_while_open_refunds_and_never_reopens(bookie, game):
    bookie.report(game.id, status="Postponed")
    await bookie.sync()
    bookie.report(game.id, status="Scheduled", kickoff=iso(bookie.kickoff_at + 9 * DAY))
    await bookie.sync()
    await bookie.resolve()
    assert await game.status() == "Refunded"
    assert await game.ending() == ("called_off", 100, 300)


async def test_a_match_called_off_after_its_final_refunds(bookie, game):
    await bookie.at(2 * HOUR)
    bookie.final(game.id, 1, 0)
    await bookie.resolve()
    bookie.report(game.id, status="Abandoned")
    await bookie.resolve_at(3 * HOUR)
    assert await game.ending() == ("called_off", 100, 300)


async def test_a_result_that_nobody_backed_refunds(bookie, game):
    await bookie.play(game.id, 1, 1)
    assert await game.ending() == ("no_winners", 100, 300)


async def test_a_closed_market_reopens_with_its_pools_when_kickoff_moves_later(bookie, game):
    await bookie.resolve_at(-MINUTE)
    assert await game.status() == "Closed"
    bookie.kickoff_at += 90 * DAY
    bookie.report(game.id, kickoff=iso(bookie.kickoff_at))
    await bookie.resolve()
    await bookie.bet(game.away, game.id, "Draw", 50)
    await bookie.play(game.id, 1, 0)
    assert await game.ending() == (None, 450, 0)


async def test_a_match_that_the_source_drops_takes_no_bets_until_it_is_back(bookie, game):
    bookie.oracle.remove(1)
    await bookie.sync()
    assert await game.status() == "Closed"
    bookie.report(game.id, status="Scheduled")
    await bookie.resolve()
    assert await game.status() == "Open"


@pytest.mark.parametrize("sign", ["an earlier kickoff", "play"])
async def test_a_bet_after_the_real_kickoff_is_refunded_and_leaves_the_pools(bookie, game, sign):
    await bookie.at(-3 * HOUR)
    if sign == "play":
        bookie.report(game.id, status="InProgress", home_score=1, away_score=0)
    else:
        bookie.report(game.id, kickoff=iso(bookie.kickoff_at - 3 * HOUR))
    await bookie.at(-2 * HOUR)
    await bookie.bet(game.away, game.id, "HomeWin", 600)
    await bookie.sync()
    assert await game.status() == "Closed"
    await bookie.play(game.id, 1, 0)
    details = await game.home.call("markets_get", marketId=game.id)
    assert (details["totalPool"], details["late_stakes"]) == ("400", "600")
    assert await game.ending() == (None, 400, 600)


async def test_a_result_that_only_a_late_bet_backed_refunds(bookie, game):
    await bookie.at(-HOUR)
    await bookie.bet(game.home, game.id, "Draw", 5)
    bookie.report(game.id, kickoff=iso(bookie.kickoff_at - 2 * HOUR))
    await bookie.play(game.id, 0, 0)
    assert await game.ending() == ("no_winners", 105, 300)


async def test_a_market_can_be_voided_until_its_result_pays(bookie, game):
    void, other = partial(void_market, bookie.sandbox.worker), await bookie.market()
    await bookie.bet(game.home, other, "HomeWin", 1)
    await void(game.id)
    await void(game.id)
    await bookie.sync()
    assert await game.ending() == ("voided", 100, 300)
    await bookie.play(other, 1, 0)
    with pytest.raises(MangroveError, match="MARKET_ALREADY_RESOLVED"):
        await void(other)


async def test_health_names_a_failing_unsynced_or_stale_feed(bookie):
    await bookie.sync()
    assert "no upcoming fixtures" in await bookie.problem()
    market = await bookie.market()
    await bookie.market(kickoff=iso(bookie.kickoff_at + 9 * DAY))
    assert await bookie.problem() is None
    await bookie.resolve_at(DAY)
    assert "not been synced since" in await bookie.problem()
    bookie.oracle.down = True
    await bookie.sync()
    assert "unavailable" in await bookie.problem()
    bookie.oracle.down = False
    await bookie.sync()
    assert f"{market} kicked off" in await bookie.problem()
    bookie.final(market, 0, 0)
    await bookie.resolve()
    assert await bookie.problem() is None
