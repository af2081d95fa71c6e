import asyncio

import pytest

from mangrove.core.clock import HOUR, MINUTE, SECOND
from mangrove.store.database import Database
from mangrove.store.port import Put
from mangrove.store.sqlite import SqliteStore
from mangrove.tasks import runner as limits
from mangrove.tasks.jobs import Job, Jobs
from mangrove.tasks.runner import JobRunner
from tests.support.cloud import StillClock, closing


class World:
    """A runner whose queue notes every prompt and delivers none."""

    def __init__(self, store):
        self.clock = StillClock()
        self.db = Database(store, self.clock)
        self.jobs = Jobs(self)
        self.prompts = []
        self.done = []
        self.handlers = {"work": self.work}
        self.runner = JobRunner(self.db, self.jobs, self.handlers)

    async def enqueue(self, prompt, run_at):
        self.prompts.append((prompt.job_id, run_at - self.clock.now()))

    async def schedule(self, kind, *subjects, delay=0):
        async def write(tx):
            for subject in subjects:
                self.jobs.schedule(tx, kind, subject, tx.now + delay)

        await self.db.transact(write)
        self.prompts.clear()

    async def work(self, subject, kind="work"):
        async def write(tx):
            self.jobs.finish(tx, kind, subject)

        await self.db.transact(write)
        self.done.append(subject)


async def fail(subject):
    raise RuntimeError("poison")


@pytest.fixture
async def world(tmp_path):
    async with closing(SqliteStore(tmp_path / "store.db")) as store:
        world = World(store)
        async with closing(world.runner):
            yield world


@pytest.mark.parametrize(
    ("early_by", "done", "prompts"),
    [
        (0, ["a"], []),
        (250, ["a"], []),
        (251, [], [("work:a", 502)]),
        (5 * SECOND, [], [("work:a", 10 * SECOND)]),
        (HOUR, [], []),
    ],
)
async def test_an_early_prompt_runs_comes_again_or_does_nothing(world, early_by, done, prompts):
    await world.schedule("work", "a", delay=early_by)
    for job_id in ("work:a", "work:missing"):
        await world.runner.run(job_id)
    assert (world.done, world.prompts) == (done, prompts)


async def test_a_queue_whose_clock_is_well_ahead_does_not_make_a_job_spin(world):
    await world.schedule("work", "a", delay=SECOND)
    for _ in range(3):
        await world.runner.run("work:a")
    assert world.prompts == [("work:a", 2 * SECOND)]


async def test_a_failing_job_backs_off_from_a_second_to_ten_minutes(world):
    world.handlers["poison"] = fail
    await world.schedule("poison", "a")
    waits = []
    for _ in range(12):
        await world.runner.run("poison:a")
        job = await world.db.require(Job, "poison:a")
        waits.append(job.due_at - world.clock.now())
        world.clock.instant = job.due_at
    assert waits == [SECOND * 2**n for n in range(10)] + [10 * MINUTE] * 2
    assert [wait for _, wait in world.prompts] == waits[:6]


async def test_a_job_of_an_unknown_kind_is_kept_for_later(world):
    await world.schedule("newer", "a")
    await world.runner.run("newer:a")
    assert (await world.db.require(Job, "newer:a")).failures == 1


async def test_a_job_that_overruns_is_pushed_back(monkeypatch, world):
    monkeypatch.setattr(limits, "JOB_TIMEOUT_SECONDS", 0)
    world.handlers["stuck"] = lambda _: asyncio.Event().wait()
    await world.schedule("stuck", "a")
    await world.runner.run("stuck:a")
    assert (await world.db.require(Job, "stuck:a")).due_at == world.clock.now() + SECOND


async def test_a_failure_neither_delays_a_rescheduled_job_nor_revives_a_finished_one(world):
    async def change_then_fail(subject):
        await (world.schedule("x", subject) if subject == "again" else world.work(subject, "x"))
        await fail(subject)

    world.handlers["x"] = change_then_fail
    await world.schedule("x", "again", "finished")
    await world.runner.run("x:again")
    await world.runner.run("x:finished")
    again, finished = await world.db.get_many(Job, ["x:again", "x:finished"])
    assert (again.due_at, again.failures, finished) == (world.clock.now(), 0, None)


