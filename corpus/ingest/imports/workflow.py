"""Alignments made elsewhere into the corpus."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from corpus.books.book_file import BookFile, checked_overrides, read_book
from corpus.books.files import Found
from corpus.books.identity import inherited_book
from corpus.db.connection import Connection, plain_errors
from corpus.db.standing import Standing, first_of_book, imported_from, measured_imports
from corpus.errors import EmphoraError
from corpus.formats.alignments import ljspeech_metadata
from corpus.formats.alignments.reading import unzipped
from corpus.ingest.imports.reading import ImportSettings, ImportTask, Read, own_name, read_files
from corpus.ingest.imports.segmenting import SentenceFinder
from corpus.ingest.imports.sentences import SENTENCE_PAUSE_S
from corpus.ingest.imports.sources import Folder, Sources, find_sources
from corpus.ingest.keeping import Arrival, Recipe, keeping
from corpus.ingest.transfer import Packed, rare_collections
from corpus.records.report import Progress, Report
from corpus.support.atomic import scratch_folder
from corpus.support.jobs.pool import attempt, run_jobs, worker_count
from corpus.support.paths import Paths
from corpus.text import TEXT_VERSION
from corpus.text.forms import base_language

# Part of the run's recipe: raise it when the same files would give other words, statuses or sentences.
IMPORT_VERSION = 3
_CHUNK_BYTES = 2 << 20  # small files go to a worker, and then to the database, together
_RUNS = {"pauses": "import-pauses", "model": "import-model"}

Value = TypeVar("Value")


def import_alignments(
    connection: Connection,
    paths: Paths,
    tier: str | Sequence[str] | None,
    keep_overlaps: bool | None,
    jobs: int | None,
    metadata: Mapping[str, str | None],
    progress: Progress | None = None,
    segmenter: SentenceFinder | None = None,
) -> Report:
    jobs, metadata = worker_count(jobs), checked_overrides(metadata)
    given: dict[str, Any] = {} if keep_overlaps is None else {"keep_overlaps": keep_overlaps}
    if tier:
        given["tiers"] = list(filter(None, [tier] if isinstance(tier, str) else tier))
    progress = progress or (lambda done, total: None)
    report = Report()
    with scratch_folder() as scratch, rare_collections(), keeping(connection, report, jobs) as keeper:
        sources = find_sources(paths, scratch, report)
        with plain_errors():
            settings = ImportSettings("language" in metadata, segmenter, measured_imports(connection))
            tasks, used = _plan(connection, sources, metadata, given, report)
        progress(done := 0, len(tasks))
        with closing(run_jobs(partial(read_files, settings=settings), list(_chunks(tasks)), jobs)) as ended:
            for chunk, outcome in ended:
                results = [outcome] * len(chunk) if isinstance(outcome, EmphoraError) else outcome
                arrivals = []
                for task, result in zip(chunk, results, strict=True):
                    file = Path(sources.as_given(task.path))
                    if isinstance(result, Read):
                        arrivals += [_arrival(file, each, task, segmenter) for each in result.imported]
                        used.update(result.used)
                    else:
                        report.failed(file, sources.as_given(result))
                placed = keeper.place(arrivals)
                for arrival in placed:
                    _keep_sentences_of_model(arrival)
                keeper.keep(keeper.not_yet_stored(placed))
                progress(done := done + len(chunk), len(tasks))
    for other, _ in sources.others:
        if other not in used and other.name.lower() != "book.toml":
            report.ignored(Path(sources.as_given(other)))
    return report


def _plan(
    connection: Connection,
    sources: Sources,
    metadata: Mapping[str, str | None],
    given: Mapping[str, Any],
    report: Report,
) -> tuple[list[ImportTask], set[Path]]:
    """A task for each file, and the metadata.csv files that they draw on.

    What is not given is as it was when the file, or else a neighbour, was last imported.
    """
    used = set()
    clips_in = cache(ljspeech_metadata.read_clips)
    listing = cache(Folder)
    files = {found.path: _storable(Path(sources.as_given(found.path))) for found in sources.files}
    stored = imported_from(connection, files.values())
    earlier = {path: stored[file] for path, file in files.items() if file in stored}
    neighbours = {path.parent: each for path, each in earlier.items()}

    @cache
    def book_of(folder: Path, language_of: Standing | None = None) -> BookFile:
        book, speakers = read_book(folder, metadata, sources.scratch_of(folder))
        book = replace(book, file=book.file and sources.outside(book.file))
        if known := language_of or neighbours.get(folder) or first_of_book(connection, book):
            book = replace(book, language=inherited_book(book, known).language)
        return BookFile(book, speakers)

    def surroundings(folder: Path) -> ImportTask:
        book = book_of(folder)
        audio = listing(sources.outside(folder)).recordings
        for root in (folder, *folder.parents[:2]):
            path = root / ljspeech_metadata.NAME
            if path.is_file() and (clips := clips_in(path, book.book.language, book.book.encoding)):
                used.add(path)
                audio = listing(sources.outside(root) / "wavs").recordings | audio
                return ImportTask(root, book, listing(folder).texts, audio, clips)
        return ImportTask(folder, book, listing(folder).texts, audio, {})

    tried = cache(partial(attempt, surroundings))

    def plan(found: Found) -> ImportTask:
        shared = tried(found.path.parent)
        if isinstance(shared, EmphoraError):
            raise EmphoraError(str(shared))
        name = own_name(found.path)
        # The folder of a metadata.csv is the book of the clips that it lists.
        has_own = name not in shared.clips or (found.path.parent / "book.toml").exists()
        folder, before = found.path.parent if has_own else shared.path, earlier.get(found.path)
        book = book_of(folder)
        if before and before.passage.book.language != book.book.language:
            book = book_of(folder, before)
        before = before or neighbours.get(found.path.parent)
        options: dict[str, Any] = (
            {"tiers": (), "keep_overlaps": False} | ((before and before.recipe) or {}) | dict(given)
        )
        task = replace(
            shared, path=found.path, book=book, tiers=options["tiers"], keep_overlaps=options["keep_overlaps"]
        )
        if unzipped(found.path).suffix.lower() not in (".textgrid", ".json"):
            return task
        # These hold one recording, so its worker need not be sent the whole folder.
        key = name.casefold()
        return replace(
            task,
            texts=_only(shared.texts, key),
            recordings=_only(shared.recordings, key),
            clips=_only(shared.clips, name),
            content=sources.held.get(found.path),
        )

    tasks = []
    for found in sources.files:
        if isinstance(task := attempt(plan, found), ImportTask):
            tasks.append(task)
        else:
            report.failed(Path(sources.as_given(found.path)), sources.as_given(task))
    return tasks, used


def _only(mapping: Mapping[str, Value], key: str) -> dict[str, Value]:
    return {key: mapping[key]} if key in mapping else {}


def _chunks(tasks: list[ImportTask]) -> Iterator[list[ImportTask]]:
    chunk: list[ImportTask] = []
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


def _storable(file: Path) -> Path:
    """A folder's name need not be valid UTF-8."""
    return Path(str(file).encode(errors="backslashreplace").decode())


