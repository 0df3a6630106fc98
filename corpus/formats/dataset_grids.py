"""Examples as TextGrids, one for each passage."""

from collections import defaultdict
from pathlib import Path

from corpus.formats.examples import Examples, Part, timed_words
from corpus.formats.textgrid import Interval, format_textgrid

LAYOUT = (
    "A folder per split, with a Praat TextGrid per passage, in the recording's own times. Its tiers are "
    "`sentences`, `words`, `emphatic`, `level` and `phones`, for each of its speakers."
)


def write_dataset(folder: Path, data: Examples) -> None:
    for part in data.parts(phones=True):
        (folder / part.split).mkdir(exist_ok=True)
        grid = format_textgrid(_tiers(part), end_s=part.duration_s)
        (folder / part.split / f"{part.key}.TextGrid").write_bytes(grid.encode())


def _tiers(part: Part) -> dict[str, list[Interval]]:
    several = len({sentence["speaker"] for sentence in part.sentences}) > 1
    tiers: dict[str, list[Interval]] = defaultdict(list)
    for sentence, phones in zip(part.sentences, part.phones, strict=True):
        voice = f"{sentence['speaker'] or 'unknown'} - " if several else ""
        words = timed_words(sentence)
        labelled = [word for word in words if word.emphatic is not None]
        tiers[f"{voice}sentences"] += (
            [(sentence["start_s"], sentence["end_s"], sentence["text"])] if words else []
        )
        tiers[f"{voice}words"] += [(word.start_s, word.end_s, word.text) for word in words]
        tiers[f"{voice}emphatic"] += [(word.start_s, word.end_s, str(word.emphatic)) for word in labelled]
        tiers[f"{voice}level"] += [(word.start_s, word.end_s, str(word.level)) for word in labelled]
        if phones:
            # Rounded as the words' times are, so that their boundaries meet.
            tiers[f"{voice}phones"] += [(round(p.start_s, 6), round(p.end_s, 6), p.symbol) for p in phones]
    return tiers
