"""What is written in a format is read back: by our writer where we have one, else as its makers write it."""

import csv
import gzip
import html
import io
import json
from itertools import accumulate
from types import SimpleNamespace

import lhotse
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from praatio import textgrid as praat
from properties.readers import epub_of
from properties.seeded import seeded

from corpus.books.book_file import read_book, tidy
from corpus.formats.alignments.reading import read_alignments
from corpus.formats.alignments.textgrid import format_textgrid, parse_textgrid
from corpus.formats.documents.subtitles import format_subrip
from corpus.formats.exports import lhotse as manifests
from corpus.formats.exports import parquet, token_table
from corpus.formats.exports.dataset_grids import format_part
from corpus.formats.exports.grid_edits import GridEdits, read_edits
from corpus.formats.labelled import conll, jsonl
from corpus.formats.labelled.compression import keep_labels
from corpus.formats.labelled.conllu import parse_conllu
from corpus.formats.labelled.reading import read_labelled
from corpus.formats.texts import parse_document, read_document
from corpus.records.examples import Part
from corpus.records.rows import spreadsheet_safe
from corpus.text.decoding import clean, decode
from corpus.text.languages.english.dictionary import PHONES
from corpus.text.lexicon import read_lexicon

LETTERS = st.text("abZéž漢", min_size=1, max_size=4)
# Whatever means something in one of the formats.
AWKWARD = st.sampled_from([*"\"',;|#=!<>&[]{}\\_-.1😀", "NA", "word", "label", "<absent>", '""'])
TOKENS = st.lists(LETTERS | AWKWARD, min_size=1, max_size=3).map("".join)
PHRASES = st.lists(TOKENS, min_size=1, max_size=3).map(" ".join)
LABELLED = st.lists(st.tuples(TOKENS, st.none() | st.integers(0, 5)), min_size=1, max_size=4)


@st.composite
def intervals(draw, labels=TOKENS):
    rows = draw(st.lists(st.tuples(st.integers(0, 999), st.integers(1, 999), labels), min_size=1, max_size=5))
    ends = accumulate(gap + length for gap, length, _ in rows)
    return [((end - row[1]) / 1000, end / 1000, row[2]) for end, row in zip(ends, rows, strict=True)]


def examples_of(sentences):
    records = [{"tokens": [t for t, _ in each], "labels": [label for _, label in each]} for each in sentences]
    return SimpleNamespace(
        records=records,
        columns={},
        fields={"tokens": "[string]", "labels": "[int64]"},
        examples=lambda split: iter(records),
        lines=lambda split: (json.dumps(each).encode() + b"\n" for each in records),
    )


def part_of(words, labels):
    starts, ends, tokens = map(list, zip(*words, strict=True))
    sentence = {"id": "s", "text": " ".join(tokens), "speaker": None, "language": "en"}
    sentence |= {"start_s": starts[0], "end_s": ends[-1], "starts": starts, "ends": ends}
    sentence |= {"tokens": tokens, "spoken": tokens, "labels": labels, "levels": [1] * len(words)}
    return Part("train", "p", "made up", ends[-1], None, [sentence], [[]])


@seeded(60)
@given(st.text(min_size=1).map(clean), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode(text, encoding):
    assert decode(f"So {text}".encode(encoding), "a") == clean(f"So {text}")


@seeded(40)
@given(st.dictionaries(PHRASES, intervals(PHRASES | st.just("a\nb")), min_size=1, max_size=2))
def test_textgrid(tiers):
    read = parse_textgrid(format_textgrid(tiers), "a").tiers
    assert {tier.name: [each for each in tier.intervals if each[2]] for tier in read} == tiers


@seeded(20)
@given(intervals(PHRASES), st.sampled_from(["short_textgrid", "long_textgrid"]))
def test_textgrid_that_praatio_wrote(tmp_path, words, form):
    grid = praat.Textgrid()
    grid.addTier(praat.IntervalTier("words", words, 0, words[-1][1]))
    grid.save(str(tmp_path / "a.TextGrid"), form, includeBlankSpaces=True)
    [read] = read_alignments(tmp_path / "a.TextGrid")
    assert [(word.start_s, word.end_s, word.label) for word in read.words] == words


@seeded(40)
@given(intervals(), st.sets(st.integers(0, 4)))
def test_corrections_are_just_the_labels_that_were_changed(words, changed):
    before, after = (part_of(words, [int(n in ones) for n in range(len(words))]) for ones in ((), changed))
    expected = {(0, n): (False, True) for n in changed if n < len(words)}
    assert read_edits(before, parse_textgrid(format_part(after), "a"), "a") == GridEdits(expected)


def as_table(words, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("start", "end", "word"), *words])
    return table.getvalue()


def as_json(words, key):
    return json.dumps({key: [{"word": word, "start": start, "end": end} for start, end, word in words]})


ALIGNMENTS = {
    "a.csv": lambda words: as_table(words, ","),
    "semicolons.csv": lambda words: as_table(words, ";"),
    "a.tsv.gz": lambda words: as_table(words, "\t"),
    "a.ctm": lambda words: "".join(f"r 1 {start} {end - start:.3f} {word}\n" for start, end, word in words),
    "gentle.json": lambda words: as_json(words, "words"),
    "whisper.json": lambda words: f'{{"segments": [{as_json(words, "words")}]}}',
}


