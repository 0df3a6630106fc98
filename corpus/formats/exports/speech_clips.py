"""Examples as a speech-synthesis dataset laid out like LJ Speech."""

from collections.abc import Iterator
from pathlib import Path

from corpus.audio.clips import write_clips
from corpus.errors import EmphoraError
from corpus.records.examples import Example, Examples
from corpus.records.rows import spreadsheet_safe
from corpus.records.timing import Span

LAYOUT = (
    "`wavs/` has a mono 16-bit clip per sentence. `metadata.csv` has a line `id|printed|spoken` for each, "
    "with `*asterisks*` around the emphatic words of the spoken form; `metadata_plain.csv` has none. "
    "`train.csv`, `dev.csv` and `test.csv` divide the lines of `metadata.csv`."
)


def write_dataset(folder: Path, data: Examples) -> list[str]:
    (folder / "wavs").mkdir()
    written = left_out = 0
    for part in data.parts(audio=True):
        sentences = [each for each in part.sentences if part.audio and each["end_s"] != each["start_s"]]
        written, left_out = written + len(sentences), left_out + len(part.sentences) - len(sentences)
        if not part.audio:
            continue
        clips = [(Span(s["start_s"], s["end_s"]), folder / "wavs" / f"{s['id']}.wav") for s in sentences]
        write_clips(part.audio.path, clips)
        for name, mark in (("metadata", "*"), ("metadata_plain", ""), (part.split, "*")):
            with (folder / f"{name}.csv").open("a", encoding="utf-8", newline="\n") as file:
                file.writelines(_line(sentence, mark) for sentence in sentences)
    if not written:
        raise EmphoraError("these passages have no audio to cut clips from; import them with their audio")
    return [f"Left out {left_out:,} sentence(s) that have no audio."] if left_out else []


def _line(sentence: Example, mark: str) -> str:
    # The format has no quoting, so a field cannot hold its separator.
    texts = (sentence["text"], "".join(_spoken(sentence, mark)))
    fields = (spreadsheet_safe(" ".join(text.replace("|", " ").split())) for text in texts)
    return "|".join([sentence["id"], *fields]) + "\n"


def _spoken(sentence: Example, mark: str) -> Iterator[str]:
    """Yield the sentence as it was read aloud, with its punctuation spaced as it was printed."""
    text, position, after_word = sentence["text"], 0, False
    columns = (sentence[name] for name in ("tokens", "is_word", "spoken", "status", "labels"))
    for token, is_word, spoken, status, emphatic in zip(*columns, strict=True):
        found = text.find(token, position)
        if found < 0 or any(map(str.isspace, text[position:found])) or (is_word and after_word):
            yield " "
        position, after_word = found + len(token) if found >= 0 else position, is_word
        if status != "unspoken":
            said = (spoken or token).replace("*", "")
            yield f"{mark}{said}{mark}" if emphatic else said
