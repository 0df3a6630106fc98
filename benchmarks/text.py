"""Speed of reading and pronouncing text, and the errors of guesses and derivations on held-out words.

EMPHORA_DATA=... python benchmarks/text.py
"""

import os
import runpy
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from corpus.formats.texts import read_document
from corpus.text.languages.english import derivation, dictionary
from corpus.text.languages.english.g2p import shipped_guesser
from corpus.text.lexicon import Lexicon, pronounce


def timed(name, work):
    start = time.process_time()
    result = work()
    print(f"{name}: {time.process_time() - start:.2f} s of CPU")
    return result


def edits(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(previous[j] + (x != y), previous[j + 1] + 1, row[j] + 1))
    return row[-1]


def score(name, guesses):
    wrong = missed = errors = phones = 0
    for word, options in guesses.items():
        truths = dictionary.look_up(word)
        distance, length = min((edits(options[0], truth), len(truth)) for truth in truths)
        wrong += distance > 0
        missed += set(options).isdisjoint(truths)
        errors += distance
        phones += length
    count = len(guesses)
    print(
        f"{name}, {count:,} words: phone error {errors / phones:.1%}, word error {wrong / count:.1%},"
        f" no offered reading right {missed / count:.1%}"
    )


def main():
    data = Path(os.environ["EMPHORA_DATA"])
    timed("loading the dictionary", dictionary.entries)
    for pattern in ("audiobooks/*/*.txt", "reference/whole-books/northanger-abbey.txt"):
        paths = sorted(data.glob(pattern))
        words = timed(pattern, lambda: [r for p in paths for r in pronounce(read_document(p), Lexicon())])  # noqa: B023
        print(f"  {len(words):,} words, {sum(r[0].guessed for r in words if r) / len(words):.2%} guessed")
    held_out = runpy.run_path(str(Path(__file__).parents[1] / "scripts/train_g2p.py"))["spellings"](True)
    score("guessed", {word: shipped_guesser().guess(word) or [()] for word in held_out})
    derived = {word: derivation.derive(word, dictionary.look_up) for word in held_out if word.isalpha()}
    score("derived", {word: options for word, options in derived.items() if options})


if __name__ == "__main__":
    main()
