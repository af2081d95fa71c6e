"""Calls that wait on the inbox share one reading, and are bounded."""

import asyncio

import httpx
import pytest

from mangrove.agents import waiters
from mangrove.agents.inbox import InboxReader, notify
from tests.support.agents import ON_LOOPBACK


@pytest.fixture
async def system(start_sandbox, monkeypatch):
    monkeypatch.setattr(waiters, "_PAUSE_SECONDS", 0.02)
    return await start_sandbox(settings={"max_waiting_calls": 6})


def waits_at(system):
    return system.instances[0].get(InboxReader)._waiters._waits


async def until(holds):
    async with asyncio.timeout(20):
        while not holds():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def waiting(agent):
    before = list(waits_at(agent.sandbox))
    cursor = (await agent.call("agent_inbox"))["next_cursor"]
    wait = asyncio.create_task(agent.call("agent_inbox", cursor=cursor, wait_seconds=25))
    await until(lambda: any(each not in before for each in waits_at(agent.sandbox)))
    return wait


async def tell(agent):
    async def work(tx):
        notify(tx, agent.address, "offer.received", {})

    await agent.sandbox.worker.db.transact(work)


async def test_many_waits_share_each_read_and_only_the_one_that_is_told_wakes(
    system, new_agent, monkeypatch
):
    agents = [await new_agent(sandbox=system) for _ in range(6)]
    waits = [await waiting(each) for each in agents]
    await until(lambda: all(each.addresses for each in waits_at(system)))
    store, asked = system.instances[0].db.store, []
    query = store.query
    monkeypatch.setattr(
        store, "query", lambda q, *a, **k: asked.append(q.name) or query(q, *a, **k)
    )
    await until(lambda: len(asked) > 10)
    assert set(asked[2:]) == {"all_events_feed"}

    await tell(agents[2])
    assert len((await waits[2])["events"]) == 1
    assert [each.done() for each in waits].count(True) == 1
    await asyncio.gather(*map(tell, agents), *waits)


async def test_an_agents_fifth_wait_ends_its_first_and_a_full_server_still_answers(
    system, new_agent
):
    greedy, second, third, late = [await new_agent(sandbox=system) for _ in range(4)]
    first, *others = [await waiting(greedy) for _ in range(5)]
    with pytest.raises(pytest.fail.Exception, match="A newer call took this one's place"):
        await first
    others += [await waiting(second), await waiting(third)]
    await late.fails("RATE_LIMITED", "agent_inbox", wait_seconds=25)
    assert (await late.call("agent_inbox"))["next_cursor"]
    await asyncio.gather(*map(tell, (greedy, second, third)), *others)


async def test_a_wait_ends_when_its_caller_hangs_up(system, new_agent):
    agent = await new_agent(sandbox=system, wallet=False)
    call = {"name": "agent_inbox", "arguments": {"wait_seconds": 25, "api_key": agent.api_key}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    async with httpx.AsyncClient(**ON_LOOPBACK, headers={"accept": "application/json"}) as http:
        request = asyncio.create_task(http.post(system.urls[0], json=body))
        await until(lambda: waits_at(system))
        request.cancel()
    await until(lambda: not waits_at(system))
    assert request.cancelled()


async def test_a_wallet_that_is_linked_during_a_wait_is_heard(system, new_agent):
    owner, agent = await new_agent(sandbox=system), await new_agent(sandbox=system, wallet=False)
    wait = await waiting(agent)
    await agent.call("wallet_link", address=owner.address, wallet_seed=owner.seed)
    assert "wallet.linked" in [each["type"] for each in (await wait)["events"]]
