"""Follow the recordings of some passages through the other passages and their earlier revisions."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpus.audio.fingerprint import file_digest, file_sound
from corpus.books.identity import CONVINCING_WORDS
from corpus.db.connection import Connection
from corpus.db.recordings import RecordingUse, read_recording_uses


class Trace(NamedTuple):
    """All that holds the recordings.

    `passages` go whole. The passages `trimmed` are other recordings now, and lose only the revisions and
    corrections of these. The passages `successors` stay: they are recordings that one of `passages` once had.
    """

    passages: set[int]
    revisions: list[int]
    digests: set[str]
    trimmed: set[int]
    successors: set[int]


def trace_recordings(connection: Connection, named: Iterable[int]) -> Trace:
    passages = set(named)
    uses = read_recording_uses(connection, CONVINCING_WORDS)
    _add_missing_sounds(uses, passages)
    by_digest, by_passage = defaultdict(list), defaultdict(list)
    for use in uses:
        by_passage[use.passage_id].append(use)
        for digest in use.digests:
            by_digest[digest].append(use)

    digests: set[str] = set()
    waiting = [use for passage in passages for use in by_passage[passage] if use.present]
    while waiting:
        for use in _same_recording(waiting.pop(), by_digest, digests):
            if use.present and use.passage_id not in passages:
                passages.add(use.passage_id)
                waiting += [each for each in by_passage[use.passage_id] if each.present]

    # An earlier recording goes everywhere too, unless it has become a passage of its own.
    successors, seen = set(), set(digests)
    for earlier in [use for passage in passages for use in by_passage[passage]]:
        same = _same_recording(earlier, by_digest, seen)
        owners = {use.passage_id for use in same if use.present}
        successors |= owners
        if not owners:
            digests.update(digest for use in same for digest in use.digests)

    going = [use for use in uses if use.passage_id in passages or not digests.isdisjoint(use.digests)]
    revisions = sorted(use.revision_id for use in going if use.revision_id)
    return Trace(passages, revisions, digests, {use.passage_id for use in going} - passages, successors)


def _same_recording(
    use: RecordingUse, by_digest: dict[str, list[RecordingUse]], seen: set[str]
) -> list[RecordingUse]:
    """List the uses that a chain of shared digests joins to this one, and add those digests to `seen`."""
    found, waiting = [], list(use.digests)
    while waiting:
        if (digest := waiting.pop()) not in seen:
            seen.add(digest)
            found += by_digest[digest]
            waiting += [other for each in by_digest[digest] for other in each.digests]
    return found


def _add_missing_sounds(uses: list[RecordingUse], passages: set[int]) -> None:
    """Emphora 0.2.0 stored no digest of the sound, so compute it for files of the right length."""
    lengths = {use.duration_s for use in uses if use.passage_id in passages}
    for use in uses:
        if use.audio and not use.sound and use.duration_s in lengths:
            with suppress(OSError):
                path = Path(use.audio)
                if file_digest(path) == use.recording and (sound := file_sound(path)):
                    use.digests.append(sound)
