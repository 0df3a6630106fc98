"""Examples as Lhotse manifests."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import soundfile

from corpus.records.examples import Audio, Example, Examples, Part, timed_values, timed_words
from corpus.records.timing import Phone

LAYOUT = (
    "Lhotse manifests for each split: a recording per passage, and a supervision and a cut per sentence. "
    "A supervision has word and phone alignments, and `emphatic` and `levels` for each of its words. "
    "The recordings are named by the paths they had when the dataset was {}."
)
ADDED_IN_LAYOUT_2 = (
    "Those lists, and `prominence` where the labels come from it, follow the words of `normalized_text`. "
    "A printed word may be several of them, and `word_index` gives each one's place in the word alignment."
)


def write_dataset(folder: Path, data: Examples, as_frozen: bool = False) -> list[str]:
    """Name each recording where it is now or, `as_frozen`, where it was when the version was frozen."""
    silent = set()
    with manifests(folder) as add:
        for part in data.parts(audio=True, phones=True):
            if part.audio is None:
                silent.add(part.key)
            for kind, entry in _entries(part, data.layout, as_frozen):
                add(kind, part.split, entry)
    return [f"{len(silent):,} passage(s) have no audio, and so only supervisions."] if silent else []


@contextmanager
def manifests(folder: Path) -> Iterator[Callable[[str, str, dict[str, Any]], None]]:
    """Give a function that adds an entry to the manifest of its kind and split."""
    files: dict[str, gzip.GzipFile] = {}

    def add(kind: str, split: str, entry: dict[str, Any]) -> None:
        if (name := f"{kind}_{split}.jsonl.gz") not in files:
            # No time in the header, so that the bytes are always the same.
            files[name] = stack.enter_context(gzip.GzipFile(folder / name, "wb", 4, mtime=0))
        files[name].write(json.dumps(entry).encode() + b"\n")

    with ExitStack() as stack:
        yield add


def clip_entries(
    row: Mapping[str, Any], folder: Path, columns: Iterable[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Describe a row of a synthesis export, whose file in `folder` is a recording of its own."""
    rate, samples = row["sample_rate"], row["phone_samples"]
    recording = _described(row["id"], str(folder / row["file"]), rate, row["samples"], 1)
    words = zip(row["words"], row["word_starts"], row["word_ends"], strict=True)
    phones = zip(row["phones"], accumulate(samples, initial=0), samples, strict=False)
    lists = ("emphatic", "prominence", "word_index", "phone_samples", "phone_word_index", *columns)
    custom = {name: row[name] for name in ("spoken_text", *lists)}
    span = {"id": row["id"], "start": 0.0, "duration": row["duration_s"], "channel": 0}
    supervision = {
        **span,
        "recording_id": row["id"],
        **_about(row),
        "custom": custom | {"normalized_text": " ".join(row["spoken_words"])},
        "alignment": {
            "word": [_item(*word, 0) for word in words],
            "phone": [[symbol, start / rate, length / rate, None] for symbol, start, length in phones],
        },
    }
    yield "recordings", recording
    yield "supervisions", supervision
    yield "cuts", span | {"supervisions": [supervision], "recording": recording, "type": "MonoCut"}


def named_recordings(folder: Path) -> dict[str, str]:
    """Read the path that an export gives each recording, by the recording's id."""
    named: dict[str, str] = {}
    for path in folder.glob("recordings_*.jsonl.gz"):
        with gzip.open(path) as lines:
            named |= {each["id"]: each["sources"][0]["source"] for each in map(json.loads, lines)}
    return named


def _entries(part: Part, layout: int, as_frozen: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    if recording := part.audio and _recording(part, part.audio, as_frozen):
        yield "recordings", recording
    delay_s = part.audio.delay_s if part.audio else 0  # Lhotse counts from where a video's sound starts
    for sentence, phones in zip(part.sentences, part.phones, strict=True):
        if sentence["start_s"] is None:
            continue
        start = max(sentence["start_s"] - delay_s, 0)
        end = min(sentence["end_s"] - delay_s, recording["duration"]) if recording else sentence["end_s"]
        if (duration := round(end - start, 6)) <= 0:
            continue
        span = {"id": sentence["id"], "start": start, "duration": duration, "channel": 0}
        if part.audio and part.audio.channels > 1:
            span["channel"] = list(range(part.audio.channels))
        supervision = {
            **span,
            "recording_id": part.key,
            **_annotations(sentence, phones, layout, part.columns, delay_s),
        }
        yield "supervisions", supervision
        if recording:
            # In a cut, a supervision's start counts from the cut's; its alignments do not.
            cut = {**span, "supervisions": [supervision | {"start": 0.0}], "recording": recording}
            yield "cuts", cut | {"type": "MultiCut" if span["channel"] else "MonoCut"}


def _recording(part: Part, audio: Audio, as_frozen: bool) -> dict[str, Any]:
    rate = audio.rate
    # Lhotse reads with libsndfile where it can, which decodes Opus at its original rate and not at 48 kHz.
    with suppress(soundfile.LibsndfileError):
        rate = soundfile.info(audio.path).samplerate
    samples = round((part.duration_s - audio.delay_s) * rate)
    return _described(part.key, audio.named if as_frozen else str(audio.path), rate, samples, audio.channels)


def _described(name: str, path: str, rate: int, samples: int, channel_count: int) -> dict[str, Any]:
    channels = list(range(channel_count))
    return {
        "id": name,
        "sources": [{"type": "file", "channels": channels, "source": path}],
        "sampling_rate": rate,
        "num_samples": samples,
        "duration": samples / rate,
        "channel_ids": channels,
    }


def _annotations(
    sentence: Example, phones: list[Phone], layout: int, columns: Iterable[str], delay_s: float
) -> dict[str, Any]:
    words = timed_words(sentence)
    alignment = {"word": [_item(word.text, word.start_s, word.end_s, delay_s) for word in words]}
    if phones:
        alignment["phone"] = [_item(*phone, delay_s) for phone in phones]
    # "queen-mother" and "1984" are each one word in print and several in speech, which share its label.
    places = [n for n, word in enumerate(words) for _ in (word.spoken.split() if layout > 1 else [word])]
    custom: dict[str, Any] = {
        "emphatic": [words[n].emphatic for n in places],
        "levels": [words[n].level for n in places],
    }
    if "prominence" in sentence:
        custom["prominence"] = [words[n].prominence for n in places]
    for name in columns:
        values = timed_values(sentence, name)
        custom[name] = [values[n] for n in places]
    if layout > 1:
        custom["word_index"] = places
    spoken = " ".join(word.spoken for word in words)
    return {**_about(sentence), "custom": {**custom, "normalized_text": spoken}, "alignment": alignment}


def _about(sentence: Mapping[str, Any]) -> dict[str, str]:
    return {name: sentence[name] for name in ("text", "language", "speaker") if sentence[name] is not None}


def _item(symbol: str, start_s: float, end_s: float, delay_s: float) -> list[Any]:
    return [symbol, round(start_s - delay_s, 6), round(end_s - start_s, 6), None]
