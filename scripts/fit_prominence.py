"""Fit and evaluate corpus/labels/data/prominence.txt: `python scripts/fit_prominence.py --db CORPUS`.

CORPUS holds EMPHORA_DATA's audiobooks, and has `paper` labels. The reference is the Helsinki Prosody Corpus
(Talman et al. 2019, CC BY 4.0). Models that hear pitch also learn from the same speech with other tunes
(tunes.py). Each reader is scored by trees that were fitted without them.
"""

import argparse
import csv
import json
import os
import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import combinations, groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from tunes import retuned

import corpus
from corpus.audio.tracks import read_tracks
from corpus.labels.cues import Evidence, as_matrix, design
from corpus.labels.learning import fit_to_shares
from corpus.labels.prominence import blend, score_with
from corpus.labels.recipe import PROMINENCE_WEIGHTS, TOP_PROMINENCE, LabelRecipe, ProsodicCue
from corpus.prosody.features import NAMES
from corpus.prosody.words import TimedWord, measure_words, speakers_tracks
from corpus.records.timing import Phone

WORDS = """
    select passage_id, position, passage, speaker, word, lowercase, status = 'aligned' as aligned,
        sentence_id, start_s, end_s, coalesce(level, 0) as level, emphatic is true as emphatic, print_emphasis
    from words where start_s is not null order by passage collate "C", position
"""
PHONES = "select passage_id, position, phone, start_s, end_s from phones order by start_s"
PAUSE_S = 0.15
FEWEST_WORDS = 100  # for a reader to have an AUC of their own
FOLDS, DRAWS = 4, 5  # of readers, and of tunes for each phrase
GROWTH = {"count": 100, "leaves": 5, "rate": 0.18, "leaf_size": 40, "feature_share": 0.2}
TUNED_GROWTH = GROWTH | {"count": 150, "leaves": 4, "rate": 0.15, "feature_share": 0.1}
ACCENT_SHARE = 0.25
SCORED = (
    "duration+pitch+energy+phones",
    "duration+pitch+energy",
    "pitch+energy",
    "duration+phones",
    "duration",
)
EVIDENCE = [
    Evidence(cues, phones)
    for size in (3, 2, 1)
    for cues in combinations(ProsodicCue, size)
    for phones in (True, False)
    if ProsodicCue.DURATION in cues or not phones
]


def read_table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def bare(word):
    return re.sub(r"\W", "", word.lower())


def add_reference(words, utterances, reference):
    """Give each word its `truth`, or NaN, and mark those whose pause is a splice."""
    for word in words:
        word["truth"], word["spliced"] = np.nan, False
    last = None
    for utterance in utterances:
        start, end = float(utterance["start"]), float(utterance["end"])
        heard = [word for word in words if start <= (word["start_s"] + word["end_s"]) / 2 < end]
        if last and utterance["book_words_skipped_before"] != "0":
            last["spliced"] = True
        last = heard[-1] if heard else last
        rows = reference[utterance["utt"]]
        texts = ([bare(each["word"]) for each in side] for side in (rows, heard))
        for there, here, size in SequenceMatcher(None, *texts, autojunk=False).get_matching_blocks():
            for row, word in zip(rows[there : there + size], heard[here:], strict=False):
                if word["aligned"] and row["prominence"] != "NA":
                    word["truth"] = int(row["prominence"])


def load(db, data):
    """Columns of words, and their measures with and without phones. Retuned copies follow each chapter."""
    reference, phones = defaultdict(list), defaultdict(list)
    for row in read_table(data / "reference" / "prominence.tsv"):
        reference[row["utt"]].append(row)
    with corpus.open(db) as opened:
        rows = opened.sql(WORDS, run="paper").dicts()
        audio = dict(opened.sql("select passage_id, audio from passages", run="paper").rows)
        for passage, position, *phone in opened.sql(PHONES, run="paper"):
            phones[passage, position].append(Phone(*phone))
    kept, tables, random = [], {True: [], False: []}, np.random.default_rng(0)
    for (passage, name), group in groupby(rows, itemgetter("passage_id", "passage")):
        if not (utterances := data / "reference" / "utterances" / f"{name}.tsv").exists():
            continue
        words, tracks = list(group), read_tracks(Path(audio[passage]))
        add_reference(words, read_table(utterances), reference)
        timed = [
            TimedWord(w["word"], w["start_s"], w["end_s"], "", phones[passage, w["position"]]) for w in words
        ]
        truth, sentences = (np.array([word[name] for word in words]) for name in ("truth", "sentence_id"))
        versions = [(timed, tracks, truth)]
        if not np.isnan(truth).all():
            voice = speakers_tracks(timed, tracks)[""]
            versions += [retuned(timed, truth, sentences, voice, random) for _ in range(DRAWS)]
        # Every version is heard against the reader's own baselines.
        baselines = {}
        for draw, (said, heard, classes) in enumerate(versions):
            kept += [
                word | {"truth": each, "natural": not draw, "sentence_id": f"{word['sentence_id']} {draw}"}
                for word, each in zip(words, classes, strict=True)
            ]
            tables[True].append(measure_words(said, heard, baselines=baselines))
            bare_words = [word._replace(phones=()) for word in said]
            tables[False].append(measure_words(bare_words, heard, baselines=baselines))
    measures = {
        key: dict(zip(NAMES, np.concatenate(each, dtype=float).round(4).T, strict=True))
        for key, each in tables.items()
    }
    return {name: np.array([word[name] for word in kept]) for name in kept[0]}, measures


