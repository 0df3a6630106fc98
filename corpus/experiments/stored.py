"""Experiments as the corpus stores them: a recipe, and the trials that have finished."""

import json
from dataclasses import dataclass, field
from typing import Any

from corpus.db.connection import Connection, plain_errors, writing
from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial, summarise
from corpus.records.rows import Rows


@dataclass(frozen=True)
class Experiment:
    connection: Connection = field(repr=False, compare=False)
    id: int = field(repr=False)
    name: str
    version: int
    recipe: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    def add(self, trial: Trial) -> None:
        """Store a trial, unless its cell and seed are there already."""
        query = """
            insert into store.trial (experiment_id, cell, seed, metrics, curve, model)
            values (%s, %s, %s, %s, %s, %s) on conflict do nothing
        """
        cell, metrics, curve = map(json.dumps, (trial.cell, trial.metrics, trial.curve))
        with plain_errors():
            self.connection.execute(query, [self.id, cell, trial.seed, metrics, curve, trial.model])

    def trials(self) -> list[Trial]:
        query = "select cell::json, seed, metrics, curve, model from store.trial where experiment_id = %s"
        with plain_errors():
            return [Trial(*row) for row in self.connection.execute(f"{query} order by id", [self.id])]

    def summary(self, readable: bool = False) -> Rows:
        return summarise(self.trials(), readable)


def ensure_experiment(connection: Connection, name: str, recipe: dict[str, Any]) -> Experiment:
    """The version of `name` that has this recipe, or else a new one: unlike trials are never averaged."""
    text = json.dumps(recipe)
    with writing(connection):
        versions = _versions(connection, name)
        if same := [each for each in versions if each.recipe == json.loads(text)]:
            return same[0]
        query = "insert into store.experiment (name, version, recipe) values (%s, %s, %s)"
        connection.execute(query, [name, versions[-1].version + 1 if versions else 1, text])
        return _versions(connection, name)[-1]


def find_experiment(connection: Connection, reference: str) -> Experiment:
    """NAME@VERSION, or the latest version of NAME."""
    name, pinned, number = reference.partition("@")
    for version in reversed(_versions(connection, name)):
        if not pinned or str(version.version) == number:
            return version
    raise EmphoraError(f"there is no experiment {reference!r}; the view `trials` shows the experiments")


def list_experiments(connection: Connection) -> Rows:
    query = """
        select name, version, recipe ->> 'task', count(trial.id), experiment.created_at
        from store.experiment left join store.trial on trial.experiment_id = experiment.id
        group by experiment.id order by name collate "C", version
    """
    with plain_errors():
        return Rows(("name", "version", "task", "trials", "created_at"), connection.execute(query).fetchall())


def _versions(connection: Connection, name: str) -> list[Experiment]:
    query = "select id, name, version, recipe from store.experiment where name = %s order by version"
    with plain_errors():
        return [Experiment(connection, *row) for row in connection.execute(query, [name])]
