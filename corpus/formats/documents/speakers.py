"""Find the labels that name a transcript's speakers.

A name may have any shape. What makes it a label is that names recur in the same place in the layout.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from corpus.formats.documents.timestamps import Timestamp
from corpus.text.languages.english.abbreviations import TITLES
from corpus.text.marks import mark_kind
from corpus.text.tokens import OPENERS

# In the text that the layouts see, \0 fills the place of each timestamp.
_TIME = r"\0++"
_GAP = r"[ \t]{0,40}+"
_TAG = rf"(?P<tag>(?:{_TIME}|\[[\w .:,-]{{1,30}}\](?![ ]?:)){_GAP}(?:[-–|]{_GAP})?)"
_LEAD = rf"^{_GAP}(?P<sign>>>+{_GAP}|[-–][ ])?{_TAG}?(?:>>+{_GAP})?"
_NAME = r"(?P<name>[\w+@#][^\0\n\t:：]{0,69}?)"
_BOXED = r"[\[({<](?P<boxed>\w[^\0\n\]{}<>:]{0,59}?)[\])}>]"
_BOLD = r"[*_]{0,2}+"
_BEFORE_TIME = rf"{_BOLD}{_GAP}(?:[-–|•·,]{_GAP})?"
_DIRECTION = r"(?:[ ]?[(\[][^()\[\]\n\0]{1,40}[)\]])?"
_WORDS = r"(?P<name>[^\W\d_][\w'’-]{0,24}+(?:\.?[ ][\w'’#-]{1,24}+){0,3}?" + _DIRECTION + ")"
_LAYOUTS = {
    # `Ann: Hello`, `[00:01] Ann: Hello`, `Ann (00:01): Hello`, `>> ANN: Hello`, `*CHI: hello`
    "colon": rf"{_LEAD}{_BOLD}(?:{_BOXED}|{_NAME}){_BOLD}(?:{_GAP}{_TIME}{_BOLD})?{_GAP}"
    rf"(?:[:：]|(?<=\][ ]\w);)(?![:/]|(?<=[0-9]:)[0-9]){_BOLD}",
    # Otter's and Teams' `Ann Lee  0:01`, Zoom's `[Ann Lee] 10:00:01`
    "time after": rf"^{_GAP}{_BOLD}(?:{_BOXED}|{_NAME}){_BEFORE_TIME}(?P<tag>{_TIME}){_BOLD}",
    # Word's `00:00:01 Speaker 1`, on a line of its own
    "time before": rf"^{_GAP}(?P<tag>{_TIME}){_BEFORE_TIME}(?:{_BOXED}|{_NAME}){_BOLD}{_GAP}$",
    # `{S1} Hello`, `[Ann] Hello`
    "box": rf"^{_GAP}(?:(?:{_TIME}|>>+|-){_GAP})?{_BOXED}",
    "tab": rf"{_LEAD}{_NAME}(?:[ ]?\t|[ ]{{3}})(?={_GAP}\S)",
    "dash": rf"{_LEAD}{_BOLD}{_WORDS}{_BOLD}(?:[ ]{{1,3}}(?:--?|[–—])|>)(?=[ ])",
    # A play's `ANN.` or `Ann` on a line of its own, and its `ANN. Hello` or `Q. Hello`
    "line": rf"^{_GAP}{_BOLD}(?P<name>[^\W\d_][^\0\n\t:?!]{{0,49}}?)\.?{_BOLD}{_GAP}$",
    "stop": rf"^{_GAP}{_BOLD}{_WORDS}(?<!(?<![^\W_])(?i:mr|ms|dr|st))(?<!(?i:mrs)){_BOLD}\.{_BOLD}(?=\s)",
    # `ANN Hello`, `S1 Hello`
    "capitals": rf"^{_GAP}(?P<name>[A-Z][A-Z0-9]{{1,19}}(?:[ ][A-Z0-9]{{2,19}})?)(?=[ ]+[A-Z](?![A-Z]{{2}}))",
    # `Ann: Hello. Bob: Hi.`, where the line ends were lost
    "run-in": r"(?:^|(?<=[.?!]\s)(?<!\b(?:Mr|Ms|Dr)\.\s))(?P<name>(?:(?:Mrs?|Ms|Dr)\.[ ])?[A-Z][\w'’-]{0,24}+"
    r"(?:[ ][\w'’-]{1,24}+){0,3}):(?=\s)",
}
_PLAIN_LAYOUTS = ("colon", "time after", "time before")  # in which prose seldom falls by chance
_LONGEST_USUAL_TURN = 1000  # characters
_OTHER_SPACES = re.compile(r"[^\S \t\n]")
_LINE_NUMBER = re.compile(r"^[ \t]{0,9}([0-9]{1,5})[.)]?(?=\s)", re.MULTILINE)
_ROLE = re.compile(
    r"(?i)(?:(?:unknown )?speaker|spk|interviewer|interviewee|participant|respondent|moderator|doctor|patient"
    r"|host|guest)(?:[ _]?[0-9]{1,3}|[ _]\w)?"
)
# Books and their front matter open lines with these.
_NOT_PEOPLE = re.compile(
    r"""(?ix)(?:chapter|scene|section|article|verse|lesson|note|footnote|example|exercise|warning|tip|hint
        |title|author|language|date|release|source|location|duration|transcript|illustration|translator
        |editor|produced|credits|p\.?s|https?|chorus|refrain|stanza|canto|psalm|sentence|slide)\b
        |(?:part|book|act|step|figure|table|volume|day|rule|page|item|trial)\ \w
        |(?:subject|place|time|venue|participants|attendees|present|file|topic|summary|transcriber)$
        |(?:he|she|it|they|we|you|i|and|but|so|then|there)\ (?-i:[a-z])|.*[?!]|.*["“”]$|["“]
        |.*,\ (?:19|20)[0-9]{2}\b
        |.*\ (?:said|says|asked|asks|replied|answered|cried|wrote|writes|is|was|are|were|follows)\b"""
)
_REPLIES = frozenset(
    """Ok Okay Yeah Yep Yup Nope Right Alright Sure Great Good Perfect Thanks Hello Hi Hey Bye Um Uh Hmm Mhm
    Mm Ah Sorry Please Exactly Really Never Nothing Maybe Amen Wow Fine True Finally Again Thank Awesome
    Excellent Cool Correct Absolutely""".split()
)
_PARTICLES = frozenset(
    "van von de der den del della di da dos du la le el al bin ibn ben ter y of the".split()
)


class Label(NamedTuple):
    """A label's place in the text, and whom it names. `aside` is a direction in it, such as `(laughing)`."""

    start: int
    end: int
    speaker: str
    aside: str = ""

    @property
    def aside_kind(self) -> str | None:
        return mark_kind(self.aside)


