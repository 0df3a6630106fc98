"""`emphora db`."""

from pathlib import Path
from typing import Annotated

import typer

import corpus
from corpus.commands.options import Db, Format, Output, group
from corpus.commands.render import print_record, say
from corpus.support.urls import without_password

app = group("Look after the database server; back up and restore.")


@app.command()
def status(db: Db = None, output: Format = Output.TABLE) -> None:
    """Say where the corpus is and whether its server is running."""
    from corpus import database

    print_record(database.status(db), output)


@app.command()
def url(db: Db = None) -> None:
    """Print the address for psql and other clients, starting the server if need be."""
    with corpus.open(db) as opened:
        address = without_password(opened.url)
    print(address)
    if address != opened.url.removesuffix("?"):
        say("The password is left out. psql asks for it, or takes it from ~/.pgpass or PGPASSWORD.")


@app.command()
def stop(db: Db = None) -> None:
    """Stop the private server. The next command starts it again."""
    from corpus import database

    say("Stopped." if database.stop(db) else "The server was not running.")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, such as corpus.sql.gz.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier backup.")] = False,
    db: Db = None,
) -> None:
    """Write the whole corpus to one file. Other commands may go on meanwhile.

    Recordings, exports and models are files of their own, and are not in it.
    """
    from corpus import database

    database.backup(file, db, overwrite=overwrite)
    size_mb = file.expanduser().stat().st_size / 1e6
    say(f"Wrote {file} ({size_mb:.2f} MB). Recordings, exports and models are not in it.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `emphora db backup` wrote.")], db: Db = None
) -> None:
    """Load a backup into a new folder or an empty database. No corpus is ever replaced.

    A backup is SQL that runs with your rights, so restore only one that you trust.
    """
    from corpus import database

    database.restore(file, db)
    say(f"Restored {file}. If the recordings have moved, `emphora relink` finds them.")
