import asyncio

import pytest

from mangrove.core.clock import DAY, HOUR, MINUTE, SECOND
from mangrove.sandbox import timeline
from mangrove.tasks.jobs import Jobs
from mangrove.tasks.runner import JobRunner


class Alarms:
    """Jobs that note when they ran. One whose name begins "stuck" never finishes."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.rang = []
        self.then = {}
        self.hold = asyncio.Event()
        self._jobs = sandbox.worker.get(Jobs)

    async def set(self, name, after):
        async def schedule(tx):
            self._jobs.schedule(tx, "alarm", name, tx.now + after)
            return tx.now + after

        return await self.sandbox.worker.db.transact(schedule)

    async def ring(self, name):
        self.rang.append((name, self.sandbox.clock.now()))
        if name == "stuck failing":
            raise RuntimeError
        if name == "stuck hanging":
            await self.hold.wait()
        if name == "stuck polling":
            await self.set(name, SECOND)
            return
        if name in self.then:
            await self.set(*self.then[name])

        async def finish(tx):
            self._jobs.finish(tx, "alarm", name)

        await self.sandbox.worker.db.transact(finish)

    def times_of(self, name):
        return [at for each, at in self.rang if each == name]


@pytest.fixture
async def alarms(start_sandbox, monkeypatch):
    alarms = Alarms(await start_sandbox())
    monkeypatch.setitem(alarms.sandbox.worker.get(JobRunner)._handlers, "alarm", alarms.ring)
    return alarms


async def test_each_job_runs_at_its_own_deadline_in_order(alarms):
    due = {name: await alarms.set(name, days * DAY) for name, days in [("b", 9), ("a", 2)]}
    await alarms.set("beyond", 31 * DAY)
    alarms.then["a"] = ("set on the way", DAY)

    assert await alarms.sandbox.advance(30 * 86_400)

    assert [name for name, _ in alarms.rang] == ["a", "set on the way", "b"]
    for name, due_at in due.items():
        assert 0 <= alarms.times_of(name)[0] - due_at < MINUTE


async def test_a_follow_up_just_past_the_target_runs_too(alarms):
    await alarms.set("first", HOUR)
    alarms.then["first"] = ("follow-up", 1_500)
    await alarms.sandbox.advance(3_600)
    assert [name for name, _ in alarms.rang] == ["first", "follow-up"]


async def test_a_job_whose_task_was_lost_still_runs(alarms):
    alarms.sandbox.cloud.drop_tasks = True
    await alarms.set("lost", 0)
    await alarms.sandbox.advance(0)
    assert len(alarms.times_of("lost")) == 1


async def test_idle_days_are_crossed_in_one_step(alarms, monkeypatch):
    await alarms.sandbox.advance(60)  # The first sweep makes the operator's tickets.
    clock, moves = alarms.sandbox.clock, set()
    move_to = clock.move_to
    monkeypatch.setattr(clock, "move_to", lambda instant: moves.add(instant) or move_to(instant))
    await alarms.sandbox.advance(365 * 86_400)
    assert len(moves) == 1


@pytest.mark.parametrize("stuck", ["stuck failing", "stuck polling"])
async def test_a_stuck_job_neither_holds_up_a_month_nor_makes_another_late(alarms, stuck):
    await alarms.set(stuck, 0)
    due_at = await alarms.set("healthy", 20 * DAY)

    assert await alarms.sandbox.advance(30 * 86_400)

    assert 10 < len(alarms.times_of(stuck)) < 100
    assert 0 <= alarms.times_of("healthy")[0] - due_at < MINUTE


async def test_the_clock_arrives_even_when_work_hangs(alarms, monkeypatch):
    monkeypatch.setattr(timeline, "_WORK_SECONDS", 0.2)
    await alarms.set("stuck hanging", 0)
    before = alarms.sandbox.clock.now()

    assert not await alarms.sandbox.advance(86_400)

    assert alarms.sandbox.clock.now() >= before + DAY
    alarms.hold.set()


async def test_advances_made_at_once_add_up(alarms):
    before = alarms.sandbox.clock.now()
    await asyncio.gather(*(alarms.sandbox.advance(86_400) for _ in range(3)))
    assert (alarms.sandbox.clock.now() - before) // HOUR == 72
