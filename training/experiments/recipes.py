"""Find and read an experiment's recipe, whatever its task."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from corpus.errors import EmphoraError
from corpus.formats.toml import parse_toml
from corpus.limits import SETTINGS_FILE
from corpus.support.validation import Rule, checked, in_file
from corpus.text.decoding import read_text

SHIPPED = Path(__file__).parents[1] / "recipes"
COMMON_KEYS = {
    "name": Annotated[str, Rule("letters, digits, dots and dashes", pattern=r"^\w[\w.-]{0,99}\Z")],
    "task": Literal["emphasis", "compression", "boundaries"],
}


def read_recipe(reference: str | Path) -> tuple[dict[str, Any], Path]:
    """Return the content and the path of a TOML file, or of the shipped recipe of that name.

    Only `task` and `name` are checked here. The name defaults to the file's.
    """
    path, shipped = Path(reference).expanduser(), {each.stem: each for each in sorted(SHIPPED.glob("*.toml"))}
    if not path.is_file():
        if str(reference).removesuffix(".toml") not in shipped:
            raise EmphoraError(
                f"there is no recipe {reference}; give a TOML file, or one of {', '.join(shipped)}"
            )
        path = shipped[path.stem]
    recipe = parse_toml(read_text(path, limit=SETTINGS_FILE), path)
    recipe.setdefault("name", re.sub(r"[^\w.-]+", "-", path.stem))
    with in_file(path):
        # The task decides which other keys are allowed, so a misspelling of it must be found first.
        checked(
            {key: recipe[key] for key in ("name", *get_close_matches("task", recipe, 1, 0.75))}, COMMON_KEYS
        )
        if "task" not in recipe:
            raise EmphoraError('it names no task; add `task = "emphasis"`, "compression" or "boundaries"')
    return recipe, path
