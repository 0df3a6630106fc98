"""Align each speaker on their own channel, where they are heard even while another speaks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from corpus.align.talk import Sound, Talk, TalkLine, by_line, count_aligned, hull, next_starts, outside
from corpus.audio.bleed import without_bleed
from corpus.audio.channels import ChannelComparison
from corpus.audio.decode import Read, Samples
from corpus.audio.tracks import FRAME_RATE, relative_decibels
from corpus.prosody.words import TimedWord, speakers_channels
from corpus.records.timing import AlignedWord, Alignment, Span, Status

# A speaker's words in the mix tell their channel if half of them were found there, or this many.
_ENOUGH_WORDS = 100
# A channel is kept unless the mix has far more of its speakers' words.
_LEAST_SHARE_OF_MIX = 0.7
_OWN_WITHIN_DB = 6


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
    redone, heard, levels = [], [], relative_decibels(comparison.frame_powers())
    for channel, speakers in sharing.items():
        lines, again = _lines_of(talk, frozenset(speakers)), aligned_on(channel, frozenset(speakers))
        if again and count_aligned(again.words) >= _LEAST_SHARE_OF_MIX * sum(line.aligned for line in lines):
            from_mix = _merge(lines, again, levels[channel] - levels.max(axis=0), talk.duration_s)
            sounds |= dict.fromkeys(speakers, sound(channel))
            redone += [line for line in lines if line not in from_mix]
            heard.append((lines, outside(again.unmatched, from_mix.values())))
    talk.account_for(redone, [])
    for lines, unmatched in heard:
        talk.add_unmatched(lines, unmatched)
    return sounds


def _merge(
    lines: Sequence[TalkLine], again: Alignment, lead_db: Samples, end_s: float
) -> dict[TalkLine, Span]:
    """Give sentences their times on their channel. Return those that were better in the mix, and stay.

    Only in the mix do the other speakers' turns show where a short or unclear one lies. `lead_db` says for
    each frame how the channel's level compares with the loudest.
    """

    def is_on_channel(word: AlignedWord) -> bool:
        first, last = (int(time_s * FRAME_RATE) for time_s in hull([word]) or (0, 0))
        return word.status is Status.ALIGNED and float(np.median(lead_db[first : last + 1])) > -_OWN_WITHIN_DB

    results = by_line(lines, again.words)
    later = next_starts([hull(words) for words in results], end_s)[1:]
    from_mix, reached = {}, 0.0
    for line, words, next_s in zip(lines, results, later, strict=True):
        span, count = line.found, count_aligned(words)
        fits = span and reached <= span.start_s and span.end_s <= next_s
        if span and fits and line.aligned > count and sum(map(is_on_channel, line.words)) == line.aligned:
            from_mix[line] = span
        else:
            line.words = words
        reached = span.end_s if (span := line.found) else reached
    return from_mix


def _lines_of(talk: Talk, speakers: frozenset[str | None]) -> Sequence[TalkLine]:
    return [line for line in talk.lines if line.speaker in speakers]


def _plain_from_mix(talk: Talk, comparison: ChannelComparison) -> dict[str | None, int | None]:
    """Give the channel, or None for the mix, of each speaker who was found well enough in the mix to tell."""
    words: dict[str | None, list[AlignedWord]] = defaultdict(list)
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
