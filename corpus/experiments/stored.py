"""Experiments as the corpus stores them: a recipe, and the trials that have finished."""

import json
from dataclasses import dataclass, field
from typing import Any

from corpus.db import experiments
from corpus.db.connection import Connection, plain_errors, writing
from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial, summarise
from corpus.records.rows import Rows


@dataclass(frozen=True)
class Experiment:
    """One version of an experiment: its recipe, and the trials that have finished."""

    connection: Connection = field(repr=False, compare=False)
    id: int = field(repr=False)
    name: str
    version: int
    recipe: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    def add(self, trial: Trial) -> None:
        """Store a trial, unless its cell and seed are there already."""
        with plain_errors():
            experiments.add_trial(
                self.connection, self.id, trial.cell, trial.seed, trial.metrics, trial.curve, trial.model
            )

    def trials(self) -> list[Trial]:
        """Return the finished trials, each with its `cell`, `seed`, `metrics`, `curve` and `model`."""
        with plain_errors():
            return [Trial(*row) for row in experiments.read_trials(self.connection, self.id)]

    def summary(self, readable: bool = False) -> Rows:
        """Return a row per cell of the grid, with mean scores, their intervals and tests.

        With `readable`, each interval and p-value is written as text beside its mean.
        """
        return summarise(self.trials(), readable)


def ensure_experiment(connection: Connection, name: str, recipe: dict[str, Any]) -> Experiment:
    """Find or add the version of `name` with this recipe, so that unlike trials are never averaged."""
    text = json.dumps(recipe)
    with writing(connection):
        versions = _versions(connection, name)
        if same := [each for each in versions if each.recipe == json.loads(text)]:
            return same[0]
        experiments.add_version(connection, name, versions[-1].version + 1 if versions else 1, text)
        return _versions(connection, name)[-1]


def find_experiment(connection: Connection, reference: str) -> Experiment:
    """Find NAME@VERSION, or the latest version of NAME."""
    name, pinned, number = reference.partition("@")
    for version in reversed(_versions(connection, name)):
        if not pinned or str(version.version) == number:
            return version
    raise EmphoraError(f"there is no experiment {reference!r}; the view `trials` shows the experiments")


def list_experiments(connection: Connection) -> Rows:
    with plain_errors():
        return Rows(
            ("name", "version", "task", "trials", "created_at"), experiments.list_versions(connection)
        )


def _versions(connection: Connection, name: str) -> list[Experiment]:
    with plain_errors():
        return [Experiment(connection, *row) for row in experiments.read_versions(connection, name)]
