"""Datasets of clips, and their export for speech synthesis, on really aligned speech."""

import io
import re
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow.parquet
import pytest
import soundfile
from made_up import recording, store
from pyloudnorm import Meter

import corpus
from corpus.audio.decode import read_blocks
from corpus.datasets.clips import _cut_before
from corpus.errors import EmphoraError, UsageError
from corpus.ingest.demo import RECORDINGS
from corpus.records.pieces import pieces
from corpus.records.timing import Alignment, Span


@pytest.fixture(scope="module")
def frozen(new_database, tmp_path_factory):
    folder = shutil.copytree(RECORDINGS, tmp_path_factory.mktemp("speech") / "book")
    with new_database() as url:
        with corpus.open(url) as db:
            assert db.ingest(folder, jobs=1).ok
            db.create_dataset("clips", clips=(2, 4), shares=(1, 0, 0))
        yield url


@pytest.fixture
def db(frozen, new_database, monkeypatch):
    with new_database(frozen) as url, corpus.open(url) as opened:
        monkeypatch.setenv("EMPHORA_DB", url)
        yield opened


def rows_of(folder):
    tables = map(pyarrow.parquet.read_table, sorted(folder.glob("*.parquet")))
    return [row for table in tables for row in table.to_pylist()]


def heard(db, row, columns="word", view="words"):
    """Read what the corpus has within a row's file, or reaching into it."""
    within = f"end_s > {row['start_s'] + 0.0002} and start_s < {row['end_s'] - 0.0002}"
    return list(
        db.sql(
            f"select {columns} from {view} where passage = '{row['passage']}' and {within} order by start_s"
        )
    )


def test_clips_are_runs_of_the_corpus_words_within_the_lengths(db):
    examples = list(db.dataset("clips").examples())
    assert len({each["id"] for each in examples}) == len(examples)
    for each in examples:
        assert 2 <= each["end_s"] - each["start_s"] <= 4
        assert "".join(each["tokens"]) == each["text"].replace(" ", "")
        columns = zip(each["tokens"], each["position"], each["prominence"], strict=True)
        assert [word for word in columns if word[1]] == heard(db, each, "word, position, prominence")
    sentences = [set(filter(None, each["sentence_id"])) for each in examples]
    assert any(len(own) > 1 for own in sentences), "none was joined"
    assert any(a & b for a, b in pairwise(sentences)), "none was split"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("He said, ", "“go”"),
        ('"No," ', '("he")'),
        ("said—", "and"),
        ("dit : ", "« va »"),
        ("„Ja“ ", "sagte"),
        ("说：", "“好”"),
    ],
)
def test_marks_go_with_the_word_that_they_open_or_close(first, second):
    before, after = (re.findall(r"\w+|\S", each) for each in (first, second))
    printed = list(pieces(first + second, before + after, [each.isalpha() for each in before + after]))
    assert _cut_before(printed, sum(map(str.isalpha, before))) == len(before)


def test_a_later_version_keeps_the_lengths_and_leaves_out_what_was_excluded(db, emphora):
    [(sentence,)] = db.sql("select sentence_id from sentences order by words desc, 1 limit 1")
    assert "same content as clips@1" in emphora("dataset", "create", "clips").err
    db.corrections().exclude(sentence)
    later = db.create_dataset("clips")
    assert all(sentence not in each["sentence_id"] for each in later.examples())
    counts = db.diff_datasets("clips@1", "clips@3").splits.dicts()[0]
    assert counts["removed"] and counts["unchanged"] > counts["removed"]
    whole = db.create_dataset("clips", of="sentences")
    assert whole.clips is None and db.diff_datasets("clips@3", "clips@4").settings["clips"] == (
        "2 to 4 s",
        None,
    )


def test_no_clip_joins_two_splits(db):
    sentences = db.create_dataset("both", split_by="sentence", shares=(2, 1, 1))
    splits = dict(list(db.sql("select sentence_id, split::text from examples where dataset = 'both'")))
    for each in db.create_dataset("both", clips=(2, 9)).examples():
        assert {splits.get(own, each["split"]) for own in filter(None, each["sentence_id"])} == {
            each["split"]
        }
    assert len(set(splits.values())) == 3 and sentences.verify()


def test_erasing_a_passage_takes_its_clips(db, emphora):
    [(title,)] = db.sql("select distinct book from passages")
    assert emphora("remove", title, "--erase", "--yes").code == 0
    assert not list(db.sql("select 1 from examples"))


