"""A dataset passage by passage, with the recordings and phones that the speech formats need."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from corpus.datasets.dataset import Dataset
from corpus.db.connection import Connection
from corpus.errors import EmphoraError
from corpus.formats.examples import SPLITS, Audio, Part
from corpus.intake.files import digest
from corpus.timing import Phone


class _Source(NamedTuple):
    key: str
    alignment_id: int
    duration_s: float
    audio: str | None
    audio_digest: str | None
    places: list[str]


def read_parts(dataset: Dataset, audio: bool, phones: bool) -> Iterator[Part]:
    connection = dataset.connection
    rows = connection.execute(
        """
        select
            number, key, alignment_id, duration_s, source.audio, audio_digest,
            array(
                select audio from store.revision where passage_id = alignment.passage_id and audio is not null
            )
        from store.dataset_source as source join store.alignment on alignment.id = alignment_id
        where version_id = %s
        """,
        [dataset.id],
    )
    sources = {number: _Source(*rest) for number, *rest in rows}
    recording = cache(lambda number: _recording(sources[number], dataset))
    for split in SPLITS:
        for number, ids, sentences in dataset.by_passage(split):
            source = sources[number]
            found = _phones(connection, source.alignment_id, ids) if phones else {}
            sound = recording(number) if audio else None
            yield Part(
                split, source.key, source.duration_s, sound, sentences, [found.get(i, []) for i in ids]
            )


def _recording(source: _Source, dataset: Dataset) -> Audio | None:
    """The very audio that was aligned: where it was, or where a later ingest saw it."""
    from corpus.audio.decode import describe

    if source.audio is None:
        return None
    present = [path for path in map(Path, dict.fromkeys([source.audio, *source.places])) if path.is_file()]
    for path in present:
        if digest(path).hex() == source.audio_digest:
            info = describe(path)
            return Audio(source.audio, path, info.rate, info.channels)
    raise EmphoraError(
        f"{source.audio} {'is not the recording that is in' if present else 'is missing, and is needed by'} "
        f"{dataset}; put the original back, or ingest it again from where it is now"
    )


def _phones(connection: Connection, alignment_id: int, sentence_ids: list[int]) -> dict[int, list[Phone]]:
    rows = connection.execute(
        """
        select sentence_id, symbols, starts, ends
        from store.sentence_phones join store.block on block.id = block_id
        where alignment_id = %s and sentence_id = any(%b::int[])
        """,
        [alignment_id, sentence_ids],
        binary=True,
    )
    return {sentence: list(map(Phone, *columns)) for sentence, *columns in rows}
