"""Pronounce a word that the dictionary lacks from a relative that it has."""

import re
from collections.abc import Callable, Iterator

from corpus.text.languages.english.dictionary import VOWELS, Phones

LookUp = Callable[[str], list[Phones]]

_HISSING = frozenset("S Z SH ZH CH JH".split())
_VOICELESS = frozenset("P T K F TH S SH CH".split())

# British and older spellings, and what the dictionary has for them.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=\w\w)our", "or"),
        (r"(?<=\w{3})([iy])s(?=e|ing|ation|abl)", r"\1z"),
        (r"(?<=\w\w[tb])re(?=s?$)", "er"),
        (r"(?<=\w\w[tb])red$", "ered"),
        (r"(?<=\w\w)ence(?=s?$|less)", "ense"),
        (r"(?<=\w\w[aeio])ll(?=ed|ing|er|or|ous)", "l"),
        (r"(?<=\w[iu])l(?=ful|ness|ment)", "ll"),
        (r"(?<=\w)[ao]e(?=[^aeiou]\w{2})", "e"),
        (r"xion", "ction"),
        (r"^sceptic", "skeptic"),
        (r"^desp(?=atch)", "disp"),
        (r"^shew", "show"),
        (r"(?<=\w{3})ick$", "ic"),
    ]
]

# Endings that leave their stem's sounds alone. None: the sound depends on the stem's last phone.
_SUFFIXES: dict[str, str | None] = {
    "ness": "N AH S",
    "less": "L AH S",
    "ment": "M AH N T",
    "ship": "SH IH P",
    "hood": "HH UH D",
    "like": "L AY K",
    "able": "AH B AH L",
    "ably": "AH B L IY",
    "ful": "F AH L",
    "ing": "IH NG",
    "ish": "IH SH",
    "est": "AH S T",
    "eth": "AH TH",
    "ly": "L IY",
    "er": "ER",
    "ed": None,
    "es": None,
    "s": None,
}
_CLITICS = {"'s": "s", "'d": "ed", "'ll": "AH L", "'ve": "AH V", "'re": "ER", "'st": "S T", "n't": "AH N T"}
_PREFIXES = {"un": "AH N", "non": "N AA N", "over": "OW V ER", "under": "AH N D ER", "out": "AW T"}
_PREFIXES |= {"mis": "M IH S", "dis": "D IH S", "fore": "F AO R", "semi": "S EH M IY"}


def with_ending(stem: Phones, ending: str) -> Phones:
    """Append an ending to a pronunciation: `s`, `es` or `ed` as English sounds it, or a string of phones."""
    last = stem[-1]
    if ending in ("s", "es"):
        ending = "IH Z" if last in _HISSING else "S" if last in _VOICELESS else "Z"
    elif ending == "ed":
        ending = "IH D" if last in ("T", "D") else "T" if last in _VOICELESS else "D"
    phones = tuple(ending.split())
    return stem + (phones[1:] if phones[0] == last == "L" else phones)


def split_clitic(word: str) -> tuple[str, str] | None:
    """Split a word such as `tilney's` into its stem and an ending for `with_ending`, if it has one."""
    for clitic, ending in _CLITICS.items():
        if word.endswith(clitic) and word[: -len(clitic)].strip("'"):
            return word[: -len(clitic)], ending
    return None


def _stems(base: str, suffix: str) -> Iterator[str]:
    """Yield the stems whose spelling `suffix` may have changed into `base`, likeliest first."""
    if base.endswith("i") and suffix not in ("s", "ing"):
        yield base[:-1] + "y"
    if suffix == "es":
        if re.search("(?:[sxzo]|[cs]h)$", base):
            yield base
    elif suffix == "s":
        if not re.search("(?:[sxzui]|[cs]h)$", base):
            yield base
    elif suffix[0] in "aei":
        # `hoping` is from `hope`; `hop` would have doubled its consonant.
        if re.search("(?<![aeiou])[aeiou][^aeiouwxy]$|[cguvsz]$|[^aeiourl]l$|e$", base):
            yield base + "e"
        if base[-1] == base[-2] and base[-1] not in "lsfz":
            yield base[:-1]
        if not re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", base):
            yield base
        yield base + "e"
        if base[-1] == base[-2]:
            yield base[:-1]
    else:
        yield base


def derive(word: str, look_up: LookUp, depth: int = 3) -> list[Phones]:
    """Derive pronunciations from a dictionary word by respelling, inflection or affixes."""
    for pattern, replacement in _RESPELLINGS:
        respelt, changes = pattern.subn(replacement, word)
        if changes and (found := look_up(respelt)):
            return found
    if depth == 0:
        return []
    for find in (look_up, lambda stem: derive(stem, look_up, depth - 1)):
        for suffix, sound in _SUFFIXES.items():
            base = word.removesuffix(suffix)
            if base == word or len(base) < 3:
                continue
            for stem in _stems(base, suffix):
                if found := [phones for phones in find(stem) if _is_read_out(stem, phones)]:
                    if suffix == "ly" and base.endswith("i"):  # `prettily`
                        found = [(*phones[:-1], "AH") if phones[-1] == "IY" else phones for phones in found]
                    readings = [with_ending(phones, sound or suffix) for phones in found]
                    if suffix in ("ly", "ness") and base.endswith("ed") and found[0][-2] not in VOWELS:
                        readings.append(with_ending((*found[0][:-1], "IH", "D"), sound or ""))  # `fixedly`
                    return readings
        for prefix, sound in _PREFIXES.items():
            rest = word.removeprefix(prefix)
            if rest != word and len(rest) > 3 and (found := find(rest)):
                return [tuple(sound.split()) + phones for phones in found]
    return []


def _is_read_out(stem: str, phones: Phones) -> bool:
    """Tell whether a dictionary entry is said as a word. Abbreviations and acronyms take no affixes."""
    return (
        0
        < sum(phone in VOWELS for phone in phones)
        <= sum(letter in "aeiouy" for letter in stem) + (stem.endswith("sm"))
    )


def compound(word: str, look_up: LookUp) -> list[Phones]:
    """Guess a pronunciation by splitting a word into two known ones, as `lamplight` is `lamp` + `light`."""
    for cut in sorted(range(4, len(word) - 3), key=lambda cut: abs(2 * cut - len(word))):
        if (head := look_up(word[:cut])) and (tail := look_up(word[cut:])):
            return [head[0] + tail[0]]
    return []
