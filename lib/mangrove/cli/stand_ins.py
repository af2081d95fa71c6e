"""`mangrove sandbox ...`: the stand-ins, each on its own."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from mangrove.cli.running import Port, fail, plain_errors

app = typer.Typer(help="Run one of the local stand-ins on its own.", no_args_is_help=True)

Data = Annotated[
    Path | None, typer.Option(help="The folder for tasks and secrets. Without it, none are kept.")
]


@app.command()
def xrpl(port: Port = 5005) -> None:
    """Run the XRP Ledger stand-in from genesis. Ledgers close only on ledger_accept."""
    from mangrove.sandbox.options import SandboxError
    from mangrove.sandbox.xrpl.app import serve

    try:
        serve(port)
    except SandboxError as error:
        fail(str(error))


@app.command()
def cloud(port: Port = 8123, data: Data = None) -> None:
    """Run the emulator of Cloud Tasks, Cloud Scheduler and Secret Manager."""
    from mangrove.sandbox.cloud.serve import serve

    with plain_errors():
        serve(port, data)


@app.command()
def emulators(port: Port = 8123, firestore_port: Port = 8085, data: Data = None) -> None:
    """Run Google's Firestore emulator beside the cloud emulator, and print their exports."""
    from mangrove.sandbox.cloud.serve import serve
    from mangrove.sandbox.firestore_emulator import EmulatorError, running_emulator

    # Java is slow to start, and a SIGTERM in that time must still unwind to stop it.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with plain_errors(), running_emulator(firestore_port) as host:
            typer.echo(f"export FIRESTORE_EMULATOR_HOST={host}")
            serve(port, data)
    except EmulatorError as error:
        fail(str(error))
