"""Runs `mangrove admin` as an operator types it, beside a sandbox in the test's event loop."""

import asyncio
import json
from urllib.parse import urlsplit

from typer.testing import CliRunner

from mangrove.cli.main import app


async def run_admin(*arguments, status=0, env=None):
    """Gives all that it printed."""
    result = await asyncio.to_thread(
        CliRunner().invoke, app, ["admin", *map(str, arguments)], env=env, catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


async def admin(system, *arguments, status=0):
    return await run_admin("--sandbox", urlsplit(system.urls[0]).port, *arguments, status=status)


async def audited(system):
    """Each record's action and details, oldest first."""
    records = json.loads(await admin(system, "audit", "--json"))
    return [(each["action"], each["details"]) for each in reversed(records)]


async def alerts(system):
    report = json.loads(await admin(system, "status", "--json"))
    return {(each["alert"], each["subject"]) for each in report["alerts"]}