async def test_a_running_job_runs_again_only_if_it_was_scheduled_again(world):
    runs = []

    async def prompt_itself(subject):
        runs.append(subject)
        if len(runs) == 1:
            await world.runner.run("x:a")
            assert len(runs) == 1
            await world.schedule("x", "a")
            await world.runner.run("x:a")
            world.done.append(len(runs))

    world.handlers["x"] = prompt_itself
    await world.schedule("x", "a")
    await world.runner.run("x:a")
    assert world.done == [2]


async def test_one_sweep_finishes_a_backlog_and_its_follow_ups_past_bad_jobs(world):
    async def first_step(subject):
        await world.schedule("work", subject)
        await world.work(subject, "first")

    world.handlers |= {"poison": fail, "first": first_step}
    await world.schedule("poison", *"abc", delay=-SECOND)
    unreadable = {"format": 99, "due_at": 0}
    await world.db.store.commit([Put(Job.key_of("unreadable"), unreadable)])
    backlog = [str(number) for number in range(210)]
    await world.schedule("work", *backlog)
    await world.schedule("first", "chain")
    await world.schedule("work", "later", delay=1)
    await world.runner.sweep()
    assert sorted(world.done) == sorted([*backlog, "chain", "chain"])


async def test_a_slow_job_holds_up_no_other(world):
    others_done = asyncio.Event()

    async def slow(subject):
        await others_done.wait()
        await world.work(subject, "slow")

    async def counted(subject):
        await world.work(subject)
        if len(world.done) == 40:
            others_done.set()

    world.handlers |= {"slow": slow, "work": counted}
    await world.schedule("slow", "slow", delay=-SECOND)
    await world.schedule("work", *map(str, range(40)))
    await world.runner.sweep()
    assert world.done[40:] == ["slow"]


async def test_stuck_jobs_fill_one_sweep_and_the_next_goes_past_them(monkeypatch, world):
    stuck = []

    async def stick(subject):
        stuck.append(subject)
        await asyncio.Event().wait()

    world.handlers["stuck"] = stick
    await world.schedule("stuck", "a", "b", delay=-SECOND)
    await world.schedule("work", "c")
    monkeypatch.setattr(limits, "SWEEP_CONCURRENCY", 2)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SWEEP_SECONDS", 1)
        await world.runner.sweep()
    assert world.done == []
    await world.runner.sweep()
    assert (sorted(stuck), world.done) == (["a", "b"], ["c"])


async def test_a_sweep_is_bounded_and_takes_the_oldest_first(monkeypatch, world):
    monkeypatch.setattr(limits, "SWEEP_MAX_RUNS", 2)
    for age, subject in enumerate("abc"):
        await world.schedule("work", subject, delay=-age)
    await world.runner.sweep()
    assert sorted(world.done) == ["b", "c"]


async def test_a_job_that_is_always_due_cannot_spin_a_sweep(world):
    async def again(subject):
        world.done.append(subject)
        await world.schedule("again", subject)

    world.handlers["again"] = again
    await world.schedule("again", "a")
    await world.runner.sweep()
    assert 1 < len(world.done) <= limits.SWEEP_MAX_RUNS_OF_ONE_JOB


async def test_a_sweep_hands_its_backlog_to_the_queue(world, monkeypatch):
    monkeypatch.setattr(limits, "_PAGE_SIZE", 4)
    monkeypatch.setattr(limits, "SWEEP_MAX_RUNS", 4)
    await world.schedule("work", *"abcdefghij")
    await world.runner.sweep()
    assert [job_id for job_id, _ in world.prompts] == [f"work:{each}" for each in "efghij"]


async def test_a_commit_prompts_a_job_once_and_not_one_that_it_has_finished(world):
    async def write(tx):
        for subject in "aab":
            world.jobs.schedule(tx, "work", subject)
        world.jobs.finish(tx, "work", "b")

    await world.db.transact(write)
    assert world.prompts == [("work:a", 0)]
