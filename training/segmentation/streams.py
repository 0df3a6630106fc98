"""What every boundary model reads: one speaker's bare words in order of time.

Datasets, files and recognisers all come through `streams_of`, so a model cannot tell them apart. A dataset
orders overlapping speakers sentence by sentence, which would give the boundaries away; a stream does not.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from corpus.prosody import words as prosody
from corpus.prosody.features import NAMES as MEASURES
from corpus.records.examples import Example
from corpus.records.timed import ImportedWord
from corpus.text.sentences import STOPS
from training.data.sources import Source
from training.segmentation.features import NAMES, RICHER, Matrix, columns_needing, with_untimed

_APOSTROPHES = str.maketrans("’‘ʼ‐‑", "'''--")
_STRONG_BREAK = re.compile("[;:—–]|--")
_NO_DECIMAL_POINT = re.compile(r"(?<!\d)\.|\.(?!\d)")


@dataclass(frozen=True)
class Stream:
    """Every array has an entry per word. Times and features are NaN where they are not known."""

    name: str  # of the recording, which its speakers' streams share
    words: list[str]
    labels: NDArray[np.int8]  # 1 where a sentence ends after the word; all 0 where that is to be predicted
    scored: NDArray[np.bool_]  # false where a label is neither learnt from nor counted
    features: Matrix  # columns as in `features.NAMES`
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    places: NDArray[np.int64]  # of the words in what the stream was made from
    speaker: str | None = None
    tags: list[str] | None = None
    marks: NDArray[np.int8] | None = (
        None  # to learn from: after the word, 1 is a comma and 2 a stronger break
    )

    def __len__(self) -> int:
        return len(self.words)


@lru_cache(maxsize=1 << 16)
def bare(label: str) -> str:
    """Lower-case a word, and remove all marks but those inside `it's`, `mm-hmm` and `7.1`. It may vanish."""
    folded = unicodedata.normalize("NFKC", label).translate(_APOSTROPHES).upper().lower()
    kept = "".join(c for c in folded if c in "'.-" or unicodedata.category(c)[0] in "LNM")
    return _NO_DECIMAL_POINT.sub("", kept.strip("'.-"))


def marks_of(between: Iterable[str]) -> NDArray[np.int8]:
    """Classify the punctuation after each word: 1 for a comma, 2 for a stronger break, otherwise 0."""
    return np.array([2 if _STRONG_BREAK.search(each) else "," in each for each in between], np.int8)


def text_stream(
    name: str, words: Sequence[str], labels: Sequence[int], tags: Sequence[str] | None = None
) -> Stream:
    """Make a stream without times from a text's words, which must not include punctuation tokens."""
    unknown = np.full(len(words), np.nan)
    return Stream(
        name,
        [bare(word) for word in words],
        np.array(labels, np.int8),
        np.ones(len(words), np.bool_),
        np.broadcast_to(np.float32(np.nan), (len(words), len(NAMES))),
        unknown,
        unknown,
        np.arange(len(words)),
        tags=None if tags is None else list(tags),
    )


def streams_of(
    name: str,
    words: Sequence[ImportedWord],
    labels: Sequence[int | None] | None = None,
    *,
    audio: Path | None = None,
    measured: Matrix | None = None,
) -> list[Stream]:
    """Make each speaker's stream. Pitch, energy and vowels come from `measured`, or `audio` and phones."""
    spelt = [bare(word.label) for word in words]
    speakers = voices(words, (place for place, word in enumerate(spelt) if word))
    if not speakers:
        return []
    order = [place for voice in speakers for place in voice]
    plain = [prosody.TimedWord(spelt[p], words[p].start_s, words[p].end_s, words[p].speaker) for p in order]
    # What needs only times is measured without phones, so that a word table gives the very same values.
    measures = prosody.measure_words(plain)
    richer = columns_needing(RICHER)
    if measured is not None:
        measures[:, richer] = measured[order][:, richer]
    elif audio or any(word.phones for word in words):
        full = [word._replace(phones=words[place].phones) for word, place in zip(plain, order, strict=True)]
        measures[:, richer] = prosody.measure_words(full, audio)[:, richer]
    truth = np.zeros(len(words)) if labels is None else np.array(labels, np.float64)
    times = np.array([(word.start_s, word.end_s) for word in words], np.float64)
    parts = np.split(measures, np.cumsum([len(voice) for voice in speakers])[:-1])
    return [
        Stream(
            name,
            [spelt[place] for place in voice],
            (truth[voice] == 1).astype(np.int8),
            ~np.isnan(truth[voice]),
            with_untimed(part, times[voice, 0], times[voice, 1]),
            times[voice, 0],
            times[voice, 1],
            np.array(voice),
            words[voice[0]].speaker,
        )
        for voice, part in zip(speakers, parts, strict=True)
    ]


