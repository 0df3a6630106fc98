"""What a correction costs in a passage that has many, as a ratio to its cost in one that has a single one.

    python benchmarks/correcting.py DB [--minutes 60] [--corrections 600]

An empty DB gets two made-up recordings of one length. One is corrected many times, from its start on. The
same further corrections are then made and undone in both, in turns, so that a busy machine slows both alike.
The times include measuring and labelling again the words around a moved boundary.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

import corpus
from corpus.audio.tracks import RATE
from corpus.ingest.store import Store
from corpus.records.passages import Book, Passage, Recording
from corpus.records.revisions import revision
from corpus.records.timing import AlignedWord, Alignment, Phone, Span, Status
from corpus.support.hashing import digest
from corpus.text.sentences import split_sentences

SENTENCE = "We saw one huge whale swim slowly past the old grey ferry today. "
SENTENCES_A_MINUTE = 12
ROUNDS = 30


def made_up(path, minutes, hertz):
    chance = random.Random(0)
    document = split_sentences((SENTENCE * round(minutes * SENTENCES_A_MINUTE)).strip())
    words, end_s = [], 0.0
    for word in document.words:
        start_s = end_s + chance.choice([0] * 7 + [0.4])
        end_s = start_s + chance.uniform(0.15, 0.52)
        edges = np.linspace(start_s, end_s, 4).tolist()
        phones = tuple(map(Phone, ("W", "EY", "L"), edges, edges[1:]))
        words.append(AlignedWord(Status.ALIGNED, 0.9, start_s, end_s, word.text.lower(), phones))
    times = np.arange(RATE) / RATE
    second = 0.3 * np.sin(2 * np.pi * hertz * times + 20 * np.sin(2 * np.pi * times))
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(int(end_s) + 1):
            file.write(second)
    passage = Passage(Book("Corrected", "Ann"), path.stem, revision(digest(path)), audio=path)
    return Recording(passage, document, Alignment(words, list[Span](), end_s))


def correct(editor, kind, word):
    sentence, position, end_s = word
    if kind == "label":
        return editor.set_label(sentence, position, True)
    return editor.move_boundary(sentence, position, "end", end_s - 0.03)


def timed(action, *arguments):
    started = time.perf_counter()
    return action(*arguments), (time.perf_counter() - started) * 1000


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--corrections", type=int, default=600)
    arguments = parser.parse_args()
    with corpus.open(arguments.db) as db, tempfile.TemporaryDirectory() as folder:
        if db.stats()["passages"]:
            parser.error("DB must be empty")
        with Store(db.connection, "made-up", {"aligner": "made-up"}) as store:
            pitches = {"one": 140, "many": 150}
            store.add(
                [made_up(Path(folder, f"{name}.wav"), arguments.minutes, hz) for name, hz in pitches.items()]
            )
        query = "select sentence_id, position, end_s from words where passage = %s order by position"
        words, editor = {name: list(db.sql(query, [name])) for name in pitches}, db.corrections("Ann")
        if len(words["many"]) <= arguments.corrections + ROUNDS:
            parser.error("the recordings have too few words; give more --minutes")
        for name in pitches:
            # It stays, since undoing a passage's only move needs no measuring.
            _, first_ms = timed(correct, editor, "boundary", words[name][-1])
        print(f"{len(words['many']):,} words; the first move, which decodes the recording: {first_ms:.0f} ms")
        for number, word in enumerate(words["many"][: arguments.corrections]):
            correct(editor, "label" if number % 2 else "boundary", word)
        costs = defaultdict(lambda: defaultdict(list))
        for number in range(arguments.corrections, arguments.corrections + ROUNDS):
            for kind in ("label", "boundary"):
                for name in pitches:
                    made, cost = timed(correct, editor, kind, words[name][number])
                    costs[kind][name].append(cost)
                    costs[f"undo a {kind}"][name].append(timed(editor.undo, made)[1])
    print(f"{'median, ms':16} {'after 1':>7} {f'after {arguments.corrections}':>10} {'ratio':>6}")
    for kind, by_passage in costs.items():
        one, many = (statistics.median(by_passage[name]) for name in pitches)
        print(f"{kind:16} {one:7.1f} {many:10.1f} {many / one:6.2f}")


if __name__ == "__main__":
    main()
