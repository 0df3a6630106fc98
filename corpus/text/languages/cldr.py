"""What Unicode's Common Locale Data Repository knows of a language: its script, months, units and numbers."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import regex
from babel import Locale, UnknownLocaleError, numbers, units
from babel.core import get_global
from unicode_rbnf.engine import RbnfEngine, RbnfError

from corpus.text.forms import base_language

_ALIASES = {"nb": "no", "cmn": "zh", "tl": "fil", "sh": "hr"}
_MIXED_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang"}
_UNITS = """concentr-percent concentr-permille temperature-celsius angle-degree length-kilometer length-meter
    length-centimeter length-millimeter mass-kilogram mass-gram volume-liter volume-milliliter duration-hour
    duration-minute speed-kilometer-per-hour""".split()
_CURRENCIES = {"€": "EUR", "$": "USD", "£": "GBP", "¥": "JPY", "₹": "INR"}
_LONGEST_NUMBER = 15  # digits


@cache
def _locale(code: str) -> Locale | None:
    base = base_language(code)
    for name in (code.replace("-", "_"), _ALIASES.get(base, base)):
        with suppress(UnknownLocaleError, ValueError):
            # `und` would otherwise resolve to English.
            return Locale.parse(name, resolve_likely_subtags=base != "und")
    return None


@cache
def letters_of(code: str) -> regex.Pattern[str]:
    """Return a pattern for a letter of the script in which a language is usually written."""
    base = base_language(code)
    likely = get_global("likely_subtags").get(_ALIASES.get(base, base), "und_Latn_ZZ").split("_")[1]
    scripts = ["Cyrl", "Latn"] if base == "sr" else _MIXED_SCRIPTS.get(likely, likely).split()
    return regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts))


def usual_language(letter: str) -> str | None:
    """Return the language that is most often written in a letter's script."""
    for tag, likely in get_global("likely_subtags").items():
        with suppress(regex.error):
            if re.fullmatch("und_[A-Z][a-z]{3}", tag) and regex.match(rf"\p{{Script={tag[4:]}}}", letter):
                return str(likely.split("_")[0])
    return None


@cache
def months(code: str) -> dict[str, tuple[str, ...]]:
    """Map each lower-case name of a month, and each short form with its full stop, to the full names."""
    if not (locale := _locale(code)):
        return {}
    found: dict[str, tuple[str, ...]] = {}
    for month in range(1, 13):
        forms = [locale.months[context] for context in ("format", "stand-alone")]
        full = tuple(dict.fromkeys(form["wide"][month].lower() for form in forms))
        short = [name for form in forms if (name := form["abbreviated"][month].lower()).endswith(".")]
        found |= dict.fromkeys([*full, *short], full)
    return found


@cache
def groups_digits_by_spaces(code: str) -> bool:
    locale = _locale(code)
    return locale is not None and numbers.get_group_symbol(locale).isspace()


@cache
def unit_names(code: str) -> dict[str, tuple[str, ...]]:
    """Map the symbols of common units and currencies, in lower case, to the forms of their names."""
    if not (locale := _locale(code)):
        return {}
    found: dict[str, tuple[str, ...]] = {}
    for unit in _UNITS:
        names = _without_numbers(units.format_unit(count, unit, locale=locale) for count in (5, 2, 1))
        for symbol in _without_numbers([units.format_unit(5, unit, "short", locale=locale)]):
            found[symbol.rstrip(".")] = tuple(name for name in names if name != symbol and name != unit)
    for symbol, currency in _CURRENCIES.items():
        names = _without_numbers(numbers.get_currency_name(currency, count, locale) for count in (5, 2, 1))
        # People say `dollars` for `US dollars`.
        found[symbol] = tuple(dict.fromkeys([*names, *re.findall(r"\w{4,}", names[0])]))
    return found


def _without_numbers(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.sub(r"\d", "", phrase).strip().lower() for phrase in phrases))


@cache
def _speller(code: str) -> RbnfEngine | None:
    known, base = RbnfEngine.get_supported_languages(), base_language(code)
    name = next((each for each in (code.replace("-", "_"), _ALIASES.get(base, base)) if each in known), None)
    return RbnfEngine.for_language(name) if name else None


def spell_number(number: str, code: str, kind: str = "cardinal") -> list[str]:
    """Spell a number such as `12` or `3.5` in its genders and cases, as a `cardinal`, `ordinal` or `year`.

    The list is empty if CLDR has no such rules for the language.
    """
    speller = _speller(code)
    if speller is None or len(number) > _LONGEST_NUMBER:
        return []
    prefix = "spellout-numbering-year" if kind == "year" else f"spellout-{kind}"
    rules = [name for name in speller.rulesets if name.startswith(prefix) and "financial" not in name]
    # The forms with the fewest qualifiers in their names are the commonest.
    rules.sort(key=lambda name: (name.count("-"), "plural" in name))
    spelt = []
    for rule in rules:
        with suppress(RbnfError):  # not every rule covers fractions
            spelt.append(speller.format_number(number, ruleset_names=[rule]).text.lower())
    return [each for each in dict.fromkeys(spelt) if each and not re.search(r"\d", each)]