class _Candidate(NamedTuple):
    start: int
    end: int
    name: str
    key: str  # the name without its letter case and what it has in brackets
    flagged: bool  # by a time, a tag or `>>`


def find_labels(text: str, stamps: Sequence[Timestamp]) -> list[Label]:
    """Return the labels in order, or none if the text is ordinary prose."""
    pieces, taken = [], 0
    for stamp in stamps:
        pieces += [text[taken : stamp.start], "\0" * (stamp.end - stamp.start)]
        taken = stamp.end
    text = _OTHER_SPACES.sub(" ", "".join([*pieces, text[taken:]]))  # offsets stay as they are
    lines = sum(1 for line in text.split("\n") if line.strip(" \t\0"))
    paragraphs = sum(1 for block in re.split(r"\n[ \t]*\n", text) if block.strip(" \t\n\0"))
    best: list[_Candidate] = []
    chosen = ""
    for layout in _LAYOUTS:
        if "time" in layout and not stamps:
            continue
        labels = _labels_in(layout, text, lines, paragraphs)
        # A later layout must do clearly better: `Ann: OK. Yes` also fits `Ann: OK.` before a stop.
        if len(labels) > (1 if layout in _PLAIN_LAYOUTS else 1.5) * len(best):
            best, chosen = labels, layout
        if 2 * len(best) > lines > 1:
            break
    return _without_turn_numbers(_named(_with_strays(best, chosen, text), text))


def line_numbers(text: str) -> list[tuple[int, int]]:
    """Find the numbers of a text whose lines are counted, from its start or from the top of each page."""
    found = list(_LINE_NUMBER.finditer(text))
    if len(found) < 3 or 5 * len(found) < 4 * sum(1 for line in text.split("\n") if line.strip()):
        return []
    steps = sum(int(after[1]) in (1, int(before[1]) + 1) for before, after in pairwise(found))
    return [match.span() for match in found] if steps >= 0.9 * (len(found) - 1) else []


def _candidates(layout: str, text: str) -> list[_Candidate]:
    found = []
    for match in re.finditer(_LAYOUTS[layout], text, re.MULTILINE):
        parts = match.groupdict()
        name = " ".join((parts.get("name") or parts["boxed"]).rstrip("* ").split())
        key = _without_aside(name).casefold()
        if name.count(" ") > 7 or _NOT_PEOPLE.match(_without_aside(name)):
            continue
        if parts.get("boxed") and mark_kind(f"[{name}]"):
            continue
        found.append(
            _Candidate(*match.span(), name, key, bool(parts.get("tag") or ">" in (parts.get("sign") or "")))
        )
    return found


