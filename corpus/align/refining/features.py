"""Describe each place that a boundary could move to, by its two phones and the signal around it."""

from functools import cache

import numpy as np

from corpus.align.landmarks import STRENGTHS, track_levels
from corpus.align.refining.edges import Edges, Indexes
from corpus.audio.envelope import ENVELOPE_RATE, Envelope
from corpus.support.compiled import Doubles, Floats
from corpus.text.ipa import Consonant, Vowel, features
from corpus.text.manners import BroadManner

# A boundary can move by this many frames of the envelope, which are 5 ms, either way.
REACH = 16
SHIFTS_S = np.arange(-REACH, REACH + 1) / ENVELOPE_RATE
SPANS = 1, 3, 8  # frames over which a change is measured
_SIDE = REACH + max(SPANS)
_PAUSE = len(BroadManner)
_STRENGTHS = np.pad(STRENGTHS, ((0, _PAUSE + 1 - len(STRENGTHS)), (0, 0)))


def describe_candidates(envelope: Envelope, edges: Edges, boundaries: Indexes) -> Floats:
    """Return [boundary, shift, feature]. All levels are relative, so a recording's gain does not matter."""
    firsts, lasts = edges.firsts[boundaries], edges.lasts[boundaries]
    times = edges.times[firsts]
    # The stretches on either side: each a phone or a pause.
    around = np.concatenate([[times.min(initial=0) - 1], edges.times, [edges.times[-1] + 1]])
    before_s, after_s = times - around[firsts], around[lasts + 2] - times
    manners = np.append(edges.manners, _PAUSE)
    before, after = np.where(firsts % 2, firsts // 2, -1), np.where(lasts % 2, -1, lasts // 2)
    left, right = manners[before], manners[after]
    phones = [
        [_articulation(edges.ipa[each] if each >= 0 else "", side) for each in segments.tolist()]
        for segments, side in ((before, -1), (after, 0))
    ]

    frames = np.rint(times * ENVELOPE_RATE).astype(np.intp)[:, None] + np.arange(-_SIDE - 1, _SIDE + 2)
    bands = envelope.take(frames, axis=0, mode="clip")
    tracks = track_levels(bands.reshape(-1, bands.shape[2])).T.reshape(*frames.shape, -1)[:, 1:-1]
    spectra = bands[:, 1:-1].astype(np.float32)
    tracks -= tracks.max(axis=1, keepdims=True)
    here = tracks[:, _SIDE - REACH : _SIDE + REACH + 1]

    # How far the spectrum has come on its way from the middle of one stretch to the middle of the other.
    old = _spectrum_at(spectra, -before_s / 2)
    way = _spectrum_at(spectra, after_s / 2) - old
    length = np.square(way).sum(axis=2, keepdims=True) + 10
    progress = ((spectra - old) * way).sum(axis=2, keepdims=True) / length
    expected = (_STRENGTHS[right] - _STRENGTHS[left])[:, None].astype(np.float32)

    columns = [here, here - tracks.min(axis=1, keepdims=True), np.sqrt(length)]
    for span in SPANS:
        steps, change = np.subtract(*_means(tracks, span)), np.subtract(*_means(spectra, span))
        louder = np.subtract(*_means(np.exp2(tracks / 10), span))
        distance = np.sqrt(np.square(change).sum(axis=2, keepdims=True))
        as_expected = (louder[..., : expected.shape[2]] * expected).sum(axis=2, keepdims=True)
        later, earlier = _means(progress, span)
        columns += [steps, louder[..., :2], distance, distance / (distance.max(axis=1, keepdims=True) + 1)]
        columns += [
            as_expected,
            as_expected - as_expected.max(axis=1, keepdims=True),
            later,
            earlier,
            later - earlier,
        ]
    shifts = SHIFTS_S[:, None]
    left_s, right_s = before_s[:, None, None] + shifts, after_s[:, None, None] - shifts
    share = left_s / (left_s + right_s)
    context = np.column_stack([edges.kinds[boundaries], left, right, before_s, after_s, *phones])[:, None]
    columns += [shifts, abs(shifts), left_s, right_s, share, context]
    shape = len(boundaries), len(SHIFTS_S)
    return np.concatenate(
        [np.broadcast_to(each, (*shape, each.shape[-1])) for each in columns], axis=2, dtype=np.float32
    )


@cache
def _articulation(ipa: str, side: int) -> tuple[float, float, float]:
    """Place the first or last sound of a phone in the IPA's chart, with vowels and consonants apart."""
    match (features(ipa) or (None,))[side]:
        case Vowel(height, backness):
            return -1, height, backness
        case Consonant(place, _, voiced):
            return place, -1 - voiced, -1
    return -2, -3, -2


def _means(values: Floats, span: int) -> tuple[Floats, Floats]:
    """Average [boundary, frame, column] over `span` frames after each candidate, and over as many before."""
    sums = np.pad(np.cumsum(values, axis=1), ((0, 0), (1, 0), (0, 0)))
    means = (sums[:, span:] - sums[:, :-span]) / span
    first, count = _SIDE - REACH, 2 * REACH + 1
    return means[:, first + 1 :][:, :count], means[:, first - span :][:, :count]


def _spectrum_at(spectra: Floats, offsets_s: Doubles) -> Floats:
    centres = (_SIDE + np.rint(offsets_s * ENVELOPE_RATE)).clip(1, 2 * _SIDE - 1).astype(np.intp)
    near = spectra[np.arange(len(spectra))[:, None], centres[:, None] + np.arange(-1, 2)]
    mean: Floats = near.mean(axis=1, keepdims=True)
    return mean
