"""What the Reader is sent: verse, the spectrogram, formants, and answers to corrections."""

import io
import re

import numpy as np
import pytest
import soundfile
from made_up import column, recording, store
from PIL import Image
from scipy.signal import lfilter
from tones import with_audio

from corpus.formats.texts import read_document
from corpus.text.verse import verse_breaks

PROSE = """It was a grey morning when we first saw the whale, and nobody on
Shetland boats had the heart to speak of it. The captain, and
I, stayed below until the evening came on."""
VERSE = """The sea was wet as wet could be,
    The sands were dry as dry.
You could not see a cloud, because
    No cloud was in the sky."""
FREE_VERSE = "so little rests\nupon\nthe grey boat\nby the door."


@pytest.mark.parametrize("verse", [VERSE, FREE_VERSE.capitalize()])
def test_verse_keeps_its_lines_and_prose_does_not(db, client, verse):
    store(db, recording(f"{PROSE}\n\n{verse}\n\n{PROSE.upper()}"))
    page = client.ask("/passages/1").text.partition("<article")[2].partition("</article>")[0]
    paragraphs = [
        [" ".join(re.sub("<[^>]*>", "", line).split()) for line in each.split("<br>")]
        for each in page.split('<p dir="auto">')[1:]
    ]
    prose = " ".join(PROSE.split())
    assert paragraphs == [[prose], [line.strip() for line in verse.splitlines()], [prose.upper()]]


def test_one_long_line_does_not_make_verse_of_prose():
    assert verse_breaks(f"{PROSE}\n{PROSE.lower()}\n\n{'and on ' * 20}") == []


@pytest.mark.parametrize(
    ("lines", "breaks"),
    [
        ("These games are not for old\nMarlow, lad.", 0),
        ("No, thanks;\nI would sooner walk.", 0),
        ("We rowed to\nGrey Point, and Grey Point was bare.", 0),
        ("The tide came in, the tide went out,\nAnd still the whale lay there.", 1),
        ("The tide came in, the tide went out,\n  Marlow, and you not there.", 1),
    ],
)
def test_a_name_after_a_short_line_makes_no_couplet(lines, breaks):
    assert len(verse_breaks(f"{PROSE}\n\n{lines}")) == breaks


def test_the_spectrogram_puts_a_sound_at_its_time_and_frequency(db, client, tmp_path):
    times = np.arange(2 * 44100) / 44100
    soundfile.write(tmp_path / "one.wav", 0.3 * np.sin(2 * np.pi * 3000 * times) * (times > 1.5), 44100)
    store(db, with_audio(recording("Two words.", [1, 1]), tmp_path / "one.wav"))
    shades = np.array(Image.open(io.BytesIO(client.ask("/passages/1/spectrogram.png", start=1, end=3).data)))
    rows, columns = shades.shape
    assert 8000 * (1 - (shades[:, columns * 3 // 8].argmin() + 0.5) / rows) == pytest.approx(3000, abs=63)
    sounding = np.flatnonzero(shades.min(axis=0) < 30)
    assert 1 + 2 * (sounding[[0, -1]] + 0.5) / columns == pytest.approx([1.5, 2], abs=0.003)
    assert client.ask("/passages/1/spectrogram.png", start=0, end=301).status_code == 400


def test_the_formants_of_a_sentence(db, tmp_path):
    sound, formants = (np.arange(16000) % 133 == 0).astype(float), [600, 1200, 2500, 3500, 4500]
    for hertz in formants:
        pole = np.exp((-np.pi * 80 + 2j * np.pi * hertz) / 16000)
        sound = lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    soundfile.write(tmp_path / "one.wav", sound / abs(sound).max() / 2, 16000)
    store(db, with_audio(recording("Ah.", [1]), tmp_path / "one.wav"))
    found = db.library().formants(db.library().sentence(1), [0.4, 0.41, 0.6])
    assert found == [pytest.approx(formants[:3], rel=0.05)] * 3


def test_a_page_must_say_what_it_saw_and_what_it_undoes(sea, client):
    move = {"kind": "end", "sentence": 1, "word": 2, "value": 0.85}
    assert client.ask("/corrections", move).status_code == 400
    assert client.ask("/corrections", move | {"seen": 0.7}).status_code == 409
    assert client.ask("/corrections", move | {"seen": 0.8}).json["made"] == [1]
    assert client.ask("/corrections/undo", {}).status_code == 400
    assert column(sea, "select state from corrections") == ["applied"]


def test_a_transcripts_marks_stand_between_its_words(db, client, tmp_path):
    (tmp_path / "talk.txt").write_text(
        "A: [coughs] We saw [laughs] it.\nB: Did you? [sighs]\nA: Yes.", encoding="utf-8"
    )
    store(db, recording(read_document(tmp_path / "talk.txt")))
    page = client.ask("/passages/1").text.partition('class="page"')[2].partition("</article>")[0]
    shown = " ".join(re.sub("^[^>]*>|<[^>]*>", "", page).split())
    assert shown == "A [coughs] We saw [laughs] it. B Did you? [sighs] A Yes."
