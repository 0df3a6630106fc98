"""Words and their times from English speech alone, with pocketsphinx's own models."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder

from corpus.align.sphinx.features import FRAME_RATE, RATE
from corpus.align.sphinx.stock import decode_utterance, full_scale
from corpus.audio.decode import Samples, read_blocks
from corpus.records.timed import ImportedWord

# Raise it when the same audio would give other words.
RECOGNISER_VERSION = 1
_SEARCH = {"fwdflat": False, "maxhmmpf": 3000}

_SILENT_PEAK = 1e-4
_FRAME = RATE // FRAME_RATE
_SHORTEST_PIECE, _LONGEST_PIECE, _QUIET = 1000, 3000, 30  # frames


def recognise(audio: Path, progress: Callable[[float], None] | None = None) -> list[ImportedWord]:
    """The words, in lower case and with no speakers. `progress` is told the seconds done."""
    decoder = Decoder(samprate=RATE, loglevel="FATAL", **_SEARCH)
    words = []
    done = 0  # frames
    for piece in _pieces(read_blocks(audio, RATE)):
        sounds = abs(piece).max() > _SILENT_PEAK  # the decoder hears words in digital silence
        if sounds:
            decode_utterance(decoder, full_scale(piece))
        words += [
            ImportedWord(
                re.sub(r"\(\d+\)$", "", heard.word),
                (done + heard.start_frame) / FRAME_RATE,
                (done + heard.end_frame + 1) / FRAME_RATE,
            )
            for heard in (sounds and decoder.seg()) or ()
            if heard.word[0] not in "<[("  # silence and noise
        ]
        done += len(piece) // _FRAME
        if progress:
            progress(done / FRAME_RATE)
    return words


def _pieces(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Stretches short enough to decode, each cut off at its quietest moment."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > (_LONGEST_PIECE + _QUIET) * _FRAME:
            frames = held[_SHORTEST_PIECE * _FRAME : _LONGEST_PIECE * _FRAME].reshape(-1, _FRAME)
            energy = np.convolve(np.square(frames).sum(axis=1), np.ones(_QUIET), "valid")
            cut = (_SHORTEST_PIECE + int(energy.argmin()) + _QUIET // 2) * _FRAME
            yield held[:cut]
            held = held[cut:]
    if len(held) >= 10 * _FRAME:
        yield held
