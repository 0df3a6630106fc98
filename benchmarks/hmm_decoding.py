"""Words that the HMM decodes in a second of CPU, beside a plain NumPy decoder.

    python benchmarks/hmm_decoding.py MODEL DATASET [--db DB]

MODEL is a saved HMM, and DATASET one of passages; all its splits are decoded. Decoding is everything from
words, tags and features to posteriors. The peer is a forward-backward pass in NumPy, a word at a time, which
is given the trigram and tree scores for nothing. Tagging, which is spaCy's work, is timed apart.
"""

import argparse
import os
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from corpus.records.examples import SPLITS
from training.data.sources import open_source
from training.segmentation.hmm import lattice
from training.segmentation.hmm import model as hmm
from training.segmentation.hmm.tags import tagged
from training.segmentation.streams import dataset_streams


def timed(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, float(np.median(times))


def plain_forward_backward(steps):
    forward, backward = np.tile([0.0, 1.0], (len(steps) + 1, 1)), np.ones((len(steps) + 1, 2))
    for at, step in enumerate(steps):
        reached = forward[at] @ step
        forward[at + 1] = reached / reached.sum()
    for at in range(len(steps) - 1, -1, -1):
        left = steps[at] @ backward[at + 1]
        backward[at] = left / left.sum()
    both = (forward * backward)[1:]
    return both[:, 1] / both.sum(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset")
    parser.add_argument("--db")
    arguments = parser.parse_args()
    model = hmm.load(arguments.model)
    with open_source(arguments.dataset, arguments.db) as source:
        bare = [stream for split in SPLITS for stream in dataset_streams(source.examples(split))]
    words = sum(map(len, bare))
    model.posteriors(bare[:1])  # loads spaCy and the compiled loops
    streams, tagging = timed(lambda: tagged(bare, model.tagger))
    ours, decoding = timed(lambda: np.concatenate(model.posteriors(streams)), repeats=5)

    evidence = lattice.at_boundary(np.full(words, model.bias))
    evidence += sum(
        w * part.evidence(streams) for w, part in zip(model.weights, model.parts.values(), strict=True)
    )
    steps = np.exp(evidence) * lattice.allowed_events(streams)[:, None, :]
    theirs, plain = timed(lambda: plain_forward_backward(steps))

    print(f"{words:,} words; {', '.join(model.parts)}")
    print(f"decoding: {words / decoding:,.0f} words a second")
    print(
        f"the pass alone, in NumPy: {words / plain:,.0f} words a second, {plain / decoding:.1f} times as long"
    )
    print(f"largest difference in a posterior: {np.abs(ours - theirs).max():.0e}")
    if model.tagger:
        print(f"tagging with {model.tagger}: {words / tagging:,.0f} words a second")


if __name__ == "__main__":
    main()
