"""Work out the labels, times and exclusions that a passage's corrections give one of its alignments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from corpus.annotations.corrections.anchors import WordMap, word_map
from corpus.db.corrections import Aligned, Correction, Layer, Setting, StoredWord

# Times closer than this are one boundary.
SAME_S = 0.0005
# A boundary that two words shared is not shared across a longer pause than this, in another run.
_SHARED_ACROSS_S = 0.25
_OPPOSITE = {"start": "end", "end": "start"}


@dataclass
class _Times:
    """Corrected times by a word's index and edge, and the correction that set each."""

    words: Sequence[StoredWord]
    times: dict[tuple[int, str], float] = field(default_factory=dict)
    set_by: dict[tuple[int, str], int] = field(default_factory=dict)

    def of(self, index: int, edge: str) -> float:
        return self.times.get((index, edge), self.words[index].time(edge))

    def move(self, index: int, correction: Correction) -> None:
        edge, time_s = correction.kind, correction.time_s
        assert time_s is not None
        moved, other = [(index, edge)], neighbour(self.words, index, edge)
        if other is not None:
            facing, outward = self.of(other, _OPPOSITE[edge]), 1 if edge == "end" else -1
            shared = correction.shared and abs(facing - self.of(index, edge)) <= _SHARED_ACROSS_S
            were_apart = outward * (self.words[other].time(_OPPOSITE[edge]) - self.words[index].time(edge))
            if shared or (were_apart > -SAME_S and outward * (time_s - facing) > 0):
                moved.append((other, _OPPOSITE[edge]))
        for key in moved:
            self.times[key], self.set_by[key] = time_s, correction.id

    def settings(self) -> dict[tuple[str, int], Setting]:
        return {
            (edge, index): Setting(self.times[index, edge], by) for (index, edge), by in self.set_by.items()
        }

    def refusals(self) -> dict[int, str]:
        """Refuse the latest correction of each word that is left with no time."""
        return {
            max(self.set_by.get((index, edge), 0) for edge in _OPPOSITE): (
                f"that would leave no time for {self.words[index].text!r}; move its other boundary first"
            )
            for index, _ in self.times
            if self.of(index, "end") - self.of(index, "start") < SAME_S
        }


def neighbour(words: Sequence[StoredWord], index: int, edge: str) -> int | None:
    """Return the index of the same speaker's nearest timed word on that side."""
    others = range(index + 1, len(words)) if edge == "end" else range(index - 1, -1, -1)
    speaker = words[index].speaker_id
    return next((i for i in others if words[i].slot is not None and words[i].speaker_id == speaker), None)


def build_layer(aligned: Aligned, corrections: Iterable[Correction]) -> Layer:
    """Apply corrections in the order in which they were made. One that cannot hold here is refused."""
    words, layer = aligned.words, Layer()
    moves: list[tuple[int, Correction]] = []
    # Corrections share their wordings, and hashing a wording takes as long as it has words.
    maps: dict[int, WordMap] = {}
    for correction in sorted(corrections, key=lambda each: each.id):
        if id(correction.wording) not in maps:
            maps[id(correction.wording)] = word_map(correction.wording, aligned.wording)
        targets = targets_of(aligned, correction, maps[id(correction.wording)])
        if isinstance(targets, str):
            layer.refused[correction.id] = targets
            continue
        layer.placed[correction.id] = targets
        if correction.time_s is None:
            layer.settings |= _settings(words, correction, targets)
        if correction.kind == "label":
            layer.labels |= dict.fromkeys(targets, bool(correction.emphatic))
        elif correction.kind == "exclude":
            layer.excluded |= {words[index].sentence_id for index in targets}
        else:
            moves.append((targets[0], correction))
    times = _moved(words, moves, layer)
    layer.spans = {index: (times.of(index, "start"), times.of(index, "end")) for index, _ in times.times}
    layer.settings |= times.settings()
    return layer


def settings_of(aligned: Aligned, correction: Correction) -> dict[tuple[str, int], Setting]:
    """Return what one correction sets by itself, without the words that it would push aside."""
    targets = targets_of(aligned, correction)
    return {} if isinstance(targets, str) else _settings(aligned.words, correction, targets)


def _settings(
    words: Sequence[StoredWord], correction: Correction, targets: list[int]
) -> dict[tuple[str, int], Setting]:
    kind = correction.kind
    if kind == "exclude":
        return {(kind, words[index].sentence_id): Setting(True, correction.id) for index in targets}
    keys = [(kind, index) for index in targets]
    if correction.shared and (other := neighbour(words, targets[0], kind)) is not None:
        keys.append((_OPPOSITE[kind], other))
    value = bool(correction.emphatic) if correction.time_s is None else correction.time_s
    return dict.fromkeys(keys, Setting(value, correction.id))


def _moved(words: Sequence[StoredWord], moves: list[tuple[int, Correction]], layer: Layer) -> _Times:
    """Make all the moves before judging any, since a word may have its start past its end on the way."""
    while True:
        times = _Times(words)
        for index, correction in moves:
            if correction.id in layer.placed:
                times.move(index, correction)
        if not (refusals := times.refusals()):
            return times
        layer.refused |= refusals
        for correction_id in refusals:
            del layer.placed[correction_id]


def targets_of(aligned: Aligned, correction: Correction, mapping: WordMap | None = None) -> list[int] | str:
    """Return the indexes of the words that a correction applies to, or the reason why there are none."""
    words, anchor = aligned.words, range(correction.first_word - 1, correction.last_word)
    mapping = mapping or word_map(correction.wording, aligned.wording)
    gone = "the text no longer has those words"
    if correction.kind == "exclude":
        return mapping.remains(anchor) or gone
    if (found := mapping.find(anchor)) is None:
        return gone
    if correction.kind == "label":
        trusted = [index for index in found.inside if words[index].status == "aligned"]
        return trusted or f"{correction.text!r} is not aligned, and only aligned words have labels"
    index = found.first if correction.kind == "start" else found.last
    if index is None or words[index].slot is None:
        return f"{correction.text!r} has no such boundary, since it was not found in the recording"
    if len({aligned.audio_digest, correction.audio_digest} - {None}) > 1:
        return "the time was set in another recording"
    return [index]
