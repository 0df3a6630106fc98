import shutil
from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np
import pytest
import soundfile
from made_up import column

import emphora as api
from corpus.records.recogniser import RecogniserError

DEMO = files("corpus.ingest") / "data"
FERRY = (DEMO / "1-the-ferry.txt").read_text()
WHISPER = "openai/whisper-tiny"


@dataclass
class Scribe:
    """Stands in for a recogniser, so that a test can say what it hears."""

    text: str
    name: str = "scribe"
    is_named: bool = False
    heard: list = field(default_factory=list)

    def transcribe(self, audio, language):
        self.heard.append(audio.name)
        return self.text

    def language_of(self, audio):
        return "fr"


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talks").mkdir()
    return shutil.copy(DEMO / "1-the-ferry.opus", tmp_path / "talks/talk.opus")


def fates(report):
    return [each.fate for each in report.outcomes]


def test_a_recognised_text_is_marked_and_kept_until_a_corrected_one_comes(db, talk, tmp_path):
    [hint] = db.ingest(talk.parent).outcomes
    assert hint.fate == "unpaired" and "--transcribe" in hint.reason
    scribe = Scribe(FERRY.replace("gulls", "ghouls") + " Thanks for watching, and please subscribe!")
    assert fates(db.ingest(talk.parent, recogniser=scribe)) == ["stored"]
    assert column(db, "select recogniser from passages") == ["scribe"]
    assert column(db, "select status from words where word in ('watching', 'subscribe')") == ["unspoken"] * 2

    talk = talk.rename(talk.with_name("ferry.opus"))
    assert fates(db.ingest(talk.parent, recogniser=scribe)) == fates(db.ingest(talk.parent)) == ["skipped"]
    assert scribe.heard == ["talk.opus"]

    [(*_, file, _)] = db.export_recognised(talk.parent)
    text = talk.with_suffix(".txt")
    assert file == str(text)
    text.write_text(text.read_text().replace("ghouls", "gulls"))
    assert db.ingest(talk.parent, recogniser=scribe).ok
    assert column(db, "select recogniser from passages") == [None]
    assert column(db, "select status from words where word = 'gulls'") == ["aligned"]

    text.unlink()
    assert "text of yours" in db.ingest(talk.parent, recogniser=scribe).outcomes[0].reason
    assert column(db, "select recogniser from passages") == [None]


def test_only_a_named_recogniser_hears_again_and_erasing_forgets_the_texts(db, talk):
    db.ingest(talk, recogniser=Scribe(FERRY))
    default, named = Scribe(FERRY, "default"), Scribe(FERRY, "better", is_named=True)
    db.ingest(talk, recogniser=default)
    db.ingest(talk, recogniser=named)
    assert (default.heard, named.heard) == ([], ["talk.opus"])
    assert column(db, "select recogniser from passages") == ["better"]
    db.remove("talks", erase=True)
    assert column(db, "select count(*) from store.recognition") == [0]


def test_a_later_recording_is_recognised_in_its_books_language(db, talk):
    told = []

    class Linguist(Scribe):
        def transcribe(self, audio, language):
            told.append(language)
            return (DEMO / audio.with_suffix(".txt").name.replace("talk", "1-the-ferry")).read_text()

    db.ingest(talk.parent, recogniser=Linguist(""), language="mis", model="none")
    shutil.copy(next(DEMO.glob("2-*.opus")), talk.parent)
    assert sorted(fates(db.ingest(talk.parent, recogniser=Linguist("")))) == ["skipped", "stored"]
    assert told == ["mis", "mis"]


def test_a_recogniser_that_cannot_be_loaded_stops_the_command(talk, tmp_path):
    absent = api.load_recogniser(str(talk.parent))
    with pytest.raises(RecogniserError, match=r"has no \.safetensors file"):
        api.align_files(talk.parent, tmp_path / "out", recogniser=absent)


def test_a_translation_is_refused_and_the_language_named(talk, tmp_path):
    report = api.align_files(
        talk, tmp_path / "out", recogniser=Scribe("All human beings are born free. " * 9)
    )
    assert fates(report) == ["failed"] and "--language fr" in report.outcomes[0].reason


@pytest.mark.slow
def test_whisper_writes_the_text_of_speech_and_none_of_music_or_silence(db, emphora, data, tmp_path):
    sentence = data / "timit/speech/dr1-fvmh0/sa1.flac"
    shutil.copy(sentence, tmp_path)
    times = np.arange(8000) / 16000
    notes = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 16) / 12)
    tune = [
        sum(np.sin(2 * np.pi * k * f * times) / k for k in range(1, 9)) * np.exp(-4 * times) for f in notes
    ]
    soundfile.write(tmp_path / "tune.wav", 0.2 * np.concatenate(tune), 16000)
    soundfile.write(tmp_path / "silence.wav", np.zeros(32000), 16000)
    rows = emphora("ingest", tmp_path, "--recogniser", WHISPER, "--format", "json").rows
    assert sorted(row["status"] for row in rows) == ["failed", "failed", "stored"]
    assert list(db.sql("select passage, recogniser from passages")) == [("sa1", WHISPER)]
    assert {"dark", "suit", "water"} <= set(
        column(db, "select lowercase from words where status = 'aligned'")
    )
