"""Count a word's syllables from its spelling, where its script and language show them.

Arabic, Hebrew, Thai, Hindi and Japanese kanji do not show them, and neither do digits. Such words count 0.
"""

import re
import unicodedata
from functools import cache

_SLAVIC = "aeiouyàáâäèéêëěìíîòóôöùúûůüýаеиоуѐѝ"
# Between consonants, or at the edge of a word beside one, these languages make a syllable of r (and l).
_SYLLABIC_R = f"(?<![{_SLAVIC}])[rр](?![{_SLAVIC}])"
_SYLLABIC_R_OR_L = f"(?<=[^{_SLAVIC}rl])[rl](?![{_SLAVIC}])"
_CYRILLIC = "[аеёиоуыэюяієїәөүұ]"
_FRENCH = "aeiouyàâéèêëîïôùûüÿœæ"
_LATIN = "[aeiouàáâäāèéêëēìíîïīıòóôöőōùúûüűūə]"

# One syllable's nucleus as each language spells it, the longest spellings first.
_NUCLEI = {
    "af": "aai|ooi|oei|eeu|aa|ee|oo|uu|ie|oe|eu|ei|ui|ou|[aeiouyáéêèëîïíôöóûüú]",
    "az bik ceb eo haw ilo lg ln nr ny om rn rw sn ss st sw tl tn tr ts wo xh zu": _LATIN,
    "ba be kk ru tt uk": _CYRILLIC,
    "bg": "[аеиоуъюяѝ]",
    "bs cnr hr mk sh sl sr": f"[{_SLAVIC}]|{_SYLLABIC_R}",
    "ca": "(?:(?<=[qg])[uü]|^h?i|(?<=[aeoàèéòó])[iu])?"
    "(?:[aeoàèéíïòóúü]|[iu])(?:(?<!i)i(?![aeoàèéòó])|(?<!u)u(?![aeoàèéòó]))?",
    "cs": f"ou|au|eu|[{_SLAVIC}]|{_SYLLABIC_R_OR_L}|(?<=^sed)m|(?<=^os)m(?![{_SLAVIC}])",
    "da": "aa|au|eu|ou|[aeiouyæøåé]",
    "de": "(?<=q)u(?:ie|ei|[aeiouäö])|(?<=[ts])io(?=n)|aa|ee|oo|ie|[ae][iuy]|äu|ou|[aeiouyäöüáàéè]",
    "el": "[αεου][ιί]|[αεο][υύ]|[αεηιουωάέήίόύώϊϋΐΰ]",
    "es gl": "(?:(?<=[qg])u)?[iuü]?[aeiouáéíóú](?:(?<![íú])[iu](?![aeoáéó]))?|^y$",
    "et": "[aeiouõäöü]{1,2}",
    "eu": "[aeou]i|[ae]u|[aeiouü]",
    "fi": "aa|ee|ii|oo|uu|yy|ää|öö|[aeouyäö]i(?!i)|[aeio]u(?!u)|[eiäö]y(?!y)"
    "|(?<![aeiouyäö][^aeiouyäö])(?<![aeiouyäö][^aeiouyäö]{2})(?:ie|uo|yö)|[aeiouyäöå]",
    "fr": "(?:(?:(?<=[qg])u|(?<![bcdfgptv][rl])(?:ou|[iu])|y|u(?=i))(?=[aeiouàâéèêîôœ]))*"
    f"(?:eau|(?<=j)ea|œu|œi|oeu|[aeo][uùû](?:i(?=l))?|[aeo][iî]|[{_FRENCH}])",
    "hu": _LATIN,
    "hy": "ու|[աեէըիոօև]",
    "id ms": "a[iu]$|oi$|[aeioué]",
    "is": "au|e[iy]|[aeiouyáéíóúýæö]",
    "it": "(?:^|(?<=^[^qg]))[iu](?=[aeo]$)"  # the hiatus of `io` and `due`
    "|[iu]{0,3}[aeiouàèéìíòóùú](?:[iu](?![aeouàèéò]))?|y(?![aeiou])",
    "ka": "[აეიოუ]",
    "ky mn": "аа|ээ|оо|уу|өө|үү|яа|ёо|юу|юү|иа|ио|иу|" + _CYRILLIC,
    "la": "(?:(?<=q)u|(?<=ng)u|^i)?(?:ae|oe|au|[aeiouyāēīōūëæœ])",
    "lt": "i?(?:ai|au|ei|ui|uo|[aeiouyąęėįųū])",
    "lv": "ai|au|ei|ie|ui|oi|[aeiouāēīū]",
    "nb nn no": "ei|øy|au|ai|oi|[aeiouyæøåéèêóòô]",
    "nl": "(?<=q)u[aeio]|(?<=[ct])i(?:aa|a|o)|aai|ooi|oei|eeu|ieu|eau|aa|ee|oo|uu|ie|oe|eu|ei|ij|ui"
    "|[ao][ui]|éé|óó|y(?![aeiou])|[aeiouáéèêëíïóöúü]",
    "pl": "(?:i(?=[aeouąęói]))?(?:(?<!^n)(?<!^z)au|^eu|[aeiouyąęó])",
    "pt": "(?:(?<=[qg])[uü](?=[aeioáâãéêíóô]))?"
    "(?:ão|ãe|õe|^ao|[aeouáâéêóô][iu](?!nh|[mnrlz](?![aeiouáâãéêíóôõú]))|iu$|[aeiouáàâãéêíóôõú])|y(?![aeiou])",
    "sk": f"i[aeu]|ou|au|eu|[{_SLAVIC}ŕĺ]|{_SYLLABIC_R_OR_L}",
    "sq": "[aeiouyë]",
    "sv": "au|eu|(?<=[ts])io(?=n)|[aeiouyåäöé]",
    "vi": "[aeiouyàáâãèéêìíòóôõùúýăĩũơưạ-ỹ]+",
}
# Spellings that are read in two ways, which only a dictionary tells apart.
_AMBIGUOUS = {
    "el": re.compile("(?:ι|(?<![αεο])υ)[αεοωάέόώ]"),  # παιδιά has 2 syllables, and διάβαση 4
    # `parlent` has 1 syllable and `parent` 2. The words and endings that are listed are sounded.
    "fr": re.compile("^(?!.*(?:ment|[aotv]ient)$|(?:[^aeiouyé]*|souv|arg|accid|réc|abs|cli|prés)ent$).*ent$"),
    "it": re.compile("[aeiou].*(?<![cgz])(?<!gl)i[ae]$"),  # `aria` has 2 syllables and `Maria` 3
}
_FRENCH_SILENT_E = re.compile("(?:(?<=[qg])u)?es?$|(?<=[ao]i)ent$|(?<=g)e(?=[aoâ])")
_HAN = ("zh", "cmn", "yue", "wuu", "nan", "hak", "gan", "hsn", "lzh", "ko")  # a character is a syllable
# Their romanisations leave vowels out, or their spelling does not show which vowel letters are syllables.
_OPAQUE = ("ar", "fa", "he", "ur", "cy", "ga", "gd", "gv", "bo", "ro")
# The Brahmic scripts whose languages say every inherent vowel. Hindi and Bengali drop some, unmarked.
_FULLY_SPOKEN = ("TAMIL", "TELUGU", "KANNADA", "MALAYALAM", "SINHALA", "ORIYA")
_KANA_VOWEL = re.compile(r"(?:HIRAGANA|KATAKANA) LETTER (SMALL )?\w*([AIUEO])$")


