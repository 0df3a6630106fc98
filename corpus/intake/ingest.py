"""Recordings and their texts into the corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from corpus.align import ALIGNERS, recipe
from corpus.db.connection import Connection
from corpus.errors import EmphoraError, OutageError, UsageError
from corpus.imports.transfer import Packed, unpack
from corpus.intake.aligning import Task, align, fingerprint, warm_up
from corpus.intake.book_file import BookFile, checked_overrides, read_book
from corpus.intake.files import Paths, find_files, revision, stem
from corpus.intake.pairing import Pair, pair_files, report_unused_texts
from corpus.intake.pool import Jobs, attempt, in_batches, run_batches
from corpus.intake.report import Progress, Report
from corpus.intake.retitling import follow_recordings
from corpus.labels.words import base_language
from corpus.records import Passage, Recording
from corpus.store import Store
from corpus.text import TEXT_VERSION
from corpus.text.lexicon import Lexicon, read_lexicon

# Roughly how many more bytes a second of speech takes than in MP3 or AAC. Only the order of work rests on it.
_BULK = {".wav": 8, ".aif": 8, ".aiff": 8, ".flac": 4, ".opus": 0.5}
# Short recordings go to a worker, and then to the database, together: about a minute of them.
_BATCH_SIZE = 400_000
_HASHED_TOGETHER = 16 << 20
_COST_OF_OPENING = 64 << 10  # a file, in bytes that could be hashed meanwhile
_LOOKED_UP_TOGETHER = 10_000


def ingest(
    connection: Connection,
    paths: Paths,
    jobs: Jobs,
    aligner: str,
    lexicon_file: str | Path | None,
    metadata: Mapping[str, str | None],
    progress: Progress | None = None,
) -> Report:
    if aligner not in ALIGNERS:
        raise UsageError(f"there is no aligner {aligner!r}; choose {' or '.join(ALIGNERS)}")
    metadata = checked_overrides(metadata)
    lexicon = read_lexicon(Path(lexicon_file)) if lexicon_file else Lexicon()

    report = Report()
    found = find_files(paths, report)
    pairs = pair_files(found, report)
    tasks = _without_namesakes(_plan(pairs, metadata, jobs, report), report)
    strays: set[Pair] = set()
    notes = follow_recordings(connection, [task.passage for task in tasks])
    full_recipe = {**recipe(aligner), "text": TEXT_VERSION, "lexicon": lexicon.digest}
    with Store(connection, name=aligner, recipe=full_recipe, jobs=jobs) as store:
        due = _not_yet_stored(tasks, store, report)
        progress = progress or (lambda done, total: None)
        progress(done := 0, len(due))
        job = partial(align, lexicon=lexicon, aligner=aligner)
        with closing(run_batches(job, _batches(tasks, due), jobs, warm_up)) as ended:
            for batch in ended:
                aligned = []
                for task, result in batch:
                    if isinstance(result, Packed):
                        aligned.append((task, unpack(result)))
                        if result.notes:
                            earlier = filter(None, [notes.get(task.pair.audio)])
                            notes[task.pair.audio] = "\n".join([*earlier, *result.notes])
                    elif task.pair.tentative:
                        strays.add(task.pair)
                        reason = f"no text of its name, and {task.pair.text.name} did not serve ({result})"
                        report.unpaired(task.pair.audio, reason)
                    else:
                        report.failed(task.pair.audio, result, task.passage)
                _keep(aligned, notes, store, report)
                progress(done := done + len(batch), len(due))
        report.run = store.run_name
    report_unused_texts(found, {pair.text for pair in pairs if pair not in strays}, report)
    return report


def _not_yet_stored(tasks: list[Task], store: Store, report: Report) -> list[Task]:
    due = []
    # In parts: a statement holds at most a gigabyte, and other writers wait for each transaction.
    for part in in_batches(tasks, lambda _: 1, _LOOKED_UP_TOGETHER):
        for task, is_stored in zip(part, store.already_stored([t.passage for t in part]), strict=True):
            if is_stored:
                report.skipped(task.pair.audio, task.passage)
            else:
                due.append(task)
    return due


def _keep(
    aligned: Sequence[tuple[Task, Recording]], notes: Mapping[Path | None, str], store: Store, report: Report
) -> None:
    try:
        qualities = store.add([recording for _, recording in aligned])
    except OutageError:
        raise
    except EmphoraError as error:
        if len(aligned) == 1:
            report.failed(aligned[0][0].pair.audio, error, aligned[0][0].passage)
        else:
            for each in aligned:
                _keep([each], notes, store, report)
    else:
        for (task, _), quality in zip(aligned, qualities, strict=True):
            report.stored(task.pair.audio, task.passage, quality, notes.get(task.pair.audio))


def _plan(pairs: list[Pair], metadata: Mapping[str, str | None], jobs: Jobs, report: Report) -> list[Task]:
    """Give each pair its book and its revision. The workers hash the files: there may be terabytes."""
    book_of = cache(lambda folder, top: read_book(folder, metadata, top))
    sizes: dict[Path, int] = {}

    def look_at(pair: Pair) -> BookFile:
        described: BookFile = book_of(pair.audio.parent, pair.top)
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


def _batches(tasks: list[Task], due: list[Task]) -> list[list[Task]]:
    """Laid out as if all were due, so that a command that was stopped goes on to the same ids."""
    left = {task.pair for task in due}
    batches = in_batches(_longest_first(tasks), lambda task: task.size, _BATCH_SIZE)
    return [kept for batch in batches if (kept := [task for task in batch if task.pair in left])]


def _longest_first(tasks: list[Task]) -> list[Task]:
    """So that the cores finish together. Recordings that share a text stay side by side."""
    total: Counter[Path] = Counter()
    for task in tasks:
        total[task.pair.text] += int(task.size)
    return sorted(tasks, key=lambda task: (-total[task.pair.text], task.pair.text, -task.size))
