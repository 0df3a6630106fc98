"""Tables and tiers become columns, for each author, and outlive what happens to their passages."""

import gzip
from dataclasses import replace

import pytest
from made_up import BOOK, column, recording, store
from openpyxl import Workbook

import corpus
from corpus import database
from corpus.db.books import enter_book
from corpus.db.connection import writing
from corpus.db.standing import rename_passages
from corpus.formats.alignments.textgrid import format_textgrid
from corpus.records.document import Document
from corpus.records.passages import Book
from corpus.text.sentences import split_sentences

ONE, TWO = "The old man walked home. Then he slept.", "We saw the sea."
NAMELESS = Book("Fables")


@pytest.fixture
def db(db):
    store(db, recording(ONE), recording(TWO, name="007", book=NAMELESS, statuses={1: "unspoken"}))
    return db


@pytest.fixture
def attach(db, tmp_path):
    def attach(text, name="table.csv", author="ann", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return db.annotate(tmp_path / name, author=author, **options)

    return attach


def shown(db, name):
    query = f'select lowercase, "{name}" from words where "{name}" is not null order by passage_id, position'
    return list(db.sql(query))


def causes(result):
    return [row["cause"] for row in result.unmatched.dicts()]


def counts(result):
    return {row[0]: tuple(row[3:]) for row in result.columns}


def talk(name="talk"):
    """A and B each say two words. B's first is said at the same time as A's last."""
    document = split_sentences("Good morning. Hello there.")
    sentences = tuple(replace(each, speaker=who) for each, who in zip(document.sentences, "AB", strict=True))
    made = recording(Document(document.text, sentences), name=name)
    made.alignment.words[2] = made.alignment.words[2]._replace(start_s=0.25, phones=())
    return made


def with_points(grid, name, points):
    size = int(grid.split("size = ")[1].split()[0])
    marks = "".join(f'number = {time}\nmark = "{mark}"\n' for time, mark in points)
    tier = f'class = "TextTier"\nname = "{name}"\nxmin = 0\nxmax = 9\npoints: size = {len(points)}\n{marks}'
    return grid.replace(f"size = {size}", f"size = {size + 1}", 1) + tier


def test_each_kind_of_key_attaches_to_its_unit(db, tmp_path, emphora):
    tables = {
        "speakers": "speaker,age\nAnn,41\nFables,7\n",
        "trials": "passage,mood,checked\none,calm,TRUE\n007,wild,false\n",
        "stress": "passage,position,stress\none,2,1\none,3,0\n007,2,1\n",
        "times": "passage,time,tone\none,0.7,H*\n",
        "spans": "passage,start_ms,end_ms,phrase\none,190,610,subject\n",
        "sentences": "passage,sentence,act\none,1,tell\none,2,end\n",
        "types": "word,count\nThe,22038615\nsea,0.000012\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text)
    outcome = emphora("annotate", tmp_path, "--author", "ann", "--format", "json")
    assert (outcome.code, outcome.err) == (0, "")
    assert {row["column"]: (row["attached_to"], row["type"]) for row in outcome.rows} == {
        "age": ("speaker", "number"),
        "mood": ("passage", "text"),
        "checked": ("passage", "flag"),
        "stress": ("word", "number"),
        "tone": ("word", "text"),
        "phrase": ("word", "text"),
        "act": ("sentence", "text"),
        "count": ("word type", "number"),
    }
    unspoken = "select age, mood, checked, stress from words where status = 'unspoken'"
    assert list(db.sql(unspoken)) == [(7, "wild", False, 1)]
    assert shown(db, "tone") == [("walked", "H*")]
    assert shown(db, "phrase") == [("old", "subject"), ("man", "subject")]
    assert shown(db, "count") == [("the", 22038615), ("the", 22038615), ("sea", 0.000012)]
    assert list(db.sql("select speaker, age from speakers order by 1")) == [("Ann", 41), ("Fables", 7)]
    assert list(db.sql("select mood, checked from passages order by 1")) == [("calm", True), ("wild", False)]
    assert list(db.sql("select act, age from sentences order by sentence_id")) == [
        ("tell", 41),
        ("end", 41),
        (None, 7),
    ]
    found = {
        '[mood="calm" & stress=1] [stress=0]': 1,
        '[act="end" & age>40 & checked]': 3,
        '[tone="H\\*"]': 1,
        "[count>1e6]": 2,
    }
    assert {pattern: db.search(pattern).count() for pattern in found} == found
    query = "select passage, position, word, value, author from annotations where name = 'tone'"
    assert list(db.restricted_sql(query)) == [("one", 4, "walked", "H*", "ann")]
    assert list(db.restricted_sql("select sum(age) from speakers")) == [(48,)]


def test_keys_are_found_as_people_write_them_and_never_guessed(db, attach):
    store(db, recording(TWO, name="one", book=Book("Sagas", "Bo")), recording(ONE, name="Take 1"))
    rows = ["7,a", "C:\\sound\\TAKE 1.WAV,b", "Sagas/one.flac,c", "one,d", "Fables/Take 1.wav,e", "gone,f"]
    result = attach("File name,mood\n" + "\n".join(rows))
    moods = "select book, passage, mood from passages where mood is not null order by 3"
    assert list(db.sql(moods)) == [("Fables", "007", "a"), ("Tales", "Take 1", "b"), ("Sagas", "one", "c")]
    assert result.ok
    assert [cause.split(";")[0] for cause in causes(result)] == [
        "'one' could be 'Sagas/one' or 'Tales/one'",
        "there is no passage 'Fables/Take 1.wav'",
        "there is no passage 'gone'",
    ]
    attach("book,passage,by_book\ntales,one,1\n")
    attach("speaker,passage,by_speaker\nbo,one,1\n")
    query = "select book, by_book, by_speaker from passages where passage = 'one' order by 1"
    assert list(db.sql(query)) == [("Sagas", None, 1), ("Tales", 1, None)]


def test_rows_that_cannot_be_right_are_reported(db, attach, emphora, tmp_path):
    rows = "one,1,The,a\none,2,man,b\none,99,x,c\none,4,walked,d\none,4,walked,e\n,5,Home.,f\none,x,,g\n"
    result = attach("passage,position,word,mark\n" + rows)
    assert shown(db, "mark") == [("the", "a"), ("home", "f")]
    assert causes(result) == [
        "word 2 is 'old', not 'man'",
        "there is no word 99, since the passage has 8",
        "'x' is no position",
        "its mark is 'd', but 'e' at line 6; neither was taken",
        "its mark is 'e', but 'd' at line 5; neither was taken",
    ]
    outcome = emphora("annotate", tmp_path / "table.csv", "--author", "ann")
    assert outcome.code == 0 and "table.csv: 5 unmatched\n  line 3 (one, 2, man): word 2" in outcome.err
    assert len(emphora("annotate", tmp_path / "table.csv", "--unmatched", "--format", "json").rows) == 5
    refusals = {
        "passage,position,x\none,0,1\none,1,0\n": "first word is 1",
        "passage,x\nnone,1\n": "nothing in it matches",
        "name,x\nAnn,1\n": "no header names a key",
        "passage,position\none,1\n": "only keys",
        "passage,x,x\none,1,2\n": "two columns",
        'passage,x\none,"1,200"\n': "may be 1200 or 1.200",
    }
    for text, message in refusals.items():
        (tmp_path / "bad.csv").write_text(text)
        outcome = emphora("annotate", tmp_path / "bad.csv")
        assert outcome.code == 1 and message in outcome.err and "bad.csv" in outcome.err
    assert "gone.csv: no such file" in db.annotate(tmp_path / "gone.csv").errors[0]
    assert "x" not in column(db, "select name from catalogue")


def test_a_file_can_be_attached_again_changed_dropped_and_undone(db, attach, emphora):
    first = "passage,position,mark\none,1,1\none,2,2\none,3,3\n"
    assert counts(attach(first)) == {"mark": (3, 0, 0, 0)}
    before = list(db.sql("select * from annotations order by position"))
    assert counts(attach(first)) == {"mark": (0, 0, 0, 3)}
    assert list(db.sql("select * from annotations order by position")) == before
    attach("passage,position,mark\none,8,8\n", "other.csv")
    result = attach("passage,position,mark\none,1,1?\none,2,\none,4,4\n")
    assert counts(result) == {"mark": (1, 1, 2, 0)}
    assert result.notes == ["mark holds text, since '1?' is among its numbers"]
    changed = [("the", "1?"), ("walked", "4"), ("slept", "8")]
    assert shown(db, "mark") == changed
    assert emphora("annotate", "--drop", "mark", "--author", "bo").err.count("'ann'") == 1
    assert emphora("annotate", "--drop", "mark", "--author", "ann").code == 0
    assert "mark" not in db.sql("select * from words").columns
    assert emphora("annotate", "--undo", "--author", "ann").code == 0
    assert shown(db, "mark") == changed
    db.undo_annotations(author="ann")
    assert shown(db, "mark") == [("the", 1), ("old", 2), ("man", 3), ("slept", 8)]
    db.undo_annotations(author="ann")
    assert list(db.sql("select * from annotations order by position")) == before
    db.undo_annotations(author="ann")
    assert "mark" not in db.sql("select * from words").columns
    with pytest.raises(corpus.EmphoraError, match="no annotations to undo"):
        db.undo_annotations(author="ann")


def test_the_views_show_what_most_authors_say_and_then_the_latest(db, attach):
    seen = []
    for author, value in ("ann", "x"), ("bo", "y"), ("cy", "x"), ("di", "z"):
        attach(f"passage,position,mark\none,1,{value}\n", author=author)
        attach(f"passage,mood\none,{value}\n", "moods.csv", author)
        query = "select mark, w.mood, p.mood from words w join passages p using (passage_id) where mark > ''"
        [row] = db.sql(query)
        seen.append("".join(row))
    assert seen == ["xxx", "yyy", "xxx", "xxx"]
    query = "select author || value from annotations where name = 'mark' order by 1"
    assert column(db, query) == ["annx", "boy", "cyx", "diz"]


def test_values_outlive_a_new_alignment_and_a_mended_text(db, attach):
    table = "passage,position,mark\none,3,a\none,5,b\none,8,c\n"
    attach(table)
    attach("passage,sentence,act\none,1,tell\none,2,end\n", "acts.csv")
    store(db, recording(ONE, [0.3] * 8), aligner="second")
    assert shown(db, "mark") == [("man", "a"), ("home", "b"), ("slept", "c")]
    store(db, recording("Well. The old man walked home. Then he woke."), aligner="second")
    assert shown(db, "mark") == [("man", "a"), ("home", "b")]
    query = "select act from sentences where passage = 'one' order by number"
    assert column(db, query) == [None, "tell", "end"]
    query = "select position, word, state from annotations where name = 'mark' order by value"
    assert list(db.sql(query)) == [(4, "man", "applied"), (6, "home", "applied"), (None, "slept", "unplaced")]
    # The file still counts the words of the old text.
    assert counts(attach(table)) == {"mark": (0, 0, 0, 2)}
    assert counts(attach("passage,position,word,mark\none,4,man,a\none,6,home,z\n")) == {"mark": (0, 1, 1, 1)}
    assert column(db, "select mark from words where mark > '' order by position", run="first") == ["a", "z"]


def test_values_follow_a_renamed_passage_and_reach_later_ones(db, attach):
    table = "passage,mood\n007,wild\none,calm\n"
    attach(table)
    attach("speaker,age\nFables,7\nAnn,41\n", "speakers.csv")
    result = attach("word,kind\nsea,noun\nboat,noun\n", "types.csv")
    assert "no passage has the word 'boat' yet" in causes(result)[0]
    [passage] = column(db, "select passage_id from passages where passage = '007'")
    retitled = replace(NAMELESS, title="Myths")
    with writing(db.connection):
        rename_passages(db.connection, {passage: (enter_book(db.connection, retitled), "sea")})
    store(db, recording("A boat.", name="new", book=retitled), recording("No sea.", name="two"))
    assert counts(attach(table)) == {"mood": (0, 0, 0, 1)}
    assert list(db.sql("select passage, speaker, age, mood from words where kind = 'noun' order by 1")) == [
        ("new", "Myths", 7, None),
        ("sea", "Myths", 7, "wild"),
        ("two", "Ann", 41, None),
    ]
    with writing(db.connection):
        rename_passages(db.connection, {passage: (enter_book(db.connection, BOOK), "sea")})
    store(db)
    assert column(db, "select distinct age from words where passage = 'sea'") == [41]


def test_headings_that_clash_or_are_hostile_stay_safe(db, attach):
    levels = column(db, "select level from words order by passage_id, position")
    hostile = '"x""); drop view words; --%s"'
    result = attach(f"passage,level,Main Stress,2nd,group,{hostile},{'é' * 90},?\none,9,a,b,c,'); --,e,f\n")
    names = [
        "my_level",
        "main_stress",
        "my_2nd",
        "group",
        "x_drop_view_words_percent_s",
        "é" * 22,
        "my_column",
    ]
    assert sorted(counts(result)) == sorted(names)
    listed = ", ".join(f'"{name}"' for name in names)
    query = f"select distinct {listed} from words where passage = 'one'"
    assert list(db.sql(query)) == [(9, "a", "b", "c", "'); --", "e", "f")]
    assert db.search(f'[group="c" & {"é" * 22}="e"]').count() == 8
    assert column(db, "select level from words order by passage_id, position") == levels
    assert list(counts(attach("speaker,group\nAnn,g\n", "speakers.csv"))) == ["speaker_group"]


def test_a_table_of_words_that_went_out_comes_back_with_its_new_column(db, attach, emphora):
    attach("speaker,age\nAnn,41\n", "speakers.csv")
    table = emphora("sql", "select *, length(word) as letters from words", "--format", "csv").out
    assert counts(attach(table)) == {"letters": (12, 0, 0, 0)}
    table = emphora("sql", "select *, length(text) as size from sentences", "--format", "csv").out
    assert [tuple(row[:4]) for row in attach(table, "s.csv").columns] == [("size", "sentence", "number", 3)]


def test_a_tier_added_to_an_export_comes_back_after_a_new_alignment(db, attach, tmp_path):
    [passage] = column(db, "select passage_id from passages where passage = 'one'")
    points = [(0.3, "H*"), (0.85, "L*"), (1.0, "L-L%"), (5.0, "lost")]
    grid = with_points(db.corrections("ann").textgrid(passage), "tones", points)
    store(db, recording(ONE, [0.5] * 8), aligner="second")
    result = attach(grid, "any name.TextGrid")
    assert counts(result) == {"tones": (2, 0, 0, 0)}
    assert shown(db, "tones") == [("old", "H*"), ("home", "L* L-L%")]
    assert causes(result) == ["no word is said there"]
    [imported] = db.corrections("ann").import_textgrids(tmp_path / "any name.TextGrid")
    assert imported.notes == ["to attach the added tier(s) 'tones', give the file to `emphora annotate`"]


def test_tiers_and_tables_tell_speakers_apart(db, attach):
    store(db, talk())
    tiers = {"act": [(0.28, 0.38, "?"), (0.62, 0.78, "deixis")], "B - act": [(0.28, 0.38, "greeting")]}
    result = attach(format_textgrid(tiers), "TALK.TextGrid", tier="act")
    assert causes(result) == ["several people speak at 0.28 s; name the speaker"]
    assert shown(db, "act") == [("hello", "greeting"), ("there", "deixis")]
    attach("passage,speaker,role\ntalk,A,doctor\ntalk,B,patient\n")
    query = "select speaker, role from speakers where role > '' order by 1"
    assert list(db.sql(query)) == [("Tales/talk:A", "doctor"), ("Tales/talk:B", "patient")]


def test_an_elan_file_is_matched_by_its_recording(db, attach):
    def annotation(kind, key, links, text):
        value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
        inner = f'<{kind}_ANNOTATION ANNOTATION_ID="{key}" {links}>{value}</{kind}_ANNOTATION>'
        return f"<ANNOTATION>{inner}</ANNOTATION>"

    gesture = annotation("ALIGNABLE", "a1", 'TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2"', "beat &amp; nod")
    hand = annotation("REF", "a2", 'ANNOTATION_REF="a1"', "left")
    parts = "".join(annotation("REF", key, 'ANNOTATION_REF="a1"', key) for key in ("a3", "a4"))
    result = attach(
        f"""<ANNOTATION_DOCUMENT>
        <HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///My%20lab/one.wav" TIME_ORIGIN="200"/></HEADER>
        <TIME_ORDER>
            <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="210"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="420"/>
        </TIME_ORDER>
        <TIER TIER_ID="gesture@S1">{gesture}</TIER><TIER TIER_ID="hand">{hand}</TIER>
        <TIER TIER_ID="parts">{parts}</TIER>
        </ANNOTATION_DOCUMENT>""",
        "session.eaf",
    )
    assert (shown(db, "gesture"), shown(db, "hand")) == ([("man", "beat & nod")], [("man", "left")])
    assert "2 annotation(s) of the tier 'parts' have no times" in result.notes[0]
    assert "not a readable ELAN file" in attach("<ANNOTATION_DOCUMENT>", "cut.eaf").errors[0]


def test_a_workbook_gives_each_sheet_that_has_keys(db, tmp_path):
    book = Workbook()
    book.active.append(["About this study"])
    for row in ["Trials"], [], ["Passage", "RT", "ok", "item"], [7, 0.1 + 0.2, True, "1_2"], ["one", "#N/A"]:
        (book["trials"] if "trials" in book else book.create_sheet("trials")).append(row)
    book.save(tmp_path / "lab.xlsx")
    (tmp_path / "~$lab.xlsx").write_text("a lock")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "lab.xlsx").read_bytes()[:900])
    result = db.annotate(tmp_path, author="ann")
    assert list(db.sql("select rt, ok, item from passages order by passage")) == [
        (0.3, True, "1_2"),
        (None,) * 3,
    ]
    assert len(result.errors) == 1 and "cut.xlsx is not a readable XLSX workbook" in result.errors[0]


