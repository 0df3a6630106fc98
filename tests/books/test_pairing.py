"""Which files make which passage of which book."""

from functools import partial

import pytest

from corpus.books.book_file import read_book
from corpus.books.files import find_files
from corpus.books.pairing import pair_files, report_unused_texts
from corpus.db.server import resolve
from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import format_textgrid
from corpus.ingest.transcribing import recognise, with_recognised_texts
from corpus.records.passages import Book
from corpus.records.report import Report
from corpus.standalone.outputs import OutputFolder


@pytest.mark.parametrize(
    ("files", "paths", "pairs", "rest"),
    [
        ("a.MP3 a.Txt d/B.wav d/b.srt", ".", "a.MP3=a.Txt B.wav=b.srt", ""),
        ("a.1.mp3 a.1.txt a.2.mp3 a.2.txt", ".", "a.1.mp3=a.1.txt a.2.mp3=a.2.txt", ""),
        ("caf\u00e9.mp3 cafe\u0301.txt x.txt", ".", "caf\u00e9.mp3=cafe\u0301.txt", "x.txt:unpaired"),
        ("a.mp3 a.txt ._a.mp3 .git/b.mp3 book.toml c.jpg", ".", "a.mp3=a.txt", "c.jpg:ignored"),
        ("1.mp3 2.mp3 book.epub README.txt", ".", "1.mp3=book.epub 2.mp3=book.epub", "README.txt:unpaired"),
        ("1.mp3 x.txt y.txt", ".", "", "1.mp3:unpaired x.txt:unpaired y.txt:unpaired"),
        ("a.mp3 a.txt b.mp3", ".", "a.mp3=a.txt", "b.mp3:unpaired"),
        ("a.mp3 a.srt a.txt", ".", "a.mp3=a.txt", "a.srt:unpaired"),
        ("a.mp3 a.srt a.txt", "a.mp3 a.srt", "a.mp3=a.srt", ""),
        ("a.mp3 a.txt b.mp3 b.txt", "a.mp3", "a.mp3=a.txt", ""),
        ("a.mp3 a.txt b.mp3 b.txt", "b.txt", "b.mp3=b.txt", ""),
        ("a.mp3 a.txt", ". . a.mp3 a.txt", "a.mp3=a.txt", ""),
        ("a.m4b a.txt t/whole.txt", "a.m4b t/whole.txt", "a.m4b=whole.txt", ""),
        ("w/1.mp3 w/2.mp3 whole.txt", "w whole.txt", "1.mp3=whole.txt 2.mp3=whole.txt", ""),
        ("w/1.mp3 w/2.mp3 t/1.txt t/2.txt", "w t", "1.mp3=1.txt 2.mp3=2.txt", ""),
        ("a/1.mp3 b/1.mp3 b/1.txt", ".", "1.mp3=1.txt", "1.mp3:unpaired"),
        ("a.mp3 a.srt a.eaf a.pdf", ".", "a.mp3=a.eaf", "a.pdf:unpaired a.srt:unpaired"),
        (
            "1.mp3 book.txt cover.pdf trials.csv",
            ".",
            "1.mp3=book.txt",
            "cover.pdf:unpaired trials.csv:ignored",
        ),
        ("1.mp3 book.docx b.cha", ".", "1.mp3=book.docx", "b.cha:unpaired"),
        ("a.mp3 a.tsv", ".", "a.mp3=a.tsv", ""),
        ("w/1.mp3 t/1.txt g/1.TextGrid", ".", "1.mp3=1.txt", "1.TextGrid:unpaired"),
        ("a.odt", "a.odt gone", "", "a.odt:failed gone:failed"),
    ],
)
def test_pairing(tmp_path, files, paths, pairs, rest):
    for name in files.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    report = Report()
    found = find_files([tmp_path / path for path in paths.split()], report)
    paired = with_recognised_texts(pair_files(found, report), partial(recognise, None), {}, report)
    report_unused_texts(found, {pair.text for pair in paired}, report)
    assert [f"{pair.audio.name}={pair.text.name}" for pair in paired] == pairs.split()
    assert sorted(f"{each.file.name}:{each.fate}" for each in report.outcomes) == rest.split()


def test_linked_folders_are_followed_once(tmp_path):
    (tmp_path / "a.mp3").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [found.path.name for found in find_files(tmp_path, Report())] == ["a.mp3"]


