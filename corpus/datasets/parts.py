"""A dataset passage by passage, with the recordings and phones that the speech formats need."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

from corpus.audio.fingerprint import Fingerprint, holds
from corpus.db.books import columns_of
from corpus.db.connection import Connection
from corpus.db.datasets import FrozenPassage, read_sources
from corpus.db.examples import examples_of_source
from corpus.db.phones import read_moved_phones, read_sentence_phones, read_word_spans
from corpus.db.spans import read_sentence_spans, read_sounds
from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS, Audio, Example, Part, timed_values, timed_words
from corpus.records.timing import MovedPhones, Phone, Span, carried

_SLACK_S = 0.001  # for rounding to samples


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
    @property
    def clips(self) -> tuple[float, float] | None: ...
    def spoken_spans(self, split: str) -> list[tuple[int, int]]: ...
    def by_passage(self, split: str) -> Iterator[tuple[int, list[int], list[Example]]]: ...


def read_parts(dataset: _Frozen, audio: bool, unit: str | None, padding_s: float) -> Iterator[Part]:
    """`unit` is the kind of phones to read, if any."""
    sources = read_sources(dataset.connection, dataset.id)
    recording = cache(lambda number: find_recording(sources[number], dataset))
    for split in SPLITS:
        for number, ids, sentences in dataset.by_passage(split):
            source = sources[number]
            part = _part(dataset, split, source, ids, sentences, recording(number) if audio else None, unit)
            if padding_s:
                part = replace(part, padded=dict(_padded(dataset, source, ids, sentences, padding_s)))
            yield part


def _padded(
    dataset: _Frozen,
    source: FrozenPassage,
    ids: Sequence[int],
    sentences: Sequence[Example],
    padding_s: float,
) -> Iterator[tuple[int, Span]]:
    """Widen each spoken example, but by no more than half the way to the next sound, or past its length."""
    sounds = read_sounds(dataset.connection, source.alignment_id, dataset.id)
    whole = read_sentence_spans(dataset.connection, source.alignment_id)
    forward = sorted((span.end_s, span.start_s, position) for position, span in sounds)
    backward = sorted((-span.start_s, -span.end_s, position) for position, span in sounds)
    longest_sound = max((span.end_s - span.start_s for _, span in sounds), default=0)

    def room(ordered: Sequence[tuple[float, float, int]], edge: float, own: Sequence[int]) -> float:
        """Measure from an edge onward. A sound is given by its far edge and then its near one."""
        reach = edge + 2 * padding_s
        first, last = (bisect_left(ordered, (each,)) for each in (edge - 1e-6, reach + longest_sound))
        near = [start for _, start, position in ordered[first:last] if position not in own]
        return max(min([reach, *near]) - edge, 0) / 2

    for index, (sentence_id, example) in enumerate(zip(ids, sentences, strict=True)):
        if (start_s := example["start_s"]) is None:
            continue
        end_s = example["end_s"]
        own = timed_values(example, "position") if dataset.clips else whole[sentence_id][0]
        before = min(room(backward, -start_s, own), start_s)
        after = min(room(forward, end_s, own), max(source.duration_s - end_s, 0))
        if dataset.clips and before + after > (
            spare := max(dataset.clips[1] - (end_s - start_s) - _SLACK_S, 0)
        ):
            before, after = (each * spare / (before + after) for each in (before, after))
        yield index, Span(start_s - before, end_s + after)


def read_part(dataset: _Frozen, split: str, key: str) -> tuple[int, list[int], Part] | None:
    """Read one passage's share of a split. It follows the ids of its alignment and its sentences."""
    for number, source in read_sources(dataset.connection, dataset.id, key).items():
        found = (
            row
            for span in dataset.spoken_spans(split)
            for row in examples_of_source(dataset.connection, dataset.id, number, *span)
        )
        rows = sorted(found, key=lambda row: (row[0], row[1]["id"]))
        if rows:
            ids, sentences = columns_of(rows)
            return source.alignment_id, ids, _part(dataset, split, source, ids, sentences, None, "phone")
    return None


def _part(
    dataset: _Frozen,
    split: str,
    source: FrozenPassage,
    ids: list[int],
    sentences: list[Example],
    audio: Audio | None,
    unit: str | None,
) -> Part:
    found: list[list[Phone]] = [[] for _ in ids]
    if unit:
        moved = read_moved_phones(dataset.connection, source.alignment_id, dataset.id)
        found = read_phones(dataset.connection, source.alignment_id, ids, sentences, moved, unit)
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
    """Read each example's phones, or its syllables, with the corrections of its words and `moved` phones."""
    # A clip may hold parts of several sentences, and so it names each word's sentence and position.
    is_clip = bool(sentences) and {"sentence_id", "position"} <= sentences[0].keys()
    held = [
        list(dict.fromkeys(timed_values(example, "sentence_id"))) if is_clip else [sentence_id]
        for sentence_id, example in zip(ids, sentences, strict=True)
    ]
    wanted = sorted({each for own in held for each in own})
    stored = {row[0]: row[1:] for row in read_sentence_phones(connection, alignment_id, wanted, unit)}

    def of_sentence(sentence_id: int, example: Example) -> Iterator[Phone]:
        block_id, positions, *columns = stored[sentence_id]
        own = timed_values(example, "position") if is_clip else None
        phones = zip(positions, map(Phone, *columns), strict=True)
        kept = [
            (at, phone) for at, phone in phones if phone.symbol is not None and (own is None or at in own)
        ]
        if not any(example["corrected"]):
            return (phone for _, phone in kept)
        was = {row[0]: Span(*row[1:]) for row in read_word_spans(connection, block_id, sentence_id)}
        now = {at: Span(w.start_s, w.end_s) for at, w in zip(own or was, timed_words(example), strict=True)}
        return (
            Phone(phone.symbol, *carried(phone[1:], was[at], now[at], moved.get(at))) for at, phone in kept
        )

    return [
        [phone for each in own if each in stored for phone in of_sentence(each, example)]
        for own, example in zip(held, sentences, strict=True)
    ]
