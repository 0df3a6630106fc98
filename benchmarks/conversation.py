"""How well overlapping talk is aligned, with a channel for each speaker and with timed utterances.

Two audiobook readers are cut into turns at their pauses, and laid over each other. A word is right if it
starts within 100 ms of where it does when its reader is aligned alone.

EMPHORA_DATA=... python benchmarks/conversation.py [--pairs N] [--first N] [CASE ...]
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy.signal import fftconvolve

import emphora
from corpus.audio.decode import read_blocks
from corpus.formats.alignments.textgrid import format_textgrid

RATE = 16000
SPEAKERS = ("Ann", "Bob")


class Turn(NamedTuple):
    speaker: int
    start_s: float
    end_s: float
    text: str
    starts: list[float]


@cache
def phrases(chapter):
    """Cut a chapter's opening at its pauses: the samples, text and words' starts of each phrase."""
    samples = np.concatenate(list(islice(read_blocks(chapter, RATE), 30)))[: 70 * RATE]
    samples *= 0.05 / samples.std()
    words = [word for word in emphora.align(samples, chapter.with_suffix(".txt"), RATE) if word.start_s]
    cuts = [at for at in range(1, len(words)) if words[at].start_s - words[at - 1].end_s > 0.15]
    found = []
    for own in (words[first:stop] for first, stop in pairwise([0, *cuts])):
        if all(word.status == "aligned" and word.word.isalpha() for word in own):
            start_s = max(0, own[0].start_s - 0.07)
            clip = samples[int(start_s * RATE) : int((own[-1].end_s + 0.07) * RATE)]
            text = " ".join(word.word for word in own)
            found.append((clip, f"{text[0].upper()}{text[1:]}.", [word.start_s - start_s for word in own]))
    return found


def converse(chapters, style, random):
    """Return each speaker's samples, and the turns in the order of their starts."""
    waiting, free_s, turns, clips = [list(phrases(each)) for each in chapters], [0.3, 0.5], [], []
    speaker = 0
    while all(waiting):
        clip, text, starts = waiting[speaker].pop(0)
        own_s, other_s = free_s[speaker] + random.uniform(0.1, 0.5), free_s[1 - speaker]
        lead_s = {"apart": -0.3, "overlapping": random.uniform(0.2, 1.0), "at once": 99}[style]
        start_s = round(max(own_s, other_s - lead_s), 2)
        free_s[speaker] = start_s + len(clip) / RATE
        turns.append(Turn(speaker, start_s, free_s[speaker], text, [start_s + each for each in starts]))
        clips.append(clip)
        speaker = int(np.argmin(free_s))
    voices = np.zeros((2, int((max(free_s) + 0.5) * RATE)), np.float32)
    for turn, clip in zip(turns, clips, strict=True):
        voices[turn.speaker, round(turn.start_s * RATE) :][: len(clip)] = clip
    return voices, sorted(turns, key=lambda turn: turn.start_s)


