"""How long the explorer takes over a sentence's tiers, spectrogram, and pitch with formants.

    python benchmarks/close_view.py DB [--sentences 20]

The sentences are spread evenly, by length, over those of the corpus that have a recording. To time them in a
large corpus, ingest some recordings into the one that `generate.py --phones` makes.
"""

import argparse

import numpy as np
from browsing import at, serving
from explorer import timed

import corpus

SENTENCES = """
    select sentence_id, passage_id, greatest(start_s - 0.3, 0), end_s + 0.3 from sentences
    where passage_id = any(array(select passage_id from passages where audio <> '')) and end_s - start_s < 299
    order by end_s - start_s
"""
PARTS = {
    "tiers": "/parts/sentences/{0}",
    "spectrogram": "/passages/{1}/spectrogram.png?start={2}&end={3}",
    "pitch and formants": "/parts/sentences/{0}/pitch?start={2}&end={3}",
}


def main(db, count):
    with corpus.open(db) as opened:
        rows, words = opened.sql(SENTENCES).rows, opened.stats()["words"]
    sentences = [rows[index] for index in np.linspace(0, len(rows) - 1, count, dtype=int)]
    lengths = [end_s - start_s for *_, start_s, end_s in sentences]
    print(f"{words:,} words; sentences of {np.median(lengths):.1f} s, the longest {max(lengths):.1f} s")
    with serving(db) as address:
        for name, path in PARTS.items():
            times = [timed(at(address, path.format(*each)), 3)[1] for each in sentences]
            print(f"{name:20} median {np.median(times):4.0f} ms, worst {max(times):4.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--sentences", type=int, default=20)
    arguments = parser.parse_args()
    main(arguments.db, arguments.sentences)
