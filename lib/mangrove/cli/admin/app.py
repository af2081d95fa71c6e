"""`mangrove admin`."""

import typer

from mangrove.cli.admin import changing, disputes, reading, recovery
from mangrove.cli.admin.init import init
from mangrove.cli.admin.running import AdminGroup, choose_deployment

app = typer.Typer(cls=AdminGroup, no_args_is_help=True, callback=choose_deployment)
for command in (
    init,
    reading.doctor,
    reading.status,
    reading.audit,
    changing.pause,
    changing.resume,
    changing.retry,
    changing.settle_transfer,
    changing.void_market,
    disputes.disputes,
    disputes.resolve_dispute,
    changing.revoke_agent,
    changing.take_down,
    changing.migrate,
    changing.rotate_sealing_key,
    changing.rotate_key,
    recovery.export,
):
    app.command()(command)
app.command("import")(recovery.import_)
app.command()(recovery.adopt)
app.command()(recovery.reconcile)
