"""Our stand-in for AuthCaptureEscrow, at the real one's addresses. Its source is escrow.sol."""

import json
from pathlib import Path

from mangrove.chains.evm.holds import COLLECTOR, ESCROW
from mangrove.chains.evm.models import word
from mangrove.core.clock import SECOND, Clock, SystemClock
from mangrove.sandbox.evm.chain import LocalChain

_SECONDS_AHEAD_SLOT = "0x0"


def read_code() -> dict[str, str]:
    """By address."""
    code = json.loads(Path(__file__).with_name("escrow.json").read_bytes())
    return {ESCROW: code["Escrow"], COLLECTOR: code["Collector"]}


async def ensure_escrow(chain: LocalChain, code: dict[str, str]) -> None:
    for address, each in code.items():
        if await chain.anvil("eth_getCode", address, "latest") == "0x":
            await chain.anvil("anvil_setCode", address, each)


async def follow_clock(chain: LocalChain, clock: Clock) -> None:
    """Only the escrow follows it. Stock clients sign by wall time, so the chain keeps that."""
    seconds = max(0, round((clock.now() - SystemClock().now()) / SECOND))
    await chain.anvil("anvil_setStorageAt", ESCROW, _SECONDS_AHEAD_SLOT, word(hex(seconds)))
