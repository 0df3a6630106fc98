"""A segmentation experiment's recipe: its genres, and the text and tools that they share."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS

_KEYS = {
    "name": str,
    "task": str,
    "seed": int,
    "tagger": str,
    "neural": bool,
    "auxiliary": list,
    "genres": dict,
}
_TEXT_KEYS = {"language": str, "tagger": str, "auxiliary": list} | dict.fromkeys(SPLITS, list)
_SPEECH_KEYS = dict.fromkeys(("dataset", "tagger", "transcripts", "splices"), str) | {
    "auxiliary": list,
    "recognise": bool,
}
_KINDS = {
    str: "text in quotes",
    int: "a number",
    bool: "true or false",
    list: "a list of files",
    dict: "a table",
}


@dataclass(frozen=True)
class GenreRecipe:
    """A dataset of passages, or else files of text for each split."""

    auxiliary: list[Path]
    tagger: str | None
    dataset: str | None = None
    recognise: bool = False
    transcripts: Path | None = None
    splices: Path | None = None
    files: dict[str, list[Path]] | None = None
    language: str = "en"


@dataclass(frozen=True)
class SegmentationRecipe:
    name: str
    genres: dict[str, GenreRecipe]
    neural: bool
    seed: int


def parse_recipe(content: dict[str, Any], path: Path) -> SegmentationRecipe:
    """Paths are relative to the recipe, and may hold `*` and `$VARIABLES`."""
    try:
        _check(content, _KEYS, "the recipe")
        if not content.get("genres"):
            raise EmphoraError('it names no genres; add [genres.NAME] with `dataset = "NAME"`')
        if not 0 <= (seed := content.get("seed", 1)) < 2**31:
            raise EmphoraError(f"the seed must be from 0 to {2**31 - 1}")
        genres = {name: _genre(name, own, content, path.parent) for name, own in content["genres"].items()}
    except (EmphoraError, OSError, RuntimeError) as error:  # a path may be too long, or start with `~nobody`
        raise EmphoraError(f"{path}: {error}") from None
    return SegmentationRecipe(content["name"], genres, content.get("neural", True), seed)


def _genre(name: str, table: Any, shared: dict[str, Any], folder: Path) -> GenreRecipe:
    if not name.replace("-", "_").replace(" ", "_").isidentifier() or len(name) > 100:
        raise EmphoraError(f"the genre {name!r} names a folder too, so use letters, digits and dashes")
    if not isinstance(table, dict) or not ("dataset" in table or all(table.get(split) for split in SPLITS)):
        raise EmphoraError(f"[genres.{name}] needs a `dataset`, or files for `train`, `dev` and `test`")
    _check(table, _SPEECH_KEYS if "dataset" in table else _TEXT_KEYS, f"[genres.{name}]")
    auxiliary = _files((shared | table).get("auxiliary", []), folder)
    tagger = (shared | table).get("tagger") or None
    if "dataset" not in table:
        files = {split: _files(table[split], folder) for split in SPLITS}
        if twice := set(files["train"]) & {*files["dev"], *files["test"]}:
            raise EmphoraError(f"{min(twice)} is both trained and tested on; give it to one split")
        return GenreRecipe(auxiliary, tagger, files=files, language=table.get("language", "en"))
    transcripts, splices = (_folder(table.get(key), folder) for key in ("transcripts", "splices"))
    recognise = table.get("recognise", transcripts is not None)
    return GenreRecipe(auxiliary, tagger, table["dataset"], recognise, transcripts, splices)


def _check(table: dict[str, Any], kinds: dict[str, Any], place: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise EmphoraError(f"{place} has no key {key!r}; its keys are {', '.join(kinds)}")
        if type(value) is not kinds[key] or (type(value) is list and {str} < {str, *map(type, value)}):
            raise EmphoraError(f"in {place}, {key} must be {_KINDS[kinds[key]]}")


def _files(patterns: list[str], folder: Path) -> list[Path]:
    files = []
    for pattern in patterns:
        expanded = Path(os.path.expandvars(pattern)).expanduser()
        matched = glob.glob(str(expanded), root_dir=folder)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        if not (found := [expanded] if (folder / expanded).exists() else sorted(map(Path, matched))):
            remedy = "set the variable that it names" if "$" in str(expanded) else "correct the path"
            raise EmphoraError(f"there is no {expanded}; {remedy}")
        files += [(folder / each).resolve() for each in found]
    return files


def _folder(pattern: str | None, beside: Path) -> Path | None:
    if pattern is None:
        return None
    if not (found := _files([pattern], beside)[0]).is_dir():
        raise EmphoraError(f"{found} is a file; name the folder that has a file for each recording")
    return found
