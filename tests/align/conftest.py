"""The demo's synthetic speech, to be cut and spliced into recordings whose truth is known."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
import pytest

from corpus.align.recording import align_recording
from corpus.audio.decode import read_blocks
from corpus.ingest.demo import RECORDINGS
from corpus.text.lexicon import Lexicon
from corpus.text.sentences import split_sentences

RATE = 16000


@dataclass
class Reading:
    samples: np.ndarray
    text: str
    words: list
    printed: list

    def at(self, word):
        """The sample in the middle of the gap before the first such printed word."""
        index = self.printed.index(word)
        return round((self.words[index - 1].end_s + self.words[index].start_s) / 2 * RATE)


def _reading(stem):
    audio, text = RECORDINGS / f"{stem}.opus", (RECORDINGS / f"{stem}.txt").read_text()
    document = split_sentences(text)
    words = align_recording(audio, document, Lexicon()).words
    return Reading(
        np.concatenate(list(read_blocks(audio, RATE))), text, words, [w.text for w in document.words]
    )


@pytest.fixture(scope="session")
def ferry():
    return _reading("1-the-ferry")


@pytest.fixture(scope="session")
def lighthouse():
    return _reading("2-the-lighthouse")


@pytest.fixture
def save(tmp_path):
    """Encode 16 kHz samples, one row for each channel, as a file."""

    def save(samples, name="take.wav", codec="pcm_s16le", rate=RATE):
        rows = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
        layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(rows)]
        frame = av.AudioFrame.from_ndarray(rows, format="fltp", layout=layout)
        frame.rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
        with av.open(f"file:{tmp_path / name}", "w") as file:
            stream = file.add_stream(codec, rate=rate, layout=layout)
            file.mux(stream.encode(frame) + stream.encode(None))
        return tmp_path / name

    return save


@pytest.fixture
def aligned(save):
    """Align samples or a file with a text. Gives the printed words beside the alignment."""

    def aligned(audio, text, aligner="emphora"):
        document = split_sentences(text)
        path = save(audio) if isinstance(audio, np.ndarray) else audio
        return [word.text for word in document.words], align_recording(path, document, Lexicon(), aligner)

    return aligned
