"""What surrounds every command: the options before it, and its failures as exit codes."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from corpus.commands.options import Db
from corpus.commands.render import say
from corpus.errors import EmphoraError, UsageError


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"emphora {version('emphora')}")
        raise typer.Exit


def global_options(
    db: Db = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(app: typer.Typer) -> None:
    # Imports and words are a great many small objects, hardly any of them in a cycle. Collecting
    # them as often as usual, and once more at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, no word is lost
    try:
        try:
            app(prog_name="emphora")
        except SystemExit as ending:
            if isinstance(ending.__context__, BrokenPipeError):
                raise ending.__context__ from None
            sys.stdout.flush()
            raise
    except BrokenPipeError:
        # The reader (`head`, say) has what it wanted. End as other programs do, and flush no more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (EmphoraError, OSError, UnicodeError) as error:
        about_file = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        say(f"error: {about_file or error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
