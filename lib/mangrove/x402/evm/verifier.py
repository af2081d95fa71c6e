"""The x402 package's verification, reading the chain through our client and holding no key."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import RevertedError
from mangrove.chains.signing import off_loop
from mangrove.core.errors import UnavailableError

T = TypeVar("T")

# The package blocks while it reads, so it must not hold a thread that those reads may need.
_THREADS = ThreadPoolExecutor(max_workers=8, thread_name_prefix="x402-evm")
_MAX_READ_SECONDS = 60


async def why_invalid(client: EvmClient, request: dict[str, Any]) -> str | None:
    loop = asyncio.get_running_loop()
    reader = _Reader(client, loop)
    verify = await off_loop(_prepare, reader, request)
    try:
        return await loop.run_in_executor(_THREADS, verify)
    finally:
        # The package reports a server that is down as a bad payment.
        if reader.outage:
            raise reader.outage


def _prepare(reader: "_Reader", request: dict[str, Any]) -> Callable[[], str | None]:
    from x402.mechanisms.evm.exact.facilitator import ExactEvmScheme
    from x402.schemas import PaymentPayload

    payment = PaymentPayload.model_validate(request["paymentPayload"])

    def verify() -> str | None:
        verdict = ExactEvmScheme(cast(Any, reader)).verify(payment, payment.accepted)
        return None if verdict.is_valid else verdict.invalid_reason or ""

    return verify


class _Reader:
    """The part of the package's FacilitatorEvmSigner that verification uses."""

    def __init__(self, client: EvmClient, loop: asyncio.AbstractEventLoop) -> None:
        self.outage: UnavailableError | None = None
        self._client = client
        self._loop = loop

    def get_code(self, address: str) -> bytes:
        return self._wait(self._client.code(address))

    def read_contract(self, address: str, abi: list[Any], name: str, *arguments: Any) -> Any:
        function = next(entry for entry in abi if entry.get("name") == name)
        values = self._wait(self._client.read(address, function, *arguments))
        return values[0] if len(values) == 1 else values

    def _wait(self, read: Coroutine[None, None, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(read, self._loop).result(_MAX_READ_SECONDS)
        except RevertedError as error:
            raise RuntimeError(f"reverted: {error.reason}") from None
        except UnavailableError as error:
            self.outage = error
            raise
