import shutil

import pytest

from corpus.api import Corpus
from corpus.books.book_file import read_book
from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.ingest.demo import RECORDINGS
from corpus.text.decoding import decode_as

DEMO = RECORDINGS
ENGLISH = "“It’s a fine day for the ferry,” he said. Then—quite suddenly—it rained on the café’s roof."
CZECH = "Šel jsem domů, ale už tam nikdo nebyl. Že prý přijdou později, až skončí škola."
POLISH = "Są już święta, proszę pana, więc wszyscy śpią dłużej niż zwykle."


@pytest.mark.parametrize(
    ("text", "language", "encoding"),
    [
        (ENGLISH, "en", "mac-roman"),
        (ENGLISH, "en-GB", "cp1252"),
        ("don’t", "en", "cp1252"),
        ("the naïve man", "en", "cp1252"),
        (CZECH, "cs", "iso8859-2"),
        (CZECH, "cs", "cp1250"),
        (POLISH, "pl", "iso8859-2"),
        (POLISH, "pl", "cp1250"),
        ("Привет, как у тебя дела?", "ru", "koi8-r"),
    ],
)
def test_older_encodings_are_read_and_named(text, language, encoding):
    assert decode_as(text.encode(encoding), "a", language) == (text, encoding)


@pytest.mark.parametrize("stated", [None, "mac-roman"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_read_as_such_and_not_named(encoding, stated):
    assert decode_as(ENGLISH.encode(encoding), "a", encoding=stated) == (ENGLISH, None)


def test_an_accent_far_into_a_file_counts():
    text = "Plain words here. " * 30_000 + "Then the café closed."
    assert decode_as(text.encode("cp1252"), "a").text == text


def test_a_page_is_read_as_it_declares(tmp_path):
    (tmp_path / "a.html").write_bytes('<meta charset="iso-8859-2"><p>We heard Dvořák.'.encode("iso8859-2"))
    assert read_document(tmp_path / "a.html").text == "We heard Dvořák."


def test_colour_codes_and_an_end_of_file_mark_are_dropped():
    assert decode_as(b"\x1b[38;5;71mHello\x1b[0m there\x1a", "a") == ("Hello there", None)


def test_a_stated_encoding_is_not_doubted(tmp_path):
    (tmp_path / "a.txt").write_bytes("Dvořák".encode("cp852"))
    assert read_document(tmp_path / "a.txt", encoding="cp852").text == "Dvořák"


@pytest.mark.parametrize("stated", [None, "utf-8"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(stated):
    data = f"{ENGLISH}\n".encode() + "Café\n".encode("cp1252") + ENGLISH.encode()
    with pytest.raises(EmphoraError, match="a, line 2: not UTF-8"):
        decode_as(data, "a", encoding=stated)


@pytest.mark.parametrize(("given", "name"), [("MacRoman", "mac-roman"), ("latin-1", "cp1252"), ("", None)])
def test_the_encoding_key_takes_any_spelling(tmp_path, given, name):
    (tmp_path / "book.toml").write_text(f'encoding = "{given}"')
    assert read_book(tmp_path).book.encoding == name


@pytest.mark.parametrize("given", ["klingon", "rot13"])
def test_an_unknown_encoding_is_refused(tmp_path, given):
    (tmp_path / "book.toml").write_text(f'encoding = "{given}"')
    with pytest.raises(EmphoraError, match=f"book.toml: unknown encoding '{given}'"):
        read_book(tmp_path)


@pytest.fixture
def corpus(db_url):
    with Corpus(db_url) as opened:
        yield opened


def words(corpus):
    return {word for (word,) in corpus.sql("select word from words")}


def test_import_names_the_encoding_and_follows_the_key(corpus, tmp_path):
    (tmp_path / "a.ctm").write_bytes("a 1 0.0 0.5 Dvořák\na 1 0.5 0.5 played\n".encode("cp1250"))
    assert "read as cp1252" in corpus.import_alignments(tmp_path / "a.ctm", jobs=1).outcomes[0].reason
    (tmp_path / "book.toml").write_text('encoding = "windows-1250"')
    assert "read as cp1250" in corpus.import_alignments(tmp_path / "a.ctm", jobs=1).outcomes[0].reason
    assert words(corpus) == {"Dvořák", "played"}


def test_ingest_names_the_encoding_and_follows_the_key(corpus, tmp_path):
    shutil.copy(DEMO / "1-the-ferry.opus", tmp_path / "a.opus")
    text = (DEMO / "1-the-ferry.txt").read_text(encoding="utf-8").replace("ferry", "férry", 1)
    (tmp_path / "a.txt").write_bytes(text.encode("cp850", "ignore"))
    assert "text was read as" in corpus.ingest(tmp_path / "a.opus", jobs=1).outcomes[0].reason
    assert "férry" not in words(corpus)
    (tmp_path / "book.toml").write_text('encoding = "cp850"')
    assert "read as cp850" in corpus.ingest(tmp_path / "a.opus", jobs=1).outcomes[0].reason
    assert "férry" in words(corpus)
