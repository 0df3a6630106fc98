"""Tagged text from CoNLL-U."""

import gzip

import pytest

from corpus.errors import EmphoraError
from corpus.formats.labelled.conllu import read_conllu
from training.segmentation.auxiliary import read_streams


def line(number, word, upos="_", xpos="_"):
    return "\t".join([number, word, "_", upos, xpos, *"_____"])


TEXT = "\n".join(
    [
        "# text = Řekl, abych šel.",
        line("1", "Řekl", "VERB", "VpYS"),
        line("2", ",", "PUNCT", "Z:"),
        line("3-4", "abych"),
        line("3", "aby", "SCONJ", "J,"),
        line("4", "bych", "AUX", "Vc"),
        line("4.1", "já", "PRON", "PP"),
        line("5", "šel", "VERB"),
        line("6", ".", "PUNCT", "Z:"),
        "",
        line("1-2", "Tos"),
        line("1", "to", "DET"),
        line("2", "jsi", "AUX"),
        "",
        line("1", "…", "PUNCT"),
    ]
)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\n\n").encode("cp1250"),
    ],
    ids=["plain", "gzip", "windows", "double-spaced"],
)
def test_words_are_as_spoken_with_their_finest_tags(tmp_path, content):
    (tmp_path / "a.conllu").write_bytes(content)
    (stream,) = read_streams([tmp_path / "a.conllu"], "cs")
    assert stream.words == ["řekl", "abych", "šel", "tos"]
    assert stream.tags == ["VpYS", "J,+Vc", "VERB", "DET+AUX"]
    assert stream.labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "cause"), [(TEXT[:-6], "line 15"), ("# nothing\n", "no words")], ids=range(2)
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "a.conllu").write_text(text, encoding="utf-8")
    with pytest.raises(EmphoraError, match=cause):
        read_conllu(tmp_path / "a.conllu")
