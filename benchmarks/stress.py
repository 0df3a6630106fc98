"""Guess the stress of random entries of CMUdict, each without its own entry.

python benchmarks/stress.py
"""

import random

from corpus.text.languages.english import stress
from corpus.text.languages.english.dictionary import without_digits


def guesses(count):
    """Yield the guessed and the known stresses of the entries, among so many, that have several syllables."""
    for word in filter(str.isalpha, random.Random(0).sample(sorted(stress._entries()), count)):
        [entry], *_ = stress.stressed_readings(word)
        known = [int(phone[-1]) for phone in entry if phone[-1].isdigit()]
        if len(known) > 1 and known.count(1) == 1:
            yield stress.guess_stress(word, without_digits(entry)), known


if __name__ == "__main__":
    pairs = list(guesses(3000))
    primary = sum(guess.index(1) == known.index(1) for guess, known in pairs) / len(pairs)
    whole = sum(guess == known for guess, known in pairs) / len(pairs)
    print(f"{len(pairs):,} words: primary stress {primary:.1%}, whole pattern {whole:.1%}")
