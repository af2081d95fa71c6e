"""`mangrove wallet ...`: the keys and limits that `mangrove connect` uses."""

import asyncio
import getpass
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from mangrove.cli import connect_options as shared
from mangrove.cli.running import plain_errors
from mangrove.core.errors import invalid

app = typer.Typer(help="Manage the keys and limits of `mangrove connect`.", no_args_is_help=True)

_BACKUP_PASSPHRASE = "MANGROVE_BACKUP_PASSPHRASE"
_MAX_SEED_CHARACTERS = 1_000
_MAX_BACKUP_BYTES = 1024 * 1024

_Amount = Annotated[str | None, typer.Option(metavar="AMOUNT", help="In whole tokens.")]


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")],
    home: shared.Home = None,
) -> None:
    """Write every key, of every network, to one file under a passphrase."""
    from mangrove.connect.vault import Sealer, write_new

    with plain_errors():
        seeds = shared.open_keys(shared.open_state(home), None).export()
        if not (count := len({seed for each in seeds.values() for seed in each})):
            raise invalid("There are no keys yet.", "Check --home, or run `mangrove connect`.")
        sealer = Sealer(shared.passphrase(_BACKUP_PASSPHRASE, is_new=True))
        write_new(file, sealer.seal("backup", json.dumps(seeds)))
    typer.echo(f"Wrote {count} keys to {file}.")


# Extra arguments are let in only to be refused: the usual error would print them.
@app.command("import", context_settings={"allow_extra_args": True})
def import_keys(
    context: typer.Context,
    backup: Annotated[Path | None, typer.Option(help="A file from `wallet backup`.")] = None,
    network: shared.NetworkName = "testnet",
    home: shared.Home = None,
    keystore: shared.Keystore = None,
) -> None:
    """Use a key from a prompt or standard input, or restore a backup. Earlier keys are kept."""
    from mangrove.connect.vault import Sealer

    with plain_errors():
        if context.args:
            raise invalid(
                "A key is never taken as an argument, which shell history and `ps` would show.",
                "Type it at the prompt or pipe it in. For a backup, use --backup FILE.",
            )
        if backup:
            with backup.open("rb") as file:
                sealed = file.read(_MAX_BACKUP_BYTES)
            sealer = Sealer(shared.passphrase(_BACKUP_PASSPHRASE, is_new=False))
            seeds = json.loads(sealer.open("backup", sealed))
        elif sys.stdin.isatty():
            seeds = {network: [getpass.getpass("Seed or private key: ")]}
        else:
            seeds = {network: [sys.stdin.read(_MAX_SEED_CHARACTERS)]}
        keys = shared.open_keys(shared.open_state(home), keystore)
        for name, each in seeds.items():
            in_use = {wallet.family: wallet.address for wallet in keys.adopt(name, each)}
            for family, address in in_use.items():
                typer.echo(f"{name} {family}: {address} is in use from the next start.")


@app.command()
def export(
    chain: Annotated[str, typer.Argument(help="xrpl, base, ethereum or solana.")],
    network: shared.NetworkName = "testnet",
    home: shared.Home = None,
) -> None:
    """Show the private key that is in use on a chain. It works only at a terminal."""
    from mangrove.connect.keys import wallet_of
    from mangrove.connect.own_wallets import FAMILY

    with plain_errors():
        if not (family := FAMILY.get(chain.strip().lower())):
            raise invalid(f"The chain must be one of {', '.join(FAMILY)}.", "Choose one.")
        # A model that can run commands reads them through a pipe.
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise invalid(
                "A key is shown only at a terminal, never to a pipe or a file.",
                "Run this yourself. For a copy in a file, use `mangrove wallet backup`.",
            )
        seeds = shared.open_keys(shared.open_state(home), None).export()[network]
        held = [each for each in map(wallet_of, seeds) if each.family == family]
        if not held:
            raise invalid("There is no such key yet.", "Check --home and --network.")
        typer.confirm(f"Whoever sees this key can empty {held[-1].address}. Show it?", abort=True)
    typer.echo(held[-1].seed)


@app.command()
def balances(
    url: shared.Url,
    network: shared.NetworkName = "testnet",
    home: shared.Home = None,
    keystore: shared.Keystore = None,
    solana_rpc_url: shared.RpcUrl = None,
    base_rpc_url: shared.RpcUrl = None,
    ethereum_rpc_url: shared.RpcUrl = None,
) -> None:
    """Print the wallets, their balances and the limits as JSON. Makes and links any missing."""
    from mangrove.connect.bridge import Bridge
    from mangrove.connect.local_view import Options
    from mangrove.connect.upstream import Endpoint
    from mangrove.core.http import new_http_client

    async def read() -> object:
        async with new_http_client() as http:
            return await Bridge(http, options, state, keys, {}).status()

    with plain_errors():
        rpc_urls = {"solana": solana_rpc_url, "base": base_rpc_url, "ethereum": ethereum_rpc_url}
        options = Options(endpoint=Endpoint(url), network=network, rpc_urls=rpc_urls)
        state = shared.open_state(home)
        keys = shared.open_keys(state, keystore)
        typer.echo(json.dumps(asyncio.run(read()), indent=2))


@app.command()
def limits(
    asset: Annotated[str | None, typer.Argument(help="A ticker, or XRPL's CODE.ISSUER.")] = None,
    per_call: _Amount = None,
    per_day: _Amount = None,
    network: shared.NetworkName = "testnet",
    home: shared.Home = None,
) -> None:
    """Print the spending limits as JSON, after changing an asset's. A change holds at once."""
    from mangrove.connect.limits import Limits

    with plain_errors(), shared.open_state(home).locked() as notes:
        if per_call or per_day:
            if not asset:
                raise invalid("A limit is for one asset.", "Name it, such as XRP.")
            Limits(notes, network).set(asset, per_call, per_day)
        described = Limits(notes, network).describe()
    typer.echo(json.dumps(described, indent=2))


@app.command()
def unpin(
    url: shared.Url, network: shared.NetworkName = "testnet", home: shared.Home = None
) -> None:
    """Forget a server's treasury and custody addresses, and accept the next that it names."""
    from mangrove.connect.journal import Journal
    from mangrove.connect.upstream import Endpoint

    with plain_errors(), shared.open_state(home).locked() as notes:
        forgotten = Journal(notes, Endpoint(url).origin, network).unpin()
    typer.echo(json.dumps({"forgotten": forgotten}, indent=2))
