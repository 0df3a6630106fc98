"""Run a segmentation recipe. Models wait in a folder and trials in the corpus, so a stopped run goes on."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial
from corpus.records.rows import Rows
from corpus.support.atomic import whole_file
from corpus.support.compiled import Doubles
from corpus.support.hashing import digest
from corpus.support.jobs.pool import Jobs, Result, Task, run_jobs
from corpus.text.forms import base_language
from training.data.seen import Seen, load_seen
from training.data.shipping import Shipment, shipped
from training.experiments.segmentation.genres import RECOGNISED, REFERENCE, WITH_SPLICES, Genre
from training.experiments.segmentation.recipe import SegmentationRecipe, parse_recipe
from training.experiments.segmentation.report import results_table, write_report
from training.experiments.segmentation.systems import ACROSS_GENRES, NEURAL, SYSTEMS, choices, fit_systems
from training.experiments.workers import begin_trial, choose_workers
from training.folders import ABOUT, read_about, writing_model
from training.segmentation import models
from training.segmentation.auxiliary import helpful, read_streams, without_overlap, without_speakers
from training.segmentation.held_out import account, seen_in, without_seen
from training.segmentation.hmm.model import Hmm
from training.segmentation.kinds import METHOD_VERSION, PROSODY_ONLY
from training.segmentation.recognised import cached_words
from training.segmentation.scores import best_threshold, error_reduction, score, sign_test
from training.segmentation.streams import Stream
from training.tagger.settings import Settings

if TYPE_CHECKING:
    from corpus.api import Corpus

_INDEX = "systems.json"

Report = Callable[[str], None]


class Cell(NamedTuple):
    trained: str
    tested: str
    transcript: str
    system: str


@dataclass
class _Bench:
    """All that a worker needs, here or on a cluster. It reads a genre's streams once, when it needs them."""

    recipe: SegmentationRecipe
    datasets: Shipment
    contents: dict[str, Any]
    out: Path
    device: str | None

    @cached_property
    def genres(self) -> dict[str, Genre]:
        cache = self.out / "recognised"
        genres = {name: Genre(own, self.datasets, cache, _silent) for name, own in self.recipe.genres.items()}
        if {name: genre.contents for name, genre in genres.items()} != self.contents:
            raise EmphoraError("the recipe's files have changed, or a worker sees other files; run it again")
        return genres

    def fit(self, folder: Path) -> dict[str, Path]:
        begin_trial(self.out, "cpu")
        return _fitted(folder.name, self.genres, self.recipe.seed, folder)

    def train(self, folder: Path) -> str:
        device = begin_trial(self.out, self.device)
        _neural(self.genres[folder.name], folder, self.recipe.seed, device)
        return digest(folder / ABOUT).hex()[:16]

    def judge(self, folders: dict[str, dict[str, Path]], cells: list[Cell]) -> list[dict[str, Any]]:
        device = begin_trial(self.out, self.device)
        return list(map(_Judge(self.genres, folders, device).metrics, cells))


def run(
    content: dict[str, Any],
    path: Path,
    db: "Corpus",
    out: Path,
    report: Report,
    jobs: Jobs = None,
    device: str | None = None,
) -> Rows:
    """Every trial of the recipe, and in `out` its tables and figures. Genres are worked on side by side."""
    recipe, out = parse_recipe(content, path), out.resolve()
    genres = {name: Genre(own, db, out / "recognised", report) for name, own in recipe.genres.items()}
    contents = {name: genre.contents for name, genre in genres.items()}
    references = {own.dataset for own in recipe.genres.values() if own.dataset}
    shipment = Shipment({reference: shipped(db.dataset(reference), out) for reference in references})
    bench = _Bench(recipe, shipment, contents, out, device)
    out.mkdir(parents=True, exist_ok=True)
    for_models = choose_workers([Settings("transformer")] * recipe.neural, device, jobs)

    about = {"task": "boundaries", "method_version": METHOD_VERSION, "seed": recipe.seed, "genres": contents}
    fitted = out / "hmm" / hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()[:12]
    if unfitted := [name for name in genres if not (fitted / name / _INDEX).exists()]:
        report(f"Fitting the paper's models to {', '.join(unfitted)}.")
    folders = {own.name: made for own, made in _each(bench.fit, [fitted / name for name in genres], jobs)}

    trained = [out / "models" / name for name in genres if recipe.neural and genres[name].dataset is not None]
    if untrained := [folder.name for folder in trained if not (folder / ABOUT).exists()]:
        report(f"Training the neural models of {', '.join(untrained)}; see the logs in {out / 'models'}.")
    neural = {}
    for folder, content_hash in _each(bench.train, trained, for_models):
        folders[folder.name][NEURAL], neural[folder.name] = folder, content_hash

    experiment = db.experiment(recipe.name, about | {"neural": neural})
    done = {Cell(**trial.cell): trial for trial in experiment.trials()}
    cells = list(_cells(genres, folders))
    waiting = [cell for cell in cells if cell not in done]
    report(f"{len(waiting)} of {len(cells)} trials of {experiment} to run, in {out}.")
    for name in dict.fromkeys(cell.tested for cell in waiting if cell.transcript == RECOGNISED):
        _recognise(genres[name], shipment, out / "recognised", jobs, report)
    # A group's systems are compared with each other, and read the same streams.
    pairs = dict.fromkeys((cell.trained, cell.tested) for cell in waiting)
    groups = [[cell for cell in waiting if (cell.trained, cell.tested) == pair] for pair in pairs]
    for number, (group, scores) in enumerate(_each(partial(bench.judge, folders), groups, for_models), 1):
        for cell, metrics in zip(group, scores, strict=True):
            model = str(folders[cell.trained][cell.system])
            done[cell] = Trial(cell._asdict(), recipe.seed, metrics, model=model)
            experiment.add(done[cell])
        report(f"[{number}/{len(groups)}] {group[0].trained}'s models on {group[0].tested}")
    trials = [done[cell] for cell in cells]
    for note in dict.fromkeys(note for trial in trials for note in trial.metrics["notes"]):
        report(note)
    report(f"Wrote {write_report(trials, out)}, with its figures and results.csv.")
    return results_table(trials)


