"""Read a word that the speaker cut off, such as `sp-` or `<cutoff-spray>`, as the first sounds of a word."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from corpus.records.document import Document, Pronunciation, Token

Readings = tuple[Pronunciation, ...]

# The word that was meant follows within this many words.
_REPAIRED_WITHIN = 5
_LONGEST = 30  # letters, and phones
_TAG = re.compile(r"(?:cutoff|hes)(?:[-_](.+))?")
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{1,3}")
_ONE_SOUND = re.compile(r"sch|[cgprstwz]h|kn|gn|wr|ps|(.)\1")
_STUTTER = re.compile(r"(?P<start>[^\W\d_]{1,3})-(?:(?P=start)-){0,5}(?P<word>(?P=start)[^\W\d_]+)")
_DASHES = ("-", "‐", "‑", "–", "—")


def is_cut_off(letters: str, following: str) -> bool:
    """Tell whether letters before a hyphen are only the start of a word. `following` is the text after it."""
    letters, later = letters.lower(), re.findall(r"[^\W_]+", following.lower())[:_REPAIRED_WITHIN]
    return letters.isalpha() and bool(_CONSONANTS.fullmatch(letters) or _repair(letters, later))


def with_cutoffs(
    document: Document, readings: list[Readings], read: Callable[[str], Readings]
) -> list[Readings]:
    """Replace the readings of the document's cut-off words. `read` gives those of any single word."""
    if not any(sign in document.text for sign in (*_DASHES, "cutoff", "CUTOFF", "hes")):
        return readings
    tokens = [token for sentence in document.sentences for token in sentence.tokens]
    places = [place for place, token in enumerate(tokens) if token.is_word]
    for index, place in enumerate(places):
        token = tokens[place]
        tagged = place > 0 and tokens[place - 1].text in ("<", "[", "{")
        if tagged or "-" in token.text or _before_dash(token, tokens[place + 1 : place + 2]):
            later = [tokens[each].text.lower() for each in places[index + 1 : index + 1 + _REPAIRED_WITHIN]]
            readings[index] = _read_cut(token, tagged, later, read) or readings[index]
    return readings


def _before_dash(word: Token, following: Sequence[Token]) -> bool:
    return any(token.start == word.end and token.text.startswith(_DASHES) for token in following)


def _read_cut(token: Token, tagged: bool, later: Sequence[str], read: Callable[[str], Readings]) -> Readings:
    """Return the readings of a word that may have been cut off, or none if it was not."""
    word = token.text.lower()
    letters = word.removesuffix("-")
    if tag := tagged and _TAG.fullmatch(word):
        meant = tag[1] or next((each for each in later if not _TAG.fullmatch(each)), "")
        return _distinct([*_starts(f"{meant}-", read(meant), range(1, _LONGEST))])
    if stutter := _STUTTER.fullmatch(word):
        tries, wholes = word.count("-"), read(stutter["word"])
        stuttered = [
            Pronunciation(
                f"{start.spoken} " * tries + whole.spoken, start.phones * tries + whole.phones, True
            )
            for start in islice(_first_sounds(stutter["start"], stutter["word"], read), 2)
            for whole in wholes[:2]
        ]
        return _distinct([*stuttered, *read(token.text)[:4]])  # `D-day` and `re-read` are no stutters
    if not letters.isalpha() or len(letters) > _LONGEST:
        return ()
    repair = _repair(letters, later)
    if not _CONSONANTS.fullmatch(letters):
        return _distinct([*read(letters), *_first_sounds(letters, repair, read)]) if repair else ()
    # Where no word shows what the consonants stand for, they sound as they do before a vowel.
    words = [repair] if repair else [letters + "at", letters + "in"]
    starts = [start for each in words for start in _first_sounds(letters, each, read)]
    # A capital may be a grade or a blood group, and `hm` or `Mr` a word.
    is_whole = not repair and (len(letters) > 1 or token.text.isupper())
    return _distinct([*starts, *(read(token.text.removesuffix("-")) if is_whole else ())])


def _repair(letters: str, later: Sequence[str]) -> str | None:
    """Find the word that was meant: the next that starts with these letters and goes on."""
    longer = (word for word in later if word.startswith(letters) and len(word) > len(letters))
    return next((word for word in longer if not word.endswith("-")), None)


def _first_sounds(letters: str, word: str, read: Callable[[str], Readings]) -> Iterator[Pronunciation]:
    """Yield the starts of the word's readings that these letters of it may stand for."""
    for reading in read(word):
        if _CONSONANTS.fullmatch(letters):
            counts = [len(_ONE_SOUND.sub("x", letters))]
        else:
            about = round(len(letters) * sum(map(len, reading.phones)) / len(word))
            counts = [about, about + 1, about - 1]
        yield from _starts(f"{letters}-", (reading,), counts)


def _starts(spoken: str, readings: Readings, counts: Sequence[int]) -> Iterator[Pronunciation]:
    for reading in readings:
        phones = sum(reading.phones, ())
        for count in counts:
            if 0 < count <= len(phones):
                yield Pronunciation(spoken, (phones[:count],), True, reading.stress[:count])


def _distinct(readings: Sequence[Pronunciation]) -> Readings:
    by_sound: dict[tuple[str, ...], Pronunciation] = {}
    for reading in readings:
        by_sound.setdefault(sum(reading.phones, ()), reading)
    return tuple(by_sound.values())[:_LONGEST]
