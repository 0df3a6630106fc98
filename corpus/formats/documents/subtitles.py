"""SubRip and WebVTT as running text, in which sentences run across cues; and sentences as SubRip."""

import html
import re
from collections.abc import Iterable, Iterator

from corpus.errors import EmphoraError
from corpus.formats.documents.drafts import TextDraft, TimeCue
from corpus.formats.documents.timestamps import seconds
from corpus.records.timing import Span
from corpus.text.decoding import clean
from corpus.text.marks import mark_kind
from corpus.text.sentences import Turn
from corpus.text.tokens import Stretch

_TIME = r"[0-9]{1,4}(?::[0-9]{1,2}){1,2}(?:[.,:][0-9]{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-{{1,2}}>\s*({_TIME})")
_TAG = re.compile(
    r"<(/?)([A-Za-z0-9][^\s<>.]{0,20})(?:\.[^\s<>]{0,200})?(?:\s([^<>]{0,200}))?>|\{\\[^{}]{0,200}\}"
)
_ANGLED = re.compile(r"<([a-zA-Z][a-zA-Z ]{2,40})>")
_NEW_VOICE = re.compile(r"\s*[-–](?![-0-9])\s*")
# Webex names the speaker beside the cue's number.
_NAMED_CUE = re.compile(r'[0-9]+ "([^"<>]{1,200})" \([0-9]+\)')
_NO_MARKUP = str.maketrans("<>{}", "[][]")


def _cues(text: str, name: object) -> Iterator[tuple[Span | None, list[str]]]:
    """Yield the span and the lines of each cue."""
    lines = text.split("\n")
    timings = [index for index, line in enumerate(lines) if _TIMING.match(line)]
    for number, line in enumerate(lines, 1):
        if re.match(r"\s*[0-9]+:\S*\s*-->", line) and not _TIMING.match(line):
            raise EmphoraError(f"{name}, line {number}: expected times like `00:01:02,500 --> 00:01:04,000`.")
    if not timings:
        raise EmphoraError(f"{name} holds no subtitle cues. If it is plain text, name it .txt.")
    for start, end in zip(timings, [*timings[1:], len(lines)], strict=True):
        body = lines[start + 1 : end]
        numbered = bool(body) and (body[-1].strip().isdigit() or (len(body) > 1 and not body[-2].strip()))
        if end < len(lines) and numbered:
            body.pop()
        cue = re.split(r"\n\n(?:NOTE|STYLE|REGION)\b", "\n" + "\n".join(body))[0]
        if start and (named := _NAMED_CUE.match(lines[start - 1])):
            cue = f"<v {named[1]}>{cue.lstrip()}"
        span = Span(*map(seconds, _TIMING.findall(lines[start])[0]))
        yield span if span.end_s > span.start_s else None, [line for line in cue.split("\n") if line.strip()]


def read_subtitles(text: str, name: object) -> TextDraft:
    # Automatic captions roll: they time each word, and show every line again above the next.
    rolling = re.search(rf"<{_TIME}>", text) is not None
    pieces: list[str] = []
    length = 0
    emphasis: list[Stretch] = []
    voices: list[tuple[int, str | None]] = [(0, None)]
    shown: list[str] = []
    cues, changes = [], []
    for span, lines in _cues(text, name):
        cues.append(TimeCue(length, span))
        bare = [" ".join(_TAG.sub("", line).split()) for line in lines]
        fresh = lines[1:] if rolling and bare[:1] == shown[-1:] else lines
        shown = bare or shown
        italic = False
        for line in fresh:
            parts = _TAG.split(_ANGLED.sub(_as_mark, line) + "\n")
            for index in range(0, len(parts), 4):
                words = clean(html.unescape(parts[index]))
                if index == 0 and (dash := _NEW_VOICE.match(words)):
                    changes.append(length)
                    words = words[dash.end() :]
                if italic:
                    emphasis.append((length, length + len(words)))
                pieces.append(words)
                length += len(words)
                closing, tag, voice = [*parts[index + 1 : index + 4], "", "", ""][:3]
                if tag in ("i", "I", "em"):
                    italic = not closing
                elif tag == "v" and not closing and voice:
                    speaker = clean(html.unescape(voice)).strip() or None
                    if speaker != voices[-1][1]:
                        voices.append((length, speaker))
    spoken = "".join(pieces)
    ends = [start for start, _ in voices[1:]] + [length]
    turns = [Turn(start, end, speaker) for (start, speaker), end in zip(voices, ends, strict=True)]
    return TextDraft(spoken, emphasis, turns, cues, changes)


def _as_mark(tag: re.Match[str]) -> str:
    """Keep `<laughs>` from being taken for a tag."""
    return html.escape(tag[0]) if not tag[1].startswith("v ") and mark_kind(tag[0]) else tag[0]


def format_subrip(cues: Iterable[tuple[float, float, str]]) -> str:
    """Write cues of start, end and text as SubRip.

    Players take `<` and `{` for markup, and SubRip cannot escape them, so they are replaced.
    """
    return "".join(
        f"{number}\n{_clock(start)} --> {_clock(end)}\n{' '.join(text.translate(_NO_MARKUP).split())}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def format_webvtt(cues: Iterable[tuple[float, float, str, str | None]]) -> str:
    """Write cues of start, end, text and speaker as WebVTT."""

    def escaped(text: str) -> str:
        return html.escape(" ".join(text.split()), quote=False)

    return "WEBVTT\n\n" + "".join(
        f"{_clock(start)} --> {_clock(end)}\n".replace(",", ".")
        + (f"<v {escaped(speaker)}>" if speaker else "")
        + f"{escaped(text)}\n\n"
        for start, end, text, speaker in cues
    )


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(max(round(seconds * 1000), 0), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
