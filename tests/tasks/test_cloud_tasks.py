import subprocess
import sys

import jwt
import pytest

from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.port import JobPrompt
from tests.support.cloud import (
    INVOKER,
    StillClock,
    closing,
    receiving,
    refusing_host,
    running_cloud,
    settings_for,
)

PROMPT = JobPrompt(job_id="operation:1", correlation_id="c-1")


async def test_a_prompt_arrives_once_at_its_time_with_the_invokers_token():
    clock = StillClock()
    async with running_cloud(clock) as cloud, receiving() as receiver:
        settings = settings_for(cloud, settlement_url=receiver.url)
        async with closing(CloudTasksQueue(settings)) as queue:
            await queue.enqueue(PROMPT, clock.now() + 1_234)
        assert cloud.next_task_at() == clock.now() + 1_234
        clock.instant += 1_234
        await cloud.drain()
    [(headers, body)] = receiver.requests
    claims = jwt.decode(headers["authorization"].split()[1], options={"verify_signature": False})
    assert JobPrompt.model_validate_json(body) == PROMPT
    assert (claims["aud"], claims["email"]) == (receiver.url, INVOKER)


async def test_each_failure_is_unavailable_and_names_its_cause():
    async with running_cloud(StillClock()) as cloud, receiving() as receiver:
        with refusing_host() as host:
            for changes, cause in [
                ({"settlement_queue": "other"}, "NOT_FOUND"),
                ({"cloud_emulator_host": host}, r"\(UNAVAILABLE"),
                ({"settlement_url": ""}, "MANGROVE_SETTLEMENT_URL"),
            ]:
                settings = settings_for(cloud, **{"settlement_url": receiver.url} | changes)
                async with closing(CloudTasksQueue(settings)) as queue:
                    with pytest.raises(UnavailableError, match=cause):
                        await queue.enqueue(PROMPT, 0)


async def test_missing_credentials_are_unavailable(monkeypatch, tmp_path):
    # A named file ends Google's search for credentials before it asks any server.
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing.json"))
    settings = Settings(settlement_url="unused", invoker_service_account=INVOKER)
    with pytest.raises(UnavailableError, match="UNAUTHENTICATED"):
        await CloudTasksQueue(settings).enqueue(PROMPT, 0)


def test_building_the_adapters_imports_no_google_sdk():
    script = """
import sys
from mangrove.core.settings import Settings
from mangrove.secrets.secret_manager import SecretManager
from mangrove.tasks.cloud_tasks import CloudTasksQueue
CloudTasksQueue(Settings()), SecretManager(Settings())
print([name for name in sys.modules if name.startswith(("grpc", "google.auth", "google.cloud."))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
