"""The aligner's stages, from cepstra and readings to an alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.align.adaptation import Statistics
from corpus.align.follow import follow
from corpus.align.mend import fill_gaps, mend
from corpus.align.script import compile_script
from corpus.align.speech import Placed, Speech
from corpus.align.sphinx.features import RATE, Cepstra, compute_cepstra
from corpus.align.sphinx.model import AcousticModel, load_model
from corpus.align.trust import believable, heaviest_chain, in_text_order
from corpus.align.turns import adapt_to_turns
from corpus.align.verdicts import judge_words, unmatched_speech
from corpus.records.document import Pronunciation, Readings
from corpus.records.timing import Alignment
from corpus.support.blas import one_blas_thread


class Spoken(NamedTuple):
    """A recording's cepstra and its words. `readings`, and `speakers` if given, have an entry per word."""

    cepstra: Cepstra
    readings: Readings
    speakers: Sequence[str | None] = ()


def align_together(recordings: Sequence[Spoken], model: AcousticModel | None = None) -> list[Alignment]:
    """Align recordings that are likely to share a voice."""
    return [align(*recording, model) for recording in recordings]


@one_blas_thread()
def align(
    cepstra: Cepstra,
    readings: Readings,
    speakers: Sequence[str | None] = (),
    model: AcousticModel | None = None,
) -> Alignment:
    """Align words with a recording's cepstra, by `model` or else the English one.

    `readings`, and `speakers` if given, have an entry per word.
    """
    speech = Speech(model or load_model(), cepstra.frames)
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
    words = judge_words(speech, script, pronunciations, placed)
    return Alignment(words, unmatched_speech(speech, script, placed, words), cepstra.duration_s)


@one_blas_thread()
def load_compiled() -> None:
    """Run each compiled loop once, on a moment of noise."""
    noise = np.random.default_rng(0).normal(0, 0.1, RATE // 4).astype(np.float32)
    speech = Speech(load_model(), compute_cepstra([noise]).frames)
    script, _ = compile_script([(Pronunciation("sh", (("SH",),)),)])
    follow(speech, script)
    statistics = Statistics()
    statistics.add(speech, script, [Placed(0, 0, speech.length, 0, [0], [0, speech.length])])
    statistics.transform()
    heaviest_chain(np.zeros(1, np.int32), np.ones(1), np.zeros(1, np.bool_), 1)
