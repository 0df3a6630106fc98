"""Tell a transcript's timestamps from the times of day that were said."""

import re
from bisect import bisect_right
from typing import NamedTuple

_CLOCK = r"(?:[0-9]{1,3}(?::[0-9]{1,2}){1,3}(?:[.,;][0-9]{1,6}|-[0-9](?=\#))?|[0-9]{2}(?:;[0-9]{2}){3})"
_IN_WORDS = (
    r"(?:[0-9]{1,2}[ ]?(?:hours?|h),?[ ]?)?[0-9]{1,3}[ ]?(?:minutes?|min|m)"
    rf"(?:,?[ ]?[0-9]{{1,2}}[ ]?(?:seconds?|sec|s))?(?:{_CLOCK})?"
)
_SECONDS = r"[0-9]{1,5}(?:\.[0-9]{1,6}s?|s)"
_TO = r"[ ]{0,3}(?:-{1,2}>|[-–—→]|to|,(?=[0-9]{1,2}:))[ ]{0,3}"
_STAMP = re.compile(
    rf"""(?=[0-9\[(<{{\#@])(?:
            (?P<open>[\[(<{{\#])[ ]?(?:TC[ ]|@)?
            (?P<start>{_CLOCK}|{_IN_WORDS}|[0-9]{{2}}\.[0-9]{{2}}\.[0-9]{{2}}|{_SECONDS})
            (?:{_TO}(?P<end>{_CLOCK}|{_SECONDS}))?(?:[ ]?[AP]M)?[ ]?[\])>}}\#]
          | (?<![\w:.,/$£€-])@?(?P<bare>{_CLOCK}|{_IN_WORDS})(?:{_TO}(?P<bare_end>{_CLOCK}))?
            (?:[ ]?[AP]M(?=[ \t]*$))?(?![\w/%]|[:.][0-9])
          | ^(?P<first>{_SECONDS})(?:{_TO}|[ \t]{{1,9}})(?P<last>{_SECONDS})(?=\s)
          | ^(?P<lone>[0-9]{{1,5}}\.[0-9]{{2,3}})(?=\s)
        )""",
    re.VERBOSE | re.MULTILINE,
)
_SAID_BEFORE = re.compile(
    r"(?i)(?:\b(?:at|by|until|till|around|about|to|is|was|and|or|from|before|after|past|of|for|since|say|says"
    r"|the|in|like|maybe|between|than)|['’]s)\s$"
)
_SAID_AFTER = re.compile(r"(?i) ?(?:[ap]\.?m\b|o['’]clock)|[.,?!]")
_VERSE = re.compile(r"^[0-9]{1,3}:[1-9] ", re.MULTILINE)
CHARACTERS_PER_STAMP = 6000  # a text with fewer times than this is not stamped


class Timestamp(NamedTuple):
    """Where a timestamp stands in the text, and its time. One that gives a range has `end_s`."""

    start: int
    end: int
    start_s: float
    end_s: float | None


def find_timestamps(text: str) -> list[Timestamp]:
    """Find the times that nobody would say so, and those that run in order at the edges of lines."""
    sure, likely = [], []
    set_off = lone = 0
    in_words = re.search(r"(?m) minutes? [0-9]{1,2} seconds?[ \t]*$", text) is not None
    for match in _STAMP.finditer(text):
        first = (match["start"] or match["bare"] or match["first"] or match["lone"]).replace(";", ":")
        last = match["end"] or match["bare_end"] or match["last"]
        stamp = Timestamp(*match.span(), seconds(first), seconds(last.replace(";", ":")) if last else None)
        before = text[max(match.start() - 12, 0) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + 9].partition("\n")[0]
        opens, closes = not before.strip(), not after.strip(" \t*:")
        if not match["open"] and (_SAID_BEFORE.search(before) or _SAID_AFTER.match(after)):
            continue
        if _is_sure(match, first, opens or closes):
            sure.append(stamp)
        elif _may_be(match, first, before, opens, closes, in_words):
            likely.append(stamp)
            lone += bool(match["lone"])
            set_off += first.count(":") > 1
            set_off += (opens and (closes or after[0] == "\t")) or (closes and before.endswith(("  ", "\t")))
    # A price or a verse's number may also open a line.
    if lone < max(text.count("\n") / 3, 3):
        likely = [each for each in likely if not re.fullmatch(r"[0-9]+\.[0-9]+", text[each.start : each.end])]
    if not likely or len(_VERSE.findall(text)) > 1:
        return sure
    run = _in_order(sorted(sure + likely))
    enough = len(run) >= (2 if set_off > 1 or run[0].start_s < 60 else 4)
    if not enough or len(run) * CHARACTERS_PER_STAMP < len(text) or 3 * len(run) < 2 * len(likely):
        return sure
    # Where most stand apart from the words, one that is out of order is a slip or a new tape.
    return sorted({*sure, *(likely if 5 * set_off >= 4 * len(likely) else run)})


def seconds(time: str) -> float:
    """Read `1:02:03.5`, `02:03`, `00:01:02:24` with its frames, `2 minutes 3 seconds` or `3.5s`."""
    if units := re.findall(r"([0-9.]+) ?([hms])", time):
        return sum(float(number) * {"h": 3600, "m": 60, "s": 1}[unit] for number, unit in units)
    parts = time.split(".") if time.count(".") == 2 else re.sub("[,-]", ".", time).split(":")
    total = 0.0
    for part in parts[:3]:
        total = 60 * total + float(part)
    return round(
        total
        + (float(f"0.{parts[3]}") if len(parts) > 3 and len(parts[3]) == 3 and parts[3].isdigit() else 0),
        6,
    )


def _is_sure(match: re.Match[str], time: str, at_edge: bool) -> bool:
    if ">" in match[0][1:-1] or re.search("s[0-9]+:", time):
        return True
    if ":" not in time:
        return bool(
            match["open"] and match["open"] != "(" and (match["end"] or re.search(r"m.*s|\..*\.", time))
        )
    if match["open"] and (match["open"] != "(" or time[0] == "0" or time.count(":") > 1):
        return True
    return bool(re.match(r"0[0-9]?:[0-9]{2}:[0-9]{2}", time) or (at_edge and re.match(r"00?:[0-9]{2}", time)))


def _may_be(match: re.Match[str], time: str, before: str, opens: bool, closes: bool, in_words: bool) -> bool:
    if match["first"] or match["lone"]:
        return True
    if ":" not in time:  # `(0.5)` is a pause, and `10 minutes` may be an answer
        if match["open"]:
            return opens and (match["open"] == "[" or time.endswith("s"))
        # Teams leaves out the seconds of a full minute.
        return (opens or closes) and (in_words or re.search(r"[0-9] ?(?:s|sec|seconds?)$", time) is not None)
    if not re.match(r"[0-9]+:[0-9]{2}", time):
        return False
    return bool(match["open"] or opens or closes or re.search(r"(?:[.?!\]|:-]\s|  |\t)$", before))


def _in_order(stamps: list[Timestamp]) -> list[Timestamp]:
    """Return the longest series of them in which time never runs back."""
    lows: list[float] = []
    lasts: list[int] = []
    previous = []
    for index, stamp in enumerate(stamps):
        length = bisect_right(lows, stamp.start_s)
        lows[length : length + 1], lasts[length : length + 1] = [stamp.start_s], [index]
        previous.append(lasts[length - 1] if length else -1)
    run, index = [], lasts[-1]
    while index >= 0:
        run.append(stamps[index])
        index = previous[index]
    return run[::-1]
