"""The file of a learnt model: a line that names the format, a line of JSON, and the compressed evidence."""

import json
import re
import zlib
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.limits import MODEL_FILE
from corpus.records.learnt import LearntModel
from corpus.text.decoding import read_bytes

# Raise it when the evidence gets another layout or meaning, as with another English model.
FORMAT_VERSION = 1
_OPENING = b"emphora acoustic model "


def read_model(path: Path) -> LearntModel:
    return parse_model(read_bytes(path.expanduser(), MODEL_FILE), path)


def model_bytes(model: LearntModel) -> bytes:
    header = {name: getattr(model, name) for name in ("language", "seconds", "recordings", "digest")}
    lines = [_OPENING + b"%d" % FORMAT_VERSION, json.dumps(header).encode(), zlib.compress(model.evidence)]
    return b"\n".join(lines)


def parse_model(data: bytes, name: object) -> LearntModel:
    from corpus.align.sphinx.estimation import PACKED

    if not (opening := re.match(_OPENING + rb"([0-9]{1,6})", data)):
        raise EmphoraError(
            f"{name} is not one of Emphora's acoustic models. Give a file that `emphora export model` or "
            "`emphora align` wrote."
        )
    if int(opening[1]) != FORMAT_VERSION:
        raise EmphoraError(
            f"{name} is a model of format {int(opening[1])}, and this Emphora reads format {FORMAT_VERSION}. "
            "Upgrade Emphora, or learn the language again with --model new."
        )
    damaged = EmphoraError(f"{name} is damaged or cut short. Copy it again, as a binary file.")
    try:
        _, line, compressed = data.split(b"\n", 2)
        header = json.loads(line)
        evidence = zlib.decompressobj().decompress(compressed, PACKED.itemsize + 1)
        recordings = tuple(map(str, header["recordings"]))
        model = LearntModel(header["language"], float(header["seconds"]), recordings, evidence)
        if (
            (len(evidence), header["digest"]) == (PACKED.itemsize, model.digest)
            and re.fullmatch(r"[\w-]{2,40}", model.language)
            and 0 <= model.seconds < 1e9
            and all(re.fullmatch("[0-9a-f]+", each) for each in recordings)
        ):
            return model
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, zlib.error):
        raise damaged from None
    raise damaged