def _each(job: Callable[[Task], Result], tasks: Sequence[Task], jobs: Jobs) -> Iterator[tuple[Task, Result]]:
    """The tables need every result, so one failure ends the run."""
    with closing(run_jobs(job, tasks, jobs)) as ended:
        for task, result in ended:
            if isinstance(result, EmphoraError):
                raise result
            yield task, result


def _silent(_: str) -> None:
    pass


def _recognise(genre: Genre, shipment: Shipment, cache: Path, jobs: Jobs, report: Report) -> None:
    """Tell the workers where the test recordings are, and have all of them fill the recogniser's cache."""
    assert genre.dataset is not None and genre.recipe.dataset is not None
    parts = [part for part in genre.dataset.parts(audio=True) if part.split == "test"]
    shipment.parts[genre.recipe.dataset] = [replace(part, sentences=[]) for part in parts]
    if genre.recipe.transcripts is None:
        english = (part for part in parts if base_language(part.sentences[0]["language"]) == "en")
        recordings = [part.audio.path for part in english if part.audio]
        for number, (audio, _) in enumerate(_each(partial(cached_words, cache=cache), recordings, jobs), 1):
            report(f"Recognised {audio.name} ({number}/{len(recordings)})")


def _fitted(name: str, genres: dict[str, Genre], seed: int, folder: Path) -> dict[str, Path]:
    """The folder of each of the paper's systems, a model that `predict` can use."""
    index = folder / _INDEX
    if not index.exists():
        names = {}
        for system, model, about, seen in _fit(name, genres, seed):
            names[system] = system.replace(" ", "-")
            with writing_model(folder / names[system], about, overwrite=True) as draft:
                model.save(draft)
                seen.save(draft)
        with whole_file(index) as draft:
            draft.write_text(json.dumps(names), encoding="utf-8")
    return {system: folder / own for system, own in json.loads(index.read_bytes()).items()}


def _fit(name: str, genres: dict[str, Genre], seed: int) -> Iterator[tuple[str, Hmm, dict[str, Any], Seen]]:
    """Yield each system, with its model.json and what it has seen."""
    genre = genres[name]
    train, whole_dev, frozen = genre.split("train"), genre.split("dev"), genre.dataset
    own_seen = seen_in(train, whole_dev)
    # All the systems are tuned on the same words, and some of them read the text.
    dev = without_seen(whole_dev, own_seen.barred_from("dev"), reads_words=True)
    notes = list(filter(None, [account(whole_dev, dev, "dev", frozen or name)]))
    corpora = _auxiliary(genre, genres)
    pool = helpful(corpora, dev)
    sizes = {
        "words": {"train": sum(map(len, train)), "dev": sum(map(len, dev))},
        "auxiliary": {each: sum(map(len, corpora[each])) for each in pool},
    }
    datasets = {} if frozen is None else {"main": {"name": str(frozen), "hash": frozen.hash}}
    about = {"task": "boundaries", "language": genre.language, "seed": seed, "notes": notes}
    aux = [stream for each in pool for stream in corpora[each]]
    with_aux = seen_in([*train, *aux], whole_dev)
    fit = partial(fit_systems, aux=aux, timed=frozen is not None, tagger=genre.recipe.tagger, seed=seed)
    speakerless = {}
    if genre.recipe.recognise and len(merged := without_speakers(train)) < len(train):
        speakerless = dict(fit(merged, without_speakers(dev)))
    for system, own in fit(train, dev):
        model = replace(own, speakerless=speakerless.get(system))
        kind = system if system in PROSODY_ONLY else "hmm"
        seen = with_aux if "auxiliary" in (*SYSTEMS[system].parts, *SYSTEMS[system].needs) else own_seen
        yield (
            system,
            model,
            about | {"model": kind, "datasets": datasets, "chosen": sizes | choices(model)},
            seen,
        )


