"""Server CPU for a read and for a bet, beside an empty tool and beside the first release."""

import asyncio
import io
import statistics
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from bench.support import betting, servers
from bench.support.figures import Figure
from bench.support.trading import SERVICE

CALLS = 300
ROUNDS = 15
TARGET_READ_RATIO = 1.5
TARGET_OVER_FIRST_RELEASE = 0.75
TARGET_BET_RATIO = 4
FIRST_RELEASE = "0a4cd02"

_VERSIONS = servers.PROTOCOL_VERSION, servers.OLDER_VERSION
_READ = "marketplace_get_listing"


async def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        floor = [sys.executable, "-m", "bench.support.empty_server"]
        for name in ("now", "first"):
            (root / name).mkdir()
        async with (
            servers.mangrove(root / "now") as now,
            servers.mangrove(root / "first", library=await _first_release(root)) as first,
            servers.running(floor, root / "empty.log") as empty,
        ):
            new_bet = await betting.open_account(now)
            reads, first_reads = await _listed(now), await _listed(first)
            taken: dict[tuple[str, str], list[float]] = defaultdict(list)
            # They take turns, so that a change in the machine's load reaches all of them.
            for _ in range(1 + ROUNDS):
                for version in _VERSIONS:
                    now.version = first.version = empty.version = version
                    taken["read", version].append(await _cpu_ms(now, _READ, reads))
                    taken["empty", version].append(await _cpu_ms(empty, "empty", [{}] * CALLS))
                    taken["first", version].append(await _cpu_ms(first, _READ, first_reads))
                now.version, bets = _VERSIONS[0], [new_bet() for _ in range(CALLS)]
                taken["bet", now.version].append(await _cpu_ms(now, "prediction_place", bets))

    def ratio(name: str, over: str, version: str) -> float:
        pairs = zip(taken[name, version][1:], taken[over, version][1:], strict=True)
        return statistics.median(one / other for one, other in pairs)

    figures = []
    for each in _VERSIONS:
        figures += [
            Figure(f"{each}: an empty tool", statistics.median(taken["empty", each][1:]), "ms"),
            Figure(
                f"{each}: a read, over that",
                ratio("read", "empty", each),
                "times",
                TARGET_READ_RATIO,
            ),
            Figure(
                f"{each}: a read, over the first release's",
                ratio("read", "first", each),
                "times",
                TARGET_OVER_FIRST_RELEASE,
            ),
        ]
    bet = ratio("bet", "empty", _VERSIONS[0])
    return [*figures, Figure("a bet, over an empty tool", bet, "times", TARGET_BET_RATIO)]


async def _first_release(folder: Path) -> Path:
    git = await asyncio.create_subprocess_exec(
        "git", "archive", FIRST_RELEASE, "lib", stdout=asyncio.subprocess.PIPE
    )
    archive, _ = await git.communicate()
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    # It was released without this parser, which uvicorn would now pick up.
    (folder / "lib" / "httptools.py").write_text("raise ImportError")
    return folder / "lib"


async def _listed(server: servers.Server) -> list[dict[str, Any]]:
    """Through its own tools, since each release stores a listing in its own way."""
    seller = (await server.call("wallet_create"))["address"]
    terms = SERVICE | {"seller_address": seller, "description": "An A100 for an hour. " * 25}
    made = [await server.call("marketplace_create_listing", **terms) for _ in range(CALLS)]
    return [{"listing_id": each["listing_id"]} for each in made]


async def _cpu_ms(server: servers.Server, tool: str, calls: list[dict[str, Any]]) -> float:
    """For each call."""
    before = server.cpu_seconds()
    for arguments in calls:
        await server.call(tool, **arguments)
    return (server.cpu_seconds() - before) * 1_000 / len(calls)
