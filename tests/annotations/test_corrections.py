import json
from dataclasses import replace

import psycopg
import pytest
from made_up import column, recording, store

import corpus
from corpus.annotations.corrections.anchors import WordMap
from corpus.records.revisions import revision
from corpus.text.sentences import Turn, split_sentences

TEXT = "We saw a well-known whale today. It was very big. Nobody else saw it."
SECONDS = [0.1, 0.1, 0.1, 0.3, 0.6, 0.2, 0.1, 0.1, 0.6, 0.2]


@pytest.fixture
def ann(db):
    store(db, recording(TEXT, SECONDS, phones={4: "W EY L"}))
    return db.corrections("Ann")


def at(db, word, nth=0, **options):
    query = "select sentence_id, position from words where word = %s order by position"
    return list(db.sql(query, [word], **options))[nth]


def spans(db, *words):
    query = "select start_s, end_s from words where word = any(%s) order by position"
    return [round(time, 6) for row in db.sql(query, [list(words)]) for time in row]


def matches(db, pattern):
    return [row["match"] for row in db.search(pattern).rows().dicts()]


def states(db):
    return column(db, "select state from corrections order by correction_id")


def of_audio(made, audio):
    return replace(made, passage=replace(made.passage, revision=revision(audio, made.document.text.encode())))


def test_a_label_shows_everywhere_and_is_undone(db, ann):
    everything = (
        "select * from words order by position",
        "select * from sentences order by number",
        "table passages",
    )
    before = [db.sql(query) for query in everything]
    assert matches(db, "[emphatic]") == ["whale", "very"]
    first, second = ann.set_label(*at(db, "whale"), False), ann.set_label(*at(db, "big"), True)
    ann.set_label(*at(db, "saw"), True)
    assert column(db, "select word from words where emphatic order by position") == ["saw", "very", "big"]
    assert column(db, "select word from words where corrected order by position") == ["saw", "whale", "big"]
    assert list(db.sql("select pattern, emphatic[2], corrected from sentences order by number")) == [
        ("010000", True, True),
        ("0011", False, True),
        ("0000", False, False),
    ]
    assert (db.stats()["emphatic_words"], *db.sql("select emphatic, corrections from passages")) == (
        3,
        (3, 3),
    )
    assert matches(db, "[emphatic]") == ["saw", "very", "big"]
    [hit] = db.search("[corrected & !emphatic]").rows().dicts()
    assert (hit["match"], hit["emphatic"], hit["corrected"]) == ("whale", [False], True)

    assert len(ann.undo()) == 1
    assert db.corrections("Bo").undo([first, second]) == [first, second]
    assert [db.sql(query) for query in everything] == before
    record = ann.rows(undone=True).dicts()[-1]
    assert [record[name] for name in ("text", "was", "value", "state", "author", "undone_by")] == [
        *("whale", "true", "false", "undone", "Ann", "Bo")
    ]
    assert record["created_at"] < record["undone_at"] and not list(ann.rows())


def test_the_later_correction_wins_until_it_is_undone(db, ann):
    ann.set_label(*at(db, "big"), True)
    ann.set_label(*at(db, "big"), False)
    assert (states(db), matches(db, '[word="big" & emphatic]')) == (["replaced", "applied"], [])
    ann.undo()
    assert (states(db), matches(db, '[word="big" & emphatic]')) == (["applied", "undone"], ["big"])


def test_a_boundary_moves_its_neighbour_its_phones_and_its_sentence(db, ann):
    ann.move_boundary(*at(db, "whale"), "start", 0.9)
    ann.move_boundary(*at(db, "today"), "end", 1.45)
    assert spans(db, "well-known", "whale", "today", "It") == [0.3, 0.9, 0.9, 1.2, 1.2, 1.45, 1.45, 1.5]
    phones = column(db, "select start_s from phones where word = 'whale' order by 1")
    assert phones == pytest.approx([0.9, 1.0, 1.1])
    [(end_s, durations)] = db.sql("select end_s, standard_durations from sentences where number = 1")
    assert (end_s, durations[3:]) == (1.45, [0.6, 0.3, 0.25])
    assert matches(db, "[duration_s=0.6]") == matches(db, "[standard_duration>0.5]") == ["well-known", "very"]
    assert matches(db, "[start_s>0.7 & end_s<1.3]") == ["whale"]
    assert [(hit.start_s, round(hit.end_s, 6)) for hit in db.search('"whale"').hits()] == [(0.9, 1.2)]


