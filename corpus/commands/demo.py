"""`emphora demo`."""

import shlex

import corpus
from corpus.commands import browse, intake
from corpus.commands.options import Db, Output
from corpus.commands.render import say


def demo(db: Db = None) -> None:
    """Ingest a short synthetic recording that comes with Emphora, and show the result.

    It goes into a corpus of its own, unless --db names another.
    """
    from corpus import database
    from corpus.commands.opening import FIRST_RUN
    from corpus.ingest.demo import RECORDINGS, demo_folder

    place = db or str(demo_folder())
    say("Aligning a short story with its text. The speech is synthetic: a Piper voice reads it.")
    say(FIRST_RUN)
    try:
        with corpus.open(place) as opened, intake.progress_bar("Aligning") as progress:
            report = opened.ingest(RECORDINGS, progress=progress)
        intake.finish(report, Output.TABLE)
        first = min((each.passage for each in report.outcomes if each.passage), key=lambda each: each.name)
        print()
        browse.show(first.name, book=first.book.title, db=place)
    finally:
        if not db:
            database.stop(place)
    option = f"--db {'URL' if '://' in place else shlex.quote(place)}"
    say(
        f"\nExplore it:\n  emphora {option} search '[word=\"very\"] [emphatic]'\n"
        f"  emphora {option} sql 'select word, prominence from words where emphatic limit 10'\n"
        f"  emphora {option} serve\n"
        "Then try recordings of your own:\n  emphora ingest FOLDER"
    )
