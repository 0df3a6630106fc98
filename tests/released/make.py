"""Store what a release stores, for every later version to open. Run it once, with that release's code.

    git archive RELEASE | tar -x -C /tmp/release
    PYTHONPATH=/tmp/release python tests/released/make.py tests/released/VERSION
    emphora db backup tests/released/VERSION/corpus.sql.gz --db /tmp/emphora-released/db

All data is the shipped demo, or made up here. A backup migrates nothing, so today's code may write it.
"""

import dataclasses
import json
import os
import random
import shutil
import sys
from pathlib import Path

import corpus
import training
from corpus.experiments.trials import Trial
from corpus.ingest.demo import RECORDINGS
from corpus.ingest.store import Store
from corpus.records.passages import Book, Passage, Recording
from corpus.records.timing import AlignedWord, Alignment, Span, Status
from corpus.text.sentences import split_sentences
from training.segmentation.learned import boosted, neural

sys.path.append(str(Path(__file__).parents[1]))
from contents import held_out_posteriors, tables, view_digests, views

WORK = Path("/tmp/emphora-released")
NOUNS, ADJECTIVES = "cat dog fox owl hen elk".split(), "big red old shy".split()
TEXT = "The big red fox saw the owl. The hen saw the shy zebra."


def meeting(name, sentences):
    choose = random.Random(name)
    for speaker in "AB":
        now = choose.random()
        for _ in range(sentences):
            words = [choose.choice(["So", "Well", "The"]), *choose.choices(NOUNS, k=choose.randint(1, 4))]
            for place, word in enumerate([*words, choose.choice(["ran.", "hid.", "fox."])]):
                end = now + choose.uniform(0.1, 0.4)
                yield f"{name}\t{speaker}\t{now:.2f}\t{end:.2f}\t{word}"
                now = end + (choose.random() < (0.8 if place == len(words) else 0.1)) * choose.uniform(
                    0.2, 0.9
                )


def write_table(path, rows):
    path.write_text("\n".join(["recording\tspeaker\tstart\tend\tword", *rows]) + "\n")
    return path


def stressed(choose):
    def phrase():
        return ["the", *(choose(ADJECTIVES) for _ in range(choose([0, 1, 2]))), choose(NOUNS)]

    tokens = [*phrase(), "saw", *phrase(), "."]
    return {"tokens": tokens, "labels": [int(token in ADJECTIVES) for token in tokens]}


def misread():
    """A word of each status, and speech that is not in the text."""
    words = [
        AlignedWord(Status.ALIGNED, 0.9, 0.0, 0.4, "one"),
        AlignedWord(Status.DOUBTFUL, 0.2, 0.4, 0.6, "žluť"),
        AlignedWord(Status.UNSPOKEN),
    ]
    passage = Passage(Book("Slips \\ and\ttabs", "Made-up"), "slip", "0" * 64)
    return Recording(passage, split_sentences("One “žluť” three."), Alignment(words, [Span(0.6, 2.0)], 2.0))


def fill(db):
    assert db.ingest(shutil.copytree(RECORDINGS, WORK / "demo"), jobs=1).ok
    db.connection.execute("update store.revision set audio = replace(audio, %s, '')", [f"{WORK}/"])
    meetings = write_table(WORK / "meetings.tsv", [row for n in range(5) for row in meeting(f"m{n}", 12)])
    assert db.import_alignments(meetings, jobs=1).ok
    with Store(db.connection, "made-up", {"aligner": "made-up"}) as store:
        store.add([misread()])
    db.measure(jobs=1)
    db.label("pooled", scope="speaker")
    db.label("prominent", method="prominence", jobs=1)
    db.use_run("paper")

    corrections = db.corrections("demo")
    query = "select sentence_id, position, end_s from words where status = 'aligned' order by 1, 2"
    words = list(db.sql(query))
    corrections.set_label(*words[1][:2], True)
    corrections.move_boundary(*words[3][:2], "end", words[3][2] - 0.02)
    corrections.exclude(words[40][0])
    corrections.undo(corrections.set_label(*words[5][:2], True))

    db.create_dataset("story", "select sentence_id from sentences where passage like '1-%'")
    db.create_dataset("talks", "select passage_id from passages where passage like 'm_'", of="passages")
    choose = random.Random(1).choice
    (WORK / "stress.jsonl").write_text("\n".join(json.dumps(stressed(choose)) for _ in range(200)))
    db.create_dataset_from_files("stress", WORK / "stress.jsonl")
    trial = Trial({"model": "bilstm", "aux": "none"}, 1, {"W.Acc": 50.0}, [{"loss": 0.5}])
    db.experiment("made-up", {"task": "emphasis"}).add(trial)
    list(db.restricted_sql("select count(*) from words"))


def train(url, out):
    small = {"width": 12, "vectors": "none", "batch_size": 4, "dropout": 0.1, "epochs": 20, "patience": 20}
    training.train("emphasis", "stress", out / "tagger", db=url, **small)
    predictions = {"tagger": training.load_labeller(out / "tagger").label_text(TEXT)}
    boosted._MOST_TREES = 10
    usual = neural.settings_for
    neural.settings_for = lambda *given: dataclasses.replace(
        usual(*given), width=6, batch_size=1, patience=20
    )
    words = write_table(out / "words.tsv", [row.lower().rstrip(".") for row in meeting("new", 8)])
    for kind in ("bilstm", "boosted", "hmm"):
        model = training.train_segmenter("talks", out / kind, db=url, model=kind)
        predictions[kind] = {
            "labels": model.predict(words)[0].labels,
            "posteriors": [round(float(p), 5) for p in held_out_posteriors(model, out / "talks")],
        }
    assert json.loads((out / "bilstm/blend.json").read_text())["share"], "the network must have a say"
    return predictions


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    WORK.mkdir(mode=0o755)
    os.chdir(WORK)
    with corpus.open(WORK / "db") as db:
        fill(db)
        db.dataset("talks").export(out / "talks")
        db.dataset("story").export(out / "story", "jsonl")
        empty = [name for name, rows in tables(db.url).items() if not rows]
        assert not empty, empty
        expected = {
            "rows": {name: len(rows) for name, rows in tables(db.url).items()},
            "columns": views(db),
            "views": {run: view_digests(db, views(db), run) for run in ["", *(row[0] for row in db.runs())]},
            "search": db.search('[word="the"] [emphatic]').count(),
            "predictions": train(db.url, out),
        }
    (out / "expected.json").write_text(json.dumps(expected) + "\n")
