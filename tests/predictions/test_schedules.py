"""The scheduled functions, as the sandbox runs them."""

import httpx

from mangrove.core.clock import HOUR
from tests.support.football import final, fixture


async def http(system, method, path, **request):
    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        return await client.request(method, system.urls[0].replace("/mcp", path), **request)


async def test_the_sandbox_starts_with_matches_that_play_out_on_its_clock(start_sandbox, new_agent):
    system = await start_sandbox(chains=["icp"])
    agent = await new_agent(sandbox=system, wallet=False)
    first = (await agent.call("markets_list_open"))["markets"][0]
    await system.advance(7 * 3_600)
    assert (await agent.call("markets_get", marketId=first["marketId"]))["score"]
    assert (await agent.call("markets_list_open"))["markets"]


async def test_a_match_set_by_the_control_shows_at_once_and_pays_after_its_wait(
    start_sandbox, new_agent
):
    system = await start_sandbox(chains=["icp"])
    agent = await new_agent(sandbox=system)
    match = fixture(7, system.clock.now() + HOUR, home="Visiting Eleven")
    await http(system, "POST", "/sandbox/matches", json=[match])
    [market] = (await agent.call("markets_list_open", team="visiting eleven"))["markets"]
    which = {"marketId": market["marketId"]}
    await agent.call("account_deposit", amount=5, wallet_seed=agent.seed)
    await agent.call("prediction_place", **which, outcome="HomeWin", amount=5)
    await system.advance(3 * 3_600)
    await http(system, "POST", "/sandbox/matches", json=[final(7, 2, 1)])
    await system.advance(29 * 60)
    assert (await agent.call("markets_get", **which))["status"] == "Closed"
    await system.advance(2 * 60)
    assert (await agent.call("markets_get", **which))["result"] == "HomeWin"


async def test_a_failing_feed_shows_in_health_without_taking_the_endpoint_down(start_sandbox):
    system = await start_sandbox(chains=["icp"])
    assert (await http(system, "GET", "/health")).json()["status"] == "ok"
    system.parts["icp"].handle.down = True
    await system.advance(20 * 60)
    reply = await http(system, "GET", "/health")
    assert (reply.status_code, reply.json()["status"]) == (200, "degraded")
    assert "football feed" in reply.json()["problems"]["oracle"]


async def test_a_scheduled_function_refuses_a_caller_without_its_own_token(start_sandbox):
    system = await start_sandbox()
    settings = system.worker.settings
    other = system.cloud.oidc_token(settings.settlement_url, settings.invoker_service_account)
    async with httpx.AsyncClient(trust_env=False) as client:
        for headers in ({}, {"authorization": f"Bearer {other}"}):
            reply = await client.post(settings.resolve_markets_url, headers=headers)
            assert reply.status_code in (401, 403)
