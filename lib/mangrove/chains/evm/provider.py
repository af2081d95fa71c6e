"""web3 over our own transport. Importing this loads web3, so do that off the event loop."""

import json
from typing import Any

from web3 import AsyncWeb3
from web3.providers.async_base import AsyncJSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from mangrove.chains.evm.transport import Transport


class _Provider(AsyncJSONBaseProvider):
    """A server's errors are raised here, so web3 never follows a URL that a contract names."""

    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport = transport

    async def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        as_json = json.loads(self.encode_rpc_request(method, params))["params"]
        return {"jsonrpc": "2.0", "id": 1, "result": await self._transport.result(method, as_json)}


def open_web3(transport: Transport) -> AsyncWeb3[Any]:
    # web3's middleware would resolve ENS names and fill in gas, each with requests of its own.
    return AsyncWeb3(_Provider(transport), middleware=[])