def test_no_view_has_a_null_speaker(db):
    for view in ("words", "sentences", "phones", "speakers"):
        assert sorted(column(db, f"select distinct speaker from {view}")) == ["Ann", "Fables"]


def test_values_come_back_with_a_removed_passage_and_go_when_it_is_erased(db, attach, tmp_path):
    attach("passage,position,mark\n007,4,secret-a\none,1,kept\n")
    attach("passage,position,mark\n007,4,secret-b\none,1,kept\n")
    attach("passage,secret_c\n007,secret-d\n", "trials.csv", author="secret-e")
    attach("speaker,home\nFables,secret-f\nAnn,kept\n", "speakers.csv")
    attach("word,gloss\nsea,secret-g\nthe,kept\n", "types.csv")
    db.remove("Fables")
    assert db.search('[home="secret.*"]').count() == 0
    store(db, recording(TWO, name="007", book=NAMELESS))
    query = "select mark, secret_c, home, gloss from words where lowercase = 'sea'"
    assert list(db.sql(query)) == [("secret-b", "secret-d", "secret-f", "secret-g")]
    db.remove("Fables")
    db.remove(speaker="Fables", erase=True)
    database.backup(tmp_path / "backup", db.url)
    saved = gzip.decompress((tmp_path / "backup").read_bytes()).decode()
    assert "kept" in saved and "secret" not in saved and "Fables" not in saved
    assert list(db.sql("select mark, home, gloss from words where position = 1")) == [("kept",) * 3]


def test_erasing_one_passage_of_an_annotated_speaker_leaves_no_row_of_it(db, attach):
    store(db, recording(TWO, name="two"))
    attach("speaker,age\nAnn,41\n")
    db.remove("Tales", passage="two", erase=True)
    assert sorted(column(db, "select name from store.passage")) == ["007", "one"]
    assert column(db, "select distinct age from words where passage = 'one'") == [41]
