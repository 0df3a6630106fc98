"""How exact and how truthful the aligner is, on the real recordings of the data folder.

EMPHORA_DATA=... python benchmarks/alignment.py [CHECK ...]
"""

import os
import sys
import tempfile
import wave
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from alignment_scores import count_right, misprint, read_utterances, timit_errors

from corpus.align.aligner import align
from corpus.align.recording import align_recording, matches, warm_up
from corpus.align.sphinx.features import RATE, compute_cepstra
from corpus.audio.clips import to_int16
from corpus.audio.decode import read_blocks
from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.records.timing import Status
from corpus.support.jobs.pool import run_jobs
from corpus.text.lexicon import Lexicon, pronounce

DATA = Path(os.environ["EMPHORA_DATA"])
CHAPTERS = sorted(DATA.glob("audiobooks/*/*.mp3"))
# The LibriVox notice and the book's title end here; the reader then says "Chapter 1".
NOTICE_END_S = 23.0


def on_all_cores(job, tasks):
    results = dict(run_jobs(job, tasks, None, warm_up))
    for result in results.values():
        if isinstance(result, EmphoraError):
            raise result
    return [results[task] for task in tasks]


def aligned(audio, text, aligner="emphora"):
    document = read_document(text)
    return document, align_recording(audio, document, Lexicon(), aligner)


def unchecked(audio, text):
    """Without the check that refuses a recording in which too little was found."""
    document = read_document(text)
    return document, align(compute_cepstra(read_blocks(audio, RATE)), pronounce(document, Lexicon()))


def share(part, whole):
    return f"{100 * part / whole:.2f}%"


def timit_sentence(aligner, audio):
    boundaries = DATA / "timit" / "boundaries" / audio.parent.name / f"{audio.stem}.wrd"
    return timit_errors(boundaries, *aligned(audio, audio.with_suffix(".txt"), aligner))


def timit():
    for aligner in ("emphora", "pocketsphinx"):
        sentences = on_all_cores(partial(timit_sentence, aligner), sorted(DATA.glob("timit/speech/*/*.flac")))
        errors = np.abs(np.concatenate(sentences)) * 1000
        print(
            f"TIMIT, {aligner}: mean {errors[np.isfinite(errors)].mean():.1f} ms, "
            f"{share((errors <= 20).sum(), len(errors))} within 20 ms, "
            f"{share((errors <= 50).sum(), len(errors))} within 50 ms; "
            f"{np.isinf(errors).sum()} of {len(errors):,} boundaries not timed"
        )


def chapter_counts(pair, spoil=None):
    audio, text = pair
    with tempfile.TemporaryDirectory() as folder:
        heard = spoil(audio, Path(folder) / "spoilt.wav") if spoil else audio
        return count_right(*unchecked(heard, text), read_utterances(DATA, audio.stem))


def report_chapters(name, pairs, spoil=None):
    counts = sum(on_all_cores(partial(chapter_counts, spoil=spoil), pairs), Counter())
    print(
        f"{name}: precision {share(counts['right'], counts['aligned'])}, "
        f"recall {share(counts['right'], counts['spoken'])} of {counts['spoken']:,} spoken words"
    )


def chapters():
    report_chapters("text as spoken", [(audio, audio.with_suffix(".txt")) for audio in CHAPTERS])
    report_chapters(
        "text as printed", [(a, DATA / "reference" / "printed" / f"{a.stem}.txt") for a in CHAPTERS]
    )
    whole = [(audio, DATA / "reference" / "whole-books" / f"{audio.parent.name}.txt") for audio in CHAPTERS]
    report_chapters("whole books", [(audio, text) for audio, text in whole if text.exists()])


def spoilt(audio, path, rate=RATE, gain_db=0, noise_db=-200):
    samples = np.concatenate(list(read_blocks(audio, rate)))
    samples += np.random.default_rng(0).normal(0, samples.std() * 10 ** (noise_db / 20), len(samples))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(to_int16(samples * 10 ** (gain_db / 20)).tobytes())
    return path