def test_a_boundary_in_a_pause_pushes_only_a_word_in_its_way(db):
    made = recording("One two three.")
    words = [
        word._replace(start_s=float(n), end_s=n + 0.5, phones=())
        for n, word in enumerate(made.alignment.words)
    ]
    store(db, replace(made, alignment=replace(made.alignment, words=words, duration_s=3)))
    db.corrections().move_boundary(*at(db, "two"), "start", 0.8)
    db.corrections().move_boundary(*at(db, "two"), "end", 2.2)
    assert spans(db, "One", "two", "three") == [0, 0.5, 0.8, 2.2, 2.2, 2.5]


def test_what_cannot_hold_is_refused_and_leaves_nothing(db):
    store(db, of_audio(recording(TEXT, statuses={1: "doubtful", 2: "unspoken"}), b"sound"))
    ann, whale = db.corrections("Ann"), at(db, "whale")
    for attempt, message in [
        (lambda: ann.set_label(*at(db, "saw"), True), "only aligned words"),
        (lambda: ann.move_boundary(*at(db, "a"), "end", 0.5), "not found in the recording"),
        (lambda: ann.move_boundary(*whale, "end", 1.5), "no time for 'today'"),
        (lambda: ann.move_boundary(*whale, "end", 0.6), "no time for 'whale'"),
        (lambda: ann.move_boundary(*at(db, "it"), "end", 9), "outside the recording"),
        (lambda: ann.move_boundary(*whale, "end", float("nan")), "outside the recording"),
        (lambda: ann.move_boundary(*whale, "middle", 1), "start and its end"),
        (lambda: ann.set_label(whale[0], 7, True), "positions 1 to 6"),
        (lambda: ann.exclude(10**12), "no sentence"),
        (lambda: ann.undo(), "no correction to undo"),
        (lambda: ann.undo(10**30), "does not exist"),
        (lambda: db.corrections(" "), "author's name"),
    ]:
        with pytest.raises(corpus.EmphoraError, match=message):
            attempt()
    assert states(db) == []


def test_the_schema_keeps_the_record(db, ann):
    ann.set_label(*at(db, "big"), True)
    ann.set_label(*at(db, "big"), False)
    ann.undo()
    for breach in ("update store.correction set author = 'Bo' where id = 1", "delete from store.correction"):
        with pytest.raises(psycopg.IntegrityError):
            db.connection.execute(breach)
    with pytest.raises(psycopg.IntegrityError):
        db.connection.execute(
            "update store.correction set (undone_at, undone_by) = (null, null) where id = 2"
        )


def correct_each_kind(db, ann):
    ann.set_label(*at(db, "well-known"), True)
    ann.move_boundary(*at(db, "big"), "start", 2.15)
    ann.exclude(at(db, "Nobody")[0])


def test_corrections_carry_over_to_other_runs(db, ann):
    correct_each_kind(db, ann)
    store(db, recording(TEXT, [*SECONDS[:8], 0.5, 0.3]), aligner="second")
    db.label("strict", threshold=29)
    assert spans(db, "very", "big") == [1.6, 2.15, 2.15, 2.4]
    for run in (None, "first", "second", "paper"):
        assert column(
            db, "select word from words where corrected and emphatic and position < 6", run=run
        ) == ["well-known"]
        assert column(db, "select text from sentences where excluded and not usable", run=run) == [
            "Nobody else saw it."
        ]
    # And back to an earlier run, and through the loss of every run.
    ann.set_label(*at(db, "We"), True)
    assert column(db, "select emphatic from words where word = 'We'", run="first") == [True]
    db.drop_run("first"), db.drop_run("second", force=True)
    assert (states(db), db.stats()["books"]) == (["unplaced"] * 4, 0)
    store(db, recording(TEXT, SECONDS), aligner="third")
    assert states(db) == ["applied"] * 4


