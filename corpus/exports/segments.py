"""The tables of phones and of syllables, in which each row also has all the columns of its word."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpus.db.catalogue import read_columns
from corpus.db.connection import Connection
from corpus.db.layers import Block
from corpus.db.phones import read_nuclei, read_shown_phones
from corpus.db.word_table import (
    ShownBlock,
    described,
    layer_fields,
    nullable,
    read_layers,
    read_word_table,
    view_schema,
)
from corpus.text.forms import base_language
from corpus.text.phones import find_vowels
from corpus.text.syllabification import marked_stress, syllable_numbers

_KEYS = ("book", "passage", "speaker", "passage_id", "sentence_id", "position", "word")
_SYLLABLE = [
    described("syllable", pa.int32(), "The syllable's number in its word, from 1"),
    described("stress", pa.int32(), "Lexical stress (0 none, 1 primary, 2 secondary), if the phones mark it"),
]
_TIMES = [
    described("start_s", pa.float64(), "When it starts, in seconds from the start of the recording"),
    described("end_s", pa.float64(), "When it ends, in seconds from the start of the recording"),
    described("duration_s", pa.float64(), "How long it lasts, in seconds"),
]
_OWN = {
    "phones": [
        described("phone_number", pa.int32(), "The phone's number in its word, from 1"),
        described("phone", pa.string(), "The phone's symbol, as the aligner wrote it"),
        described("is_vowel", pa.bool_(), "Whether the phone is a vowel, or a consonant marked as syllabic"),
        *_SYLLABLE,
        *_TIMES,
    ],
    "syllables": [
        *_SYLLABLE,
        described("phones", pa.string(), "The syllable's phones, with spaces between them"),
        described("vowel", pa.string(), "The phone that is the syllable's nucleus"),
        *_TIMES,
    ],
}


class _Syllable(NamedTuple):
    """A syllable of a pronunciation, which runs from its phone `first` to its phone `last`."""

    first: int
    last: int
    phones: str
    vowel: str
    stress: int | None


class _Word(NamedTuple):
    """A word's phones are `size` of the batch's from `first` on. Unclear `syllables` are left empty."""

    first: int
    size: int
    is_vowel: tuple[bool, ...]
    syllables: tuple[_Syllable, ...]


class _Phones(NamedTuple):
    """A batch's phones, and its words in the order of their table. `nuclei` counts each word's syllables."""

    symbols: list[str]
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    words: list[_Word]
    nuclei: list[int]
    sentences: list[Block]


class SegmentTable:
    """The table `phones` or `syllables`: the keys, the segment's own columns, and then its word's.

    A column of the word whose name is taken gets the prefix `word_`, as in `word_start_s`.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self._words, self._layers = view_schema(connection, "words"), read_columns(connection, name)
        fields = {each.name: each for each in (*map(self._words.field, _KEYS), *_OWN[name])}
        fields |= {each.name: each for each in layer_fields(self._layers)}
        self._word_names = dict(zip(_KEYS, _KEYS, strict=True))
        for field in (each for each in self._words if each.name not in _KEYS):
            renamed = field.name
            while renamed in fields or (renamed != field.name and renamed in self._words.names):
                renamed = f"word_{renamed}"
            fields[renamed], self._word_names[renamed] = field.with_name(renamed), field.name
        self.schema = pa.schema(fields.values())

    def read(self, blocks: Sequence[ShownBlock]) -> pa.Table:
        """Read the rows of some whole passages."""
        words = read_word_table(self._connection, blocks, self._words)
        phones = _read_phones(self._connection, blocks, words["position"].to_numpy())
        if self._name == "phones":
            owners, columns = _phone_columns(phones)
            columns |= read_layers(self._connection, phones.sentences, self._layers)
        else:
            owners, columns = _syllable_columns(phones, words)
            columns |= self._syllable_layers(phones, words, owners)
        columns |= {renamed: words[name].take(owners) for renamed, name in self._word_names.items()}
        return pa.table({name: columns[name] for name in self.schema.names}).cast(self.schema)

    def _syllable_layers(self, phones: _Phones, words: pa.Table, owners: NDArray[np.intp]) -> dict[str, Any]:
        """Layers have values only for the syllables that the phones show."""
        if not self._layers:
            return {}
        sizes = Counter(np.repeat(words["sentence_id"].to_numpy(), phones.nuclei).tolist())
        sentences = [each._replace(size=sizes[each.sentence]) for each in phones.sentences]
        shown = np.array(phones.nuclei)[owners] > 0
        places = pa.array(np.cumsum(shown) - 1, mask=~shown)
        values = read_layers(self._connection, sentences, self._layers)
        return {name: each.take(places) for name, each in values.items()}


