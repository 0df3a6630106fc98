"""TalkBank's CHAT transcripts (.cha), as what was said, with its repetitions, fillers and fragments."""

import re

from corpus.errors import EmphoraError
from corpus.formats.documents.drafts import TextDraft
from corpus.formats.documents.utterances import TimedUtterance, from_utterances
from corpus.records.timing import Span

_MAIN_LINE = re.compile(r"^\*([^\s:]{1,40}):(.*(?:\n[ \t].*)*)", re.MULTILINE)
# A bullet, whose control characters were dropped in decoding.
_BULLET = re.compile(r'•?(?:%(?:snd|mov):"[^"\n]{0,250}"_)?(?<![0-9])([0-9]{1,9})_([0-9]{1,9})-?•?')
# In order. What is left in brackets, and `&=laughs`, are marks as in any transcript.
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\[(?![=%](?!\?))[^\[\]]{0,200}\]", ""),  # retracings, replacements, errors and other codes
        (r"&\*[^\s:]{1,40}:(\S{1,60})", r"[% \1]"),  # someone else's word
        (r"(?<!\S)(?:&\{\S+|&\}\S+|0[^\W\d]\S*|0(?![^\s.?!])|\+[\"^<,+≋≈](?=\s))|↫[^↫]{0,60}↫", ""),
        (r"(?<![^\s<])(?:xxx|yyy|www|xx|yy)(?![^\s>.,?!])", r"[\g<0>]"),
        (r"&\+([^\W\d]+)", r"\1-"),
        (r"&[-~]?(?=[^\W\d])", ""),
        (r"\+\.\.\.", "..."),
        (r"\+[/\"!.]{0,3}([.?])", r"\1"),
        (r"\((\.{1,3}|[0-9:]{0,5}\.[0-9]{0,3})\)", r"{\1}"),
        (r"\([^\W\d][\w']{0,20}\)", ""),  # the sounds that were left out of `(be)cause`
        (r"(?<=\w)@[\w:$*]+|(?<=\w)\$\w+", ""),
        (r"(?<=[^\W\d])\+(?=\w)", "-"),
        (r"(?<=[^\W\d])_(?=\w)(?![^\s&]*\])", " "),
        (r"(?<=[^\W\d]):+|[<>^ˈˌ≠↑↓⌈⌉⌊⌋°∆∇]", ""),
        (r"[‡„]", ","),
        (r"(?<! ) ++(?=[.,?!;])", ""),
    ]
]
_REPEAT = re.compile(r"(?<!\S)([^\s>]{1,60}+) \[x ([2-9])\]")
_EVENT = re.compile(r"(&=[\w:]+|\[[=%] ?[^\[\]]{0,200}\])")


def read_chat(text: str, name: object) -> TextDraft:
    utterances = []
    for speaker, line in _MAIN_LINE.findall(text):
        times = [int(time) / 1000 for bullet in _BULLET.findall(line) for time in bullet]
        span = Span(min(times), max(times)) if times else None
        utterances.append(TimedUtterance(speaker, span, _as_said(" ".join(_BULLET.sub(" ", line).split()))))
    if not utterances:
        raise EmphoraError(
            f"{name} has no line such as `*CHI:`, so it is not CHAT. If it is plain text, name it .txt."
        )
    return from_utterances(utterances)


def _as_said(line: str) -> str:
    parts = _EVENT.split(_REPEAT.sub(lambda match: " ".join([match[1]] * int(match[2])), line))
    for index in range(0, len(parts), 2):
        for pattern, replacement in _RULES:
            parts[index] = pattern.sub(replacement, parts[index])
    return "".join(parts)
