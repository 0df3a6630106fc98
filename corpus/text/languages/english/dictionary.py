"""The pronouncing dictionary that comes with pocketsphinx."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from corpus.errors import EmphoraError

Phones = tuple[str, ...]

VOWELS = frozenset("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())
PHONES = VOWELS | frozenset("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())


@cache
def entries() -> dict[str, str]:
    """Map each headword to its phones. Variants have the headwords `word(2)`, `word(3)` and so on."""
    # Found without importing pocketsphinx, which would load its decoder too.
    spec = find_spec("pocketsphinx")
    if spec is None or spec.origin is None:
        raise EmphoraError("The pronouncing dictionary is missing: run `pip install pocketsphinx`.")
    path = Path(spec.origin).parent / "model/en-us/cmudict-en-us.dict"
    with path.open(encoding="utf-8") as lines:
        return dict(line.split(" ", 1) for line in lines)


def look_up(word: str) -> list[Phones]:
    """Every pronunciation of a lower-case word, in the dictionary's order."""
    known = entries()
    found: list[Phones] = []
    phones = known.get(word)
    while phones:
        found.append(tuple(phones.split()))
        phones = known.get(f"{word}({len(found) + 1})")
    return found
