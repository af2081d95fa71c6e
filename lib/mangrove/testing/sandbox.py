"""A sandbox in a process of its own, so that it needs no event loop of the test's."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

Json = dict[str, Any]

_START_SECONDS = 120
_CALL_SECONDS = 120
_STOP_SECONDS = 15
_COMMAND = (sys.executable, "-c", "from mangrove.cli.main import app; app()", "dev", "--port", "0")


class ToolError(Exception):
    """A tool answered with its error envelope."""

    def __init__(self, tool: str, envelope: Json) -> None:
        super().__init__(
            f"{tool}: {envelope['code']}: {envelope['message']} {envelope['suggestion']}"
        )
        self.code: str = envelope["code"]
        self.envelope = envelope


class Sandbox:
    def __init__(self, origin: str, http: httpx.Client) -> None:
        self.url = f"{origin}/mcp"
        self._origin = origin
        self._http = http

    def new_agent(self) -> "Agent":
        api_key = self.call("agent_register")["api_key"]
        wallet = self.call("wallet_create", api_key=api_key)
        return Agent(self, api_key, wallet["address"], wallet["seed"])

    def call(self, tool: str, /, **arguments: Any) -> Json:
        """With no key, unless `api_key` is among the arguments. Raises ToolError."""
        params = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self._post("/mcp", request)["result"]
        reply: Json = result["structuredContent"]
        if result.get("isError"):
            raise ToolError(tool, reply)
        return reply

    def advance(self, seconds: float) -> None:
        """Move the clock, and run the work that falls due."""
        self._post("/sandbox/advance", {"seconds": seconds})

    def fund(
        self, address: str, amount: float | str, token: str = "XRP", chain: str = "xrpl"
    ) -> None:
        asked = {"address": address, "amount": amount, "token": token, "chain": chain}
        self._post("/sandbox/fund", asked)

    def _post(self, path: str, body: Json) -> Json:
        reply = self._http.post(self._origin + path, json=body)
        if not reply.is_success:
            raise RuntimeError(f"The sandbox refused {path}: {reply.text}")
        answer: Json = reply.json()
        return answer


@dataclass(frozen=True)
class Agent:
    sandbox: Sandbox = field(repr=False)
    api_key: str = field(repr=False)
    address: str
    seed: str = field(repr=False)

    def call(self, tool: str, /, **arguments: Any) -> Json:
        """The tool's reply. Raises ToolError."""
        return self.sandbox.call(tool, **{"api_key": self.api_key, **arguments})


@contextmanager
def running_sandbox(folder: Path, flags: Sequence[str]) -> Iterator[Sandbox]:
    log = folder / "sandbox.log"
    command = [*_COMMAND, "--data", str(folder / "data"), *flags]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            with httpx.Client(timeout=_CALL_SECONDS, trust_env=False) as http:
                yield Sandbox(_origin_once_ready(process, log), http)
        finally:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _origin_once_ready(process: "subprocess.Popen[bytes]", log: Path) -> str:
    give_up = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < give_up:
        if ready := re.search(r"ready at (http://\S+)/mcp", log.read_text()):
            return ready[1]
        time.sleep(0.05)
    raise RuntimeError(f"Mangrove's sandbox did not start:\n{log.read_text()}")
