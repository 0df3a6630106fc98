"""Run the commands on unpunctuated text on one line, at a quarter of a megabyte and at a megabyte.

python benchmarks/odd_input.py

Prints CPU seconds, the database server's included, and the largest process. Linux only.
"""

import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from whole_command import EMPHORA, run_timed

from corpus.ingest.demo import RECORDINGS
from corpus.text.languages.english import dictionary

SIZES = (1 << 18, 1 << 20)
READER = """
import sys, corpus
from corpus.web.app import create_app
from corpus.web.context import Connections, Settings
with corpus.open(sys.argv[1]) as db:
    [(passage,)] = db.sql("select distinct passage_id from words where passage = 'long'")
    client = create_app(Settings(None, db.url, "Ann"), Connections(db.url), "key").test_client()
    assert client.get(f"/passages/{passage}?token=key", follow_redirects=True).status_code == 200
"""


def write_inputs(folder, size):
    """Words as frequent as Zipf's law has them. The table of their times mistakes one in thirty."""
    draw = random.Random(0)
    known = sorted(draw.sample([word for word in dictionary.entries() if word.isalpha()], 20_000), key=len)
    words = draw.choices(known, [1 / rank for rank in range(1, len(known) + 1)], k=size)
    words = " ".join(words)[:size].split()
    for name in ("heard", "timed"):
        (folder / name).mkdir()
    for name, count in (("long", len(words)), ("short", 300), ("shorter", 200)):
        start, rows = 0.0, ["word,start,end"]
        for word in words[-count:]:
            end = start + draw.uniform(0.1, 0.5)
            rows.append(f"{word if draw.random() > 1 / 30 else draw.choice(known)},{start:.2f},{end:.2f}")
            start = end
        (folder / f"timed/{name}.csv").write_text("\n".join(rows))
        (folder / f"timed/{name}.txt").write_text(" ".join(words[-count:]))
    story = (RECORDINGS / "1-the-ferry.txt").read_text().lower()
    story = "".join(c for c in story if c.isalpha() or c.isspace())
    words[len(words) // 2 : len(words) // 2] = story.split()
    (folder / "heard/story.txt").write_text(" ".join(words))
    shutil.copy(RECORDINGS / "1-the-ferry.opus", folder / "heard/story.opus")


def commands():
    yield "ingest", "ingest heard"
    yield "import", "import timed"
    yield "label", "label --scope passage"
    yield "show", "show long"
    yield "search", "search [emphatic][]*[emphatic] --count"
    yield "dataset create", "dataset create words --include-unusable"
    yield "dataset export", "dataset export words out --to textgrid"
    yield "train", "train emphasis words --out model --model lstm --vectors none --epochs 1"
    yield "predict", "predict model timed/long.txt"


def server_cpu_s(db):
    time.sleep(0.3)  # a session's time is counted once it has ended
    server = (db / "pgdata/postmaster.pid").read_text().split()[0]
    return sum(map(int, Path(f"/proc/{server}/stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")


def measure(size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)
        write_inputs(folder, size)
        db = folder / "db"
        steps = {name: (EMPHORA, *line.split(), "--db", db) for name, line in commands()}
        run_timed(EMPHORA, "stats", "--db", db)
        try:
            for name, step in (steps | {"the explorer's reader": (sys.executable, "-c", READER, db)}).items():
                before = server_cpu_s(db)
                timing = run_timed(*step, cwd=folder)
                yield name, f"{timing.cpu_s + server_cpu_s(db) - before:.1f} s, {timing.megabytes:.0f} MB"
        finally:
            run_timed(EMPHORA, "db", "stop", "--db", db)


if __name__ == "__main__":
    small, large = (dict(measure(size)) for size in SIZES)
    for name in small:
        print(f"| {name} | {small[name]} | {large[name]} |")