def recorded(voices, bleed_db, random):
    """Mix to mono, or give each a microphone that hears the other through a room, at unequal gains."""
    if bleed_db is None:
        return voices.sum(axis=0) + random.normal(0, 3e-4, voices.shape[1])
    channels = []
    for own, other in (voices, voices[::-1]):
        room = random.normal(0, 1, RATE // 3) * np.exp(-np.arange(RATE // 3) / (0.05 * RATE))
        room[:80], room[80] = 0, np.linalg.norm(room)
        heard = fftconvolve(other, room / np.linalg.norm(room))[: len(own)]
        channels.append(own + 10 ** (bleed_db / 20) * heard + random.normal(0, 3e-4, len(own)))
    return np.stack([channels[1], 0.4 * channels[0]], axis=1)


def timed(turns, times, random):
    """Return the turns with the times that the transcript gives them."""
    spans = np.array([turn[1:3] for turn in turns])
    changed = {
        "exact": lambda: spans,
        "rough": lambda: spans + random.uniform(-0.4, 0.4, spans.shape),
        "late": lambda: spans + 4,
        "drifting": lambda: spans * 25 / 23.976,
        "wrong": lambda: np.arange(len(spans))[:, None] * 2.0 + [0, 2],
    }[times]()
    return [
        turn._replace(start_s=max(a, 0), end_s=max(b, a + 0.1))
        for turn, (a, b) in zip(turns, changed, strict=True)
    ]


def write_text(folder, turns, times, random):
    if times is None:
        (path := folder / "talk.txt").write_text("".join(f"{SPEAKERS[x.speaker]}: {x.text}\n" for x in turns))
        return path
    turns = timed(turns, times, random)
    tiers = {name: [x[1:4] for x in turns if x.speaker == number] for number, name in enumerate(SPEAKERS)}
    (path := folder / "talk.TextGrid").write_text(format_textgrid(tiers))
    return path


def score(chapters, style, bleed_db, times, text):
    random = np.random.default_rng(0)
    voices, turns = converse(chapters, style, random)
    if text == "some":
        turns = turns[::5]
    if text in ("swapped", "wrong"):  # every third turn, or each, has the words of another
        wrong = [text for _, text, _ in phrases(chapters[0])[::-1]]
        for at in range(0, len(turns), 3 if text == "swapped" else 1):
            words = (said := wrong[at % len(wrong)]).split()
            turns[at] = (
                turns[at]._replace(text=said, starts=[-1] * len(words))
                if said != turns[at].text
                else turns[at]
            )
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(audio := Path(folder, "talk.wav"), recorded(voices, bleed_db, random), RATE)
        transcript, started = write_text(Path(folder), turns, times, random), time.process_time()
        try:
            speech = emphora.align(audio, transcript)
        except emphora.EmphoraError:
            return Counter(words=sum(len(turn.starts) for turn in turns), refused=1)
    counts = Counter(cpu_s=time.process_time() - started, audio_s=speech.duration_s)
    counts["unmatched_s"] = sum(end - start for start, end in speech.unmatched)
    for number, name in enumerate(SPEAKERS):
        truth = [start for turn in turns if turn.speaker == number for start in turn.starts]
        for word, start_s in zip([word for word in speech if word.speaker == name], truth, strict=True):
            is_right = word.start_s is not None and abs(word.start_s - start_s) < 0.1
            counts["words"] += start_s >= 0
            counts["right" if is_right else "misplaced"] += word.status == "aligned"
            counts["unspoken"] += word.status == "unspoken" and start_s >= 0
    return counts


# The style of talk, the bleed in dB (None for mono), the transcript's times, and what it holds.
CASES = {
    "mono, no overlap, no times": ("apart", None, None, "all"),
    "mono, no times": ("overlapping", None, None, "all"),
    "stereo, no bleed": ("overlapping", -90, None, "all"),
    "stereo, bleed at -15 dB": ("overlapping", -15, None, "all"),
    "stereo, bleed at -8 dB": ("overlapping", -8, None, "all"),
    "stereo, both at once, bleed at -15 dB": ("at once", -15, None, "all"),
    "stereo, bleed at -15 dB, exact times": ("overlapping", -15, "exact", "all"),
    **{
        f"mono, {x} times": ("overlapping", None, x, "all") for x in "exact rough late drifting wrong".split()
    },
    "mono, both at once, exact times": ("at once", None, "exact", "all"),
    "mono, a fifth transcribed, no times": ("apart", None, None, "some"),
    "mono, a fifth transcribed, exact times": ("apart", None, "exact", "some"),
    "mono, a third of the text wrong, no times": ("apart", None, None, "swapped"),
    "mono, a third of the text wrong, exact times": ("apart", None, "exact", "swapped"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="Words in the names of the cases to run.")
    parser.add_argument("--pairs", type=int, default=5, help="How many pairs of readers.")
    parser.add_argument("--first", type=int, default=0, help="The first pair.")
    options = parser.parse_args()
    books = sorted(Path(os.environ["EMPHORA_DATA"]).glob("audiobooks/*/"))
    chapters = [min(book.glob("*.mp3")) for book in books]
    pairs = list(zip(chapters[::2], chapters[1::2], strict=False))[options.first :][: options.pairs]
    print("| Case | Words | Aligned, right | Aligned, wrong | Unspoken | Unmatched | Times real time |")
    print("|---" * 7 + "|")
    for name, case in CASES.items():
        if not options.cases or any(each in name for each in options.cases):
            total = sum((score(pair, *case) for pair in pairs), Counter())
            shares = [f"{total[key] / total['words']:.1%}" for key in ("right", "misplaced", "unspoken")]
            shares += [f"{total['unmatched_s']:.0f} s", f"{total['audio_s'] / (total['cpu_s'] or 1):.0f}"]
            name += f" ({total['refused']} refused)" * bool(total["refused"])
            print(f"| {name} | {total['words']} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
