"""Training speed against a textbook loop, the cost of streaming, and seeds side by side.

python benchmarks/training_speed.py loop DATASET [--db DB] [--threads N] [--sentences N]
python benchmarks/training_speed.py seeds DATASET [--db DB] [--seeds N] [--epochs N]
"""

import argparse
import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from textbook import textbook_epoch

from training import run_experiment
from training.data.batches import sentences, shuffled_batches
from training.data.sources import is_folder, open_source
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


def seeds(given):
    """Whole experiments, on a GPU where there is one. Random vectors are as fast, and need no download."""
    dataset = Path(given.dataset).resolve() if is_folder(given.dataset) else given.dataset
    with tempfile.TemporaryDirectory() as scratch, open_source(given.dataset, given.db) as source:
        recipe, seconds = Path(scratch, "seeds.toml"), []
        settings = f"epochs = {given.epochs}, patience = {given.epochs}, vectors = 'none'"
        recipe.write_text(f"task = '{source.task}'\ndatasets = ['{dataset}']\nsettings = {{ {settings} }}")
        for jobs in (1, None):
            began = time.perf_counter()
            out = Path(scratch, f"jobs-{jobs}")
            results = run_experiment(recipe, out, db=given.db, seeds=given.seeds, store=False, jobs=jobs)
            assert not results.failures, results.failures
            seconds.append(time.perf_counter() - began)
    alone, together = seconds
    print(f"one after another {alone:.0f} s, side by side {together:.0f} s: {alone / together:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["loop", "seeds"])
    parser.add_argument("dataset")
    parser.add_argument("--db")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--sentences", type=int, default=4096)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    {"loop": loop, "seeds": seeds}[arguments.what](arguments)
