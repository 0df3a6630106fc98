"""Write corpus/prosody/data/durations.json: `python scripts/fit_durations.py --db CORPUS`.

The table that ships comes from a corpus of EMPHORA_DATA's audiobooks (LibriSpeech, CC BY 4.0).
"""

import argparse
import json
from collections import defaultdict

import numpy as np

import corpus
from corpus.prosody.durations import USUAL_DURATIONS, phone_name, spelt_length
from corpus.text.syllable_counts import count_vowels

FEWEST = 30
PHONES = """
    select phone, phones.duration_s from phones join words using (sentence_id, position)
    where status = 'aligned'
"""


def mean(durations):
    return round(float(np.mean(durations)), 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True)
    by_phone, by_class, by_length = defaultdict(list), defaultdict(list), defaultdict(list)
    with corpus.open(parser.parse_args().db) as opened:
        for phone, duration in opened.sql(PHONES):
            by_phone[phone_name(phone)].append(duration)
            by_class["vowel" if count_vowels([phone]) else "consonant"].append(duration)
        for word, duration in opened.sql("select word, duration_s from words where status = 'aligned'"):
            by_length[spelt_length(word)].append(duration)
    lengths, means = zip(
        *((n, mean(each)) for n, each in by_length.items() if len(each) >= FEWEST), strict=True
    )
    exponent, intercept = np.polyfit(np.log(lengths), np.log(means), 1)
    table = {
        "one_letter_s": round(float(np.exp(intercept)), 4),
        "letters_exponent": round(float(exponent), 4),
        **{name: mean(each) for name, each in sorted(by_class.items())},
        "phones": {name: mean(each) for name, each in sorted(by_phone.items()) if len(each) >= FEWEST},
    }
    USUAL_DURATIONS.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    main()
