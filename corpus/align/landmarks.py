"""Move boundaries to the landmarks in the signal at which a phonetician would put them.

The acoustic model sees 25 ms at a time, with differences over 60 ms, so its words spread into the pauses
beside them. It also gives a stop's closure, or a glottal onset, to whichever neighbour fits it best.
The rules here know only each phone's manner, and so hold for any language.
"""

from dataclasses import replace

import numpy as np

from corpus.align.segments import FlatPhones, clear_of_words, retimed, segments_of
from corpus.audio.envelope import ENVELOPE_RATE, Envelope
from corpus.records.timing import Alignment
from corpus.support.compiled import Doubles, Flags, Floats, compiled, kernel
from corpus.text.manners import BroadManner

VOWEL, APPROXIMANT, NASAL, FRICATIVE, SIBILANT, AFFRICATE, STOP, UNKNOWN = map(int, BroadManner)
# The tracks of levels, and the range of the envelope's bands that each one sums.
VOICE, FORMANTS, HISS, FRICTION = range(4)
TRACK_BANDS = (0, 2), (2, 6), (6, 8), (3, 8)
# How strong each manner is in VOICE, FORMANTS and HISS, from 0 to 3. A stop is its closure.
STRENGTHS = np.array([[3, 3, 1], [3, 2, 0], [2, 1, 0], [0, 1, 1], [0, 1, 3], [0, 0, 0], [0, 0, 0]], float)
IN_TRACK = np.array([[low <= band < high for band in range(8)] for low, high in TRACK_BANDS], np.float32)
CHUNK = 1 << 13  # frames whose levels are worked out together

SILENT_DB = 25.0  # below its peak a sound is over, as in Praat's search for silences
STEP_DB = 10.0  # half or twice as loud
HALF_DB = 6.0  # half the amplitude

# Lengths in frames of the envelope, which are 5 ms.
SHORTEST = 3  # of a phone
SNAP = 6  # how far from a boundary a sharp change is looked for
TRANSITION = 10  # and a slow one
RELEASE = 16  # how long after the model's end of a stop its release is looked for
GLOTTAL_STOP, CLOSURE = 20, 24  # a silence any longer is a pause
PAUSE = 60  # how much of a pause is searched for the level of the noise
MARGIN = 30  # added at both ends of the envelope, so that no rule reads outside it


def move_to_landmarks(alignment: Alignment, envelope: Envelope, spreads: bool = True) -> Alignment:
    """Return the alignment with finer times. Statuses and confidences stay as they are.

    `spreads` says that the model's words reach into pauses. One that was learnt from the recordings
    themselves knows their pauses, and its edges there are not cut back.
    """
    segments, _ = segments_of(alignment.words)
    if not len(segments.words):
        return alignment
    starts, ends = (times * ENVELOPE_RATE + MARGIN for times in (segments.starts, segments.ends))
    padded = envelope.take(np.arange(-MARGIN, len(envelope) + MARGIN), axis=0, mode="clip")
    # Which segments have other speech, or a word that was not found, in the gap before them.
    apart = np.diff(segments.words, prepend=0, append=0) > 1
    apart[np.searchsorted(segments.starts, [sum(span) / 2 for span in alignment.unmatched])] = True
    _move(padded, track_levels(padded), segments._replace(starts=starts, ends=ends), apart, spreads)
    starts, ends = (((frames - MARGIN) / ENVELOPE_RATE).round(3) for frames in (starts, ends))
    unmatched = clear_of_words(alignment.unmatched, starts, ends)
    return replace(alignment, words=retimed(alignment.words, starts, ends), unmatched=unmatched)


def track_levels(envelope: Envelope) -> Floats:
    """Return [track, frame] in decibels, smoothed over a low voice's period."""
    levels = np.zeros((len(TRACK_BANDS), len(envelope)), np.float32)
    for first in range(0, len(envelope) - 2, CHUNK):
        power = IN_TRACK @ np.exp(envelope[first : first + CHUNK + 2] * np.float32(np.log(10) / 10)).T
        smooth = power[:, :-2] / 4 + power[:, 1:-1] / 2 + power[:, 2:] / 4
        levels[:, first + 1 : first + 1 + smooth.shape[1]] = 10 * np.log10(smooth)
    return levels


