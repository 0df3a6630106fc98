"""Align each speaker on their own channel, where they are heard even while another speaks."""

from collections import defaultdict
from collections.abc import Sequence

from corpus.align.talk import Line, Sound, Talk, by_line, count_aligned
from corpus.audio.bleed import without_bleed
from corpus.audio.channels import ChannelComparison
from corpus.audio.decode import Read
from corpus.prosody.words import TimedWord, speakers_channels
from corpus.records.timing import Alignment, Status

# A speaker's words in the mix tell their channel if half of them were found there, or this many.
_ENOUGH_WORDS = 100
# A channel is kept unless the mix has clearly more of its speakers' words.
_LEAST_SHARE_OF_MIX = 0.9


def align_by_channel(talk: Talk, read: Read, comparison: ChannelComparison) -> dict[str | None, Sound]:
    """Align again the speakers who have a channel, and return the sound of each of them.

    `talk` has been aligned on the mix, and `read` gives its blocks of [sample, channel].
    """
    if not (channels := comparison.taking_turns()):
        return {}
    shares = comparison.leaks()

    def sound(channel: int) -> Sound:
        return lambda: without_bleed(read(), channel, shares[channel])

    tried: dict[tuple[int, frozenset[str | None]], Alignment | None] = {}

    def aligned_on(channel: int, speakers: frozenset[str | None]) -> Alignment | None:
        if (channel, speakers) not in tried:
            part = talk.part(_lines_of(talk, speakers), sound(channel)())
            tried[channel, speakers] = talk.together([part])[0] if part else None
        return tried[channel, speakers]

    chosen = _plain_from_mix(talk, comparison)
    for speaker in dict.fromkeys(line.speaker for line in talk.lines if line.speaker not in chosen):
        free = [channel for channel in channels if channel not in chosen.values()] or channels
        trials = {channel: aligned_on(channel, frozenset([speaker])) for channel in free}
        counts = {channel: count_aligned(trial.words) for channel, trial in trials.items() if trial}
        chosen[speaker] = max(counts, key=counts.__getitem__) if any(counts.values()) else None

    sharing = defaultdict(set)
    for speaker, channel in chosen.items():
        if channel is not None:
            sharing[channel].add(speaker)
    sounds: dict[str | None, Sound] = {}
    kept = []
    for channel, speakers in sharing.items():
        lines, again = _lines_of(talk, frozenset(speakers)), aligned_on(channel, frozenset(speakers))
        if again and count_aligned(again.words) >= _LEAST_SHARE_OF_MIX * sum(line.aligned for line in lines):
            for line, words in zip(lines, by_line(lines, again.words), strict=True):
                line.words = words
            sounds |= dict.fromkeys(speakers, sound(channel))
            kept.append((lines, again.unmatched))
    talk.account_for([line for lines, _ in kept for line in lines], [])
    for lines, unmatched in kept:
        talk.add_unmatched(lines, unmatched)
    return sounds


def _lines_of(talk: Talk, speakers: frozenset[str | None]) -> Sequence[Line]:
    return [line for line in talk.lines if line.speaker in speakers]


def _plain_from_mix(talk: Talk, comparison: ChannelComparison) -> dict[str | None, int | None]:
    """Give the channel, or None for the mix, of each speaker who was found well enough in the mix to tell."""
    words = defaultdict(list)
    for line in talk.lines:
        words[line.speaker] += line.words
    found = [
        TimedWord("", word.start_s, word.end_s, speaker)
        for speaker, own in words.items()
        for word in own
        if word.status is Status.ALIGNED
    ]
    channels = speakers_channels(found, comparison.frame_powers()) if found else {}
    return {
        speaker: channels[speaker]
        for speaker, own in words.items()
        if count_aligned(own) >= min(len(own) / 2, _ENOUGH_WORDS)
    }
