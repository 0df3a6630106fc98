"""Look up the names by which a search can be filtered."""

from corpus.db.connection import Connection, scalar

_NAMES = {
    "book": "select store.fold(title) from store.book",
    "passage": "select store.fold(name) from store.passage",
    "genre": "select store.fold(genre) from store.book",
    "speaker": "select store.fold(unnest(array[name, label])) from store.speaker",
}


def is_known(connection: Connection, kind: str, name: str) -> bool:
    """Say whether some book, passage, genre or speaker has this name, in any letter case."""
    return bool(scalar(connection, f"select store.fold(%s) in ({_NAMES[kind]})", name))
