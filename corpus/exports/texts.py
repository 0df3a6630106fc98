"""Write the texts that a recogniser made, for people to correct."""

from pathlib import Path

from corpus.db.connection import Connection, reading
from corpus.db.passage_files import read_passage_files
from corpus.db.recognitions import read_recognised_texts
from corpus.errors import EmphoraError
from corpus.exports.textgrids import mirrored
from corpus.records.rows import Rows
from corpus.support.atomic import whole_file


def export_recognised(connection: Connection, folder: Path) -> Rows:
    """Write a text file for each such passage, named after its recording. A file that exists stays."""
    with reading(connection):
        texts = read_recognised_texts(connection)
        passages = [each for each in read_passage_files(connection) if each.passage_id in texts]
    if not passages:
        raise EmphoraError("no passage has a recognised text; `ingest --transcribe` makes them")
    rows = []
    for passage, place in zip(passages, mirrored(passages), strict=True):
        path = folder / place.parent / f"{place.name}.txt"
        if is_new := not path.exists():
            with whole_file(path) as draft:
                draft.write_text("".join(f"{line}\n" for line in texts[passage.passage_id]), encoding="utf-8")
        rows.append((passage.book, passage.passage, str(path), "written" if is_new else "already there"))
    return Rows(("book", "passage", "file", "status"), rows)