def fit(words, inputs, evidence, readers):
    """The model from the words of `readers`: sets of trees, each with its share of the score."""
    known, classes = readers & ~np.isnan(words["truth"]), words["truth"]
    natural = known & words["natural"]
    if ProsodicCue.PITCH not in evidence.cues:
        return [(1, fit_to_shares(inputs[natural], classes[natural] / TOP_PROMINENCE, **GROWTH))]
    # The tunes teach which word is strongest, but blur which words have an accent at all.
    accented = fit_to_shares(inputs[natural], np.minimum(classes[natural], 1), **GROWTH)
    tuned = fit_to_shares(inputs[known], classes[known] / TOP_PROMINENCE, **TUNED_GROWTH)
    # As many words are to be emphatic as the reference has in its top class.
    sure = ACCENT_SHARE * score_with(accented, inputs[natural])
    needed = ((LabelRecipe.cutoff - sure) / (1 - ACCENT_SHARE) / TOP_PROMINENCE).clip(1e-6, 1 - 1e-6)
    shift = np.quantile(logit(needed) - tuned.log_odds(inputs[natural]), np.mean(classes[natural] == 2))
    return [
        (ACCENT_SHARE, accented),
        (1 - ACCENT_SHARE, tuned._replace(baseline=round(tuned.baseline + shift, 5))),
    ]


def report(words, pauses, methods):
    truth, known = words["truth"], ~np.isnan(words["truth"])
    readers = [known & (words["speaker"] == name) for name in np.unique(words["speaker"][known])]
    unspliced = known & ~words["spliced"]
    final, inner = unspliced & (pauses >= PAUSE_S), unspliced & (pauses < PAUSE_S)
    last = known & np.r_[words["sentence_id"][1:] != words["sentence_id"][:-1], True]

    def auc(scores, chosen):
        return roc_auc_score(truth[chosen] > 0, scores[chosen])

    print(f"{known.sum()} words of {len(readers)} readers; {final.sum()} before a pause that is no splice")
    print(
        "class 2: {:.1%} inner, {:.1%} final, {:.1%} last in a sentence".format(
            *(np.mean(truth[each] == 2) for each in (inner, final, last))
        )
    )
    print(f"{'':30}   AUC  worst reader  AUC final  emphatic: inner  final   last  of class 0: inner  final")
    for name, (scores, emphatic) in methods.items():
        worst = min(auc(scores, own) for own in readers if own.sum() >= FEWEST_WORDS)
        shares = [
            emphatic[chosen].mean()
            for chosen in (inner, final, last, inner & (truth == 0), final & (truth == 0))
        ]
        print(f"{name:30} {auc(scores, known):.3f} {worst:13.3f} {auc(scores, final):10.3f}", end=" ")
        print("{:16.1%} {:6.1%} {:6.1%} {:18.1%} {:6.1%}".format(*shares))

    print("\nWords in italics: their percentile among all words, and among the same word's other tokens")
    aligned = words["aligned"]
    italic = np.flatnonzero(words["print_emphasis"] & aligned)
    pronouns = np.isin(words["lowercase"][italic], ["i", "you", "my", "he", "she", "we", "they", "me"])
    print(" ".join(words["word"][italic]))
    for name, (scores, emphatic) in list(methods.items())[:2]:
        among_all = np.array([percentile(scores[each], scores[aligned]) for each in italic])
        plain = aligned & ~words["print_emphasis"]
        among_same = [
            percentile(scores[each], scores[plain & (words["lowercase"] == words["lowercase"][each])])
            for each in italic[pronouns]
        ]
        print(
            f"{name:30} all {len(italic)}: mean {among_all.mean():.0f}, {emphatic[italic].sum()} emphatic; "
            f"{pronouns.sum()} pronouns: mean {among_all[pronouns].mean():.0f}, "
            f"{np.mean(among_same):.0f} among their like, {emphatic[italic[pronouns]].sum()} emphatic"
        )


def percentile(score, others):
    return 50 * (np.mean(others < score) + np.mean(others <= score))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True)
    parser.add_argument("--report-only", action="store_true", help="leave the shipped weights as they are")
    arguments = parser.parse_args()
    words, measures = load(arguments.db, Path(os.environ["EMPHORA_DATA"]))
    sentences = np.unique(words["sentence_id"], return_inverse=True)[1]
    natural, known = words["natural"], ~np.isnan(words["truth"])
    folds = np.searchsorted(np.unique(words["speaker"][known]), words["speaker"]) % FOLDS
    lines, methods = [], {"paper": (words["level"][natural], words["emphatic"][natural])}
    for evidence in EVIDENCE:
        has_phones = evidence.phones or ProsodicCue.DURATION not in evidence.cues
        inputs = as_matrix(design(measures[has_phones], sentences, evidence))
        trees = fit(words, inputs, evidence, known)
        lines.append(f"{evidence.name} {json.dumps(trees, separators=(',', ':'))}\n")
        if evidence.name in SCORED:
            scores = np.zeros(len(inputs))
            for own in (folds == fold for fold in range(FOLDS)):
                scores[own] = blend(fit(words, inputs, evidence, ~own), inputs[own])
            methods[evidence.name] = scores[natural], scores[natural] >= LabelRecipe.cutoff
    if not arguments.report_only:
        PROMINENCE_WEIGHTS.write_text("".join(lines))
    spoken = {name: values[natural] for name, values in words.items()}
    report(spoken, measures[True]["pause_after_s"][natural], methods)


if __name__ == "__main__":
    main()
