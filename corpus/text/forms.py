"""The forms by which words and languages are compared."""

import re
import unicodedata


def lowercase(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower()).replace("’", "'")


def base_language(tag: str) -> str:
    """Return a language tag without its region: `en` for `en-GB` or `en_US`."""
    return re.split("[-_]", tag)[0].lower()


def is_english(tag: str) -> bool:
    """Tell whether a tag means English in its usual spelling, as `en-GB` does and `en-fonipa` does not."""
    return base_language(tag) == "en" and not tag.lower().endswith("fonipa")
