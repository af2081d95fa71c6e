import asyncio

from mangrove.core.clock import DAY, MINUTE, SECOND, iso
from mangrove.predictions.markets.betting import claims


async def test_a_bet_goes_from_the_list_to_the_claim(bookie):
    market = await bookie.market()
    ann, bob = await bookie.bettor(), await bookie.bettor()
    placed = await bookie.bet(ann, f" {market.upper()} ", "home win", 100)
    assert (placed["outcome"], placed["new_balance"]) == ("HomeWin", "900")
    await bookie.bet(ann, market, "Draw", 50)
    await bookie.bet(bob, market, "AwayWin", 250)

    [listed] = (await ann.call("markets_list_open"))["markets"]
    assert (listed["matchDetails"], listed["matchId"]) == ("Mock City vs. Testnet Town", "1")
    assert listed["bettingDeadline"] == iso(bookie.kickoff_at - 5 * MINUTE)
    assert (listed["totalPool"], listed["homeWinPool"]) == ("400", "100")
    assert listed["odds"] == {"HomeWin": 4.0, "Draw": 8.0, "AwayWin": 1.6}
    first = await ann.call("account_get_info", limit=1)
    second = await ann.call("account_get_info", limit=1, cursor=first["next_cursor"])
    assert first["active_predictions"][0]["positionId"] == placed["positionId"]
    assert (second["active_predictions"][0]["staked_amount"], second["next_cursor"]) == ("50", None)
    assert (first["token"]["symbol"], first["token"]["decimals"]) == ("XRP", 6)
    early = await ann.fails("MARKET_NOT_RESOLVED", "prediction_claim_winnings", marketId=market)
    assert early["retry_at"] == iso(bookie.kickoff_at + 150 * MINUTE)

    await bookie.play(market, 2, 1)
    details = await bob.call("markets_get", marketId=market)
    assert (details["status"], details["result"], details["score"]) == (
        "Resolved",
        "HomeWin",
        "2-1",
    )
    info = await ann.call("account_get_info")
    assert (info["active_predictions"], info["unclaimed_amount"]) == ([], "400")
    assert (await bob.call("account_get_info"))["active_predictions"] == []
    [event] = (await ann.call("agent_inbox"))["events"]
    assert (event["type"], event["payout"]) == ("market.resolved", "400")
    [action] = event["next_actions"]
    assert (await ann.call(action["tool"], **action["arguments"]))["new_balance"] == "1250"
    assert [await bookie.claim(ann, market), await bookie.claim(bob, market)] == [0, 0]


async def test_the_list_pages_and_filters_however_names_are_typed(bookie):
    madrid = bookie.schedule(home="Atlético Madrid", league="La Liga")
    bodo = bookie.schedule(away="Bodø/Glimt", league="Serie A")
    later = await bookie.market(league="Serie B", kickoff=iso(bookie.kickoff_at + 2 * DAY))
    agent = await bookie.bettor()

    async def listed(**filters):
        reply = await agent.call("markets_list_open", **filters)
        return [each["marketId"] for each in reply["markets"]], reply["next_cursor"]

    for filters, expected in [
        ({"team": " ATLETICO "}, [madrid]),
        ({"team": "bodo glimt"}, [bodo]),
        ({"league": "laliga"}, [madrid]),
        ({"league": "serie-a"}, [bodo]),
        ({"league": "série", "team": "testnet"}, [later]),
        ({"date": iso(bookie.kickoff_at + 2 * DAY)[:10].replace("-", "/")}, [later]),
        ({"team": "%"}, []),
    ]:
        assert await listed(**filters) == (expected, None), filters
    page, cursor = await listed(limit=2)
    assert page == [madrid, bodo]
    assert await listed(limit=2, cursor=cursor) == ([later], None)
    await agent.fails("INVALID_CURSOR", "markets_list_open", cursor="nonsense")


async def test_betting_closes_by_the_clock_though_no_timer_ran(bookie):
    market, agent = await bookie.market(), await bookie.bettor()
    await bookie.at(-5 * MINUTE - 20 * SECOND)
    await bookie.bet(agent, market, "Draw", 1)
    await bookie.at(-5 * MINUTE)
    await agent.fails(
        "MARKET_CLOSED", "prediction_place", marketId=market, outcome="Draw", amount="2"
    )
    assert (await agent.call("markets_list_open"))["markets"] == []
    assert (await bookie.status(agent, market), await bookie.balance(agent)) == ("Closed", 999)


async def test_a_bad_bet_is_refused_and_costs_nothing(bookie):
    market, agent, other = await bookie.market(), await bookie.bettor(), await bookie.bettor()
    good = {"marketId": market, "outcome": "Draw", "amount": "5"}
    for code, change in [
        *(("VALIDATION_ERROR", {"amount": bad}) for bad in ("0", "-1", "1.5", "1e6", "9" * 400)),
        ("VALIDATION_ERROR", {"outcome": "Win"}),
        ("INSUFFICIENT_BALANCE", {"amount": "1001"}),
        ("MARKET_NOT_FOUND", {"marketId": "no/such"}),
        ("NOT_AUTHORIZED", {"wallet_address": other.address}),
        ("NETWORK_INVALID", {"network": "mainnet"}),
    ]:
        await agent.fails(code, "prediction_place", **good | change)
    assert (await agent.call("markets_get", marketId=market))["totalPool"] == "0"
    assert [await bookie.balance(agent), await bookie.balance(other)] == [1_000, 1_000]


