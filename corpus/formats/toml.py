"""Parse the TOML of `book.toml` and of recipes."""

import re
import tomllib
from typing import Any

from corpus.errors import EmphoraError

# tomllib takes quadratic time over the parts of a dotted key.
_KEY_PART = r"""(?:[\w-]++|"(?>(?:[^"\\\n]|\\.){0,100})"|'[^'\n]{0,100}+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{50}}")
_NUL = re.compile(r"\\(?:u|U0000)0000")


def parse_toml(text: str, name: object) -> dict[str, Any]:
    """Return the top-level table, with its keys in lower case. `name` is the file's name in messages."""
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        written = tomllib.loads(text)
    except RecursionError:
        raise EmphoraError(f"{name} is nested too deeply; check that it is the right file") from None
    except ValueError as error:
        raise EmphoraError(f'{name} is not valid TOML: {error}; write each line as key = "value"') from None
    if _NUL.search(text):
        raise EmphoraError(f"{name} holds a NUL character, which cannot be stored; remove it")
    settings = {key.lower(): value for key, value in written.items()}
    if len(settings) < len(written):
        raise EmphoraError(f"{name}: a key stands twice, in different letter case; remove one")
    return settings