@compiled
def _move(envelope: Envelope, levels: Floats, segments: FlatPhones, apart: Flags, spreads: bool) -> None:
    """Move the segments' edges, which are in frames, in place."""
    _, manners, starts, ends = segments
    count = len(manners)
    for after in range(count + 1):
        before, between = after - 1, 0 < after < count
        end = opening = ends[before] if after else float(MARGIN)
        start = closing = starts[after] if after < count else float(len(envelope) - MARGIN - 1)
        if between and closing == opening:
            start = end = _joint(envelope, levels, segments, after)
        elif closing > opening:
            if after:
                end = _end(levels, segments, before, closing)
                end += max(opening - end, 0.0) * (_masked(levels[VOICE], opening, closing) if spreads else 1)
            if after < count:
                start = _sound_edge(levels, manners[after], ends[after], closing, opening)
                if manners[after] > NASAL:  # voicing sets in too abruptly for noise to hide it
                    start -= (start - closing) * (_masked(levels[VOICE], closing, opening) if spreads else 1)
            if between and start - end <= CLOSURE and not apart[after]:
                # So short a silence beside a stop is its closure, and before a vowel a glottal stop.
                manner = manners[after]
                if AFFRICATE <= manner <= STOP or (manner == VOWEL and start - end <= GLOTTAL_STOP):
                    start = end
                elif manners[before] == STOP:
                    end = start
        if after:
            ends[before] = end
        if after < count:
            starts[after] = start


@kernel
def _end(levels: Floats, segments: FlatPhones, last: int, far: float) -> float:
    """Find where the last segment before a pause ends. The pause lasts until `far`."""
    manner, start, end = segments.manners[last], segments.starts[last], segments.ends[last]
    if manner == STOP:
        return _release_end(levels[FRICTION], start, end, far)
    if manner > NASAL or end - start <= SHORTEST:
        return _sound_edge(levels, manner, start, end, far)
    if manner == NASAL:
        # A murmur is steady, and is over when it has lost half its amplitude.
        voice = levels[VOICE]
        steady = _mean(voice, start + SHORTEST, min(start + TRANSITION, end))
        seen = (steady - _noise(voice, end, far)) / (2 * HALF_DB)
        return _toward(end, _last_sounding(voice, steady - HALF_DB, start, end), start, seen)
    first = last
    while first and segments.words[first - 1] == segments.words[last]:
        first -= 1
    # A vowel needs both voicing and formants: breath has only the one, and a dying voice only the other.
    found = end
    for track in (VOICE, FORMANTS):
        level = levels[track]
        peak, noise = level[_loudest(level, segments.starts[first], end)], _noise(level, end, far)
        if track == VOICE or peak - noise > SILENT_DB:
            # A weak last syllable lasts at least until it is half as loud as it was.
            least = min(max(peak - SILENT_DB, noise + HALF_DB), level[_loudest(level, start, end)] - STEP_DB)
            found = min(
                found, _toward(end, _last_sounding(level, least, start, end), start, _seen(peak, noise))
            )
    return float(found)


@kernel
def _sound_edge(levels: Floats, manner: int, inner: float, edge: float, far: float) -> float:
    """Find where a phone that runs from `inner` to `edge`, either way in time, gives way to a pause.

    Each sound is judged against its own peak, so a weak fricative is kept whole.
    """
    if manner == UNKNOWN or abs(edge - inner) <= SHORTEST:
        return edge
    voice = levels[VOICE]
    level = voice if manner <= NASAL else levels[FRICTION]
    # The inner third of an obstruent still holds some of its neighbour.
    peak = level[_loudest(level, inner if manner <= NASAL else (2 * inner + edge) / 3, edge)]
    noise = _noise(level, edge, far)
    found = _last_sounding(level, max(peak - SILENT_DB, noise + HALF_DB), inner, edge)
    if manner > NASAL:
        # An obstruent may be voiced where it has no friction, as in the closure of a [b].
        neighbour = inner + 2 * TRANSITION * (1 if inner > edge else -1)
        least = max(voice[_loudest(voice, neighbour, edge)] - SILENT_DB, _noise(voice, edge, far) + HALF_DB)
        voiced = _last_sounding(voice, least, inner, edge)
        found = max(found, voiced) if edge > inner else min(found, voiced)
    return _toward(edge, found, inner, _seen(peak, noise))


