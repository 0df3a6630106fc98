"""Tables of first-pass reading times, a row per word."""

import statistics
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate

from corpus.errors import EmphoraError
from corpus.formats.tables import Thousands, parse_number, parse_table
from corpus.records.examples import LabelledSentence, LabelledText
from corpus.text.sentences import split_sentences

READING_TIME = ("gaze_rt", "RTfirstpass", "first_pass", "gaze_duration", "reading_ms")
_COLUMNS = {
    "reading time": READING_TIME,
    "word": ("word", "ia", "token"),
    "trial": ("trialid", "sent_id", "sentence_id", "text_id", "trial"),
    "position": ("ianum", "context_length", "word_pos", "position"),
    "sentence": ("sentence",),
}
_CUTS = (-1, -0.5, 0.5, 1)  # in standard deviations


@dataclass
class _Trial:
    """The words that were on the screen at once. `sentence` is their whole text, if the table gives it."""

    sentence: list[str] | None = None
    words: dict[int, str] = field(default_factory=dict)
    times: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))


def parse_gaze(text: str, name: object) -> LabelledText:
    """Read a table of reading times. Rows may come in any order, and a word's rows are averaged."""
    table = parse_table(text, name, _COLUMNS, ("reading time", "word", "trial", "position"))
    trials: dict[str, _Trial] = defaultdict(_Trial)
    thousands = Thousands(digits=2)
    for line, cells in table.rows:
        thousands.see(cells.get("reading time", ""), line)
        try:
            _add_row(trials, cells, table.headings)
        except ValueError as error:
            raise EmphoraError(f"{name}, line {line}: {error}") from None
    thousands.check(name, in_milliseconds=True)
    known = sum(len(trial.words) for trial in trials.values())
    if known < 0.9 * sum(max(trial.words) - min(trial.words) + 1 for trial in trials.values()):
        raise EmphoraError(f"{name}: many words have no row; add a column `sentence` with the whole text")
    ordered = sorted(trials, key=lambda label: (len(label), label))
    return LabelledText("gaze", [each for label in ordered for each in _sentences(label, trials[label])])


def _add_row(trials: dict[str, _Trial], cells: dict[str, str], headings: dict[str, str]) -> None:
    def number(column: str) -> float | None:
        with suppress(ValueError):
            if (value := parse_number(cells.get(column, ""))) is None or value >= 0:
                return value
        raise ValueError(f"{headings[column]} is {cells[column]!r}; it must be a number from 0 up")

    position, time, word = number("position"), number("reading time"), cells.get("word")
    if position is None or not word or not cells.get("trial"):
        empty = "position" if position is None else "trial" if word else "word"
        raise ValueError(f"{headings[empty]} is empty; fill it in or remove the row")
    # `context_length` counts the words before this one; other positions count from 1.
    index = int(position) - ("context" not in headings["position"].lower())
    trial = trials[cells["trial"]]
    if cells.get("sentence") and trial.sentence is None:
        trial.sentence = cells["sentence"].split()
        trial.words = dict(enumerate(trial.sentence))
    expected = trial.words.get(index, "") if trial.sentence else trial.words.setdefault(index, word)
    if index not in trial.words or _letters(expected) != _letters(word):
        raise ValueError(f"{word!r} is not the word at {headings['position']} {position:.0f} of this text")
    if time is not None:
        trial.times[index].append(time)


def _sentences(label: str, trial: _Trial) -> Iterator[LabelledSentence]:
    """Cut a trial into sentences, giving each word the reading time of the table's word that contains it."""
    indexes = sorted(trial.words)
    text = " ".join(trial.words[index] for index in indexes)
    ends = list(accumulate(len(trial.words[index]) + 1 for index in indexes))
    means = [statistics.fmean(trial.times[index]) if trial.times[index] else None for index in indexes]
    document = split_sentences(text)
    for sentence in document.sentences:
        tokens = sentence.tokens
        times = [means[bisect_right(ends, token.start)] if token.is_word else None for token in tokens]
        printed = document.text[tokens[0].start : tokens[-1].end]
        yield LabelledSentence([token.text for token in tokens], [None] * len(tokens), printed, label, times)


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))


def reading_scale(sentences: Sequence[LabelledSentence]) -> dict[str, float]:
    """The mean and standard deviation over the words that were fixated."""
    times = [time for sentence in sentences for time in sentence.reading_ms or () if time]
    if len(set(times)) < 2:
        raise EmphoraError("the table has too few different reading times to make classes of")
    return {"mean": statistics.fmean(times), "deviation": statistics.pstdev(times)}


def classified(sentence: LabelledSentence, mean: float, deviation: float) -> LabelledSentence:
    """Label each word by its reading time: 0 if it was not fixated, and 1 to 5 from short to long."""

    def label(time: float | None) -> int | None:
        if time is None:
            return None
        return 1 + bisect_right(_CUTS, (time - mean) / deviation) if time else 0

    return replace(sentence, labels=[label(time) for time in sentence.reading_ms or ()])
