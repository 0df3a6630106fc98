import io
import zipfile
from datetime import timedelta
from decimal import Decimal

import pytest

from corpus.errors import EmphoraError
from corpus.formats.texts import parse_document, read_document
from corpus.records.cells import write_csv
from corpus.records.rows import Rows, spreadsheet_safe


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", "<w:t>Hello there.</w:t>")
    return file.getvalue()


OTHER_FORMATS = {
    "RTF": rb"{\rtf1\ansi{\fonttbl\f0 Helvetica;}\f0 Hello there.}",
    "PDF": b"%PDF-1.4\n1 0 obj (Hello there.) endobj",
    "docx": zipped(),
    "Word": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(50),
    "MHTML": b"MIME-Version: 1.0\nContent-Type: multipart/related\n\nHello there.",
    "XML": b'<?xml version="1.0"?>\n<TEI><p>Hello there.</p></TEI>',
    "JSON": b'{"text": "Hello there."}',
    "Praat": 'File type = "ooTextFile"\nObject class = "Pitch 1"'.encode("utf-16"),
    "LaTeX": b"% mine\n\\documentclass{book}\nHello there.",
}


@pytest.mark.parametrize("kind", OTHER_FORMATS)
def test_another_format_under_the_suffix_of_text_is_named(tmp_path, kind):
    (tmp_path / "a.txt").write_bytes(OTHER_FORMATS[kind])
    with pytest.raises(EmphoraError, match=f"a.txt is .*{kind}"):
        read_document(tmp_path / "a.txt")


def said(text, suffix):
    return " ".join(word.text for word in parse_document(text, suffix, "a").words)


@pytest.mark.parametrize(
    "text",
    [
        "<!DOCTYPE html><title>Tab</title><p>Hello there.</p>",
        '<?xml version="1.0"?>\n<html xmlns="x"><body>Hello <i>there</i>.</body></html>',
        "1\n00:00:01,000 --> 00:00:02,000\nHello there.\n",
        "WEBVTT\n\n00:01.000 --> 00:02.000\nHello there.\n",
        "{Hello} there.",
    ],
)
def test_markup_and_subtitles_under_the_suffix_of_text_are_read(text):
    assert said(text, ".txt") == "Hello there"


@pytest.mark.parametrize(
    "page",
    [
        '<div>her daughter<span class="lnum">200</span>\n</div><div>They wash</div>',
        '<p>her daughter <span class="line-number">200</span><br/>They wash</p>',
        '<p>her daughter<span class="x7">200</span><br/>They wash</p>',
        '<p>her daughter</p><p class="page_number">Page 12</p><p>They wash</p>',
        '<p>her daugh<span class="pageNum">xii</span>ter. They wash</p>',
        "<p>her daughter<sup>3</sup>. They wash</p>",
        '<p>her daughter <a href="#n3">[3]</a>. They wash</p>',
        '<p>her daughter.<sup><a href="#n3">3</a></sup> They wash</p>',
        "<p><sup>1</sup>her daughter.<sup>2</sup>They wash</p>",
        '<p><span class="verse">1&#160;</span>her daughter. <b>2</b>They wash</p>',
    ],
)
def test_numbers_that_nobody_reads_out_are_not_words(page):
    assert said(page, ".html") == "her daughter They wash"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ('<p class="verse">In <span class="num">1905</span> we met', "In 1905 we met"),
        ('<p>See chapter <a href="#c3">3</a>, the <b>19</b>th', "See chapter 3, the 19th"),
        ("<p>H<sub>2</sub>O on MP<span>3</span>, 5 m<sup>2</sup>", "H2O on MP3, 5 m2"),
        ("<p>the 1<sup>st</sup> of <sup>1</sup>/<sub>2</sub>", "the 1st of 1/2"),
        ('<h1><span class="chapter-number">1</span></h1><p>Home', "1\n\nHome"),
        ('<div class="page"><h1>1</h1><p>Home</div>', "1\n\nHome"),
        ('<p class="verse">1914<br/>was the year', "1914\nwas the year"),
    ],
)
def test_numbers_of_the_text_stay(page, text):
    assert parse_document(page, ".html", "a").text == text


def test_typed_marks_are_not_words_but_powers_and_tones_stay(tmp_path):
    (tmp_path / "a.txt").write_text("¹Her daughter¹² ran[3] 5 km².[4] ²They wash.³", encoding="utf-8")
    assert read_document(tmp_path / "a.txt").text == "Her daughter ran 5 km². They wash."
    (tmp_path / "a.txt").write_text("zhong¹ wen²", encoding="utf-8")
    assert read_document(tmp_path / "a.txt", "zh").text == "zhong¹ wen²"


def test_the_line_numbers_of_a_real_book_are_not_words(data):
    document = read_document(data / "more-formats/idpf-wasteland.epub")
    words = [word.text for word in document.words]
    assert words[words.index("daughter") + 1] == "They"
    assert not [word for word in words if word[:3].isalpha() and word[-1].isdigit()]


@pytest.mark.parametrize("text", ["-2+3", "+1-1", "-1-2", "--2", "@1", " -2+3", "=1", "-a", "-1\n+1"])
def test_arithmetic_is_guarded_in_a_spreadsheet(text):
    assert spreadsheet_safe(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-2", "+3.5", "-1,000.25", "-.5", "-1e-05", "-", "--", "+", "2+3", "a-b"])
def test_numbers_and_dashes_are_not_guarded(text):
    assert spreadsheet_safe(text) == text


def test_csv_guards_all_but_numbers():
    file = io.StringIO()
    write_csv(Rows(["a"], [["-2+3"], [-2], [-1e-9], [Decimal("-1.5")], [timedelta(days=-1)]]), file)
    assert file.getvalue().split("\n")[1:-1] == ["'-2+3", "-2", "-1e-09", "-1.5", '"\'-1 day, 0:00:00"']
