"""The trigram estimator against KenLM's, and the word classes.

kenlm.arpa.gz is what `lmplz -o 3` of KenLM 0.3.0 made of `made_up_lines()`. To make it again:
python tests/training/segmentation/test_ngrams.py | lmplz -o 3 -S 100M | gzip -n \\
    > tests/training/segmentation/kenlm.arpa.gz
"""

import gzip
import itertools
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from training.segmentation.hmm.classes import induce
from training.segmentation.hmm.ngrams import BOUNDARY, RESERVED, START, estimate, log_probabilities


def made_up_lines():
    draw = random.Random(1).random
    words = ["<b>" if draw() < 0.12 else f"w{int(300 ** draw() ** 1.5)}" for _ in range(2500)]
    return [words[start : start + 100] for start in range(0, len(words), 100)]


def largest_difference(lines, arpa):
    """In log10 probability: over every n-gram that KenLM lists, and over trigrams that have to back off."""
    numbers = {"<unk>": 0, "<s>": 1, "</s>": 2, "<b>": 3}
    texts = [np.array([numbers.setdefault(word, len(numbers)) for word in line], np.int32) for line in lines]
    model = estimate(texts, len(numbers))
    listed = {}
    for cells in (line.split("\t") for line in arpa.splitlines() if "\t" in line):
        listed[tuple(numbers[word] for word in cells[1].split(" "))] = float(cells[0]), float([*cells, 0][2])

    def theirs(gram):
        return listed[gram][0] if gram in listed else listed.get(gram[:-1], (0, 0))[1] + theirs(gram[1:])

    assert len(listed) == len(model.unigram) + len(model.bigram) + len(model.trigram)
    grams = [(0,) * (3 - len(gram)) + gram for gram in listed] + list(itertools.product(range(20), repeat=3))
    grams = [gram for gram in grams if gram[2] != START]
    ours = log_probabilities(model, *np.array(grams, np.int32).T.copy()) / np.log(10)
    return np.abs(ours - [theirs(gram) for gram in grams]).max()


def test_probabilities_are_kenlms():
    arpa = gzip.decompress(Path(__file__).with_name("kenlm.arpa.gz").read_bytes()).decode()
    assert largest_difference(made_up_lines(), arpa) < 2e-6


@pytest.mark.skipif(not (shutil.which("lmplz") and os.getenv("EMPHORA_DATA")), reason="needs lmplz and data")
def test_probabilities_are_kenlms_on_real_text():
    text = Path(os.environ["EMPHORA_DATA"], "czech/parliament.txt").read_text(encoding="utf-8").lower()
    sentences = [" ".join([*line.split(), "<b>"]) for line in text.splitlines()]
    lines = [" ".join(sentences[start : start + 50]) for start in range(0, len(sentences), 50)]
    command = ["lmplz", "-o", "3", "-S", "100M"]
    made = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True, check=True)
    assert largest_difference([line.split() for line in lines], made.stdout) < 2e-6


@pytest.mark.parametrize("text", [[4], [3, 4, 5, 3], [3, 4, 5, 3] * 50, list(range(3, 12)) * 2 + [4, 4, 7]])
def test_every_history_sums_to_one_however_little_text_there_is(text):
    model = estimate([np.array(text, np.int32)], 12)
    grams = np.array(list(itertools.product(range(12), repeat=3)), np.int32).T.copy()
    chances = np.exp(log_probabilities(model, *grams)).reshape(144, 12)
    assert np.delete(chances, START, axis=1).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_classes_gather_words_that_are_used_alike_and_leave_the_boundary_alone():
    rng = np.random.default_rng(0)
    kinds = rng.permutation(np.arange(RESERVED, RESERVED + 30)).reshape(3, 10)
    # The last kind stands just where the boundary does, and is still not merged with it.
    ends = np.where(rng.random(900) < 0.5, BOUNDARY, rng.choice(kinds[2], 900))
    text = np.column_stack([rng.choice(kinds[0], 900), rng.choice(kinds[1], 900), ends]).ravel()
    classes = induce([text.astype(np.int32)], RESERVED + 30, 3)
    assert [len(set(classes[kind])) for kind in kinds] == [1] * 3
    assert len(set(classes[kinds[:, 0]])) == 3
    assert np.flatnonzero(classes == classes[BOUNDARY]).tolist() == [BOUNDARY]


if __name__ == "__main__":
    print(*map(" ".join, made_up_lines()), sep="\n")
