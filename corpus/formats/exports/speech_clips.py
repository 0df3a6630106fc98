"""Examples as a speech-synthesis dataset laid out like LJ Speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.audio.clips import as_wav, read_spans, resampled
from corpus.audio.decode import Samples
from corpus.audio.loudness import TRUE_PEAK_DB, at_loudness
from corpus.errors import EmphoraError
from corpus.records.examples import Example, Examples, Sound
from corpus.records.rows import spreadsheet_safe
from corpus.records.timing import Phone, Span

LAYOUT = (
    "`wavs/` has a mono 16-bit clip per sentence. `metadata.csv` has a line `id|printed|spoken` for each, "
    "with `*asterisks*` around the emphatic words of the spoken form; `metadata_plain.csv` has none. "
    "`train.csv`, `dev.csv` and `test.csv` divide the lines of `metadata.csv`."
)
_FULL_SCALE = 32767 / 32768


class SpeechClip(NamedTuple):
    """A clip as it was written to `file`. Its first sample is at `start_s` in the recording."""

    split: str
    example: Example
    phones: list[Phone]
    file: str
    samples: Samples
    rate: int
    start_s: float


def write_dataset(folder: Path, data: Examples, sound: Sound) -> list[str]:
    notes: list[str] = []
    for _ in write_speech(folder, data, sound, notes):
        pass
    return notes


def write_speech(
    folder: Path, data: Examples, sound: Sound, notes: list[str], phones: bool = False
) -> Iterator[SpeechClip]:
    """Write the WAV files and their lines of text, and yield each clip. At the end, add to the `notes`."""
    (folder / "wavs").mkdir()
    written = left_out = quieter = 0
    for part in data.parts(audio=True, phones=phones, stress=True, padding_s=sound.padding or 0):
        kept = [n for n, each in enumerate(part.sentences) if part.audio and each["end_s"] != each["start_s"]]
        written, left_out = written + len(kept), left_out + len(part.sentences) - len(kept)
        if not part.audio:
            continue
        for name, mark in (("metadata", "*"), ("metadata_plain", ""), (part.split, "*")):
            with (folder / f"{name}.csv").open("a", encoding="utf-8", newline="\n") as file:
                file.writelines(_line(part.sentences[n], mark) for n in kept)
        spans = {
            n: part.padded.get(n) or Span(*map(part.sentences[n].__getitem__, Span._fields)) for n in kept
        }
        kept.sort(key=spans.__getitem__)
        own_rate, rate = part.audio.rate, sound.sample_rate or part.audio.rate
        cuts = read_spans(part.audio.path, [spans[n] for n in kept], own_rate)
        for n, cut in zip(kept, cuts, strict=True):
            samples = cut if rate == own_rate else resampled(cut, own_rate, rate)
            if sound.loudness is not None:
                samples, is_quieter = at_loudness(samples, rate, sound.loudness)
                quieter += is_quieter
            elif sound != Sound() and (peak := np.abs(samples).max(initial=0)) > _FULL_SCALE:
                samples = samples * (_FULL_SCALE / peak)  # decoding and resampling can overshoot
            name = f"wavs/{part.sentences[n]['id']}.wav"
            (folder / name).write_bytes(as_wav(samples, rate))
            start_s = round(spans[n].start_s * own_rate) / own_rate
            yield SpeechClip(part.split, part.sentences[n], part.phones[n], name, samples, rate, start_s)
    if not written:
        raise EmphoraError("these passages have no audio to cut clips from; import them with their audio")
    if left_out:
        notes.append(f"Left out {left_out:,} sentence(s) that have no audio.")
    if quieter:
        notes.append(
            f"{quieter:,} of {written:,} clip(s) are quieter than {sound.loudness:g} LUFS, so that no peak "
            f"passes {TRUE_PEAK_DB:g} dBTP; a lower --loudness makes them even."
        )


def spoken_text(sentence: Example, mark: str) -> str:
    """Write the sentence as it was read aloud, with `mark` on either side of each emphatic word."""
    return " ".join("".join(_spoken(sentence, mark)).split())


def _line(sentence: Example, mark: str) -> str:
    # The format has no quoting, so a field cannot hold its separator.
    texts = (sentence["text"], spoken_text(sentence, mark))
    fields = (spreadsheet_safe(" ".join(text.replace("|", " ").split())) for text in texts)
    return "|".join([sentence["id"], *fields]) + "\n"


def _spoken(sentence: Example, mark: str) -> Iterator[str]:
    """Yield the sentence as it was read aloud, with its punctuation spaced as it was printed."""
    text, position, after_word = sentence["text"], 0, False
    columns = (sentence[name] for name in ("tokens", "is_word", "spoken", "status", "labels"))
    for token, is_word, spoken, status, emphatic in zip(*columns, strict=True):
        found = text.find(token, position)
        if found < 0 or any(map(str.isspace, text[position:found])) or (is_word and after_word):
            yield " "
        position, after_word = found + len(token) if found >= 0 else position, is_word
        if status != "unspoken":
            said = (spoken or token).replace("*", "")
            yield f"{mark}{said}{mark}" if emphatic else said