def test_book_file_as_notepad_saves_it(tmp_path):
    text = 'Title = "Žert "\r\nreader = "Ann"\r\ngenre = ""\r\n[speakers]\r\nD = "Dr Lee"\r\n0 = "Bo"\r\n'
    (tmp_path / "book.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_book(tmp_path) == (Book("Žert", "Ann"), {"D": "Dr Lee", "0": "Bo"})
    assert read_book(tmp_path, {"reader": "Cy", "title": None}).book == Book("Žert", "Cy")


def test_a_folder_takes_the_book_file_above_it_within_the_search(tmp_path):
    (tmp_path / "book.toml").write_text('title = "Emma"')
    assert read_book(tmp_path / "disc 1", top=tmp_path).book.title == "Emma"
    assert read_book(tmp_path / "disc 1", top=tmp_path / "disc 1").book.title == "disc 1"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('titel = "x"', "'titel'; did you mean 'title'"),
        ('licence = "x"', "did you mean 'license'"),
        ('narrator = "x"', "did you mean 'reader'"),
        ("title = 1984", "title must be one text in quotes"),
        ("title = Emma", "line 1"),
        ('language = "Old Norsk"', "no language 'Old Norsk'"),
        ('language = "cz"', "no language 'cz'"),
        ('speakers = ["A"]', "speakers must be a table"),
        ('[speakers]\nA = "Ann"\nlanguage = "cs"', "language stands inside"),
    ],
)
def test_faults_in_a_book_file_are_named(tmp_path, text, complaint):
    (tmp_path / "book.toml").write_text(text)
    with pytest.raises(EmphoraError, match=rf"book\.toml.*{complaint}"):
        read_book(tmp_path)


def test_names_that_look_the_same_are_the_same(tmp_path):
    assert read_book(tmp_path, {"title": "Cafe\u0301\xa0 Tales "}).book.title == "Caf\u00e9 Tales"


def test_a_corpus_among_the_recordings_is_not_searched(open_folder):
    resolve(open_folder / "db")
    (open_folder / "a.mp3").touch()
    assert [found.path.name for found in find_files(open_folder, Report())] == ["a.mp3"]


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("en", ["EN", "eng", "English", "english", "English (US)"]),
        ("en-GB", ["en_GB", "eng-GB", "en-gb", "British English"]),
        ("cs", ["czech", "CZE", "ces"]),
        ("gd", ["Scottish Gaelic"]),
        ("yue", ["yue", "Cantonese"]),
        ("el", ["Greek"]),
        ("fa", ["Persian", "farsi"]),
        ("pt-BR", ["pt_br", "Brazilian Portuguese"]),
        ("zh-Hant", ["ZH-hant"]),
        ("und", ["und"]),
    ],
)
def test_a_language_has_one_code(tmp_path, code, spellings):
    for spelling in spellings:
        assert read_book(tmp_path, {"language": spelling}).book.language == code
    (tmp_path / "book.toml").write_text(f'language = "{spellings[0]}"')
    assert read_book(tmp_path).book.language == code


@pytest.mark.parametrize("original", ["a.srt", "book.txt", "a.pdf", "texts/a.TextGrid", None])
@pytest.mark.parametrize("tier", ["emphora", "Ann - phones"])
def test_an_aligners_textgrid_is_the_text_only_where_there_is_no_other(tmp_path, original, tier):
    (tmp_path / "texts").mkdir()
    (tmp_path / "a.TextGrid").write_text(format_textgrid({"words": [], tier: []}), "utf-16")
    for name in filter(None, ["a.wav", original]):
        (tmp_path / name).touch()
    [pair] = pair_files(find_files(tmp_path, Report()), Report())
    assert pair.text == tmp_path / (original or "a.TextGrid")


def test_subtitles_that_align_wrote_are_no_original_until_they_are_edited(tmp_path):
    for name in ("a.wav", "a.pdf"):
        (tmp_path / name).touch()
    OutputFolder(tmp_path, []).write(tmp_path / "a.srt", b"as written")
    assert pair_files(find_files(tmp_path, Report()), Report())[0].text.name == "a.pdf"
    (tmp_path / "a.srt").write_text("corrected")
    assert pair_files(find_files(tmp_path, Report()), Report())[0].text.name == "a.srt"
