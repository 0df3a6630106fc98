"""The explorer's way to Praat and back."""

import io
import re
import zipfile

import soundfile
from made_up import column, recording, store
from tones import RATE, TEXT, tones, with_audio


def download(client):
    link = re.search(r'href="([^"?]*)[^>]*>Download TextGrid', client.ask("/corrections", passage=1).text)
    return client.ask(link[1])


def test_an_mp3s_textgrid_comes_with_a_wav(db, client, tmp_path):
    soundfile.write(tmp_path / "01.mp3", tones([0.2 * n for n in range(16)]), RATE)
    store(db, with_audio(recording(TEXT, name="CD2/01"), tmp_path / "01.mp3"))
    sent = download(client)
    assert "CD2-01.zip" in sent.headers["Content-Disposition"]
    with zipfile.ZipFile(io.BytesIO(sent.data)) as archive:
        assert archive.namelist() == ["CD2-01.TextGrid", "CD2-01.wav", "README.txt"]
        assert soundfile.info(archive.open("CD2-01.wav")).duration == 3


def test_an_upload_leaves_a_colleagues_later_correction_and_says_so(sea, client):
    grid = download(client).text.replace("= 0.4\n", "= 0.45\n")
    sea.corrections("Bo").move_boundary(1, 1, "end", 0.35)
    page = client.ask("/corrections/praat", {"textgrid": (io.BytesIO(grid.encode()), "one.TextGrid")}).text
    assert "1 edit in it conflicted" in page and "Bo has since set a boundary there at 0.350 s" in page
    assert column(sea, "select end_s from words where position = 1") == [0.35]
