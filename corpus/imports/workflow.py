"""Alignments made elsewhere into the corpus."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from corpus.db.connection import Connection
from corpus.errors import EmphoraError
from corpus.formats import ljspeech_metadata
from corpus.formats.alignments import unzipped
from corpus.imports.reading import Read, Settings, Task, own_name, read_files
from corpus.imports.segmenting import SentenceFinder
from corpus.imports.sentences import SENTENCE_PAUSE_S
from corpus.imports.sources import Folder, Sources, find_sources
from corpus.imports.transfer import Packed, rare_collections, unpack
from corpus.intake.book_file import BookFile, checked_overrides, read_book
from corpus.intake.files import Found, Paths
from corpus.intake.pool import attempt, run_jobs, worker_count
from corpus.intake.report import Progress, Report
from corpus.store import Store, batches
from corpus.text import TEXT_VERSION
from corpus.whole import scratch_folder

# Part of the run's recipe: raise it when the same files would give other words, statuses or sentences.
IMPORT_VERSION = 3
_CHUNK_BYTES = 2 << 20  # small files go to a worker, and then to the database, together
_RUNS = {"pauses": "import-pauses", "model": "import-model"}

Value = TypeVar("Value")


def import_alignments(
    connection: Connection,
    paths: Paths,
    tier: str | Sequence[str] | None,
    keep_overlaps: bool,
    jobs: int | None,
    metadata: Mapping[str, str | None],
    progress: Progress | None = None,
    segmenter: SentenceFinder | None = None,
) -> Report:
    jobs, metadata = worker_count(jobs), checked_overrides(metadata)
    tiers = [tier] if isinstance(tier, str) else list(tier or ())
    settings = Settings(tiers, keep_overlaps, language_given="language" in metadata, segmenter=segmenter)
    progress = progress or (lambda done, total: None)
    report = Report()
    with scratch_folder() as scratch, rare_collections(), ExitStack() as stack:
        sources = find_sources(paths, scratch, report)
        tasks, used = _plan(sources, metadata, report)
        writer = _Writer(connection, settings, report, stack, jobs)
        done = 0
        progress(done, len(tasks))
        finished = run_jobs(partial(read_files, settings=settings), list(_chunks(tasks)), jobs)
        for chunk, outcome in stack.enter_context(closing(finished)):
            results = [outcome] * len(chunk) if isinstance(outcome, EmphoraError) else outcome
            read = []
            for task, result in zip(chunk, results, strict=True):
                file = Path(sources.as_given(task.path))
                if isinstance(result, Read):
                    read += [(file, imported) for imported in result.imported]
                    used.update(result.used)
                else:
                    report.failed(file, sources.as_given(result))
            writer.write(read)
            progress(done := done + len(chunk), len(tasks))
    for other, _ in sources.others:
        if other not in used and other.name.lower() != "book.toml":
            report.ignored(Path(sources.as_given(other)))
    return report


def _plan(
    sources: Sources, metadata: Mapping[str, str | None], report: Report
) -> tuple[list[Task], set[Path]]:
    """A task for each file, and the metadata.csv files that they draw on."""
    used = set()
    clips_in = cache(ljspeech_metadata.read_clips)
    listing = cache(Folder)

    @cache
    def book_of(folder: Path, top: Path | None) -> BookFile:
        book, speakers = read_book(folder, metadata, top)
        return BookFile(replace(book, file=book.file and sources.outside(book.file)), speakers)

    def surroundings(folder: Path, top: Path | None) -> Task:
        book = book_of(folder, top)
        audio = listing(sources.outside(folder)).recordings
        for root in (folder, *folder.parents[:2]):
            path = root / ljspeech_metadata.NAME
            if path.is_file() and (clips := clips_in(path, book.book.language, book.book.encoding)):
                used.add(path)
                audio = listing(sources.outside(root) / "wavs").recordings | audio
                return Task(root, book, listing(folder).texts, audio, clips)
        return Task(folder, book, listing(folder).texts, audio, {})

    tried = cache(lambda folder, top: attempt(partial(surroundings, top=top), folder))

    def plan(found: Found) -> Task:
        shared = tried(found.path.parent, found.top)
        if isinstance(shared, EmphoraError):
            raise EmphoraError(str(shared))
        name = own_name(found.path)
        # The folder of a metadata.csv is the book of the clips that it lists.
        has_own = name not in shared.clips or (found.path.parent / "book.toml").exists()
        book = shared.book if has_own else book_of(shared.path, found.top)
        if unzipped(found.path).suffix.lower() not in (".textgrid", ".json"):
            return Task(found.path, book, shared.texts, shared.recordings, shared.clips)
        # These hold one recording, so its worker need not be sent the whole folder.
        key = name.casefold()
        return Task(
            found.path,
            book,
            _only(shared.texts, key),
            _only(shared.recordings, key),
            _only(shared.clips, name),
            sources.held.get(found.path),
        )

    tasks = []
    for found in sources.files:
        if isinstance(task := attempt(plan, found), Task):
            tasks.append(task)
        else:
            report.failed(Path(sources.as_given(found.path)), sources.as_given(task))
    return tasks, used


def _only(mapping: Mapping[str, Value], key: str) -> dict[str, Value]:
    return {key: mapping[key]} if key in mapping else {}


def _chunks(tasks: list[Task]) -> Iterator[list[Task]]:
    chunk: list[Task] = []
    size = 0
    for task in tasks:
        length = len(task.content or b"") or attempt(lambda path: path.stat().st_size, task.path)
        weight = 0 if isinstance(length, EmphoraError) else length * (5 if task.path.suffix == ".gz" else 1)
        if chunk and size + weight > _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(task)
        size += weight + 1000
    if chunk:
        yield chunk


class _Writer:
    """Stores recordings. Those whose sentences come from pauses or a model go in a run that says so."""

    def __init__(
        self, connection: Connection, settings: Settings, report: Report, stack: ExitStack, jobs: int
    ) -> None:
        self.connection, self.report, self.stack, self.jobs = connection, report, stack, jobs
        self.recipe = {
            "import": IMPORT_VERSION,
            "text": TEXT_VERSION,
            "tiers": list(settings.tiers),
            "keep_overlaps": settings.keep_overlaps,
        }
        # By each run's name, what its recipe says of the sentences.
        self.sentences: dict[str, object] = {
            "import": "punctuation",
            "import-pauses": f"pauses of {SENTENCE_PAUSE_S} s",
            "import-model": settings.segmenter and dict(settings.segmenter.identity),
        }
        self.stores: dict[str, Store] = {}
        self.seen: dict[tuple[str, str | None, str], tuple[Path, str]] = {}

    def write(self, read: list[tuple[Path, Packed]]) -> None:
        read = [(file, imported) for file, imported in read if self._is_first(file, imported)]
        for name in self.sentences:
            if part := [each for each in read if _RUNS.get(each[1].sentence_source, "import") == name]:
                self._add(self._store(name), part)
        self.report.run = (
            " and ".join(filter(None, (store.run_name for store in self.stores.values()))) or None
        )

    def _is_first(self, file: Path, imported: Packed) -> bool:
        passage = imported.passage
        key = passage.book.title, passage.book.reader, passage.name
        if key not in self.seen:
            self.seen[key] = file, passage.revision
            return True
        first, revision = self.seen[key]
        if revision == passage.revision:
            self.report.skipped(file, passage, f"a copy of {first}")
        else:
            conflict = f"passage {passage.name!r} of {passage.book.title!r} is already given by {first}"
            self.report.failed(file, f"{conflict}; rename one, or import it under another --title", passage)
        return False

    def _store(self, name: str) -> Store:
        if name not in self.stores:
            store = Store(
                self.connection, name, {**self.recipe, "sentences": self.sentences[name]}, self.jobs
            )
            self.stores[name] = self.stack.enter_context(store)
        return self.stores[name]

    def _add(self, store: Store, read: list[tuple[Path, Packed]]) -> None:
        known = store.already_stored([imported.passage for _, imported in read])
        due = []
        for (file, imported), is_known in zip(read, known, strict=True):
            if is_known:
                self.report.skipped(file, imported.passage)
            else:
                due.append((file, imported))
        qualities = (q for batch in batches(unpack(each) for _, each in due) for q in store.add(batch))
        for (file, imported), quality in zip(due, qualities, strict=True):
            self.report.stored(file, imported.passage, quality, "\n".join(imported.notes) or None)
