"""Fit and evaluate corpus/labels/data/prominence.json: `python scripts/fit_prominence.py --db CORPUS`.

CORPUS holds EMPHORA_DATA's audiobooks, and has `paper` labels. The reference is the Helsinki Prosody Corpus
(Talman et al. 2019, CC BY 4.0). Each reader is scored by weights that were fitted on the other readers.
"""

import argparse
import csv
import json
import os
import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import corpus
from corpus.audio.tracks import read_tracks
from corpus.labels.prominence import EVIDENCE, cues, design, expected_class, with_sentence_ends
from corpus.labels.recipe import PROMINENCE_WEIGHTS, LabelRecipe
from corpus.prosody.features import NAMES
from corpus.prosody.words import TimedWord, measure_words
from corpus.records.timing import Phone

WORDS = """
    select passage_id, position, passage, speaker, word, lowercase, status = 'aligned' as aligned,
        sentence_id, start_s, end_s, coalesce(level, 0) as level, emphatic is true as emphatic, print_emphasis
    from words where start_s is not null order by passage_id, position
"""
PHONES = "select passage_id, position, phone, start_s, end_s from phones order by start_s"
PAUSE_S = 0.15
FEWEST_WORDS = 100  # for a reader to have an AUC of their own
# The two thresholds share their weights. Their gap is a column so large that the penalty leaves it alone.
GAP = 10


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
    """Columns of words, and their measures with and without phones."""
    reference, phones = defaultdict(list), defaultdict(list)
    for row in read_table(data / "reference" / "prominence.tsv"):
        reference[row["utt"]].append(row)
    with corpus.open(db) as opened:
        rows = opened.sql(WORDS, run="paper").dicts()
        audio = dict(opened.sql("select passage_id, audio from passages", run="paper").rows)
        for passage, position, *phone in opened.sql(PHONES, run="paper"):
            phones[passage, position].append(Phone(*phone))
    kept, tables = [], {True: [], False: []}
    for (passage, name), group in groupby(rows, itemgetter("passage_id", "passage")):
        if not (utterances := data / "reference" / "utterances" / f"{name}.tsv").exists():
            continue
        words, tracks = list(group), read_tracks(Path(audio[passage]))
        add_reference(words, read_table(utterances), reference)
        kept += words
        timed = [
            TimedWord(w["word"], w["start_s"], w["end_s"], "", phones[passage, w["position"]]) for w in words
        ]
        tables[True].append(measure_words(timed, tracks))
        tables[False].append(measure_words([word._replace(phones=()) for word in timed], tracks))
    measures = {
        key: dict(zip(NAMES, np.concatenate(each, dtype=float).T, strict=True))
        for key, each in tables.items()
    }
    return {name: np.array([word[name] for word in kept]) for name in kept[0]}, measures


def fit(words, measures, evidence, readers):
    """The model from the words of `readers`, and every word's score under it."""
    found = cues(measures, evidence).items()
    scales = {
        name: [round(float(each(values[readers])), 4) for each in (np.nanmean, np.nanstd)]
        for name, values in found
    }
    table = design(measures, words["passage_id"], evidence, scales)
    known = readers & ~np.isnan(words["truth"])
    inputs, truth = np.column_stack(list(table.values()))[known], words["truth"][known]
    stacked = np.vstack([np.c_[inputs, np.full(len(truth), gap)] for gap in (0, GAP)])
    fitted = LogisticRegression(C=0.1, max_iter=1000).fit(stacked, np.r_[truth >= 1, truth >= 2])
    *weights, gap = fitted.coef_[0]
    model = {
        "intercepts": np.round(fitted.intercept_[0] + [0, gap * GAP], 4).tolist(),
        "scales": scales,
        "weights": dict(zip(table, np.round(weights, 4).tolist(), strict=True)),
    }
    return model, expected_class(table, model)


def report(words, pauses, methods):
    truth, known = words["truth"], ~np.isnan(words["truth"])
    readers = [known & (words["speaker"] == name) for name in np.unique(words["speaker"][known])]
    unspliced = known & ~words["spliced"]
    final, inner = unspliced & (pauses >= PAUSE_S), unspliced & (pauses < PAUSE_S)

    def auc(scores, chosen):
        return roc_auc_score(truth[chosen] > 0, scores[chosen])

    print(f"{known.sum()} words of {len(readers)} readers; {final.sum()} before a pause that is no splice")
    print(
        "class 2: {:.1%} inner, {:.1%} final".format(*(np.mean(truth[each] == 2) for each in (inner, final)))
    )
    print(f"{'':20}   AUC  worst reader  AUC final  emphatic: inner  final  of class 0: inner  final")
    for name, (scores, emphatic) in methods.items():
        worst = min(auc(scores, own) for own in readers if own.sum() >= FEWEST_WORDS)
        shares = [
            emphatic[chosen].mean() for chosen in (inner, final, inner & (truth == 0), final & (truth == 0))
        ]
        print(f"{name:20} {auc(scores, known):.3f} {worst:13.3f} {auc(scores, final):10.3f}", end=" ")
        print("{:16.1%} {:6.1%} {:18.1%} {:6.1%}".format(*shares))

    print("\nWords in italics: their percentile among all words, and among the same word's other tokens")
    aligned = words["aligned"]
    italic = np.flatnonzero(words["print_emphasis"] & aligned)
    pronouns = np.isin(words["lowercase"][italic], ["i", "you", "my", "he", "she", "we", "they", "me"])
    print(" ".join(words["word"][italic]))
    for name, (scores, emphatic) in methods.items():
        among_all = np.array([percentile(scores[each], scores[aligned]) for each in italic])
        plain = aligned & ~words["print_emphasis"]
        among_same = [
            percentile(scores[each], scores[plain & (words["lowercase"] == words["lowercase"][each])])
            for each in italic[pronouns]
        ]
        print(
            f"{name:20} all {len(italic)}: mean {among_all.mean():.0f}, {emphatic[italic].sum()} emphatic; "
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
    models, methods = {}, {"paper": (words["level"], words["emphatic"])}
    for evidence in EVIDENCE:
        given = with_sentence_ends(measures[evidence.phones], words["sentence_id"])
        models[evidence.name], scores = fit(words, given, evidence, np.ones(len(words["word"]), bool))
        for reader in np.unique(words["speaker"]):
            own = words["speaker"] == reader
            scores[own] = fit(words, given, evidence, ~own)[1][own]
        methods[evidence.name] = scores, scores >= LabelRecipe.cutoff
    report(words, measures[True]["pause_after_s"], methods)
    if not arguments.report_only:
        PROMINENCE_WEIGHTS.write_text(json.dumps(models, indent=1) + "\n")


if __name__ == "__main__":
    main()
