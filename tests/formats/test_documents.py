import random
import zipfile

import pytest

from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.limits import EPUB_PAGES


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name)

    return read


def said(document):
    return [(s.speaker, " ".join(word.text for word in s.words)) for s in document.sentences]


def emphasised(document):
    return [word.text for word in document.words if word.print_emphasis]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["café", "It’s £5 — “très naïve”,\nseñora.\n\nEnd"])
def test_encodings_and_line_ends(read, encoding, newline, text):
    assert read("a.TXT", text.replace("\n", newline).encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_byte_order_mark(read, encoding):
    assert read("a.txt", "It’s très\r\nbon.".encode(encoding)).text == "It’s très\nbon."


def test_one_stray_byte_does_not_garble_a_whole_file_of_utf8(read):
    with pytest.raises(EmphoraError, match="line 2: not UTF-8"):
        read("a.txt", "“It’s so.”\n".encode() + "Café".encode("cp1252"))


def test_publishers_joiners_and_drawn_initials(read):
    document = read("a.xhtml", '<p><img src="t.png" alt="T"/>he end\u2060—no.<img alt="A ship"/></p>')
    assert [token.text for token in document.sentences[0].tokens] == ["The", "end", "—", "no", "."]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ('<p><img alt="T"/><span class="hide">T</span>he night.</p>', "The night."),
        ('<div><img alt="“T"/></div>\n<p class="drop-cap">“THE night.”</p>', "“THE night.”"),
        ('<p>One.</p><div><img alt="T"/></div>\n<p>\nHE night.</p>', "One.\n\nTHE night."),
        ('<p><img alt="I"/> was born.</p>', "I was born."),
        ('<div><img alt="B"/></div><p>The second figure.</p>', "The second figure."),
    ],
)
def test_a_drawn_initial_stands_once_and_in_its_word(read, page, text):
    assert read("a.html", page).text == text


def test_a_word_broken_at_its_hyphen_is_one_word_and_nul_is_dropped(read):
    document = read("a.txt", "The living-\nroom\0 was pre-\nand post-war.")
    assert said(document) == [(None, "The living-room was pre and post-war")]
    assert "\0" not in document.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "holds no words"),
        ("a.txt", b" ... \n", "holds no words"),
        ("a.html", b"<html><body></body></html>", "holds no words"),
        ("a.txt", random.Random(0).randbytes(3000), "not text"),
        ("a.txt", b"RIFF\0\0\0\0WAVE\0\0\0\0", "not text"),
        ("a.epub", b"plain", "not a readable EPUB"),
        ("a.srt", b"no cues here", "no subtitle cues"),
        ("a.srt", b"1\n00:00:01,000 --> soon\nHello", "line 2"),
    ],
    ids=range(8),
)
def test_bad_files_are_named(read, name, content, cause):
    with pytest.raises(EmphoraError, match=f"{name}.*{cause}"):
        read(name, content)


def test_html(read):
    document = read(
        "a.HTML",
        """<title>Tab</title><style>p{}</style><h1>One</h1><p>It was <em>very,
        <i>very</i> odd</em> in<span class="pagenum">[12]</span> the caf&eacute;<br>to<b>day</b>.<p>Yes""",
    )
    assert said(document) == [(None, "One"), (None, "It was very very odd in the café today"), (None, "Yes")]
    assert emphasised(document) == ["very", "very", "odd"]


