"""One spelling for a language, since its code decides how its text is read."""

import re

from corpus.errors import UsageError


def language_code(given: str) -> str:
    """Return the ISO 639 code of a language: `cs` for `Czech`, `cze` or `CS`, and `en-GB` for `en_GB`."""
    first, region = re.split(r"(?=[-_ (]|$)", given.strip(), maxsplit=1)
    if first.lower() != "en":
        # A name of several words must match whole, since its first may be a code: `old` is Mochi's.
        whole = re.match(r" +\w", region)
        forms = [given.strip().title()] if whole else [first.lower(), given.strip().title(), first.title()]
        first = next(filter(None, map(_code, forms)), "")
        if not first:
            raise UsageError(
                f"there is no language {given!r}; give its ISO 639 code, such as en or cs, or und for none"
            )
    subtags = re.fullmatch(r"([-_]([^\W_]{2,4}|fonipa))+", region)
    return first.lower() + (region.replace("_", "-") if subtags else "")


def _code(form: str) -> str | None:
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    try:
        known = Lang(form)
    except DeprecatedLanguageValue as retired:
        # Archives keep retired codes. One that was merged into another still names its own variety.
        return _code(retired.change_to) if len(retired.id) == 2 and retired.change_to else str(retired.id)
    except InvalidLanguageValue:
        return form if re.fullmatch("q[a-t][a-z]", form) else None  # reserved for local use
    return str(known.pt1 or known.pt3 or known.pt5)
