"""Turn paired files into the workers' tasks. Nothing here knows of the database."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path

from corpus.books.book_file import BookFile, read_book
from corpus.books.pairing import Pair
from corpus.errors import EmphoraError
from corpus.ingest.aligning import Task, fingerprint, revision_of
from corpus.records.passages import Passage
from corpus.records.report import Report
from corpus.support.jobs.pool import Jobs, attempt, in_batches, run_batches
from corpus.support.paths import stem

# Roughly how many more bytes a second of speech takes than in MP3 or AAC.
_BULK = {".wav": 8, ".aif": 8, ".aiff": 8, ".flac": 4, ".opus": 0.5}
# Short recordings go to a worker, and then to the database, together: about a minute of them.
_BATCH_SIZE = 400_000
# The clips of a folder are aligned in groups. These sizes are about a minute, and about ten.
_LONGEST_CLIP, _LONGEST_GROUP = 400_000, 4_000_000
_MOST_CLIPS = 64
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
            content = revision_of(pair, audio, text, book.encoding)
            passage = Passage(book, stem(pair.audio), content, None, pair.audio, speakers)
            tasks.append(Task(pair, passage, sizes[pair.audio] / _BULK.get(pair.audio.suffix.lower(), 1)))
    return tasks


def batches_of(tasks: list[Task]) -> list[list[list[Task]]]:
    """Lay the tasks out as the workers are to take them: batches of groups that are aligned together."""
    return in_batches(_longest_first(_in_groups(tasks)), _size, _BATCH_SIZE)


def estimated_seconds(tasks: list[Task]) -> float:
    """Guess the length of some recordings from the sizes of their files."""
    return 60 * _size(tasks) / _BATCH_SIZE


def report_failure(task: Task, error: EmphoraError, report: Report, passage: Passage) -> None:
    """Enter a recording that could not be aligned. One that was paired only on a guess has no partner."""
    if task.pair.tentative:
        reason = f"no text of its name, and {task.pair.text.name} did not serve ({error})"
        report.unpaired(task.pair.audio, reason)
    else:
        report.failed(task.pair.audio, error, passage)


def _in_groups(tasks: list[Task]) -> list[list[Task]]:
    """Put each long recording in a group of its own, and the clips of a folder in even groups, by name.

    The groups follow from the files alone, so the number of workers changes no result.
    """
    groups = []
    folders = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.pair.audio):
        if task.size > _LONGEST_CLIP:
            groups.append([task])
        else:
            folders[task.pair.audio.parent].append(task)
    for clips in folders.values():
        count = math.ceil(max(len(clips) / _MOST_CLIPS, _size(clips) / _LONGEST_GROUP))
        groups += [clips[len(clips) * i // count : len(clips) * (i + 1) // count] for i in range(count)]
    return groups


def _size(group: list[Task]) -> float:
    return sum(task.size for task in group)


def _longest_first(groups: list[list[Task]]) -> list[list[Task]]:
    """So that the cores finish together. Recordings that share a text stay side by side."""
    total: Counter[Path] = Counter()
    for group in groups:
        total[group[0].pair.text] += int(_size(group))
    return sorted(groups, key=lambda group: (-total[group[0].pair.text], group[0].pair.text, -_size(group)))
