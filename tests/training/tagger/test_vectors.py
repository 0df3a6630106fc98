import gzip

import numpy as np
import pytest

from corpus import EmphoraError
from training.tagger.vectors import find_vectors, read_vectors

# The bytes of the first number hold a line end and a space.
AWKWARD = float(np.frombuffer(b"\n \x80?", "<f4")[0])
ENTRIES = [("Cat", [AWKWARD, 9, 9]), ("cat", [1, -2, 0.5]), ("Žena", [4, 5, 6]), ("other", [7, 8, 9])]
TEXT = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in ENTRIES).encode()


def binary(end):
    return b"4 3\n" + b"".join(f"{w} ".encode() + np.array(v, "<f4").tobytes() + end for w, v in ENTRIES)


@pytest.mark.parametrize(
    "content",
    [
        binary(b"\n"),
        binary(b""),
        gzip.compress(binary(b"\n"), mtime=0),
        b"4 3\n" + TEXT,
        TEXT,
        TEXT + b"cat name@x 0 0 0\n",
        b"\xef\xbb\xbf\r\n" + TEXT.replace(b"\n", b" \r\n\r\n"),
        TEXT.replace(b" ", b"\t"),
    ],
)
def test_every_layout_gives_the_same_vectors(tmp_path, content):
    (tmp_path / "v").write_bytes(content)
    found = read_vectors(tmp_path / "v", {"cat", "žena", "absent"})
    assert {word: vector.tolist() for word, vector in found.items()} == {
        "cat": [1, -2, 0.5],
        "žena": [4, 5, 6],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "first line"),
        (b"Once upon a time\n", "first line"),
        (binary(b"\n")[:-5], "ends after 3"),
        (b"5 3\n" + TEXT, "ends after 4"),
        (b"dog 1 2 3\ncat 1 2\n", "entry 2 has 2"),
        (b"dog 1 2 3\ncat 1 2 nan\n", "not finite"),
        (b"dog 1 2 3\n", "none of the dataset's words"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(EmphoraError, match=message):
        read_vectors(tmp_path / "v", {"cat"})


def test_a_word_from_a_model_is_the_mean_of_its_pieces(tiny_encoder):
    found = find_vectors(tiny_encoder, {"cat", "cats", "dog", "dogs"}, 8)
    assert found["cat"].shape == (8,)
    np.testing.assert_allclose(2 * (found["cats"] - found["dogs"]), found["cat"] - found["dog"], atol=1e-6)
