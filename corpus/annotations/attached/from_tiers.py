"""Match the labels of a TextGrid's or an ELAN file's tiers with the words of its passage."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from corpus.annotations.attached.claims import Claim, Claims, FileEntry, NoMatchError
from corpus.annotations.attached.directory import Directory, voices
from corpus.annotations.attached.timeline import SpeechStretch, Timeline
from corpus.annotations.attached.words import PassageWords
from corpus.annotations.corrections.anchors import WordMap
from corpus.annotations.corrections.praat import find_export
from corpus.db.annotations import NamedPassage
from corpus.db.connection import Connection
from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import Interval, parse_textgrid
from corpus.formats.alignments.tiers import PAUSES
from corpus.formats.annotations.tiers import LabelledTier, TierFile
from corpus.formats.exports.dataset_grids import format_part
from corpus.text.forms import lowercase


def match_tiers(connection: Connection, directory: Directory, file: TierFile, path: Path) -> Claims:
    claims = Claims(str(path), "word", by_time=True, notes=list(file.notes))
    try:
        passage = _passage(connection, directory, file, path)
    except NoMatchError as error:
        claims.unmatched.append((FileEntry("all tiers", path.name), str(error)))
        return claims
    words = PassageWords(connection, passage.id)
    # The file's own words say best what a label was put on: the corpus may have other times for them.
    own = [each for tier in file.words for each in _own_words(tier, words, _speaker(passage, tier))]
    covered = {position for each in own for position in each.positions}
    timelines = Timeline(own), Timeline(each for each in words.spoken if each.positions[0] not in covered)
    kinds = Counter(tier.kind for tier in file.tiers)
    exported = _as_exported(connection, file, path) if file.origin.startswith("dataset ") else {}
    for tier in file.tiers:
        if exported.get(tier.name) == tier.intervals:
            continue
        speaker = _speaker(passage, tier)
        # ELAN's users name a tier KIND@PERSON, whatever the corpus calls that person.
        is_whose = speaker or ("@" in tier.name and kinds[tier.kind] == 1)
        column = claims.columns.setdefault(tier.kind if is_whose else tier.name, [])
        for start_s, end_s, label in tier.intervals:
            entry = FileEntry(f"tier {tier.name!r} at {start_s:.3f} s", f"{tier.name}, {start_s:.3f}")
            try:
                positions = _positions(timelines, start_s, end_s, speaker)
                column += [Claim(words.word(position), label, entry) for position in positions]
            except NoMatchError as error:
                claims.unmatched.append((entry, str(error)))
    return claims


def _passage(connection: Connection, directory: Directory, file: TierFile, path: Path) -> NamedPassage:
    """Find the passage by the export that the file began as, by its recording, or by its own name."""
    if file.origin:
        with suppress(EmphoraError, KeyError):
            return directory.by_id[find_export(connection, file.origin, str(path)).aligned.passage_id]
    for recording in file.media:
        with suppress(NoMatchError):
            return directory.passage(recording)
    return directory.passage(str(path))


def _as_exported(connection: Connection, file: TierFile, path: Path) -> dict[str, list[Interval]]:
    """Return a dataset's tiers as they were exported. Unchanged, its columns are nobody's annotations."""
    try:
        part = find_export(connection, file.origin, str(path)).part
    except EmphoraError:
        return {}
    tiers = parse_textgrid(format_part(part), path).tiers
    return {name: [each for each in intervals if each[2].strip()] for name, intervals in tiers}


def _speaker(passage: NamedPassage, tier: LabelledTier) -> str | None:
    found = voices(passage, tier.speaker) if tier.speaker else []
    if not found and tier.speaker == "unknown":  # as an export calls the turns that have no label
        found = [name for name, label in passage.voices if not label]
    return found[0] if len(found) == 1 else None


def _own_words(tier: LabelledTier, words: PassageWords, speaker: str | None) -> Iterator[SpeechStretch]:
    """Yield the intervals of a tier of words, as far as the passage has those words."""
    intervals = [each for each in tier.intervals if each[2].lower() not in PAUSES]
    indexes = [index for index, word in enumerate(words.words) if speaker in (None, word.speaker)]
    timed = [index for index in indexes if words.words[index].start_s is not None]
    # An export lacks the words that were not spoken.
    indexes = timed if len(intervals) == len(timed) else indexes
    mapping = WordMap([lowercase(text) for _, _, text in intervals], [words.wording[i] for i in indexes])
    for number, (start_s, end_s, _) in enumerate(intervals):
        if (found := mapping.find(range(number, number + 1))) and found.inside:
            inside = [indexes[each] for each in found.inside]
            yield SpeechStretch(
                start_s, end_s, words.words[inside[0]].speaker, tuple(index + 1 for index in inside)
            )


def _positions(
    timelines: tuple[Timeline, Timeline], start_s: float, end_s: float, speaker: str | None
) -> list[int]:
    for timeline in timelines:
        # Break indices and boundary tones are put at the end of their word.
        found = (
            timeline.during(start_s, end_s, speaker)
            if end_s > start_s
            else timeline.at(end_s, speaker, "end")
        )
        if found:
            return found
    raise NoMatchError("no word is said there")
