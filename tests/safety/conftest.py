"""Ways in which somebody once lost money, goods or a secret by taking the defaults."""

import pytest


@pytest.fixture
async def system(module_sandbox):
    return await module_sandbox()


@pytest.fixture
async def seller(system, new_agent):
    return await new_agent(sandbox=system)


@pytest.fixture
async def buyer(system, new_agent):
    return await new_agent(sandbox=system)
