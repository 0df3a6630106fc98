"""The aligner's stages, from cepstra and readings to an alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.align.adaptation import Statistics
from corpus.align.follow import follow
from corpus.align.landmarks import move_to_landmarks
from corpus.align.mend import fill_gaps, mend
from corpus.align.script import Script, compile_script
from corpus.align.speech import Placed, Speech
from corpus.align.sphinx.features import RATE, Cepstra, compute_cepstra
from corpus.align.sphinx.model import AcousticModel, load_model
from corpus.align.trust import believable, heaviest_chain, in_text_order
from corpus.align.turns import adapt_to_turns
from corpus.align.verdicts import judge_words, unmatched_speech
from corpus.records.document import Pronunciation, Readings
from corpus.records.timing import AlignedWord, Alignment, Status
from corpus.support.blas import one_blas_thread


class Spoken(NamedTuple):
    """A recording's cepstra and its words. `readings`, and `speakers` if given, have an entry per word."""

    cepstra: Cepstra
    readings: Readings
    speakers: Sequence[str | None] = ()


class Found(NamedTuple):
    """The words that the search placed in a recording, before they are timed finely and judged."""

    speech: Speech
    script: Script
    pronunciations: list[Pronunciation]
    placed: list[Placed]
    cepstra: Cepstra


def align_together(recordings: Sequence[Spoken], model: AcousticModel | None = None) -> list[Alignment]:
    """Align recordings that are likely to share a voice."""
    return [judged(found) for found in find_together(recordings, model)]


def find_together(recordings: Sequence[Spoken], model: AcousticModel | None = None) -> list[Found]:
    return [_find(*recording, model or load_model()) for recording in recordings]


def align(
    cepstra: Cepstra,
    readings: Readings,
    speakers: Sequence[str | None] = (),
    model: AcousticModel | None = None,
) -> Alignment:
    """Align words with a recording's cepstra, by `model` or else the English one.

    `readings`, and `speakers` if given, have an entry per word.
    """
    return align_together([Spoken(cepstra, readings, speakers)], model)[0]


@one_blas_thread()
def _find(
    cepstra: Cepstra, readings: Readings, speakers: Sequence[str | None], model: AcousticModel
) -> Found:
    speech = Speech(model, cepstra.frames)
    script, pronunciations = compile_script(readings)

    def select(found: Sequence[Placed]) -> list[Placed]:
        return in_text_order(speech, believable(speech, script, found))

    placed = select(follow(speech, script))
    for stage in (fill_gaps, mend):
        if placed and (again := stage(speech, script, placed)) != placed:
            placed = select(again)
    if placed and len(set(speakers)) > 1:
        adapt_to_turns(speech, script, placed, speakers)
        placed = select(mend(speech, script, placed))
    return Found(speech, script, pronunciations, placed, cepstra)


@one_blas_thread()
def judged(found: Found) -> Alignment:
    speech, script, pronunciations, placed, cepstra = found
    words = judge_words(speech, script, pronunciations, placed)
    alignment = Alignment(words, unmatched_speech(speech, script, placed, words), cepstra.duration_s)
    return move_to_landmarks(alignment, cepstra.envelope, spreads=not speech.model.learnt)


@one_blas_thread()
def load_compiled() -> None:
    """Run each compiled loop once, on a moment of noise."""
    noise = np.random.default_rng(0).normal(0, 0.1, RATE // 4).astype(np.float32)
    cepstra = compute_cepstra([noise])
    speech = Speech(load_model(), cepstra.frames)
    script, _ = compile_script([(Pronunciation("sh", (("SH",),)),)])
    follow(speech, script)
    statistics = Statistics()
    statistics.add(speech, script, [Placed(0, 0, speech.length, 0, [0], [0, speech.length])])
    statistics.transform()
    heaviest_chain(np.zeros(1, np.int32), np.ones(1), np.zeros(1, np.bool_), 1)
    move_to_landmarks(Alignment([AlignedWord(Status.ALIGNED, 1.0, 0.0, 0.1)], [], 0.25), cepstra.envelope)
