"""Which entries of an alignment are words, and whose times can be trusted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from statistics import median

from corpus.ingest.imports.marks import without_marks
from corpus.limits import WORD
from corpus.records.timed import ImportedWord
from corpus.records.timing import AlignedWord, Status

# Tools round their times, so neighbours may share this much without harm.
OVERLAP_S = 0.02
LONGEST_WORD_S = 3.0
LEAST_CONFIDENCE = 0.1

# `<unk>`, `[noise]`, `{pause}`, `++COUGH++`, `%HESITATION`: a transcriber's mark, not a word's spelling.
MARKER = re.compile(
    r"<[^<>]{1,40}>|\[[^\[\]]{1,40}\]|\{[^{}]{1,40}\}|\+\+\w{1,40}\+\+|^%[A-Za-z]{2,40}|^spn$"
)
_NOT_SPEECH = re.compile(
    r"""(?ix)\W*(?:s|sp|sil\w*|eps|b|blank|pad|p|pau\w*|ns|nsn|br|cg|lg|ls|sl|\w*noise|laugh\w*|cough\w*|breath\w*|sigh\w*
        |music|applause|sniff\w*|sneez\w*|smack|click|clears?[ _]throat|blank_audio|nib|usb|_\w+_)\W*"""
)
_BARE_PAUSES = frozenset({"sp", "sil", "pau", "!sil", "h#", "#", "_", "+", "*", "@", "@@"})
_OTHER_MARKS = "。，、？！：；」』）؟،؛۔।॥։።။។"  # other scripts' closing punctuation
_AROUND_WORDS = '.,;:?!…"“”()_«»‹›„¿¡「『（' + _OTHER_MARKS
_UNKNOWN_PHONES = frozenset({"spn", "oov", "<unk>"})


@lru_cache(maxsize=1 << 16)
def _tidy(label: str) -> str:
    """The label without marks for silence and noise, and without a dictionary's `(2)`."""
    label = re.sub(r"(?<=[^\W\d])\([0-9]\)$", "", label.strip())
    return " ".join(MARKER.sub(lambda m: "" if _NOT_SPEECH.fullmatch(m[0]) else m[0], label).split())


def spoken_words(entries: list[ImportedWord], english: bool) -> list[ImportedWord]:
    """The entries that are speech. Punctuation that stands alone joins the word before it."""
    return spoken_with_places(entries, english)[0]


def spoken_with_places(
    entries: Sequence[ImportedWord], english: bool
) -> tuple[list[ImportedWord], list[int]]:
    """The same, and which entry each word is."""
    return unmarked_words(without_marks(entries)[0], english)


def unmarked_words(entries: Sequence[ImportedWord], english: bool) -> tuple[list[ImportedWord], list[int]]:
    """As `spoken_with_places`, for entries whose marks have been taken out."""
    pauses = _BARE_PAUSES if english else _pause_marks(entries)
    words: list[ImportedWord] = []
    places = []
    speaker = None
    for place, entry in enumerate(entries):
        label = _tidy(entry.label)
        speaker = entry.speaker or speaker
        if not label or label.lower() in pauses:
            continue
        if words and words[-1].speaker == speaker and not label.strip(".,;:?!…”’)" + _OTHER_MARKS):
            if len(words[-1].label) < 10 * WORD.most:  # each join copies the label
                words[-1] = words[-1]._replace(label=words[-1].label + label[:9])
            continue
        same = label == entry.label and speaker == entry.speaker
        words.append(entry if same else entry._replace(label=label, speaker=speaker))
        places.append(place)
    return words, places


def _pause_marks(entries: Sequence[ImportedWord]) -> set[str]:
    """Return the labels that are pauses here. `sil` and `pau` are words in some languages.

    As words they are rarer than pauses, and have phones. Tools that write `pau` also open or close with it.
    """
    bare = [entry for entry in entries if entry.label.lower() in _BARE_PAUSES]
    said = {entry.label.lower() for entry in bare if len(entry.phones) > 1}
    if not any(entry.label == "pau" for entry in [*entries[:1], *entries[-1:]]):
        said.add("pau")
    common = 50 * len(bare) > len(entries)
    return {mark for mark in _BARE_PAUSES if not mark.isalpha() or (common and mark not in said)}


