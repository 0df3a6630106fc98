"""The `emphora` command."""

from corpus.commands import browse, db, demo, ingest, runs, search
from corpus.commands.main import global_options, run
from corpus.commands.options import group

app = group("Turn recordings and their text into a corpus of word timing and emphasis.")
app.callback()(global_options)
app.command()(demo.demo)
app.command()(ingest.ingest)
app.command()(browse.stats)
app.command()(browse.show)
app.command()(browse.sql)
app.command()(search.search)
app.command()(runs.label)
app.add_typer(runs.app, name="runs")
app.add_typer(db.app, name="db")


def main() -> None:
    run(app)


if __name__ == "__main__":
    main()