def _labels_in(layout: str, text: str, lines: int, paragraphs: int) -> list[_Candidate]:
    found = _candidates(layout, text)
    if layout not in _PLAIN_LAYOUTS:
        found = [each for each in found if _may_open_turn(each, layout, text)]
        capitals = [each for each in found if _is_shouted(each.name)]
        found = capitals if layout in ("line", "stop") and 2 * len(capitals) >= len(found) else found
    if layout in ("line", "stop", "time before"):
        found = _with_speech(found, text)
    counts = Counter(each.key for each in found)
    known = {each.key for each in found if counts[each.key] > 1 and _starts_afresh(each, text)}
    # A name that occurs once must look like one, and must not stand in the middle of a sentence.
    labels = [
        each
        for each in found
        if each.key in known
        or (counts[each.key] > 1 and _is_name(each.name))
        or _is_plainly_label(each)
        or (_is_name(each.name) and _starts_afresh(each, text) and not _is_reply(each.name))
    ]
    if layout in ("time after", "colon") and sum(counts[each.key] > 1 for each in labels) > 2:
        # Among the labels of a meeting, a guest's odd name counts at once.
        labels = sorted({*labels, *(each for each in found if _is_stamped_line(each, text))})
    if not labels:
        return []
    counts = Counter(each.key for each in labels)
    recurring = sum(count for count in counts.values() if count > 1)
    changes = sum(before.key != after.key for before, after in pairwise(labels))
    talk = sum(count > 1 for count in counts.values()) > 1 and 3 * recurring > 2 * len(labels)
    if layout not in _PLAIN_LAYOUTS:
        if layout != "stop" and all(_ROLE.fullmatch(each.name) for each in labels):
            return labels
        shouted = all(_is_shouted(each.name) for each in labels)
        opens_all = len(labels) in (lines, paragraphs) and len(labels) > 2
        talk |= opens_all and recurring > 0 and (shouted or layout == "box")
        if layout == "run-in":
            labels = [each for each in labels if counts[each.key] > 1]
            talk &= len(labels) * _LONGEST_USUAL_TURN > len(text)
        dense = (4 if shouted or layout in ("line", "box") else 1.5) * len(labels) >= paragraphs
        return labels if talk and dense and 20 * len(labels) >= lines and 3 * changes >= len(labels) else []
    if "time" in layout and 3 * len(labels) < len(re.findall(_TIME, text)):
        return []
    # Long answers leave most paragraphs without a label.
    sparseness = 12 if (talk and changes >= 5) or all(each.flagged for each in labels) else 3
    if sparseness * len(labels) < paragraphs or 14 * sparseness * len(labels) < lines:
        return []
    if all(map(_is_plainly_label, labels)):
        alone_later = len(labels) == 1 and not labels[0].flagged and text[: labels[0].start].strip()
        return [] if alone_later else labels
    if len(labels) > 1 and all(_is_shouted(each.name) for each in labels) and not text.isupper():
        return labels
    if 2 * recurring > len(labels) > 2:
        named = sum(_is_name(each.name) or each.flagged for each in labels)
        return (
            labels
            if 2 * named >= len(labels) or (talk and 5 * len(labels) >= 4 * min(lines, paragraphs))
            else []
        )
    openings = (text[each.end : each.end + 3].strip()[:1] for each in labels)
    return labels if len(labels) == lines > 1 and all(opening.isupper() for opening in openings) else []


def _without_aside(name: str) -> str:
    return re.sub(r"(?<=.) ?[(\[][^()\[\]]*[)\]]$", "", name).strip("*_ ")


def _is_name(name: str) -> bool:
    parts = _without_aside(name).replace(",", " ").split()
    return (
        bool(parts)
        and not parts[-1][:2].islower()
        and all(not part.islower() or part in _PARTICLES for part in parts)
    )


def _is_shouted(name: str) -> bool:
    return _without_aside(name).isupper()


def _is_reply(name: str) -> bool:
    """Tell whether a name is rather something that people say by itself, such as `Okay`."""
    first = re.split(r"[\s,.'’]", name)[0].capitalize()
    opener = first in OPENERS and first not in ("The", "A", "An", "Do")
    return len(name) > 1 and (opener or first.partition("-")[0] in _REPLIES)


def _is_plainly_label(each: _Candidate) -> bool:
    name = each.name
    return bool(
        _ROLE.fullmatch(name)
        or (len(name) == 1 and name.isalpha())
        or (each.flagged and _is_name(name) and not _is_reply(name) and not re.search(r"\w{4}\.", name))
    )


def _is_stamped_line(each: _Candidate, text: str) -> bool:
    return each.flagged and text[each.end : each.end + 9].lstrip(" \t")[:1] == "\n" and each.name[-1] != "."


