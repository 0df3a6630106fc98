"""Run a segmentation recipe. Models wait in a folder and trials in the corpus, so a stopped run goes on."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corpus.align.compiled import Doubles
from corpus.errors import EmphoraError
from corpus.intake.files import digest
from corpus.rows import Rows
from corpus.trials import Trial
from training.folders import ABOUT, read_about, writing_model
from training.segmentation import models
from training.segmentation.auxiliary import helpful, read_streams, without_overlap, without_speakers
from training.segmentation.genres import REFERENCE, WITH_SPLICES, Genre
from training.segmentation.hmm import Hmm
from training.segmentation.recipe import parse_recipe
from training.segmentation.report import results_table, write_report
from training.segmentation.scores import best_threshold, error_reduction, score, sign_test
from training.segmentation.streams import Stream
from training.segmentation.systems import ACROSS_GENRES, NEURAL, SYSTEMS, choices, fit_systems

if TYPE_CHECKING:
    from corpus.api import Corpus

# Raise it when the same data would give other models or scores: experiments then start afresh.
METHOD_VERSION = 1

Report = Callable[[str], None]


class Cell(NamedTuple):
    trained: str
    tested: str
    transcript: str
    system: str


def run(content: dict[str, Any], path: Path, db: "Corpus", out: Path, report: Report) -> Rows:
    """Every trial of the recipe, and in `out` its tables and figures."""
    recipe, out = parse_recipe(content, path), out.resolve()
    genres = {name: Genre(own, db, out / "recognised", report) for name, own in recipe.genres.items()}
    contents = {name: genre.contents for name, genre in genres.items()}
    about = {"task": "boundaries", "method_version": METHOD_VERSION, "seed": recipe.seed, "genres": contents}
    fitted = out / "hmm" / hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()[:12]
    folders = {name: _fitted(name, genres, recipe.seed, fitted / name, report) for name in genres}
    neural = {}
    for name, genre in genres.items():
        if recipe.neural and genre.dataset is not None:
            folders[name][NEURAL] = _neural(genre, out / "models" / name, recipe.seed, report)
            neural[name] = digest(folders[name][NEURAL] / ABOUT).hex()[:16]

    experiment = db.experiment(recipe.name, about | {"neural": neural})
    done = {Cell(**trial.cell): trial for trial in experiment.trials()}
    cells = list(_cells(genres, folders))
    waiting = [cell for cell in cells if cell not in done]
    report(f"{len(waiting)} of {len(cells)} trials of {experiment} to run, in {out}.")
    judge = _Judge(genres, folders)
    for number, cell in enumerate(waiting, 1):
        if cell.system == NEURAL:  # the others take a moment each
            report(
                f"[{number}/{len(waiting)}] {cell.trained}'s neural model on {cell.tested}, {cell.transcript}"
            )
        folder = folders[cell.trained][cell.system]
        done[cell] = Trial(cell._asdict(), recipe.seed, judge.metrics(cell), model=str(folder))
        experiment.add(done[cell])
    trials = [done[cell] for cell in cells]
    report(f"Wrote {write_report(trials, out)}, with its figures and results.csv.")
    return results_table(trials)


def _fitted(name: str, genres: dict[str, Genre], seed: int, folder: Path, report: Report) -> dict[str, Path]:
    """The folder of each of the paper's systems, a model that `predict` can use."""
    index = folder / "systems.json"
    if not index.exists():
        report(f"Fitting the paper's models to {name}.")
        names = {}
        for system, model, about in _fit(genres[name], genres, seed):
            names[system] = system.replace(" ", "-")
            with writing_model(folder / names[system], about, overwrite=True) as draft:
                model.save(draft)
        index.with_suffix(".part").write_text(json.dumps(names), encoding="utf-8")
        index.with_suffix(".part").replace(index)
    return {system: folder / own for system, own in json.loads(index.read_bytes()).items()}


def _fit(genre: Genre, genres: dict[str, Genre], seed: int) -> Iterator[tuple[str, Hmm, dict[str, Any]]]:
    """Each system, with its model.json."""
    train, dev, frozen = genre.split("train"), genre.split("dev"), genre.dataset
    corpora = _auxiliary(genre, genres)
    pool = helpful(corpora, dev)
    sizes = {
        "words": {"train": sum(map(len, train)), "dev": sum(map(len, dev))},
        "auxiliary": {name: sum(map(len, corpora[name])) for name in pool},
    }
    datasets = {} if frozen is None else {"main": {"name": str(frozen), "hash": frozen.hash}}
    about = {"task": "boundaries", "model": "hmm", "language": genre.language, "seed": seed}
    aux = [stream for name in pool for stream in corpora[name]]
    fit = partial(fit_systems, aux=aux, timed=frozen is not None, tagger=genre.recipe.tagger, seed=seed)
    speakerless = {}
    if genre.recipe.recognise and len(merged := without_speakers(train)) < len(train):
        speakerless = dict(fit(merged, without_speakers(dev)))
    for system, own in fit(train, dev):
        model = replace(own, speakerless=speakerless.get(system))
        yield system, model, about | {"datasets": datasets, "chosen": sizes | choices(model)}


