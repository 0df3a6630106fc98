"""The readings of each word of a document."""

from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from corpus.text.document import Document, Pronunciation


@dataclass(frozen=True)
class Lexicon:
    entries: dict[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    digest: str | None = None


def read_lexicon(path: Path) -> Lexicon:
    raise NotImplementedError


@cache
def _dictionary() -> dict[str, str]:
    spec = find_spec("pocketsphinx")
    assert spec and spec.origin
    text = (Path(spec.origin).parent / "model/en-us/cmudict-en-us.dict").read_text()
    return dict(line.split(" ", 1) for line in text.splitlines())


@cache
def _readings(word: str) -> tuple[Pronunciation, ...]:
    known = _dictionary()
    found = [known[k] for k in (word, f"{word}(2)", f"{word}(3)", f"{word}(4)") if k in known]
    if found:
        return tuple(Pronunciation(word, (tuple(p.split()),)) for p in found)
    if "-" in word:
        parts = [_readings(part)[0] for part in word.split("-")]
        return (Pronunciation(word.replace("-", " "), tuple(p for part in parts for p in part.phones)),)
    sounds = dict(zip("abcdefghijklmnopqrstuvwxyz", "AE B K D EH F G HH IH JH K L M N AA P K R S T AH V W S IY Z".split()))
    return (Pronunciation(word, (tuple(sounds.get(c, "AH") for c in word),), True),)


def pronounce(document: Document, lexicon: Lexicon) -> list[tuple[Pronunciation, ...]]:
    return [_readings(word.text.lower().replace("’", "'")) for word in document.words]