@kernel
def _release_end(friction: Floats, start: float, end: float, far: float) -> float:
    """Find where a stop's release dies away. A stop without one has no end to be seen, and keeps its own."""
    noise, reach = _noise(friction, end, far), min(end + RELEASE, (end + far) / 2)
    closure, burst, rise = friction[round(start)], 0, STEP_DB
    for t in range(round(start), int(reach) + 1):
        if t > end and (0 < burst <= end or (not burst and t > start + CLOSURE)):
            break
        closure = min(closure, friction[t])
        if friction[t] - max(closure, noise) > rise:
            burst, rise = t, friction[t] - max(closure, noise)
    if not burst:
        return end
    if burst > end:
        # The model stopped in the closure. What follows the burst may be breath, so take only the burst.
        return _last_sounding(friction, friction[burst] - HALF_DB, float(burst), float(int(reach)))
    found = _last_sounding(friction, max(friction[burst] - SILENT_DB, noise + HALF_DB), float(burst), end)
    return _toward(end, found, start, _seen(friction[burst], noise))


@kernel
def _joint(envelope: Envelope, levels: Floats, segments: FlatPhones, after: int) -> float:
    """Find where a segment meets the one before it."""
    left, right = segments.manners[after - 1], segments.manners[after]
    start, edge, end = segments.starts[after - 1], segments.starts[after], segments.ends[after]
    if left == UNKNOWN or right == UNKNOWN:
        return float(edge)
    found, opens_word = edge, segments.words[after] != segments.words[after - 1]
    if right == VOWEL and opens_word:
        if left <= NASAL:
            found = _glottal_onset(levels[VOICE], start, edge)
    elif left == STOP and right <= FRICATIVE:
        found = _closure_end(levels[FORMANTS if right == FRICATIVE else VOICE], start, edge, end)
    if found == edge:
        old, new = STRENGTHS[SIBILANT if left == AFFRICATE else left], STRENGTHS[right]
        # The model and the signal err in different ways, so their mean is better than either.
        if (
            max(abs(new[VOICE] - old[VOICE]), abs(new[FORMANTS] - old[FORMANTS]), abs(new[HISS] - old[HISS]))
            > 1
        ):
            found = (edge + _steepest(levels, edge, old, new)) / 2
        elif left != STOP and right < AFFRICATE:
            found = (edge + _halfway(envelope, start, edge, end)) / 2
    return float(min(max(found, min(start + SHORTEST, edge)), max(end - SHORTEST, edge)))


@kernel
def _closure_end(level: Floats, start: float, edge: float, end: float) -> float:
    """If `edge` lies in a stop's closure, find where that ends."""
    reach = min(end, edge + TRANSITION)
    quietest = _quietest(level, start, reach)
    if level[round(edge)] <= level[quietest] + STEP_DB:
        for t in range(max(round(edge), quietest), round(reach) + 1):
            if level[t] > level[quietest] + STEP_DB:
                return float(t)
    return edge


@kernel
def _glottal_onset(voice: Floats, start: float, edge: float) -> float:
    """If the voice falls into a glottal stop or creak, which opens the next word, find where it does."""
    first = max(edge - GLOTTAL_STOP, (2 * start + edge) / 3)
    dip = _quietest(voice, max(edge - TRANSITION, first), edge + TRANSITION)
    top, again = _loudest(voice, first, float(dip)), _loudest(voice, float(dip), edge + GLOTTAL_STOP)
    if min(voice[top], voice[again]) - voice[dip] < HALF_DB:
        return edge
    least = voice[top] - min((voice[top] - voice[dip]) / 2, HALF_DB)
    return min(_last_sounding(voice, least, float(top), float(dip)) + 0.5, edge)


@kernel
def _steepest(levels: Floats, edge: float, old: Doubles, new: Doubles) -> float:
    """Find where loudness changes fastest, near `edge`, in the way that two manners lead one to expect."""
    peaks = (
        levels[VOICE, _loudest(levels[VOICE], edge - SNAP, edge + SNAP)],
        levels[FORMANTS, _loudest(levels[FORMANTS], edge - SNAP, edge + SNAP)],
        levels[HISS, _loudest(levels[HISS], edge - SNAP, edge + SNAP)],
    )
    weight, moment = 0.01, 0.01 * edge  # where nothing changes, the boundary stays
    for t in range(round(edge) - SNAP, round(edge) + SNAP + 1):
        change = 0.0
        for track in range(len(peaks)):
            later, earlier = levels[track, t + 1] - peaks[track], levels[track, t - 1] - peaks[track]
            change += (new[track] - old[track]) * (np.exp2(later / STEP_DB) - np.exp2(earlier / STEP_DB))
        share = max(change, 0.0) ** 4 * np.exp(-2 * ((t - edge) / SNAP) ** 2)
        weight, moment = weight + share, moment + share * t
    return moment / weight


