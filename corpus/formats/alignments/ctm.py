"""NIST's CTM: `recording channel start duration word [confidence [type [speaker]]]`."""

from collections import defaultdict

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import LATEST_S
from corpus.formats.tables import parse_number
from corpus.records.timed import ImportedWord, TimedText

_NOBODY = frozenset({"unknown", "unknow", "na", "<na>", "null"})
_NOT_WORDS = frozenset({"non-lex", "noscore"})


def parse_ctm(text: str, name: object) -> list[TimedText]:
    """Read the recordings of a CTM file.

    Channels become speakers, and of `<ALT>` readings the first is kept.
    """
    recordings: dict[str, list[tuple[str, ImportedWord]]] = defaultdict(list)
    opened = 0  # the line of the <ALT_BEGIN> that is open
    passed_over = False
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith((";;", "#")):
            continue
        try:
            recording, channel, start, duration, label, *rest = fields
            if label.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
                passed_over = label.upper() == "<ALT>"
                opened = 0 if label.upper() == "<ALT_END>" else opened or number
                continue
            confidence, kind, speaker = [*rest, "NA", "NA", "NA"][:3]
            word = _timed(label, parse_number(start), parse_number(duration))
            word = word._replace(
                speaker=None if speaker.lower() in _NOBODY else speaker, confidence=parse_number(confidence)
            )
        except ValueError as error:
            raise EmphoraError(
                f"{name}, line {number}: expected `recording channel start duration word [confidence]` "
                f"with times in seconds, found {line.strip()[:60]!r}."
            ) from error
        if not passed_over and label != "@" and kind.lower() not in _NOT_WORDS:
            recordings[recording].append((channel, word))
    if opened:
        raise EmphoraError(f"{name}, line {opened}: this <ALT_BEGIN> has no <ALT_END>. Add one.")
    return [_recording(recording, rows) for recording, rows in recordings.items()]


def _timed(label: str, start: float | None, duration: float | None) -> ImportedWord:
    if start is None or duration is None:
        return ImportedWord(label)
    if duration < 0 or abs(start) + duration > LATEST_S:
        raise ValueError(duration)
    return ImportedWord(label, start, round(start + duration, 6))


def _recording(name: str, rows: list[tuple[str, ImportedWord]]) -> TimedText:
    channels = {channel for channel, _ in rows}
    if len(channels) == 1:
        return TimedText([word for _, word in rows], name)
    words = [word._replace(speaker=word.speaker or channel) for channel, word in rows]
    return TimedText(words, name, separate_channels=len({word.speaker for word in words}) == len(channels))
