import av
import numpy as np
import pytest

from corpus.align.recording import align_recording
from corpus.audio.decode import read_blocks
from corpus.audio.seeking import open_tape
from corpus.errors import EmphoraError
from corpus.text.lexicon import Lexicon
from corpus.text.sentences import split_sentences

RATE = 16000


def write_tracks(path, codec, languages=("eng", "und"), delay_s=0):
    """A tone in second 0 of a track of 2 s, and another in second 5 of a track of 6 s at another rate."""
    tracks = [(16000, 2, 0, 220, 0), (48000, 6, 5, 440, delay_s)]
    with av.open(str(path), "w") as container:
        streams = [container.add_stream(codec, rate=rate, layout="mono") for rate, *_ in tracks]
        for stream, language in zip(streams, languages, strict=True):
            stream.metadata["language"] = language
        for stream, (rate, length_s, at_s, hz, start_s) in zip(streams, tracks, strict=True):
            times = np.arange(start_s * rate, length_s * rate) / rate
            samples = 0.5 * np.sin(2 * np.pi * hz * times) * (np.floor(times) == at_s)
            frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
            frame.rate, frame.pts = rate, start_s * rate
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def tones(samples):
    """The pitch of each second that is not silent."""
    seconds = samples[: 6 * RATE].reshape(6, RATE)
    return {n: np.abs(np.fft.rfft(second)).argmax() for n, second in enumerate(seconds) if second.std() > 0.1}


@pytest.mark.parametrize(("name", "codec", "delay_s"), [("a.m4a", "aac", 0), ("a.mka", "flac", 3)])
def test_every_track_is_heard_at_its_own_time(tmp_path, name, codec, delay_s):
    path = write_tracks(tmp_path / name, codec, delay_s=delay_s)
    samples = np.concatenate(list(read_blocks(path, RATE)))
    assert tones(samples) == {0: 220, 5: 440}

    tape = open_tape(path, len(samples) / RATE)
    assert np.abs(np.fft.rfft(tape.read(5 * tape.rate, 6 * tape.rate))).argmax() == 440
    tape.close()


def test_a_dubbed_recording_is_refused(tmp_path):
    path = write_tracks(tmp_path / "a.m4a", "aac", ("eng", "fra"))
    with pytest.raises(EmphoraError, match=r"a.m4a: .* different languages \(eng, fra\)"):
        align_recording(path, split_sentences("Hello."), Lexicon())