@kernel
def _halfway(envelope: Envelope, start: float, edge: float, end: float) -> float:
    """Find where the spectrum is halfway from one phone's to the next one's."""
    first = round(max((start + edge) / 2, edge - TRANSITION))
    last = round(min((edge + end) / 2, edge + TRANSITION))
    found = first - 0.5
    for t in range(first, last + 1):
        along = length = 0.0
        for band in range(envelope.shape[1]):
            old = (envelope[first - 1, band] + envelope[first, band] + envelope[first + 1, band]) / 3
            new = (envelope[last - 1, band] + envelope[last, band] + envelope[last + 1, band]) / 3
            along, length = along + (envelope[t, band] - old) * (new - old), length + (new - old) ** 2
        if length < HALF_DB**2:
            return edge
        found += 1 - min(max(along / length, 0.0), 1.0)
    return found


@kernel
def _last_sounding(level: Floats, least: float, inner: float, outer: float) -> float:
    """Split the frames from `inner` to `outer` into sound and then silence, and return the last that sounds.

    The split is the best one overall, so that no click or dip decides it.
    """
    step = 1 if outer > inner else -1
    total, best, last = 0.0, 0.0, round(inner)
    for t in range(round(inner), round(outer) + step, step):
        total += min(max(level[t] - least, -HALF_DB), HALF_DB)
        if total >= best:
            best, last = total, t
    return outer if last == round(outer) else float(last)


@kernel
def _masked(voice: Floats, edge: float, far: float) -> float:
    """Say how far, from 0 to 1, the noise of a pause hides the point at which the speech beside it is silent.

    The model's words reach as far as anything is heard of them, which in such noise is not too far.
    """
    inner = min(max(edge - PAUSE if far > edge else edge + PAUSE, 1.0), len(voice) - 2.0)
    clear = voice[_loudest(voice, inner, edge)] - SILENT_DB - (_noise(voice, edge, far) + HALF_DB)
    return float(1 - min(max(clear / STEP_DB, 0.0), 1.0))


@kernel
def _seen(peak: float, noise: float) -> float:
    """Return the share of a sound's fall into silence that stands clear of the noise."""
    return (peak - noise - HALF_DB) / SILENT_DB


@kernel
def _toward(edge: float, found: float, inner: float, seen: float) -> float:
    """Pull an edge in toward where it was found: the less, the more of the sound the noise may hide."""
    # The window and the smoothing draw out a sound's end by a frame.
    silent = abs(found - edge) + (1 if found < edge else 0)
    distance = min(silent * min(max(seen, 0.0), 1.0), max(abs(inner - edge) - SHORTEST, 0.0))
    return edge + distance if inner > edge else edge - distance


@kernel
def _noise(level: Floats, edge: float, far: float) -> float:
    """Return the level of the quietest 40 ms in the pause that runs from `edge` to `far`."""
    low, high = max(min(edge, far), edge - PAUSE), min(max(edge, far), edge + PAUSE)
    width = min(high - low, 7.0)
    least = _mean(level, low, low + width)
    for t in range(round(low), int(high - width) + 1):
        least = min(least, _mean(level, float(t), t + width))
    return least


@kernel
def _mean(level: Floats, first: float, last: float) -> float:
    total = 0.0
    for t in range(round(first), round(last) + 1):
        total += level[t]
    return total / (round(last) + 1 - round(first))


@kernel
def _loudest(level: Floats, one: float, other: float) -> int:
    best = round(one)
    for t in range(round(min(one, other)), round(max(one, other)) + 1):
        best = t if level[t] > level[best] else best
    return best


@kernel
def _quietest(level: Floats, first: float, last: float) -> int:
    best = round(first)
    for t in range(best, round(last) + 1):
        best = t if level[t] < level[best] else best
    return best
