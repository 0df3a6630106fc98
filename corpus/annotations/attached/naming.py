"""Give a heading the name of a column, which SQL and search patterns can use as it is."""

import re
import unicodedata
from collections.abc import Collection, Mapping

# PostgreSQL cuts a name at 63 bytes, and a prefix or a number may be added.
_LONGEST_BYTES = 44
_OWN = "my_"


def identifier(heading: str) -> str:
    """Spell `Main stress (0/1)` as `main_stress_0_1`."""
    spelled = unicodedata.normalize("NFKC", heading[:200]).lower().replace("%", " percent ")
    name = "_".join(re.findall(r"[^\W_]+", spelled)).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    return name.rstrip("_") if name[:1].isalpha() else _OWN + (name or "column")


def column_name(
    heading: str, unit: str, built_in: Collection[str], attached: Mapping[str, str], beside: Collection[str]
) -> str:
    """Choose the name under which a heading's values are attached to this unit.

    `attached` gives the unit of each attached column, and `beside` are the names of the same file's others.
    """
    name = identifier(heading)
    if name in built_in:
        name = _OWN + name
    if attached.get(name, unit) != unit:
        name = f"{unit.replace(' ', '_')}_{name}"
    stem, number = name, 1
    while name in beside or name in built_in or attached.get(name, unit) != unit:
        number += 1
        name = f"{stem}_{number}"
    return name
