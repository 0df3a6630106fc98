"""Decide which speakers and passages of the corpus stay together in one split."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from corpus.datasets.splits import DEFAULT_UNIT, UNITS, SplitUnit, assign, key
from corpus.db.datasets import SpeakerShare

_BY_SPEAKER = (DEFAULT_UNIT, "speaker")


def fallbacks(asked: str) -> list[str]:
    """List the unit, and then those that may stand in for it. By default, speakers come before books."""
    first = _BY_SPEAKER if asked == DEFAULT_UNIT else ()
    return list(dict.fromkeys([*first, *UNITS[UNITS.index(asked) :]]))


def choose_unit(
    voices: Sequence[SpeakerShare], asked: str, shares: Sequence[float], whole: bool
) -> tuple[str, list[str]]:
    """Take the first unit, from `asked` on, that can fill the splits. Also returns what the others lacked."""
    needed = sum(map(bool, shares))
    obstacles: list[str] = []
    *coarser, last = fallbacks(asked)[: -1 if whole else None]
    for unit in coarser:
        sizes = _sizes(voices, unit)
        if unit == DEFAULT_UNIT:
            # Books that link nearly all the speakers would leave dev and test with under half their shares.
            most = sum(sizes) * (1 + shares[0] / sum(shares)) / 2
            if len(sizes) >= needed and max(sizes) <= max(most, *_sizes(voices, "speaker")):
                return unit, []
        elif len(sizes) >= needed:
            return unit, obstacles
        else:
            named = len({_key(voice, unit) for voice in voices})
            linked = " linked by shared recordings" if named > len(sizes) else ""
            obstacles.append(f"{named} {unit}{'s' * (named > 1)}{linked}")
    return last, obstacles


def deal(
    voices: Sequence[SpeakerShare], unit: str, shares: Sequence[float]
) -> tuple[dict[int, str], list[str]]:
    """Give each selected voice a split, by speaker id. Also returns notes for the user.

    A voice never changes its split. Where keeping it would put a recording in two splits, or adding it
    would do that to a speaker of a dataset that is split by speaker, its passage is left out.
    """
    cells = [
        SplitUnit(str(voice.speaker_id), group, voice.words)
        for voice, group in zip(voices, _groups(voices, unit), strict=True)
    ]
    known = {str(voice.speaker_id): voice.split for voice in voices if voice.split}
    assigned = assign(cells, known, shares)
    splits = {voice.speaker_id: assigned[str(voice.speaker_id)] for voice in voices}
    left_out = _misfits(voices, splits, unit)
    kept = [voice for voice in voices if voice.words and voice.passage_id not in left_out]
    notes = []
    if lost := {v.passage_id: v.passage for v in voices if v.words and v.passage_id in left_out}:
        notes.append(
            f"Left out {len(lost):,} passage(s) whose recording or speaker already stands in another split "
            f"(the first: {min(lost.values())})."
        )
    kinds = dict.fromkeys(["speaker", *unit.split("+"), "passage"])
    counts = {kind: _divided((_key(v, kind), splits[v.speaker_id]) for v in kept) for kind in kinds}
    if divided := [f"{count:,} {kind}(s)" for kind, count in counts.items() if count]:
        meaning = ", so scores on dev and test do not show how a model does on new voices" * bool(
            counts["speaker"]
        )
        notes.append(f"{' and '.join(divided)} stand in more than one split{meaning}.")
    return {voice.speaker_id: splits[voice.speaker_id] for voice in kept}, notes


def _key(voice: SpeakerShare, kind: str) -> str:
    if kind == "speaker":
        # Keys decide how voices are dealt, so a book with no reader keeps the key that it has always had.
        is_lent = voice.reader is None and voice.speaker == voice.title
        return key(kind, None, voice.title) if is_lent else key(kind, voice.speaker, None)
    if kind == "passage":
        return key(kind, voice.title, voice.reader, voice.passage)
    # By title alone: two readings of a book have the same sentences.
    return key(kind, voice.title, voice.chapter) if kind == "chapter" else key(kind, voice.title)


def _recordings(voice: SpeakerShare) -> list[Hashable]:
    return [voice.passage_id, *sorted(filter(None, voice.recordings))]


def _groups(voices: Sequence[SpeakerShare], unit: str) -> list[str]:
    """Name each voice's group: all that it is linked with by a recording or by the unit.

    Links are made in order of importance, and none is made between groups that have different splits.
    """
    parents, splits = list(range(len(voices))), [voice.split for voice in voices]

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    kinds = unit.split("+")
    for kind in ("recording", *kinds):
        firsts: dict[Hashable, int] = {}
        for index, voice in enumerate(voices):
            for link in _recordings(voice) if kind == "recording" else [_key(voice, kind)]:
                a, b = root(firsts.setdefault(link, index)), root(index)
                if not splits[a] or splits[b] in (None, splits[a]):
                    parents[b], splits[a] = a, splits[a] or splits[b]
    # Names, unlike ids, do not depend on the order of ingest, and so neither does the dealing.
    names: dict[int, str] = {}
    for index, voice in enumerate(voices):
        name = _key(voice, kinds[0])
        names[root(index)] = min(name, names.get(root(index), name))
    return [splits[root(index)] or names[root(index)] for index in range(len(voices))]


def _sizes(voices: Sequence[SpeakerShare], unit: str) -> list[int]:
    sizes: Counter[str] = Counter()
    for voice, group in zip(voices, _groups(voices, unit), strict=True):
        sizes[group] += voice.words
    return list(sizes.values())


def _misfits(voices: Sequence[SpeakerShare], splits: dict[int, str], unit: str) -> set[int]:
    """Find the passages that cannot go in. Voices come with train's first, so what was trained on stays."""
    owners: dict[Hashable, SpeakerShare] = {}
    homes: defaultdict[str, set[str]] = defaultdict(set)
    misfits = set()
    for voice in voices:
        split, home = splits[voice.speaker_id], homes[_key(voice, "speaker")]
        for recording in _recordings(voice):
            owner = owners.setdefault(recording, voice)
            if owner.passage_id != voice.passage_id and splits[owner.speaker_id] != split:
                misfits.add(voice.passage_id)
        if voice.split or not home:
            home.add(split)
        elif unit in _BY_SPEAKER and split not in home:
            misfits.add(voice.passage_id)
    return misfits


def _divided(placed: Iterable[tuple[str, str]]) -> int:
    """Count the things that are placed in more than one split."""
    return sum(count > 1 for count in Counter(thing for thing, _ in set(placed)).values())
