"""Fill an empty corpus with made-up passages, as many as Chen and Pan had.

    python benchmarks/generate.py DB [--scale 0.1] [--phones]

Words are drawn by their frequency in pocketsphinx's language model, and last longer the more phones
they have. A few are doubtful or unspoken. The same scale always gives the same corpus.
"""

import argparse
import gc
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pocketsphinx

import corpus
from corpus.ingest.store import Store
from corpus.prosody.recordings import with_measures
from corpus.records.document import Document, Sentence, Token
from corpus.records.passages import Book, Passage, Recording
from corpus.records.timing import AlignedWord, Alignment, Phone, Status

BOOKS, PASSAGES, SENTENCES, VOCABULARY, GENRES, READERS = 205, 4198, 286_083, 48_204, 22, 60
MEAN_SENTENCE = 5_881_720 / SENTENCES
PASSAGES_AT_ONCE = 20
ITALIC_EVERY = 499  # characters, so that about one word in 500 is in italics
STATUSES = {Status.ALIGNED: 0.994, Status.DOUBTFUL: 0.004, Status.UNSPOKEN: 0.002}


class Vocabulary:
    def __init__(self):
        folder = Path(pocketsphinx.get_model_path("en-us"))
        logarithms = pocketsphinx.LogMath()
        model = pocketsphinx.NGramModel(pocketsphinx.Config(), logarithms, str(folder / "en-us.lm.bin"))
        entries = [line.split() for line in (folder / "cmudict-en-us.dict").read_text().splitlines()]
        entries = [entry for entry in entries if entry[0].replace("'", "").isalpha()]
        scores = np.array([model.prob([entry[0]]) for entry in entries])
        commonest = np.argsort(-scores, kind="stable")[:VOCABULARY]
        self.words = [entries[index][0] for index in commonest]
        self.phones = [entries[index][1:] for index in commonest]
        self.lengths = np.array([len(phones) for phones in self.phones])
        self.cumulative = np.cumsum([logarithms.exp(int(score)) for score in scores[commonest]])

    def draw(self, random, count):
        return np.searchsorted(self.cumulative, random.random(count) * self.cumulative[-1])


def make_document(random, words, lengths):
    text, sentences, offset = [], [], 0
    drawn = zip(words, (random.random(len(words)) < 0.08).tolist(), strict=True)
    for length in lengths:
        tokens = []
        for index in range(length):
            word, comma = next(drawn)
            word = word if index else word.capitalize()
            mark = "." if index == length - 1 else "," if comma else ""
            tokens.append(Token(word, offset, offset + len(word), True, offset % ITALIC_EVERY == 1))
            offset += len(word)
            if mark:
                tokens.append(Token(mark, offset, offset + 1, False))
            text.append(word + mark)
            offset += len(mark) + 1
        sentences.append(Sentence(tuple(tokens)))
    return Document(" ".join(text), tuple(sentences))


def make_alignment(random, vocabulary, drawn, with_phones):
    count = len(drawn)
    frames = np.ceil((3 + 6 * vocabulary.lengths[drawn]) * random.lognormal(0, 0.3, count))
    ends = np.cumsum(frames + (random.random(count) < 0.12) * random.integers(10, 70, count))
    statuses = random.choice(np.array(list(STATUSES), dtype=object), count, p=list(STATUSES.values()))
    columns = (drawn, statuses, random.beta(20, 1, count), (ends - frames) / 100, ends / 100)
    words = []
    for word, status, confidence, start, end in zip(*(column.tolist() for column in columns), strict=True):
        if status == Status.UNSPOKEN:
            words.append(AlignedWord(status))
            continue
        phones = ()
        if with_phones:
            symbols = vocabulary.phones[word]
            step = (end - start) / len(symbols)
            phones = tuple(Phone(s, start + i * step, start + (i + 1) * step) for i, s in enumerate(symbols))
        words.append(AlignedWord(status, confidence, start, end, vocabulary.words[word], phones))
    return Alignment(words, [], float(ends[-1] / 100))


def recordings(scale, with_phones, seed=0):
    vocabulary = Vocabulary()
    books, passages = max(round(BOOKS * scale), 1), max(round(PASSAGES * scale), 1)
    for number in range(passages):
        random = np.random.default_rng(seed + number)
        shelf = number * books // passages
        book = Book(
            f"Book {shelf:04}", f"Reader {shelf % READERS}", f"Author {shelf}", f"genre {shelf % GENRES}"
        )
        sentences = 1 + round(random.gamma(3, (SENTENCES / PASSAGES - 1) / 3))
        lengths = 1 + np.round(random.gamma(2, (MEAN_SENTENCE - 1) / 2, sentences)).astype(int)
        drawn = vocabulary.draw(random, lengths.sum())
        yield Recording(
            Passage(book, f"passage-{number:05}", revision=str(number)),
            make_document(random, [vocabulary.words[word] for word in drawn.tolist()], lengths.tolist()),
            make_alignment(random, vocabulary, drawn, with_phones),
        )


def with_every_measure(recording):
    """Measure what needs no audio, and draw the pitch and energy at random."""
    measures = with_measures(recording, None).measures
    unheard = np.isnan(measures).all(axis=0)
    random = np.random.default_rng(int(recording.passage.revision))
    measures[:, unheard] = random.gamma(2, 2, (len(measures), unheard.sum()))
    return replace(recording, measures=measures)


def generate(db, scale=1.0, with_phones=False, seed=0, all_measures=False):
    """Does nothing to a corpus that has passages already."""
    with corpus.open(db) as opened:
        if not opened.stats()["passages"]:
            with Store(opened.connection, "generated", {"generator": 1}) as store:
                made = recordings(scale, with_phones, seed)
                while batch := list(islice(made, PASSAGES_AT_ONCE)):
                    store.add([with_every_measure(each) for each in batch] if all_measures else batch)
        return opened.stats()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db", help="a folder or a postgresql:// URL")
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 5.9 million words")
    parser.add_argument("--phones", action="store_true", help="store phones too")
    arguments = parser.parse_args()
    gc.set_threshold(200_000)  # millions of small records, none of them in a cycle
    started = time.perf_counter()
    print(generate(arguments.db, arguments.scale, arguments.phones))
    print(f"{time.perf_counter() - started:.1f} s", file=sys.stderr)
