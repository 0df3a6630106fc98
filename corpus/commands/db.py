"""`emphora db`."""

import corpus
from corpus.commands.options import Db, Format, Output, group
from corpus.commands.render import print_record, say

app = group("Look after the database server.")


@app.command()
def status(db: Db = None, output: Format = Output.TABLE) -> None:
    """Say where the corpus is and whether its server is running."""
    from corpus import database

    print_record(database.status(db), output)


@app.command()
def url(db: Db = None) -> None:
    """Print the address for psql and other clients, starting the server if need be."""
    with corpus.open(db) as opened:
        print(opened.url)


@app.command()
def stop(db: Db = None) -> None:
    """Stop the private server. The next command starts it again."""
    from corpus import database

    say("Stopped." if database.stop(db) else "The server was not running.")