def poor_audio():
    pairs = [(audio, DATA / "reference" / "printed" / f"{audio.stem}.txt") for audio in CHAPTERS[::3]]
    report_chapters("as printed, 8 kHz", pairs, partial(spoilt, rate=8000))
    report_chapters("as printed, 45 dB quieter", pairs, partial(spoilt, gain_db=-45))
    report_chapters("as printed, white noise 10 dB below the speech", pairs, partial(spoilt, noise_db=-10))


def published_recording(audio):
    text = next(path for path in map(audio.with_suffix, (".txt", ".xhtml")) if path.exists())
    words = aligned(audio, text)[1].words
    timed = [index for index, word in enumerate(words) if word.start_s is not None]
    # This recording stops long before its text does.
    spoken = words[: timed[-1] + 1] if audio.stem == "mobydick" else words
    return sum(word.status is Status.ALIGNED for word in spoken), len(spoken), words[timed[0]].start_s


def published():
    for folder in ("unedited", "ljspeech/audio", "interviews"):
        recordings = sorted((DATA / folder).glob("*.mp3"))
        results = on_all_cores(published_recording, recordings)
        good, spoken, _ = map(sum, zip(*results, strict=True))
        worst = min(results, key=lambda result: result[0] / result[1])
        print(f"{folder}: {share(good, spoken)} of {spoken:,} words aligned; worst file {share(*worst[:2])}")
        for audio, (_, _, first_s) in zip(recordings, results, strict=True):
            if audio.stem == "mobydick":
                print(f"  mobydick: first word at {first_s} s; the notice ends by {NOTICE_END_S} s")


def wrong_pair(pair):
    alignment = unchecked(*pair)[1]
    counts = Counter(words=len(alignment.words), pairs=1)
    counts["aligned"] = sum(word.status is Status.ALIGNED for word in alignment.words)
    counts["refused"] = not matches(alignment)
    return counts


def wrong_text():
    for name, audios in (
        ("chapter", CHAPTERS),
        ("sentence", sorted(DATA.glob("timit/speech/*/s[ix]*.flac"))),
    ):
        texts = [audio.with_suffix(".txt") for audio in audios]
        counts = sum(
            on_all_cores(wrong_pair, list(zip(audios, texts[1:] + texts[:1], strict=True))), Counter()
        )
        print(
            f"another {name}'s text: {counts['refused']} of {counts['pairs']} refused; "
            f"{share(counts['aligned'], counts['words'])} of words aligned before that check"
        )


def misprinted_chapter(audio):
    document, kinds = misprint(read_document(audio.with_suffix(".txt")), f"held out {audio.stem}")
    alignment = align_recording(audio, document, Lexicon())
    outcomes = []
    for kind, before, word in zip(kinds[1:], alignment.words, alignment.words[1:], strict=False):
        outcome = word.status.value
        if kind == "after omission":
            both = before.status is word.status is Status.ALIGNED
            missed = both and not any(
                before.end_s <= span.start_s < word.start_s for span in alignment.unmatched
            )
            kind, outcome = "omitted", "missed" if missed else "noticed"
        outcomes.append((kind, outcome))
    return outcomes


def misprints():
    counts = defaultdict(Counter)
    for outcomes in on_all_cores(misprinted_chapter, CHAPTERS):
        for kind, outcome in outcomes:
            counts[kind][outcome] += 1
    for kind, outcomes in sorted(counts.items()):
        shares = (
            f"{share(count, outcomes.total())} {outcome}" for outcome, count in sorted(outcomes.items())
        )
        print(f"{outcomes.total():,} words {kind}: {', '.join(shares)}")


CHECKS = {check.__name__: check for check in (timit, chapters, published, wrong_text, misprints, poor_audio)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        CHECKS[name]()
