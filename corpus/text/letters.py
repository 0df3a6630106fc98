"""Read a word from its spelling alone, for a language that no dictionary or program knows."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product

from corpus.text.ipa import LETTERS, features, is_modifier, is_nucleus, split_phones

MOST_GUESSES = 8

# Latin letters mostly have their values in IPA. These spellings do not, or have several among the world's
# orthographies, the commonest first. The recording chooses among them.
_SPELLINGS = {
    "tsch|tch|č|ĉ|ċ|ć|tx": "tʃ",
    "dzh|dž|dź|dż|ǧ|ĝ|ġ|ǰ": "dʒ",
    "sch": "ʃ, s k",
    "sh|š|ş|ș|ś|ŝ|ṣ": "ʃ",
    "zh|ž|ż|ź|ĵ": "ʒ",
    "c?ch(?=[ei])": "tʃ, k, ʃ, x",
    "c?ch": "tʃ, x, k, ʃ",
    "sc(?=[ei])": "ʃ, s",
    "c?c(?=[ei])": "tʃ, s, ts, k",
    "ck|cc": "k",
    "c": "k, tʃ, ts",
    "ç": "s, tʃ",
    "dj": "dʒ, d j",
    "t?ts|tz|ţ|ț": "ts",
    "dz": "dz",
    "ng(?![aeiouɛɔəwlr])|ng['’ʼ]|ṅ": "ŋ",
    "ng": "ŋ ɡ, ŋ",
    "n(?=k)": "ŋ",
    "ny(?=[aeiouɛɔə])|ñ|ń|ň": "ɲ",
    "gn": "ɡ n, ɲ",
    "gh": "ɡ, ɣ",
    "gb": "ɡ͡b",
    "kp": "k͡p",
    "g?g(?=[ei])": "ɡ, dʒ",
    "g": "ɡ",
    "kh": "kʰ, x",
    "ph": "pʰ, f",
    "th": "tʰ, θ",
    "dh": "d, ð",
    "qu(?=[aeio])": "k w, k",
    "(?<=[bfgklmprstvwz])j": "j",
    "j": "dʒ, j, x, ʒ",
    "y(?=[aeiouɛɔə])|(?<=[aeiouɛɔə])y": "j",
    "y": "i, y",
    "x": "ʃ, x, k s",
    "z?z": "z, ts",
    "ou": "u, o u",
    "ä": "ɛ",
    "ö": "ø",
    "ü": "y",
    "å": "o",
    "ë": "ə, e",
    "ı": "ɯ",
    "ß": "s",
    "þ": "θ",
    "đ": "d, ð",
    "ł": "w, ɬ",
    "ř": "r̝",
    "ƴ": "j",
    "[ʻꞌɂ]": "ʔ",
}
_CHOICES = [[tuple(each.split()) for each in values.split(",")] for values in _SPELLINGS.values()]
_SPELLING = re.compile("|".join(f"({spelling})" for spelling in _SPELLINGS) + r"|(\w)")
_SPELT_WITH_MARKS = frozenset("".join(_SPELLINGS))
_INDIC = str.maketrans("cj", "čǧ")
_ABJADS = ("ARABIC", "HEBREW", "SYRIAC")
# In those scripts, these letters are vowels inside a word.
_LONG_VOWELS = str.maketrans("ויويیאעا", "oiuiiaaa")


def _script_of(letter: str) -> str:
    """Return the first word of a letter's Unicode name, such as `LATIN`. IPA's letters all count as Latin."""
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "LATIN" if letter in LETTERS and letter not in "αβεθχѵ" else name


def read_spelling(word: str) -> list[tuple[str, ...]]:
    """Return the likely ways to say a lower-case word, as IPA phones. Other scripts are romanised."""
    letters = [each for each in word if unicodedata.category(each) in ("Ll", "Lo")]
    scripts = {_script_of(each) for each in letters}
    if scripts not in ({"LATIN"}, {"LATIN", "GREEK"}):  # Latin orthographies borrow θ and χ from IPA
        word = _romanised(re.sub("^[אעا]", "a", word[0]) + word[1:].translate(_LONG_VOWELS)) if word else ""
    units = _units("".join(map(_without_accent, word)))
    # The first values throughout, then each other value by itself, and then two at a time.
    open_units = [index for index, unit in enumerate(units) if len(unit) > 1][:5]
    ranked = sorted(product(*(range(len(units[index])) for index in open_units)), key=_strangeness)
    guesses = []
    for ranks in ranked[:MOST_GUESSES]:
        chosen = dict(zip(open_units, ranks, strict=True))
        guesses.append(
            _long_joined([p for index, unit in enumerate(units) for p in unit[chosen.get(index, 0)]])
        )
    if scripts.intersection(_ABJADS):
        guesses = [each for guess in guesses[:2] for each in with_vowels(guess)]
    return [guess for guess in dict.fromkeys(guesses) if guess]


def _strangeness(ranks: tuple[int, ...]) -> tuple[int, int]:
    return sum(map(bool, ranks)), sum(ranks)


def _without_accent(letter: str) -> str:
    """Drop the marks that show tone or stress in most orthographies. Those of length and nasality stay."""
    if letter in _SPELT_WITH_MARKS:
        return letter
    return re.sub("[\u0300-\u0302\u0306-\u030c\u031b\u0323]", "", unicodedata.normalize("NFD", letter))


def _units(word: str) -> list[list[tuple[str, ...]]]:
    """Give each letter or digraph its possible values."""
    units: list[list[tuple[str, ...]]] = []
    at = 0
    while at < len(word):
        match = _SPELLING.match(word, at)
        letter, at = word[at], match.end() if match else at + 1
        if match and match.lastindex and match.lastindex <= len(_CHOICES):
            units.append(_CHOICES[match.lastindex - 1])
        elif features(letter):
            units.append([(letter,)])
        elif is_modifier(letter):
            mark = {"\u0304": "ː", "\u0328": "\u0303"}.get(letter, letter)
            if units and letter not in "ˈˌ":
                units[-1] = [(*value[:-1], value[-1] + mark) for value in units[-1]]
        elif letter.isalpha():
            units += [[(phone,)] for phone in split_phones(_romanised(letter))]
    return units


def _long_joined(phones: list[str]) -> tuple[str, ...]:
    """A doubled letter is one long sound."""
    joined: list[str] = []
    for phone in phones:
        if joined and joined[-1].rstrip("ː") == phone:
            joined[-1] = phone + "ː"
        else:
            joined.append(phone)
    return tuple(unicodedata.normalize("NFC", phone) for phone in joined)


def _romanised(word: str) -> str:
    from anyascii import anyascii

    word = word.replace("ש", "š")  # its other value, s, is the rarer
    pieces = []
    for letter, following in zip(word, word[1:] + " ", strict=True):
        latin = letter if _script_of(letter) == "LATIN" else anyascii(letter).lower()
        pieces.append(latin.translate(_INDIC) if _has_inherent_vowel(letter) else latin)
        # In the scripts of India and South-East Asia, a consonant with no sign after it is said with `a`.
        bare = not re.search(
            "VOWEL|VIRAMA|AL-LAKUNA|ASAT|COENG|SUBJOINED|MEDIAL", unicodedata.name(following, "")
        )
        if bare and _has_inherent_vowel(letter) and not re.search("[aeiou]$", latin):
            pieces.append("a")
    return re.sub("[0-9]", "", "".join(pieces))


def _has_inherent_vowel(letter: str) -> bool:
    brahmic = (
        "\u0900" <= letter <= "\u0dff" or "\u0f00" <= letter <= "\u109f" or "\u1780" <= letter <= "\u17ff"
    )
    return brahmic and unicodedata.category(letter) == "Lo"


def with_vowels(phones: Sequence[str]) -> list[tuple[str, ...]]:
    """Arabic and Hebrew letters leave short vowels out. Try one in every cluster, and in every other one."""
    gaps = [i for i in range(1, len(phones)) if not (is_nucleus(phones[i - 1]) or is_nucleus(phones[i]))]
    return [
        tuple(each for index, phone in enumerate(phones) for each in ("ə", phone)[index not in filled :])
        for filled in (gaps, gaps[::2], gaps[1::2], gaps[:1] + gaps[1::2])
    ]
