"""How much of a corpus is kept as clips for synthesis, and whether any clip cuts a word.

    emphora ingest $EMPHORA_DATA/audiobooks --db DB
    python benchmarks/synthesis.py DB [--clips 2 15]

The dataset is made, exported and dropped again. Its files' spans are checked against the view `words`. Since
that only repeats what the aligner found, the sound is checked too: an edge is quiet if its 10 ms are at least
20 dB under the clip's loudest tenth.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet
import soundfile

import corpus

SAME_S, PAUSE_S, QUIET_DB = 0.001, 0.075, 20
FILTERED = """
    select sum(words.duration_s) from words join sentences as own using (sentence_id)
    where status = 'aligned' and usable and own.end_s - own.start_s between {} and {}
"""


def edge_levels(path):
    samples, rate = soundfile.read(path)
    size = rate // 100
    power = (samples[: len(samples) // size * size].reshape(-1, size) ** 2).mean(axis=1)
    ends = np.array([power[0], (samples[-size:] ** 2).mean()])
    return 10 * np.log10((ends + 1e-12) / np.quantile(power, 0.9))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db")
    parser.add_argument("--clips", type=float, nargs=2, default=(2, 15))
    options = parser.parse_args()
    with corpus.open(options.db) as db, tempfile.TemporaryDirectory() as scratch:
        spoken = defaultdict(list)
        query = "select book, passage, start_s, end_s, (status = 'aligned')::int from words where end_s > 0"
        for book, passage, *word in db.sql(query):
            spoken[book, passage].append(word)
        words = {key: np.array(own).T for key, own in spoken.items()}
        [(filtered,)] = db.sql(FILTERED.format(*options.clips))
        began = time.process_time()
        dataset = db.create_dataset("benchmark-clips", clips=options.clips)
        frozen = time.process_time()
        dataset.export(scratch, "synthesis")
        exported = time.process_time()
        db.drop_dataset(str(dataset))
        names = [
            "book",
            "passage",
            "file",
            "start_s",
            "end_s",
            "duration_s",
            "words",
            "word_starts",
            "word_ends",
        ]
        files = sorted(Path(scratch).glob("*.parquet"))
        rows = [row for path in files for row in pyarrow.parquet.read_table(path, columns=names).to_pylist()]
        levels = np.array([edge_levels(Path(scratch, row["file"])) for row in rows])
    kept = cut = strays = run_on = 0
    for row in rows:
        starts, ends, aligned = words[row["book"], row["passage"]]
        touched = (ends > row["start_s"] + SAME_S) & (starts < row["end_s"] - SAME_S)
        inside = (starts > row["start_s"] - SAME_S) & (ends < row["end_s"] + SAME_S)
        cut += np.count_nonzero(touched & ~inside)
        strays += np.count_nonzero(inside) != len(row["words"])
        kept += ((ends - starts) * aligned)[inside].sum()
        first, last = row["start_s"] + row["word_starts"][0], row["start_s"] + row["word_ends"][-1]
        run_on += np.count_nonzero(~inside & (ends > first - PAUSE_S) & (starts < first)) > 0
        run_on += np.count_nonzero(~inside & (starts < last + PAUSE_S) & (ends > last)) > 0
    total = sum(((ends - starts) * aligned).sum() for starts, ends, aligned in words.values())
    lengths = [row["duration_s"] for row in rows]
    print(
        f"{len(rows):,} clips of {min(lengths):.2f} to {max(lengths):.2f} s, median {np.median(lengths):.1f}"
    )
    print(f"aligned speech kept: {kept / total:.1%}; by filtering sentences: {(filtered or 0) / total:.1%}")
    print(f"words cut: {cut}; clips with a word that is not in their text: {strays}")
    print(f"edges at a pause: {1 - run_on / levels.size:.1%}; quiet: {np.mean(levels < -QUIET_DB):.1%}")
    print(f"Own CPU seconds: {frozen - began:.1f} to freeze, {exported - frozen:.1f} to export")


if __name__ == "__main__":
    main()
