"""Read and write experiments and their trials."""

import json
from typing import Any

from corpus.db.connection import Connection


def add_version(connection: Connection, name: str, version: int, recipe_json: str) -> None:
    query = "insert into store.experiment (name, version, recipe) values (%s, %s, %s)"
    connection.execute(query, [name, version, recipe_json])


def read_versions(connection: Connection, name: str) -> list[tuple[int, str, int, dict[str, Any]]]:
    """Read the id, name, number and recipe of each version of an experiment, from first to last."""
    query = "select id, name, version, recipe from store.experiment where name = %s order by version"
    return connection.execute(query, [name]).fetchall()


def list_versions(connection: Connection) -> list[tuple[Any, ...]]:
    """List the name, number, task, count of trials and time of creation of every version."""
    query = """
        select name, version, recipe ->> 'task', count(trial.id), experiment.created_at
        from store.experiment left join store.trial on trial.experiment_id = experiment.id
        group by experiment.id order by name collate "C", version
    """
    return connection.execute(query).fetchall()


def add_trial(
    connection: Connection,
    experiment: int,
    cell: object,
    seed: int,
    metrics: object,
    curve: object,
    model: str | None,
) -> None:
    """Store a trial, unless its cell and seed are there already."""
    query = """
        insert into store.trial (experiment_id, seed, model, cell, metrics, curve)
        values (%s, %s, %s, %s, %s, %s) on conflict do nothing
    """
    connection.execute(query, [experiment, seed, model, *map(json.dumps, (cell, metrics, curve))])


def read_trials(connection: Connection, experiment: int) -> list[tuple[Any, ...]]:
    """Read each trial's cell, seed, metrics, curve and model, in the order of storing."""
    query = """
        select cell::json, seed, metrics, curve, model from store.trial where experiment_id = %s order by id
    """
    return connection.execute(query, [experiment]).fetchall()
