"""The dataset card: a README that credits the sources, and that Hugging Face reads."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

_LABELS = {
    "emphasis": "A label is 1 where the word is emphatic, 0 where it is not or is punctuation, and null "
    "where it was not aligned. The labels are automatic, made from the timing of speech.",
    "boundaries": "A label is 1 on the last word of a sentence. Word times and `emphatic` are automatic.",
    "compression": "A label is 1 where the token is kept in the compression, and 0 where it is deleted.",
    "gaze": "A label is a class of first-pass reading time: 0 for a word not fixated, then 1 to 5, cut "
    "at -1, -0.5, +0.5 and +1 standard deviations from the mean. It is null where nothing was measured.",
    "tagging": "The labels are those of the source files.",
}
_EMPHASIS = (
    "A label is 1 where the word is emphatic, 0 where it is not or is punctuation, and null where it could "
    "not be labelled. The labels are automatic."
)
_BY_PROMINENCE = (
    "a word is emphatic if its `prominence` is at least {cutoff:g}. That score runs from 0 (plain) to 2 "
    "(highly prominent), and is estimated from the duration, pitch and energy of the word and its "
    "neighbours; a passage without audio is scored from times alone. `levels` ranks duration per syllable "
    "from 1 to 30, and does not decide the label."
)
_BY_THE_PAPER = (
    "emphasis follows Chen and Pan's rule, from timing alone. `levels` ranks each word's duration per "
    "syllable from 1 to 30 within its {scope}, and the rule compares a word's level with a threshold and "
    "with its neighbours' levels. It favours short words, and words before a pause."
)
_CORRECTED = "People corrected labels or times in {:,} sentence(s); the field `corrected` marks the words."
_AS_LISTS = "Each example also has these lists, with an entry for each token, which is null for punctuation."
_WHERE_COLUMNS_ARE = {
    "csv": "Each token also has these columns, which are empty for punctuation.",
    "conll": "These columns stand between the token and its label, in this order.",
    "textgrid": "Each of these columns is a further tier.",
    "lhotse": "A supervision's `custom` also has these lists, which follow the words of `normalized_text`.",
    "synthesis": "Each row, and each supervision's `custom`, also has these lists, which follow "
    "`spoken_words`. One whose name a row already uses has `word_` before it.",
    "ljspeech": "This format has no room for these columns. A Parquet export has them, by the same ids.",
}
_HUB_SPLITS = {"train": "train", "dev": "validation", "test": "test"}


def dataset_card(
    about: Mapping[str, Any], fields: Mapping[str, str], layout: str, names: Collection[str]
) -> str:
    """Write the card from the manifest's contents and the files' `names`, so that it too never changes."""
    held = "clips" if about.get("selection", {}).get("clips") else about["holds"]
    sections = [
        f"# {about['name']}@{about['version']}",
        f"A dataset of {held} for the task *{about['task']}*, split by {about['split_by']}, "
        f"frozen by Emphora. {_labels(about)}",
        _table(as_clips(about["splits"]) if held == "clips" else about["splits"]),
        *([_CORRECTED.format(about["corrected_sentences"])] if about.get("corrected_sentences") else []),
        *map(_escaped, about["notes"]),
        "## Files",
        f"{layout} `manifest.json` gives each file's SHA-256; `emphora dataset verify FOLDER` checks them.",
        *_columns(about),
        "## Sources",
        "The terms of each source apply to this dataset. Where no licence is given, none was recorded.",
        _table(about["sources"]),
        "## How it was made",
        f"Content hash: `{about['hash']}`",
    ]
    if about["query"]:
        sections += ["Selected by:", "\n".join(f"    {line}" for line in about["query"].splitlines())]
    if about["runs"]:
        sections.append(
            _table([run | {"parameters": json.dumps(run["parameters"])} for run in about["runs"]])
        )
    return "\n".join(_front_matter(about, fields, names)) + "\n\n" + "\n\n".join(sections) + "\n"


def as_clips(splits: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Give the splits' figures the heading that suits a dataset of clips."""
    return [{"clips" if name == "sentences" else name: each[name] for name in each} for each in splits]


def _labels(about: Mapping[str, Any]) -> str:
    """Say what the labels mean, and how each label run made them."""
    if about.get("layout", 1) == 1:
        return _LABELS[about["task"]]
    sentences = [_EMPHASIS if about["task"] == "emphasis" else _LABELS[about["task"]]]
    for run in (run for run in about["runs"] if run["kind"] == "label"):
        rule = _BY_PROMINENCE if run["parameters"].get("method") == "prominence" else _BY_THE_PAPER
        sentences.append(f"In the run {_escaped(run['name'])}, {rule.format_map(run['parameters'])}")
    return " ".join(sentences)


def _columns(about: Mapping[str, Any]) -> list[str]:
    """Name the further columns of the view `words` that this format holds, and say where it has them."""
    named_only = about["format"] in ("conll", "textgrid")
    columns = [each for each in about.get("columns", ()) if each["asked"] or not named_only]
    if not columns:
        return []
    rows = [{"column": each["name"], "type": each["type"], "meaning": each["meaning"]} for each in columns]
    renamed = [
        f"`{each['name']}` is the column `{each['column']}`."
        for each in columns
        if each["name"] != each["column"]
    ]
    return [
        "## Columns",
        " ".join([_WHERE_COLUMNS_ARE.get(about["format"], _AS_LISTS), *renamed]),
        _table(rows),
    ]


def _front_matter(
    about: Mapping[str, Any], fields: Mapping[str, str], names: Collection[str]
) -> Iterator[str]:
    yield f'---\npretty_name: "{about["name"]}@{about["version"]}"'
    if about["format"] in ("parquet", "jsonl", "synthesis"):
        suffix = "jsonl" if about["format"] == "jsonl" else "parquet"
        yield "configs:\n- config_name: default\n  data_files:"
        for split in (each["split"] for each in about["splits"] if f"{each['split']}.{suffix}" in names):
            yield f"  - split: {_HUB_SPLITS[split]}\n    path: {split}.{suffix}"
        # Without these, a column that starts with nulls could not be given its type.
        yield "dataset_info:\n  features:"
        for name, kind in fields.items():
            # YAML would read a user's column `no` or `on` as a flag.
            quoted = f'"{name}"' if any(each["name"] == name for each in about.get("columns", ())) else name
            yield f"  - name: {quoted}\n    {'sequence' if '[' in kind else 'dtype'}: {kind.strip('[]')}"
    yield "---"


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(rows[0])
    cells = [[_escaped("" if row[name] is None else str(row[name])) for name in columns] for row in rows]
    lines = [[name.replace("_", " ") for name in columns], ["---"] * len(columns), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
