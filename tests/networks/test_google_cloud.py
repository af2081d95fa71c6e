"""Google's services when a call fails in passing, a connection idles, or an instance is frozen."""

import grpc
import pytest
from starlette.responses import Response

from mangrove.core.settings import Settings
from mangrove.sandbox.cloud import rpc
from mangrove.secrets.secret_manager import SecretManager
from mangrove.server import function
from mangrove.store.firestore import FirestoreStore
from mangrove.store.port import Key, StoreUnavailableError
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.port import JobPrompt
from tests.support.cloud import StillClock, closing, refusing_host, running_cloud, settings_for


@pytest.fixture
def requests(monkeypatch):
    """What reaches the emulator. The first of each kind fails."""
    seen, handler = [], rpc._handler

    def flaky(request_class, answer):
        def once_in_two(request):
            seen.append(request)
            if [type(each) for each in seen].count(request_class) == 1:
                raise rpc.RefusalError(grpc.StatusCode.UNAVAILABLE, "Try again.")
            return answer(request)

        return handler(request_class, once_in_two)

    monkeypatch.setattr(rpc, "_handler", flaky)
    return seen


async def test_a_task_and_a_secret_are_asked_for_again_and_the_task_has_no_name(requests):
    clock = StillClock()
    async with running_cloud(clock) as cloud:
        settings = settings_for(cloud, settlement_url="http://127.0.0.1:1/")
        cloud.ensure_secret(settings.project, "example", lambda: "value")
        async with closing(CloudTasksQueue(settings)) as queue:
            await queue.enqueue(JobPrompt(job_id="a"), clock.now() + 1_000)
        async with closing(SecretManager(settings)) as secrets:
            assert await secrets.get("example") == "value"
        assert cloud.next_task_at() == clock.now() + 1_000
    assert (len(requests), requests[1].task.name) == (4, "")


async def test_the_stores_connection_is_kept_alive_as_googles_own_client_keeps_it(monkeypatch):
    from google.cloud.firestore_v1.base_client import _DEFAULT_CHANNEL_OPTIONS

    given, open_channel = {}, grpc.aio.insecure_channel

    def noting(host, options):
        given.update(options)
        return open_channel(host, options=options)

    monkeypatch.setattr(grpc.aio, "insecure_channel", noting)
    with refusing_host() as host:
        monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", host)
        async with closing(FirestoreStore("mangrove-local")) as store:
            with pytest.raises(StoreUnavailableError):
                await store.get(Key("a", "b"))
    name = "grpc.keepalive_time_ms"
    assert given[name] == dict(_DEFAULT_CHANNEL_OPTIONS)[name]


@pytest.fixture
def handle(monkeypatch):
    async def answer(request):
        return Response(status_code=204)

    monkeypatch.setenv("FUNCTION_TARGET", "settlement")
    monkeypatch.setenv("CLOUD_RUN_TIMEOUT_SECONDS", "600")
    monkeypatch.setattr(function, "settings_or_exit", lambda component: Settings())
    monkeypatch.setattr(function, "build_services", lambda settings: None)
    monkeypatch.setattr(function, "_on_sigterm", lambda callback: None)
    return function.from_environment(settlement=lambda services: answer)


def test_a_worker_that_was_frozen_is_not_killed_for_its_silence(handle):
    from functions_framework._http.gunicorn import UvicornApplication

    assert UvicornApplication(None, "127.0.0.1", 0, debug=False).cfg.timeout == 0


async def test_a_reply_does_not_wait_for_its_traces(handle, monkeypatch):
    flushed = []

    async def flush():
        flushed.append(True)

    monkeypatch.setattr(function.tracing, "flush", flush)
    response = await handle(None)
    assert not flushed
    await response.background()
    assert flushed
