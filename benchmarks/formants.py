"""Formants against known values on synthetic vowels, and against fasttrackpy on TIMIT.

    python benchmarks/formants.py synthetic
    python benchmarks/formants.py timit [--peer PYTHON]       PYTHON has fasttrackpy installed

TIMIT's own phone boundaries are imported, and both trackers are scored on the same vowels: monophthongs of at
least 50 ms, the shortest that fasttrackpy takes. Formants at the midpoint are normalised by speaker, and a
linear discriminant that was fitted on the other speakers names each vowel. Separation is the variance between
the vowel classes over that within them. Times are CPU seconds of one whole process each, on one thread.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from synthetic_vowels import RATE, SECONDS, SOURCES, VOICES, vowels_of

import corpus
from corpus.audio.formants import choose_ceiling, cut_frames, formants_of
from corpus.formats.alignments.textgrid import format_textgrid
from corpus.prosody.formant_names import MIDPOINT, POINTS

CLASSES = "iy ih ey eh ae aa ao ah ow uh uw er".split()
VOWELS = """
    select audio, start_s, end_s, phone, phones.speaker, f1_hz, f2_hz, f3_hz
    from phones join passages using (passage_id) where is_vowel and end_s - start_s >= 0.05 order by 1, 2
"""
# As fasttrackpy's own process_audio_textgrid does it, with its defaults, but in one process.
PEER = """
import functools, json, sys, warnings, fasttrackpy, parselmouth
warnings.simplefilter("ignore")
read = functools.lru_cache(1)(parselmouth.Sound)
for audio, start, end in json.load(sys.stdin):
    part = read(audio).extract_part(start - 0.0125, end + 0.0125)
    track = fasttrackpy.CandidateTracks(sound=part).winner.smoothed_formants
    print(*track[:3, track.shape[1] // 2])
"""


def synthetic(_):
    print("voice     source     ceiling   mean error, %   greatest, %    over 3%")
    for source in SOURCES:
        for voice in VOICES:
            sounds, known = vowels_of(voice, source)
            frames = np.array([cut_frames(sound, SECONDS * np.array(POINTS) / 100) for sound in sounds])
            ceiling = choose_ceiling(frames[:, [MIDPOINT]])
            errors = 100 * np.abs(formants_of(frames, ceiling)[:, MIDPOINT] / known - 1)
            mean, most = (" ".join(f"{each:4.1f}" for each in row) for row in (errors.mean(0), errors.max(0)))
            print(f"{voice:9} {source:10} {ceiling:7.0f}  {mean}  {most}  {(errors > 3).sum():3} of 30")


def timed(command, given=""):
    """Return a process's output, and the CPU time of it and its workers."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True, env=one_thread)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def write_grids(data, folder):
    for audio in sorted(data.glob("speech/*/*.flac")):
        (own := folder / audio.parent.name).mkdir(exist_ok=True)
        (own / "book.toml").write_text(f'title = "{own.name}"')
        (own / audio.name).symlink_to(audio)
        tiers = {}
        for tier, suffix in (("words", "wrd"), ("phones", "phn")):
            lines = (data / "boundaries" / own.name / f"{audio.stem}.{suffix}").read_text().splitlines()
            tiers[tier] = [
                (int(start) / RATE, int(end) / RATE, text) for start, end, text in map(str.split, lines)
            ]
        (own / f"{audio.stem}.TextGrid").write_text(format_textgrid(tiers, end_s=tiers["phones"][-1][1]))


def report(name, formants, classes, speakers, seconds):
    scores = formants.copy()
    for own in (speakers == each for each in set(speakers)):
        scores[own] = np.nan_to_num((scores[own] - np.nanmean(scores[own], 0)) / np.nanstd(scores[own], 0))
    scores, classes, speakers = (each[np.isin(classes, CLASSES)] for each in (scores, classes, speakers))
    figures = []
    for values in (scores[:, :2], scores):
        named = cross_val_predict(
            LinearDiscriminantAnalysis(), values, classes, groups=speakers, cv=LeaveOneGroupOut()
        )
        within = values - np.array([values[classes == each].mean(axis=0) for each in classes])
        separation = np.trace(np.linalg.solve(np.cov(within.T), np.cov((values - within).T)))
        figures.append(f"{(named == classes).mean():.1%} named, separation {separation:.2f}")
    print(f"{name}, {len(classes)} vowels. F1 and F2: {figures[0]}. With F3: {figures[1]}. {seconds:.1f} s")


def timit(arguments):
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch)).chmod(0o755)
        (grids := folder / "timit").mkdir()
        write_grids(Path(os.environ["EMPHORA_DATA"]) / "timit", grids)
        emphora, db = [Path(sys.executable).with_name("emphora")], ["--db", folder / "db"]
        try:
            subprocess.run(
                [*emphora, "import", grids, "--jobs", "1", *db], check=True, stdout=subprocess.DEVNULL
            )
            _, seconds = timed([*emphora, "measure", "--formants", "--jobs", "1", *db])
            with corpus.open(db[1]) as opened:
                rows = list(opened.sql(VOWELS))
                [(measured,)] = opened.sql("select count(f1_hz) from phones")
        finally:
            subprocess.run([*emphora, "db", "stop", *db], check=False)
        classes, speakers = (np.array([row[index] for row in rows]) for index in (3, 4))
        print(f"Emphora's time is for all {measured} vowels, and fasttrackpy's for {len(rows)}.")
        report("Emphora", np.array([row[5:] for row in rows], float), classes, speakers, seconds)
        if arguments.peer:
            output, theirs = timed([arguments.peer, "-c", PEER], json.dumps([row[:3] for row in rows]))
            report("fasttrackpy", np.loadtxt(output.splitlines()), classes, speakers, theirs)
            print(f"{theirs / seconds:.0f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["synthetic", "timit"])
    parser.add_argument("--peer", help="a Python that has fasttrackpy")
    given = parser.parse_args()
    {"synthetic": synthetic, "timit": timit}[given.part](given)
