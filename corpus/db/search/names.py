"""Look up the names by which a search can be filtered."""

from corpus.db.connection import Connection, scalar
from corpus.errors import UsageError

_NAMES = {
    "book": "select title from store.book",
    "passage": "select name from store.passage",
    "genre": "select genre from store.book",
    "speaker": "select name from store.speaker",
}
_LABELS = " union all select label from store.speaker"


def is_known(connection: Connection, kind: str, name: str) -> bool:
    """Say whether some book, passage, genre or speaker has this name, in any letter case."""
    names = _NAMES[kind] + (_LABELS if kind == "speaker" else "")
    query = f"select store.fold(%s) in (select store.fold(name) from ({names}) as known (name))"
    return bool(scalar(connection, query, name))


def read_names(connection: Connection, kind: str, typed: str, limit: int) -> list[str]:
    """List the first names of books, passages, genres or speakers that hold some text, in any letter case."""
    if kind not in _NAMES:
        raise UsageError(f"names are those of a {', '.join(_NAMES)}")
    query = f"""
        select name from (select distinct * from ({_NAMES[kind]}) as each) as known (name)
        where strpos(store.fold(name), store.fold(%s)) > 0 order by name collate "C" limit %s
    """
    return [name for (name,) in connection.execute(query, [typed, limit])]