def voices(words: Sequence[ImportedWord], places: Iterable[int]) -> list[list[int]]:
    """Return the indexes of each speaker's words in time order. An untimed word keeps its predecessor."""
    keyed: dict[str | None, list[tuple[float, float, int]]] = defaultdict(list)
    for place in places:
        word, own = words[place], keyed[words[place].speaker]
        if word.start_s is None or word.end_s is None:
            own.append((*(own[-1][:2] if own else (-np.inf, -np.inf)), place))
        else:
            own.append((round(word.start_s, 3), round(word.end_s, 3), place))
    return [[key[-1] for key in own] for own in sorted(map(sorted, keyed.values()))]


def passage_streams(passage: Example) -> list[Stream]:
    """Return the streams of one example in a dataset of passages."""
    places = [place for place, is_word in enumerate(passage["is_word"]) if is_word]
    tokens, starts, ends, speakers = (passage[key] for key in ("tokens", "starts", "ends", "speakers"))
    words = [ImportedWord(tokens[place], starts[place], ends[place], speakers[place]) for place in places]
    nothing = [None] * len(tokens)
    excluded = passage.get("excluded") or nothing
    printed = printed_ends(passage)
    labels = [None if excluded[place] else printed[place] for place in places]
    # `&` and `%` are words that have no letters: a sentence that ends with one ends at the word before.
    for index in range(len(words) - 1, 0, -1):
        if labels[index] and not bare(words[index].label):
            labels[index - 1] = 1
    measured = np.array([passage.get(name) or nothing for name in MEASURES], np.float32).T[places]
    between = ("".join(tokens[a + 1 : b]) for a, b in pairwise([*places, len(tokens)]))
    marks = marks_of(between)
    streams = streams_of(passage["passage"], words, labels, measured=measured)
    return [replace(stream, marks=marks[stream.places]) for stream in streams]


def printed_ends(passage: Example) -> list[int]:
    """Return the tokens' labels, without those that `import` inferred from times in a punctuated dialogue.

    It ends a sentence where a speaker loses the floor, which a model that sees the times finds too easily.
    """
    tokens, speakers, labels = passage["tokens"], passage["speakers"], list(passage["labels"])
    places = [place for place, is_word in enumerate(passage["is_word"]) if is_word]
    lasts = {speakers[place]: place for place in places}
    ends = [(place, following) for place, following in pairwise([*places, len(tokens)]) if labels[place]]
    unmarked = [a for a, b in ends if STOPS.isdisjoint(tokens[a][-1] + "".join(tokens[a + 1 : b]))]
    # Where most ends are unmarked, the punctuation is no guide to them.
    if len(lasts) > 1 and 2 * len(unmarked) < len(ends):
        for place in unmarked:
            labels[place] = int(place == lasts[speakers[place]])
    return labels


def dataset_streams(passages: Iterable[Example]) -> list[Stream]:
    """Return the streams of all the passages, as `source.examples(split)` gives them."""
    return [stream for passage in passages for stream in passage_streams(passage)]


def labelled_streams(source: Source, split: str) -> list[Stream]:
    """Return the streams of a split, and refuse one that cannot be trained or scored on."""
    if source.holds != "passages":
        raise EmphoraError(f"{source} holds no whole passages; create a dataset with --of passages")
    streams = dataset_streams(source.examples(split))
    if len({label for stream in streams for label in stream.labels[stream.scored]}) < 2:
        raise EmphoraError(
            f"{source} has no sentences of two words or more in {split}; "
            "create it from more recordings, with a share for each split"
        )
    return streams
