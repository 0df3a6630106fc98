"""Words and their times from English speech alone, with pocketsphinx's own models."""

import re
from collections.abc import Callable
from pathlib import Path

from pocketsphinx import Decoder

from corpus.align.sphinx.features import FRAME_RATE, RATE
from corpus.align.sphinx.stock import decode_utterance, full_scale
from corpus.audio.decode import read_blocks
from corpus.audio.pieces import cut_at_pauses, is_silent
from corpus.records.timed import ImportedWord

# Raise it when the same audio would give other words.
RECOGNISER_VERSION = 1
_SEARCH = {"fwdflat": False, "maxhmmpf": 3000}
_FRAME = RATE // FRAME_RATE


def recognise(audio: Path, progress: Callable[[float], None] | None = None) -> list[ImportedWord]:
    """The words, in lower case and with no speakers. `progress` is told the seconds done."""
    decoder = Decoder(samprate=RATE, loglevel="FATAL", **_SEARCH)
    words = []
    done = 0  # frames
    for piece in cut_at_pauses(read_blocks(audio, RATE)):
        sounds = not is_silent(piece)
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
