"""Check every neural tagger on a GPU against the CPU, and time it beside a textbook loop.

python benchmarks/gpu.py [--device cuda|cuda:N|mps]
python benchmarks/gpu.py --device cpu --tiny       # checks only this script

The sentences are made up and the encoder is untrained, so no network or database is needed.
It exits with 1 if a check fails, or after ten minutes.
"""

import argparse
import faulthandler
import json
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from textbook import textbook_epoch, textbook_transformer_epoch

from corpus.datasets.manifest import write_manifest
from corpus.errors import EmphoraError
from training import run_experiment
from training.data.batches import sentences
from training.data.sources import Listed
from training.experiments.workers import choose_workers
from training.tagger.devices import choose_device, mixed_precision, working_on
from training.tagger.fit import fit, new_tagger, survey
from training.tagger.model import load
from training.tagger.settings import MODELS, Settings

LIMIT_S = 600
# Gradients are in mixed precision. Predictions are in float32, which cuDNN may round to TF32.
MOST_GRADIENT_ERROR, MOST_PROBABILITY_ERROR = 0.1, 0.01
FEATURES = 8


class Size(NamedTuple):
    sentences: int
    words: int
    width: int
    layers: int
    heads: int  # each is 64 wide
    seeds: int
    epochs: int  # of each seed


FULL, TINY = Size(4096, 20_000, 300, 12, 12, 8, 10), Size(32, 50, 8, 1, 1, 2, 1)


def made_up(size):
    """Sentences of 10 to 40 words with Zipf's frequencies. A word is kept if its number is odd."""
    random, chances = np.random.default_rng(1), 1 / np.arange(1, size.words + 1)

    def sentence():
        numbers = random.choice(size.words, random.integers(10, 41), p=chances / chances.sum())
        tokens = [f"w{number}" for number in numbers]
        return {"tokens": tokens, "is_word": [True] * len(tokens), "labels": (numbers % 2).tolist()}

    counts = {"train": size.sentences, "dev": size.sentences // 8, "test": size.sentences // 8}
    splits = {split: [sentence() for _ in range(count)] for split, count in counts.items()}
    return Listed("made-up", "0", "compression", splits)


def with_prosody(source):
    """The same sentences as a boundary model reads them, with numbers for each word."""
    random = np.random.default_rng(2)
    splits = {
        split: [
            each | {"features": random.random((len(each["tokens"]), FEATURES), np.float32)} for each in own
        ]
        for split, own in source.splits.items()
    }
    return replace(source, task="boundaries", splits=splits)


def write_encoder(size, folder):
    """Save an untrained BERT, and return its pieces' numbers."""
    from tokenizers.implementations import BertWordPieceTokenizer
    from transformers import BertConfig, BertForMaskedLM, logging

    logging.disable_progress_bar()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".?,;-", *(f"w{n}" for n in range(size.words))]
    rows, width = {piece: row for row, piece in enumerate(pieces)}, 64 * size.heads
    shape = {"num_hidden_layers": size.layers, "num_attention_heads": size.heads, "hidden_size": width}
    torch.manual_seed(1)
    BertForMaskedLM(BertConfig(vocab_size=len(rows), intermediate_size=4 * width, **shape)).save_pretrained(
        folder
    )
    BertWordPieceTokenizer(rows).save(str(folder / "tokenizer.json"))
    return rows