async def test_with_betting_off_only_bets_are_refused(start_bookie):
    bookie = await start_bookie(settings={"betting": False})
    market, agent = await bookie.market(), await bookie.bettor()
    await agent.fails(
        "SERVICE_PAUSED", "prediction_place", marketId=market, outcome="Draw", amount="1"
    )
    assert await bookie.claim(agent) == 0


async def test_a_bet_whose_reply_was_lost_is_placed_once(bookie):
    market, agent = await bookie.market(), await bookie.bettor()
    store = bookie.sandbox.instances[0].db.store
    store.fail_after_commit()
    for _ in range(2):
        placed = await bookie.bet(agent, market, "Draw", 10, idempotency_key="once")
        assert placed["new_balance"] == "990"
    await bookie.play(market, 0, 0)
    assert await bookie.bet(agent, market, "Draw", 10, idempotency_key="once") == placed


async def test_bets_and_the_overview_outlast_the_chain(start_bookie, faulty_ledger):
    bookie = await start_bookie(ledger_through=faulty_ledger)
    market, agent = await bookie.market(), await bookie.bettor()
    await bookie.at(-60 * MINUTE)
    await agent.call("agent_inbox")  # Its link is checked while the ledger still answers.
    with faulty_ledger.down():
        info = await agent.call("account_get_info")
    assert (info["available_balance"], info["token"]) == ("1000", None)
    await bookie.bet(agent, market, "Draw", 1)
    await bookie.at(-30 * MINUTE)
    await agent.call("agent_inbox")
    with faulty_ledger.down():
        await bookie.bet(agent, market, "Draw", 1)
        assert not faulty_ledger.hit.is_set()


async def test_a_claim_of_everything_says_when_more_remains(bookie, monkeypatch):
    monkeypatch.setattr(claims, "MARKETS_IN_A_COMMIT", 2)
    monkeypatch.setattr(claims, "MARKETS_IN_A_CLAIM", 4)
    markets, agent = [bookie.schedule() for _ in range(5)], await bookie.bettor()
    await bookie.sync()
    for market in markets:
        await bookie.bet(agent, market, "Draw", 10)
        bookie.report(market, status="Cancelled")
    await bookie.sync()

    first = await agent.call("prediction_claim_winnings", idempotency_key="all")
    assert (first["amount_claimed"], first["more_to_claim"]) == ("40", True)
    assert await agent.call("prediction_claim_winnings", idempotency_key="all") == first
    assert sorted(await asyncio.gather(*(bookie.claim(agent) for _ in range(3)))) == [0, 0, 10]
    assert await bookie.balance(agent) == 1_000


async def test_a_stake_shows_what_it_would_really_pay_in_units_and_in_tokens(bookie):
    market_id = await bookie.market(home="Borussia Mönchengladbach", away="Fulham")
    early, late = await bookie.bettor(11_000_000), await bookie.bettor(5_000_000)
    await bookie.bet(early, market_id, "HomeWin", 1_000_000)
    await bookie.bet(early, market_id, "Draw", 10_000_000)
    market = await late.call("markets_get", marketId=market_id, stake="5000000")
    [home] = [each for each in market["payouts"] if each["outcome"] == "HomeWin"]
    assert (market["odds"]["HomeWin"], home["odds"]) == (11, 2.6666)
    assert home["in_tokens"] == {"stake": "5", "payout": "13.333333"}
    placed = await bookie.bet(late, market_id, "HomeWin", 5_000_000)
    assert (placed["token_symbol"], placed["in_tokens"]) == (
        "XRP",
        {"amount": "5", "new_balance": "0"},
    )
    for team, count in (("Gladbach", 1), ("moenchengladbach", 1), ("ham", 0)):
        assert len((await late.call("markets_list_open", team=team))["markets"]) == count
    await bookie.play(market_id, 1, 0)
    assert (
        abs(
            int((await late.call("prediction_claim_winnings"))["amount_claimed"])
            - int(home["payout"])
        )
        <= 1
    )


async def test_a_filtered_list_pages_through_home_and_away_games_and_reads_no_others(
    bookie, monkeypatch
):
    def game(number, **teams):
        return bookie.schedule(kickoff=iso(bookie.kickoff_at + number * MINUTE), **teams)

    for number in range(120):
        game(number)
    wanted = [game(200 + n, **{("home", "away")[n % 3 > 0]: "Køge"}) for n in range(7)]
    await bookie.sync()
    agent, store, read = await bookie.bettor(), bookie.sandbox.instances[0].db.store, []
    query = store.query

    async def noting(*arguments, **paging):
        read.extend((page := await query(*arguments, **paging)).documents)
        return page

    monkeypatch.setattr(store, "query", noting)
    found, cursor = [], None
    for _ in range(3):
        page = await agent.call("markets_list_open", team="koge", limit=3, cursor=cursor)
        found, cursor = found + [each["marketId"] for each in page["markets"]], page["next_cursor"]
    assert (found, cursor) == (wanted, None)
    assert {each.key.id for each in read} == set(wanted)