def write_epub(path, pages, spine):
    items = "".join(f'<item id="{n}" href="p%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in "ab")
    order = "".join(f'<itemref idref="{name}"/>' for name in spine)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="O/c.opf"/></container>')
        book.writestr(
            "O/c.opf", f'<package xmlns="x"><manifest>{items}</manifest><spine>{order}</spine></package>'
        )
        for name, text in pages.items():
            book.writestr(f"O/p {name}.xhtml", f"<html><head><title/></head><body>{text}</body></html>")
    return path


def test_epub_follows_its_spine(tmp_path):
    document = read_document(write_epub(tmp_path / "a.epub", {"a": "<i>Second</i>", "b": "First"}, "ba"))
    assert said(document) == [(None, "First"), (None, "Second")]
    assert emphasised(document) == ["Second"]


def test_epub_with_a_page_missing_or_too_large(tmp_path):
    with pytest.raises(EmphoraError, match=r"broken EPUB.*p b\.xhtml"):
        read_document(write_epub(tmp_path / "a.epub", {"a": "Text"}, "ab"))
    with pytest.raises(EmphoraError, match="more than 64 MB"):
        read_document(write_epub(tmp_path / "a.epub", {"a": " " * EPUB_PAGES.most}, "a"))


def test_srt_sentences_run_across_cues(read):
    document = read(
        "a.srt",
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}It was <i>not</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\n42\n\n3\n00:00:03,000 --> 00:00:04,000\n- Why\n- Because.\n",
    )
    assert said(document) == [(None, "It was not 42"), (None, "Why"), (None, "Because")]
    assert emphasised(document) == ["not"]


def test_vtt_voices(read):
    document = read(
        "a.vtt",
        "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann Lee>Fish &amp;\n\nNOTE check\nthis\n\n"
        "next\n00:02.000 --> 00:03.000\n<v Ann Lee>chips</v> <v.loud Bo>No.\n",
    )
    assert said(document) == [("Ann Lee", "Fish & chips"), ("Bo", "No")]


def test_htk_labels(read):
    assert said(read("a.lab", "0 100 sil\n100 200 good\n200 300 day\n")) == [(None, "good day")]


@pytest.mark.parametrize(
    "text",
    [
        "[D-1] Ann: Hello there\n\n[P-1] Bo: Hi. It is\n10:30 now\n\n[D-2] Ann: Yes",
        "Ann: Hello there\nBo: Hi. It is\n10:30 now\nANN: Yes",
        "[1] Ann: Hello there\n[2]\xa0Bo\u202f: Hi. It is 10:30 now\n\xa0[3] Ann: Yes",
        "00:01 Ann: Hello there\n00:02 Bo: Hi. It is 10:30 now\n00:05 Ann: Yes",
        "Ann (00:01): Hello there\nBo (00:02): Hi. It is 10:30 now\nAnn (00:05): Yes",
    ],
)
def test_turns(read, text):
    expected = [("Ann", "Hello there"), ("Bo", "Hi"), ("Bo", "It is 10:30 now"), ("Ann", "Yes")]
    assert said(read("a.txt", text)) == expected


def test_labels_in_lower_case_or_mistyped(read):
    assert [who for who, _ in said(read("a.txt", "al: hi\nbo: yes\nal: so\nbo: no"))] == ["al", "bo"] * 2
    assert said(read("a.txt", "[D-1] D: Hi.\n[P-1] P; Yes.")) == [("D", "Hi"), ("P", "Yes")]


@pytest.mark.parametrize(
    "text",
    [
        "Remember: the door is locked.",
        "Title: Emma\nAuthor: Jane Austen\n\nShe was handsome.",
        "He said: go.\nShe said: no.\nHe said: why?",
        "Chapter 1: Home\n\nIt began.\n\nChapter 2: Away\n\nIt ended.",
    ],
)
def test_prose_with_colons_has_no_turns(read, text):
    document = read("a.txt", text)
    assert {sentence.speaker for sentence in document.sentences} == {None}
    assert len(document.words) == len(text.split())


def test_real_transcripts_and_books(data):
    for path in data.glob("interviews/*.txt"):
        document = read_document(path)
        assert {sentence.speaker for sentence in document.sentences} == {"D", "P"}
        assert not [word for word in document.words if word.text.startswith(("D-", "P-"))]
    for path in data.glob("audiobooks/*/*.txt"):
        assert {sentence.speaker for sentence in read_document(path).sentences} == {None}
    rolling = read_document(data / "formats/webvtt-py-youtube_dl.vtt")
    assert said(rolling) == [(None, "yeah what this will happen is I'm telling")]
