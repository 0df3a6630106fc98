"""A tagging experiment's recipe: a grid of datasets, models, auxiliary tasks and seeds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from corpus.errors import EmphoraError
from corpus.experiments.trials import NO_AUX
from corpus.support.validation import Rule, checked, in_file
from training.experiments.recipes import COMMON_KEYS
from training.tagger.scores import LOOKUP
from training.tagger.settings import SETTINGS_KEYS, Settings

_SEEDS = {"seeds": Annotated[int, Rule(least=1, most=1000)]}
_Datasets = Annotated[
    str | list[str] | dict[str, str], Rule("names of datasets or of exported folders, in quotes")
]
_KEYS = {
    **COMMON_KEYS,
    **_SEEDS,
    "keep_models": Literal["first", "all", "none"],
    "datasets": _Datasets,
    "aux": _Datasets,
    "shuffled": Annotated[list[str], Rule("a list of auxiliary tasks")],
    "labels": Annotated[dict[str, str], Rule('a table of methods, as in labels = { NAME = "paper" }')],
    "settings": dict,
    "models": Annotated[list[str] | dict[str, Any], Rule("a list of names, or a table of settings for each")],
}
_VARIANT_KEYS = {
    key: kind for key, kind in SETTINGS_KEYS.items() if key not in ("seed", "shuffle_aux")
} | _SEEDS


@dataclass(frozen=True)
class Variant:
    """One model of the grid: its settings, and how many seeds it is trained with."""

    settings: Settings
    seeds: int


@dataclass(frozen=True)
class Grid:
    """A checked recipe. `datasets`, `aux` and `models` are keyed by the labels that the table prints."""

    name: str
    task: str
    datasets: dict[str, str]
    aux: dict[str, str]
    models: dict[str, Variant]
    keep_models: str
    labels: dict[str, str]  # the method that must have made the emphasis labels of a dataset
    controls: frozenset[str]  # the auxiliary tasks whose labels are shuffled


def parse_grid(recipe: dict[str, Any], path: Path, seeds: int | None = None) -> Grid:
    """Check a recipe that was read from `path`. `seeds` overrides its numbers of seeds."""
    override = checked({"seeds": seeds}, _SEEDS)
    with in_file(path):
        checked(recipe, _KEYS)
        datasets, aux = (_references(recipe.get(key, {}), path) for key in ("datasets", "aux"))
        if not datasets:
            raise EmphoraError('it names no datasets; add `datasets = ["NAME"]`')
        labels = recipe.get("labels", {})
        if strays := [label for label in labels if label == NO_AUX or label not in datasets | aux]:
            raise EmphoraError(f'in labels, {strays[0]} must be one of the datasets, as in NAME = "paper"')
        if strays := [label for label in recipe.get("shuffled", []) if label == NO_AUX or label not in aux]:
            raise EmphoraError(f"in shuffled, {strays[0]} must be one of the auxiliary tasks")
        controls = {f"{label}, shuffled": aux[label] for label in recipe.get("shuffled", [])}
        listed = recipe.get("models", ["bilstm"])
        tables = {name: {} for name in listed} if isinstance(listed, list) else listed
        if not tables:
            raise EmphoraError('it names no models; add `models = ["bilstm"]`')
        if LOOKUP in tables:
            raise EmphoraError(f"{LOOKUP!r} labels the baseline that every table has; remove or rename it")
        checked(tables, dict.fromkeys(tables, dict), "models")
        shared = {"seeds": recipe.get("seeds", 1), "equal_updates": bool(aux.keys() - {NO_AUX})} | checked(
            recipe.get("settings", {}), _VARIANT_KEYS, "settings"
        )
        models = {
            label: _variant({"model": label} | shared | own | override, f"models.{label}", path)
            for label, own in tables.items()
        }
    aux.pop(NO_AUX, None)  # the baseline is always run
    keep = recipe.get("keep_models", "first")
    return Grid(
        recipe["name"], recipe["task"], datasets, aux | controls, models, keep, labels, frozenset(controls)
    )


def _variant(table: dict[str, Any], name: str, path: Path) -> Variant:
    given = checked(table, _VARIANT_KEYS, name)
    for key in ("vectors", "encoder"):
        if given.get(key) and (path.parent / given[key]).exists():
            given[key] = str((path.parent / given[key]).resolve())
    seeds = given.pop("seeds")
    return Variant(Settings(**given), seeds)


def _references(value: str | list[str] | dict[str, str], path: Path) -> dict[str, str]:
    """Return datasets by label. A name with a slash is a folder, relative to the recipe."""
    listed = [value] if isinstance(value, str) else value
    table = {name: name for name in listed} if isinstance(listed, list) else listed
    beside = {name: (path.parent / Path(name).expanduser()).resolve() for name in table.values()}
    return {label: str(beside[name]) if "/" in name else name for label, name in table.items()}
