"""Time whole `emphora ingest` commands on two cores, beside two processes of stock pocketsphinx.

    EMPHORA_DATA=... python benchmarks/ingest.py [long] [printed] [speed]

The stock decoder times words and phones. It is given utterances that are already decoded and cut, one
pronunciation for each word, and no database: none of that is charged to it.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import median

import av
from alignment_scores import read_utterances
from whole_command import emphora

from corpus.align.sphinx.features import RATE
from corpus.align.sphinx.stock import decode_words, new_decoder
from corpus.audio.clips import read_spans
from corpus.records.timing import Span
from corpus.support.jobs.pool import run_jobs
from corpus.text.lexicon import Lexicon, pronounce
from corpus.text.sentences import split_sentences

DATA = Path(os.environ["EMPHORA_DATA"]).resolve()
CHAPTERS = sorted(DATA.glob("audiobooks/*/*.mp3"))


@contextmanager
def scratch():
    """A folder that a private server can reach."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def ingest(path, new_server=False):
    """Seconds, peak MB of the largest process, and the totals of an ingest into an empty corpus."""
    with scratch() as folder:
        db = ["--db", folder / "db"]
        if not new_server:
            emphora("stats", *db, repeats=1)
        seconds, _, megabytes = emphora("ingest", path, "--jobs", "2", *db, repeats=1)
        query = """select (select sum(duration_s) from passages) as seconds,
            avg(emphatic::int)::float as emphatic,
            avg((status = 'aligned')::int)::float as aligned from words"""
        totals = json.loads(emphora("sql", query, "--format", "json", *db, repeats=1)[1])[0]
        emphora("db", "stop", *db, repeats=1)
    return seconds, megabytes, totals


@cache
def cut_utterances():
    cut = []
    for audio in CHAPTERS:
        utterances = read_utterances(DATA, audio.stem)
        spans = (Span(utterance.start_s, utterance.end_s) for utterance in utterances)
        for utterance, samples in zip(utterances, read_spans(audio, spans, RATE), strict=True):
            readings = pronounce(split_sentences(utterance.text), Lexicon())
            cut.append((samples.copy(), [part for choices in readings for part in choices[0].phones]))
    return cut


def stock_half(half):
    decoder = new_decoder()
    return sum(
        bool(decode_words(decoder, samples, spoken, 0)) for samples, spoken in cut_utterances()[half::2]
    )


def speed():
    count = len(cut_utterances())
    started = time.perf_counter()
    timed = sum(result for _, result in run_jobs(stock_half, range(2), 2))
    stock_s = time.perf_counter() - started
    print(f"stock pocketsphinx: {stock_s:.1f} s; it timed {timed} of {count} utterances")
    ingest(CHAPTERS[0])
    for name, new_server in (("ingest", False), ("ingest, creating its server too", True)):
        runs = [ingest(DATA / "audiobooks", new_server) for _ in range(3)]
        seconds, totals = median(run[0] for run in runs), runs[0][2]
        print(
            f"{name}: {seconds:.1f} s (median of 3), {stock_s / seconds:.1f} times stock, "
            f"{totals['seconds'] / seconds:,.0f} times real time; {totals['emphatic']:.1%} of words emphatic"
        )


def printed():
    with scratch() as folder:
        for audio in CHAPTERS:
            (folder / audio.name).symlink_to(audio)
            (folder / f"{audio.stem}.txt").symlink_to(DATA / "reference" / "printed" / f"{audio.stem}.txt")
        seconds, _, totals = ingest(folder)
    print(f"text as printed: {seconds:.1f} s, {totals['seconds'] / seconds:,.0f} times real time")


def join_chapters(folder, hours):
    """One MP3 of the chapters end to end, over again as often as it takes, and its text."""
    texts, seconds = [], 0
    with (folder / "joined.mp3").open("wb") as joined:
        for audio in cycle(CHAPTERS):
            with av.open(audio) as chapter:
                seconds += chapter.duration / av.time_base
                joined.writelines(bytes(packet) for packet in chapter.demux(audio=0))
            texts.append(audio.with_suffix(".txt").read_text())
            if seconds >= hours * 3600:
                break
    (folder / "joined.txt").write_text("\n\n".join(texts))


def long():
    for hours in (1, 10):
        with scratch() as folder:
            join_chapters(folder, hours)
            seconds, megabytes, totals = ingest(folder)
        print(
            f"one file of {totals['seconds'] / 3600:.1f} h: "
            f"{seconds * 3600 / totals['seconds']:.1f} s an hour, "
            f"{megabytes:,.0f} MB, {totals['aligned']:.1%} of words aligned"
        )


if __name__ == "__main__":
    for check in (long, printed, speed):
        if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
            check()
