"""Tables with a row per word: its start, its end or duration, and perhaps its recording and speaker."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import LATEST_S, Interval, Tier
from corpus.formats.alignments.tiers import words_of_tiers
from corpus.formats.tables import Row, Thousands, heading_key, parse_number, parse_table
from corpus.records.timed import ImportedWord, TimedText


def time_headings(*headings: str) -> list[str]:
    units = ("", "_s", "_sec", "_seconds", "_ms")
    return [f"{heading}{time}{unit}" for heading in headings for time in ("", "_time") for unit in units]


_COLUMNS = {
    "word": "word token text label words ortho orthography transcript content".split(),
    "start": time_headings("start", "begin", "onset", "tmin", "xmin", "word_start", "from", "ts"),
    "end": time_headings("end", "stop", "offset", "tmax", "xmax", "word_end", "to", "end_ts"),
    "duration": time_headings("duration", "dur"),
    "recording": "recording recording_id passage file filename file_id audio utterance_id utt_id".split(),
    "speaker": "speaker speaker_id speaker_label spk talker participant".split(),
    "confidence": "confidence conf score probability prob".split(),
    "punctuation": ["punctuation", "punct"],
    "tier": ["tier", "type"],
    "aligned": ["aligned_word"],
}
_CELL = r'(?:"(?:[^"\n]|""){1,200}"|[^,"\n]{0,200})'
_TIMES = r"[0-9]+(?:\.[0-9]+)?,[0-9]+(?:\.[0-9]+)?\n"
# The tables that Gentle and whisper-timestamped write without a header, by how they begin.
_HEADERLESS = {
    "word,aligned_word,start,end": re.compile(
        rf"(?:{_CELL},,,\n){{0,500}}{_CELL},(?![0-9.]+,){_CELL},{_TIMES}"
    ),
    "word,start,end": re.compile(rf"{_CELL},{_TIMES}"),
}
_WHISPER_TSV = re.compile(
    r"start\tend\ttext\n[0-9]+\t(?:[0-9]{2,}\t|0\t)(?![\s\S]*?\n[0-9]+[.,])"
)  # in milliseconds
_CLOCK = re.compile(r"(?:([0-9]{1,4}):)?([0-9]{1,4}):([0-9]{1,2}(?:[.,][0-9]+)?)")
_WITH_UNIT = re.compile(r"(.*[0-9])\s?(ms|s|sec)")
_LONGEST_USUAL_WORD_S = 20


def parse_word_table(text: str, name: object, tiers: Sequence[str] = ()) -> list[TimedText]:
    header = next((header for header, rows in _HEADERLESS.items() if rows.match(text)), None)
    headings, rows = parse_table(text, name, _COLUMNS, required=("word", "start"), implied=header)
    ending = next((column for column in ("end", "duration") if column in headings), None)
    if ending is None:
        raise EmphoraError(f"{name}: no header names an 'end' column. Head it end or duration.")
    start_unit, end_unit = (time_unit(headings[column]) for column in ("start", ending))
    if _WHISPER_TSV.match(text):
        start_unit = end_unit = 0.001
    recordings: dict[str, list[ImportedWord]] = defaultdict(list)
    layers: dict[str, list[str]] = defaultdict(list)
    recording, thousands, backwards = "", Thousands(), None
    for row in rows:
        cells = row.cells
        if "word" not in cells:
            raise EmphoraError(
                f"{name}, line {row.line}: the row ends before its word. Complete or remove it."
            )
        if not cells["word"] and cells.get("recording", "").lower() in ("total", "sum"):
            continue
        thousands.see(cells.get("start", ""), row.line)
        thousands.see(cells.get(ending, ""), row.line)
        start, end = read_seconds(row, "start", start_unit, name), read_seconds(row, ending, end_unit, name)
        if start is None or end is None:
            start = end = None
        elif (end := round(start + end, 6) if ending == "duration" else end) < start:
            backwards = backwards or f"line {row.line}: the word ends at {end}, before its start at {start}"
        # A spreadsheet often names the recording on its first row only.
        recording = cells.get("recording") or recording
        label = cells["word"] + cells.get("punctuation", "")
        if not label and start is None:  # a row of units, say
            continue
        confidence = _number(row, "confidence", name) if "confidence" in cells else None
        known = cells.get("aligned") not in ("<unk>", "[oov]")
        recordings[recording].append(
            ImportedWord(label, start, end, cells.get("speaker") or None, confidence, trusted=known)
        )
        if "tier" in headings:
            layers[recording].append(cells.get("tier", ""))
    thousands.check(name, in_milliseconds=start_unit < 1)  # first, since that makes words end too early
    if backwards:
        raise EmphoraError(f"{name}, {backwards}.")
    for words in recordings.values():
        _check_unit(words, name)
    kinds = {kind.lower() for each in layers.values() for kind in each}
    if len(kinds) > 1 and (heading_key(headings["tier"]) == "tier" or {"words", "phones"} <= kinds):
        return [
            words_of_tiers(_as_tiers(words, layers[key]), tiers, name, key or None)
            for key, words in recordings.items()
        ]
    return [TimedText(words, key or None) for key, words in recordings.items()]


def time_unit(heading: str) -> float:
    return 0.001 if re.search(r"(?i)(?:ms|msec|milliseconds)\W*$", heading) else 1.0


def _number(row: Row, column: str, name: object) -> float | None:
    try:
        return parse_number(row.cells[column])
    except ValueError as error:
        raise _not_a_number(row, column, name) from error


def read_seconds(row: Row, column: str, unit: float, name: object) -> float | None:
    cell = row.cells.get(column, "")
    if ":" in cell and (clock := _CLOCK.fullmatch(cell)):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if cell[-1:].isalpha() and (match := _WITH_UNIT.fullmatch(cell)):
        cell, unit = match[1], time_unit(match[2])
    try:
        value = parse_number(cell)
    except ValueError as error:
        raise _not_a_number(row, column, name) from error
    if value is not None and abs(value * unit) > LATEST_S:
        raise _not_a_number(row, column, name)
    return value if value is None or unit == 1 else round(value * unit, 9)


def _not_a_number(row: Row, column: str, name: object) -> EmphoraError:
    found = row.cells[column][:30]
    return EmphoraError(
        f"{name}, line {row.line}: {found!r} cannot be a word's {column}. Give a number or nothing."
    )


def _check_unit(words: list[ImportedWord], name: object) -> None:
    lengths = [w.end_s - w.start_s for w in words if w.start_s is not None and w.end_s is not None]
    if lengths and median(lengths) > _LONGEST_USUAL_WORD_S:
        raise EmphoraError(
            f"{name}: a typical row lasts {median(lengths):g}, so its times cannot be a word's seconds. "
            "If they are milliseconds, head the columns start_ms and end_ms."
        )


def _as_tiers(words: list[ImportedWord], layers: list[str]) -> list[Tier]:
    """Rebuild the tiers of a table that Praat or the Montreal Forced Aligner made from a TextGrid."""
    tiers: dict[str, list[Interval]] = defaultdict(list)
    for word, layer in zip(words, layers, strict=True):
        if word.start_s is not None and word.end_s is not None:
            title = f"{word.speaker} - {layer}" if word.speaker else layer
            tiers[title].append((word.start_s, word.end_s, word.label))
    return [Tier(*each) for each in tiers.items()]
