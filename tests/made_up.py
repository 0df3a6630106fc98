"""Small recordings with known times, for the tests of everything after alignment."""

import hashlib

from corpus.ingest.store import Store
from corpus.records.passages import Book, Passage, Recording
from corpus.records.timing import AlignedWord, Alignment, Phone, Span, Status
from corpus.text.sentences import split_sentences

BOOK = Book("Tales", "Ann", "Anon", "fiction")


def recording(
    text, seconds=(), *, name="one", book=BOOK, statuses=None, unmatched=(), phones=None, **passage
):
    """Words follow one another without pauses and last `seconds` each, or 0.2. Dictionaries are by index."""
    document = split_sentences(text) if isinstance(text, str) else text
    words, start = [], 0.0
    for index, word in enumerate(document.words):
        status = Status((statuses or {}).get(index, "aligned"))
        if status == Status.UNSPOKEN:
            words.append(AlignedWord(status))
            continue
        end = start + (seconds[index] if index < len(seconds) else 0.2)
        symbols = (phones or {}).get(index, "AH").split()
        step = (end - start) / max(len(symbols), 1)
        timed = tuple(Phone(each, start + i * step, start + (i + 1) * step) for i, each in enumerate(symbols))
        words.append(AlignedWord(status, 0.9, start, end, word.text.lower(), timed))
        start = end
    revision = hashlib.sha256(document.text.encode()).hexdigest()
    alignment = Alignment(words, [Span(*span) for span in unmatched], start)
    return Recording(Passage(book, name, revision, **passage), document, alignment)


def store(db, *recordings, aligner="first", labels="paper"):
    """A new corpus shows the run `labels`: the paper's follow from the durations, which a test can set."""
    is_new = not column(db, "select 1 from runs limit 1")
    with Store(db.connection, aligner, {"aligner": aligner}) as opened:
        qualities = opened.add(recordings)
    if is_new and labels:
        db.use_run(labels)
    return qualities


def drop_measures(db):
    """Leave the corpus as Emphora 0.2.0 stored it: with the paper's labels, and nothing measured."""
    for name in column(db, "select name from runs where kind = 'measure'"):
        db.drop_run(name)


def column(db, query, **options):
    return [row[0] for row in db.sql(query, **options)]
