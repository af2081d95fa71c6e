import pytest

from tests.support.dollars import Dollars
from tests.support.evm import require_anvil


@pytest.fixture
async def dollars(module_sandbox, new_agent):
    """Shared by a file's tests, which leave its clock and USDC's rules as they found them."""
    require_anvil()
    return Dollars(await module_sandbox(chains=["evm"]), new_agent)


@pytest.fixture
def private_dollars(start_sandbox, new_agent):
    return lambda **options: Dollars.start(start_sandbox, new_agent, **options)
