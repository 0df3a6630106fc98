"""A recording's pitch and energy, a value for every 10 ms."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpus.audio import pitch
from corpus.audio.decode import read_blocks
from corpus.audio.pitch import Floats
from corpus.support.blas import one_blas_thread

RATE = 16000
FRAME_RATE = 100

_HOP = RATE // FRAME_RATE
_PITCH_HOP = pitch.RATE // FRAME_RATE
_FILTER_REACH = 24
# Samples to either side of a frame's own 10 ms that its pitch depends on.
_MARGIN = (pitch.WINDOW - _PITCH_HOP) // 2 * RATE // pitch.RATE + _FILTER_REACH
# Always the same frames together, however the decoder cuts its blocks; few enough to stay in the cache.
_BATCH_FRAMES = 1000
_BLOCKS_AHEAD = 16
_LOUDEST_SAMPLE = 1e6


class Tracks(NamedTuple):
    """Frame i lasts from i / 100 s for 10 ms. `f0_hz` is NaN where unvoiced; `power` is the mean square."""

    f0_hz: Floats
    power: Floats


def read_tracks(audio: Path, spare_core: bool = False) -> Tracks:
    """Decoding is half of the work, and a spare core can do it."""
    blocks = read_blocks(audio, RATE)
    return compute_tracks(_read_ahead(blocks) if spare_core else blocks)


@one_blas_thread()
def compute_tracks(blocks: Iterable[Floats]) -> Tracks:
    """From mono samples at `RATE`."""
    _keep_freed_memory()
    powers, candidates = [], []
    for samples in _batches(blocks):
        own = samples[_MARGIN:-_MARGIN].reshape(-1, _HOP)
        powers.append(np.einsum("ij,ij->i", own, own) / _HOP)
        low = _windows(samples, _HOP + 2 * _FILTER_REACH, _HOP) @ _decimation()
        candidates.append(pitch.find_candidates(_windows(low.ravel(), pitch.WINDOW, _PITCH_HOP)))
    if not powers:
        return Tracks(np.zeros(0, np.float32), np.zeros(0, np.float32))
    joined = pitch.Candidates(*map(np.concatenate, zip(*candidates, strict=True)))
    power = np.concatenate(powers)
    return Tracks(pitch.choose_pitch(joined, power), power)


@cache
def _keep_freed_memory() -> None:
    """Until glibc has seen a large block freed, it returns each batch's arrays to the system, at a price."""
    bytes(1 << 24)


def _read_ahead(blocks: Iterator[Floats]) -> Iterator[Floats]:
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, blocks, None) for _ in range(_BLOCKS_AHEAD))
        while (block := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, blocks, None))
            yield block


def _batches(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Whole frames, with a margin to either side."""
    size, held = _BATCH_FRAMES * _HOP + 2 * _MARGIN, _MARGIN
    waiting = [np.zeros(_MARGIN, np.float32)]
    for block in blocks:
        is_sound = np.abs(block) < _LOUDEST_SAMPLE  # floating-point files can hold anything
        waiting.append(block if is_sound.all() else np.where(is_sound, block, np.float32(0)))
        held += len(block)
        if held >= size:
            samples = np.concatenate(waiting)
            while len(samples) >= size:
                yield samples[:size]
                samples = samples[_BATCH_FRAMES * _HOP :]
            waiting, held = [samples], len(samples)
    if held > _MARGIN:
        yield np.concatenate([*waiting, np.zeros(_MARGIN + (_MARGIN - held) % _HOP, np.float32)])


def _windows(samples: Floats, size: int, hop: int) -> Floats:
    return sliding_window_view(samples, size)[::hop].copy()


@cache
def _decimation() -> Floats:
    """A frame's samples, and those within the filter's reach, to the pitch tracker's lower rate."""
    factor = RATE // pitch.RATE
    centres = _FILTER_REACH + factor * np.arange(_PITCH_HOP) + (factor - 1) / 2
    offsets = np.arange(_HOP + 2 * _FILTER_REACH)[:, None] - centres
    taper = np.cos(np.pi / 2 * (offsets / _FILTER_REACH).clip(-1, 1)) ** 2
    taps = np.sinc(0.75 * offsets / factor) * taper * (abs(offsets) < _FILTER_REACH)
    matrix: Floats = (taps / taps.sum(axis=0)).astype(np.float32)
    return matrix
