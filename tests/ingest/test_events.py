"""Marks and timestamps, from a text or an alignment to the view `events` and the exports."""

import json
import shutil

import pyarrow.parquet
import pytest

import emphora as api
from corpus.formats.alignments.reading import read_alignments
from corpus.formats.alignments.textgrid import format_textgrid, parse_textgrid
from corpus.formats.texts import parse_document
from corpus.ingest.demo import RECORDINGS
from corpus.records.timing import AlignedWord, Alignment, Span, Status
from corpus.text.events import unexplained_speech


def query(db, sql):
    return [tuple(row) for row in db.sql(sql)]


def whisper(labels):
    words = [{"word": f" {word}", "start": n, "end": n + 1} for n, word in enumerate(labels.split())]
    return json.dumps({"segments": [{"words": words}]})


def test_marks_change_no_word_and_are_events_everywhere(db, emphora, tmp_path):
    story = " ".join((RECORDINGS / "1-the-ferry.txt").read_text().split())
    first, rest = story.split(". ", 1)
    second, third = rest.split(". ", 1)
    text = (
        f"Ann  0:00\n(laughs) {first.replace(' ', ' {BR} ', 1)}. [pause] {second}.\n\nde Wit  0:09\n{third}"
    )
    (folder := tmp_path / "in").mkdir()
    audio = shutil.copy(RECORDINGS / "1-the-ferry.opus", folder / "talk.opus")
    (folder / "talk.txt").write_text(text)
    result = emphora("ingest", folder, "--jobs", 1)
    assert "speakers in talk: Ann; de Wit" in result.err
    words = query(db, "select word, start_s, end_s from words order by position")
    assert [word for word, _, _ in words] == [word.text for word in parse_document(story, ".txt", "").words]

    columns = "kind, text, start_s, end_s, position"
    events = query(db, f"select {columns} from events order by number")
    kinds = ["timestamp", "sound", "sound", "pause", "timestamp"]
    assert [event[0] for event in events] == kinds
    assert events[2] == ("sound", "{BR}", words[0][2], words[1][1], 1)
    assert events[4][2:4] == (9, 9)
    said = "select e.speaker = s.speaker from events as e join sentences as s using (sentence_id)"
    assert query(db, said) == [(True,)] * 5

    assert db.export_table("events", tmp_path / "events.parquet") == 5
    assert pyarrow.parquet.read_table(tmp_path / "events.parquet")["kind"].to_pylist() == kinds
    [grid] = db.export_textgrids(tmp_path / "grids").textgrids
    tier = dict(parse_textgrid(grid.read_text(), grid).tiers)["transcript events"]
    assert [label for _, _, label in tier if label] == ["(laughs)", "{BR}", "[pause]"]
    assert "transcript events" not in emphora("corrections", "import", grid).err
    assert [(*each[:4], each.position) for each in api.align(audio, text).events] == events


def test_a_noted_sound_is_not_other_speech():
    document = parse_document("So (laughs) we [inaudible] went (coughs) home.", ".txt", "")
    words = [AlignedWord(Status.ALIGNED, 1, start, start + 1) for start in (0, 2, 4, 15)]
    alignment = Alignment(words, [Span(1.1, 2), Span(3, 4), Span(5, 14)], 16)
    assert unexplained_speech(document, alignment) == [(3, 4), (5, 14)]


def test_imported_marks(db, tmp_path):
    (tmp_path / "a.json").write_text(whisper("Well, *laughs* it was (door closes). <b> Good (I think)."))
    (tmp_path / "b.json").write_text(whisper("I ((MAYBE)) <unk> [inaudible] pee::led it."))
    assert db.import_alignments(tmp_path).ok
    assert query(db, "select text, usable from sentences order by passage, number") == [
        ("Well, it was.", True),
        ("Good (I think).", True),
        ("I ((MAYBE)) <unk> peeled it.", False),
    ]
    assert query(db, "select word from words where status <> 'aligned' order by position") == [
        ("MAYBE",),
        ("<unk>",),
    ]
    assert query(db, "select text, kind, start_s, end_s, position from events order by passage, number") == [
        ("*laughs*", "sound", 1, 2, 1),
        ("(door closes)", "comment", 4, 6, 3),
        ("[inaudible]", "unclear", 3, 4, 3),
    ]
    assert query(db, "select passage, start_s, end_s from unmatched_speech") == [("b", 3, 4)]


def test_the_json_of_mfa_is_read_as_its_textgrid(tmp_path):
    tiers = {
        "Ann Lee - words": [(0.2, 0.4, "the")],
        "Ann Lee - phones": [(0.2, 0.3, "DH"), (0.3, 0.4, "AH0")],
        "Bob - words": [(0.5, 0.8, "oh")],
    }
    listed = {name: {"type": "interval", "entries": entries} for name, entries in tiers.items()}
    (tmp_path / "a.json").write_text(json.dumps({"start": 0, "end": 1.5, "tiers": listed}))
    (tmp_path / "a.TextGrid").write_text(format_textgrid(tiers, end_s=1.5))
    assert read_alignments(tmp_path / "a.json") == read_alignments(tmp_path / "a.TextGrid")


@pytest.mark.parametrize(
    ("name", "first", "count"),
    [
        ("gentle-align.csv", ("Tim", 2.01, 2.3), None),
        ("whisper-timestamped.words.csv", ("Dis-moi,", 0.38, 1.1), 5),
        ("whisper-timestamped.words.tsv", ("Dis-moi,", 0.38, 1.1), 5),
        ("whispercpp-word-segments.json", (" 2.", 0, 2.74), None),
    ],
)
def test_real_files_of_other_tools(data, name, first, count):
    path = data / "more-formats" / name
    [timed] = read_alignments(path)
    assert timed.words[0][:3] == first
    assert len(timed.words) == (count or path.read_text().count('"text": " ') or path.read_text().count("\n"))


def test_whisper_cpp_divides_characters_between_tokens(data):
    path = data / "more-formats/whispercpp-ja.json"
    segments = json.loads(path.read_bytes().decode(errors="replace"))["transcription"]
    [timed] = read_alignments(path, "ja")
    assert "".join(word.label for word in timed.words) == "".join(each["text"] for each in segments)