def _read_phones(connection: Connection, blocks: Sequence[ShownBlock], positions: NDArray[Any]) -> _Phones:
    ids = [block.id for block in blocks]
    rows, nuclei = read_shown_phones(connection, ids), read_nuclei(connection, ids)
    offsets = np.cumsum([0, *map(len, nuclei)])[:-1]
    # What is added to a word's position gives its row in the batch.
    shifts = dict(zip(ids, (offsets - positions[offsets]).tolist(), strict=True))
    owners = np.array([position + shifts[row[0]] for row in rows for position in row[2]], np.intp)
    symbols, starts, ends = (list(chain.from_iterable(row[index] for row in rows)) for index in (3, 4, 5))
    edges = np.searchsorted(owners, np.arange(len(positions) + 1)).tolist()
    counts = list(chain.from_iterable(nuclei))
    words: list[_Word] = []
    for _, group in groupby(zip(blocks, nuclei, strict=True), lambda each: each[0].passage_id):
        passage, done = list(group), len(words)
        spans = list(pairwise(edges[done : done + sum(len(each) for _, each in passage) + 1]))
        spelt = [tuple(symbols[first:after]) for first, after in spans]
        # The set of phones is told from a whole recording.
        vowels, language = find_vowels(set(spelt)), base_language(passage[0][0].language)
        for row, ((first, after), phones) in enumerate(zip(spans, spelt, strict=True), done):
            is_vowel = tuple(map(vowels.__contains__, phones))
            syllables = _divided(phones, is_vowel, language) if 0 < counts[row] == sum(is_vowel) else ()
            words.append(_Word(first, after - first, is_vowel, syllables))
    alignments = {block.id: block.alignment for block in blocks}
    sentences = [Block(alignments[row[0]], row[0], len(row[2]), row[1]) for row in rows]
    return _Phones(
        symbols, np.array(starts, np.float64), np.array(ends, np.float64), words, counts, sentences
    )


@lru_cache(maxsize=1 << 16)
def _divided(phones: tuple[str, ...], is_vowel: tuple[bool, ...], language: str) -> tuple[_Syllable, ...]:
    vowels = [phone for phone, flag in zip(phones, is_vowel, strict=True) if flag]
    numbers = syllable_numbers(phones, vowels, language)
    edges = [*(numbers.index(number) for number in range(1, len(vowels) + 1)), len(phones)]
    return tuple(
        _Syllable(first, after - 1, " ".join(phones[first:after]), vowel, marked_stress(phones[first:after]))
        for (first, after), vowel in zip(pairwise(edges), vowels, strict=True)
    )


def _phone_columns(phones: _Phones) -> tuple[NDArray[np.intp], dict[str, Any]]:
    """Return the row of each phone's word, and the phones' own columns."""
    numbers: list[int | None] = []
    stresses: list[int | None] = []
    for word in phones.words:
        for number, syllable in enumerate(word.syllables, 1):
            numbers += [number] * (syllable.last + 1 - syllable.first)
            stresses += [syllable.stress] * (syllable.last + 1 - syllable.first)
        if not word.syllables:
            numbers += [None] * word.size
            stresses += [None] * word.size
    owners = np.repeat(np.arange(len(phones.words)), [word.size for word in phones.words])
    firsts = np.array([word.first for word in phones.words])
    return owners, {
        "phone_number": np.arange(len(owners)) + 1 - firsts[owners],
        "phone": phones.symbols,
        "is_vowel": [flag for word in phones.words for flag in word.is_vowel],
        "syllable": numbers,
        "stress": stresses,
        **_times(phones.starts, phones.ends),
    }


def _syllable_columns(phones: _Phones, words: pa.Table) -> tuple[NDArray[np.intp], dict[str, Any]]:
    """Return the row of each syllable's word, and the syllables' own columns.

    Where the phones do not show a word's syllables, only their number and the word's own edges are known.
    """
    starts, ends = phones.starts.tolist(), phones.ends.tolist()
    known = zip(*(words[name].to_pylist() for name in ("syllables", "start_s", "end_s")), strict=True)
    rows: list[tuple[Any, ...]] = []
    for row, (word, (counted, start_s, end_s)) in enumerate(zip(phones.words, known, strict=True)):
        for number, (first, last, *described_by) in enumerate(word.syllables, 1):
            rows.append((row, number, starts[word.first + first], ends[word.first + last], *described_by))
        count = 0 if word.syllables else phones.nuclei[row] or counted or 0
        for number in range(1, count + 1):
            edges = start_s if number == 1 else None, end_s if number == count else None
            rows.append((row, number, *edges, None, None, None))
    owners, numbers, first_times, last_times, spelt, vowels, stresses = (
        list(zip(*rows, strict=True)) or [()] * 7
    )
    times = _times(np.array(first_times, np.float64), np.array(last_times, np.float64))
    columns = {"syllable": numbers, "phones": spelt, "vowel": vowels, "stress": stresses}
    return np.array(owners, np.intp), {name: list(values) for name, values in columns.items()} | times


def _times(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> dict[str, pa.Array]:
    durations = np.rint((ends - starts) * 1e6) / 1e6  # as the views round them
    return {"start_s": nullable(starts), "end_s": nullable(ends), "duration_s": nullable(durations)}
