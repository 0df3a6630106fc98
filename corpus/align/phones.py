"""Phones for English words whose times come from elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from corpus.align.aligner import align
from corpus.align.recording import LEAST_MATCH
from corpus.align.sphinx.features import RATE, compute_cepstra
from corpus.audio.decode import read_blocks
from corpus.errors import EmphoraError
from corpus.records.document import Document, Sentence, Token
from corpus.records.timed import ImportedWord
from corpus.text.lexicon import Lexicon, pronounce

_ENOUGH_TO_TELL = 20  # words


def with_phones(words: Sequence[ImportedWord], audio: Path) -> list[ImportedWord]:
    """Add phones to imported words by aligning them with the audio, and keep their times.

    A word that the aligner finds elsewhere, or not at all, gets none.
    """
    timed = sorted(
        (word.start_s, word.end_s, place)
        for place, word in enumerate(words)
        if word.start_s is not None and word.end_s is not None and word.label
    )
    tokens, length = [], 0
    for *_, place in timed:
        tokens.append(Token(words[place].label, length, length + len(words[place].label), True))
        length = tokens[-1].end + 1
    result = list(words)
    if tokens:
        document = Document(" ".join(token.text for token in tokens), (Sentence(tuple(tokens), None),))
        cepstra = compute_cepstra(read_blocks(audio, RATE))
        speakers = [words[place].speaker for *_, place in timed]
        aligned = align(cepstra, pronounce(document, Lexicon()), speakers).words
        for (start, end, place), found in zip(timed, aligned, strict=True):
            if found.phones and found.phones[0].start_s < end and start < found.phones[-1].end_s:
                result[place] = words[place]._replace(phones=found.phones)
    found_here = sum(bool(word.phones) for word in result)
    if len(timed) >= _ENOUGH_TO_TELL and found_here < LEAST_MATCH * len(timed):
        raise EmphoraError(
            f"{audio}: only {found_here:,} of {len(timed):,} words are heard at their times. "
            "Give the recording that the times are from, or move this one away."
        )
    return result
