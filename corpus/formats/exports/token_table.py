"""Examples as CSV, a row per token, for spreadsheets and R."""

import csv
from pathlib import Path
from typing import Any

from corpus.records.examples import SPLITS, Examples
from corpus.records.rows import spreadsheet_safe

LAYOUT = "A CSV file per split, with a row per token. An apostrophe guards text that looks like a formula."
_SINGULAR = {"tokens": "token", "labels": "label", "levels": "level", "starts": "start_s", "ends": "end_s"}
_NOT_PER_TOKEN = {"text", "start_s", "end_s"}


def write_dataset(folder: Path, data: Examples) -> None:
    shared = [name for name, kind in data.fields.items() if "[" not in kind and name not in _NOT_PER_TOKEN]
    lists = [name for name, kind in data.fields.items() if "[" in kind]
    if "speakers" in lists:
        shared.remove("speaker")
    for split in SPLITS:
        with (folder / f"{split}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            for count, example in enumerate(data.examples(split)):
                if not count:
                    writer.writerow(
                        [*shared, *({**_SINGULAR, "speakers": "speaker"}.get(n, n) for n in lists)]
                    )
                lead = [_cell(example[name]) for name in shared]
                tokens = zip(*(example[name] for name in lists), strict=True)
                writer.writerows([*lead, *map(_cell, token)] for token in tokens)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_safe(value) if isinstance(value, str) else value
