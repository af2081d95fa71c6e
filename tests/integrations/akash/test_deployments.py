import asyncio
import json
import logging

import httpx
import pytest

from mangrove.integrations.akash.deploying import Deploying

pytestmark = pytest.mark.slow

DEPLOY, STATUS, CLOSE = (f"integration_akash_{verb}" for verb in ("deploy", "status", "close"))
CREATE, LIST, LEASE = "POST /v1/deployments", "GET /v1/deployments", "POST /v1/leases"


async def test_a_deployment_is_leased_cheapest_followed_and_closed(
    sandbox, new_agent, deploy_arguments, key
):
    agent = await new_agent(wallet=False)
    reply = await agent.call(DEPLOY, **deploy_arguments)
    assert (reply["status"], reply["sandbox"], reply["network"]) == ("active", True, "testnet")
    assert "west" in reply["provider"]
    assert (reply["cost_per_block_akt"], reply["estimated_monthly_akt"]) == (0.000002, 0.876586)
    assert (reply["budget"]["budget_usd"], reply["budget"]["auto_top_up_stopped"]) == (10, True)
    assert reply["budget"]["enforcement"].startswith("The Console closes it 3787 h after")
    mine = {"deployment_id": reply["deployment_id"], **key}
    status = await (await agent.on(1)).call(STATUS, **mine)
    assert status["leases"][0]["workload"]["services"]["shop"]["uris"]
    await agent.fails("DEPLOYMENT_NOT_FOUND", CLOSE, **{**mine, "akash_api_key": "sandbox-other"})
    for _ in range(2):
        closed = await agent.call(CLOSE, **mine, idempotency_key="end")
        assert (closed["status"], closed["escrow_usd"]) == ("closed", 0)


async def test_each_group_takes_its_own_cheapest_bid(agent, deploy_arguments):
    gpu = (
        "    big:\n      resources: {cpu: {units: 1}, memory: {size: 1Gi}, storage: {size: 1Gi},\n"
        "        gpu: {units: 1, attributes: {vendor: {nvidia: null}}}}\n"
        "  placement:\n    fast: {pricing: {big: {denom: uact, amount: 5000}}}\n"
    )
    sdl = (
        deploy_arguments["sdl"].replace("  placement:\n", gpu)
        + "    fast: {profile: big, count: 1}\n"
    )
    reply = await agent.call(DEPLOY, **{**deploy_arguments, "sdl": sdl})
    assert [each["provider"][13:17] for each in reply["leases"]] == ["west", "east"]


@pytest.mark.parametrize("retry", [{}, {"idempotency_key": "once"}])
async def test_calls_at_once_and_later_make_one_deployment(agent, deploy_arguments, made, retry):
    twins = [agent, await agent.on(1)] * 3
    await asyncio.gather(*(each.call(DEPLOY, **deploy_arguments, **retry) for each in twins))
    reply = await agent.call(DEPLOY, **deploy_arguments, **retry)
    assert (reply["status"], [str(each.dseq) for each in made()]) == (
        "active",
        [reply["deployment_id"]],
    )


async def test_a_new_key_or_a_closed_deployment_allows_another(agent, deploy_arguments, key, made):
    first = await agent.call(DEPLOY, **deploy_arguments)
    await agent.call(DEPLOY, **deploy_arguments, idempotency_key="copy")
    await agent.call(CLOSE, deployment_id=first["deployment_id"], **key)
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "active"
    assert len(made()) == 3


@pytest.mark.parametrize("route", [CREATE, LEASE])
async def test_a_lost_reply_is_made_good_in_the_same_call(
    agent, relay, deploy_arguments, made, route
):
    relay.lose_reply(route)
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "active"
    assert [each.delivered for each in made()] == [True]


async def test_a_retry_finds_a_lost_create_but_not_an_older_deployment(
    agent, relay, deploy_arguments, made
):
    await create_elsewhere(relay, deploy_arguments)
    relay.lose_reply(CREATE, lambda: relay.answer(LIST, 503))
    await agent.fails("AKASH_API_ERROR", DEPLOY, **deploy_arguments)
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "active"
    assert [each.delivered for each in made()] == [False, True]


