import pytest

from tests.support.sales import arbitrated_sale


@pytest.fixture
def new_job(sandbox, new_agent):
    """An offer with an arbiter in the shared sandbox. The buyer is on the other instance."""

    async def make(**listing):
        people = await new_agent(0), await new_agent(1), await new_agent(0)
        return await arbitrated_sale(*people, **listing)

    return make


@pytest.fixture
def private_job(start_sandbox, new_agent):
    """The same in a sandbox of its own, for a test that moves the clock."""

    async def make(options=None, **listing):
        system = await start_sandbox(**options or {})
        people = [await new_agent(sandbox=system) for _ in range(3)]
        return await arbitrated_sale(*people, **listing)

    return make
