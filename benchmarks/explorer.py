"""Time the explorer's pages on the generated corpus, beside the commands that print the same.

    python benchmarks/explorer.py DB

An empty DB is filled first, and gets an annotation task. Each page is timed at its first request after
start-up, and then as the median of five more.
"""

import os
import random
import sys
import time
from statistics import median
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from browsing import at, serving
from generate import generate
from queries import BROAD, SEARCHES
from whole_command import emphora

import corpus

QUERIES = [
    "select sentence_id, position from words where lowercase = 'very' and emphatic",
    "select sentence_id, position, level from words where emphatic and syllables = 1 and duration_s > 0.5",
    "select sentence_id from sentences where pattern like '%111%'",
]


def timed(address, repeats):
    """Milliseconds: the first time, and the median of the rest."""
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        with build_opener(ProxyHandler({})).open(address) as answer:
            answer.read()
        times.append((time.perf_counter() - started) * 1000)
    return times[0], median(times[1:])


def task_pages(opened):
    """Make a task of 100 sentences, which three made-up authors answer, and list its pages."""
    if "timed" not in [name for name, *_ in opened.tasks()]:
        # A task takes only passages with a recording, so they have one while it is made.
        with opened.connection.transaction():
            opened.connection.execute("update store.revision set audio = '' where audio is null")
            opened.create_task("timed")
            opened.connection.execute("update store.revision set audio = null where audio = ''")
    task, chance = opened.task("timed"), random.Random(0)
    for author in "ABC":
        while item := task.next(author=author):
            marked = [token.position for token in item.tokens if token.asked and chance.random() < 0.15]
            task.answer(item.number, dict.fromkeys(marked, "true"), author=author)
    item = task.item(1)
    return [
        "/tasks",
        "/tasks/timed",
        "/answers?task=timed&author=D",
        f"/parts/sentences/{item.sentence_id}",
        f"/passages/{item.passage_id}/values?column=timed&last=2500",
        f"/parts/passages/{item.passage_id}/mends",
    ]


def pages(db):
    with corpus.open(db) as opened:
        [(longest, name)] = opened.sql("select passage_id, passage from passages order by words desc limit 1")
        [(sentence,)] = opened.sql("select min(sentence_id) from words where passage_id = %s", [longest])
        [(aligned,)] = opened.sql("select alignment_run from passages where passage_id = %s", [longest])
        of_tasks = task_pages(opened)
    shown = ["show", name]
    return {
        "/": ["stats"],
        "/parts/voices": None,
        "/speakers": None,
        "/passages?order=worst": None,
        "/books/7": None,
        f"/passages/{longest}": shown,
        f"/passages/{longest}?run=paper": [*shown, "--run", "paper"],
        f"/parts/sentences/{sentence}": None,
        "/runs": ["runs", "list"],
        f"/passages/{longest}/runs": None,
        "/corrections": None,
        **dict.fromkeys(of_tasks),
        "/models": None,
        "/search": None,
        "/search?sql=": None,
        "/search?pattern=of+the": None,
        "/search?pattern=%22of+the%22": None,
        "/search?pattern=very&plot=contours": None,
        "/?named=genre": None,
        "/passages?named=book": None,
        "/parts/names?kind=passage": None,
        "/parts/names?kind=speaker&typed=7": None,
        "/parts/dataset?pattern=whale&name=whales": None,
        f"/parts/passages/{longest}/differences?a=paper&b={aligned}": None,
        # Without audio or formants, these time the choice of hits and the message that says so.
        "/parts/contours?pattern=very": None,
        "/parts/vowels?pattern=very": None,
    }


def main(db):
    os.environ["EMPHORA_DB"] = db
    print(generate(db))
    wanted = pages(db)
    started = time.perf_counter()
    with serving(db) as address:
        print(f"start-up: {time.perf_counter() - started:.2f} s\n  first  median  command / page")
        for path, command in wanted.items():
            first, usual = timed(at(address, path), 5)
            ratio = f"{emphora(*command, repeats=1)[0] * 1000 / usual:.1f}" if command else ""
            print(f"{first:7.0f} {usual:7.0f} {ratio:>8}  {path}")
        print("  first  median    count")
        for search in [*({"pattern": each} for each in [*SEARCHES, *BROAD]), *({"sql": q} for q in QUERIES)]:
            first, usual = timed(at(address, f"/search?{urlencode(search)}"), 5)
            count = (
                ""
                if "sql" in search
                else round(timed(at(address, f"/parts/count?{urlencode(search)}"), 1)[1])
            )
            print(f"{first:7.0f} {usual:7.0f} {count:>8}  {next(iter(search.values()))}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
