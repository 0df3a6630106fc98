"""Align one recording with its text."""

from pathlib import Path

import numpy as np

from corpus.align.boundaries import settle
from corpus.align.features import FRAME_RATE, RATE, SILENT_BELOW, Cepstra, compute_cepstra
from corpus.align.follow import follow
from corpus.align.mend import mend
from corpus.align.model import load_model
from corpus.align.script import Readings, compile_script
from corpus.align.speech import Speech
from corpus.align.trust import believable, in_text_order
from corpus.align.verdicts import UNSPOKEN, judge_words, unmatched_speech
from corpus.audio.decode import read_blocks
from corpus.errors import EmphoraError
from corpus.text.document import Document, Pronunciation
from corpus.text.lexicon import Lexicon, pronounce
from corpus.timing import Alignment


def align_recording(audio: Path, document: Document, lexicon: Lexicon, aligner: str = "emphora") -> Alignment:
    cepstra = compute_cepstra(read_blocks(audio, RATE))
    if not len(cepstra.frames):
        raise EmphoraError(f"{audio}: the file holds no samples. Copy or download it again.")
    if cepstra.loudness < SILENT_BELOW:
        raise EmphoraError(f"{audio}: the recording is silent. Replace it with one that holds the speech.")
    alignment = align_cepstra(cepstra, pronounce(document, lexicon))
    if all(word.start_s is None for word in alignment.words):
        raise EmphoraError(f"{audio}: the text does not match the recording. Pair it with the text that is read in it.")
    return alignment


def align_cepstra(cepstra: Cepstra, readings: Readings) -> Alignment:
    speech = Speech(load_model(), cepstra.frames)
    script, pronunciations = compile_script(readings)
    placed = in_text_order(believable(speech, script, follow(speech, script)))
    if placed:
        placed = in_text_order(believable(speech, script, mend(speech, script, placed)))
    words = [UNSPOKEN] * len(readings)
    if placed:
        words = judge_words(script, pronunciations, placed, speech)
    return Alignment(words, unmatched_speech(speech, placed, words), cepstra.duration_s)


def warm_up() -> None:
    """Load the model and the compiled loops, so that forked workers share them."""
    load_model()
    noise = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
    align_cepstra(compute_cepstra([noise]), [(Pronunciation("shh", (("SH",),)),)])
