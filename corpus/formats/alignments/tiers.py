"""Which tiers hold words, whose they are, and which phones belong to them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import Interval, Tier
from corpus.limits import PRONUNCIATION, TIERS
from corpus.records.timed import ImportedWord, TimedText
from corpus.records.timing import Phone, Span

# Best first: Praat users' and MFA's names, then those of WebMAUS, SPPAS and other languages.
WORD_TIERS = "words word wrd ort-mau ort tokensalign tokens token mots wort palabras slova".split()
PHONE_TIERS = "phones phone phonemes phoneme phn phon mau phonalign".split()
TEXT_TIERS = "sentences sentence utterances utterance phrases phrase transcription transcript text".split()
PAUSES = frozenset({"", "sp", "sil", "<sil>", "<p:>", "<eps>", "pau", "h#", "#", "_"})
_SLACK_S = 0.002


class _Match(NamedTuple):
    speaker: str | None
    tier: Tier


def named(tiers: Sequence[Tier], roles: Sequence[str]) -> list[_Match]:
    """Find tiers named like `words`, `Ann - words` or `words@Ann`, by the first of `roles` in use."""
    names = tuple(tier.name.strip(' "')[:300] for tier in tiers)
    return [_Match(speaker, tiers[index]) for speaker, index in _speakers(names, tuple(roles))]


@lru_cache(maxsize=64)
def _speakers(names: tuple[str, ...], roles: tuple[str, ...]) -> list[tuple[str | None, int]]:
    for role in roles:
        pattern = rf"(?is)(?:(.*[^\s:_/-])[\s:_/-]+)?{re.escape(role)}(?:[\s@_-]+(.+)|([0-9]+))?"
        matches = [re.fullmatch(pattern, name) for name in names]
        found: list[tuple[str | None, int]] = [(m[1] or m[2] or m[3], i) for i, m in enumerate(matches) if m]
        bare = [match for match in found if match[0] is None]
        if len(bare) > 1:  # speakers' tiers under one name
            return [(str(number), index) for number, (_, index) in enumerate(bare, 1)]
        if found:
            return bare or found  # `word stress` beside `word` is no speaker's
    return []


def _word_tiers(tiers: Sequence[Tier], wanted: Sequence[str], name: object) -> list[_Match]:
    listed = ", ".join(repr(tier.name) for tier in tiers[:12]) or "none"
    if wanted:
        chosen = []
        for title in wanted:
            exact = [tier for tier in tiers if tier.name.strip(' "').casefold() == title.casefold()]
            if len(exact) == 1:
                known = named(exact, WORD_TIERS)
                speaker = (known and known[0].speaker) or (title if len(wanted) > 1 else None)
                chosen.append(_Match(speaker, exact[0]))
            elif found := named(tiers, [title.lower()]):
                chosen += found
            else:
                raise EmphoraError(f"{name} has no interval tier {title!r}. Its interval tiers: {listed}.")
        return chosen
    if found := named(tiers, WORD_TIERS):
        return found
    phones = {match.tier.name for match in named(tiers, PHONE_TIERS)}
    rest = [tier for tier in tiers if tier.name not in phones and labelled(tier)]
    if len(rest) == 1:
        return [_Match(None, rest[0])]
    if rest and take_turns(rest):
        return [_Match(tier.name.strip() or None, tier) for tier in rest]
    raise EmphoraError(
        f"{name}: no tier is plainly the words. Choose with --tier; its interval tiers: {listed}."
    )


def words_and_phones(tiers: Sequence[Tier], name: object) -> tuple[list[Interval], list[Interval]]:
    """Return all speakers' words, and all their phones, in order of time. One of the two may be empty."""
    TIERS.check(len(tiers), name)
    found = named(tiers, WORD_TIERS), named(tiers, PHONE_TIERS)
    words, phones = (
        sorted(
            (start, end, _label(label).strip()) for _, tier in matches for start, end, label in labelled(tier)
        )
        for matches in found
    )
    if not (words or phones):
        listed = ", ".join(repr(tier.name) for tier in tiers[:12]) or "none"
        raise EmphoraError(
            f"{name} has no words or phones. Put them in tiers named so; its interval tiers: {listed}."
        )
    return words, phones


def labelled(tier: Tier) -> list[Interval]:
    return [each for each in tier.intervals if each[2].strip().lower() not in PAUSES]


def take_turns(tiers: list[Tier]) -> bool:
    """Tell speakers' tiers, which are mostly labelled at different times, from layers of one annotation."""
    lengths = [sum(end - start for start, end, _ in labelled(tier)) for tier in tiers]
    covered, reached = 0.0, float("-inf")
    for start, end, _ in sorted(each for tier in tiers for each in labelled(tier)):
        covered += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return covered - max(lengths) > (sum(lengths) - max(lengths)) / 2


def _label(text: str) -> str:
    """Return an interval's label, without the lines of notes that may stand under a single word."""
    if "\n" not in text:
        return text
    first = text.strip().partition("\n")[0].split()
    return first[0] if len(first) == 1 else text


def words_of_tiers(
    tiers: Sequence[Tier],
    wanted: Sequence[str],
    name: object,
    recording: str | None = None,
    end_s: float = 0.0,
) -> TimedText:
    """Read the words and phones of a recording from its tiers.

    `wanted` names the word tiers; if it is empty, they are found by their usual names.
    """
    TIERS.check(len(tiers), name)
    chosen = _word_tiers(tiers, wanted, name)
    others = [tier for tier in tiers if all(tier is not match.tier for match in chosen)]
    phone_tiers = dict(named(others, PHONE_TIERS))
    # `emphora align` says in further tiers which words it does not trust, and what speech the text lacks.
    statuses = named(others, ["status"])
    doubted = {
        (speaker, each[0]) for speaker, tier in statuses for each in tier.intervals if each[2] == "doubtful"
    }
    unmatched = [Span(*each[:2]) for tier in others if tier.name == "unmatched" for each in labelled(tier)]
    words = []
    for speaker, tier in chosen:
        own = phone_tiers.get(speaker) or (phone_tiers.get(None) if len(chosen) == 1 else None)
        phones = (
            [Phone(label.strip(), start, end) for start, end, label in sorted(labelled(own))] if own else []
        )
        starts = [phone.start_s for phone in phones]
        for start, end, label in tier.intervals:
            if label and not label.isspace():
                first, stop = bisect_left(starts, start - _SLACK_S), bisect_left(starts, end - _SLACK_S)
                inside = phones[first:stop] if stop - first <= PRONUNCIATION.most else []
                trusted = (speaker, start) not in doubted
                words.append(ImportedWord(_label(label), start, end, speaker, None, tuple(inside), trusted))
    texts = named(others, TEXT_TIERS) if len(chosen) == 1 else []
    text = " ".join(label for _, _, label in labelled(texts[0].tier)) if texts else None
    return TimedText(words, recording, end_s, text, unmatched=unmatched)
