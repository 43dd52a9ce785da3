"""The ``natscene`` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import natscene
from natscene.cli import options, synth, terminal
from natscene.cli.analyze import analyze
from natscene.cli.compare import compare
from natscene.cli.demo import demo
from natscene.cli.equate import equate
from natscene.cli.information_gain import information_gain
from natscene.cli.inspect import inspect
from natscene.cli.reproduce import reproduce
from natscene.core import compiling
from natscene.core.errors import InputError

app = typer.Typer(
    help="Measure the statistics of natural images, compare sets of them, and make new ones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(inspect)
app.command()(analyze)
app.command()(compare)
app.command()(information_gain)
app.add_typer(synth.app, name="synth")
app.command()(equate)
app.command()(reproduce)


def _show_version(asked: bool) -> None:
    if asked:
        terminal.result(f"natscene {natscene.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, options.switch("Show the version.", "--version", callback=_show_version)
    ] = False,
) -> None:
    # A Greek letter must not end a run whose output goes to a file in a narrow encoding.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def main() -> None:
    """The entry point of a process that runs one command."""
    # Imports make many objects and no garbage: collecting them is a fifth of a short command.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on our cores.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it, as with 2>&-.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    # Schedulers and `timeout` stop a job so. Unwinding removes its drafts and saves its rows.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    code = None
    atexit.register(lambda: _leave(code))  # The first to be registered is the last to run.
    try:
        run(sys.argv[1:])
    except SystemExit as stop:
        code = stop.code
        raise


def _leave(code: object) -> None:
    """End without freeing Numba's objects one by one, which is a third of a short command."""
    with suppress(OSError):  # The interpreter reports output that could not be written.
        if isinstance(code, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)


def run(arguments: list[str]) -> None:
    """Run a command. A user's mistake ends in a message, not a traceback."""
    try:
        with compiling.announced():
            app(arguments, prog_name="natscene")
    except (InputError, OSError, MemoryError) as error:
        terminal.message(f"natscene: {str(error) or 'out of memory'}")
        sys.exit(terminal.NOTHING_DONE)
