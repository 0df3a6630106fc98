import gzip
import json

import pytest

from corpus.errors import EmphoraError
from corpus.formats.alignments.ljspeech_metadata import read_clips
from corpus.formats.alignments.reading import read_alignments
from corpus.formats.alignments.textgrid import format_textgrid, parse_textgrid
from corpus.formats.tables import parse_table

SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

-5e-1
1
<exists>
1
"IntervalTier"
"words" ! a comment with 2 "traps"
-0.5
1
2
-0.5
2.5E-05
"a ""1""!"
2.5e-05
1
"b"
"""
HI_THERE = [("Hi,", 0.5, 1.0), ("there", 1.0, 1.25), ("you", None, None)]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_alignments(tmp_path / name, **options)

    return read


def timed(recording):
    return [word[:3] for word in recording.words]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_short_textgrid_with_negative_times_and_exponents(read, encoding):
    (recording,) = read("a.TEXTGRID", SHORT.replace("\n", "\r\n").encode(encoding))
    assert timed(recording) == [('a "1"!', -0.5, 2.5e-05), ("b", 2.5e-05, 1.0)]


def test_written_textgrids_tile_the_time_and_read_back():
    text = format_textgrid({'x "y"': [(-1, 1e-05, 'a"'), (1, 2, "b"), (1.5, 3, "c"), (3, 3, "d")]}, end_s=4)
    (tier,) = parse_textgrid(text, "written").tiers
    assert tier.name == 'x "y"'
    assert tier.intervals == [(-1, 1e-05, 'a"'), (1e-05, 1, ""), (1, 2, "b"), (2, 3, "c d"), (3, 4, "")]


def test_each_speaker_gets_their_own_phones(read):
    tiers = {"A - words": [(0, 1, "oh")], "A - phones": [(0, 1, "OW1"), (1, 2, "sp")]}
    tiers |= {"B - words": [(0, 2, "no")], "B - phones": [(0, 1, "N"), (1, 2, "OW1")]}
    (recording,) = read("a.TextGrid", format_textgrid(tiers))
    found = [(word.speaker, [phone.symbol for phone in word.phones]) for word in recording.words]
    assert found == [("A", ["OW1"]), ("B", ["N", "OW1"])]


def test_layers_with_unknown_names_need_a_tier(read):
    grid = format_textgrid({"gloss": [(0, 1, "dog")], "form": [(0, 1, "pes")]})
    with pytest.raises(EmphoraError, match=r"--tier.*'gloss', 'form'"):
        read("a.TextGrid", grid)
    with pytest.raises(EmphoraError, match="no interval tier 'mot'"):
        read("a.TextGrid", grid, tiers=["mot"])
    assert timed(read("a.TextGrid", grid, tiers=["Form"])[0]) == [("pes", 0, 1)]


@pytest.mark.parametrize(
    "table",
    [
        'word,start,end\n"Hi,",0.5,1\nthere,1,1.25\nyou,,\n',
        "Interview 3\n\nsep=;\nStart Time (s);END;Word;\n0,5;1;Hi,;\n;;;\n1;1,25;there;\nNA;NA;you;\n",
        "token\tbegin_ms\tduration_ms\nHi,\t500\t500\nthere\t1000\t250\nyou\n",
        "start|end|text\n---|---|---\n00:00:00,5|0:01|Hi,\n1 s|1250 ms|there\n-|-|you",
        'file,start,end,word\n,-,-,\na,0.5,1,"Hi,"\na,1,1.25,there\na,,,you',
        "start end word\n0.5 1 Hi,\n# checked by ear, twice\n1 1.25 there\nnan nan you",
    ],
)
def test_word_tables_as_people_save_them(read, table):
    assert timed(read("a.csv", table)[0]) == HI_THERE
    assert timed(read("a.TSV.gz", gzip.compress(table.encode("utf-16")))[0]) == HI_THERE


@pytest.mark.parametrize(
    "table",
    [
        'word,start_ms,duration_ms\na,950,90\nb,"1,200",90',
        "word;start_ms;end_ms\na;0;950\nb;950;1.200",
        'word,start,duration\na,0.5,0.2\nb,"1,200",0.2',
    ],
)
def test_a_separator_of_thousands_is_not_taken_for_a_decimal_mark(read, table):
    with pytest.raises(EmphoraError, match=r"line 3: '1.200' may be 1200 or 1\.2"):
        read("a.csv", table)


def test_three_decimals_and_a_row_of_totals(read):
    [recording] = read("a.csv", "file;word;start;end\nr;a;1,200;1,500\nTotal;;1,200;1,500")
    assert timed(recording) == [("a", 1.2, 1.5)]


def test_metadata_that_a_spreadsheet_quoted(tmp_path):
    (tmp_path / "metadata.csv").write_text('a|"It ""was""."\n"b"|"So."\nc|"So."')
    texts = {name: clip.texts[0] for name, clip in read_clips(tmp_path / "metadata.csv").items()}
    assert texts == {"a": 'It "was".', "b": "So.", "c": '"So."'}


def test_stray_quotes_in_an_unquoted_table_stay(read):
    (recording,) = read("a.tsv", 'start\tend\tword\n0\t1\t"Go\n1\t2\thome"\n')
    assert [word.label for word in recording.words] == ['"Go', 'home"']


@pytest.mark.parametrize("cell", ["Zoe, my friend, runs.\nsecond line", "Zoe, run\nnow", "Zoe\nruns"])
def test_a_quoted_cell_may_hold_separators_and_line_breaks(cell):
    table = parse_table(f'a,b\n"{cell}",x\ny,z', "t", {"a": ["a"], "b": ["b"]}, ["a"])
    assert list(table.rows) == [(2, {"a": cell, "b": "x"}), (4, {"a": "y", "b": "z"})]


def test_the_aligners_own_csv_has_words_and_phones(read):
    (recording,) = read("a.csv", "Begin,End,Label,Type,Speaker\n0,1,oh,words,s\n0,1,OW,phones,s\n")
    assert [(word.label, len(word.phones)) for word in recording.words] == [("oh", 1)]


def test_ctm_keeps_the_first_alternative(read):
    lines = ";; note|r A 0 .5 a 0.9|r A * * <ALT_BEGIN>|r A 1 1 b|r A * * <ALT>|r A 1 1 c|r A * * <ALT_END>"
    first, second = read("a.ctm", f"{lines}|r B 0 1 d|s 1 0 1 e".replace("|", "\n"))
    assert [(word.label, word.end_s, word.speaker) for word in first.words] == [
        ("a", 0.5, "A"),
        ("b", 2, "A"),
        ("d", 1, "B"),
    ]
    assert (second.name, second.words[0].speaker) == ("s", None)


def token(text, start_ms, end_ms):
    return {"text": text, "offsets": {"from": start_ms, "to": end_ms}, "p": 0.5}


CPP_TOKENS = [
    token("[_BEG_]", 0, 0),
    token(" Hi", 500, 900),
    token(",", 900, 1000),
    token(" there", 1000, 1250),
]


@pytest.mark.parametrize(
    "content",
    [
        {"transcription": [{"tokens": [*CPP_TOKENS, {"text": " you"}, token("[_TT_70]", 1400, 1400)]}]},
        [{"words": [[0.5, 1, " Hi,", 0.5], [1, 1.25, " there", float("nan")], [None, None, " you", None]]}],
    ],
    ids=["whisper.cpp", "faster-whisper"],
)
def test_other_whispers(read, content):
    [recording] = read("a.json", json.dumps(content))
    assert [(label.strip(), *times) for label, *times in timed(recording)] == HI_THERE
    assert {word.confidence for word in recording.words} == {0.5, None}


def test_gentle_need_not_name_speech_that_its_transcript_lacks(read):
    extra = {"case": "not-found-in-transcript", "alignedWord": "um", "start": 1, "end": 2}
    [recording] = read("a.json", json.dumps({"words": [{"word": "Hi", "start": 0, "end": 1}, extra]}))
    assert (timed(recording), recording.unmatched) == ([("Hi", 0, 1)], [(1, 2)])


def test_whisper_pieces_are_joined(read):
    pieces = [(" a", 0, 1), (" well", 1, 2), ("-known", 2, 3), (" man", 3, 4)]
    words = [dict(zip(("word", "start", "end"), piece, strict=True)) for piece in pieces]
    (recording,) = read("a.json", json.dumps({"segments": [{"words": words}]}))
    assert timed(recording)[1] == (" well-known", 1, 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.TextGrid", SHORT.replace("2.5E-05", "2,5"), "line 14: expected a number"),
        ("a.TextGrid", SHORT.replace("2.5E-05", "-9"), "line 14: an interval ends"),
        ("a.TextGrid", SHORT[:-4], "line 17: the file ends"),
        ("a.TextGrid", SHORT + '1\n2\n"c"', "line 19: there are more"),
        ("a.TextGrid", "hello", "line 1: not a TextGrid"),
        ("a.ctm", "r 1 0 1 a\nr 1 x 1 b", "line 2"),
        ("a.ctm", "r 1 0 1 a\nr 1 1 -1 b", "line 2"),
        ("a.csv", "word,start,end\na,0,1\nb,one,2", "line 3: 'one'"),
        ("a.csv", "word,start,end\na,0,inf", "line 2"),
        ("a.csv", "word,start,end\na,2,1", "line 2: the word ends"),
        ("a.csv", "word,start,end\na,0,5,1,5", "line 2: 5 cells"),
        ("a.csv", "word,when,end\na,0,1", "'start' column"),
        ("a.csv", "word,start,end\na,0,250", "milliseconds"),
        ("a.csv", "word,start,end\n", "no words"),
        ("a.csv.gz", gzip.compress(b"word,start,end\n")[:-9], "damaged"),
        ("a.json", '{\n"words": [,]}', "line 2"),
        ("a.json", '{"words": [{"word": "a", "start": "x", "end": 1}]}', "word 1"),
        ("a.json", '{"segments": [{"text": "Hi"}]}', "word timestamps"),
        ("a.json", "", "empty"),
    ],
    ids=range(19),
)
def test_malformed_files_are_named_with_their_line(read, name, content, message):
    with pytest.raises(EmphoraError, match=f"{name}.*{message}"):
        read(name, content)
