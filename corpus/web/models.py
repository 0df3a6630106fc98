"""Models: experiments' tables and curves, and a trained model's labels for a typed sentence."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, abort, render_template, request

from corpus.errors import EmphoraError, UsageError
from corpus.experiments.trials import NO_AUX, Trial, by_cell, mean_curve, summarise
from corpus.records.labeller import Labeller
from corpus.web import plots
from corpus.web.context import db, settings

pages = Blueprint("models", __name__)

_LONGEST_TEXT = 2000
_PLOTTED = {"W.Acc": "Word accuracy on dev", "loss": "Training loss"}
_MEANINGS = {
    "aux": "The auxiliary task that the model learnt beside its own.",
    "seeds": "The number of times that the model was trained, each from another random start.",
    "W.Acc": "The percentage of words labelled right.",
    "S.Acc": "The percentage of sentences with every word right.",
    "F1_0": "The F1, in per cent, of the label 0: plain words, or in compression those dropped.",
    "F1_1": "The F1, in per cent, of the label 1: emphatic words, or in compression those kept.",
    "AUC": "How often, in per cent, a word labelled 1 gets a higher chance than one labelled 0.",
    "P": "Precision: the percentage of the boundaries found that are true.",
    "R": "Recall: the percentage of the true boundaries that are found.",
    "F": "The harmonic mean of P and R.",
    "F_hindsight": "F at the best threshold for test, which tells a poor threshold from a poor model.",
    "words": "The number of words scored.",
    "boundaries": "The number of true boundaries after them.",
    "left_out": "The number of words that were not scored.",
    "wrong": "The number of words after which the model decided wrongly.",
    "wrong_against": "The same for the system that it is compared with.",
    "error_reduction": "The percentage of that system's error, 100 minus its F, that this one removes.",
    "p": "The p-value of a sign test against that system.",
    "WER": "The word error rate of the transcript, in per cent.",
}
_one_at_a_time = threading.Lock()


class ScoredToken(NamedTuple):
    space: str
    text: str
    label: int


@pages.get("/models")
def models() -> str:
    return render_template(
        "models.html", experiments=db().experiments().dicts(), offered=list(_offered()), longest=_LONGEST_TEXT
    )


@pages.get("/experiment")
def experiment() -> str:
    found = db().experiment(request.args.get("name", ""))
    trials = found.trials()
    split = "test" if found.recipe.get("task") == "boundaries" else found.recipe.get("split")
    return render_template(
        "experiment.html",
        experiment=found,
        split=split,
        meanings=_MEANINGS,
        summary=summarise(trials, readable=True),
        charts=_charts(trials),
    )


@pages.get("/parts/labels")
def labels() -> str:
    """Label the typed text. It is a request apart from its page, since a model takes seconds to load."""
    text, folder = request.args.get("text", ""), _offered().get(request.args.get("model", ""))
    if folder is None:
        abort(404, "There is no such model. Choose one from the list.")
    if len(text) > _LONGEST_TEXT:
        raise UsageError(
            f"The text may have {_LONGEST_TEXT:,} characters; `emphora predict` takes any length."
        )
    if not folder.is_dir():
        raise EmphoraError(
            f"{folder} has moved or been deleted; name the model with `emphora serve --model`."
        )
    with _one_at_a_time:
        labeller = _load(folder, folder.stat().st_mtime_ns)
        sentences = labeller.label_text(text)
    labelled = [pair for each in sentences for pair in zip(each["tokens"], each["labels"], strict=True)]
    return render_template("labels.html", task=labeller.task, tokens=list(_as_typed(text, labelled)))


def _offered() -> dict[str, Path]:
    """Map names to the folders of the models on offer. The browser may choose only among these."""
    offered = {str(folder): folder for folder in settings().models}
    for name, version, task, *_ in db().experiments():
        if task != "boundaries":
            for trial in db().experiment(f"{name}@{version}").trials():
                if trial.model:
                    offered.setdefault(f"{name}@{version}: {_named(trial.cell.items())}", Path(trial.model))
    return offered


def _named(cell: Iterable[tuple[str, Any]]) -> str:
    parts = (f"with {value}" if key == "aux" else str(value) for key, value in cell if value != NO_AUX)
    return ", ".join(parts)


@lru_cache(maxsize=2)
def _load(folder: Path, changed_at: int) -> Labeller:
    return settings().load_labeller(folder)


def _as_typed(text: str, labelled: list[tuple[str, int]]) -> Iterator[ScoredToken]:
    offset = 0
    for token, label in labelled:
        place = text.find(token, offset)
        yield ScoredToken("" if place == offset else " ", token, label)
        offset = place + len(token) if place >= 0 else offset


def _charts(trials: Sequence[Trial]) -> list[plots.Chart]:
    """A chart for each dataset and measure, with a curve for each cell: the mean of its seeds."""
    curves: defaultdict[tuple[str, str], dict[str, list[float]]] = defaultdict(dict)
    for cell, members in by_cell(trial for trial in trials if trial.curve).items():
        name = _named((key, value) for key, value in cell if key != "data")
        for measure in _PLOTTED.keys() & members[0].curve[0]:
            curves[str(dict(cell).get("data", "")), measure][name] = mean_curve(members, measure)
    return [
        plots.chart(f"{_PLOTTED[measure]}{', ' if data else ''}{data}", named)
        for (data, measure), named in sorted(curves.items())
    ]
