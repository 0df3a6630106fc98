"""One spelling for tokens that datasets and users type in several ways."""

from corpus.text.decoding import clean

_TREEBANK = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "--": "—"}
_QUOTES = str.maketrans("“”‘’", "\"\"''")


def plain(token: str) -> str:
    return _TREEBANK.get(token) or clean(token).translate(_QUOTES)


def fold(token: str) -> str:
    """Return the form under which a word is counted and looked up."""
    return plain(token).lower()
