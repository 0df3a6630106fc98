"""A recording or a file of timed words, cut into sentences by a boundary model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from corpus.audio import AUDIO_SUFFIXES
from corpus.errors import EmphoraError, UsageError
from corpus.formats.alignments.reading import read_alignments, unzipped
from corpus.formats.alignments.textgrid import Interval, format_textgrid
from corpus.formats.documents.subtitles import format_subrip
from corpus.ingest.imports.reading import own_name
from corpus.ingest.imports.sources import Folder, recording_name
from corpus.ingest.imports.words import spoken_with_places
from corpus.records.timed import ImportedWord
from training.segmentation.models import Segmenter
from training.segmentation.streams import bare, voices

_UNTIMED_SUFFIXES = (".srt", ".vtt", ".epub", ".html", ".md")
_BREAK_S = 3


class PredictedSentence(NamedTuple):
    """One whose words all lack times is put, with no length, where its speaker had got to."""

    start_s: float
    end_s: float
    speaker: str | None
    text: str


@dataclass(frozen=True)
class Segmented:
    """One recording. `labels` has 1 for each of `words`, the input's, that ends a sentence."""

    name: str
    words: list[ImportedWord]
    labels: list[int]
    english: bool = True

    @property
    def tokens(self) -> list[str]:
        return [word.label for word in self.words]

    @property
    def sentences(self) -> list[PredictedSentence]:
        """In the order of their starts. Each speaker's words make their own."""
        words, places = spoken_with_places(self.words, self.english)
        ends = with_breaks(self.words, self.labels, self.english)
        sentences = []
        for voice in voices(words, range(len(words))):
            reached = next((words[n].start_s for n in voice if words[n].start_s is not None), None) or 0.0
            last = max((n for n, index in enumerate(voice) if bare(words[index].label)), default=0)
            own: list[ImportedWord] = []
            for number, index in enumerate(voice):
                own.append(words[index])
                if (ends[places[index]] and number < last) or index == voice[-1]:
                    start = min((word.start_s for word in own if word.start_s is not None), default=reached)
                    reached = max((word.end_s for word in own if word.end_s is not None), default=reached)
                    sentences.append(
                        PredictedSentence(start, reached, own[0].speaker, " ".join(w.label for w in own))
                    )
                    own = []
        return sorted(sentences, key=lambda sentence: sentence.start_s)

    def as_srt(self) -> str:
        sentences = self.sentences
        named = len({sentence.speaker for sentence in sentences}) > 1
        return format_subrip(
            # A player never shows a cue that has no length.
            (start, end if end > start else start + 1, f"{speaker}: {text}" if named and speaker else text)
            for start, end, speaker, text in sentences
        )

    def as_textgrid(self) -> str:
        """A tier of sentences and one of words, for each speaker."""
        words = spoken_with_places(self.words, self.english)[0]
        named = len({word.speaker for word in words}) > 1
        spans = [("sentences", *sentence) for sentence in self.sentences]
        spans += [("words", word.start_s, word.end_s, word.speaker, word.label) for word in words]  # type: ignore[misc]
        tiers: dict[str, list[Interval]] = defaultdict(list)
        for kind, start, end, speaker, text in sorted(spans, key=lambda span: span[3] or ""):
            if start is not None:
                tiers[f"{speaker} - {kind}" if named and speaker else kind].append((start, end, text))
        return format_textgrid(tiers)


def with_breaks(words: Sequence[ImportedWord], labels: Sequence[int], english: bool) -> list[int]:
    """The labels, and 1 wherever a speaker breaks off for long: no line or cue should span another's turn."""
    spoken, places = spoken_with_places(words, english)
    ends = list(labels)
    for voice in voices(spoken, (index for index, word in enumerate(spoken) if bare(word.label))):
        for before, after in pairwise(voice):
            end_s, start_s = spoken[before].end_s, spoken[after].start_s
            if end_s is not None and start_s is not None and start_s - end_s > _BREAK_S:
                ends[places[before]] = 1
    return ends


class Input(NamedTuple):
    name: str
    words: list[ImportedWord]
    audio: Path | None


def read_input(
    model: Segmenter,
    path: Path,
    audio: Path | None = None,
    recording: str | None = None,
    tiers: Sequence[str] = (),
    report: Callable[[str], None] | None = None,
) -> list[Input]:
    """The recordings of a file of timed words, or the words that are heard in an audio file."""
    report = report or (lambda _: None)
    if path.suffix.lower() in AUDIO_SUFFIXES:
        if audio or recording or tiers:
            raise UsageError(f"--audio, --recording and --tier are for files of words, and {path} is audio")
        return [Input(own_name(path), _recognised(model, path, report), path)]
    if unzipped(path).suffix.lower() in _UNTIMED_SUFFIXES:
        raise EmphoraError(f"{path} has no times for its words; give a recording, a CTM or a word table")
    found = {
        recording_name(timed.name or own_name(path)): [word for word in timed.words if word.label.strip()]
        for timed in read_alignments(path, model.language, tiers)
    }
    if recording is not None and recording not in found:
        raise UsageError(f"{path} has no recording {recording!r}; its first is {next(iter(found))!r}")
    names = list(found) if recording is None else [recording]
    if audio and len(names) > 1:
        raise UsageError(f"{path} holds {len(names)} recordings; say with --recording which {audio} is")
    if audio and not audio.is_file():
        raise EmphoraError(f"{audio} is not a file; give the recording of these words")
    beside = Folder(path.parent).recordings
    default = audio or (beside.get(own_name(path).casefold()) if len(found) == 1 else None)
    inputs = [Input(name, found[name], audio or beside.get(name.casefold(), default)) for name in names]
    for name, words, _ in inputs:
        if model.about["model"] != "text" and not any(word.start_s is not None for word in words):
            raise EmphoraError(f"{path}: {name!r} has no words with times; check that it is the right file")
    if model.about.get("uses") and not all(each.audio for each in inputs):
        report("No audio was found, so pitch and energy are not used; --audio names it.")
    return inputs


def segment(model: Segmenter, inputs: Sequence[Input]) -> Iterator[Segmented]:
    for name, words, audio in inputs:
        yield Segmented(name, words, model.labels(words, audio), model.english)


def _recognised(model: Segmenter, audio: Path, report: Callable[[str], None]) -> list[ImportedWord]:
    from corpus.align.sphinx.recognise import recognise

    if not model.english:
        raise EmphoraError(
            f"the model is for {model.language}, and only English can be recognised; "
            "give the words as a CTM, a word table or Whisper's JSON"
        )
    minutes = 0

    def progress(seconds: float) -> None:
        nonlocal minutes
        if seconds // 60 > minutes:
            minutes = int(seconds // 60)
            report(f"Recognised {minutes} min of {audio.name}")

    if not (words := recognise(audio, progress)):
        raise EmphoraError(f"{audio}: no words are heard in it; check that it is the right recording")
    return words
