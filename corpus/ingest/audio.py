"""Recordings and their texts into the corpus."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from corpus.books.book_file import BookFile, checked_overrides, read_book
from corpus.books.files import find_files
from corpus.books.pairing import Pair, pair_files, report_unused_texts
from corpus.db.connection import Connection, plain_errors
from corpus.db.standing import known_sounds
from corpus.errors import EmphoraError
from corpus.ingest.aligning import Task, align, fingerprint, sound_of, warm_up
from corpus.ingest.driver import Arrival, driving
from corpus.ingest.recipes import Recipes
from corpus.ingest.transfer import Packed
from corpus.records.passages import Passage
from corpus.records.report import Progress, Report
from corpus.records.revisions import audio_digest, revision
from corpus.support.jobs.pool import Jobs, attempt, in_batches, run_batches
from corpus.support.paths import Paths, stem
from corpus.text.forms import base_language

# Roughly how many more bytes a second of speech takes than in MP3 or AAC. Only the order of work rests on it.
_BULK = {".wav": 8, ".aif": 8, ".aiff": 8, ".flac": 4, ".opus": 0.5}
# Short recordings go to a worker, and then to the database, together: about a minute of them.
_BATCH_SIZE = 400_000
_HASHED_TOGETHER = 16 << 20
_COST_OF_OPENING = 64 << 10  # a file, in bytes that could be hashed meanwhile


def ingest(
    connection: Connection,
    paths: Paths,
    jobs: Jobs,
    aligner: str | None,
    lexicon_file: str | Path | None,
    metadata: Mapping[str, str | None],
    progress: Progress | None = None,
) -> Report:
    recipes = Recipes(connection, aligner, lexicon_file)
    metadata = checked_overrides(metadata)
    report = Report()
    found = find_files(paths, report)
    pairs = pair_files(found, report)
    planned = _with_sounds(connection, _plan(pairs, metadata, jobs, report), jobs)
    arrivals = {task.pair: Arrival(task.pair.audio, task.passage, recipes.choose) for task in planned}
    strays: set[Pair] = set()

    def receive(task: Task, result: Packed | EmphoraError) -> list[Arrival]:
        arrival = arrivals[task.pair]
        if isinstance(result, Packed):
            arrival.packed = result
            return [arrival]
        if task.pair.tentative:
            strays.add(task.pair)
            reason = f"no text of its name, and {task.pair.text.name} did not serve ({result})"
            report.unpaired(arrival.file, reason)
        else:
            report.failed(arrival.file, result, arrival.placement.passage)
        return []

    with driving(connection, report, jobs, progress) as driver:
        due = set()
        for arrival in driver.due(driver.place(list(arrivals.values()))):
            if isinstance(trouble := attempt(recipes.load_lexicon, arrival), EmphoraError):
                report.failed(arrival.file, trouble, arrival.placement.passage)
            else:
                due.add(arrival)
        job = partial(align, lexicons=recipes.lexicons)
        driver.run(job, _batches(planned, arrivals, due), receive, warm_up)
    report_unused_texts(found, {pair.text for pair in pairs if pair not in strays}, report)
    return report


def _plan(pairs: list[Pair], metadata: Mapping[str, str | None], jobs: Jobs, report: Report) -> list[Task]:
    """Give each pair its book and its revision. The workers hash the files: there may be terabytes."""
    book_of = cache(lambda folder: read_book(folder, metadata))
    sizes: dict[Path, int] = {}

    def look_at(pair: Pair) -> BookFile:
        described: BookFile = book_of(pair.audio.parent)
        if base_language(language := described.book.language) != "en":
            raise EmphoraError(
                f"the book's language is {language!r}, and Emphora aligns only English; "
                "align it with another tool and use `emphora import`"
            )
        if re.search("[\ud800-\udfff]", str(pair.audio)):
            raise EmphoraError("its path is not valid UTF-8; rename it")
        sizes.update({path: path.stat().st_size for path in (pair.audio, pair.text)})
        return described

    books = [attempt(look_at, pair) for pair in pairs]
    batches = in_batches(sizes.items(), lambda file: file[1] + _COST_OF_OPENING, _HASHED_TOGETHER)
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


def _with_sounds(connection: Connection, tasks: list[Task], jobs: Jobs) -> list[Task]:
    """Give each task its sound. Only files that the corpus has not met are opened for it."""
    digests = [audio_digest(task.passage.revision) or "" for task in tasks]
    with plain_errors():
        sounds = known_sounds(connection, digests)
    unmet = {digest: task for digest, task in zip(digests, tasks, strict=True) if digest not in sounds}
    batches = in_batches(unmet.values(), lambda task: task.size + _COST_OF_OPENING, _HASHED_TOGETHER / 8)
    with closing(
        run_batches(sound_of, [[task.pair.audio for task in each] for each in batches], jobs)
    ) as ended:
        for digest, (_, sound) in zip(unmet, chain.from_iterable(ended), strict=True):
            if isinstance(sound, str):
                sounds[digest] = sound
    return [
        replace(task, passage=replace(task.passage, sound=sounds.get(digest)))
        for digest, task in zip(digests, tasks, strict=True)
    ]


def _batches(tasks: list[Task], arrivals: Mapping[Pair, Arrival], due: set[Arrival]) -> list[list[Task]]:
    """Laid out as if all were due, so that a command that was stopped goes on to the same ids."""

    def with_recipe(task: Task) -> Task:
        parameters = arrivals[task.pair].recipe.parameters
        return replace(task, aligner=parameters["aligner"], lexicon=parameters["lexicon"])

    batches = in_batches(_longest_first(tasks), lambda task: task.size, _BATCH_SIZE)
    kept = ([with_recipe(task) for task in batch if arrivals[task.pair] in due] for batch in batches)
    return list(filter(None, kept))


def _longest_first(tasks: list[Task]) -> list[Task]:
    """So that the cores finish together. Recordings that share a text stay side by side."""
    total: Counter[Path] = Counter()
    for task in tasks:
        total[task.pair.text] += int(task.size)
    return sorted(tasks, key=lambda task: (-total[task.pair.text], task.pair.text, -task.size))
