"""Transcripts whose lines open with the speaker's label: `Ann: Hello.` or `[D-1] D: Hello.`"""

import re
from collections import Counter

from corpus.text.sentences import Turn

_STAMP = r"[\[(]?[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]{1,3})?[\])]?"
_LABEL = re.compile(
    rf"""^[ \t]{{0,40}}(?P<tag>(?:\[[\w .:,-]{{1,30}}\]|{_STAMP})[ \t]{{0,9}})?\*{{0,2}}
         (?:(?P<name>\w[\w.'’-]{{0,24}}(?:[ ][\w\#][\w.'’-]{{0,24}}){{0,2}})
           | \[(?P<boxed>\w[\w .-]{{0,30}})\])
         (?:[ ]?{_STAMP})?\*{{0,2}}[ ]?(?::|(?<=\][ ]\w);)\*{{0,2}}(?!//)(?!(?<=[0-9]:)[0-9])""",
    re.MULTILINE | re.VERBOSE,
)
_OTHER_SPACES = re.compile(r"[^\S \t\n]")
_ROLE = re.compile(
    r"(?i)(?:speaker|spk|interviewer|interviewee|participant|doctor|patient|host|guest)[ _]?\w{0,3}"
)
# Books and their front matter open lines with these.
_NOT_PEOPLE = re.compile(
    r"""(?ix)(?:chapter|part|book|act|scene|section|article|step|figure|table|verse|volume|day|lesson|rule
        |note|footnote|example|exercise|warning|tip|hint|title|author|language|date|release|source|subject
        |location|duration|transcript|illustration|translator|editor|produced|credits|p\.?s)\b"""
)


def _name(label: re.Match[str]) -> str:
    return label["name"] or label["boxed"]


def _is_plainly_label(label: re.Match[str]) -> bool:
    name = _name(label)
    return bool(
        _ROLE.fullmatch(name) or (len(name) == 1 and name.isalpha()) or (label["tag"] and _is_name(name))
    )


def _is_name(name: str) -> bool:
    return not _NOT_PEOPLE.match(name) and not any(part[0].islower() for part in name.split())


def _count_lines(text: str) -> int:
    return sum(1 for line in text.split("\n") if line.strip())


def _is_transcript(text: str, labels: list[re.Match[str]]) -> bool:
    """Tell a transcript from prose with colons.

    Enough paragraphs must open with a label, and the labels must recur or be unmistakable.
    """
    lines = _count_lines(text)
    paragraphs = len(re.findall(r"\n[ \t]*\n(?=[ \t]*\S)", text)) + 1
    if 3 * len(labels) < paragraphs or 40 * len(labels) < lines:
        return False
    if all(map(_is_plainly_label, labels)):
        return len(labels) > 1 or not text[: labels[0].start()].strip()
    counts = Counter(_name(label).casefold() for label in labels)
    if 2 * sum(count for count in counts.values() if count > 1) > len(labels) > 2:
        return True
    openings = (text[label.end() : label.end() + 3].strip()[:1] for label in labels)
    return len(labels) == lines > 1 and all(opening.isupper() for opening in openings)


def find_turns(text: str) -> list[Turn] | None:
    """Return the speakers' turns without their labels, or None if the text is ordinary prose."""
    text = _OTHER_SPACES.sub(" ", text)  # offsets stay as they are
    labels = list(_LABEL.finditer(text))
    # Names in lower case count only where nearly every line opens with one.
    single = [name for name in map(_name, labels) if " " not in name and not _NOT_PEOPLE.match(name)]
    if not (1 < len(set(single)) <= len(single) // 2 and len(single) >= 0.8 * _count_lines(text)):
        labels = [label for label in labels if _is_plainly_label(label) or _is_name(_name(label))]
    if not labels or not _is_transcript(text, labels):
        return None
    spellings: dict[str, str] = {}
    speakers = [spellings.setdefault(name.casefold(), name) for name in map(_name, labels)]
    ends = [match.start() for match in labels[1:]] + [len(text)]
    turns = [Turn(m.end(), end, speaker) for m, end, speaker in zip(labels, ends, speakers, strict=True)]
    return [Turn(0, labels[0].start()), *turns]
