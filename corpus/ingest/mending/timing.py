"""Time the sentences of a mended text. One whose words have not changed keeps its times."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, pairwise

from corpus.align.aligner import Spoken, align_together
from corpus.align.sphinx.features import RATE, SILENT_BELOW, compute_cepstra
from corpus.align.sphinx.model import AcousticModel
from corpus.align.talk import TalkLine, hull, joined, outside
from corpus.align.utterances import moved_later
from corpus.align.verdicts import UNSPOKEN
from corpus.audio.clips import resampled
from corpus.audio.decode import mix
from corpus.audio.seeking import Tape, open_tape
from corpus.records.document import Document, Readings, Sentence
from corpus.records.passages import Recording
from corpus.records.timing import AlignedWord, Alignment, Span
from corpus.text.language import find_language
from corpus.text.lexicon import Lexicon, pronounce

# A sentence is looked for this far beyond its old times, and further for each of its words that had none.
_SLACK_S, _WORD_S = 1.0, 0.6
_LONGEST_GAP_S = 120
_SHORTEST_S = 0.1
# The same speaker's nearest sentences are aligned along with it, so that the voice is known.
_COMPANY_S, _MARGIN_S = 20, 0.1


def retimed(
    document: Document, present: Recording, original: Recording, lexicon: Lexicon, model: AcousticModel
) -> Alignment:
    """Align `document`, which has the sentences of `present` and of `original` but for some words."""
    lines, unmatched = _lines(present), present.alignment.unmatched
    versions = zip(document.sentences, present.document.sentences, original.document.sentences, strict=True)
    changed = {
        index: _texts(new) == _texts(first)
        for index, (new, old, first) in enumerate(versions)
        if _texts(new) != _texts(old)
    }
    language, duration_s = find_language(present.passage.book.language), present.alignment.duration_s
    assert present.passage.audio
    with closing(open_tape(present.passage.audio, duration_s)) as tape:
        for index, is_restored in changed.items():
            sentence = document.sentences[index]
            room = _room(lines, index, len(sentence.words), duration_s)
            if is_restored:
                words, heard = _lines(original)[index].words, original.alignment.unmatched
            else:
                company = dict(_company(lines, index, changed))
                readings = [
                    pronounce(replace(document, sentences=(document.sentences[each],)), lexicon, language)
                    for each in (index, *company)
                ]
                by_channel = len({line.speaker for line in lines}) > 1
                words, heard = _align(tape, [room, *company.values()], readings, model, by_channel)
            lines[index].words = words
            elsewhere = [Span(-1, room.start_s), Span(room.end_s, duration_s + 1)]
            others = [span for line in lines if line is not lines[index] and (span := line.found)]
            unmatched = outside(unmatched, [room]) + outside(heard, elsewhere + others)
    return Alignment([word for line in lines for word in line.words], joined(unmatched), duration_s)


def _texts(sentence: Sentence) -> list[str]:
    return [word.text for word in sentence.words]


def _lines(recording: Recording) -> list[TalkLine]:
    sentences = recording.document.sentences
    edges = pairwise(accumulate((len(each.words) for each in sentences), initial=0))
    return [
        TalkLine(first, each.speaker, None, recording.alignment.words[first:stop])
        for each, (first, stop) in zip(sentences, edges, strict=True)
    ]


def _room(lines: Sequence[TalkLine], index: int, words: int, duration_s: float) -> Span:
    """Return the time in which a sentence may lie without taking any from its neighbours."""
    line = lines[index]
    if not (found := line.found):
        start_s = next((span.end_s for each in reversed(lines[:index]) if (span := each.found)), 0.0)
        end_s = next((span.start_s for each in lines[index:] if (span := each.found)), duration_s)
        if end_s - start_s <= _LONGEST_GAP_S:
            return Span(start_s, max(start_s, end_s))
        return Span(start_s, start_s + _LONGEST_GAP_S) if start_s else Span(end_s - _LONGEST_GAP_S, end_s)
    slack_s = _SLACK_S + _WORD_S * max(words - sum(word.start_s is not None for word in line.words), 0)
    others = [span for each in lines if each is not line and (span := each.found)]
    before = (min(span.end_s, found.start_s) for span in others if span.start_s < found.start_s)
    after = (max(span.start_s, found.end_s) for span in others if span.end_s > found.end_s)
    return Span(max(0, found.start_s - slack_s, *before), min(duration_s, found.end_s + slack_s, *after))


def _company(lines: Sequence[TalkLine], index: int, changed: dict[int, bool]) -> Iterator[tuple[int, Span]]:
    heard_s = 0.0
    for other in sorted(range(len(lines)), key=lambda each: abs(each - index)):
        line = lines[other]
        is_sure = other not in changed and line.aligned == len(line.words)
        if is_sure and line.speaker == lines[index].speaker and (span := hull(line.words)):
            yield other, Span(max(span.start_s - _MARGIN_S, 0), span.end_s + _MARGIN_S)
            if (heard_s := heard_s + span.end_s - span.start_s) > _COMPANY_S:
                return


def _align(
    tape: Tape, spans: Sequence[Span], readings: Sequence[Readings], model: AcousticModel, by_channel: bool
) -> tuple[list[AlignedWord], list[Span]]:
    """Return the first sentence's words and unmatched speech, from the mix or the channel that fits best."""
    start_s, end_s = spans[0]
    best = Alignment([UNSPOKEN] * len(readings[0]), [], 0)
    if end_s - start_s < _SHORTEST_S:
        return best.words, []
    sounds = [tape.read_channels(round(a * tape.rate), round(b * tape.rate)) for a, b in spans]
    channels = sounds[0].shape[1]
    for channel in (None, *range(channels if by_channel and channels > 1 else 0)):
        monos = (mix(each) if channel is None else each[:, channel] for each in sounds)
        cepstra = [compute_cepstra([resampled(each, tape.rate, RATE)]) for each in monos]
        if cepstra[0].loudness >= SILENT_BELOW:
            parts = [Spoken(*each) for each in zip(cepstra, readings, strict=True)]
            best = max(align_together(parts, model)[0], best, key=_trust)
    unmatched = [Span(round(a + start_s, 3), round(b + start_s, 3)) for a, b in best.unmatched]
    return [_within(moved_later(word, start_s), start_s, end_s) for word in best.words], unmatched


def _trust(alignment: Alignment) -> float:
    return sum(word.confidence or 0 for word in alignment.words if word.start_s is not None)


def _within(word: AlignedWord, start_s: float, end_s: float) -> AlignedWord:
    """Keep a word from reaching into a neighbour by the rounding of its times."""
    if word.start_s is None or word.end_s is None:
        return word
    phones = tuple(
        each._replace(start_s=max(each.start_s, start_s), end_s=min(each.end_s, end_s))
        for each in word.phones
    )
    return word._replace(start_s=max(word.start_s, start_s), end_s=min(word.end_s, end_s), phones=phones)
