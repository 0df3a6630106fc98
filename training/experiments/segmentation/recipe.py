"""A segmentation experiment's recipe: its genres, and the text and tools that they share."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS
from corpus.support.validation import Rule, checked, in_file
from training.experiments.recipes import COMMON_KEYS
from training.segmentation.kinds import Seed

_Files = Annotated[list[str], Rule("a list of files")]
_SHARED_KEYS = {"tagger": str, "auxiliary": _Files}
_KEYS = {**COMMON_KEYS, **_SHARED_KEYS, "seed": Seed, "neural": bool, "genres": dict}
_TEXT_KEYS = {**_SHARED_KEYS, "language": str, **dict.fromkeys(SPLITS, _Files)}
_SPEECH_KEYS = {
    **_SHARED_KEYS,
    "dataset": str,
    "transcripts": str,
    "splices": str,
    "recognise": bool,
    "recogniser": str,
}


@dataclass(frozen=True)
class GenreRecipe:
    """One genre's data: a dataset of passages, or else files of text for each split."""

    auxiliary: list[Path]
    tagger: str | None
    dataset: str | None = None
    recognise: bool = False
    transcripts: Path | None = None
    splices: Path | None = None
    files: dict[str, list[Path]] | None = None
    recogniser: str | None = None
    language: str = "en"


@dataclass(frozen=True)
class SegmentationRecipe:
    name: str
    genres: dict[str, GenreRecipe]
    neural: bool
    seed: int


def parse_recipe(content: dict[str, Any], path: Path) -> SegmentationRecipe:
    """Check a recipe read from `path`. Paths are relative to it, and may hold `*` and `$VARIABLES`."""
    with in_file(path):
        checked(content, _KEYS)
        if not content.get("genres"):
            raise EmphoraError('it names no genres; add [genres.NAME] with `dataset = "NAME"`')
        checked(content["genres"], dict.fromkeys(content["genres"], dict), "genres")
        genres = {name: _genre(name, own, content, path.parent) for name, own in content["genres"].items()}
    return SegmentationRecipe(content["name"], genres, content.get("neural", True), content.get("seed", 1))


def _genre(name: str, table: dict[str, Any], shared: dict[str, Any], folder: Path) -> GenreRecipe:
    if not name.replace("-", "_").replace(" ", "_").isidentifier() or len(name) > 100:
        raise EmphoraError(f"the genre {name!r} names a folder too, so use letters, digits and dashes")
    # Against the keys of both kinds first, so that a misspelt `dataset` is named as such.
    checked(table, _SPEECH_KEYS | _TEXT_KEYS, f"genres.{name}")
    if not ("dataset" in table or all(table.get(split) for split in SPLITS)):
        raise EmphoraError(f"[genres.{name}] needs a `dataset`, or files for `train`, `dev` and `test`")
    checked(table, _SPEECH_KEYS if "dataset" in table else _TEXT_KEYS, f"genres.{name}")
    auxiliary = _files((shared | table).get("auxiliary", []), folder)
    tagger = (shared | table).get("tagger") or None
    if "dataset" not in table:
        files = {split: _files(table[split], folder) for split in SPLITS}
        if twice := set(files["train"]) & {*files["dev"], *files["test"]}:
            raise EmphoraError(f"{min(twice)} is both trained and tested on; give it to one split")
        return GenreRecipe(auxiliary, tagger, files=files, language=table.get("language", "en"))
    transcripts, splices = (_folder(table.get(key), folder) for key in ("transcripts", "splices"))
    recognise = table.get("recognise", transcripts is not None or "recogniser" in table)
    return GenreRecipe(
        auxiliary,
        tagger,
        table["dataset"],
        recognise,
        transcripts,
        splices,
        recogniser=table.get("recogniser"),
    )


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
