"""How the aligner fares on short clips, with their own texts and with another trial's.

EMPHORA_DATA=... python benchmarks/clips.py
"""

import os
import random
from collections import Counter
from pathlib import Path

from alignment_scores import bare_words

from corpus.align.recording import align_takes, prepare
from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.records.timing import Status
from corpus.text.lexicon import Lexicon

DATA = Path(os.environ["EMPHORA_DATA"])


def count(folder, mispaired, together):
    """Count the clips stored and the words aligned. Of another trial's text, only words that differ count."""
    audios, chance = sorted(folder.glob("*.flac")), random.Random(0)
    said = given = [read_document(audio.with_suffix(".lab")) for audio in audios]
    if mispaired:
        given = [
            chance.choice([other for other in said if bare_words(other) != bare_words(own)]) for own in said
        ]
    takes = [prepare(audio, text, Lexicon()) for audio, text in zip(audios, given, strict=True)]
    results = align_takes(takes) if together else [align_takes([take])[0] for take in takes]
    counts = Counter(clips=len(takes))
    for own, text, result in zip(said, given, results, strict=True):
        counted = [
            index
            for index, word in enumerate(bare_words(text))
            if not mispaired or word not in bare_words(own)
        ]
        counts["words"] += len(counted)
        if not isinstance(result, EmphoraError):
            counts["stored"] += 1
            counts["aligned"] += sum(result.words[index].status is Status.ALIGNED for index in counted)
    return counts


def report(name, folders, mispaired=False):
    for together in (True, False):
        counts = sum((count(folder, mispaired, together) for folder in folders), Counter())
        print(
            f"{name}, {'together' if together else 'each alone'}: "
            f"{counts['stored']} of {counts['clips']} stored; "
            f"{counts['aligned'] / counts['words']:.1%} of {counts['words']:,} words aligned"
        )


if __name__ == "__main__":
    speakers = sorted(DATA.glob("lab/speech/*"))
    report("lab clips", speakers)
    report("lab clips with another trial's text", speakers, mispaired=True)
    report("hard clips", [DATA / "conversation" / "hard-clips"])
