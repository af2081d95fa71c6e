"""The work of `mangrove goods`, apart so that other commands need not import it."""

import asyncio
import os
import secrets
import signal
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, cast, get_args

import httpx
import typer
from pydantic import HttpUrl
from rich import progress
from rich.console import Console

from mangrove.cli.addresses import sandbox_origin
from mangrove.cli.running import fail, plain_errors
from mangrove.core.errors import MangroveError
from mangrove.core.http import HttpError, fetch, new_http_client
from mangrove.core.settings import Settings
from mangrove.goods.copying import copy_pieces, open_copy
from mangrove.goods.gateways import Gateways
from mangrove.goods.service import Goods, parse_content_hash
from mangrove.goods.uploads.providers import PROVIDERS, ProviderName, choose
from mangrove.goods.verdicts import mismatch

_MAX_DOWNLOAD_BYTES = 64 * 2**30
"""As much as GCM can seal under one nonce."""
_DOWNLOAD_SECONDS = 24 * 3_600
_SANDBOX_SECONDS = 10
_ASK_FOR_THE_COPY = (
    "If you paid in the last 7 days, call marketplace_download, and give its copy_url as --copy."
)

Result = dict[str, Any]


def run(work: Coroutine[Any, Any, Result]) -> Result:
    """Ctrl-C or SIGTERM cancels `work`, which then cleans up."""

    async def supervise() -> Result:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    with plain_errors():
        try:
            return asyncio.run(supervise())
        except asyncio.CancelledError:
            fail("Stopped before the end.")


def ask_secret(name: str, variable: str, flag: str) -> str:
    if not sys.stdin.isatty():
        fail(f"{name} is missing. Set {variable}, or give it with {flag}.")
    return str(typer.prompt(name, hide_input=True, err=True)).strip()


async def upload(
    path: Path, provider: str | None, url: str | None, key: str | None, sandbox: str | None
) -> Result:
    if not path.is_file():  # noqa: ASYNC240
        fail("FILE must be a regular file: the size of a pipe is not known in advance.")
    name, key = _provider_name(provider), (key or "").strip()
    async with new_http_client() as http:
        settings = Settings(**await _sandbox_settings(http, sandbox))
        chosen = choose(settings, name, has_key=bool(key) and not sandbox)
        if url:
            chosen = "kubo" if name == "ipfs" and not key else chosen
            address = {PROVIDERS[chosen].url_setting: _http_url(url, "--url")}
            settings = settings.model_copy(update=address)
        if not getattr(settings, PROVIDERS[chosen].url_setting):
            fail(
                f"No URL is set for {chosen}. Give --url (a local Kubo's is "
                "http://127.0.0.1:5001), another --provider, or --sandbox 8080."
            )
        if chosen == "kubo" and (name or sandbox):
            key = ""  # One left in the environment is meant for another provider.
        elif chosen in ("pinata", "lighthouse") and not key:
            key = ask_secret(
                f"The {PROVIDERS[chosen].title} key",
                "MANGROVE_STORAGE_API_KEY",
                "--storage-api-key",
            )
        goods = Goods(http, Gateways(http, settings), settings)
        with path.open("rb") as file, _bar("Uploading") as (bar, task):
            done = await goods.upload_file(
                file,
                os.fstat(file.fileno()).st_size,
                chosen,
                key,
                lambda sent, total: bar.update(task, completed=sent, total=total),
            )
    return asdict(done)


async def download(
    uri: str,
    content_hash: str,
    key: str,
    output: Path,
    gateway_urls: list[str],
    sandbox: str | None,
    copy_url: str | None,
    *,
    force: bool,
) -> Result:
    try:
        content_hash = parse_content_hash(content_hash)
    except ValueError as error:
        fail(f"--content-hash {error}.")
    async with new_http_client() as http:
        chosen = await _sandbox_settings(http, sandbox)
        if urls := [_http_url(each, "--gateway") for each in gateway_urls]:
            chosen |= {"ipfs_gateways": urls, "arweave_gateways": urls}
        gateways = Gateways(http, Settings(**chosen, content_timeout_seconds=_DOWNLOAD_SECONDS))
        with _all_or_nothing(output, force) as file, _bar("Downloading") as (bar, task):

            def show(written: int) -> None:
                bar.update(task, completed=written)

            try:
                await gateways.download(
                    uri, content_hash, key, file, max_bytes=_MAX_DOWNLOAD_BYTES, on_progress=show
                )
            except MangroveError as error:
                if error.code != "CONTENT_UNAVAILABLE":
                    raise
                if copy_url is None:
                    fail(f"{error.message} {error.suggestion} {_ASK_FOR_THE_COPY}")
                pieces = copy_pieces(http, _http_url(copy_url, "--copy"), show)
                result = await open_copy(pieces, content_hash, key, file.write)
                if result.verdict != "verified":
                    raise mismatch(result.cause) from None
            size_bytes = file.tell()
            bar.update(task, total=size_bytes)
    return {"path": str(output), "content_hash": content_hash, "size_bytes": size_bytes}


@contextmanager
def _all_or_nothing(path: Path, force: bool) -> Iterator[BinaryIO]:
    """A file that takes its name only if the block ends well."""

    def require_room() -> None:
        if os.path.lexists(path) and not force:
            fail(f"{path} exists. Give --force to replace it, or another --output.")
        if path.exists() and not path.is_file():
            fail(f"{path} is not a regular file. Give another --output.")

    require_room()
    if not path.parent.is_dir():
        fail(f"The folder {path.parent} does not exist.")
    partial = path.with_name(f".mangrove-{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        require_room()  # A download can take hours.
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _bar(label: str) -> Iterator[tuple[progress.Progress, progress.TaskID]]:
    columns = (
        label,
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        yield bar, bar.add_task(label, total=None)


def _provider_name(text: str | None) -> ProviderName | None:
    name = (text or "").strip().lower()
    if name and name not in get_args(ProviderName):
        fail(f"--provider takes one of: {', '.join(get_args(ProviderName))}.")
    return cast(ProviderName, name) if name else None


def _http_url(text: str, flag: str) -> str:
    try:
        return str(HttpUrl(text.strip())).rstrip("/")
    except ValueError:
        fail(f"{flag} must be a URL that starts with http:// or https://.")


async def _sandbox_settings(http: httpx.AsyncClient, where: str | None) -> dict[str, Any]:
    """Settings that reach the sandbox's storage and no other."""
    if where is None:
        return {}
    url = f"{sandbox_origin(where, '--sandbox')}/sandbox"
    try:
        described = (await fetch(http, "GET", url, timeout_seconds=_SANDBOX_SECONDS)).json()
        return {
            **{provider.url_setting: "" for provider in PROVIDERS.values()},
            "upload_provider": "kubo",
            "kubo_api_url": described["ipfs_api_url"],
            "ipfs_gateways": [described["ipfs_gateway_url"]],
            "arweave_gateways": [],
        }
    except (HttpError, KeyError, TypeError):
        fail(f"No sandbox with IPFS answers at {url}. Start one with `mangrove dev`.")
