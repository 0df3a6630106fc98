"""Read the tiers of an ELAN file (.eaf)."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import LATEST_S, Tier
from corpus.text.decoding import clean

_Span = tuple[float, float]


class ElanFile(NamedTuple):
    """`participants` and `untimed`, a count of annotations that have no times, are by a tier's name.

    `parents` names the tier that each dependent tier belongs to. `coded` tiers take their labels from a list.
    """

    tiers: list[Tier]
    participants: dict[str, str]
    untimed: dict[str, int]
    media: list[str]
    parents: dict[str, str]
    coded: set[str]


def parse_elan(data: bytes, name: object) -> ElanFile:
    """Read every tier, in the recording's own times. `name` is for messages."""
    try:
        root = ElementTree.fromstring(data)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise EmphoraError(f"{name} is not an ELAN file. In ELAN, save it as .eaf.")
        return _read(root)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise EmphoraError(f"{name} is not a readable ELAN file ({error}). Save it again.") from error


def _read(root: ElementTree.Element) -> ElanFile:
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    media.sort(key=lambda each: not each.get("MIME_TYPE", "").startswith("audio"))
    # ELAN's clock starts this far into the recording.
    origin_ms = float(media[0].get("TIME_ORIGIN", 0)) if media else 0
    slots = {
        slot.get("TIME_SLOT_ID"): (float(value) + origin_ms) / 1000
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    spans = dict(_spans(root, slots))
    paths = (unquote(each.get(key, "")) for each in media for key in ("MEDIA_URL", "RELATIVE_MEDIA_URL"))
    found = ElanFile([], {}, defaultdict(int), [clean(path) for path in paths if path], {}, set())
    coded = {each.get("LINGUISTIC_TYPE_ID") for each in root.iterfind("*[@CONTROLLED_VOCABULARY_REF]")}
    for element in root.iterfind("TIER"):
        found.tiers.append(tier := Tier(clean(element.get("TIER_ID", "")), []))
        if parent := element.get("PARENT_REF"):
            found.parents[tier.name] = clean(parent)
        if element.get("LINGUISTIC_TYPE_REF") in coded:
            found.coded.add(tier.name)
        if participant := clean(element.get("PARTICIPANT", "")).strip():
            found.participants[tier.name] = participant
        for annotation in element.iterfind("ANNOTATION/*"):
            text = clean(annotation.findtext("ANNOTATION_VALUE", ""))
            if span := spans.get(annotation.get("ANNOTATION_ID")):
                tier.intervals.append((*span, text))
            elif text.strip():
                found.untimed[tier.name] += 1
    return found


def _spans(root: ElementTree.Element, slots: dict[str | None, float]) -> Iterator[tuple[str | None, _Span]]:
    """Yield the span of each annotation that has times, or that is the only child of one that has them.

    ELAN draws several children of one annotation at equal widths, but those are not times of the speech.
    """
    children: dict[str | None, list[str | None]] = defaultdict(list)
    waiting: list[tuple[str | None, _Span]] = []
    for tier in root.iterfind("TIER"):
        by_parent = defaultdict(list)
        for each in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
            by_parent[each.get("ANNOTATION_REF")].append(each.get("ANNOTATION_ID"))
        for parent, own in by_parent.items():
            children[parent] += own if len(own) == 1 else []
        for each in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION"):
            start, end = slots.get(each.get("TIME_SLOT_REF1")), slots.get(each.get("TIME_SLOT_REF2"))
            if start is not None and end is not None and -LATEST_S < start <= end < LATEST_S:
                waiting.append((each.get("ANNOTATION_ID"), (start, end)))
    while waiting:
        key, span = waiting.pop()
        yield key, span
        waiting += [(child, span) for child in children.pop(key, ())]