def test_corrections_follow_their_words_into_another_text(db, ann):
    correct_each_kind(db, ann)
    ann.set_label(*at(db, "saw"), True)
    text = (
        "Big news, we thought. They met a well known whale today; it was very big. Nobody else. Saw that it."
    )
    store(db, recording(text, [0.01] * 4 + [0.1, 0.1, 0.06, 0.15, 0.15, *SECONDS[4:]]))
    assert states(db) == ["applied", "applied", "applied", "unplaced"]
    assert (
        column(db, "select word from words where corrected order by position")
        == "well known very big".split()
    )
    assert spans(db, "big") == [2.15, 2.4]
    assert column(db, "select number from sentences where excluded order by 1") == [3, 4]


def test_times_stay_with_their_recording(db):
    store(db, of_audio(recording(TEXT, SECONDS), b"first take"))
    correct_each_kind(db, db.corrections())
    store(db, of_audio(recording(TEXT, SECONDS), b"second take"))
    assert states(db) == ["applied", "unplaced", "applied"]


@pytest.mark.parametrize(
    ("old", "new", "index", "found"),
    [
        ("row row row your boat", "now row row row your boat", 1, [2]),
        ("i said i don't know him", "i said i do n't know her", 3, [3, 4]),
        ("a well known man", "a well-known man", 1, []),
        ("so the cat sat down", "then the dog ran off", 1, None),
        ("hello", "hello there", 0, [0]),
    ],
)
def test_words_are_found_only_where_the_text_still_matches(old, new, index, found):
    place = WordMap(old.split(), new.split()).find(range(index, index + 1))
    assert (place and list(place.inside)) == found


def test_corrections_enter_new_versions_and_never_old_ones(db, ann, tmp_path):
    options = {"shares": (1, 0, 0), "include_unusable": True}
    old = db.create_dataset("sea", **options)
    old.export(tmp_path / "old", "textgrid")
    correct_each_kind(db, ann)
    ann.move_boundary(*at(db, "whale"), "start", 0.9)
    new = db.create_dataset("sea", **options)
    new.export(tmp_path / "new", "textgrid")
    first, second = new.examples()
    assert (first["labels"][3], first["corrected"][2:6], second["starts"][3]) == (
        1,
        [False, True, True, False],
        2.15,
    )
    assert new.details["excluded_left_out"] == 1
    assert "People corrected labels or times in 2" in (tmp_path / "new/README.md").read_text()
    assert [phone.start_s for phone in next(new.parts(phones=True)).phones[0][4:7]] == pytest.approx(
        [0.9, 1, 1.1]
    )
    assert [any(example["corrected"]) for example in old.examples()] == [False] * 3
    while list(ann.rows()):
        ann.undo()
    assert old.verify(tmp_path / "old") and new.verify(tmp_path / "new")
    assert db.create_dataset("sea", **options).hash == old.hash


