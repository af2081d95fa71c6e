import httpx
import pytest

from tests.support.agents import ON_LOOPBACK
from tests.support.oauth import HandClient


@pytest.fixture
async def http():
    async with httpx.AsyncClient(timeout=60, **ON_LOOPBACK) as http:
        yield http


@pytest.fixture
async def client(http, sandbox):
    client = HandClient(http, sandbox)
    await client.register()
    return client


@pytest.fixture
async def own_client(http, start_sandbox):
    """On a sandbox whose clock the test may move."""
    client = HandClient(http, await start_sandbox(instances=2))
    await client.register()
    return client
