"""A new measure takes an edit to one file, and no migration."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from made_up import recording, store

from corpus.prosody.features import MEASURES_VERSION

ROOT = Path(__file__).parents[2]
NEW_MEASURE = """
    Feature(
        "phone_rate", "duration", "phones/s", "phones", "The word's phones divided by its duration",
        lambda speech, found, tracks: [len(each) for each in speech.pronunciations] / found["word_s"],
    ),
)
# fmt: on"""
PROGRAM = """
import json, sys
import corpus

with corpus.open(sys.argv[1]) as db:
    db.measure(jobs=1)
    db.create_dataset("rates", columns=["phone_rate"])
    print(json.dumps({
        "words": list(db.sql("select word, phone_rate from words order by position")),
        "search": [hit.position for hit in db.search("[phone_rate>5]").hits()],
        "dataset": list(db.sql("select content->'phone_rate' from examples")),
        "catalogue": list(db.sql("select layer, type, meaning from catalogue where name = 'phone_rate'")),
    }))
"""


def test_a_measure_added_in_one_file_reaches_a_corpus_that_exists(db, tmp_path):
    store(db, recording("Oh dear", [0.5, 0.25], phones={0: "OW", 1: "D IH R"}))
    for package in ("corpus", "migrations"):
        shutil.copytree(
            ROOT / package, tmp_path / package, copy_function=lambda old, new: Path(new).symlink_to(old)
        )
    features = tmp_path / "corpus/prosody/features.py"
    source = features.read_text("utf-8").replace("\n)\n# fmt: on", NEW_MEASURE)
    features.unlink()
    features.write_text(source.replace(f"= {MEASURES_VERSION}\n", f"= {MEASURES_VERSION + 1}\n"), "utf-8")

    command = [sys.executable, "-B", "-c", PROGRAM, db.url]
    printed = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == {
        "words": [["Oh", 2], ["dear", 12]],
        "search": [2],
        "dataset": [[[2, 12]]],
        "catalogue": [["measure", "number", "The word's phones divided by its duration (phones/s)"]],
    }