class Praat:
    """Edits a TextGrid with an independent library, and saves it in Praat's short form."""

    def __init__(self, path):
        from praatio import textgrid

        self.path, self.grid = path, textgrid.openTextgrid(str(path), includeEmptyIntervals=True)

    def change(self, tier, edit):
        entries = [edit(*entry) for entry in self.grid.getTier(tier).entries]
        self.grid.replaceTier(tier, self.grid.getTier(tier).new(entries=entries))
        self.grid.save(str(self.path), "short_textgrid", True)
        self.path.write_bytes(self.path.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-16"))
        return self

    def write(self, tier, time_s, text):
        return self.change(tier, lambda start, end, was: (start, end, text if start < time_s < end else was))

    def drag(self, tier, moves):
        return self.change(tier, lambda *entry: (*(moves.get(round(t, 3), t) for t in entry[:2]), entry[2]))


@pytest.mark.parametrize("exported_by", ["dataset", "corrections"])
def test_only_what_was_changed_in_praat_comes_back(db, ann, emphora, tmp_path, exported_by):
    ann.set_label(*at(db, "We"), True)
    if exported_by == "dataset":
        db.create_dataset("sea", shares=(1, 0, 0)).export(tmp_path / "out", "textgrid")
    else:
        (tmp_path / "one.TextGrid").write_text(emphora("corrections", "export", "one").out)
    [path] = tmp_path.rglob("*.TextGrid")
    # The corpus moves on while the file is out.
    ann.undo()
    db.label("generous", threshold=1, rise=0)
    assert ann.import_textgrid(path).made == []

    praat = Praat(path).write("emphatic", 2.3, "1").write("emphatic", 0.9, "").write("sentences", 2.5, "")
    praat.drag("words", {0.1: 0.22, 0.2: 0.26}).write("words", 1.3, "tonight").write("level", 0.9, "3")
    praat.drag("phones", {0.8: 0.85}).drag("emphatic", {0.1: 0.22, 0.2: 0.26})
    done = emphora("corrections", "import", tmp_path, "--author", "Bo", "--format", "json")
    assert (done.code, done.rows[0]["corrections"]) == (0, 5)
    assert "words were changed at 1.20 s" in done.err and "'level'" in done.err
    assert "not from 'phones'" in done.err and "not from 'emphatic'" not in done.err
    assert spans(db, "We", "a") == [0, 0.22, 0.26, 0.3]
    assert matches(db, '[word="whale|big" & emphatic & corrected]') == ["big"]
    assert matches(db, "[excluded]+") == ["Nobody else saw it"]

    bo = db.corrections("Bo")
    assert bo.import_textgrid(path).made == []
    praat.write("emphatic", 2.3, "0")
    assert len(bo.import_textgrid(path).undone) == 1
    assert len(bo.undo()) == 4 and matches(db, "[corrected | excluded]") == []


def test_each_speaker_has_tiers_and_neighbours_of_their_own(db, tmp_path):
    text = "Are you well? Yes thanks."
    store(
        db,
        recording(
            split_sentences(text, turns=[Turn(0, 13, "D"), Turn(14, 25, "P")]), statuses={1: "unspoken"}
        ),
    )
    (path := tmp_path / "talk.TextGrid").write_text(db.corrections().textgrid(1))
    Praat(path).drag("Tales/one:P - words", {0.4: 0.3}).write("Tales/one:D - emphatic", 0.3, "1")
    assert len(db.corrections().import_textgrid(path, 1).made) == 2
    assert spans(db, "well", "Yes") == [0.2, 0.4, 0.3, 0.6] and matches(db, "[emphatic]") == ["well"]


def test_a_bad_textgrid_is_named_and_spoils_no_other(db, ann, emphora, tmp_path):
    grid = ann.textgrid(1)
    texts = {
        "cut": grid[:900],
        "foreign": grid.replace('"emphora"', '"notes"'),
        "good": grid.replace('text = "1"', 'text = "0"', 1),
        "label": grid.replace('text = "0"', 'text = "maybe"', 1),
        "stranger": grid.replace("corrections none ", "corrections none 0"),
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.TextGrid").write_text(text)
    done = emphora("corrections", "import", tmp_path, "--format", "json")
    assert (done.code, [row["corrections"] for row in done.rows]) == (1, [0, 0, 1, 0, 0])
    causes = ["cut.TextGrid, line", "not exported by Emphora", "'maybe' at 0.00 s", "another corpus"]
    assert [cause in line for cause, line in zip(causes, done.err.splitlines(), strict=True)] == [True] * 4
    with pytest.raises(corpus.EmphoraError, match="another passage"):
        ann.import_textgrid(tmp_path / "good.TextGrid", passage_id=2)


def test_the_commands_correct_show_and_undo(db, ann, emphora, monkeypatch):
    monkeypatch.setenv("EMPHORA_AUTHOR", "Cy")
    assert emphora("corrections", "label", *at(db, "big"), "emphatic").code == 0
    assert emphora("corrections", "move", *at(db, "We"), "end", 0.15).code == 0
    assert emphora("corrections", "exclude", at(db, "big")[0]).code == 0
    assert "already excluded" in emphora("corrections", "exclude", at(db, "big")[0]).err
    assert "*big*^" in emphora("show", "one").out and "[excluded]" in emphora("show", "one").out
    assert "[*big*^]" in emphora("search", '"big"').out and "(excluded)" in emphora("search", '"big"').out
    assert emphora("corrections", "undo").code == 0
    listed = json.loads(emphora("corrections", "list", "one", "--format", "json").out)
    assert [(row["kind"], row["value"], row["author"]) for row in listed] == [
        ("end", "0.15", "Cy"),
        ("label", "true", "Cy"),
    ]
    assert "undone" in emphora("corrections", "list", "--undone").out
    assert "already undone" in emphora("corrections", "undo", 3).err
