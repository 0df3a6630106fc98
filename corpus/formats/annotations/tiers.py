"""Read a TextGrid or an ELAN file, and tell the tiers to attach from those that hold the transcript."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.elan import parse_elan
from corpus.formats.alignments.reading import read_unzipped, unzipped
from corpus.formats.alignments.textgrid import Interval, TextGrid, Tier, parse_textgrid
from corpus.formats.alignments.tiers import PHONE_TIERS, TEXT_TIERS, WORD_TIERS
from corpus.formats.exports.dataset_grids import EVENT_TIER, ORIGIN_TIER
from corpus.limits import ANNOTATION_FILE, NAME, TIERS
from corpus.text.decoding import decode

_TRANSCRIPT = {*WORD_TIERS, *PHONE_TIERS, *TEXT_TIERS}
_EXPORTED = {
    "sentences",
    "words",
    "syllables",
    "phones",
    "emphatic",
    "level",
    "prominence",
    EVENT_TIER,
    ORIGIN_TIER,
}
_SPEAKER_FIRST = re.compile(r"(?P<speaker>.+) - (?P<kind>.+)", re.DOTALL)
_SPEAKER_LAST = re.compile(r"(?P<kind>[^@]+)@(?P<speaker>.+)", re.DOTALL)


class LabelledTier(NamedTuple):
    """A tier's labelled intervals, in order. A point is an interval that ends where it starts.

    `Ann - tones` and `tones@Ann` are of the `kind` tones, and may be of the `speaker` Ann.
    """

    name: str
    kind: str
    speaker: str | None
    intervals: list[Interval]


@dataclass(frozen=True)
class TierFile:
    """`tiers` are to be attached, and `words` are the file's own. `origin` names the export that it was."""

    tiers: list[LabelledTier]
    words: list[LabelledTier]
    origin: str
    media: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_tiers(path: Path, wanted: Sequence[str] = ()) -> TierFile:
    """Read the tiers named in `wanted`, or else all but the transcript and the tiers that Emphora wrote."""
    data = read_unzipped(path, ANNOTATION_FILE)
    if unzipped(path).suffix.lower() == ".eaf":
        tiers, participants, untimed, media, *_ = parse_elan(data, path)
    else:
        grid = parse_textgrid(decode(data, path), path)
        tiers, participants, untimed, media = [*grid.tiers, *grid.points], {}, {}, []
    TIERS.check(len(tiers), path)
    origin = "".join(each[2] for tier in tiers if tier.name == ORIGIN_TIER for each in tier.intervals).strip()
    labelled = [_labelled(tier, participants.get(tier.name)) for tier in tiers]
    if wanted:
        names = {name.casefold() for name in wanted}
        chosen = [each for each in labelled if names & {each.name.casefold(), each.kind.casefold()}]
        if not chosen:
            listed = ", ".join(repr(each.name) for each in labelled[:12]) or "none"
            raise EmphoraError(f"{path} has no tier {wanted[0]!r}. Its tiers: {listed}.")
    else:
        chosen = [
            each for each in labelled if each.kind.lower() not in (_EXPORTED if origin else _TRANSCRIPT)
        ]
    kinds = {each.kind.lower() for each in labelled}
    word_kind = next((kind for kind in WORD_TIERS if kind in kinds), None)
    notes = [
        f"{untimed[each.name]:,} annotation(s) of the tier {each.name!r} have no times, and were left out"
        for each in chosen
        if each.name in untimed
    ]
    words = [each for each in labelled if each.kind.lower() == word_kind]
    return TierFile(chosen, words, origin, media, notes)


def added_tiers(grid: TextGrid) -> list[str]:
    """Name the tiers with labels that someone has added to an exported TextGrid."""
    tiers = (_labelled(tier, None) for tier in (*grid.tiers, *grid.points))
    return [each.name for each in tiers if each.intervals and each.kind.lower() not in _EXPORTED]


def _labelled(tier: Tier, participant: str | None) -> LabelledTier:
    name = tier.name.strip()[: 4 * NAME.most]
    match = _SPEAKER_FIRST.fullmatch(name) or _SPEAKER_LAST.fullmatch(name)
    kind, speaker = (match["kind"].strip(), match["speaker"].strip()) if match else (name, None)
    intervals = [(start, end, text.strip()) for start, end, text in tier.intervals if text.strip()]
    return LabelledTier(name, kind, participant or speaker, sorted(intervals, key=lambda each: each[:2]))
