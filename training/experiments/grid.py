"""An experiment's recipe: a grid of datasets, models, auxiliary tasks and seeds."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError
from corpus.experiments.trials import NO_AUX
from corpus.formats.toml import parse_toml
from corpus.limits import SETTINGS_FILE
from corpus.text.decoding import read_text
from training.tagger.scores import LOOKUP
from training.tagger.settings import Settings

SHIPPED = Path(__file__).parents[1] / "recipes"
MOST_SEEDS = 1000
_KEYS = ("name", "task", "seeds", "keep_models", "datasets", "aux", "labels", "settings", "models")


@dataclass(frozen=True)
class Variant:
    """A row of the paper's tables."""

    settings: Settings
    seeds: int


@dataclass(frozen=True)
class Grid:
    """Each table maps the label that is printed to what it stands for."""

    name: str
    task: str
    datasets: dict[str, str]
    aux: dict[str, str]
    models: dict[str, Variant]
    keep_models: str
    labels: dict[str, str]  # the method that must have made the emphasis labels of a dataset


def read_recipe(reference: str | Path) -> tuple[dict[str, Any], Path]:
    """A TOML file, or the name of a recipe that ships. Its `name` defaults to the file's."""
    path, shipped = Path(reference).expanduser(), {each.stem: each for each in sorted(SHIPPED.glob("*.toml"))}
    if not path.is_file():
        if str(reference).removesuffix(".toml") not in shipped:
            raise EmphoraError(
                f"there is no recipe {reference}; give a TOML file, or one of {', '.join(shipped)}"
            )
        path = shipped[path.stem]
    recipe = parse_toml(read_text(path, limit=SETTINGS_FILE), path)
    name = recipe.setdefault("name", re.sub(r"[^\w.-]+", "-", path.stem))
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise EmphoraError(f"{path}: the name must be letters, digits, dots and dashes, not {name!r}")
    return recipe, path


def parse_grid(recipe: dict[str, Any], path: Path, seeds: int | None = None) -> Grid:
    """`seeds` overrides the recipe's."""
    try:
        if unknown := [key for key in recipe if key not in _KEYS]:
            raise EmphoraError(f"there is no key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
        if recipe.get("task") not in ("emphasis", "compression"):
            raise EmphoraError('task must be "emphasis", "compression" or "boundaries"')
        if (keep := recipe.get("keep_models", "first")) not in ("first", "all", "none"):
            raise EmphoraError('keep_models must be "first", "all" or "none"')
        datasets, aux = (_references(recipe.get(key, {}), key, path) for key in ("datasets", "aux"))
        if not datasets:
            raise EmphoraError('it names no datasets; add `datasets = ["NAME"]`')
        labels = _table(recipe.get("labels", {}), "labels")
        for label, method in labels.items():
            if label == NO_AUX or label not in datasets | aux or not isinstance(method, str):
                raise EmphoraError(f'in labels, {label} must be one of the datasets, as in NAME = "paper"')
        shared = {"seeds": recipe.get("seeds", 1)} | _table(recipe.get("settings", {}), "settings")
        listed = recipe.get("models", ["bilstm"])
        tables = {str(name): {} for name in listed} if isinstance(listed, list) else _table(listed, "models")
        if not tables:
            raise EmphoraError('it names no models; add `models = ["bilstm"]`')
        if LOOKUP in tables:
            raise EmphoraError(f"{LOOKUP!r} labels the baseline that every table has; remove or rename it")
        models = {
            label: _variant({"model": label} | shared | _table(own, f"models.{label}"), seeds, path)
            for label, own in tables.items()
        }
    except (EmphoraError, OSError, RuntimeError) as error:  # a path may be too long, or start with `~nobody`
        raise EmphoraError(f"{path}: {error}") from None
    aux.pop(NO_AUX, None)  # the baseline is always run
    return Grid(recipe["name"], recipe["task"], datasets, aux, models, keep, labels)


def _variant(given: dict[str, Any], seeds: int | None, path: Path) -> Variant:
    own = given.pop("seeds")
    count = own if seeds is None else seeds
    if type(count) is not int or not 1 <= count <= MOST_SEEDS or "seed" in given:
        raise EmphoraError(f"give `seeds` as their number, from 1 to {MOST_SEEDS}")
    for key in ("vectors", "encoder"):
        if isinstance(given.get(key), str) and given[key] and (path.parent / given[key]).exists():
            given[key] = str((path.parent / given[key]).resolve())
    return Variant(Settings.of(**given), count)


def _table(value: object, key: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise EmphoraError(f"{key} must be a table, as in [{key}]")
    return value


def _references(value: object, key: str, path: Path) -> dict[str, str]:
    """Datasets by label. A name with a slash is a folder, relative to the recipe."""
    listed = [value] if isinstance(value, str) else value
    table = {str(name): name for name in listed} if isinstance(listed, list) else _table(value, key)
    if not all(isinstance(name, str) for name in table.values()):
        raise EmphoraError(f"{key} must give names of datasets or of exported folders, in quotes")
    beside = {name: (path.parent / Path(name).expanduser()).resolve() for name in table.values()}
    return {label: str(beside[name]) if "/" in name else name for label, name in table.items()}
