"""How well other languages are aligned, with the English model as it is and once they are learnt.

EMPHORA_DATA=... python benchmarks/languages.py [CHECK ...]
"""

import csv
import gzip
import json
import os
import random
import re
import sys
import tempfile
import wave
from collections import Counter, defaultdict
from itertools import accumulate
from pathlib import Path

import numpy as np
from whole_command import EMPHORA, run_timed

import emphora
from corpus.align.sphinx.features import RATE
from corpus.audio.clips import to_int16
from corpus.audio.decode import read_blocks
from corpus.errors import EmphoraError
from corpus.text.sentences import split_sentences

DATA = Path(os.environ["EMPHORA_DATA"])
LANGUAGES = DATA / "languages"
LISTS = sorted(folder.name for folder in (LANGUAGES / "word-lists").iterdir())
CLIPS = sorted(LANGUAGES.glob("griko/*.opus"))
MODELS = {"English model": "none", "learnt": None}
# The recording, its text and its language. The Czech text is the phrase tier of the TextGrid.
READINGS = [
    *(
        (LANGUAGES / f"readings/{code}/udhr.mp3", LANGUAGES / f"readings/{code}/udhr.txt", code)
        for code in ("fr", "da")
    ),
    (DATA / "czech/H.wav", DATA / "czech/H.TextGrid", "cs"),
]


def read_table(name, *keys):
    rows = defaultdict(list)
    with (LANGUAGES / name).open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            rows[tuple(row[key] for key in keys)].append(row)
    return rows


def words_of(audio, text, language, **options):
    """The words as dictionaries, or none if the text is refused."""
    try:
        return [word._asdict() for word in emphora.align(audio, text, language=language, **options)]
    except EmphoraError as error:
        assert "does not match" in str(error) or "language" in str(error), error
        return []


def word_list(audio, text, **options):
    folder = LANGUAGES / "word-lists"
    lexicon = LANGUAGES / f"lexicons/{text}.dict"
    return words_of(
        folder / f"{audio}/{audio}.flac", folder / f"{text}/{text}.txt", text, lexicon=lexicon, **options
    )


def word_lists():
    """Each phone's start and each word's end, against people's corrections of MFA's boundaries."""
    reference = read_table("word-list-phones.tsv", "language", "position")
    for name, model in MODELS.items():
        statuses, errors = Counter(), []
        for language in LISTS:
            for position, word in enumerate(word_list(language, language, model=model), 1):
                statuses[word["status"]] += 1
                rows, phones = reference[language, str(position)], word["phones"]
                if len(phones) == len(rows):
                    edges = [
                        *(("start_s", *pair) for pair in zip(phones, rows, strict=True)),
                        ("end_s", phones[-1], rows[-1]),
                    ]
                    errors += [
                        (
                            getattr(phone, edge) - float(row[edge]),
                            float(row[f"mfa_{edge}"]) - float(row[edge]),
                        )
                        for edge, phone, row in edges
                        if row[f"mfa_{edge}"]
                    ]
        ours, mfa = abs(np.array(errors).T * 1000).round(3)
        timed, total = statuses["aligned"] + statuses["doubtful"], len(reference)
        print(
            f"word lists, {name}: {timed / total:.1%} of {total:,} words timed, "
            f"{statuses['aligned'] / total:.1%} aligned; {len(ours):,} boundaries, mean error "
            f"{ours.mean():.1f} ms against MFA's {mfa.mean():.1f} ({ours.mean() / mfa.mean():.2f}); "
            f"within 20 ms {np.mean(ours <= 20):.1%} against {np.mean(mfa <= 20):.1%}"
        )


def griko_texts():
    return [clip.with_suffix(".txt").read_text(encoding="utf-8") for clip in CLIPS]


def griko_clips(texts, **options):
    """The words of each clip, when it is given the text at its place in `texts`."""
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name) / "in", Path(name) / "out"
        folder.mkdir()
        for clip, text in zip(CLIPS, texts, strict=True):
            (folder / clip.name).symlink_to(clip)
            (folder / f"{clip.stem}.txt").write_text(text, encoding="utf-8")
        emphora.align_files(folder, out, to="json", language="mis", **options)
        files = [out / f"{clip.stem}.json" for clip in CLIPS]
        return [json.loads(file.read_bytes())["words"] if file.exists() else [] for file in files]


def join_griko(path):
    """Write the clips as one recording, and return the time at which each starts."""
    parts = [np.concatenate(list(read_blocks(clip, RATE))) for clip in CLIPS]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(to_int16(np.concatenate(parts)).tobytes())
    return np.cumsum([0, *map(len, parts)])[:-1] / RATE


def griko():
    reference = list(read_table("griko-words.tsv", "passage").values())

    def show(name, words, spans):
        overlaps = [
            word["start_s"] < end and start < word["end_s"]
            for word, (start, end) in zip(words, spans, strict=True)
            if word and word["status"] == "aligned"
        ]
        print(
            f"Griko {name}: {len(overlaps) / len(spans):.1%} of {len(spans):,} words aligned, "
            f"and {np.mean(overlaps):.1%} of those overlap their reference"
        )

    def spans(starts):
        return [
            (float(row["start_s"]) + start, float(row["end_s"]) + start)
            for rows, start in zip(reference, starts, strict=True)
            for row in rows
        ]

    with tempfile.TemporaryDirectory() as folder:
        starts = join_griko(joined := Path(folder) / "joined.wav")
        for name, model in MODELS.items():
            clips = zip(griko_clips(griko_texts(), model=model), reference, strict=True)
            show(
                f"as clips, {name}",
                [word for words, rows in clips for word in words or [None] * len(rows)],
                spans(0 * starts),
            )
            show(
                f"joined, {name}",
                words_of(joined, "\n".join(griko_texts()), "mis", model=model),
                spans(starts),
            )


