"""A dataset passage by passage, with the recordings and phones that the speech formats need."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Protocol

from corpus.audio.fingerprint import Fingerprint, holds
from corpus.db.books import columns_of
from corpus.db.connection import Connection
from corpus.db.datasets import FrozenPassage, read_sources
from corpus.db.examples import examples_of_source
from corpus.db.phones import read_moved_phones, read_sentence_phones, read_word_spans
from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS, Audio, Example, Part, timed_words
from corpus.records.timing import MovedPhones, Phone, Span, carried


class _Frozen(Protocol):
    """What this module needs of a `Version`, which imports it."""

    @property
    def connection(self) -> Connection: ...
    @property
    def id(self) -> int: ...
    @property
    def hash(self) -> str: ...
    @property
    def columns(self) -> dict[str, bool]: ...
    def spoken_spans(self, split: str) -> list[tuple[int, int]]: ...
    def by_passage(self, split: str) -> Iterator[tuple[int, list[int], list[Example]]]: ...


def read_parts(dataset: _Frozen, audio: bool, phones: bool) -> Iterator[Part]:
    sources = read_sources(dataset.connection, dataset.id)
    recording = cache(lambda number: find_recording(sources[number], dataset))
    for split in SPLITS:
        for number, ids, sentences in dataset.by_passage(split):
            yield _part(
                dataset, split, sources[number], ids, sentences, recording(number) if audio else None, phones
            )


def read_part(dataset: _Frozen, split: str, key: str) -> tuple[int, list[int], Part] | None:
    """Read one passage's share of a split. It follows the ids of its alignment and its sentences."""
    for number, source in read_sources(dataset.connection, dataset.id, key).items():
        rows = sorted(
            row
            for span in dataset.spoken_spans(split)
            for row in examples_of_source(dataset.connection, dataset.id, number, *span)
        )
        if rows:
            ids, sentences = columns_of(rows)
            return source.alignment_id, ids, _part(dataset, split, source, ids, sentences, None, True)
    return None


def _part(
    dataset: _Frozen,
    split: str,
    source: FrozenPassage,
    ids: list[int],
    sentences: list[Example],
    audio: Audio | None,
    phones: bool,
) -> Part:
    found: list[list[Phone]] = [[] for _ in ids]
    if phones:
        moved = read_moved_phones(dataset.connection, source.alignment_id, dataset.id)
        found = read_phones(dataset.connection, source.alignment_id, ids, sentences, moved)
    origin = f"dataset {dataset} {split} {source.key} {dataset.hash[:12]}"
    return Part(split, source.key, origin, source.duration_s, audio, sentences, found, dataset.columns)


def find_recording(source: FrozenPassage, dataset: _Frozen) -> Audio | None:
    """Find the recording that was aligned: where it was when it was frozen, or where it was seen later."""
    from corpus.audio.decode import describe

    if source.audio is None:
        return None
    present = [path for path in map(Path, dict.fromkeys([source.audio, *source.places])) if path.is_file()]
    for path in present:
        if holds(path, Fingerprint(source.audio_digest or "", source.sound)):
            info = describe(path)
            return Audio(source.audio, path, info.rate, info.channels, info.delay_s)
    raise EmphoraError(
        f"{source.audio} {'is not the recording that is in' if present else 'is missing, and is needed by'} "
        f"{dataset}; put the original back, or find it with `emphora relink FOLDER`"
    )


def read_phones(
    connection: Connection,
    alignment_id: int,
    ids: list[int],
    sentences: list[Example],
    moved: MovedPhones,
    unit: str = "phone",
) -> list[list[Phone]]:
    """Read each sentence's phones, or its syllables, with the corrections of its words and `moved` phones."""
    examples, found = dict(zip(ids, sentences, strict=True)), {}
    for sentence_id, block_id, positions, *columns in read_sentence_phones(
        connection, alignment_id, ids, unit
    ):
        phones, example = list(map(Phone, *columns)), examples[sentence_id]
        if any(example["corrected"]):
            aligned = read_word_spans(connection, block_id, sentence_id)
            spans = {
                position: (Span(*was), Span(word.start_s, word.end_s))
                for (position, *was), word in zip(aligned, timed_words(example), strict=True)
            }
            phones = [
                Phone(phone.symbol, *carried(phone[1:], *spans[at], moved.get(at)))
                for phone, at in zip(phones, positions, strict=True)
            ]
        found[sentence_id] = [phone for phone in phones if phone.symbol is not None]
    return [found.get(each, []) for each in ids]
