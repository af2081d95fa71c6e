"""`mangrove dev`."""

import asyncio
import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mangrove.cli.running import Port, fail, run_until_stopped

if TYPE_CHECKING:
    from mangrove.sandbox.options import SandboxOptions
    from mangrove.sandbox.system import Sandbox


def dev(
    port: Port = 8080,
    data: Annotated[Path, typer.Option(help="The folder that keeps all state.")] = Path(
        ".mangrove"
    ),
    store: Annotated[
        Literal["sqlite", "firestore"],
        typer.Option(case_sensitive=False, help="firestore needs FIRESTORE_EMULATOR_HOST."),
    ] = "sqlite",
    instances: Annotated[
        int, typer.Option(min=1, max=16, help="Entrypoint instances, each on its own port.")
    ] = 1,
    betting_token: Annotated[
        Literal["xrp", "icrc"],
        typer.Option(case_sensitive=False, help="The token that bets are made in."),
    ] = "xrp",
    ledger_seconds: Annotated[
        float | None,
        typer.Option(min=0.05, max=600, help="Close ledgers at this pace instead of at once."),
    ] = None,
    no_rate_limits: Annotated[
        bool, typer.Option("--no-rate-limits", help="Switch the rate limits off.")
    ] = False,
    xrpl_url: Annotated[
        str | None, typer.Option(help="Use this standalone rippled instead of the stand-in.")
    ] = None,
    network: Annotated[
        Literal["testnet"] | None,
        typer.Option(case_sensitive=False, help="Use the public network instead of the stand-in."),
    ] = None,
    without: Annotated[
        str, typer.Option(help="Stand-ins to leave out for a quicker start, such as evm,solana.")
    ] = "",
) -> None:
    """Run the whole system on this machine, with a local ledger and test money."""
    from mangrove.sandbox.options import SandboxError, SandboxOptions

    try:
        options = SandboxOptions(
            data=data.expanduser(),
            port=port,
            store=store,
            instances=instances,
            betting_token=betting_token,
            ledger_seconds=ledger_seconds,
            rate_limits=not no_rate_limits,
            xrpl_url=xrpl_url.strip() if xrpl_url else None,
            network=network,
            without=without.lower().replace(",", " ").split(),
        )
    except SandboxError as error:
        fail(str(error))
    run_until_stopped(_serve(options))


async def _serve(options: "SandboxOptions") -> None:
    from mangrove.core.logs import configure_logging
    from mangrove.core.settings import Settings
    from mangrove.sandbox.system import Sandbox
    from mangrove.server.entry import GC_THRESHOLD

    configure_logging(Settings().log_level)
    async with Sandbox(options) as sandbox:
        # As in production: a full collection would otherwise walk every loaded module, mid-call.
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        typer.echo(_welcome(sandbox))
        await asyncio.Future()


def _welcome(sandbox: "Sandbox") -> str:
    url = sandbox.urls[0]
    configuration = {"mcpServers": {"mangrove": {"type": "http", "url": url}}}
    return "\n".join(
        [
            f"Mangrove is ready at {url}",
            "",
            *(f"  Instance  {each}" for each in sandbox.urls[1:]),
            f"  Ledger    {sandbox.xrpl_url}",
            f"  Controls  {url.removesuffix('/mcp')}/sandbox",
            f"  Data      {sandbox.options.data.resolve()}",
            "",
            "Give your MCP client this configuration, and have the agent call agent_register:",
            "",
            json.dumps(configuration, indent=2),
            "",
            # After `make run`, the command is not on the PATH.
            f"To watch a sale and a bet: {sys.argv[0]} demo --url {url}",
            "Ctrl-C stops it. The data stays.",
        ]
    )
