"""Turn paired files into the workers' tasks. Nothing here knows of the database."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path

from corpus.books.book_file import BookFile, read_book
from corpus.books.pairing import Pair
from corpus.errors import EmphoraError
from corpus.ingest.aligning import Task, fingerprint
from corpus.records.passages import Passage
from corpus.records.report import Report
from corpus.records.revisions import revision
from corpus.support.jobs.pool import Jobs, attempt, in_batches, run_batches
from corpus.support.paths import stem

# Roughly how many more bytes a second of speech takes than in MP3 or AAC. Only the order of work rests on it.
_BULK = {".wav": 8, ".aif": 8, ".aiff": 8, ".flac": 4, ".opus": 0.5}
# Short recordings go to a worker, and then to the database, together: about a minute of them.
_BATCH_SIZE = 400_000
HASHED_TOGETHER = 16 << 20
COST_OF_OPENING = 64 << 10  # a file, in bytes that could be hashed meanwhile


def plan(pairs: list[Pair], metadata: Mapping[str, str | None], jobs: Jobs, report: Report) -> list[Task]:
    """Give each pair its book and its revision. The workers hash the files: there may be terabytes."""
    book_of = cache(lambda folder: read_book(folder, metadata))
    sizes: dict[Path, int] = {}

    def look_at(pair: Pair) -> BookFile:
        described: BookFile = book_of(pair.audio.parent)
        if re.search("[\ud800-\udfff]", str(pair.audio)):
            raise EmphoraError("its path is not valid UTF-8; rename it")
        sizes.update({path: path.stat().st_size for path in (pair.audio, pair.text)})
        return described

    books = [attempt(look_at, pair) for pair in pairs]
    batches = in_batches(sizes.items(), lambda file: file[1] + COST_OF_OPENING, HASHED_TOGETHER)
    with closing(run_batches(fingerprint, batches, jobs)) as ended:
        digests = {path: result for batch in ended for (path, _), result in batch}

    tasks = []
    for pair, described in zip(pairs, books, strict=True):
        if isinstance(described, EmphoraError):
            report.failed(pair.audio, described)
        elif isinstance(audio := digests[pair.audio], EmphoraError):
            report.failed(pair.audio, audio)
        elif isinstance(text := digests[pair.text], EmphoraError):
            report.failed(pair.audio, text)
        else:
            book, speakers = described
            content = revision(audio, text, (book.encoding or "").encode())
            passage = Passage(book, stem(pair.audio), content, None, pair.audio, speakers)
            tasks.append(Task(pair, passage, sizes[pair.audio] / _BULK.get(pair.audio.suffix.lower(), 1)))
    return tasks


def batches_of(tasks: list[Task]) -> list[list[Task]]:
    """Group the tasks as the workers are to take them."""
    return in_batches(_longest_first(tasks), lambda task: task.size, _BATCH_SIZE)


def report_failure(task: Task, error: EmphoraError, report: Report, passage: Passage) -> None:
    """Enter a recording that could not be aligned. One that was paired only on a guess has no partner."""
    if task.pair.tentative:
        reason = f"no text of its name, and {task.pair.text.name} did not serve ({error})"
        report.unpaired(task.pair.audio, reason)
    else:
        report.failed(task.pair.audio, error, passage)


def _longest_first(tasks: list[Task]) -> list[Task]:
    """So that the cores finish together. Recordings that share a text stay side by side."""
    total: Counter[Path] = Counter()
    for task in tasks:
        total[task.pair.text] += int(task.size)
    return sorted(tasks, key=lambda task: (-total[task.pair.text], task.pair.text, -task.size))
