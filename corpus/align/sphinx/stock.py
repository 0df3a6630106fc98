"""Time located sentences again with pocketsphinx's own decoder, as Chen and Pan did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from pocketsphinx import Decoder

from corpus.align.sphinx.features import FRAME_RATE, RATE
from corpus.audio.clips import read_spans, to_int16
from corpus.audio.decode import Samples
from corpus.records.document import Document, Readings
from corpus.records.timing import AlignedWord, Alignment, Phone, Span, Status

# The decoder's phone pass needs memory in the square of the length.
LONGEST_PIECE_S = 30.0
PADDING_S = 0.25
PEAK = 0.5


@dataclass(frozen=True, slots=True)
class Utterance:
    """Words of one sentence that were spoken in a row, and the audio that is theirs alone."""

    words: list[int]
    span: Span


def new_decoder() -> Decoder:
    return Decoder(lm=None, dict=None, bestpath=False, samprate=RATE, loglevel="FATAL")


def retime(audio: Path, document: Document, readings: Readings, located: Alignment) -> Alignment:
    """Time the located words again with the stock decoder.

    Where it fails, words keep their times and become doubtful.
    """
    decoder = new_decoder()
    words = list(located.words)
    pieces = list(_pieces(document, located))
    for piece, samples in zip(pieces, read_spans(audio, (piece.span for piece in pieces), RATE), strict=True):
        spoken = [_spoken_words(words[index], readings, index) for index in piece.words]
        timed = decode_words(
            decoder, samples, [phones for parts in spoken for phones in parts], piece.span.start_s
        )
        for index, parts in zip(piece.words, spoken, strict=True):
            own = tuple(phone for phones in timed[: len(parts)] for phone in phones)
            timed = timed[len(parts) :]
            if own:
                words[index] = words[index]._replace(start_s=own[0].start_s, end_s=own[-1].end_s, phones=own)
            else:
                words[index] = words[index]._replace(status=Status.DOUBTFUL, confidence=0.0)
    return replace(located, words=words)


def _spoken_words(word: AlignedWord, readings: Readings, index: int) -> Sequence[Sequence[str]]:
    """The phones of each spoken word of the reading that was chosen."""
    chosen = [phone.symbol for phone in word.phones]
    return next(r.phones for r in readings[index] if [phone for part in r.phones for phone in part] == chosen)


def _pieces(document: Document, located: Alignment) -> Iterator[Utterance]:
    sentence_starts = set(accumulate(len(sentence.words) for sentence in document.sentences))
    # Everything that takes up time, in order; what is not a readable word has no index.
    things: list[tuple[float, float, int | None]] = [(*span, None) for span in located.unmatched]
    things += [
        (word.start_s, word.end_s, index if word.phones else None)
        for index, word in enumerate(located.words)
        if word.start_s is not None and word.end_s is not None
    ]
    things = [(-PADDING_S, 0.0, None), *sorted(things, key=lambda thing: thing[0])]
    things.append((located.duration_s, located.duration_s, None))
    indexes: list[int] = []
    from_s = 0.0
    for (_, before_end, before), (start, end, index), (after_start, _, after) in zip(
        things, things[1:], things[2:], strict=False
    ):
        if index is None:
            continue
        if not indexes:
            from_s = max(start - PADDING_S, before_end if before is None else (before_end + start) / 2)
        indexes.append(index)
        too_long = after_start - from_s > LONGEST_PIECE_S * (1 if after_start > end else 2)
        if after != index + 1 or after in sentence_starts or too_long:
            to_s = min(end + PADDING_S, after_start if after is None else (end + after_start) / 2)
            yield Utterance(indexes, Span(from_s, to_s))
            indexes = []


def full_scale(samples: Samples) -> bytes:
    """Normalise the peak and convert to the decoder's 16-bit samples, where quiet speech would be lost."""
    return to_int16(samples * (PEAK / max(float(abs(samples).max()), 1e-9))).tobytes()


def decode_utterance(decoder: Decoder, raw: bytes) -> None:
    decoder.reinit_feat()
    decoder.start_utt()
    decoder.process_raw(raw, full_utt=True)
    decoder.end_utt()


def decode_words(
    decoder: Decoder, samples: Samples, spoken: Sequence[Sequence[str]], start_s: float
) -> list[list[Phone]]:
    """The timed phones of each spoken word, or nothing."""
    names = ["_".join(phones).lower() for phones in spoken]
    for name, phones in zip(names, spoken, strict=True):
        if decoder.lookup_word(name) is None:
            decoder.add_word(name, " ".join(phones), update=False)
    raw = full_scale(samples)
    try:
        decoder.set_align_text(" ".join(names))
        decode_utterance(decoder, raw)
        decoder.set_alignment()
        decode_utterance(decoder, raw)
    except RuntimeError:
        return []

    def seconds(frame: int) -> float:
        return round(start_s + min(frame / FRAME_RATE, len(samples) / RATE), 3)

    timed = [
        [Phone(phone.name, seconds(phone.start), seconds(phone.start + phone.duration)) for phone in word]
        for word in decoder.get_alignment()
        if word.name in names
    ]
    return timed if len(timed) == len(names) else []