def _auxiliary(genre: Genre, genres: dict[str, Genre]) -> dict[str, list[Stream]]:
    """The genre's files of text, and what the other genres of its language train on."""
    corpora = {"text files": read_streams(genre.recipe.auxiliary, genre.language)}
    for name, other in genres.items():
        if other is not genre and other.language == genre.language:
            corpora[name] = other.split("train")
    held_out = [*genre.split("dev"), *genre.split("test")]
    return {name: without_overlap(streams, held_out) for name, streams in corpora.items()}


def _neural(genre: Genre, folder: Path, seed: int, report: Report) -> Path:
    """The default model of `train boundaries`, unless one of this dataset is in the folder already."""
    assert genre.dataset is not None
    if not (folder / ABOUT).exists():
        report(f"Training the neural model of {genre.dataset}.")
        models.train(genre.dataset, folder, seed=seed, report=report)
    if models.load(folder).about["datasets"].get("main", {}).get("hash") != genre.dataset.hash:
        raise EmphoraError(f"{folder} was not trained on {genre.dataset}; move it, or choose another --out")
    return folder


def _cells(genres: dict[str, Genre], folders: dict[str, dict[str, Path]]) -> Iterator[Cell]:
    for name, genre in genres.items():
        yield from (Cell(name, name, each, system) for each in genre.transcripts for system in folders[name])
    spoken = [name for name, genre in genres.items() if genre.dataset is not None]
    for trained in spoken:
        for system in (system for system in ACROSS_GENRES if system in folders[trained]):
            for tested in spoken:
                if tested != trained and genres[tested].language == genres[trained].language:
                    yield Cell(trained, tested, REFERENCE, system)


class _Judge:
    """Keeps each system's posteriors, since the sign test needs the decisions of two."""

    def __init__(self, genres: dict[str, Genre], folders: dict[str, dict[str, Path]]) -> None:
        self.genres, self.folders = genres, folders
        self._decoded: dict[Cell, tuple[Doubles, float]] = {}

    def metrics(self, cell: Cell) -> dict[str, Any]:
        """`F_hindsight` has the threshold that suits test: it tells a poor threshold from a poor model."""
        streams, wer = self.genres[cell.tested].held_out(cell.transcript)
        scored = np.concatenate([stream.scored for stream in streams])
        truth = np.concatenate([stream.labels for stream in streams])[scored] == 1
        chances, threshold = self._decode(cell)
        decided = chances[scored] >= threshold
        found = score(truth, decided)
        metrics: dict[str, Any] = {"F": 100 * found.f, "P": 100 * found.precision, "R": 100 * found.recall}
        metrics["F_hindsight"] = 100 * best_threshold(truth, chances[scored])[1]
        metrics |= {"wrong": int((decided != truth).sum()), "words": len(truth)}
        metrics |= {"boundaries": int(truth.sum()), "left_out": int((~scored).sum())}
        if wer is not None:
            metrics["WER"] = 100 * wer
        if cell.trained != cell.tested:
            return metrics
        if (against := SYSTEMS[cell.system].against) in self.folders[cell.trained]:
            chances, threshold = self._decode(cell._replace(system=against))
            other = chances[scored] >= threshold
            reduction = error_reduction(score(truth, other).f, found.f)
            metrics |= {"against": against, "p": sign_test(truth, other, decided)}
            metrics |= {"error_reduction": 100 * reduction} if np.isfinite(reduction) else {}
            metrics["wrong_against"] = int((other != truth).sum())
        return metrics | {"chosen": read_about(self.folders[cell.trained][cell.system]).get("chosen", {})}

    def _decode(self, cell: Cell) -> tuple[Doubles, float]:
        if cell.transcript == WITH_SPLICES:  # the same words, scored at more places
            cell = cell._replace(transcript=REFERENCE)
        if cell not in self._decoded:
            model = models.load(self.folders[cell.trained][cell.system])
            streams = self.genres[cell.tested].held_out(cell.transcript).streams
            self._decoded[cell] = np.concatenate(model.posteriors(streams)), model.threshold
        return self._decoded[cell]
