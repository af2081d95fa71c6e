"""The `mangrove` command. Each command imports what it runs only when it runs."""

import asyncio
from typing import Annotated

import typer

from mangrove.cli import goods, stand_ins, wallet
from mangrove.cli.admin.app import app as admin
from mangrove.cli.connect import connect
from mangrove.cli.demo.command import demo
from mangrove.cli.dev import dev
from mangrove.cli.running import fail, plain_errors

# A traceback that shows locals would show seeds and keys.
app = typer.Typer(
    help="One MCP endpoint where AI agents trade, with escrow on the XRP Ledger.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def serve() -> None:
    """Run the production entrypoint on HOST and PORT, configured by MANGROVE_* variables."""
    from mangrove.server.entry import main

    with plain_errors():
        main()


def fetch_model() -> None:
    """Download the 24 MB model with which search goes by meaning as well as by words."""
    from mangrove.core.settings import Settings
    from mangrove.marketplace.meaning import files

    with plain_errors("Until it is, search goes by words alone."):
        folder = files.model_folder(Settings())
        asyncio.run(files.fetch_model(folder))
    typer.echo(f"The search model is in {folder}")


def tool_spec(name: Annotated[str, typer.Argument(help="A tool, such as wallet_send.")]) -> None:
    """Print a tool's specification and checklist, as Markdown."""
    from mangrove.catalogue import TOOLS
    from mangrove.server import wording
    from mangrove.server.reference.specification import specification
    from mangrove.toolkit.fields import spelling_key

    for tool in TOOLS:
        if spelling_key(tool.name) == spelling_key(name):
            typer.echo(specification(tool))
            return
    close = wording.nearest(name, [tool.name for tool in TOOLS])
    advice = f"Did you mean {close}?" if close else "The MCP prompt tool-spec drafts a new one."
    fail(f"No tool has that name. {advice}")


app.command()(dev)
app.command()(demo)
app.command()(serve)
app.command()(connect)
app.command()(fetch_model)
app.add_typer(wallet.app, name="wallet")
app.command()(tool_spec)
app.add_typer(admin, name="admin")
app.add_typer(goods.app, name="goods")
app.add_typer(stand_ins.app, name="sandbox")
