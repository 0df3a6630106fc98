"""Annotation tasks, and attached values that are changed one at a time."""

from dataclasses import replace

import pytest
from made_up import BOOK, column, recording, store
from tones import with_audio

from corpus.errors import EmphoraError, UsageError
from corpus.labels.answers import read_answers

TEXT = "We saw a very little whale. It was a grey and windy morning. Nobody ever spoke of it again."


@pytest.fixture
def add(db, tmp_path):
    def add(text=TEXT, name="one", aligner="first", sure=None, **more):
        (audio := tmp_path / f"{name}.wav").write_text(name)
        made = recording(text, name=name, **more)
        for index, confidence in (sure or {}).items():
            made.alignment.words[index] = made.alignment.words[index]._replace(confidence=confidence)
        passage = with_audio(made, audio).passage
        passage = replace(passage, revision=passage.revision + made.passage.revision)
        store(db, replace(made, passage=passage), aligner=aligner)

    return add


def asked(item):
    return {each.text: each.position for each in item.tokens if each.asked}


def printed(task):
    return ["".join(a + b for a, b, *_ in task.item(n + 1).tokens) for n in range(task.size)]


def test_a_seed_draws_the_same_usable_sentences_with_sound(db, add):
    add(" ".join(f"This is line {word}." for word in "abcdefghijkl"), statuses={0: "doubtful"})
    store(db, recording("This has no sound.", name="mute"))
    first, same, other = (db.create_task(f"t{n}", 5, seed=seed) for n, seed in enumerate([1, 1, 2]))
    assert printed(first) == printed(same) != printed(other)
    assert sorted(printed(first.add(50))) == [f"This is line {word}." for word in "bcdefghijkl"]
    with pytest.raises(EmphoraError, match="not in the task already"):
        first.add()


def test_answers_are_blind_resumable_and_a_column_like_any_other(db, add):
    add()
    task = db.create_task("heard", search='[word="whale|grey"]')
    item = task.next(author="Ann")
    word, position = next(iter(asked(item).items()))
    task.answer(item.number, {position: "true"}, author="Ann", seen=item.version)
    assert task.next(author="Bob") == item
    assert task.item(1, author="Ann").marks == {position: "true"}
    assert db.task("heard").next(author="Ann").number == 2
    with pytest.raises(EmphoraError, match="changed elsewhere"):
        task.answer(1, {}, author="Ann", seen=item.version)
    for number in (1, 2):
        task.answer(number, {}, author="Bob")
    assert task.next(author="Bob") is None
    assert list(task.progress()) == [("Ann", 1, 1), ("Bob", 2, 0)]
    assert column(db, "select count(*) from words where heard is not null") == [13]
    found = task.agreement()
    assert [(each.word, said) for each, said in found.disputed.items()] == [
        (word, {"Ann": "true", "Bob": "false"})
    ]
    assert found.among_authors == db.agreement("heard").among_authors

    db.annotations("Ann").set("heard", item.sentence_id, position, "false")
    assert not task.agreement().disputed
    db.undo_annotations(author="Bob")
    assert task.next(author="Bob").number == 2
    task.drop()
    assert not list(db.tasks()) and column(db, "select count(*) from annotations")[0] > 0


def test_a_task_outlives_a_new_alignment_and_a_new_text(db, add):
    add()
    task = db.create_task("accent", search='[word="windy"]', hits_only=True, choices=["H*", "L*"])
    whole = db.create_task("mood", search='[word="whale"]', unit="sentence", choices=["calm", "tense"])
    add(aligner="second")
    task.answer(1, {}, author="Bob")
    task.answer(1, {asked(task.item(1))["windy"]: "H*"})
    add(f"Listen to this. {TEXT}")
    assert asked(task.item(1)) == {"windy": 15} and task.item(1).marks == {15: "H*"}
    task.answer(1, {})
    whole.answer(1, "calm")
    assert list(db.sql("select word, accent from words where accent is not null")) == [("windy", 0)]
    assert column(db, "select text from sentences where mood = 'calm'") == ["We saw a very little whale."]
    add("Something else was said altogether.")
    assert task.item(1) is None and task.next(author="Cy") is None


