"""`mangrove admin export`, `import`, `adopt` and `reconcile`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mangrove.cli.admin.running import with_deployment, with_services
from mangrove.cli.running import fail

if TYPE_CHECKING:
    from mangrove.admin.transfer.archive import Trailer
    from mangrove.registry import Services
    from mangrove.store.database import Database

_PAUSED = (
    "Everything is paused: run `mangrove admin reconcile --apply` before `mangrove admin resume`."
)


@asynccontextmanager
async def _ungated(services: "Services") -> AsyncIterator["Database"]:
    from mangrove.store.database import Database
    from mangrove.store.opening import open_ungated_store

    store = open_ungated_store(services.settings, services.clock)
    try:
        yield Database(store, services.clock)
    finally:
        await store.close()


def export(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Write the whole store, as of one moment, to a file. The system may be running."""
    from mangrove.admin.transfer.exporting import export_store
    from mangrove.store.gate import GatedStore

    async def work(services: "Services") -> "Trailer":
        async with _ungated(services) as db:
            db.store = GatedStore(db.store)  # A copy that is not adopted can be exported too.
            return await export_store(db, services.settings.network, file)

    trailer = with_deployment(work)
    typer.echo(f"Exported {trailer.documents} documents to {file}, checksum {trailer.sha256}.")


def import_(file: Annotated[Path, typer.Argument(help="A file that `export` wrote.")]) -> None:
    """Fill an empty store from an export, and leave it paused. Repeat it to resume."""
    from mangrove.admin.transfer.importing import import_store

    async def work(services: "Services") -> int:
        async with _ungated(services) as db:
            return (await import_store(db, services.settings.network, file)).documents

    typer.echo(f"Imported an export of {with_services(work)} documents. {_PAUSED}")


def adopt(
    as_of: Annotated[
        str, typer.Argument(help="The backup's or clone's time, such as 2027-01-31T04:00:00Z.")
    ],
) -> None:
    """Take over a database that Firestore has restored or cloned, and leave it paused."""
    from pydantic import TypeAdapter

    from mangrove.admin.transfer.adopting import adopt_store
    from mangrove.toolkit.fields import Instant

    try:
        moment = TypeAdapter(Instant).validate_python(as_of)
    except ValueError:
        fail("That is not a time. Write it as 2027-01-31T04:00:00Z.")

    async def work(services: "Services") -> None:
        async with _ungated(services) as db:
            await adopt_store(db, moment)

    with_deployment(work)
    typer.echo(f"Adopted. {_PAUSED}")


def reconcile(
    apply: Annotated[
        bool, typer.Option("--apply", help="Book what the ledger proves and the store lacks.")
    ] = False,
) -> None:
    """Compare the store with the chains. The exit status is 1 if differences remain."""
    from mangrove.admin.reconcile import service

    report = with_deployment(lambda services: service.reconcile(services, apply=apply))
    for each in report.mended:
        typer.echo(f"Mended {each.kind} {each.subject}: {each.found}")
    for each in report.differences:
        typer.echo(f"{each.kind} {each.subject}: {each.found}\n  Remedy: {each.remedy}")
    for note in report.notes:
        typer.echo(note)
    typer.echo(f"Differences: {len(report.differences)}.")
    if report.differences:
        raise typer.Exit(1)