async def test_recovery_does_not_guess_between_two_deployments(
    agent, relay, deploy_arguments, made
):
    relay.lose_reply(CREATE, lambda: relay.answer(LIST, 503))
    await agent.fails("AKASH_API_ERROR", DEPLOY, **deploy_arguments)
    await create_elsewhere(relay, deploy_arguments)
    error = await agent.fails("AKASH_API_ERROR", DEPLOY, **deploy_arguments)
    assert error["candidate_deployment_ids"] == [str(each.dseq) for each in made()]


async def test_a_create_is_sent_again_only_once_it_cannot_land(
    agent, relay, deploy_arguments, made
):
    relay.answer(CREATE, 503)
    await agent.fails("AKASH_API_ERROR", DEPLOY, **deploy_arguments)
    reply = await agent.call(DEPLOY, **deploy_arguments)
    assert (reply["waiting_for"], reply["deployment_id"], made()) == ("create", None, [])
    await relay.sandbox.advance(181)
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "active"


async def test_a_call_that_died_after_the_create_is_taken_over(
    agent, relay, deploy_arguments, made, monkeypatch
):
    async def die(*_, **__):
        raise RuntimeError("the process is gone")

    with monkeypatch.context() as patch:
        patch.setattr(Deploying, "_claim", die)
        patch.setattr(Deploying, "give_back", die)
        await agent.fails("SDK_ERROR", DEPLOY, **deploy_arguments, idempotency_key="k")
    other = await agent.on(1)
    assert (await other.call(DEPLOY, **deploy_arguments, idempotency_key="k"))[
        "status"
    ] == "pending"
    await relay.sandbox.advance(61)
    assert (await other.call(DEPLOY, **deploy_arguments, idempotency_key="k"))["status"] == "active"
    assert len(made()) == 1


async def test_status_carries_on_a_deploy_that_ran_out_of_time(agent, relay, deploy_arguments, key):
    relay.silence_providers()
    reply = await agent.call(DEPLOY, **deploy_arguments)
    assert (reply["status"], reply["provider"], reply["cost_per_block_akt"]) == (
        "pending",
        None,
        None,
    )
    relay.faults.clear()
    action = reply["next_actions"][0]
    go_on = {**action["arguments"], **key}
    await agent.fails(
        "VALIDATION_ERROR", STATUS, **go_on, sdl=deploy_arguments["sdl"].replace("caddy", "x")
    )
    assert (await agent.call(action["tool"], **go_on))["status"] == "active"


@pytest.mark.parametrize(
    ("edits", "budget_akt"),
    [({"amount: 900": "amount: 1"}, 5), ({"units: 1": "units: 384", "900": "9000"}, 0.25)],
    ids=["no bid", "no bid that the budget can pay"],
)
async def test_a_deployment_with_no_fitting_bid_is_closed(
    agent, relay, deploy_arguments, made, edits, budget_akt
):
    for old, new in edits.items():
        deploy_arguments["sdl"] = deploy_arguments["sdl"].replace(old, new)
    deploy_arguments |= {"budget_akt": budget_akt, "idempotency_key": "k"}
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "pending"
    await relay.sandbox.advance(61)
    for _ in range(2):
        await agent.fails("NO_PROVIDERS", DEPLOY, **deploy_arguments)
    assert [each.closed_at is not None for each in made()] == [True]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"sdl": "version: 2.0"}, "INVALID_SDL"),
        ({"budget_akt": 0.2}, "INSUFFICIENT_AKT"),
        ({"budget_akt": "1,5"}, "VALIDATION_ERROR"),
        ({"akash_api_key": "wrong"}, "AKASH_API_ERROR"),
        ({"network": "mainnet"}, "NETWORK_INVALID"),
    ],
)
async def test_a_refusal_costs_nothing_and_frees_the_key(
    agent, deploy_arguments, made, change, code
):
    await agent.fails(code, DEPLOY, **{**deploy_arguments, **change}, idempotency_key="k")
    assert made() == []
    assert (await agent.call(DEPLOY, **deploy_arguments, idempotency_key="k"))["status"] == "active"


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (400, b'{"message": "Invalid SDL: no"}', "INVALID_SDL"),
        (402, b"", "INSUFFICIENT_AKT"),
        (429, b"", "AKASH_API_ERROR"),
        (201, b"", "AKASH_API_ERROR"),
        (201, b'{"data": {"dseq": "../x", "manifest": ""}}', "AKASH_API_ERROR"),
    ],
)
async def test_the_consoles_failures_get_our_codes(
    agent, relay, deploy_arguments, status, body, code
):
    relay.answer(CREATE, status, body)
    await agent.fails(code, DEPLOY, **deploy_arguments)


