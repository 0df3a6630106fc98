"""Recordings and their texts into the corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from corpus.align import ALIGNERS, recipe
from corpus.db.connection import Connection
from corpus.errors import EmphoraError, UsageError
from corpus.intake.aligning import Task, align, warm_up
from corpus.intake.book_file import checked_overrides, read_book
from corpus.intake.files import Paths, digest, find_files, revision, stem
from corpus.intake.pairing import Pair, pair_files, report_unused_texts
from corpus.intake.pool import attempt, run_jobs, worker_count
from corpus.intake.report import Progress, Report
from corpus.intake.retitling import follow_recordings
from corpus.labels.words import base_language
from corpus.records import Passage, Recording
from corpus.store import Store
from corpus.text import TEXT_VERSION
from corpus.text.lexicon import Lexicon, read_lexicon

# Roughly how many more bytes a second of speech takes than in MP3 or AAC. Only the order of work rests on it.
_BULK = {".wav": 8, ".aif": 8, ".aiff": 8, ".flac": 4, ".opus": 0.5}


def ingest(
    connection: Connection,
    paths: Paths,
    jobs: int | None,
    aligner: str,
    lexicon_file: str | Path | None,
    metadata: Mapping[str, str | None],
    progress: Progress | None = None,
) -> Report:
    if aligner not in ALIGNERS:
        raise UsageError(f"there is no aligner {aligner!r}; choose {' or '.join(ALIGNERS)}")
    jobs, metadata = worker_count(jobs), checked_overrides(metadata)
    lexicon = read_lexicon(Path(lexicon_file)) if lexicon_file else Lexicon()

    report = Report()
    found = find_files(paths, report)
    pairs = pair_files(found, report)
    tasks = _without_namesakes(_plan(pairs, metadata, jobs, report), report)
    strays: set[Pair] = set()
    notes = follow_recordings(connection, [task.passage for task in tasks])
    full_recipe = {**recipe(aligner), "text": TEXT_VERSION, "lexicon": lexicon.digest}
    with Store(connection, name=aligner, recipe=full_recipe, jobs=jobs) as store:
        due = []
        for task, is_stored in zip(tasks, store.already_stored([t.passage for t in tasks]), strict=True):
            if is_stored:
                report.skipped(task.pair.audio, task.passage)
            else:
                due.append(task)

        progress = progress or (lambda done, total: None)
        progress(0, len(due))
        job = partial(align, lexicon=lexicon, aligner=aligner)
        with closing(run_jobs(job, _longest_first(due), jobs, warm_up)) as results:
            for done, (task, result) in enumerate(results, 1):
                if isinstance(result, Recording):
                    _keep(task, result, notes.get(task.pair.audio), store, connection, report)
                elif task.pair.tentative:
                    strays.add(task.pair)
                    reason = f"no text of its name, and {task.pair.text.name} did not serve ({result})"
                    report.unpaired(task.pair.audio, reason)
                else:
                    report.failed(task.pair.audio, result, task.passage)
                progress(done, len(due))
        report.run = store.run_name
    report_unused_texts(found, {pair.text for pair in pairs if pair not in strays}, report)
    return report


def _keep(
    task: Task, recording: Recording, note: str | None, store: Store, connection: Connection, report: Report
) -> None:
    try:
        report.stored(task.pair.audio, task.passage, store.add([recording])[0], note)
    except EmphoraError as error:
        if connection.closed:
            raise
        report.failed(task.pair.audio, error, task.passage)


def _plan(pairs: list[Pair], metadata: Mapping[str, str | None], jobs: int, report: Report) -> list[Task]:
    """Give each pair its book and its revision."""
    book_of = cache(lambda folder, top: read_book(folder, metadata, top))
    text_digest = cache(digest)

    def plan(pair: Pair) -> Task:
        book, speakers = book_of(pair.audio.parent, pair.top)
        if base_language(book.language) != "en":
            raise EmphoraError(
                f"the book's language is {book.language!r}, and Emphora aligns only English; "
                "align it with another tool and use `emphora import`"
            )
        if re.search("[\ud800-\udfff]", str(pair.audio)):
            raise EmphoraError("its path is not valid UTF-8; rename it")
        content = revision(digest(pair.audio), text_digest(pair.text))
        passage = Passage(book, stem(pair.audio), content, audio=pair.audio, speakers=speakers)
        return Task(pair, passage, pair.audio.stat().st_size / _BULK.get(pair.audio.suffix.lower(), 1))

    tasks = []
    with ThreadPoolExecutor(jobs) as threads:
        for pair, planned in zip(pairs, threads.map(partial(attempt, plan), pairs), strict=True):
            if isinstance(planned, Task):
                tasks.append(planned)
            else:
                report.failed(pair.audio, planned)
    return tasks


def _without_namesakes(tasks: list[Task], report: Report) -> list[Task]:
    """Two files that would be one passage would silently replace each other."""
    claims = defaultdict(list)
    for task in tasks:
        claims[task.passage.book.title, task.passage.book.reader, task.passage.name].append(task)
    kept = []
    for (title, _, name), (first, *others) in claims.items():
        if all(other.passage.revision == first.passage.revision for other in others):
            kept.append(first)
            for other in others:
                report.skipped(other.pair.audio, other.passage, f"a copy of {first.pair.audio}")
            continue
        for task, rival in [(first, others[0]), *((other, first) for other in others)]:
            conflict = f"it and {rival.pair.audio} would both be passage {name!r} of {title!r}"
            report.failed(task.pair.audio, f"{conflict}; rename or remove one", task.passage)
    return kept


def _longest_first(tasks: list[Task]) -> list[Task]:
    """So that the cores finish together. Recordings that share a text stay side by side."""
    total: Counter[Path] = Counter()
    for task in tasks:
        total[task.pair.text] += int(task.size)
    return sorted(tasks, key=lambda task: (-total[task.pair.text], task.pair.text, -task.size))
