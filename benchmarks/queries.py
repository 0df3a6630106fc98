"""Time whole commands on the generated corpus, and searches beside window-function SQL over `words`.

    python benchmarks/queries.py DB [--scale 1] [--no-windows] [--plain]

An empty DB is filled first, and unless --plain, measured and corrected.
Each time is the best of three; the SQL must give the same counts.
"""

import argparse
import os

from generate import generate
from whole_command import emphora

import corpus


def in_a_row(*conditions):
    """A count of the words at which the conditions hold one after another."""
    ahead = (f"lead({each}, {index}) over w" if index else each for index, each in enumerate(conditions))
    return windowed(" and ".join(ahead))


def windowed(hit):
    return (
        f"select count(*) from (select {hit} as hit from words where status <> 'unspoken' "
        "window w as (partition by sentence_id order by position)) as marked where hit"
    )


STRONG, NEGATION = "level > 25 and syllables = 1", "lower(word) in ('not', 'never')"
SEARCHES = {
    '[word="very"] [emphatic]': in_a_row("lower(word) = 'very'", "emphatic"),
    "[emphatic]{3,}": windowed(
        "emphatic and lead(emphatic) over w and lead(emphatic, 2) over w and lag(emphatic) over w is not true"
    ),
    # Counts the negations that start a match, a few of which lie inside a longer one.
    '[word="not|never"] []{0,2} [level>25 & syllables=1]': windowed(
        f"{NEGATION} and ({' or '.join(f'lead({STRONG}, {gap}) over w' for gap in (1, 2, 3))})"
    ),
    '"of" "the" [level>=28]': in_a_row("lower(word) = 'of'", "lower(word) = 'the'", "level >= 28"),
    '[word=".*ly" & emphatic] [!emphatic]': in_a_row("word ~* 'ly$' and emphatic", "not emphatic"),
    '[word="whale"]': in_a_row("lower(word) = 'whale'"),
    "[syllables>=4] [standard_duration>0.3]": in_a_row("syllables >= 4", "standard_duration > 0.3"),
    "[level<5] [level>25] [level<5]": in_a_row("level < 5", "level > 25", "level < 5"),
    '[word="if"] []* [word="then"] </s>': windowed(
        "lower(word) = 'then' and lead(word) over w is null and bool_or(lower(word) = 'if') over w"
    ),
    '[confidence<0.7] [speaker="Reader 7"]': in_a_row("confidence < 0.7::real", "speaker = 'Reader 7'"),
}
# Timed by themselves: no index or stored mask helps these.
BROAD = [
    '[punctuation=","] [emphatic]',
    "[start_s>100 & confidence>0.9]",
    '[word=".*e.*"] [spoken=".*a.*"]',
    "[emphatic] []* [emphatic]",
    "[emphatic & pause_after_s>=0.3]",
    "[word_stretch>0.5] [pause_before_s>0]",
    "[corrected & duration_s>0.2]",
]
NESTED = {'[word="not|never"] []{0,2} [level>25 & syllables=1]'}
COMMANDS = [
    ["stats"],
    ["show", "passage-00007"],
    ["sql", "select avg(level) from words where lowercase = 'very'"],
    ["sql", "select count(*) from words where word = 'very' and emphatic"],
    ["sql", "select avg(pause_after_s) from words where emphatic"],
    ["sql", "select genre, avg(emphatic::int) from words group by 1"],
    ["sql", "select word, avg(level) from words group by 1 having count(*) > 20 order by 2 desc limit 10"],
]


def annotate(db):
    """Measure every passage; in every eighth, set two labels, move a boundary and exclude a sentence."""
    with corpus.open(db) as opened:
        corrections = opened.corrections("benchmark")
        if not list(corrections.rows(limit=1)):
            words = opened.sql(
                "select sentence_id, position, start_s from words where passage_id % 8 = 0 "
                "and position in (100, 600, 700, 1100) and status = 'aligned' order by 1, 2"
            )
            for sentence_id, position, start_s in words:
                if position == 600:
                    corrections.move_boundary(sentence_id, position, "start", start_s + 0.01)
                elif position == 700:
                    corrections.exclude(sentence_id)
                else:
                    corrections.set_label(sentence_id, position, True)
        opened.measure()
        return opened.sql("select count(*) as corrections from corrections").dicts()[0]


def time_searches(with_windows):
    print("   page   count  window       hits  pattern")
    pages = counts = windows = 0
    for pattern, query in SEARCHES.items():
        page, (count, hits, _) = emphora("search", pattern)[0], emphora("search", pattern, "--count")
        window = 0
        if with_windows:
            window, table, _ = emphora("sql", query, repeats=1)
            expected = int(table.split()[-1])
            assert expected * (0.97 if pattern in NESTED else 1) <= int(hits) <= expected, (
                pattern,
                hits,
                table,
            )
        print(f"{page:7.2f} {count:7.2f} {window:7.2f} {int(hits):10}  {pattern}")
        pages, counts, windows = pages + page, counts + count, windows + window
    ratio = f"; windows / counts = {windows / counts:.1f}" if with_windows else ""
    print(f"{pages:7.2f} {counts:7.2f} {windows:7.2f}  all ten{ratio}")
    for pattern in BROAD:
        page, (count, hits, _) = emphora("search", pattern)[0], emphora("search", pattern, "--count")
        print(f"{page:7.2f} {count:7.2f} {'':7} {int(hits):10}  {pattern}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--no-windows", action="store_true", help="skip the slow comparison")
    parser.add_argument("--plain", action="store_true", help="add no measures or corrections")
    arguments = parser.parse_args()
    os.environ["EMPHORA_DB"] = arguments.db
    print(generate(arguments.db, arguments.scale))
    if not arguments.plain:
        print(annotate(arguments.db))
    time_searches(not arguments.no_windows)
    for command in [["--help"], *COMMANDS]:
        seconds, _, megabytes = emphora(*command)
        print(f"{seconds:7.2f} s {megabytes:5.0f} MB  {' '.join(command)}")
    for command in [
        "label --name benchmark --threshold 20",
        "runs diff paper benchmark",
        "runs drop benchmark",
    ]:
        seconds, _, megabytes = emphora(*command.split(), repeats=1)
        print(f"{seconds:7.2f} s {megabytes:5.0f} MB  {command}")


if __name__ == "__main__":
    main()
