"""TextGrids and their sound, checked against Praat's own decoders."""

from itertools import islice

import av
import numpy as np
import parselmouth
import pytest
import soundfile
from in_praat import Grid
from made_up import column, recording, store
from parselmouth.praat import call
from scipy.signal import correlate
from tones import with_audio

from corpus.audio.decode import describe, read_blocks
from corpus.audio.praat import delay_of_grid, praat_reads_alike
from corpus.datasets.export import _Kind, _write
from corpus.formats.alignments.textgrid import format_textgrid

CODECS = {".mp3": "libmp3lame", ".opus": "libopus", ".m4a": "aac", ".aac": "aac"}
TEXT = "We saw a big whale today. It was very long."


def encode(path, rate=22050, layout="mono", **options):
    """Two seconds of noise, in which any shift shows."""
    noise = np.convolve(np.random.default_rng(0).normal(size=2 * rate), np.full(8, 0.02), "same")
    if path.suffix not in CODECS:
        soundfile.write(path, noise, rate, **options)
        return path
    with av.open(str(path), "w", options=options) as file:
        file.metadata["title"] = "Info"
        stream = file.add_stream(CODECS[path.suffix], rate=rate, layout=layout)
        samples = np.tile(noise, (stream.channels, 1)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout=layout)
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def delay_in_praat(heard, path):
    """By how many seconds Praat plays `heard` later than we decode `path`."""
    ours = np.concatenate(list(read_blocks(path, rate := describe(path).rate)))
    sound = parselmouth.Sound(str(heard))
    assert sound.sampling_frequency == rate
    return (correlate(sound.values.mean(0), ours).argmax() - len(ours) + 1) / rate


def stored(db, path, **passage):
    store(db, with_audio(recording(TEXT, **passage), path))
    return db.corrections("Ann")


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
@pytest.mark.parametrize(
    "options", [{}, {"write_xing": "0"}, {"write_id3v1": "1", "layout": "stereo"}], ids=str
)
def test_a_grids_length_tells_praats_delay_of_an_mp3(tmp_path, rate, options):
    mp3 = encode(tmp_path / "a.mp3", rate, **options)
    assert delay_of_grid(mp3, parselmouth.Sound(str(mp3)).xmax) == delay_in_praat(mp3, mp3) != 0
    ours = sum(map(len, read_blocks(mp3, rate))) / rate
    for end_s in (ours, describe(mp3).claimed_duration_s, soundfile.info(mp3).duration, 2.0):
        assert delay_of_grid(mp3, end_s) is None


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_delay_of_an_mp3_that_was_cut_from_another(tmp_path, rate):
    whole, cut = encode(tmp_path / "a.mp3", rate), tmp_path / "cut.mp3"
    with av.open(str(whole)) as source, av.open(str(cut), "w", options={"write_xing": "0"}) as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in islice(source.demux(), 10, 50):
            packet.stream = stream
            target.mux(packet)
    assert delay_of_grid(cut, parselmouth.Sound(str(cut)).xmax) == delay_in_praat(cut, cut) < -625 / rate


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.wav", {}), ("a.wav", {"subtype": "FLOAT"}), ("a.flac", {"subtype": "PCM_24"}), ("a.aiff", {})],
)
def test_lossless_recordings_need_no_wav(tmp_path, name, options):
    path = encode(tmp_path / name, **options)
    assert praat_reads_alike(path) and delay_in_praat(path, path) == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", {}),
        ("a.mp3", {"write_xing": "0"}),
        ("a.ogg", {}),
        ("a.opus", {"rate": 48000}),
        ("a.m4a", {}),
        ("a.wav", {"subtype": "IMA_ADPCM"}),
    ],
)
def test_other_recordings_come_with_a_wav_that_praat_plays_on_time(db, tmp_path, name, options):
    path = encode(tmp_path / name, **options)
    exported = stored(db, path, name="CD2/01").export(1, tmp_path / "out")
    assert (exported.textgrid.name, exported.wav.name) == ("CD2-01.TextGrid", "CD2-01.wav")
    assert delay_in_praat(exported.wav, path) == 0


def test_the_command_hands_out_the_wav_and_overwrites_no_work(db, emphora, tmp_path, monkeypatch):
    mp3 = encode(tmp_path / "one.mp3")
    ann = stored(db, mp3)
    monkeypatch.chdir(tmp_path)
    printed = emphora("corrections", "export", "one")
    [wav] = tmp_path.glob("*.wav")
    assert printed.out == ann.textgrid(1) and wav.name in printed.err and delay_in_praat(wav, mp3) == 0
    assert [emphora("corrections", "export", "one", "out").code for _ in range(2)] == [0, 0]
    assert "second recording" in emphora("corrections", "export", "one", ".").err
    assert not list(tmp_path.glob("*.TextGrid"))
    grid = Grid(tmp_path / "out/one.TextGrid").write("emphatic", 0.1, "1")
    again = emphora("corrections", "export", "one", "out")
    assert again.code == 1 and "already exists" in again.err and Grid(grid.path).text("emphatic", 0.1) == "1"