@pytest.mark.parametrize(
    "options",
    [
        {"clips": (5, 2)},
        {"clips": (2, float("nan"))},
        {"clips": (2, 9), "of": "passages"},
        {"include_unusable": True},
    ],
)
def test_options_that_cannot_be_met_are_refused(db, options):
    with pytest.raises(UsageError):
        db.create_dataset("clips", **options)


def test_lengths_that_nothing_has_are_named(db):
    with pytest.raises(EmphoraError, match="no stretch of trusted words gives a clip of 500 to 600 s"):
        db.create_dataset("long", clips=(500, 600))


@pytest.mark.parametrize("clips", [(2, 4), None])
def test_a_row_has_its_words_phones_and_audio(db, tmp_path, clips):
    dataset = db.create_dataset("set", clips=clips, columns="duration_s")
    dataset.export(tmp_path, "synthesis", sample_rate=22050, padding=0.4, loudness=-26)
    rows = rows_of(tmp_path)
    assert sum(row["phones"][0] == row["phones"][-1] == "sil" for row in rows) > len(rows) / 2
    for row in rows:
        samples, rate = soundfile.read(tmp_path / row["file"])
        assert np.array_equal(samples, soundfile.read(io.BytesIO(row["audio"]["bytes"]))[0])
        assert (rate, len(samples)) == (22050, sum(row["phone_samples"]))
        assert sum(row["phone_durations"]) == pytest.approx(len(samples) / rate, abs=1e-9)
        assert not clips or 2 <= row["duration_s"] <= 4
        assert Meter(rate).integrated_loudness(samples) == pytest.approx(-26, abs=0.1)
        words = heard(db, row, "word, emphatic::int, prominence, duration_s")
        assert row["words"] == [word[0] for word in words]
        spoken = zip(
            row["emphatic"], row["prominence"], row["word_duration_s"], row["spoken_words"], strict=True
        )
        assert [each[:3] for each in spoken] == [words[n][1:] for n in row["word_index"]]
        phones = heard(
            db, row, "concat(phone, case when is_vowel then stress end), word, duration_s", "phones"
        )
        own = zip(row["phones"], row["phone_word_index"], row["phone_durations"], strict=True)
        timed = [
            (phone, row["words"][n], pytest.approx(s, abs=2e-4)) for phone, n, s in own if phone != "sil"
        ]
        assert timed == phones
        assert all(re.fullmatch(r"sil|[AEIOU][A-Z][012]|[^AEIOU][A-Z]?", phone) for phone in row["phones"])


def test_the_audio_is_that_of_the_stated_times(db, tmp_path):
    db.dataset("clips").export(tmp_path, "synthesis")
    row = rows_of(tmp_path)[1]
    samples, rate = soundfile.read(tmp_path / row["file"])
    whole = np.concatenate(list(read_blocks(RECORDINGS / f"{row['passage']}.opus", rate)))
    assert np.allclose(samples, whole[round(row["start_s"] * rate) :][: len(samples)], atol=1e-3)


def test_hugging_face_and_lhotse_open_one_export(db, tmp_path, monkeypatch, emphora):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import lhotse

    out = tmp_path / "out"
    assert emphora("dataset", "export", "clips", out, "--to", "synthesis", "--sample-rate", 16000).code == 0
    loaded = datasets.load_dataset(str(out), cache_dir=tmp_path / "cache")["train"]
    assert isinstance(loaded.features["audio"], datasets.Audio)
    assert list(loaded.cast_column("audio", datasets.Audio(decode=False))) == rows_of(out)
    cuts = lhotse.CutSet.from_file(out / "cuts_train.jsonl.gz").to_eager()
    lhotse.validate(cuts, read_data=True)
    for cut, row in zip(cuts, rows_of(out), strict=True):
        [supervision] = cut.supervisions
        assert cut.load_audio().shape == (1, sum(supervision.phone_samples))
        assert [each.symbol for each in supervision.alignment["phone"]] == row["phones"]
        assert (supervision.text, supervision.emphatic) == (row["text"], row["emphatic"])
    assert "--sample-rate 16000" in emphora("dataset", "verify", "clips").out
    assert emphora("dataset", "verify", "clips", out).code == 0
    assert "not an empty folder" in emphora("dataset", "export", "clips", out, "--to", "synthesis").err
    assert emphora("dataset", "export", "clips", tmp_path / "x", "--loudness", -23).code == 2