def readings():
    for audio, text, language in READINGS:
        for name, model in MODELS.items():
            statuses = [word["status"] for word in words_of(audio, text, language, model=model)]
            print(f"{language}, {name}: {statuses.count('aligned')} of {len(statuses)} words aligned")


def wrong_texts():
    """Learning is on throughout, so that it has its chance to take a wrong text for the right one."""
    refused = [not word_list(audio, LISTS[index - 1]) for index, audio in enumerate(LISTS)]
    print(f"word lists with another list: {sum(refused)} of {len(refused)} refused")
    refused = [
        not words_of(audio, text, code)
        for audio, *_ in READINGS
        for other, text, code in READINGS
        if other != audio
    ]
    print(f"readings with another's text: {sum(refused)} of {len(refused)} refused")


def wrong_clips():
    texts = griko_texts()
    for every in (1, 5):
        # Many of the sentences are said more than once, so a wrong text is one that shares no long word.
        given = [unlike(texts, index) if index % every == 0 else text for index, text in enumerate(texts)]
        for name, model in MODELS.items():
            refused = [not words for words in griko_clips(given, model=model)[::every]]
            print(
                f"Griko clips, 1 in {every} with another's text, {name}: "
                f"{sum(refused)} of {len(refused)} refused"
            )
    with tempfile.TemporaryDirectory() as folder:
        join_griko(joined := Path(folder) / "joined.wav")
        words = " ".join(texts).split()
        random.Random(0).shuffle(words)
        print(
            "Griko joined, with its words shuffled:",
            "accepted" if words_of(joined, " ".join(words), "mis") else "refused",
        )


def unlike(texts, index):
    own = {word for word in texts[index].lower().split() if len(word) > 3}
    others = texts[(index + 100) % len(texts) :] + texts
    return next(text for text in others if own.isdisjoint(text.lower().split()) and text != texts[index])


def wrong_words():
    """One word in twenty of Griko's is changed to another of the text's."""
    chance = random.Random(0)
    said = [text.split() for text in griko_texts()]
    vocabulary = sorted({word for words in said for word in words})
    printed = [
        [chance.choice(vocabulary) if chance.random() < 0.05 else word for word in words] for words in said
    ]
    for name, model in MODELS.items():
        aligned = defaultdict(list)
        for words, *texts in zip(
            griko_clips(map(" ".join, printed), model=model), said, printed, strict=True
        ):
            for word, right, given in zip(words or [None] * len(texts[0]), *texts, strict=True):
                aligned[right == given].append(bool(word) and word["status"] == "aligned")
        print(
            f"{name}: {np.mean(aligned[True]):.1%} of the right words are aligned, "
            f"and {sum(aligned[False])} of {len(aligned[False])} wrong ones"
        )


def sentences():
    """Join the sentences of Czech treebanks into running text, and find them again."""
    for path in sorted(DATA.glob("czech/*test.conllu.gz")):
        lines = re.findall(r"^# text = (.*[.?!][“”)]?)$", gzip.decompress(path.read_bytes()).decode(), re.M)
        ends = {end - 1 for end in accumulate(len(line) + 1 for line in lines)}
        for language in ("en", "cs"):
            document = split_sentences(" ".join(lines), language=language)
            found = {sentence.tokens[-1].end for sentence in document.sentences}
            print(
                f"{path.name}, as {language}: of {len(ends)} ends, {len(ends - found)} missed; "
                f"{len(found - ends)} added"
            )


def speed():
    """CPU seconds of whole commands for each minute of speech, beside English of about the same length."""

    def cost(name, folder, *options, repeats=2):
        with tempfile.TemporaryDirectory() as out:
            cpu_s = min(
                run_timed(EMPHORA, "align", folder, out, "--to", "json", "--jobs", "1", *options).cpu_s
                for _ in range(repeats)
            )
            minutes = (
                sum(json.loads(file.read_bytes())["duration_s"] for file in Path(out).glob("*.json")) / 60
            )
            for model in Path(out).glob("*.model"):
                print(f"the model has {model.stat().st_size / 1024:.0f} KB")
                (scratch / model.name).write_bytes(model.read_bytes())
        print(f"{name}: {minutes:.1f} minutes in {cpu_s:.1f} s of CPU")
        return cpu_s / minutes

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in ("english", "griko"):
            (scratch / folder).mkdir()
        chapters = sorted(DATA.glob("audiobooks/*/*.mp3"))[:4]
        with wave.open(str(scratch / "english/joined.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            for chapter in chapters:
                file.writeframes(to_int16(np.concatenate(list(read_blocks(chapter, RATE)))).tobytes())
        (scratch / "english/joined.txt").write_bytes(
            b"\n\n".join(each.with_suffix(".txt").read_bytes() for each in chapters)
        )
        join_griko(scratch / "griko/joined.wav")
        (scratch / "griko/joined.txt").write_text("\n".join(griko_texts()), encoding="utf-8")
        english = cost("English", scratch / "english")
        cost("Griko, learning it", scratch / "griko", "--language", "mis", repeats=1)
        learnt = cost(
            "Griko, once learnt", scratch / "griko", "--language", "mis", "--model", scratch / "mis.model"
        )
    print(f"once learnt, Griko runs at {english / learnt:.2f} of English's speed")


CHECKS = {
    check.__name__: check
    for check in (word_lists, griko, readings, wrong_texts, wrong_clips, wrong_words, sentences, speed)
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or CHECKS:
        CHECKS[chosen]()
