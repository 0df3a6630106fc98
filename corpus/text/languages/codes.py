"""One spelling for a language, since its code decides how its text is read."""

import re

from corpus.errors import UsageError

# Names that are in daily use, but in neither ISO 639 nor CLDR.
_OTHER_NAMES = {"mandarin": "zh", "farsi": "fa"}


def language_code(given: str) -> str:
    """Return the ISO 639 code of a language: `cs` for `Czech`, `cze` or `CS`, and `en-GB` for `en_GB`."""
    first, region = re.split(r"(?=[-_ (]|$)", given.strip(), maxsplit=1)
    if first.lower() != "en":
        # A name of several words must match whole, since its first may be a code: `old` is Mochi's.
        whole = re.match(r" +\w", region)
        forms = [given.strip().title()] if whole else [first.lower(), given.strip().title(), first.title()]
        first = next(filter(None, map(_code, forms)), "")
        if not first:
            return language_code(_by_common_name(given))
    subtags = re.fullmatch(r"([-_]([^\W_]{2,4}|fonipa))+", region)
    return "-".join([first.lower(), *map(_in_usual_case, re.split("[-_]", region)[1:] if subtags else ())])


def _by_common_name(given: str) -> str:
    """ISO 639 has formal names: Greek is `Modern Greek (1453-)` there, and Cantonese is `Yue Chinese`."""
    from babel import Locale

    codes = {name.lower(): code for code, name in Locale("en").languages.items()} | _OTHER_NAMES
    if code := codes.get(" ".join(given.lower().split())):
        return str(code)
    raise UsageError(
        f"there is no language {given!r}; give its ISO 639 code or English name, such as de or German, "
        "or mis if it has no code"
    )


def _in_usual_case(subtag: str) -> str:
    """`pt-br` and `pt-BR` are one language, with one model and one run."""
    return {2: str.upper, 4: str.title}.get(len(subtag), str.lower)(subtag)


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
