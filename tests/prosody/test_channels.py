"""Each speaker is measured on their own channel, and ordinary stereo on its mix."""

import pickle

import numpy as np
import pytest
import soundfile
from made_up import column

from corpus.audio.decode import mix, read_blocks
from corpus.audio.tracks import RATE, compute_tracks, read_tracks, track_channels
from corpus.formats.alignments.textgrid import format_textgrid
from corpus.ingest.demo import RECORDINGS
from corpus.prosody.features import NAMES
from corpus.prosody.words import TimedWord, measure_words

PITCH = {"Ann": 257, "Bob": 134}
STARTS = {"Ann": [0.2, 0.7, 1.2, 2.6, 3.1, 3.6], "Bob": [1.2, 1.7, 2.2, 2.7, 4.2, 4.7]}
WORD_S = 0.4
TIMES = np.arange(round(5.5 * RATE)) / RATE


def words_of(*speakers):
    return [TimedWord("la", start, start + WORD_S, name) for name in speakers for start in STARTS[name]]


def voice(name, steady=False):
    """Each word has a silence in its middle, in which the microphone hears only the other speaker."""
    since = TIMES[:, None] - STARTS[name]
    sounding = ((since >= 0) & (since < WORD_S) & (abs(since - WORD_S / 2) > 0.04)).any(axis=1)
    return sum(np.sin(2 * np.pi * n * PITCH[name] * TIMES) / n for n in (1, 2, 3)) / 8 * (sounding | steady)


def stereo(bleed=0.0, gain=1.0, steady=False):
    """Bob is on the left, so that neither the order of the names nor of the turns tells the channels."""
    bob, ann = voice("Bob", steady), voice("Ann", steady)
    noise = np.random.default_rng(0).normal(0, 1e-4, (len(TIMES), 2))
    return np.float32(np.column_stack([bob + bleed * ann, gain * (ann + bleed * bob)]) + noise)


def pitches(words, channels):
    tracks = pickle.loads(pickle.dumps(track_channels(lambda: [channels])))
    return measure_words(words, tracks)[:, NAMES.index("f0_hz")].tolist()


@pytest.mark.parametrize("speakers", [("Ann", "Bob"), ("Ann",), ("Bob",)], ids="+".join)
@pytest.mark.parametrize(("bleed", "gain"), [(0, 1), (0.1, 1), (0.25, 1), (0.1, 0.05), (0.1, 4)])
def test_a_word_has_its_own_speakers_pitch(speakers, bleed, gain):
    words = words_of(*speakers)
    expected = [PITCH[word.speaker] for word in words]
    assert pitches(words, stereo(bleed, gain)) == pytest.approx(expected, rel=0.03)


def test_a_word_has_its_own_channels_energy():
    words, channels, energy = words_of("Bob"), stereo(), NAMES.index("rms_db")
    alone = measure_words(words, compute_tracks([channels[:, 0]]))
    np.testing.assert_array_equal(
        measure_words(words, track_channels(lambda: [channels]))[:, energy], alone[:, energy]
    )


@pytest.mark.parametrize("names", ["AB", "12"])
def test_channels_names_decide_where_the_sound_cannot(names):
    words = [TimedWord("la", 1, 2, names[1]), TimedWord("la", 1, 2, names[0])]
    assert pitches(words, stereo(steady=True)) == pytest.approx([257, 134], rel=0.01)


def test_words_of_both_channels_under_one_name_keep_the_mix():
    words = [word._replace(speaker="") for word in words_of("Ann", "Bob")]
    assert pitches(words, stereo()) == pitches(words, mix(stereo())[:, None])


@pytest.mark.parametrize(("gain", "delay"), [(1, 0), (0.3, 0), (-1, 0), (0.8, 2), (0, 0)])
def test_stereo_of_one_voice_is_read_once_and_mixed(gain, delay):
    speech, readings = (
        np.concatenate(list(read_blocks(RECORDINGS / "1-the-ferry.opus", RATE)))[: 15 * RATE],
        [],
    )
    channels = np.column_stack([speech, np.float32(gain) * np.roll(speech, delay)])
    tracks = track_channels(lambda: readings.append(1) or [channels])
    np.testing.assert_equal(tracks, compute_tracks([mix(channels)]))
    assert len(readings) == 1


@pytest.mark.parametrize("value", [0, 1e30, np.nan])
@pytest.mark.parametrize("length", [0, 1, 5000])
def test_any_channels_can_be_measured(value, length):
    channels = stereo()[3000 : 3000 + length].copy()
    channels[:, 0] = value
    with np.errstate(all="ignore"):
        assert len(pitches(words_of("Ann", "Bob"), channels)) == 12


def write_alignment(folder, form):
    spans = {
        name: [(start, round(start + WORD_S, 2), name.lower()) for start in STARTS[name]] for name in PITCH
    }
    rows = [(name, *span) for name in PITCH for span in spans[name]]
    if form == "TextGrid":
        text = format_textgrid({f"{name} - words": spans[name] for name in PITCH}, 0, 5.5)
    elif form == "csv":
        text = "speaker,start,end,word\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    else:
        text = "".join(
            f"talk {'BA'[name == 'Bob']} {start} {WORD_S} {word}\n" for name, start, _, word in rows
        )
    (folder / f"talk.{form}").write_text(text)


@pytest.mark.parametrize("form", ["ctm", "csv", "TextGrid"])
def test_an_import_and_its_pitch_curves_keep_to_each_speakers_channel(db, tmp_path, form):
    soundfile.write(tmp_path / "talk.wav", stereo(0.1), RATE)
    write_alignment(tmp_path, form)
    assert db.import_alignments(tmp_path).ok
    assert db.measure().ok
    found = column(db, "select f0_hz from words order by word")
    assert found == pytest.approx([257] * 6 + [134] * 6, rel=0.03)
    library = db.library()
    for sentence_id, word in db.sql("select distinct sentence_id, word from words"):
        sentence = library.sentence(sentence_id)
        _, hertz = library.pitch(sentence, sentence.span)
        assert np.nanquantile(hertz, [0.1, 0.9]) == pytest.approx(PITCH[word.title()], rel=0.03)


def test_two_real_voices_at_once_measure_as_each_does_alone(data):
    channels, rate = soundfile.read(data / "conversation" / "two-tiers" / "talk.wav", dtype="float32")
    assert read_tracks(data / "conversation" / "two-tiers" / "talk.wav").f0_hz.shape[0] == 3
    assert rate == RATE
    voices = np.column_stack([channels[: 25 * RATE, 0], channels[26 * RATE : 51 * RATE, 1]])
    turns = {0: [(1.1, 7.5), (8, 17.2), (18.4, 25)], 1: [(0.7, 13.5), (14.2, 17.8), (20.4, 25)]}
    words = [TimedWord("", *turn, f"tier{side}") for side in turns for turn in turns[side]]
    alone = [
        pitch
        for side in turns
        for pitch in pitches([w for w in words if w.speaker[-1] == str(side)], voices[:, [side]])
    ]
    assert pitches(words, voices) == pytest.approx(alone, rel=0.02)
