"""A token and its label on each line, and an empty line after each sentence."""

from pathlib import Path

from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS, Examples, LabelledSentence, LabelledText, as_label, parse_label

LAYOUT = "A file per split, with lines of token, tab and label (`_` for none). Examples end at empty lines."
_HEADINGS = {"label", "labels", "tag", "keep"}


def parse_conll(text: str, name: object) -> LabelledText:
    """Read a token and its label from each line.

    The label is the last column. The token is the first, or the second if the first numbers the tokens from
    1.
    """
    sentences = []
    rows: list[tuple[list[str], int | None]] = []
    document: str | None = None
    for number, line in enumerate([*text.split("\n"), ""], 1):
        cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]
        if line.startswith(("-DOCSTART-", "# newdoc")):
            document = line.partition("=")[2].strip() or f"{Path(str(name)).stem}:{number}"
        elif not cells:
            if rows:
                counted = all(len(row) > 2 and row[0] == str(n) for n, (row, _) in enumerate(rows, 1))
                tokens, labels = [row[counted] for row, _ in rows], [label for _, label in rows]
                sentences.append(LabelledSentence(tokens, labels, document=document))
            rows = []
        elif (
            not (rows or sentences)
            and cells[-1].lower() in _HEADINGS
            and cells[0].lower() in ("token", "word", "id")
        ):
            continue
        else:
            # `#` starts a comment, unless it is a token with a label.
            comment = line.startswith("#") and not rows and ("\t" not in line.strip() and len(cells) != 2)
            try:
                if not comment:
                    if len(cells) < 2:
                        raise ValueError(
                            f"{cells[0][:30]!r} has no label; write a token, a tab and its label"
                        )
                    rows.append((cells, parse_label(cells[-1])))
            except ValueError as error:
                if rows or not line.startswith("# "):
                    raise EmphoraError(f"{name}, line {number}: {error}") from None
    return LabelledText("tagging", sentences)


def write_dataset(folder: Path, data: Examples) -> None:
    """Write the columns that were asked for between the token and its label, which stays last."""
    names = ["tokens", *(name for name, asked in data.columns.items() if asked), "labels"]
    for split in SPLITS:
        with (folder / f"{split}.conll").open("w", encoding="utf-8", newline="\n") as file:
            for example in data.examples(split):
                columns = (map(_cell, example[name]) for name in names)
                file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))
                file.write("\n")


def _cell(value: object) -> str:
    return "_" if value is None else "_".join(as_label(value).split())