def _starts_afresh(each: _Candidate, text: str) -> bool:
    """Tell whether a line follows a blank one, a finished sentence or a short turn, and so is not wrapped."""
    before = text[max(each.start - 200, 0) : max(each.start - 1, 0)].rpartition("\n")[2].rstrip()
    if each.flagged or not (before[-1:].islower() or before[-1:] == ","):
        return True
    opening = text[each.end : each.end + 9].strip()[:1]
    return ":" in before[:40] and (opening.isupper() or "." not in text[each.end : each.end + 1000])


def _may_open_turn(each: _Candidate, layout: str, text: str) -> bool:
    if _is_reply(each.name) or each.key in TITLES or not any(map(str.isalpha, each.name)):
        return False
    if layout in ("box", "tab"):
        return _is_name(each.name) or " " not in each.name or bool(_ROLE.fullmatch(each.name))
    return _is_name(each.name) and (layout != "stop" or _starts_afresh(each, text))


def _with_speech(found: list[_Candidate], text: str) -> list[_Candidate]:
    """Keep the names on lines of their own that have speech under them, as those of a word list have not."""
    counts = Counter(each.key for each in found)
    kept: list[_Candidate] = []
    suspect = 0
    for each in found:
        if kept and not text[kept[-1].end : each.start].strip(" \t\n" if each.flagged else " \t\n\0"):
            if not each.flagged and counts[each.key] <= counts[kept[-1].key]:
                suspect += 1
                continue  # it is what the speaker before said
            kept.pop()
        following = text[each.end : each.end + 200].lstrip(" \t\n" if each.flagged else " \t\n\0")
        if following[:1] not in ("", "\0"):
            kept.append(each)
            suspect += len(each.key) > 2 and each.key in following.partition("\n")[0].casefold()
    return kept if 3 * suspect < len(kept) else []


def _with_strays(labels: list[_Candidate], layout: str, text: str) -> list[_Candidate]:
    """Add the labels that are in another layout than the rest, as `THE COURT:` among `Q.` and `A.` is."""
    keys, starts = {each.key for each in labels}, {each.start for each in labels}
    play = layout in ("line", "stop") and all(_is_shouted(each.name) for each in labels)
    strays = {}
    for other in ("stop", "colon") if play else ("colon",) * (layout not in ("", "colon", "run-in")):
        for each in _candidates(other, text):
            known = each.key in keys and (not play or _is_shouted(each.name))
            if known or (play and other == "colon" and _is_shouted(each.name)):
                strays[each.start] = each
    return sorted(labels + [each for start, each in strays.items() if start not in starts])


def _named(found: list[_Candidate], text: str) -> list[Label]:
    """Give each speaker one spelling. `Ann (laughing)` is Ann, and so is `Ann (Guest)` if `Ann` occurs."""
    bare = {each.key for each in found if each.key == each.name.casefold()}
    spellings: dict[str, str] = {}
    labels: list[Label] = []
    for each in found:
        name = _without_aside(each.name)
        aside = each.name.removeprefix(name).strip()
        if each.key not in bare and not mark_kind(aside):
            name, aside = each.name, ""
        speaker = spellings.setdefault(name.casefold(), name)
        labels.append(
            Label(_with_heading(each, text, labels[-1].end if labels else 0), each.end, speaker, aside)
        )
    return labels


def _without_turn_numbers(labels: list[Label]) -> list[Label]:
    """In `I1`, `R1`, `I2`, `R2` and so on, the numbers count the turns of two people."""
    stems = [each.speaker.rstrip("0123456789").rstrip(" ._-") for each in labels]
    changes = sum(before != after for before, after in pairwise(stems))
    numbered = all(stem and stem != each.speaker for stem, each in zip(stems, labels, strict=True))
    # A number may be given twice by mistake.
    once = 10 * len({each.speaker for each in labels}) >= 9 * len(labels)
    if numbered and once and 2 * changes > len(labels) >= 3 * len(set(stems)):
        return [each._replace(speaker=stem) for stem, each in zip(stems, labels, strict=True)]
    return labels


def _with_heading(each: _Candidate, text: str, earliest: int) -> int:
    """Return where a label starts. Copied from Teams, it has the initials, the name and the time above it."""
    start = max(each.start - 200, earliest)
    initials = "".join(part[0] for part in _without_aside(each.name).split())
    above = rf"^(?:{re.escape(initials)}\n+)?{re.escape(each.name)}\n+{_TIME}\n+\Z"
    match = (
        re.search(above, text[start : each.start], re.MULTILINE) if "\0" in text[start : each.start] else None
    )
    return start + match.start() if match else each.start
