"""Text with no punctuation and no line ends is ordinary input. benchmarks/odd_input.py times it."""

import random

import pytest

from corpus.formats.exports.parquet import read_parquet
from corpus.formats.texts import parse_document
from corpus.limits import MEGABYTE, SENTENCE

WORDS = "we saw the little whale again and never thought of anything so strange".split()


@pytest.mark.parametrize("suffix", [".txt", ".html"])
def test_a_megabyte_keeps_every_word(suffix):
    words = random.Random(0).choices([word * 4 for word in WORDS], k=MEGABYTE // 19)
    document = parse_document(" ".join(words), suffix, "a")
    assert [word.text for word in document.words] == words
    assert max(len(sentence.tokens) for sentence in document.sentences) == SENTENCE.most


def test_an_hour_and_a_half_of_speech_goes_through_the_commands(db_url, emphora, tmp_path):
    words = random.Random(0).choices(WORDS, k=12_000)
    for name, own in {"long": words, "short": words[:9], "shorter": words[9:14]}.items():
        rows = (f"{word},{n * 0.45:.2f},0.{10 + n % 31}" for n, word in enumerate(own))
        (tmp_path / f"{name}.csv").write_text("\n".join(["word,start,duration", *rows]))
        (tmp_path / f"{name}.txt").write_text(" ".join(own))
    assert emphora("import", tmp_path).code == 0
    assert emphora("search", '"whale"', "--passage", "long", "--count").out == f"{words.count('whale')}\n"
    assert emphora("dataset", "create", "whole", "--of", "passages").code == 0
    assert emphora("dataset", "export", "whole", tmp_path / "out", "--to", "parquet").code == 0
    exported = [each for path in (tmp_path / "out").glob("*.parquet") for each in read_parquet(path)]
    assert [each["tokens"] for each in exported if each["passage"] == "long"] == [words]
