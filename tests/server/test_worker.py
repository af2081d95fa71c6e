from types import SimpleNamespace

import pytest

from mangrove.core.clock import SystemClock
from mangrove.core.correlation import correlation_id
from mangrove.core.http import new_http_client
from mangrove.server.worker import MAX_BODY_BYTES, settlement_handler
from mangrove.store.database import Database
from mangrove.store.port import Put, StoreUnavailableError
from mangrove.store.sqlite import SqliteStore
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.jobs import Job
from mangrove.tasks.port import JobPrompt
from tests.support.cloud import INVOKER, StillClock, closing, running_cloud, serving, settings_for
from tests.support.functions import running_function

pytestmark = pytest.mark.slow

AUDIENCE = "https://settlement.example.invalid/"


class Runner:
    def __init__(self):
        self.calls = []

    async def run(self, job_id):
        if job_id == "store-down":
            raise StoreUnavailableError("is down")
        self.calls.append((job_id, correlation_id.get()))

    async def sweep(self):
        self.calls.append("sweep")


def authorization(cloud, audience=AUDIENCE, account=INVOKER):
    return {"Authorization": f"Bearer {cloud.oidc_token(audience, account)}"}


@pytest.fixture(scope="module")
async def worker():
    async with running_cloud(StillClock()) as cloud, new_http_client() as http:
        worker = SimpleNamespace(cloud=cloud, http=http, runner=None)
        settings = settings_for(cloud, settlement_url=AUDIENCE)
        services = SimpleNamespace(settings=settings, http=http, get=lambda _: worker.runner)
        async with serving(settlement_handler(services)) as worker.url:
            yield worker


@pytest.fixture
def send(worker):
    worker.runner = Runner()

    async def send(body, method="POST", headers=None):
        headers = authorization(worker.cloud) if headers is None else headers
        reply = await worker.http.request(method, worker.url, content=body, headers=headers)
        return reply.status_code

    return send


async def test_a_prompt_runs_its_job_under_the_callers_correlation_id(worker, send):
    assert await send('{"job_id": "a", "correlation_id": "c-1"}') == 204
    assert await send('{"sweep": true}') == 204
    assert worker.runner.calls == [("a", "c-1"), "sweep"]


async def test_nothing_runs_without_the_right_token_and_method(worker, send):
    body, cloud = '{"sweep": true}', worker.cloud
    assert await send(body, headers={}) == 401
    assert await send(body, headers=authorization(cloud, audience=AUDIENCE + "x")) == 401
    assert await send(body, headers=authorization(cloud, account="x@example.invalid")) == 403
    assert await send(body, method="PUT") == 405
    assert worker.runner.calls == []


async def test_nothing_runs_for_a_bad_body(worker, send):
    for body in (b"", b"{}", b"\xff", b'{"sweep": false}', b'{"job_id": 1}', b"[" * 10_000):
        assert await send(body) == 400
    assert await send(b'{"sweep": true}'.ljust(MAX_BODY_BYTES + 1)) == 413
    assert worker.runner.calls == []


async def test_a_store_that_is_down_asks_for_a_retry(send):
    assert await send('{"job_id": "store-down"}') == 503


async def test_the_function_serves_tasks_and_sweeps_under_functions_framework(tmp_path):
    clock = StillClock()
    clock.instant = SystemClock().now()
    # No handler knows this kind, so each attempt shows as a failure on the record.
    jobs = [Job(id=f"probe:{name}", kind="probe", subject=name, due_at=0) for name in "ab"]
    async with (
        running_cloud(clock) as cloud,
        closing(SqliteStore(tmp_path / "store.db")) as store,
        running_function("settlement", "settlement", cloud, tmp_path) as settings,
        closing(CloudTasksQueue(settings)) as queue,
        new_http_client() as http,
    ):
        url = settings.settlement_url
        db = Database(store, SystemClock())
        await store.commit([Put(job.key, job.to_data()) for job in jobs])

        async def attempted():
            return [(await db.require(Job, job.id)).failures > 0 for job in jobs]

        assert (await http.post(url, json={"sweep": True})).status_code == 401
        assert await attempted() == [False, False]

        await queue.enqueue(JobPrompt(job_id="probe:a"), 0)
        await cloud.drain()
        assert await attempted() == [True, False]

        cloud.schedule(
            "sweep", every_seconds=60, url=url, body=b'{"sweep": true}', service_account=INVOKER
        )
        assert await cloud.fire("sweep") == 204
        assert await attempted() == [True, True]
