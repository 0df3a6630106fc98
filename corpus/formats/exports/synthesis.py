"""Clips with all that a synthesizer learns from, as Parquet files for Hugging Face and as Lhotse cuts."""

import io
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow.parquet
import soundfile

from corpus.audio.clips import to_int16
from corpus.formats.exports import lhotse, speech_clips
from corpus.formats.exports.parquet import schema_of
from corpus.formats.exports.speech_clips import SpeechClip
from corpus.records.examples import Example, Examples, ExampleWord, Sound, timed_values, timed_words
from corpus.records.timing import Phone

LAYOUT = (
    '`datasets.load_dataset("FOLDER")` opens the Parquet files, which have a row per clip with its audio. '
    "`emphatic` and `prominence` have an entry for each of `spoken_words`, and `word_index` gives its place "
    "in `words`, which are as printed. `phones` have stress, with `sil` for a silence and `spn` for a word "
    "whose phones are unknown. `phone_samples` add up to the clip's `samples`, and `phone_word_index` gives "
    "each phone's place in `words`. `cuts_SPLIT.jsonl.gz` has the same for Lhotse, and names the files in "
    "`wavs/` by their full paths. `metadata.csv` has a line `id|printed|spoken` for each clip, with "
    "`*asterisks*` around the emphatic words; `metadata_plain.csv` has none."
)
SILENCE, UNKNOWN = "sil", "spn"
_ORIGIN = ("speaker", "book", "passage", "language")
_FIELDS = {
    "id": "string",
    "audio": "audio",
    "file": "string",
    "sample_rate": "int64",
    "samples": "int64",
    "duration_s": "float64",
    **dict.fromkeys(_ORIGIN, "string"),
    "start_s": "float64",
    "end_s": "float64",
    "text": "string",
    "spoken_text": "string",
    "words": "[string]",
    "word_starts": "[float64]",
    "word_ends": "[float64]",
    "spoken_words": "[string]",
    "word_index": "[int64]",
    "emphatic": "[int64]",
    "prominence": "[float64]",
    "phones": "[string]",
    "phone_samples": "[int64]",
    "phone_durations": "[float64]",
    "phone_word_index": "[int64]",
}
# Hugging Face reads a row group at a time, and advises this many rows for audio.
_ROW_GROUP = 100


def fields_of_rows(data: Examples) -> dict[str, str]:
    return _FIELDS | {name: data.fields[column] for column, name in _further(data).items()}


def _further(data: Examples) -> dict[str, str]:
    """Name each further column in the rows."""
    names = {}
    for column in data.columns:
        name = column
        while name in _FIELDS or (name != column and name in data.columns):
            name = f"word_{name}"
        names[column] = name
    return names


def write_dataset(folder: Path, data: Examples, sound: Sound, home: Path) -> list[str]:
    """`home` is where the folder will be once it is whole."""
    schema, further = schema_of(fields_of_rows(data)), _further(data)
    notes: list[str] = []
    writers: dict[str, pyarrow.parquet.ParquetWriter] = {}
    held: dict[str, list[dict[str, Any]]] = {}

    def flush(split: str) -> None:
        if split not in writers:
            file = stack.enter_context((folder / f"{split}.parquet").open("wb"))
            writers[split] = stack.enter_context(pyarrow.parquet.ParquetWriter(file, schema))
        writers[split].write_table(pyarrow.Table.from_pylist(held.pop(split), schema))

    with ExitStack() as stack, lhotse.manifests(folder) as add:
        for clip in speech_clips.write_speech(folder, data, sound, notes, phones=True):
            row = _row(clip, further)
            for kind, entry in lhotse.clip_entries(row, home, list(further.values())):
                add(kind, clip.split, entry)
            held.setdefault(clip.split, []).append(row)
            if len(held[clip.split]) == _ROW_GROUP:
                flush(clip.split)
        for split in list(held):
            flush(split)
    return notes


def _row(clip: SpeechClip, further: Mapping[str, str]) -> dict[str, Any]:
    example: Example = clip.example
    words, rate, length = timed_words(example), clip.rate, len(clip.samples)
    places = [n for n, word in enumerate(words) for _ in word.spoken.split()]

    def sample_at(time_s: float) -> int:
        return min(max(round((time_s - clip.start_s) * rate), 0), length)

    timed = [(p.symbol, n, sample_at(p.start_s), sample_at(p.end_s)) for n, p in _phones(words, clip.phones)]
    symbols, owners, samples = zip(*_filled(timed, length), strict=True)
    flac = io.BytesIO()
    soundfile.write(flac, to_int16(clip.samples), rate, format="FLAC")
    return {
        "id": example["id"],
        "audio": {"bytes": flac.getvalue(), "path": f"{example['id']}.flac"},
        "file": clip.file,
        "sample_rate": rate,
        "samples": length,
        "duration_s": length / rate,
        **{name: example[name] for name in _ORIGIN},
        "start_s": round(clip.start_s, 6),
        "end_s": round(clip.start_s + length / rate, 6),
        "text": example["text"],
        "spoken_text": speech_clips.spoken_text(example, ""),
        "words": [word.text for word in words],
        "word_starts": [sample_at(word.start_s) / rate for word in words],
        "word_ends": [sample_at(word.end_s) / rate for word in words],
        "spoken_words": [part for word in words for part in word.spoken.split()],
        "word_index": places,
        "emphatic": [words[n].emphatic for n in places],
        "prominence": [words[n].prominence for n in places],
        "phones": list(symbols),
        "phone_samples": list(samples),
        "phone_durations": [each / rate for each in samples],
        "phone_word_index": list(owners),
        **{
            name: [values[n] for n in places]
            for column, name in further.items()
            for values in [timed_values(example, column)]
        },
    }


def _phones(words: Sequence[ExampleWord], phones: Sequence[Phone]) -> Iterator[tuple[int, Phone]]:
    """Yield each phone with the index of its word."""
    starts = [word.start_s for word in words]
    own: list[list[Phone]] = [[] for _ in words]
    for phone in phones:
        own[max(bisect_right(starts, (phone.start_s + phone.end_s) / 2) - 1, 0)].append(phone)
    for index, word in enumerate(words):
        yield from ((index, phone) for phone in own[index] or [Phone(UNKNOWN, word.start_s, word.end_s)])


def _filled(
    phones: Sequence[tuple[str, int, int, int]], length: int
) -> Iterator[tuple[str, int | None, int]]:
    """Yield each phone's symbol, word and number of samples, with silences that fill the rest of the clip."""
    done = 0
    for index, (symbol, word, start, end) in enumerate(phones):
        # Rounding may leave one sample between neighbours, or at either end.
        if start > done + 1:
            yield SILENCE, None, start - done
            done = start
        end = length if index + 1 == len(phones) and end + 2 >= length else max(end, done)
        yield symbol, word, end - done
        done = end
    if done < length:
        yield SILENCE, None, length - done
