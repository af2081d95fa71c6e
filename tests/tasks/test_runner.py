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


class Rig:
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
async def rig(tmp_path):
    async with closing(SqliteStore(tmp_path / "store.db")) as store:
        rig = Rig(store)
        async with closing(rig.runner):
            yield rig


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
async def test_an_early_prompt_runs_comes_again_or_does_nothing(rig, early_by, done, prompts):
    await rig.schedule("work", "a", delay=early_by)
    for job_id in ("work:a", "work:missing"):
        await rig.runner.run(job_id)
    assert (rig.done, rig.prompts) == (done, prompts)


async def test_a_queue_whose_clock_is_well_ahead_does_not_make_a_job_spin(rig):
    await rig.schedule("work", "a", delay=SECOND)
    for _ in range(3):
        await rig.runner.run("work:a")
    assert rig.prompts == [("work:a", 2 * SECOND)]


async def test_a_failing_job_backs_off_from_a_second_to_ten_minutes(rig):
    rig.handlers["poison"] = fail
    await rig.schedule("poison", "a")
    waits = []
    for _ in range(12):
        await rig.runner.run("poison:a")
        job = await rig.db.require(Job, "poison:a")
        waits.append(job.due_at - rig.clock.now())
        rig.clock.instant = job.due_at
    assert waits == [SECOND * 2**n for n in range(10)] + [10 * MINUTE] * 2
    assert [wait for _, wait in rig.prompts] == waits[:6]


async def test_a_job_of_an_unknown_kind_is_kept_for_later(rig):
    await rig.schedule("newer", "a")
    await rig.runner.run("newer:a")
    assert (await rig.db.require(Job, "newer:a")).failures == 1


async def test_a_job_that_overruns_is_pushed_back(monkeypatch, rig):
    monkeypatch.setattr(limits, "JOB_TIMEOUT_SECONDS", 0)
    rig.handlers["stuck"] = lambda _: asyncio.Event().wait()
    await rig.schedule("stuck", "a")
    await rig.runner.run("stuck:a")
    assert (await rig.db.require(Job, "stuck:a")).due_at == rig.clock.now() + SECOND


async def test_a_failure_neither_delays_a_rescheduled_job_nor_revives_a_finished_one(rig):
    async def change_then_fail(subject):
        await (rig.schedule("x", subject) if subject == "again" else rig.work(subject, "x"))
        await fail(subject)

    rig.handlers["x"] = change_then_fail
    await rig.schedule("x", "again", "finished")
    await rig.runner.run("x:again")
    await rig.runner.run("x:finished")
    again, finished = await rig.db.get_many(Job, ["x:again", "x:finished"])
    assert (again.due_at, again.failures, finished) == (rig.clock.now(), 0, None)


async def test_a_running_job_runs_again_only_if_it_was_scheduled_again(rig):
    runs = []

    async def prompt_itself(subject):
        runs.append(subject)
        if len(runs) == 1:
            await rig.runner.run("x:a")
            assert len(runs) == 1
            await rig.schedule("x", "a")
            await rig.runner.run("x:a")
            rig.done.append(len(runs))

    rig.handlers["x"] = prompt_itself
    await rig.schedule("x", "a")
    await rig.runner.run("x:a")
    assert rig.done == [2]


async def test_one_sweep_finishes_a_backlog_and_its_follow_ups_past_bad_jobs(rig):
    async def first_step(subject):
        await rig.schedule("work", subject)
        await rig.work(subject, "first")

    rig.handlers |= {"poison": fail, "first": first_step}
    await rig.schedule("poison", *"abc", delay=-SECOND)
    unreadable = {"format": 99, "due_at": 0}
    await rig.db.store.commit([Put(Job.key_of("unreadable"), unreadable)])
    backlog = [str(number) for number in range(210)]
    await rig.schedule("work", *backlog)
    await rig.schedule("first", "chain")
    await rig.schedule("work", "later", delay=1)
    await rig.runner.sweep()
    assert sorted(rig.done) == sorted([*backlog, "chain", "chain"])


async def test_a_slow_job_holds_up_no_other(rig):
    others_done = asyncio.Event()

    async def slow(subject):
        await others_done.wait()
        await rig.work(subject, "slow")

    async def counted(subject):
        await rig.work(subject)
        if len(rig.done) == 40:
            others_done.set()

    rig.handlers |= {"slow": slow, "work": counted}
    await rig.schedule("slow", "slow", delay=-SECOND)
    await rig.schedule("work", *map(str, range(40)))
    await rig.runner.sweep()
    assert rig.done[40:] == ["slow"]


async def test_stuck_jobs_fill_one_sweep_and_the_next_goes_past_them(monkeypatch, rig):
    stuck = []

    async def stick(subject):
        stuck.append(subject)
        await asyncio.Event().wait()

    rig.handlers["stuck"] = stick
    await rig.schedule("stuck", "a", "b", delay=-SECOND)
    await rig.schedule("work", "c")
    monkeypatch.setattr(limits, "SWEEP_CONCURRENCY", 2)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SWEEP_SECONDS", 1)
        await rig.runner.sweep()
    assert rig.done == []
    await rig.runner.sweep()
    assert (sorted(stuck), rig.done) == (["a", "b"], ["c"])


async def test_a_sweep_is_bounded_and_takes_the_oldest_first(monkeypatch, rig):
    monkeypatch.setattr(limits, "SWEEP_MAX_RUNS", 2)
    for age, subject in enumerate("abc"):
        await rig.schedule("work", subject, delay=-age)
    await rig.runner.sweep()
    assert sorted(rig.done) == ["b", "c"]


async def test_a_job_that_is_always_due_cannot_spin_a_sweep(rig):
    async def again(subject):
        rig.done.append(subject)
        await rig.schedule("again", subject)

    rig.handlers["again"] = again
    await rig.schedule("again", "a")
    await rig.runner.sweep()
    assert 1 < len(rig.done) <= limits.SWEEP_MAX_RUNS_OF_ONE_JOB


async def test_a_sweep_hands_its_backlog_to_the_queue(rig, monkeypatch):
    monkeypatch.setattr(limits, "_PAGE_SIZE", 4)
    monkeypatch.setattr(limits, "SWEEP_MAX_RUNS", 4)
    await rig.schedule("work", *"abcdefghij")
    await rig.runner.sweep()
    assert [job_id for job_id, _ in rig.prompts] == [f"work:{each}" for each in "efghij"]


async def test_a_commit_prompts_a_job_once_and_not_one_that_it_has_finished(rig):
    async def write(tx):
        for subject in "aab":
            rig.jobs.schedule(tx, "work", subject)
        rig.jobs.finish(tx, "work", "b")

    await rig.db.transact(write)
    assert rig.prompts == [("work:a", 0)]
