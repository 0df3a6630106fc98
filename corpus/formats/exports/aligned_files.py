"""One aligned recording as a TextGrid, JSON, CSV or subtitles."""

import io
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from corpus.formats.alignments.textgrid import Interval, format_textgrid
from corpus.formats.documents.subtitles import format_subrip, format_webvtt
from corpus.formats.exports.dataset_grids import event_tier
from corpus.records.aligned import AlignedSpeech, SpokenSentence
from corpus.records.cells import json_text, write_csv

# Words and phones come first, as in the Montreal Forced Aligner's grids: scripts go by the tiers' numbers.
_FIRST_TIERS, _FURTHER_TIERS = ("words", "phones"), ("status", "emphatic", "prominence", "sentences")
# Two lines of a subtitle, and the longest that one should stay.
_CUE_CHARACTERS, _CUE_S = 84, 7.0
_MOST_UNSPOKEN_SHOWN = 3
# In choosing where to break a cue, punctuation counts as a pause of this length.
_PUNCTUATION_S = 0.3


class _Piece(NamedTuple):
    """A word with the punctuation around it."""

    start_s: float
    end_s: float
    text: str


def _textgrid(speech: AlignedSpeech) -> str:
    speakers = list(dict.fromkeys(sentence.speaker for sentence in speech.sentences))
    prefixes = {each: f"{each or 'unknown'} - " if len(speakers) > 1 else "" for each in speakers}
    tiers: dict[str, list[Interval]] = {
        prefix + kind: []
        for kinds in (_FIRST_TIERS, _FURTHER_TIERS)
        for prefix in prefixes.values()
        for kind in kinds
    }
    for sentence in speech.sentences:
        prefix = prefixes[sentence.speaker]
        if sentence.start_s is not None and sentence.end_s is not None:
            tiers[f"{prefix}sentences"].append((sentence.start_s, sentence.end_s, sentence.text))
        for word in sentence.words:
            if word.start_s is None or word.end_s is None:
                continue
            labels = {"words": word.word, "status": word.status}
            if word.prominence is not None:
                labels |= {"emphatic": str(int(bool(word.emphatic))), "prominence": f"{word.prominence:g}"}
            for kind, label in labels.items():
                tiers[prefix + kind].append((word.start_s, word.end_s, label))
            tiers[f"{prefix}phones"] += [(each.start_s, each.end_s, each.symbol) for each in word.phones]
    tiers["unmatched"] = [(*span, "speech") for span in speech.unmatched]
    return format_textgrid(tiers | event_tier(each[:4] for each in speech.events), end_s=speech.duration_s)


def _json(speech: AlignedSpeech) -> str:
    """Write an object with a line for each word and each sentence."""
    words = [each._asdict() | {"phones": [phone._asdict() for phone in each.phones]} for each in speech]
    sentences = [
        {"sentence": number} | dict(zip(each._fields[:-1], each, strict=False))
        for number, each in enumerate(speech.sentences, 1)
    ]
    lists: dict[str, list[dict[str, Any]]] = {
        "words": words,
        "sentences": sentences,
        "unmatched": [each._asdict() for each in speech.unmatched],
        "events": [each._asdict() for each in speech.events],
    }
    parts = [
        f'"{name}": [' + ",".join(f"\n{json_text(x)}" for x in items) + "\n]" for name, items in lists.items()
    ]
    return f'{{"duration_s": {json_text(speech.duration_s)},\n' + ",\n".join(parts) + "}\n"


def _csv(speech: AlignedSpeech) -> str:
    write_csv(speech.rows(), file := io.StringIO())
    return file.getvalue()


def _subrip(speech: AlignedSpeech) -> str:
    """SubRip has no place for a speaker, so each turn opens with the name."""
    return format_subrip(
        (start_s, end_s, f"{speaker}: {text}" if speaker and not number else text)
        for speaker, turn in groupby(_cues(speech), lambda cue: cue[3])
        for number, (start_s, end_s, text, _) in enumerate(turn)
    )


def _cues(speech: AlignedSpeech) -> list[tuple[float, float, str, str | None]]:
    """List the cues in order of time. They name their speakers only if there are several."""
    several = len({sentence.speaker for sentence in speech.sentences}) > 1
    cues = [
        (
            cue[0].start_s,
            cue[-1].end_s,
            "".join(each.text for each in cue),
            sentence.speaker if several else None,
        )
        for sentence in speech.sentences
        for cue in _broken(_pieces(sentence))
    ]
    return sorted(cues, key=lambda cue: cue[:2])


def _pieces(sentence: SpokenSentence) -> list[_Piece]:
    """Cut a sentence's text at its spoken words. A few unspoken words stay, so that the rest still reads."""
    cuts, reached = [], 0
    for word in sentence.words:
        start = sentence.text.index(word.word, reached)
        cuts.append(sentence.text.rfind(" ", reached, start) + 1 or start)
        reached = start + len(word.word)
    texts = (sentence.text[start:end] for start, end in zip([0, *cuts[1:]], [*cuts[1:], None], strict=True))
    pieces: list[_Piece] = []
    unspoken: list[str] = []

    def kept() -> str:
        text = "".join(unspoken) if len(unspoken) <= _MOST_UNSPOKEN_SHOWN else ""
        unspoken.clear()
        return text

    for word, text in zip(sentence.words, texts, strict=True):
        if word.start_s is None or word.end_s is None:
            unspoken.append(text)
        else:
            pieces.append(_Piece(word.start_s, word.end_s, kept() + text))
    return pieces and [*pieces[:-1], pieces[-1]._replace(text=pieces[-1].text + kept())]


def _broken(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Divide what is too long for one cue, at a pause or a punctuation mark near its middle."""
    if not pieces:
        return
    length, seconds = sum(len(each.text) for each in pieces), pieces[-1].end_s - pieces[0].start_s
    if len(pieces) == 1 or (length <= _CUE_CHARACTERS and seconds <= _CUE_S):
        yield pieces
        return

    def fitness(at: int) -> float:
        before, share = pieces[at - 1], at / len(pieces)
        gap_s = pieces[at].start_s - before.end_s + _PUNCTUATION_S * (not before.text.strip()[-1].isalnum())
        return (gap_s + 0.05) * share * (1 - share)

    at = max(range(1, len(pieces)), key=fitness)
    yield from _broken(pieces[:at])
    yield from _broken(pieces[at:])


# By the name that `--to` takes: the files' suffix, and the function that gives their text.
WRITERS: dict[str, tuple[str, Callable[[AlignedSpeech], str]]] = {
    "textgrid": (".TextGrid", _textgrid),
    "json": (".json", _json),
    "csv": (".csv", _csv),
    "srt": (".srt", _subrip),
    "vtt": (".vtt", lambda speech: format_webvtt(_cues(speech))),
}