async def test_neither_key_nor_sdl_is_stored_logged_or_echoed(
    agent, relay, deploy_arguments, caplog
):
    caplog.set_level(logging.DEBUG, "mangrove")
    relay.lose_reply(LEASE)
    reply = await agent.call(DEPLOY, **deploy_arguments, idempotency_key="k")
    files = [each for each in relay.sandbox.options.data.rglob("*") if each.is_file()]
    kept = b"".join(each.read_bytes() for each in files)
    assert b"akash_attempts" in kept
    seen = kept + json.dumps([reply, [str(vars(each)) for each in caplog.records]]).encode()
    assert deploy_arguments["akash_api_key"].encode() not in seen
    assert b"correct-horse" not in seen


async def create_elsewhere(relay, deploy_arguments):
    async with httpx.AsyncClient(verify=False, trust_env=False) as http:
        reply = await http.post(
            relay.sandbox.parts["akash"].description["akash_url"] + "/v1/deployments",
            json={"data": {"sdl": deploy_arguments["sdl"], "deposit": 1}},
            headers={"x-api-key": deploy_arguments["akash_api_key"]},
        )
    assert reply.status_code == 201


async def test_the_same_sdl_with_another_account_says_how_to_deploy_a_copy(
    agent, deploy_arguments, made
):
    first = await agent.call(DEPLOY, **deploy_arguments)
    other = {**deploy_arguments, "akash_api_key": deploy_arguments["akash_api_key"] + "-other"}
    refusal = await agent.fails("DEPLOYMENT_NOT_FOUND", DEPLOY, **other)
    assert refusal["deployment_id"] == first["deployment_id"]
    assert "new idempotency_key" in refusal["suggestion"]
    await agent.call(DEPLOY, **other, idempotency_key="copy")
    assert len(made()) == 2


async def test_a_deployment_is_closed_before_it_has_spent_its_budget(
    start_sandbox, new_agent, deploy_arguments, key
):
    agent = await new_agent(sandbox=await start_sandbox(), wallet=False)
    reply = await agent.call(DEPLOY, **deploy_arguments | {"budget_akt": 0.25})
    assert reply["budget"]["runtime_limit_hours"] == 189
    await agent.sandbox.advance(400 * 3_600)
    ended = await agent.call(STATUS, deployment_id=reply["deployment_id"], **key)
    assert (ended["status"], ended["budget"]["exceeded"]) == ("closed", False)
    assert 0.45 < ended["spent_usd"] <= 0.5


async def test_nothing_is_leased_until_the_console_confirms_a_limit(
    agent, relay, deploy_arguments, made
):
    relay.silence_providers()
    settings = (
        f"/v2/deployment-settings/{(await agent.call(DEPLOY, **deploy_arguments))['deployment_id']}"
    )
    relay.faults.clear()
    for method in ("GET", "PATCH"):
        relay.answer(f"{method} {settings}", 200, b'{"data": {"runtimeLimitHours": null}}')
    await agent.fails("AKASH_API_ERROR", DEPLOY, **deploy_arguments)
    assert [each.leased_at for each in made()] == [None]


async def test_a_list_is_read_a_hundred_at_a_time_and_no_deprecated_route_is_used(
    agent, relay, deploy_arguments
):
    relay.lose_reply(LEASE)
    assert (await agent.call(DEPLOY, **deploy_arguments))["status"] == "active"
    asked = [each.request for each in relay.exchanges]
    assert {each.url.params.get("limit") for each in asked} == {None, "100"}
    assert "PUT" not in {each.method for each in asked}
