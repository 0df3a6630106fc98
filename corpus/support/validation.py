"""Check the keys and values of a TOML table, or of a function's keyword arguments.

The allowed keys are a mapping from each name to a type annotation, such as a dataclass's type hints.
msgspec does the checking. It is imported on first use, because every command imports this module.
"""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from enum import EnumType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from corpus.errors import EmphoraError, UsageError

_DESCRIPTIONS = {
    str: "one text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
}


class Rule(NamedTuple):
    """Narrows or describes a type, as in `Annotated[int, Rule(least=1, most=30)]`.

    `description` completes "KEY must be ...". Plain types and choices describe themselves.
    """

    description: str | None = None
    least: float | None = None
    most: float | None = None
    pattern: str | None = None


def checked(
    given: Mapping[str, Any],
    keys: Mapping[str, Any],
    table: str = "",
    synonyms: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Return the given values, or raise UsageError for the first unknown key or wrong value.

    None counts as not given, a path becomes text, an iterator a list, and a NumPy scalar a Python number.
    Messages name `table`, the TOML table that holds the keys, and suggest what one of `synonyms` stands for.
    """
    values = {}
    place = f"in [{table}], " if table else ""
    for key, value in given.items():
        if key not in keys:
            guess = (synonyms or {}).get(key) or closest(key, keys)
            remedy = f"did you mean {guess!r}?" if guess else f"the keys are {', '.join(keys)}"
            raise UsageError(f"{place}unknown key {key!r}; {remedy}")
        if value is not None:
            values[key] = _plain(value)
            _check_value(values[key], keys[key], f"{place}{key}")
    return values


@contextmanager
def in_file(path: object) -> Iterator[None]:
    """Report whatever goes wrong inside as a fault of this file, which is not wrong usage."""
    try:
        yield
    except (EmphoraError, OSError, RuntimeError) as error:  # a path may be too long, or start with `~nobody`
        raise EmphoraError(f"{path}: {error}") from None


def _check_value(value: object, annotation: Any, name: str) -> None:
    import msgspec

    kind, rule = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, Rule())
    constraints = (
        msgspec.Meta(pattern=rule.pattern) if rule.pattern else msgspec.Meta(ge=rule.least, le=rule.most)
    )
    try:
        # The converted value is not used: 1.0 in place of 1 would change the hashes that identify work.
        msgspec.convert(value, Annotated[kind, constraints])
    except msgspec.ValidationError:
        choices = _choices(kind)
        wanted = rule.description or (_either(choices) if choices else _DESCRIPTIONS[kind])
        limits = "" if rule.most is None else f" from {rule.least} to {rule.most}"
        guess = closest(value, choices) if isinstance(value, str) else None
        remedy = f"; did you mean {guess!r}?" if guess else ""
        raise UsageError(f"{name} must be {wanted}{limits}, not {reprlib.repr(value)}{remedy}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterator):
        return list(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _choices(kind: Any) -> list[str]:
    if isinstance(kind, EnumType):
        return list(map(str, kind))
    return list(get_args(kind)) if get_origin(kind) is Literal else []


def _either(choices: list[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"


def closest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), known, 1)), None)
