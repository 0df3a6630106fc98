"""Transcribers' marks, such as `(laughs)` and `{BR}`, and the notation of conversation analysis.

A novel's brackets hold words that are read out, and a transcript's mostly do not. So a few marks are known
anywhere, and the rest only in a text that is annotated.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corpus.text.edits import TextEdit
from corpus.text.sentences import STOPS
from corpus.text.tokens import Stretch

_BRACKETED = re.compile(
    r"""\(\((?P<double>[^()\n]{0,200}(?:\n[^()\n]{1,200})?)\)\)
      | \((?P<round>[^()\n]{0,100}(?:\n[^()\n]{1,100})?)\)
      | \[\[?(?P<square>[^\[\]\n]{0,200}(?:\n[^\[\]\n]{1,200})?)\]\]?
      | \{(?P<curly>[^{}\n]{1,100})\}
      | <(?P<angle>[^<>\n]{1,60})>
      | \*(?<![\w*].)\*?(?P<star>[^\s*][^*\n]{0,40})\*\*?(?![\w*])
      | \+\+(?P<plus>\w{1,40})\+\+
      | &=(?P<chat>[\w:]{1,40})
      | (?P<notes>[♪♫]+)""",
    re.VERBOSE,
)
# Marks that a novel never has in brackets by themselves.
_SURE = re.compile(
    r"""(?ix)(?:(?:both|all|audience|crowd|long|short|brief|background|soft|loud|light|nervous|deep|door|phone)
                [ _-])?
        (?:laugh(?:s|ter)?|chuckles?|giggles?|coughs|sighs?|sniff(?:le)?s?|sneezes|gasps|groans|scoffs|sobs
          |inhales?|exhales?|(?:in|out)?breath|breathes|clears[ _](?:his[ ]|her[ ])?throat|throat[ _]clear\w*
          |applause|pauses?|inaudible|unintelligible|indistinct|indiscernible|cross[ -]?talk|blank_audio
          |over(?:talk|speaking)|(?:phone|door|doorbell|bell|dog|baby|music)[ ][a-z]+(?:s|ing)
          |lip[ _]?smack|rires?|lacht|lachen|risas|ride|risos)"""
)
# The codes of FAVE, the Linguistic Data Consortium, Buckeye and Kaldi.
_CODE = re.compile(r"(?i)br|cg|lg|ls|ns|nsn|sl|sp|sil|unk|oov|spn|ph|hx?|tsk|sic|\w*noise")
_UNCLEAR = re.compile(
    r"""(?ix)\b(?:inaud\w*|unintell\w*|indis[tc]\w*|unclear|incompr\w*|unv|cross[ -]?talk|mumbl\w*|foreign
        |over(?:lap|talk|speak)\w*|unk|oov|spn|x{2,})\b|^[\s?]*$"""
)
_PAUSE = re.compile(
    r"""(?ix)\b(?:paus(?:es?|ing)|silence|beat|blank_audio)\b
        |^(?:s[lp]|sil|[0-9.]{1,4}[ ]?s(?:ecs?)?|\.{1,3}|…|-{1,3}|[0-9]{0,2}\.[0-9]{1,2})$"""
)
_SOUND = re.compile(
    r"""(?ix)(?<![a-z])(?:(?:laugh|cough|sigh|sniff|gasp|groan|moan|scoff|snort|grunt|yawn|whisper|shout|scream
        |yell|cheer|swallow|gulp|smack|click|knock|ring|sing|beep|bleep|buzz|bark|bang|thud|honk|tut|burp|pant
        |hiccup|stutter|stammer|murmur|mutter|chatter|speak|applaud|interrupt|sob+|clap+|hum+|slam+|tap+)
        (?:s|es|ing)?
      | (?:chuckl|giggl|sneez|sniffl|inhal|exhal|breath|whistl|rustl|wheez|chim)(?:e|es|ing)?
      | laughter|applause|music|\w*noises?|sounds?|static|throat|cries|crying|footsteps|interruption
      | br|cg|lg|ls|ns|nsn|hx?|h{2,}|tsk|rires?|lacht|lachen|risas|risos)(?![a-z])"""
)
_ACTION = re.compile(
    r"""(?ix)\b(?:nod(?:s|ding)|smil(?:es|ing)|shrug(?:s|ging)|shak(?:es|ing)|point(?:s|ing)|gestur(?:es|ing)
        |clos(?:es|ing)|open(?:s|ing)|enters?|exits?|exeunt|aside|play(?:s|ing)|read(?:s|ing)|hesitat(?:es|ing)
        |continu(?:es|ed|ing)|cont['’]?d|phonetic|ph|sic|redacted|off[ -](?:mic|screen|camera)|quietly|softly
        |recording|trails|v\.o|o\.s)\b"""
)
# A remark that was said in passing has these, and a note about the recording does not.
_SPOKEN = re.compile(
    r"(?i)\b(?:i|we|you|my|our|your|me|us|it|that|this|which|who|is|are|was|were|not|or|like|if|as|with|but|so)\b"
)
_NOTATION_SEEN = re.compile(
    r"""(?P<pause>\((?:\.|[0-9]{1,2}\.[0-9])\))
      | (?P<colon>:(?<=[a-z]:)(?=[a-z])(?<!mailto:)(?<!\b[a-z]:))
      | :(?<=[aeiouyAEIOUY]:):+ | [↑↓⌈⌊] | \[(?<=[a-z]\[)[a-z]{2}[a-z' ]*[ ] | °(?<![0-9 ]°)(?<=[a-z]°)
      | \.(?<!\S\.)hh+\b | =(?<=[a-z.,?]=)[ \t]*\n | \((?<=[a-z]\()h\)[a-z]""",
    re.VERBOSE,
)
_NOTATION = re.compile(
    r"""(?P<word><(?i:unk|oov|cutoff|hes)\b[^<>\n]{0,60}>)
      | (?P<breath>(?<![^\s\[=(])(?:[.·°]h+|h{2,}|@+)(?![\w°]))
      | (?P<latch>(?<=[^\s=])=+(?=[^\W_]))
      | (?<=[^\W\d])(?:\(h+\)|[\]\[]*:[:\]\[]*) | \(h+\)(?=[^\W\d])
      | <<[^<>\n]{1,30}> | [\[\]⌈⌉⌊⌋↑↓→⇗↗↘⇘^~<>=≈∆∇∙*] | (?<![0-9])[°º] | [£\#$](?![0-9])""",
    re.VERBOSE,
)
_WORDS_PER_SIGN = 400  # a text with fewer signs of annotation than this is taken as plain
_CHARACTERS_PER_WORD = 6


def find_marks(text: str, stretches: Sequence[Stretch], transcript: bool, english: bool) -> list[TextEdit]:
    """List the edits that take marks and notation out of the `stretches` of a text.

    `transcript` says that the text has speakers or times, and so is no printed prose.
    """
    found = [match for start, end in stretches for match in _BRACKETED.finditer(text, start, end)]
    notated = _is_notated(text, transcript, english)
    sure = sum(_is_sure(match) for match in found)
    annotated = transcript or notated or _is_common(sure, text)
    overlaps = _overlaps(found, stretches) if transcript else set()
    edits = []
    for match in found:
        if _is_sure(match) or ((annotated or match.lastgroup != "round") and _is_known(match, notated)):
            edits.append(TextEdit(*match.span(), kind=_kind(match)))
        elif match.lastgroup == "square" and (match.start() in overlaps or _is_partial(match, annotated)):
            edits += [
                TextEdit(match.start(), match.start("square")),
                TextEdit(_guess_end(match), match.end()),
            ]
        elif _is_note(match, annotated, notated):
            edits.append(TextEdit(*match.span(), kind=_kind(match)))
    if notated:
        edits += (edit for start, end in stretches for edit in _notation(text, start, end))
    return edits


def known_marks(text: str) -> list[TextEdit]:
    """List only the marks that are known by their wording, and any notation: the edits for timed words."""
    notated = _is_notated(text, transcript=False, english=False)
    edits = [
        TextEdit(*match.span(), kind=_kind(match))
        for match in _BRACKETED.finditer(text)
        if _is_sure(match) or _is_known(match, notated)
    ]
    return edits + list(_notation(text, 0, len(text))) if notated else edits


def mark_kind(bracketed: str) -> str | None:
    """Return the kind of event that a text in its brackets notes, if it is known by its wording."""
    match = _BRACKETED.fullmatch(bracketed)
    return _kind(match) if match and (_is_sure(match) or _is_known(match, notated=False)) else None


def _is_notated(text: str, transcript: bool, english: bool) -> bool:
    """Tell whether a text is in the notation of conversation analysis.

    Prose also has numbers in brackets, and some languages write a long vowel with a colon.
    """
    signs = [match.lastgroup for match in _NOTATION_SEEN.finditer(text)]
    if set(signs) == {"colon"} and not (english and len(signs) + transcript > 1):
        return False
    if set(signs) == {"pause"} and not transcript and "(.)" not in text:
        return False
    return _is_common(len(signs), text)


def closed_up(text: str, edit: TextEdit, within: Stretch) -> TextEdit:
    """Widen an edit over the spaces, the line or the punctuation that removing its text would strand."""
    start, end = edit.start, edit.end
    while start > within[0] and text[start - 1] in " \t":
        start -= 1
    before = text[start - 1] if start > within[0] else "\n"
    if before == "\n" or before in STOPS or before in ",;:":
        end += len(text[end : min(end + 3, within[1])]) - len(
            text[end : min(end + 3, within[1])].lstrip(".,;:")
        )
    if before not in "\n“‘([" and (end >= within[1] or not text[end].isalnum()):
        if before == "," and not STOPS.isdisjoint(text[edit.end : end]):
            return edit._replace(start=start - 1)  # the sentence's stop stands after the mark
        return edit._replace(start=start, end=end)
    while end < within[1] and text[end] in " \t":
        end += 1
    if before == "\n":
        end += 2 * (end + 1 < within[1] and text[end : end + 2] in ("- ", "– ", "| "))
        whole_line = end < within[1] and text[end] == "\n" and text[start - 1 : start] in ("", "\n")
        return edit._replace(start=start if whole_line else edit.start, end=end + whole_line)
    return edit._replace(start=start, end=end, replacement="" if before in "“‘([" else " ")


def _is_common(signs: int, text: str) -> bool:
    return signs > 0 and signs * _WORDS_PER_SIGN * _CHARACTERS_PER_WORD >= len(text)


def _content(match: re.Match[str]) -> str:
    """Return what the brackets hold, without a time or a length: `inaudible` for `[inaudible 00:03]`."""
    content = " ".join(match[match.lastgroup or 0].split())
    bare = re.sub(r"[ ,:@-]*(?:at |for )?\b[0-9][0-9:.,-]* ?(?:s|secs?|seconds?)?\b ?", "", content)
    return bare.strip(" .!_/") or content


def _is_sure(match: re.Match[str]) -> bool:
    if match.lastgroup in ("plus", "chat", "notes"):
        return True
    content = _content(match)
    coded = match.lastgroup in ("curly", "angle", "square") and len(content) > 1 and content != "sic"
    return bool(_SURE.fullmatch(content) or (coded and _CODE.fullmatch(content)))


def _is_known(match: re.Match[str], notated: bool) -> bool:
    content = _content(match)
    if _is_inside_word(match) and match.lastgroup in ("round", "square"):
        return False
    if not any(map(str.isalpha, content)):
        timed = notated and match.lastgroup == "round" and _PAUSE.search(content)
        return bool(timed or (match.lastgroup in ("round", "double", "square") and _UNCLEAR.search(content)))
    if match.lastgroup == "square" and content[0] in "=%":  # CHAT's comments
        return True
    if content.count(" ") > 4 or _SPOKEN.search(content) or len(content) < 2 - notated or "cutoff" in content:
        return False
    if match.lastgroup == "star" and not re.search(r"(?:s|ing|ter|cough)\b", content):  # `*music*` is italic
        return False
    kinds = _SOUND, _UNCLEAR, _PAUSE, _ACTION
    return all(any(kind.search(part) for kind in kinds) for part in content.split(","))


def _is_note(match: re.Match[str], annotated: bool, notated: bool) -> bool:
    """Tell whether brackets hold a transcriber's note, though its wording is not known."""
    content = match[match.lastgroup or 0]
    if re.match(r"(?i)cutoff\b|hes\b", content):  # the first sounds of a word
        return False
    if (
        match.lastgroup in ("curly", "angle")
        and re.fullmatch(r"/?[\w-]+/?", content)
        and not content.istitle()
    ):
        return not (notated and match.lastgroup == "angle")  # there, it marks slow speech
    if match.lastgroup == "double":  # elsewhere, it marks words that the transcriber was unsure of
        return notated
    if match.lastgroup == "round":
        return annotated and not notated and _is_direction(match)
    return annotated and (match.lastgroup == "curly" or (match.lastgroup == "square" and not notated))


def _is_direction(match: re.Match[str]) -> bool:
    """Tell whether round brackets hold a stage direction, or a caption such as `(wind blowing)`."""
    content, text = match["round"].strip("_"), match.string
    if re.search(r"(?i)\b(?:i|we|you|my|our|your|me|us|it|that|this|is|was|not)\b|\?|^[\W\d]*$", content):
        return False
    before = text[max(match.start() - 9, 0) : match.start()].rstrip(" ")[-1:]
    after = text[match.end() : match.end() + 9].lstrip(" ")[:1]
    alone = (before in "\n:" or before in STOPS) and (after in "\n" or after.isupper())
    shouted = " " in content and content.isupper() and before.islower()
    return alone or shouted or re.fullmatch(r"(?!and |or |by )[a-z]+(?<!ly) [a-z]+ing", content) is not None


def _is_inside_word(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    return text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()


def _is_partial(match: re.Match[str], annotated: bool) -> bool:
    """Tell whether square brackets hold a part of a word, or a guess such as `[Smith?]`."""
    return annotated and (_is_inside_word(match) or _guess_end(match) < match.end("square"))


def _guess_end(match: re.Match[str]) -> int:
    return match.end("square") - (re.fullmatch(r"[\w'’-]+(?: [\w'’-]+)?\?", match["square"]) is not None)


def _overlaps(found: Sequence[re.Match[str]], turns: Sequence[Stretch]) -> set[int]:
    """Find the square brackets of overlap: a pair that opens a turn, and one near the end of the last."""
    square = [match for match in found if match.lastgroup == "square" and not mark_kind(match[0])]
    starts: set[int] = set()
    turn = 0
    for before, match in pairwise(square):
        while turns[turn][1] <= match.start():
            turn += 1
        opens = (
            match.start() - turns[turn][0] < 200 and not match.string[turns[turn][0] : match.start()].strip()
        )
        if (
            turn
            and opens
            and max(turns[turn - 1][0], turns[turn - 1][1] - 20) <= before.end() <= turns[turn - 1][1]
        ):
            starts |= {before.start(), match.start()}
    return starts


def _kind(match: re.Match[str]) -> str:
    content = _content(match)
    if _UNCLEAR.search(content):
        return "unclear"
    if _PAUSE.search(content):
        return "pause"
    return "sound" if match.lastgroup in ("notes", "plus") or _SOUND.search(content) else "comment"


def _notation(text: str, start: int, end: int) -> Iterator[TextEdit]:
    for match in _NOTATION.finditer(text, start, end):
        if not match["word"]:
            yield TextEdit(*match.span(), " " if match["latch"] else "", "sound" if match["breath"] else None)