def spelt_syllables(word: str, language: str) -> int:
    """Count a word or phrase in a base language such as `de`. Return 0 if any part cannot be counted."""
    text = unicodedata.normalize("NFKC", word.replace("İ", "i").lower())
    if any(character.isnumeric() and not character.isalpha() for character in text):
        return 0
    joined = re.sub("['’ʼ\xad\u200c\u200d]", "", text)
    letters = "".join(each if unicodedata.category(each)[0] in "LM" else " " for each in joined)
    counts = [_count(part, language) for part in letters.split()]
    return sum(counts) if all(counts) else 0


def scripts_of(word: str) -> set[str]:
    """Return the scripts of a word's letters, by the first word of their Unicode names, such as `LATIN`."""
    names = (unicodedata.name(each, "") for each in word if unicodedata.category(each) in ("Ll", "Lu", "Lo"))
    return {name.partition(" ")[0].replace("KATAKANA", "HIRAGANA") for name in names}


def _count(word: str, language: str) -> int:
    scripts = scripts_of(word)
    if scripts <= {"HANGUL", "CJK"} and ("CJK" not in scripts or language in _HAN):
        return len(re.findall("[가-힣㐀-鿿\U00020000-\U000323af々]", word))
    if len(scripts) > 1 or (language in _AMBIGUOUS and _AMBIGUOUS[language].search(word)):
        return 0
    if scripts == {"HIRAGANA"}:
        return _kana(word)
    if scripts.issubset(_FULLY_SPOKEN) or (scripts == {"DEVANAGARI"} and language == "sa"):
        return _aksharas(word)
    if language == "fr":
        return _french(word)
    if nucleus := _nuclei().get(language):
        return len(nucleus.findall(word))
    return _lone_vowels(word) if scripts == {"LATIN"} and language not in _OPAQUE else 0


@cache
def _nuclei() -> dict[str, re.Pattern[str]]:
    return {code: re.compile(nucleus) for codes, nucleus in _NUCLEI.items() for code in codes.split()}


def _french(word: str) -> int:
    """Count the syllables of a French word. A final `e` is silent unless it is the only vowel."""
    nucleus = _nuclei()["fr"]
    sounded = re.sub("ay(?=[^aeiouéèê])", "aï", _FRENCH_SILENT_E.sub("", word))
    return len(nucleus.findall(sounded)) or len(nucleus.findall(word))


def _kana(word: str) -> int:
    """Count the syllables of kana. Small kana, ん, ー and vowels that only lengthen another add none."""
    count, before = 0, ""
    for character in word:
        name = unicodedata.name(character, "")
        kana = _KANA_VOWEL.match(name)
        if kana and not kana[1]:
            lengthens = name[-2] == " " and before + kana[2] in ("AA", "II", "UU", "EE", "OO", "OU", "EI")
            count += not lengthens
            before = "" if lengthens else kana[2]
        else:
            count += character in "ゝゞヽヾ"  # these repeat the kana before them
            before = kana[2] if kana and character not in "っッ" else ""
    return count


def _aksharas(word: str) -> int:
    """Count syllables in an Indic script: one a letter, unless a virama follows or it is a bare consonant."""
    names = [unicodedata.name(each) for each in word if unicodedata.category(each) == "Lo"]
    letters = sum(not re.search("CHILLU|AVAGRAHA|VISARGA", name) for name in names)
    return letters - sum(unicodedata.combining(each) == 9 for each in word)


def _lone_vowels(word: str) -> int:
    """In a language with no rules here, count the vowel letters unless two meet, which may be one sound."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    vowel = "[aeiouæøœıɐɑɒɔəɛɜɤɨɪɯɵʉʊʌʏ]"
    runs = re.findall(f"{vowel}+|(?<!{vowel})y(?!{vowel})", letters)
    return len(runs) if all(len(run) == 1 for run in runs) else 0