def judged(words: list[ImportedWord], overlaps_matter: bool) -> list[ImportedWord]:
    """The same words, with `trusted` cleared where the times are not those of that word alone."""
    timed = [
        (word.start_s, word.end_s, index)
        for index, word in enumerate(words)
        if word.start_s is not None and word.end_s is not None
    ]
    scores = [word.confidence for word in words if word.confidence is not None]
    # Some tools fill the column with zeros, or with scores that are no probability.
    scored = bool(scores) and median(scores) > 0 and min(scores) >= 0 and max(scores) <= 1.001
    doubted = {index for start, end, index in timed if _is_suspect(words[index], end - start, scored)}
    voices = defaultdict(list)
    for span in timed:
        voices[None if overlaps_matter else words[span[2]].speaker].append(span)
    for spans in voices.values():
        doubted.update(_overlapping(spans))
    result = list(words)
    for index in doubted:
        phones = tuple(phone for phone in words[index].phones if phone.symbol.lower() not in _UNKNOWN_PHONES)
        result[index] = words[index]._replace(trusted=False, phones=phones)
    return [word._replace(confidence=None) for word in result] if scores and not scored else result


def _is_suspect(word: ImportedWord, length: float, scored: bool) -> bool:
    # A number may be many words long.
    if length <= 0 or (length > LONGEST_WORD_S and length > LONGEST_WORD_S + _digits(word.label) / 2):
        return True
    if scored and word.confidence is not None and word.confidence < LEAST_CONFIDENCE:
        return True
    if "((" in word.label or "))" in word.label:  # the transcriber was unsure of it
        return True
    return bool(
        MARKER.search(word.label) or (word.phones and word.phones[0].symbol.lower() in _UNKNOWN_PHONES)
    )


def _digits(label: str) -> int:
    return sum(character.isdigit() for character in label)


def _overlapping(spans: list[tuple[float, float, int]]) -> Iterable[int]:
    spans = sorted(span for span in spans if span[1] - span[0] > OVERLAP_S)
    reached = list(accumulate((end for _, end, _ in spans), max))
    for place, (start, end, index) in enumerate(spans):
        from_before = place > 0 and reached[place - 1] - start > OVERLAP_S
        if from_before or (place + 1 < len(spans) and end - spans[place + 1][0] > OVERLAP_S):
            yield index


def moments(words: list[ImportedWord]) -> list[float]:
    """When each word starts. One with no times is put at the end of the timed word before it."""
    reached = next((word.start_s for word in words if word.start_s is not None), 0.0)
    found = []
    for word in words:
        found.append(reached if word.start_s is None else word.start_s)
        reached = reached if word.end_s is None else word.end_s
    return found


def by_speaker(words: list[ImportedWord]) -> list[list[int]]:
    """The indexes of each speaker's words: in the file's order, unless that is not the order in time."""
    voices = defaultdict(list)
    for index, word in enumerate(words):
        voices[word.speaker].append(index)
    for indexes in voices.values():
        own = [words[index] for index in indexes]
        timed = [(w.start_s, w.end_s) for w in own if w.start_s is not None and w.end_s is not None]
        if any(start < end <= before for (before, _), (start, end) in pairwise(timed)):
            indexes.sort(key=dict(zip(indexes, moments(own), strict=True)).__getitem__)
    return list(voices.values())


def as_aligned(word: ImportedWord) -> AlignedWord:
    """A word's label is what was said, unless it is a marker or has digits."""
    if word.start_s is None:
        return AlignedWord(Status.UNSPOKEN)
    status = Status.ALIGNED if word.trusted else Status.DOUBTFUL
    label = word.label[: WORD.most]
    spoken = label.lower() if label.isalpha() else _spoken(label)
    confidence = word.confidence and min(word.confidence, 1.0)
    return AlignedWord(status, confidence, word.start_s, word.end_s, spoken, word.phones)


@lru_cache(maxsize=1 << 16)
def _spoken(label: str) -> str | None:
    if MARKER.search(label) or _digits(label):
        return None
    return " ".join(part.strip(_AROUND_WORDS) for part in label.lower().split()).strip() or None
