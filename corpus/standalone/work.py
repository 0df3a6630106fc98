"""Have the workers align recordings, by the very job that `ingest` gives them."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.ingest.aligning import Group, Task, align, warm_up
from corpus.ingest.planning import batches_of
from corpus.ingest.transfer import Packed
from corpus.support.jobs.pool import attempt, run_batches
from corpus.text.lexicon import Lexicon, read_lexicon


@dataclass(frozen=True)
class AlignOptions:
    """What decides the result, besides the files and their book.toml."""

    lexicon: str | Path | None = None


def aligned(
    tasks: list[Task], options: AlignOptions, jobs: int | None
) -> Generator[tuple[Task, Packed | EmphoraError], None, None]:
    """Yield each task with its result or its failure."""
    lexicon = read_lexicon(Path(options.lexicon)) if options.lexicon else Lexicon()
    tasks = [replace(task, lexicon=lexicon.digest) for task in tasks]
    job = partial(align, lexicons={lexicon.digest: lexicon})
    batches = [[Group(tuple(members)) for members in batch] for batch in batches_of(tasks)]
    if len(tasks) == 1:  # it has no others to harm, and a worker would take longer to start than a clip
        yield from batches[0][0].outcomes(attempt(job, batches[0][0]), [])
        return
    while batches:
        again: list[list[Group]] = []
        with closing(run_batches(job, batches, jobs, warm_up)) as ended:
            for group, results in chain.from_iterable(ended):
                yield from group.outcomes(results, again)
        batches = again