def test_a_dataset_has_the_wavs_and_an_export_without_them_still_verifies(db, tmp_path):
    mp3 = encode(tmp_path / "one.mp3")
    stored(db, mp3)
    dataset = db.create_dataset("sea", shares=(1, 0, 0))
    dataset.export(tmp_path / "out", "textgrid")
    [grid] = tmp_path.rglob("*.TextGrid")
    assert delay_in_praat(grid.with_suffix(".wav"), mp3) == 0 and dataset.verify(tmp_path / "out")
    (tmp_path / "old").mkdir()
    _write(dataset, tmp_path / "old", _Kind("textgrid"), tmp_path / "old", wavs=False)
    assert dataset.verify(tmp_path / "old")


def test_a_recording_that_changed_gives_no_wav(db, tmp_path):
    ann = stored(db, encode(tmp_path / "one.mp3"))
    dataset = db.create_dataset("sea", shares=(1, 0, 0))
    encode(tmp_path / "one.mp3", 8000)
    assert "no WAV file" in ann.export(1, tmp_path / "a").notes[0]
    assert "no WAV file" in dataset.export(tmp_path / "b", "textgrid")[0]
    assert (len(list(tmp_path.rglob("*.TextGrid"))), list(tmp_path.rglob("*.wav"))) == (2, [])


@pytest.mark.parametrize("options", [{}, {"write_xing": "0"}], ids=str)
def test_import_moves_a_grid_made_in_praat_on_an_mp3_and_no_other(db, tmp_path, options):
    mp3 = encode(tmp_path / "praat.mp3", **options)
    late = delay_in_praat(mp3, mp3)
    call(parselmouth.Sound(str(mp3)), "To TextGrid", "words phones", "").save(
        str(tmp_path / "praat.TextGrid")
    )
    grid = Grid(tmp_path / "praat.TextGrid")
    for tier, text in (("words", "whale"), ("phones", "EY")):
        grid.add(tier, 0.5 + late).add(tier, 0.9 + late).write(tier, 0.7, text)
    other = encode(tmp_path / "mfa.mp3", 16000, **options)
    tiers = {"words": [(0.5, 0.9, "whale")], "phones": [(0.5, 0.9, "EY")]}
    (tmp_path / "mfa.TextGrid").write_text(format_textgrid(tiers, end_s=soundfile.info(other).duration))
    assert db.import_alignments(tmp_path).ok
    for view in ("words", "phones"):
        times = [time for row in db.sql(f"select start_s, end_s from {view}") for time in row]
        assert times == pytest.approx([0.5, 0.9] * 2, abs=1e-5)


@pytest.mark.parametrize("known_by", ["scaling", "extending", "shifting", "option"])
def test_a_boundary_set_on_the_mp3_comes_back_in_its_place(db, tmp_path, known_by):
    mp3 = encode(tmp_path / "one.mp3")
    ann, late, sound = stored(db, mp3), delay_in_praat(mp3, mp3), parselmouth.Sound(str(mp3))
    grid, boundary = Grid(tmp_path / "one.TextGrid", ann.textgrid(1)), 1.0
    if known_by == "scaling":
        call([sound, grid.grid], "Scale times")
        boundary = sound.xmax / 2
    elif known_by == "extending":
        grid.do("Extend time", sound.xmax - 2, "End")
    elif known_by == "shifting":
        grid.do("Shift times by", late)
        boundary += late
    grid.drag("words", boundary, 1.1 + late)
    assert len(ann.import_textgrid(grid.path, on_mp3=known_by == "option").made) == 1
    assert column(db, "select end_s from words where word = 'whale'") == pytest.approx([1.1], abs=1e-5)


def test_a_boundary_set_on_the_wav_is_not_moved(db, tmp_path):
    ann = stored(db, encode(tmp_path / "one.mp3"))
    grid = Grid(ann.export(1, tmp_path / "out").textgrid).drag("words", 1.0, 1.1)
    assert ann.import_textgrid(grid.path).notes == []
    assert column(db, "select end_s from words where word = 'whale'") == [1.1]


@pytest.mark.parametrize(("run", "score"), [("scored", "prominence"), ("paper", "level")])
def test_a_grid_gives_the_score_behind_its_labels(db, tmp_path, run, score):
    stored(db, encode(tmp_path / "one.wav"), seconds=[0.1, 0.3, 0.1, 0.3, 0.2])
    db.label("scored", method="prominence")
    db.corrections(run=run).export(1, tmp_path / "out")
    db.create_dataset("sea", shares=(1, 0, 0), run=run).export(tmp_path / "out/sea", "textgrid")
    middles, scores = zip(*db.sql(f"select (start_s + end_s) / 2, {score} from words", run=run), strict=True)
    passage, of_dataset = map(Grid, tmp_path.rglob("*.TextGrid"))
    for grid, further in ((passage, ["syllables"]), (of_dataset, [])):
        assert grid.tiers() == ["sentences", "words", "emphatic", score, "phones", *further, "emphora"]
        assert [float(grid.text(score, middle)) for middle in middles] == list(scores)
    assert f"`{score}` and `phones`" in (tmp_path / "out/sea/README.md").read_text()
