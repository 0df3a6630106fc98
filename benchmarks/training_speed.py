"""Training speed against a textbook loop on the CPU, and the cost of streaming from a dataset.

python benchmarks/training_speed.py DATASET [--db DB] [--threads N] [--sentences N]
"""

import argparse
import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from unittest.mock import patch

import numpy as np
import torch
from textbook import textbook_epoch

from training.data.batches import sentences, shuffled_batches
from training.data.sources import open_source
from training.tagger.fit import new_tagger, survey, train_epoch
from training.tagger.optimisers import Optimiser
from training.tagger.settings import Settings


def loop(given):
    """All on the CPU, on the same sentences and vocabulary."""
    torch.set_num_threads(given.threads)
    settings = Settings()
    with open_source(given.dataset, given.db) as source:
        task = survey(source, source.task, settings)
        tasks = {"main": replace(task, size=min(task.size, given.sentences))}
        tagger = new_tagger(tasks, settings)
        optimiser = Optimiser(tagger, settings)

        def ours():
            row, _ = train_epoch(tagger, optimiser, tasks, settings, 1)
            return row["words"] / row["seconds"]

        held = list(
            sentences(islice(source.examples("train"), given.sentences), task.name, settings.max_words)
        )
        rates = {
            "textbook": textbook_epoch(held, tagger.encoder.words, settings.batch_size),
            "emphora": ours(),
        }
        with patch("training.tagger.fit.mixed_precision", nullcontext):
            rates["emphora, float32 only"] = ours()
        for name, rate in rates.items():
            print(f"{name:22}{rate:8,.0f} words/s  {rate / rates['textbook']:.2f}x")

        random, began = np.random.default_rng(1), time.perf_counter()
        places = random.permutation(task.size).tolist()
        batches = shuffled_batches(source, task.name, places, settings.batch_size, settings.max_words, random)
        rate = sum(len(each.tokens) for batch in batches for each in batch) / (time.perf_counter() - began)
        print(f"{'streaming alone':22}{rate:8,.0f} words/s  {rates['emphora'] / rate:.1%} of an epoch")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("--db")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--sentences", type=int, default=4096)
    loop(parser.parse_args())
