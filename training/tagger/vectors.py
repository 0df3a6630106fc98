"""Pretrained word vectors: a word2vec or GloVe file, or the input table of a model on the hub."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from training.data.spelling import fold

Vector = NDArray[np.float32]
_Entry = tuple[bytes, Callable[[], Vector]]

_LONGEST_LINE = 1 << 20
_WIDEST = 8192
_TABLE_NAMES = ("word_embeddings.weight", "wte.weight", "embed_tokens.weight", "shared.weight", "embeddings")
_CHUNK = 1 << 22


def find_vectors(name: str, words: Collection[str], width: int) -> dict[str, Vector]:
    """Return the vectors of those folded `words` that have one. A hub model's are reduced to `width`."""
    path = Path(name).expanduser()
    if path.is_file():
        return read_vectors(path, words)
    if not path.exists() and path.suffix.lower() in (".bin", ".txt", ".vec", ".gz"):
        raise EmphoraError(f"{path}: there is no such file of word vectors")
    return _from_model(name, words, width)


def read_vectors(path: Path, words: Collection[str]) -> dict[str, Vector]:
    """Read the vectors of `words` in one pass. A lower-case entry is preferred to one in another case."""
    found: dict[str, Vector] = {}
    exact: set[str] = set()
    try:
        with path.open("rb") as raw:
            file = io.BufferedReader(gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            for spelling, vector in _entries(file):
                word = spelling.decode(errors="replace")
                if (key := fold(word)) in words and key not in exact and (word == key or key not in found):
                    found[key] = vector()
                    if not np.isfinite(found[key]).all():
                        raise ValueError(f"the vector of {word!r} is not finite")
                    if word == key:
                        exact.add(key)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise EmphoraError(f"{path} cannot be read as word2vec or GloVe vectors in UTF-8: {error}") from None
    if not found:
        raise EmphoraError(f"{path} has none of the dataset's words; check its language")
    return found


def _entries(file: "io.BufferedReader[Any]") -> Iterator[_Entry]:
    file.read(len(BOM_UTF8) * file.peek().startswith(BOM_UTF8))
    lines = (line for line in iter(lambda: file.readline(_LONGEST_LINE), b"") if line.strip())
    first = next(lines, b"")
    header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
    width = int(header[2]) if header else len(first.split()) - 1
    if not 1 < width <= _WIDEST or not (header or _is_text(first, width)):
        raise ValueError("its first line is neither a count and a width, nor a word and its numbers")
    if not header:
        return _text_entries(chain([first], lines), width, None)
    second = next(lines, b"")
    if _is_text(second, width):
        return _text_entries(chain([second], lines), width, int(header[1]))
    return _binary_entries(file, second, width, int(header[1]))


def _is_text(line: bytes, width: int) -> bool:
    numbers = line.split()[1:]
    return len(numbers) >= width and all(re.fullmatch(rb"[-+\d.eE]+", x) for x in numbers[-width:])


def _text_entries(lines: Iterator[bytes], width: int, count: int | None) -> Iterator[_Entry]:
    def parse() -> Vector:
        if len(numbers := line.split()[1:]) != width:
            raise ValueError(f"entry {read} has {len(numbers)} numbers, not {width}")
        return np.array(numbers, np.float32)

    read = 0
    for read, line in enumerate(lines, 1):  # noqa: B007 (parse reads them)
        word, *rest = line.split(None, 2)
        # GloVe has a few words with spaces in them, such as `. . .`; no token is one of those.
        if len(rest) < 2 or rest[0].lstrip(b"+-.")[:1].isdigit() or len(line.split()) <= width + 1:
            yield word, parse
    if count is not None and read < count:
        raise ValueError(f"it ends after {read} of its {count} entries")


def _binary_entries(file: io.BufferedReader, held: bytes, width: int, count: int) -> Iterator[_Entry]:
    def parse() -> Vector:
        return np.frombuffer(held, "<f4", width, space + 1).copy()

    start = 0
    for read in range(count):
        if len(held) - start < _LONGEST_LINE:
            held, start = held[start:] + file.read(_CHUNK), 0
        space = held.find(b" ", start)
        if space < 0 or space + 1 + 4 * width > len(held):
            raise ValueError(f"it ends after {read} of its {count} entries")
        yield held[start:space].lstrip(b"\r\n"), parse
        start = space + 1 + 4 * width


def _from_model(model: str, words: Collection[str], width: int) -> dict[str, Vector]:
    """Average the vectors of each word's pieces, and project that on the principal axes of the table."""
    from safetensors import safe_open

    from training.tagger.hub import pretrained_file, pretrained_weights, read_tokenizer, word_pieces

    tokenizer = read_tokenizer(pretrained_file(model, "tokenizer.json"))
    with safe_open(pretrained_weights(model), "pt") as weights:
        names = [name for name in weights.keys() if name.endswith(_TABLE_NAMES)]  # noqa: SIM118 (no dict)
        if not names:
            raise EmphoraError(f"{model} has no table of word pieces; choose another model for --vectors")
        table = weights.get_tensor(names[0]).float().numpy()
    table = table - table.mean(0)
    axes = np.linalg.eigh(table.T @ table)[1][:, ::-1][:, :width]
    pieces = {word: found for word in words if (found := word_pieces(tokenizer, word))}
    means = np.array([table[each].mean(0) for each in pieces.values()]).reshape(-1, table.shape[1])
    return dict(zip(pieces, (means @ axes).astype(np.float32), strict=True))
