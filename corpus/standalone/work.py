"""Have the workers align recordings, by the very job that `ingest` gives them."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from corpus.audio.tracks import read_tracks
from corpus.errors import EmphoraError
from corpus.ingest.aligning import Group, Task, align, warm_up
from corpus.ingest.planning import batches_of
from corpus.ingest.transfer import Packed, pack, unpack
from corpus.prosody.pooling import is_clip
from corpus.prosody.recordings import with_measures, with_pooled_measures
from corpus.support.jobs.pool import attempt, run_batches
from corpus.text.lexicon import Lexicon, read_lexicon


@dataclass(frozen=True)
class AlignOptions:
    """What decides the result, besides the files and their book.toml."""

    lexicon: str | Path | None = None


def aligned(
    tasks: list[Task], options: AlignOptions, jobs: int | None
) -> Generator[tuple[Task, Packed | EmphoraError], None, None]:
    """Yield each task with its result or its failure. Clips come last, each measured with its speaker's."""
    clips: list[tuple[Task, Packed]] = []
    with closing(_align(tasks, options, jobs)) as results:
        for task, result in results:
            if isinstance(result, Packed) and is_clip(result.duration_s):
                clips.append((task, result))
            else:
                yield task, result
    if len(clips) == 1:
        [(task, packed)] = clips
        yield task, pack(with_measures(unpack(packed), read_tracks(task.pair.audio)), packed.notes)
        return
    with closing(with_pooled_measures([unpack(packed) for _, packed in clips], jobs)) as measured:
        for index, clip in measured:
            task, packed = clips[index]
            yield task, clip if isinstance(clip, EmphoraError) else pack(clip, packed.notes)


def _align(
    tasks: list[Task], options: AlignOptions, jobs: int | None
) -> Generator[tuple[Task, Packed | EmphoraError], None, None]:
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