def _auxiliary(genre: Genre, genres: dict[str, Genre]) -> dict[str, list[Stream]]:
    """The genre's files of text, and what the other genres of its language train on."""
    corpora = {"text files": read_streams(genre.recipe.auxiliary, genre.language)}
    for name, other in genres.items():
        if other is not genre and other.language == genre.language:
            corpora[name] = other.split("train")
    held_out = [*genre.split("dev"), *genre.split("test")]
    return {name: without_overlap(streams, held_out) for name, streams in corpora.items()}


def _neural(genre: Genre, folder: Path, seed: int, device: str) -> None:
    """The default model of `train boundaries`, unless one of this dataset is in the folder already."""
    assert genre.dataset is not None
    if not (folder / ABOUT).exists():
        folder.parent.mkdir(exist_ok=True)
        with folder.with_suffix(".log").open("a", encoding="utf-8", buffering=1) as log:
            models.train(genre.dataset, folder, seed=seed, device=device, report=partial(print, file=log))
    if models.load(folder).about["datasets"].get("main", {}).get("hash") != genre.dataset.hash:
        raise EmphoraError(f"{folder} was not trained on {genre.dataset}; move it, or choose another --out")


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

    def __init__(self, genres: dict[str, Genre], folders: dict[str, dict[str, Path]], device: str) -> None:
        self.genres, self.folders, self.device = genres, folders, device
        self._decoded: dict[Cell, tuple[Doubles, float]] = {}
        self._tests: dict[tuple[str, str, str], list[Stream]] = {}

    def metrics(self, cell: Cell) -> dict[str, Any]:
        """`F_hindsight` has the threshold that suits test: it tells a poor threshold from a poor model."""
        whole, wer = self.genres[cell.tested].held_out(cell.transcript)
        streams = self._test(cell)
        note = account(
            whole, streams, "test", f"{cell.tested} ({cell.transcript}, trained on {cell.trained})"
        )
        about = read_about(self.folders[cell.trained][cell.system])
        scored = np.concatenate([stream.scored for stream in streams])
        truth = np.concatenate([stream.labels for stream in streams])[scored] == 1
        chances, threshold = self._decode(cell)
        decided = chances[scored] >= threshold
        found = score(truth, decided)
        metrics: dict[str, Any] = {"F": 100 * found.f, "P": 100 * found.precision, "R": 100 * found.recall}
        metrics["F_hindsight"] = 100 * best_threshold(truth, chances[scored])[1]
        metrics |= {"wrong": int((decided != truth).sum()), "words": len(truth)}
        metrics |= {"boundaries": int(truth.sum()), "left_out": int((~scored).sum())}
        metrics["notes"] = [*about.get("notes", ()), *filter(None, [note])]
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
        return metrics | {"chosen": about.get("chosen", {})}

    def _test(self, cell: Cell) -> list[Stream]:
        """Leave out what any of the systems has seen, so that those in one table have the same test."""
        key = cell.trained, cell.tested, cell.transcript
        if key not in self._tests:
            streams = self.genres[cell.tested].held_out(cell.transcript).streams
            for system, folder in self.folders[cell.trained].items():
                # A neural model without fingerprints has seen just what the genre's other systems have.
                seen = load_seen(folder, read_about(folder))
                if seen and (cell.trained == cell.tested or system in ACROSS_GENRES):
                    streams = models.load(folder).new_words(streams, seen, "test")
            self._tests[key] = streams
        return self._tests[key]

    def _decode(self, cell: Cell) -> tuple[Doubles, float]:
        if cell.transcript == WITH_SPLICES:  # the same words, scored at more places
            cell = cell._replace(transcript=REFERENCE)
        if cell not in self._decoded:
            model = models.load(self.folders[cell.trained][cell.system], self.device)
            streams = self.genres[cell.tested].held_out(cell.transcript).streams
            self._decoded[cell] = np.concatenate(model.posteriors(streams)), model.threshold
        return self._decoded[cell]