def test_an_unmarked_word_among_tobi_labels_is_an_answer():
    assert read_answers(["H*", "L*", "0"]) == ({"H*": 1, "L*": 1, "0": 0}, False)


def test_the_queues_offer_the_least_sure_words_first(db, add):
    add(sure={15: 0.1, 1: 0.2, 2: 0.3, 8: 0.4}, seconds=[0.2, 0.5, 0.1, 0.35, 0.3, 0.8])
    queue = db.create_task("cut", 3, least_sure="aligner")
    assert [asked(queue.item(n)) for n in (1, 2)] == [{"spoke": 16}, {"saw": 2, "a": 3}]
    db.use_run("prominence")
    margins = column(db, "select abs(prominence - 1.5) from words order by position")
    [position] = asked(db.create_task("unsure", 1, least_sure="labeller").item(1)).values()
    assert margins[position - 1] == min(margins) < max(margins)


def test_erasing_takes_a_tasks_sentences_and_answers(db, add):
    add()
    add("The heron stood quite still.", "two", book=replace(BOOK, title="Birds"))
    db.create_task("both").answer(1, {})
    db.create_task("birds", search='[word="heron"]').answer(1, {})
    db.remove("Birds", erase=True)
    assert [row[:1] + row[3:4] for row in db.tasks()] == [("both", 3)]
    assert not db.connection.execute("select from store.wording where 'heron' = any(words)").fetchall()


def test_what_cannot_be_a_task_or_an_answer(db, add):
    add()
    task = db.create_task("heard")
    for message, call in {
        "try main_stress": lambda: db.create_task("Main stress"),
        "try my_level": lambda: db.create_task("level"),
        "already": lambda: db.create_task("heard"),
        "among the hits": lambda: db.create_task("x", search='[word="zebra"]'),
        "leave it out": lambda: db.create_task("x", choices=["0", "1"]),
        "the limit": lambda: db.create_task("x", 10**6),
        "not one of those in question": lambda: task.answer(1, {99: "true"}),
        "not one of the choices": lambda: task.answer(1, dict.fromkeys(asked(task.item(1)).values(), "x")),
        "no sentence 9": lambda: task.answer(9, {}),
    }.items():
        with pytest.raises(EmphoraError, match=message):
            call()
    assert [row[0] for row in db.tasks()] == ["heard"]


def test_values_of_every_unit_are_edited_from_a_word(db, add, tmp_path):
    add()
    tables = {"a": "speaker,age\nAnn,40", "b": "passage,mood\none,calm", "c": "word,animal\nwhale,true"}
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text)
    db.annotate([tmp_path / f"{name}.csv" for name in tables], author="Bob")
    ann = db.annotations("Ann")
    for name, value in {"age": "41.0", "mood": "tense", "animal": "FALSE", "note": "creaky"}.items():
        ann.set(name, 1, 6, value, seen=None)
    assert list(db.sql("select age, mood, animal, note from words where position = 6")) == [
        (41, "tense", False, "creaky")
    ]
    assert ("age", "speaker", "41", {"Bob": "40", "Ann": "41"}) in ann.of_sentence(1)[6]
    assert ("animal", "word type", None, {}) in ann.of_sentence(1)[5]
    assert ann.shown("note", 1, 1, 20) == {6: "creaky"}
    with pytest.raises(EmphoraError, match="changed elsewhere, and is now 'creaky'"):
        ann.set("note", 1, 6, "breathy", seen=None)
    with pytest.raises(EmphoraError, match="other authors' numbers"):
        ann.set("age", 1, 6, "old")
    with pytest.raises(UsageError, match="printable"):
        ann.set("note", 1, 6, "a\0")
    ann.set("note", 1, 6, None, seen="creaky")
    assert "note" not in ann.columns()
