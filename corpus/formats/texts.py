"""Read a text file of any supported kind."""

from pathlib import Path

from corpus.text.document import Document
from corpus.text.sentences import split_sentences

TEXT_SUFFIXES = (".txt", ".lab", ".xhtml", ".html", ".htm", ".epub", ".srt", ".vtt")


def read_document(path: Path) -> Document:
    if "htm" in path.suffix:
        import lxml.html

        return split_sentences(lxml.html.fromstring(path.read_bytes()).body.text_content())
    return split_sentences(path.read_text())
