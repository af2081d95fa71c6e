"""The admin commands that change a running deployment."""

from typing import Annotated

import typer

from mangrove.cli.admin.running import with_deployment
from mangrove.cli.running import fail

Features = Annotated[
    list[str],
    typer.Argument(
        help="marketplace, wallet, dex, predictions, metrics, integrations, or all of those. "
        "custody also stops betting withdrawals, and counts only when named."
    ),
]


def pause(features: Features) -> None:
    """Refuse new work. Releases, refunds and withdrawals go on."""
    from mangrove.admin import controls

    _show_paused(with_deployment(lambda services: controls.pause(services.db, features)))


def resume(
    features: Features,
    force: Annotated[
        bool,
        typer.Option("--force", help="Resume custody after an import, though it could pay twice."),
    ] = False,
) -> None:
    """Take new work again."""
    from mangrove.admin import controls

    _show_paused(
        with_deployment(lambda services: controls.resume(services.db, features, force=force))
    )


def retry(
    subject: Annotated[str, typer.Argument(metavar="ID", help="An operation's id, or a job's.")],
) -> None:
    """Run a stuck operation or job now. Nothing is paid twice."""
    from mangrove.admin import stuck

    with_deployment(lambda services: stuck.retry(services, subject.strip()))
    typer.echo("It is due now. `mangrove admin status` shows how it went.")


def settle_transfer(
    operation_id: str,
    block: Annotated[
        int | None, typer.Option(min=0, help="The index of the block that has its memo.")
    ] = None,
    not_in_ledger: Annotated[
        bool, typer.Option("--not-in-ledger", help="No block has its memo.")
    ] = False,
) -> None:
    """Book an ICRC transfer whose outcome you have looked up. Your word is taken for it."""
    from mangrove.admin import stuck

    if not_in_ledger == (block is not None):
        fail("Give either --block or --not-in-ledger.")
    with_deployment(lambda services: stuck.settle_transfer(services, _id(operation_id), block))
    typer.echo(f"The operation will now {'fail' if not_in_ledger else 'complete'}.")


def void_market(market_id: str) -> None:
    """Refund every stake of a market that is not decided. This cannot be undone."""
    from mangrove.admin import controls

    reason = with_deployment(lambda services: controls.void_market(services, _id(market_id)))
    typer.echo(f"The market is refunded ({reason}). Its bettors can claim their stakes.")


def revoke_agent(agent_id: str) -> None:
    """Revoke every key of an agent, and take its listings down. Accepted sales run their course."""
    from mangrove.admin import controls

    keys, listings = with_deployment(lambda each: controls.revoke_agent(each, _id(agent_id)))
    typer.echo(
        f"Keys revoked: {keys}. Listings taken down: {listings}. "
        "Every instance refuses the agent within 20 s."
    )


def take_down(
    name: Annotated[
        str, typer.Argument(metavar="ID|ADDRESS", help="A listing's id, or a seller's address.")
    ],
) -> None:
    """Remove a listing, or all of a seller's, for good. Accepted sales run their course."""
    from mangrove.admin import controls

    count = with_deployment(lambda services: controls.take_down(services, name.strip()))
    typer.echo(f"Listings taken down: {count}.")


def migrate() -> None:
    """Rewrite the records of earlier formats. The system may be running. Repeat it to resume."""
    from mangrove.admin import migration

    rewritten = with_deployment(migration.migrate)
    for collection, count in sorted(rewritten.items()):
        typer.echo(f"{collection}: {count}")
    typer.echo(f"Records rewritten: {rewritten.total()}.")


def rotate_sealing_key() -> None:
    """Seal with a new key from now on. The old ones are kept, to open what they sealed."""
    from mangrove.admin import keys

    newest, *kept = with_deployment(keys.rotate_sealing_key)
    typer.echo(f"Every instance seals with {newest} within 60 s. Earlier keys kept: {len(kept)}.")


def rotate_key(
    wallet: Annotated[str, typer.Argument(help="operator or custody on the XRP Ledger, or base.")],
    retire: Annotated[
        bool,
        typer.Option("--retire", help="Make no key. Drop the old ones that are no longer needed."),
    ] = False,
) -> None:
    """Give a wallet a new key, in Cloud KMS if the deployment has a key ring."""
    from mangrove.admin import rotation

    work = rotation.retire_keys if retire else rotation.rotate_key
    typer.echo(with_deployment(lambda services: work(services, _id(wallet))))


def _id(text: str) -> str:
    return text.strip().lower()


def _show_paused(features: list[str]) -> None:
    typer.echo(f"Paused: {', '.join(features) or 'nothing'}. Every instance follows within 10 s.")