def time_seeds(source, size, device, scratch):
    """Time whole experiments on an export, with one worker and with the default number."""
    (export := scratch / "export").mkdir()
    for split, examples in source.splits.items():
        (export / f"{split}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in examples))
    about = {"name": source.name, "hash": source.hash, "task": source.task, "holds": source.holds}
    write_manifest(export, about | {"version": 1, "format": "jsonl"})
    recipe, seconds = scratch / "seeds.toml", []
    settings = f"epochs = {size.epochs}, patience = {size.epochs}, width = {size.width}, vectors = 'none'"
    recipe.write_text(f"task = '{source.task}'\ndatasets = ['{export}']\nsettings = {{ {settings} }}")
    for jobs, seeds in ((1, 1), (None, size.seeds), (1, size.seeds)):  # the first pays for the imports
        began, out = time.perf_counter(), scratch / f"jobs-{jobs}-{seeds}"
        results = run_experiment(recipe, out, seeds=seeds, store=False, jobs=jobs, device=device)
        if results.failures:
            raise EmphoraError(results.failures[0])
        seconds.append(time.perf_counter() - began)
    _, together, alone = seconds
    print(
        f"{size.seeds} seeds: {alone:.1f} s in turn, {together:.1f} s side by side, {alone / together:.1f}x"
    )
    return []


def gradient_error(source, settings, device):
    """Compare a batch's gradients on the device, as training finds them, with the CPU's in float32."""
    settings = replace(settings, dropout=0)
    tasks = {"main": survey(source, source.task, settings)}
    batch = list(sentences(source.splits["train"][:8], source.task, settings.max_words))
    here, there = new_tagger(tasks, settings).train(), new_tagger(tasks, settings).to(device).train()
    here.loss(batch, "main").backward()
    with mixed_precision(device):
        loss = there.loss(batch, "main")
    loss.backward()
    expected, found = (
        torch.cat([weight.grad.flatten().cpu() for weight in tagger.parameters() if weight.grad is not None])
        for tagger in (here, there)
    )
    return float((found - expected).norm() / expected.norm())


def check_model(name, source, settings, rows, device, scratch):
    """Print a model's row of the table, and return the names of the checks that it failed."""

    def stop(_):
        raise InterruptedError

    place, checkpoint = choose_device(device), scratch / "checkpoint"
    checkpoint.unlink(missing_ok=True)
    model = fit(source, settings, device=device)
    with suppress(InterruptedError):
        fit(source, settings, None, checkpoint, stop, device=device)
    resumed = fit(source, settings, None, checkpoint, device=device)
    weights = model.tagger.state_dict()
    same = all(torch.equal(weights[key], each) for key, each in resumed.tagger.state_dict().items())
    # The best epoch may be the one before the stop, so the losses are compared too.
    last = model.about["curve"][-1]
    same &= last["loss"] == resumed.about["curve"][-1]["loss"]

    model.save(scratch / "model", overwrite=True)
    here, there = (
        np.concatenate(list(load(scratch / "model", each).probabilities(source.splits["test"][:32])))
        for each in ("cpu", device)
    )
    predictions = np.abs(here - there).max()

    held = list(sentences(source.examples("train"), source.task, settings.max_words))
    if settings.model == "transformer":
        peer = partial(textbook_transformer_epoch, held, rows, settings)
    else:
        shape = settings.batch_size, settings.width, settings.dropout, settings.model
        peer = partial(textbook_epoch, held, model.tagger.encoder.words, *shape)
    with working_on(place):
        gradients = gradient_error(source, settings, place)
        # Both loops are timed in their second epoch, when the kernels have been chosen.
        _, textbook = (peer(place) for _ in range(2))
    ours = last["words"] / last["seconds"]
    print(
        f"{name:23}{gradients:10.1e}{predictions:13.1e}{'same' if same else 'differs':>9}"
        f"{ours:10,.0f}{textbook:10,.0f}{ours / textbook:7.1f}x"
    )
    passed = {
        "gradients": gradients <= MOST_GRADIENT_ERROR,
        "predictions": predictions <= MOST_PROBABILITY_ERROR,
        "resuming": same or place.type == "mps",  # which promises nothing
    }
    return [f"{name} ({check})" for check, good in passed.items() if not good]


def attempt(name, check, *arguments):
    """Return a check's failures. One that raises does not stop the others."""
    try:
        return check(*arguments)
    except Exception:
        traceback.print_exc()
        return [name]


def main(device, size, scratch):
    choose_workers([Settings()], device, None)  # refuses a missing device without starting CUDA here
    text = made_up(size)
    # First, because workers cannot be forked once this process has used CUDA.
    failures = attempt("seeds", time_seeds, text, size, device, scratch)
    rows = write_encoder(size, scratch / "encoder")
    common = {"epochs": 2, "width": size.width, "vectors": "none", "encoder": str(scratch / "encoder")}
    cases = {model: (text, Settings(model, **common)) for model in MODELS}
    for model in ("bilstm", "transformer"):
        settings = Settings(model, cloze=model == "transformer", **common)
        cases[f"boundaries {model}"] = with_prosody(text), settings
    place = choose_device(device)
    hardware = torch.cuda.get_device_name(place) if place.type == "cuda" else place
    print(f"PyTorch {torch.__version__} on {hardware}")
    print(f"{'':23}{'Error against the CPU':>23}{'':9}{'Words a second':>20}")
    print(f"{'':23}{'gradients':>10}{'predictions':>13}{'resumed':>9}{'Emphora':>10}{'textbook':>10}")
    for name, (source, settings) in cases.items():
        failures += attempt(name, check_model, name, source, settings, rows, device, scratch)
    print(f"Failed: {', '.join(failures)}." if failures else "Every check passed.")
    return bool(failures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true", help="Use a few sentences and very small models.")
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    faulthandler.dump_traceback_later(LIMIT_S, exit=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            sys.exit(main(given.device, TINY if given.tiny else FULL, Path(folder)))
        except EmphoraError as error:
            sys.exit(str(error))