def _arrival(file: Path, packed: Packed, task: ImportTask, segmenter: SentenceFinder | None) -> Arrival:
    """Passages whose sentences come from pauses or from a model go in a run that says so."""
    name = _RUNS.get(packed.sentence_source, "import")
    sentences = {
        "import": "punctuation",
        "import-pauses": f"pauses of {SENTENCE_PAUSE_S} s",
        "import-model": segmenter and dict(segmenter.identity),
    }
    parameters: dict[str, Any] = {
        "import": IMPORT_VERSION,
        "text": TEXT_VERSION,
        "sentences": sentences[name],
    }
    parameters |= {"tiers": list(task.tiers), "keep_overlaps": task.keep_overlaps}
    passage = replace(packed.passage, alignment_file=_storable(file))
    return Arrival(file, passage, packed, recipe=Recipe(name, parameters))


def _keep_sentences_of_model(arrival: Arrival) -> None:
    """Leave an unchanged passage in the run of the model that cut it, when none is given this time."""
    stored, (name, parameters) = arrival.placement.stored, arrival.recipe
    if name != "import-pauses" or not stored or stored.passage.revision != arrival.placement.passage.revision:
        return
    earlier = stored.recipe or {}
    same_language = base_language(stored.passage.book.language) == base_language(arrival.given.book.language)
    same_overlaps = earlier.get("keep_overlaps") == parameters["keep_overlaps"]
    if isinstance(earlier.get("sentences"), dict) and same_language and same_overlaps:
        arrival.recipe = Recipe("import-model", earlier)