def test_padding_stops_short_of_a_neighbour_that_a_person_moved(db, tmp_path):
    query = """
        select later, position, end_s, next from (
            select *, lead(start_s) over own as next, lead(sentence_id) over own as later from words
            window own as (partition by passage order by position)
        ) as each where punctuation like '.%' and next > end_s + 0.15 order by passage, position limit 1
    """
    [(sentence, position, end_s, next_s)] = db.sql(query)
    db.corrections().move_boundary(sentence, position + 1, "start", end_s + 0.02)
    moved = db.create_dataset("moved")
    moved.export(tmp_path / "out", "synthesis", padding=1)
    for row in rows_of(tmp_path / "out"):
        assert row["words"] == [word for (word,) in heard(db, row)]
    db.corrections().move_boundary(sentence, position + 1, "start", next_s - 0.05)
    assert moved.verify(tmp_path / "out")


def test_the_other_formats_hold_each_clips_own_phones(db, tmp_path):
    import lhotse

    dataset = db.dataset("clips")
    dataset.export(tmp_path, "lhotse")
    supervisions = lhotse.load_manifest(tmp_path / "supervisions_train.jsonl.gz")
    for supervision, example in zip(supervisions, dataset.examples(), strict=True):
        assert [(each.symbol,) for each in supervision.alignment["phone"]] == heard(
            db, example, "phone", "phones"
        )


def test_a_label_changed_in_a_clips_textgrid_comes_back_to_its_word(db, tmp_path, emphora):
    from praatio import textgrid

    dataset = db.dataset("clips")
    dataset.export(tmp_path, "textgrid")
    path = next(tmp_path.glob("*/1-the-ferry_*.TextGrid"))
    own = [each for each in dataset.examples() if each["passage"] == "1-the-ferry"]
    clip = next(each for each in own if not each["id"].endswith("_001"))
    grid = textgrid.openTextgrid(path, False)
    tier = grid.getTier("emphatic")
    word = next(each for each in tier.entries if abs(each.start - clip["start_s"]) < 1e-4)
    tier.insertEntry((word.start, word.end, str(1 - int(word.label))), "replace", "silence")
    grid.save(str(path), "long_textgrid", True)
    assert emphora("corrections", "import", path).code == 0
    assert list(db.sql("select position from words where corrected")) == [
        (next(filter(None, clip["position"])),)
    ]


def test_quality_is_measured_when_a_query_names_it_and_then_on_ingest(db, tmp_path, emphora):
    clean = (
        "select sentence_id from sentences where snr_db > 20 and clipping_percent = 0 and bandwidth_hz > 6000"
    )
    before = db.create_dataset("clean", clean, clips=(2, 4), shares=(1, 0, 0))
    samples = np.concatenate(list(read_blocks(RECORDINGS / "1-the-ferry.opus", 16000)))
    noise = np.random.default_rng(0).normal(0, samples.std() / 6, len(samples))
    (folder := tmp_path / "noisy").mkdir()
    soundfile.write(folder / "hiss.wav", samples + noise, 16000)
    shutil.copy(RECORDINGS / "1-the-ferry.txt", folder / "hiss.txt")
    assert db.ingest(folder, jobs=1).ok
    [(mean,)] = db.sql("select avg(snr_db) from sentences where passage = 'hiss'")
    heard_share = np.mean(np.abs(samples) > 0.001)  # the noise was scaled to the whole, with its pauses
    assert mean == pytest.approx(10 * np.log10(36 / heard_share), abs=1.5)
    assert db.create_dataset("clean").hash == before.hash
    assert "0 measured, 3 skipped" in emphora("measure", "--quality").err


def test_the_clean_stretches_of_an_unusable_sentence_are_kept(new_database):
    made = recording("One two, “three four” five six seven eight nine.", [1] * 9, statuses={4: "doubtful"})
    words = [word._replace(end_s=word.end_s - 0.3, phones=()) for word in made.alignment.words]
    with new_database() as url, corpus.open(url) as db:
        store(db, replace(made, alignment=Alignment(words, [Span(6.75, 6.9)], 9)))
        clips = db.create_dataset("clips", clips=(1, 2), shares=(1, 0, 0)).examples()
        assert [each["text"] for each in clips] == ["One two,", "“three four”", "eight nine."]
