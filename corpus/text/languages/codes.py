"""One spelling for a language, since its code picks the stop list and the syllable source."""

import re

from corpus.errors import UsageError


def language_code(given: str) -> str:
    """Return the ISO 639 code of a language: `cs` for `Czech`, `cze` or `CS`, and `en-GB` for `en_GB`."""
    first, region = re.split(r"(?=[-_ (]|$)", given.strip(), maxsplit=1)
    if first.lower() != "en":
        from iso639 import Lang, is_language

        # A name of several words must match whole, since its first may be a code: `old` is Mochi's.
        whole = re.match(r" +\w", region)
        forms = [given.strip().title()] if whole else [first.lower(), given.strip().title(), first.title()]
        known = next(filter(is_language, forms), None)
        if known is None:
            raise UsageError(
                f"there is no language {given!r}; give its ISO 639 code, such as en or cs, or und for none"
            )
        first = Lang(known).pt1 or Lang(known).pt3 or Lang(known).pt5
    return first.lower() + (region.replace("_", "-") if re.fullmatch(r"([-_][^\W_]{2,4})+", region) else "")