@pytest.mark.parametrize("name", ALIGNMENTS)
@seeded(25)
@given(intervals())
def test_timed_words(tmp_path, name, words):
    data = ALIGNMENTS[name](words).encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    [read] = read_alignments(tmp_path / name)
    assert [(word.start_s, word.end_s, word.label) for word in read.words] == words


@pytest.mark.parametrize(("suffix", "writer"), [("conll", conll), ("jsonl", jsonl)])
@seeded(50)
@given(st.lists(LABELLED, min_size=1, max_size=3).map(examples_of))
def test_labelled_text(tmp_path, suffix, writer, data):
    writer.write_dataset(tmp_path, data)
    read = read_labelled((tmp_path / f"train.{suffix}",)).sentences
    assert [{"tokens": each.tokens, "labels": each.labels} for each in read] == data.records


@seeded(20)
@given(st.lists(LABELLED, min_size=1, max_size=3).map(examples_of))
def test_parquet_and_csv(tmp_path, data):
    parquet.write_dataset(tmp_path, data)
    assert list(parquet.read_parquet(tmp_path / "train.parquet")) == data.records
    token_table.write_dataset(tmp_path, data)
    with (tmp_path / "train.csv").open(encoding="utf-8", newline="") as file:
        tokens = [row["token"] for row in csv.DictReader(file)]
    assert tokens == [spreadsheet_safe(token) for each in data.records for token in each["tokens"]]


@seeded(20)
@given(intervals())
def test_lhotse(tmp_path, words):
    manifests.write_dataset(
        tmp_path, SimpleNamespace(layout=2, parts=lambda **_: [part_of(words, [0] * len(words))])
    )
    [read] = lhotse.load_manifest(tmp_path / "supervisions_train.jsonl.gz")
    assert [(item.start, round(item.end, 6), item.symbol) for item in read.alignment["word"]] == words


@seeded(40)
@given(intervals(st.lists(LETTERS | st.sampled_from(["12", "NOTE", "<b>", "&"]), min_size=1).map(" ".join)))
def test_subrip(cues):
    cues = [(start, end, f"So {text}") for start, end, text in cues]
    written = " ".join(text for *_, text in cues).split()
    read = parse_document(format_subrip(cues), ".srt", "a")
    # What would be markup is written in square brackets, which may then be read as a transcriber's mark.
    tokens = [*read.text.split(), *(event.text for event in read.events)]
    assert [each for each in tokens if each != "[b]"] == [each for each in written if each != "<b>"]
    assert tokens.count("[b]") == written.count("<b>")


@seeded(30)
@given(st.lists(PHRASES, max_size=3))
def test_epub(tmp_path, paragraphs):
    page = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in ["One", *paragraphs])
    (tmp_path / "a.epub").write_bytes(epub_of(page=page))
    read, written = read_document(tmp_path / "a.epub"), "\n\n".join(["One", *paragraphs])
    if read.events:  # a mark in brackets has moved out of the text
        kept = read.text + "".join(event.text for event in read.events)
        assert sorted(filter(str.isalpha, kept)) == sorted(filter(str.isalpha, written))
    else:
        assert read.text == written


@seeded(25)
@given(st.lists(st.lists(st.tuples(LETTERS, LETTERS), min_size=1, max_size=3), min_size=1, max_size=3))
def test_conllu(sentences):
    lines = (f"{n}\t{w}\t_\tX\t{tag}\t_\t0\t_\t_\t_" for s in sentences for n, (w, tag) in enumerate(s, 1))
    assert parse_conllu("\n".join(lines), "a") == sentences


@seeded(60)
@given(st.lists(st.tuples(LETTERS | st.sampled_from(",."), st.booleans()), min_size=1, max_size=9))
def test_labels_found_for_a_compression_give_it_again(words):
    tokens, kept = [token for token, _ in words], [token.lower() for token, keep in words if keep]
    labels = keep_labels(tokens, " ".join(kept))
    assert "".join(np.compress(labels, tokens)).lower() == "".join(kept)


@seeded(25)
@given(st.dictionaries(st.text("ab'-", min_size=1), st.lists(st.sampled_from(sorted(PHONES)), min_size=1)))
def test_lexicon(tmp_path, entries):
    assume(entries)
    (tmp_path / "a").write_text(
        "".join(f"{w.upper()}  {' '.join(phones)}\n" for w, phones in entries.items())
    )
    assert read_lexicon(tmp_path / "a").entries == {word: (tuple(each),) for word, each in entries.items()}


@seeded(25)
@given(PHRASES, PHRASES)
def test_book_file(tmp_path, title, person):
    quoted = [json.dumps(each, ensure_ascii=False) for each in (title, person)]
    (tmp_path / "book.toml").write_bytes("title = {}\n[speakers]\nA = {}".format(*quoted).encode())
    book, speakers = read_book(tmp_path)
    assert (book.title, speakers) == (tidy(title), {"A": tidy(person)})
