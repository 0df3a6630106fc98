"""Keep what a recogniser heard in the corpus, so that no recording is recognised twice."""

from corpus.books.identity import inherited_book
from corpus.books.pairing import Pair
from corpus.db.connection import Connection, plain_errors, writing
from corpus.db.recognitions import has_given_text, has_recognitions, read_recognitions, write_recognition
from corpus.db.standing import first_of_book, known_sounds
from corpus.ingest.aligning import sound_of
from corpus.ingest.transcribing import recognise
from corpus.records.passages import Book
from corpus.records.recogniser import Recogniser, Recognition
from corpus.support.hashing import digest
from corpus.text.forms import base_language


def recall_or_recognise(
    connection: Connection, recogniser: Recogniser | None, pair: Pair, book: Book
) -> Recognition | str:
    """Take the kept text, unless the user has now named another recogniser or another language."""
    with plain_errors():
        if recogniser is None and not has_recognitions(connection):
            return recognise(None, pair, book)
        recording = digest(pair.audio).hex()
        sound = known_sounds(connection, [recording]).get(recording) or sound_of(pair.audio) or recording
        if has_given_text(connection, recording, sound):
            return "no text, but the corpus has it with a text of yours, which stays"
        kept = read_recognitions(connection, sound)
        known = first_of_book(connection, book)
    name = recogniser.name if recogniser and recogniser.is_named else None
    # The recording will be aligned in its book's language, so it must be recognised in that.
    book = inherited_book(book, known) if known else book
    language = None if "language" in book.defaulted and not known else base_language(book.language)
    fitting = (each for each in kept if name in (None, each.recogniser) and language in (None, each.language))
    found = next(fitting, None) or recognise(recogniser, pair, book)
    if isinstance(found, Recognition) and kept[:1] != [found]:
        with writing(connection):
            write_recognition(connection, sound, found)
    return found
