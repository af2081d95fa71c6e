"""How commands run, stop and report a problem."""

import asyncio
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NoReturn

import typer

Port = Annotated[int, typer.Option(min=0, max=65_535, help="The port. 0 picks a free one.")]


def fail(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def plain_errors(when_unavailable: str = "Try again shortly.") -> Iterator[None]:
    """Turn what the user can put right into a sentence."""
    from pydantic import ValidationError

    from mangrove.core.errors import MangroveError
    from mangrove.core.settings import Settings

    try:
        yield
    except MangroveError as error:
        # The advice for a passing fault is written for a tool call.
        is_passing = "retry_after_seconds" in error.details
        fail(f"{error.message} {when_unavailable if is_passing else error.suggestion}")
    except OSError as error:
        path = error.filename2 or error.filename
        fail(f"{error.strerror}: {path}" if path else str(error) or type(error).__name__)
    except ValidationError as error:
        if error.title != Settings.__name__:
            raise
        causes = (
            f"MANGROVE_{each['loc'][0]}".upper() + f": {each['msg']}" for each in error.errors()
        )
        fail("; ".join(causes))


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C or SIGTERM cancels `work`, which then cleans up. A second one ends the process."""
    import uvloop

    from mangrove.sandbox.options import SandboxError

    async def supervise() -> None:
        loop = asyncio.get_running_loop()
        task = asyncio.create_task(work)

        def stop() -> None:
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.remove_signal_handler(number)
                signal.signal(number, signal.SIG_DFL)
            task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop)
        with suppress(asyncio.CancelledError):
            await task

    try:
        with plain_errors():
            uvloop.run(supervise())
    except SandboxError as error:
        fail(str(error))
