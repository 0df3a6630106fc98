"""The accuracy of the words' pitch and prominence. prosody.py runs these."""

import csv
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import parselmouth
import soundfile

from corpus.audio.decode import read_blocks
from corpus.audio.tracks import FRAME_RATE, RATE
from corpus.labels.agreement import area_under_curve
from corpus.runs.tracks import measured_tracks

OPENING_S = 60  # of each recording, for Praat's sake


def samples_of(audio, seconds=np.inf):
    blocks = []
    for block in read_blocks(Path(audio), RATE):
        blocks.append(block)
        if sum(map(len, blocks)) > seconds * RATE:
            break
    return np.concatenate(blocks)


def octave_spans(db):
    """Count the words whose pitch spans over an octave, and those of them that a check finds false.

    A span is false if pitch steps by over half an octave within 30 ms, or if Praat, searching from 0.7 times
    the speaker's baseline up to 800 Hz, puts its highest or lowest frame over 3 semitones away.
    """
    query = "select alignment_id, id, (select audio from passages where passage_id = id) from store.passage"
    passages = {alignment: rest for alignment, *rest in db.connection.execute(query)}
    counts = np.zeros(3, int)
    for alignment, voices in measured_tracks(db.connection, list(passages), 1):
        passage, audio = passages[alignment]
        sound = parselmouth.Sound(samples_of(audio, OPENING_S).astype(float), RATE)
        for label, voice in voices.items():
            words = db.sql(
                "select start_s, end_s from words where passage_id = %s and f0_hz > 0 and end_s < %s "
                "and coalesce(speaker_label, '') = %s",
                [passage, OPENING_S, label],
            )
            spans = [np.arange(*np.rint(np.multiply(word, FRAME_RATE)).astype(int)) for word in words]
            spans = [frames[frames < len(voice.f0_hz)] for frames in spans]
            voiced = [frames[voice.f0_hz[frames] > 0] for frames in spans]
            wide = [frames for frames in voiced if len(frames) and np.ptp(np.log2(voice.f0_hz[frames])) > 1]
            theirs = wide and sound.to_pitch(0.01, 0.7 * voice.baseline_hz, 800)
            counts += len(spans), len(wide), sum(is_false(each, voice.f0_hz[each], theirs) for each in wide)
    words, wide, false = counts
    print(f"{words:,} words: {wide / words:.1%} span over an octave, {false / words:.2%} falsely")


def is_false(frames, hertz, theirs):
    if (np.abs(np.diff(np.log2(hertz)))[np.diff(frames) <= 3] > 0.5).any():
        return True
    ends = [hertz.argmin(), hertz.argmax()]
    others = [theirs.get_value_at_time((frame + 0.5) / FRAME_RATE) for frame in frames[ends]]
    return bool((np.abs(np.log2(hertz[ends] / others)) > 0.25).any())


def clips_and_chapters(db, scratch):
    """Cut each chapter into its sentences, ingest those as a speaker's clips, and compare the words."""
    whole, folders = {}, set()
    query = "select lowercase, emphatic, f0_hz, f0_mean_st from words where {} = %s order by position"
    for passage, audio in db.sql("select passage_id, audio from passages"):
        samples, folder = samples_of(audio), scratch / "clips" / f"chapter {passage}"
        folder.mkdir(parents=True)
        folders.add(folder)
        sentences = "select sentence_id, text, start_s, end_s from sentences where passage_id = %s and usable"
        for sentence, text, start_s, end_s in db.sql(sentences, [passage]):
            clip = samples[max(round((start_s - 0.05) * RATE), 0) : round((end_s + 0.05) * RATE)]
            soundfile.write(folder / f"{sentence}.wav", clip, RATE)
            (folder / f"{sentence}.txt").write_text(text, "utf-8")
            whole[str(sentence)] = list(db.sql(query.format("sentence_id"), [sentence]))
    db.ingest(sorted(folders), jobs=1)
    pairs = [
        (*a[1:], *b[1:])
        for name, words in whole.items()
        if len(cut := list(db.sql(query.format("passage"), [name]))) == len(words)
        for a, b in zip(words, cut, strict=True)
    ]
    labels, hertz, heights = (np.array(pairs, float)[:, [n, n + 3]] for n in range(3))
    labels, voiced = labels[~np.isnan(labels).any(axis=1)], ~np.isnan(hertz).any(axis=1)
    shifts = np.diff(heights[voiced])
    print(
        f"{len(labels):,} words: {np.mean(labels[:, 0] == labels[:, 1]):.1%} of labels equal, "
        f"{labels[labels[:, 0] == 1, 1].mean():.1%} of emphatic words keep theirs; f0_mean_st differs by "
        f"{np.abs(shifts).mean():.2f} semitones on average, "
        f"and by under 0.5 in {np.mean(abs(shifts) < 0.5):.1%}"
    )
    shutil.rmtree(scratch / "clips")


def main_stress(db, lab, scratch):
    """Tell the verb from the object as the main stress, as shipped and as learnt from all other speakers."""
    with (lab / "main-stress.csv").open() as file:
        heard = list(csv.DictReader(file))
    with (lab / "trials.csv").open() as file:
        contours = {row["passage"]: row["contour"] for row in csv.DictReader(file)}
    speakers = dict(db.sql("select distinct passage, speaker from words").rows)
    fold_of = {name: number for number, name in enumerate(sorted(set(speakers.values())))}

    def scores(run):
        rows = db.sql("select passage, position, coalesce(prominence, level) from words", run=run)
        return {(passage, str(position)): score for passage, position, score in rows}

    methods = {run: scores(run) for run in ("paper", "prominence")} | {"learnt": {}}
    for fold in fold_of.values():
        held = {passage for passage, speaker in speakers.items() if fold_of[speaker] == fold}
        lines = [",".join(row.values()) for row in heard if row["passage"] not in held]
        (table := scratch / "stress.csv").write_text("\n".join([f"passage,position,fold_{fold}", *lines]))
        db.annotate(table)
        learnt = scores(db.label(learn_from=f"fold_{fold}"))
        methods["learnt"] |= {key: score for key, score in learnt.items() if key[0] in held}
    for name, found in methods.items():
        trials = defaultdict(list)
        for row in heard:
            trials[row["passage"]].append(
                (found.get((row["passage"], row["position"])), row["main_stress"] == "1")
            )
        trials = {key: words for key, words in trials.items() if all(each[0] is not None for each in words)}
        lead = np.array([words[-1][0] - words[1][0] for words in trials.values()])
        on_object = np.array([words[-1][1] for words in trials.values()])
        right, low = (lead > 0) == on_object, [contours[key] == "Contradiction Contour" for key in trials]
        values, stressed = zip(*(word for words in trials.values() for word in words), strict=True)
        print(
            f"{name:10} {len(trials)} trials, {sum(~on_object)} on the verb: AUC of object minus verb "
            f"{area_under_curve(on_object, lead):.3f}, "
            f"of all words {area_under_curve(stressed, values):.3f}; "
            f"right in {right.mean():.0%}, and in {right[low].mean():.0%} of contradiction contours"
        )
