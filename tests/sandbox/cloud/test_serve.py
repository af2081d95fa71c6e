import asyncio
import os
import shlex
import sys

import pytest

from mangrove.core.clock import HOUR, SystemClock
from mangrove.core.settings import Settings
from mangrove.sandbox.cloud.emulator import CloudEmulator
from mangrove.secrets.port import SEALING_KEYS
from mangrove.secrets.secret_manager import SecretManager
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from mangrove.tasks.port import JobPrompt
from tests.support.cloud import closing

pytestmark = pytest.mark.slow

SERVE = (
    "import pathlib, sys; from mangrove.sandbox.cloud.serve import serve; "
    "serve(0, pathlib.Path(sys.argv[1]))"
)


async def test_secrets_tasks_and_schedules_survive_kill_9(tmp_path, clock, receiver):
    clock.instant = SystemClock().now() + HOUR
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", SERVE, str(tmp_path)),
        env=os.environ | {"MANGROVE_SETTLEMENT_URL": receiver.url},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        lines = [(await process.stdout.readline()).decode() for _ in range(4)]
        exported = dict(shlex.split(line)[1].split("=", 1) for line in lines)
        printed = {key.removeprefix("MANGROVE_").lower(): text for key, text in exported.items()}
        settings = Settings(settlement_url=receiver.url, **printed)
        assert settings.cloud_emulator_host.startswith("127.0.0.1:")
        async with closing(SecretManager(settings)) as secrets:
            keyring = await secrets.get(SEALING_KEYS)
        async with closing(CloudTasksQueue(settings)) as queue:
            await queue.enqueue(JobPrompt(job_id="kept"), clock.now())
    finally:
        process.kill()
        await process.wait()

    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}
    async with CloudEmulator(clock=clock, state_path=tmp_path / "cloud.db") as cloud:
        assert cloud.ensure_secret(settings.project, SEALING_KEYS, lambda: "new") == keyring
        await cloud.drain()
    assert set(receiver.bodies) == {b'{"job_id":"kept","correlation_id":null}', b'{"sweep": true}'}


async def test_a_port_that_is_taken_is_not_shared(cloud, clock):
    second = CloudEmulator(clock=clock, port=int(cloud.host.split(":")[1]))
    with pytest.raises(OSError, match="taken"):
        await second.__aenter__()
