"""CoNLL-U, the format of Universal Dependencies: words and their tags, in sentences."""

import re
from pathlib import Path
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import read_unzipped
from corpus.limits import CONLLU_FILE
from corpus.records.examples import is_word
from corpus.text.decoding import decode

_COLUMNS = 10
_ID = re.compile(r"(\d{1,6})(?:([-.])(\d{1,6}))?")


class TaggedWord(NamedTuple):
    text: str
    tag: str


def is_conllu(path: Path) -> bool:
    return path.name.lower().endswith((".conllu", ".conllu.gz"))


def read_conllu(path: Path, language: str = "en") -> list[list[TaggedWord]]:
    """The sentences of a file, gzipped or not, without their punctuation."""
    return parse_conllu(decode(read_unzipped(path, CONLLU_FILE), path, language), path)


def parse_conllu(text: str, name: object) -> list[list[TaggedWord]]:
    """Read sentences of words with their tags, from XPOS or else from the UPOS column.

    A contraction is one word, as it is spoken, with the tags of its parts joined.
    """
    sentences: list[list[TaggedWord]] = []
    previous = contracted_until = 0
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = line.strip().split("\t")
        if len(cells) != _COLUMNS or not (found := _ID.fullmatch(cells[0])):
            raise EmphoraError(
                f"{name}, line {number}: CoNLL-U has a word's number and nine more columns, with tabs "
                "between them. Check that it is the right file, and whole."
            )
        if found[2] == ".":  # an empty node stands for a word that nobody said
            continue
        position, tag = int(found[1]), cells[3] if cells[4] == "_" else cells[4]
        if not sentences or position <= previous:
            sentences.append([])
            contracted_until = 0
        words = sentences[-1]
        if found[2]:
            words.append(TaggedWord(cells[1], ""))
            contracted_until = int(found[3])
        elif words and position <= contracted_until:
            words[-1] = TaggedWord(words[-1].text, f"{words[-1].tag}+{tag}".removeprefix("+"))
        else:
            words.append(TaggedWord(cells[1], tag))
        previous = position - bool(found[2])
    spoken = [kept for words in sentences if (kept := [word for word in words if is_word(word.text)])]
    if not spoken:
        raise EmphoraError(f"{name} holds no words. Check that it is the right file.")
    return spoken
